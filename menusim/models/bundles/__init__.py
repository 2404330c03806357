"""Bundles that were not surveyed, inferred from a basket fit."""
