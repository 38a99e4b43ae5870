"""Means, variances, raw moments and the moment generating function."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symstat.calculus.checking import confirmed, points_where
from symstat.calculus.conditions import assuming, decide, needed
from symstat.calculus.signs import interior, is_nonnegative, is_positive
from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.domain import Domain, Range
from symstat.core.errors import SymstatError
from symstat.core.notation import Math, applied, equal, expected, variance_of
from symstat.core.statistics import SampleStatistic, observed_in
from symstat.core.step import Status, Step, say
from symstat.language.read import read_expression
from symstat.numerics.accurate import accurate
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem
from symstat.theory.expectation import expectation, worked, written_out

_HIGHEST_MOMENT = 200


def the_variable(model: Declaration, question: str) -> sp.Symbol:
    if len(model.variables) > 1:
        raise SymstatError(f"{question} is for one variable: take a marginal first, or use expect")
    return model.x


def _of_function(
    title: str, model: Declaration, g: sp.Expr, found: Total, *extra: sp.Symbol, label: Math = None
) -> Derivation:
    label = expected(g) if label is None else label

    def argument() -> Iterator[Step]:
        yield from worked(model, g, label, found)
        if found.status == "nonexistent":
            yield say("So {label} does not exist.", label=label)

    value = found.value if found.status in ("closed", "implicit") else None
    return Derivation(title, found.status, value, argument, of_population(model, *extra), found.conditions, label=label)


@theorem("Mean")
def mean(model: Declaration) -> Derivation:
    return _of_function("Mean", model, model.x, expectation(model, model.x))


@theorem("Expectation")
def expect(model: Declaration, g: sp.Expr) -> Derivation:
    if g.has(SampleStatistic):
        raise SymstatError(
            "expect takes a function of one observation. For a statistic, use estimator(...).expectation()"
        )
    return _of_function("Expectation", model, g, expectation(model, g), *(g.free_symbols & {model.size}))


@theorem("Raw moment")
def moment(model: Declaration, k: str | float | sp.Expr) -> Derivation:
    x = the_variable(model, "a moment")
    name = str(k).strip()
    if not name.isidentifier():
        order = read_expression(k, model.names)
        if observed_in(order) or order.has(SampleStatistic) or (order.is_number and not abs(order) <= _HIGHEST_MOMENT):
            raise SymstatError(f"the order of a moment is a name, or a number no larger than {_HIGHEST_MOMENT}")
        if not order.is_integer and not _on_the_support(model, is_nonnegative):
            raise SymstatError(f"{x} can be negative, so the order of a moment must be a whole number")
        return _of_function("Raw moment", model, x**order, expectation(model, x**order))
    if name in model.names and model.names[name] not in model.known:
        raise SymstatError(f"{name} is taken in this model. Ask for moment('{model.fresh('k', 'r', 'j', 'm')}')")
    if name in model.names:
        return moment(model, f"({name})")
    kind = {"real": True} if _on_the_support(model, is_positive) else {"integer": True, "positive": True}
    order = sp.Symbol(name, **kind)
    found = expectation(model, x**order)
    return _of_function("Raw moments", model, x**order, found, order)


def _on_the_support(model: Declaration, holds: Callable[[sp.Expr, Domain], bool]) -> bool:
    return all(holds(model.x, interior(model.domain.including(*piece.region))) for piece in model.pieces)


@theorem("Variance")
def variance(model: Declaration) -> Derivation:
    x, label = model.x, variance_of(model.x)
    first, second = expectation(model, x), expectation(model, x**2)
    for g, found in ((x, first), (x**2, second)):
        if found.status in ("nonexistent", "undecided"):
            return (
                _of_function("Variance", model, g, found)
                if found.status == "undecided"
                else _without_variance(model, g, found)
            )
    conditions = needed((*first.conditions, *second.conditions), model.domain) or ()
    value = difference = second.value - first.value**2
    closed = first.closed and second.closed
    if closed:
        shorter = tidy(difference, assuming(model.domain, *conditions))
        if confirmed(shorter, partial(accurate, difference), points_where(conditions, model.domain)):
            value = shorter

    def argument() -> Iterator[Step]:
        yield from worked(model, x, expected(x), first, result=False)
        if closed:
            yield say("In the same way,", equal(expected(x**2), written_out(model, x**2), second.value))
        else:
            yield from worked(model, x**2, expected(x**2), second, result=False)
        definition = expected(x**2) - expected(x) ** 2
        yield say("Take away the square of the mean:", equal(label, definition, value), *conditions, result=True)

    status: Status = "closed" if closed else "implicit"
    return Derivation("Variance", status, value, argument, of_population(model), conditions, label=label)


def _without_variance(model: Declaration, g: sp.Expr, found: Total) -> Derivation:
    def argument() -> Iterator[Step]:
        yield from worked(model, g, expected(g), found)
        yield say("Without {moment} there is no variance.", moment=expected(g))

    return Derivation("Variance", "nonexistent", None, argument, of_population(model), label=variance_of(model.x))


@theorem("Moment generating function")
def mgf(model: Declaration) -> Derivation:
    t = model.fresh("t", "s", "u", real=True)
    g, label = sp.exp(t * the_variable(model, "the MGF")), applied("M", "M", t)
    found = expectation(model, g)
    result = _of_function("Moment generating function", model, g, found, t, label=label)
    if found.status == "undecided" or found.conditions:
        for side in (Range(t, low=sp.S.Zero), Range(t, high=sp.S.Zero)):
            domain = model.domain.including(side)
            if decide(sp.And(*found.conditions), interior(domain)) is False or found.status == "undecided":
                there = expectation(model, g, domain)
                if there.status == "nonexistent":
                    return replace(
                        result,
                        status="nonexistent",
                        value=None,
                        conditions=(),
                        argument=partial(_no_mgf, model, g, there, side),
                    )
    return result


def _no_mgf(model: Declaration, g: sp.Expr, there: Total, side: Range) -> Iterator[Step]:
    yield say("Take any {side}.", side=side)
    yield from worked(model, g, expected(g), there)
    yield say("A moment generating function must be finite on an interval around 0, so there is none.")
