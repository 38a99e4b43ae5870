"""Linear models, in symbols and on data."""
