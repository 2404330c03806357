"""How well a fit predicts answers."""
