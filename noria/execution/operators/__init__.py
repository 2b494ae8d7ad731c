"""The physical operators. The planner chooses among them; they only run."""
