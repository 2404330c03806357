"""Studies: menus, attributes, respondents and their tasks, and what can be said with no model."""
