"""An unspecified law with named moments, for the results that hold under every law."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Range
from symstat.core.notation import applied, equal, expected, variance_of
from symstat.core.statistics import SampleMean, SampleSum
from symstat.core.step import Step, say
from symstat.core.symbols import Covariate, Observed, Squared
from symstat.estimators.estimator import Estimator
from symstat.estimators.moments import variance
from symstat.estimators.population import population_mean
from symstat.results.derivation import Derivation
from symstat.results.inputs import Inputs, of_sample

_HIGHEST_MOMENT = 8


class AnyLaw:
    """Independent observations with mean `mu`, variance `sigma^2`, and central moments `mu_3` to `mu_8`."""

    def __init__(self) -> None:
        higher = (sp.Symbol(f"mu_{k}", real=True, positive=k % 2 == 0 or None) for k in range(3, _HIGHEST_MOMENT + 1))
        moments = (sp.Symbol("mu", real=True), Squared("sigma2", positive=True), *higher)
        self.declaration = Declaration((Observed("x", real=True),), (), tuple(map(Range.assumed, moments)))

    def estimator(self, statistic: Any, target: Any = None) -> Estimator:
        return Estimator(self.declaration, statistic, target)

    def mse_decomposition(self) -> Derivation:
        """MSE = variance + bias², for any estimator W with a variance."""
        w, theta, mean = Observed("w", real=True), sp.Symbol("theta", real=True), sp.Symbol("m", real=True)
        spread, bias = variance_of(w), applied(r"\operatorname{Bias}", "Bias", sp.Symbol("W"))
        law = Declaration((w,), (), (Range(mean), Range.assumed(spread)))
        value = population_mean(law, (w - theta) ** 2).value.xreplace({mean: theta + bias}).expand()
        label = applied(r"\operatorname{MSE}", "MSE", sp.Symbol("W"))
        square = (w - mean) ** 2 + sp.Mul(2, mean - theta, w - mean, evaluate=False) + (mean - theta) ** 2
        steps = (
            say(
                "Let {w} estimate {theta}, and write {m}. Add and subtract {mean} inside the square:",
                equal(label, expected((w - theta) ** 2), expected(square)),
                w=w,
                theta=theta,
                m=equal(mean, expected(w)),
                mean=mean,
                random=True,
            ),
            say(
                "The cross term has mean zero, because {centred}, and {gap} is the bias. So",
                equal(label, value),
                centred=equal(expected(w - mean), 0),
                gap=mean - theta,
                result=True,
            ),
        )
        return Derivation("Mean squared error, variance and bias", "closed", value, steps, Inputs(), label=label)

    def blue(self) -> Derivation:
        """The best linear unbiased estimator of the mean."""
        model, k = self.declaration, Covariate("k", real=True)
        x, n, (mu, sigma2, *_) = model.x, model.size, model.params
        multiplier = sp.Symbol("lambda", real=True)
        # Each weight minimises its own term of the Lagrangian, and the constraint then fixes the multiplier.
        each = population_mean(model, (k * (x - mu)) ** 2).value
        (weight,) = sp.solve((each - multiplier * k).diff(k), k)
        (needed,) = sp.solve(n * weight - 1, multiplier)
        best = weight.xreplace({multiplier: needed})
        value, w = n * best * SampleMean(x), sp.Symbol("W")

        def argument() -> Iterator[Step]:
            yield say(
                "The observations are independent, with mean {mu} and variance {sigma2}. Let {w}, for fixed weights. "
                "By linearity, {name} is unbiased for every {mu} just when {one}:",
                equal(expected(w), mu * SampleSum(k)),
                w=equal(w, SampleSum(k * x)),
                name=w,
                mu=mu,
                sigma2=sigma2,
                one=equal(SampleSum(k), 1),
                random=True,
            )
            yield say(
                "The variances of independent terms add. Under that constraint, complete the square:",
                equal(variance_of(w), sigma2 * SampleSum(k**2), sigma2 * SampleSum((k - best) ** 2) + sigma2 / n),
            )
            yield say(
                "That is least when every weight is {best}:",
                equal(w, value),
                equal(variance_of(w), variance(model, value).value),
                best=best,
                result=True,
                random=True,
            )

        inputs = of_sample(replace(model, pieces=(Piece((Range(x),), sp.nan),)))  # any real data will do
        return Derivation("Best linear unbiased estimator", "closed", value, argument, inputs, label=w)


def any_law() -> AnyLaw:
    return AnyLaw()
