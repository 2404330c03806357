"""Vector lanes, and how the hot loops are compiled."""
