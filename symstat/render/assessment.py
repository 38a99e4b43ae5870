"""Which questions a report asks of an estimator."""

from typing import Any

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.printing import text
from symstat.estimators.estimator import Estimator
from symstat.render.prose import literal
from symstat.render.worked import Exercises
from symstat.theory.bound import crlb
from symstat.theory.mle import mle
from symstat.theory.mom import mom


def _in_small_samples(estimator: Estimator, name: str) -> Exercises:
    """The mean squared error shows the bias and the variance on its way."""
    mse = estimator.mse()
    if mse.value is None:
        yield f"Find the bias of {name}.", estimator.bias()
    yield f"Find the bias, variance and mean squared error of {name}.", mse
    if mse.value is None or estimator.bias().value != 0:
        return
    if crlb(estimator.declaration, estimator.target).value is not None:
        yield "Does it attain the Cramér–Rao bound?", estimator.efficiency()


def users_estimator(model: Declaration, statistic: Any, target: sp.Expr | None) -> Exercises:
    estimator = Estimator(model, statistic, target)
    name = literal(f"{text(statistic, random=True)}, as an estimator of {text(estimator.target)}")
    yield from _in_small_samples(estimator, name)
    if model.size.is_Symbol:
        yield "Is it consistent?", estimator.consistent()


def own_estimators(model: Declaration, target: sp.Expr | None) -> Exercises:
    """The MLE and the moment estimator of each parameter: exactly where that closes, and against each other."""
    methods = {"the MLE": mle(model), "the moment estimator": mom(model)}
    for aim in model.params if target is None else (target,):
        found: dict[Any, Estimator] = {}
        for method, result in methods.items():
            if not isinstance(result.value, dict):
                continue
            estimator, name = Estimator(model, result, aim), f"{method} of {literal(text(aim))}"
            if found.setdefault(estimator.statistic, estimator) is not estimator:
                yield f"The moment estimator of {literal(text(aim))} is the same statistic."
                continue
            yield f"**T{name[1:]}.**"
            if estimator.bias().status != "undecided" or not model.size.is_Symbol:
                yield from _in_small_samples(estimator, name)
            else:
                yield f"Find the asymptotic variance of {name}.", estimator.asymptotic_variance()
        if len(found) == 2:
            by_likelihood, by_moments = found.values()
            yield "**The moment estimator against the MLE.**"
            question = f"How efficient is the moment estimator of {literal(text(aim))}, relative to the MLE?"
            yield question, by_moments.efficiency(by_likelihood)
