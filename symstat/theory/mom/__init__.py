"""The method of moments: which moments to equate, and how the equations are solved."""

from symstat.theory.mom.estimator import equated, mom

__all__ = ["equated", "mom"]
