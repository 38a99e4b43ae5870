"""Tests, intervals and priors."""
