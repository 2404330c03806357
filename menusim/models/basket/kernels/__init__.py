"""The basket model's hot loops."""
