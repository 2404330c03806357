"""A workbook that forecasts by itself, with formulas and a compact stand-in for the model."""
