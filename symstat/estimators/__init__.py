"""Sampling theory of estimators, for a symbolic sample size."""
