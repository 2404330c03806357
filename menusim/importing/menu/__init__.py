"""The steps of reading that only a menu study has."""
