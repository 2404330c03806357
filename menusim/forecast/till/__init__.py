"""Learning levels of sales and the response to prices from a till's sales by store and week."""
