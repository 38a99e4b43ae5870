"""The mean vector, and the covariance and correlation matrices."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

import sympy as sp

from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, remembered
from symstat.core.notation import Chain, Notation, covariance_of, equal, expected, variance_of
from symstat.core.step import Status, Step, say, steps_of
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem, undecided
from symstat.theory.expectation import expectation, worked

MEAN, COVARIANCE, CORRELATION = "Mean vector", "Covariance matrix", "Correlation matrix"
Moments = dict[sp.Expr, Total]


@theorem(MEAN)
def mean_vector(model: Declaration) -> Derivation:
    moments = _moments(model, 1)
    if (refusal := _refusal(MEAN, model, moments)) is not None:
        return refusal
    value = sp.ImmutableMatrix([total.value for total in moments.values()])
    label = expected(sp.ImmutableMatrix(model.variables))

    def argument() -> Iterator[Step]:
        said = None
        for variable, total in moments.items():
            steps = list(worked(model, variable, expected(variable), total, result=False))
            reasons = [(step.sentence, step.slots) for step in steps]
            yield from [say("In the same way,", *steps[0].math)] if reasons == said and len(steps) == 1 else steps
            said = reasons
        yield say("The mean vector collects these:", equal(label, value), result=True)

    return Derivation(MEAN, _status(moments), value, argument, of_population(model), _conditions(moments), label=label)


@theorem(COVARIANCE)
def covariance(model: Declaration) -> Derivation:
    moments = _moments(model, 1) | _moments(model, 2)
    if (refusal := _refusal(COVARIANCE, model, moments)) is not None:
        return refusal
    variables, label = model.variables, covariance_of(*model.variables)
    label = Notation(r"\Sigma", "Σ") if len(variables) > 1 else label
    entries = {
        u * v: tidy(moments[u * v].value - moments[u].value * moments[v].value, model.domain)
        for u, v in combinations_with_replacement(variables, 2)
    }
    value = sp.ImmutableMatrix([[entries[u * v] for v in variables] for u in variables])

    def argument() -> Iterator[Step]:
        verb = "Sum" if model.discrete else "Integrate"
        yield say(verb + " against the joint density for the means:", *_equations(_moments(model, 1)))
        yield say("In the same way, the second moments are", *_equations(_moments(model, 2)))
        yield say("Take away the products of the means:")
        for u, v in combinations_with_replacement(variables, 2):
            name = variance_of(u) if u == v else covariance_of(u, v)
            yield say("", equal(name, expected(u * v) - expected(u) * expected(v), entries[u * v]))
        yield say("So the covariance matrix is", equal(label, value), result=True)

    inputs = of_population(model)
    return Derivation(COVARIANCE, _status(moments), value, argument, inputs, _conditions(moments), label=label)


@theorem(CORRELATION)
def correlation(model: Declaration) -> Derivation:
    spread = covariance(model)
    if spread.status in ("nonexistent", "undecided"):
        return Derivation(CORRELATION, spread.status, spread.value, spread.argument, spread.inputs)
    matrix, size = spread.value, len(model.variables)
    if constant := [v for i, v in enumerate(model.variables) if matrix[i, i] == 0]:
        why = say("The variance of {v} is zero, so it has no correlation with anything.", v=constant[0], random=True)
        return Derivation(CORRELATION, "nonexistent", sp.nan, (why,), spread.inputs)

    def entry(i: int, j: int) -> sp.Expr:
        return sp.S.One if i == j else tidy(matrix[i, j] / sp.sqrt(matrix[i, i] * matrix[j, j]), model.domain)

    value, label = sp.ImmutableMatrix(size, size, entry), Notation("R", "R")

    def argument() -> Iterator[Step]:
        yield from (replace(step, result=False) for step in spread.steps)
        yield say("Divide each covariance by the two standard deviations:", equal(label, value), result=True)

    return Derivation(CORRELATION, spread.status, value, argument, spread.inputs, spread.conditions, label=label)


@remembered
def _moments(model: Declaration, order: int) -> Moments:
    products = (sp.Mul(*factors) for factors in combinations_with_replacement(model.variables, order))
    return {product: expectation(model, product) for product in products}


def _refusal(title: str, model: Declaration, moments: Moments) -> Derivation | None:
    for g, total in moments.items():
        if total.status == "nonexistent":
            why = say("So {moment} does not exist, and nor does the {what}.", moment=expected(g), what=title.lower())
            return Derivation(title, "nonexistent", sp.nan, (*steps_of(total.argument), why), of_population(model))
    for g, total in moments.items():
        if total.status == "undecided":
            return undecided(title, *steps_of(total.argument), say("This needs {moment}.", moment=expected(g)))
    return None


def _status(moments: Moments) -> Status:
    return "closed" if all(total.closed for total in moments.values()) else "implicit"


def _conditions(moments: Moments) -> tuple[sp.Basic, ...]:
    return tuple(dict.fromkeys(condition for total in moments.values() for condition in total.conditions))


def _equations(moments: Moments) -> Iterator[Chain]:
    return (equal(expected(g), total.value) for g, total in moments.items())
