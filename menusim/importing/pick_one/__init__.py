"""The steps of reading that only a pick-one study has."""
