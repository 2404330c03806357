"""Tries a design on simulated respondents before it is fielded."""
