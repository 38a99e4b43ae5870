"""Fits, the bootstrap and simulation."""
