"""The best prices, assortment and products."""
