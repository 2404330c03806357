"""Sales in a scenario, with their intervals."""
