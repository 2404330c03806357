"""Files as tables, and results as sheets."""
