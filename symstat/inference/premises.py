"""Results that rest on other results: quoting those, and what to say when one is missing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.domain import Range
from symstat.core.step import Argument, Step, say, steps_of
from symstat.results.derivation import Derivation
from symstat.results.inputs import Inputs
from symstat.theory.bound import crlb
from symstat.theory.information import fisher, information

D = TypeVar("D", bound=Derivation)

FAILED_CHECK = say("The formula did not agree with the same calculation in numbers, so it is not shown.")


def quoted(argument: Argument) -> Iterator[Step]:
    """Another result's steps, whose conclusion is not ours to box."""
    return (replace(step, result=False) for step in steps_of(argument))


def inverse_information(model: Declaration, target: sp.Expr | None = None) -> Derivation:
    """The Cramér–Rao bound or, where there is no information, the reason for that."""
    bound = crlb(model, target)
    return bound if information(model).regular else replace(fisher(model), inputs=bound.inputs)


def also_taking(inputs: Inputs, ranges: Sequence[Range]) -> Inputs:
    """With the constants that a question brings: a null value, or the hyperparameters of a prior."""
    symbols = tuple(dict.fromkeys((*inputs.symbols, *(r.symbol for r in ranges))))
    names = {**inputs.names, **{s.name: s for s in symbols}}
    return replace(inputs, symbols=symbols, names=names, domain=inputs.domain.including(*ranges))


def is_missing(d: Derivation) -> bool:
    return d.status in ("nonexistent", "undecided")


def for_want_of(title: str, missing: Derivation, inputs: Inputs, consequence: str) -> Derivation:
    """A result that needs another, which does not exist or is undecided."""

    def argument() -> tuple[Step, ...]:
        return (*missing.steps, say(consequence)) if missing.status == "nonexistent" else missing.steps

    return Derivation(title, missing.status, None, argument, inputs)


def as_a(kind: type[D], d: Derivation) -> D:
    """A result with no answer has the attributes of its kind too, at their defaults."""
    return d if isinstance(d, kind) else kind(d.title, d.status, d.value, d.argument, d.inputs)
