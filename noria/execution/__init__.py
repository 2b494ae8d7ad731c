"""Physical plans: what each operator does, and how a plan becomes one Python function."""
