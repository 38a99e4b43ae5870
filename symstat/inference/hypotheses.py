"""The kinds of test, by the names that users give them."""

from typing import Any

from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.inference.chi_squared_limit import LargeSampleTest
from symstat.inference.large_sample_tests import likelihood_ratio_test, score_test, wald_test
from symstat.inference.levels import read_probability
from symstat.inference.nulls import read_hypothesis
from symstat.inference.premises import as_a
from symstat.results.derivation import Derivation

_LARGE_SAMPLE = {"lr": likelihood_ratio_test, "wald": wald_test, "score": score_test}


def test(model: Declaration, null: Any, kind: str = "lr", **options: Any) -> Derivation:
    """Only the most powerful test has options: its `alternative`, and its size `alpha`."""
    if kind not in (*_LARGE_SAMPLE, "ump"):
        raise SymstatError(f"the kind of a test is lr, wald, score or ump, and not {kind!r:.60}")
    if unknown := [name for name in options if kind != "ump" or name not in ("alternative", "alpha")]:
        raise SymstatError(f"the {kind} test has no option {unknown[0]!r}; the ump test takes alternative and alpha")
    hypothesis = read_hypothesis(model, null)
    if kind != "ump":
        return as_a(LargeSampleTest, _LARGE_SAMPLE[kind](model, hypothesis))
    from symstat.inference.most_powerful import MostPowerfulTest, most_powerful_test
    from symstat.inference.sides import read_sides

    sides = read_sides(model, hypothesis, options.get("alternative"))
    alpha = read_probability(options.get("alpha", 0.05), "alpha", 0.05)
    return as_a(MostPowerfulTest, most_powerful_test(model, sides, alpha))
