"""What can be fitted, and the fit that results."""
