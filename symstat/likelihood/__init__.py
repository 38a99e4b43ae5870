"""The decomposition of the log-density, and its maximum on data."""
