"""Runs vertex programs over tables. All but `procedures` need NumPy, so it loads them late."""
