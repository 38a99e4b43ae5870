"""Which questions a report asks of an estimator."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.printing import text
from symstat.estimators.estimator import Estimator
from symstat.results.derivation import Derivation
from symstat.theory.bound import crlb
from symstat.theory.mle import mle
from symstat.theory.mom import mom

Exercises = Iterator[tuple[str, Derivation]]


def _in_small_samples(estimator: Estimator, name: str) -> Exercises:
    """Each question is asked only if the one before it had an answer."""
    bias = estimator.bias()
    yield f"Find the bias of {name}.", bias
    if bias.value is None:
        return
    mse = estimator.mse()
    yield f"Find the mean squared error of {name}.", mse
    if mse.value is not None and bias.value == 0 and crlb(estimator.declaration, estimator.target).value is not None:
        yield f"Does {name} attain the Cramér–Rao bound?", estimator.efficiency()


def users_estimator(model: Declaration, statistic: Any, target: sp.Expr | None) -> Exercises:
    estimator = Estimator(model, statistic, target)
    name = text(statistic, random=True)
    yield from _in_small_samples(estimator, name)
    if model.size.is_Symbol:
        yield f"Is {name} consistent?", estimator.consistent()


def own_estimators(model: Declaration, target: sp.Expr | None) -> Exercises:
    """The MLE and the moment estimator of each parameter: exactly where that closes, and against each other."""
    methods = {"the MLE": mle(model), "the moment estimator": mom(model)}
    for aim in model.params if target is None else (target,):
        found: dict[Any, Estimator] = {}
        for method, result in methods.items():
            if not isinstance(result.value, dict):
                continue
            estimator, name = Estimator(model, result, aim), f"{method} of {text(aim)}"
            if found.setdefault(estimator.statistic, estimator) is not estimator:
                continue
            if estimator.bias().status != "undecided" or not model.size.is_Symbol:
                yield from _in_small_samples(estimator, name)
            else:
                yield f"Find the asymptotic variance of {name}.", estimator.asymptotic_variance()
        if len(found) == 2:
            by_likelihood, by_moments = found.values()
            question = f"How efficient is the moment estimator of {text(aim)}, relative to the MLE?"
            yield question, by_moments.efficiency(by_likelihood)
