"""Maximum likelihood: one file for each kind of maximum, and `estimator` to try them in turn."""

from symstat.theory.mle.estimator import TITLE, idle_parameters, mle, profile

__all__ = ["TITLE", "idle_parameters", "mle", "profile"]
