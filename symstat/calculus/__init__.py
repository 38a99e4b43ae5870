"""Integrals, sums, roots and signs. Nothing here knows any statistics."""
