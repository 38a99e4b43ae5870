"""The frame round each result on linear models: its self-check, its `at` and its `numeric`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.domain import Domain
from symstat.core.errors import SymstatError
from symstat.core.notation import Notation, hat
from symstat.core.statistics import SampleStatistic
from symstat.core.step import Status, Step, say
from symstat.core.symbols import Observed
from symstat.linear.arithmetic import read_entry
from symstat.linear.board import eq, rewritten, shortened
from symstat.linear.elimination import Unsettled, point_where
from symstat.linear.layout import SIGMA2
from symstat.results.derivation import Derivation
from symstat.results.inputs import Inputs
from symstat.results.numeric import Numeric, expressions
from symstat.results.theorem import theorem, undecided


class Arbitrary(sp.Symbol):
    """A free constant in the solutions of singular normal equations. What depends on it has no number."""

    __slots__ = ()


@dataclass(frozen=True)
class Claim:
    """What a theorem found. `check` gives two arrays that must agree on a `Trial`: ours, and NumPy's.

    Without a `check`, `reference` gives NumPy's version of the value.
    """

    value: Any
    argument: Callable[[], Iterable[Step]]
    reference: Callable[[Any], Any] | None = None
    check: Callable[[Any], tuple[Any, Any]] | None = None
    status: Status = "closed"
    conditions: tuple[sp.Basic, ...] = ()
    # Whether it holds even where the design loses rank.
    any_rank: bool = False
    witness: Any = None
    # What `numeric` gives, where the value holds the coefficients themselves.
    numbers: Any = None
    # The layout whose notation and trial the value belongs to, if it is not the one that was asked.
    layout: Any = None


def each(value: Any, change: Callable[[Any], Any]) -> Any:
    """A value with a change made to each expression in it."""
    if isinstance(value, dict):
        return {key: each(part, change) for key, part in value.items()}
    if isinstance(value, tuple):
        return tuple(each(part, change) for part in value)
    return change(value) if isinstance(value, sp.Basic) else value


def _symbols_of(*values: Any) -> dict[str, sp.Symbol]:
    found: set[sp.Symbol] = set()
    each(values, lambda math: found.update(math.atoms(sp.Symbol)))
    return {s.name: s for s in sorted(found, key=lambda s: s.name) if not isinstance(s, Notation)}


@dataclass(frozen=True, eq=False, repr=False)
class LinearDerivation(Derivation):
    """`at` derives the result afresh on the data, since their rank may not be that of the formula."""

    witness: Any = None
    numbers: Any = None
    layout: Any = None
    again: Any = None
    options: Mapping[str, Any] = field(default_factory=dict)
    fixed: Mapping[str, Any] = field(default_factory=dict)

    def _on(self, data: Any, values: dict[str, Any]) -> tuple[Any, dict[sp.Symbol, Any]]:
        """The result on the data, and the values that are left for its symbols."""
        options = {name: values.pop(name, option) for name, option in self.options.items()}
        scalars = dict(self.fixed)
        scalars |= {name: values.pop(name) for name in ("sigma2", "n") if name in values}
        layout = self.layout.given(data, values)
        changed = layout is not self.layout or any(options[name] is not self.options[name] for name in options)
        result = self.again(layout, **options) if changed or self.fixed else self
        if "n" in scalars and layout.size.is_number and np.any(scalars["n"] != int(layout.size)):
            raise SymstatError(f"n is given as {scalars['n']}, and the data have {layout.size}")
        known = {"sigma2": SIGMA2} | {s.name: s for s in (*self.inputs.symbols, *result.inputs.symbols)}
        by_key = {name.replace("_", ""): symbol for name, symbol in known.items()}
        given = scalars | values
        if unknown := [name for name in given if name.replace("_", "") not in by_key]:
            raise SymstatError(f"{self.title} has no {unknown[0]!r}: it takes data, {', '.join([*known, *options])}")
        return result, {by_key[name.replace("_", "")]: value for name, value in given.items()}

    def at(self, data: Any = None, /, **values: Any) -> Derivation:
        result, given = self._on(values.pop("data", data), values)
        numbers = {symbol: read_entry(value, {}) for symbol, value in given.items()}
        if not numbers or result.status == "undecided":
            return result
        conditions = [c.xreplace(numbers) for c in result.conditions]
        if sp.false in conditions or any(s.is_positive and v.is_positive is False for s, v in numbers.items()):
            raise SymstatError(f"{self.title} does not hold at these values")

        def argument() -> Iterator[Step]:
            yield say("Take {values}.", values=tuple(eq(symbol, number) for symbol, number in numbers.items()))
            yield from (rewritten(step, lambda math: shortened(math.xreplace(numbers))) for step in result.steps)

        return replace(
            result,
            value=each(result.value, lambda math: math.xreplace(numbers)),
            argument=argument,
            conditions=tuple(c for c in conditions if c != sp.true),
            fixed={symbol.name: value for symbol, value in given.items()},
        )

    def check(self, claim: Any) -> Any:
        """A formula's claim may use statistics such as sum(x*y), and the names Sxx, Sxy and Syy."""
        if any(part.has(sp.MatrixSymbol, Arbitrary, sp.Eq) for part in expressions(self.value)):
            raise SymstatError(f"{self.title} is not one formula here. Put in the data with at(), and check that")
        inputs = replace(self.inputs, names={**self.inputs.names, **self.layout.claim_names()})
        conditions = tuple(condition for condition in self.conditions if not condition.has(Notation))
        return Derivation(self.title, self.status, self.value, self.steps, inputs, conditions).check(claim)

    @cached_property
    def numeric(self) -> Any:
        def numeric(data: Any = None, **values: Any) -> Any:
            """`data` is a table or the response. Columns, X and the other values go by name."""
            result, given = self._on(data, values)
            if result.status != "closed":
                return Derivation(result.title, result.status, None, (), Inputs()).numeric()
            return _numbers(result, result.value if result.numbers is None else result.numbers, given)

        return numeric


def _numbers(result: LinearDerivation, value: Any, given: dict[sp.Symbol, Any]) -> Any:
    if isinstance(value, tuple) and all(part.is_Matrix for part in value):
        return tuple(_numbers(result, tuple(part) if part.cols == 1 < part.rows else part, given) for part in value)
    if any(part.has(SampleStatistic, Observed, sp.MatrixSymbol) for part in expressions(value)):
        raise SymstatError("this result depends on the data: pass a table, or y and the other columns or X by name")
    value = each(value, lambda math: math.xreplace(dict.fromkeys(math.atoms(Arbitrary), sp.nan)))
    inputs = Inputs(tuple(dict.fromkeys((*result.inputs.symbols, *given))), domain=result.inputs.domain)
    conditions = tuple(c for c in result.conditions if c.free_symbols <= given.keys())
    return Numeric(result.title, value, inputs, conditions)(**{symbol.name: v for symbol, v in given.items()})


def confirm_close(ours: Any, theirs: Any, scale: float) -> None:
    """`scale` is the size of the inputs, whose rounding can leave something where the truth is zero."""
    ours, theirs = (
        np.concatenate([np.ravel(part) for part in side]) if isinstance(side, tuple) else np.ravel(side)
        for side in (ours, theirs)
    )
    tolerance = 1e-6 * np.abs(theirs * 1.0).max(initial=0) + 1e-10 * scale
    if ours.shape != theirs.shape or not (np.abs(ours * 1.0 - theirs) <= tolerance).all():
        raise Unsettled


def _confirm(claim: Claim, value: Any, layout: Any) -> None:
    trial = layout.trial if claim.check or claim.reference else None
    if trial is None:
        return
    # The claim's own symbols, such as a correlation, need values at which it holds.
    own = [c.xreplace(trial.values) for c in claim.conditions if c.free_symbols - trial.values.keys()]
    trial = replace(trial, values=trial.values | point_where(own, Domain()))
    with np.errstate(all="ignore"):
        sides = claim.check(trial) if claim.check else (trial(value), claim.reference and claim.reference(trial))
    confirm_close(*sides, trial.scale)


def _checked(title: str, layout: Any, claim: Claim, again: Any, options: dict[str, Any]) -> Derivation:
    own = claim.layout or layout
    value = each(claim.value, own.spelled_out)
    _confirm(claim, value, own)
    conditions = tuple(dict.fromkeys((*(() if claim.any_rank else layout.conditions), *claim.conditions)))
    names = {"sigma2": SIGMA2} | dict(layout.symbols) | _symbols_of(value, conditions)
    symbols = tuple(s for s in names.values() if not isinstance(s, Observed | Arbitrary))
    return LinearDerivation(
        title,
        claim.status,
        value,
        lambda: (rewritten(step, shortened) for step in claim.argument()),
        Inputs(symbols, domain=layout.domain, names=names),
        conditions,
        label=tuple(map(hat, value)) if isinstance(value, dict) else None,
        witness=each(claim.witness, own.spelled_out),
        numbers=each(claim.numbers, own.spelled_out),
        layout=layout,
        again=again,
        options=options,
    )


def settled(title: str, derive: Callable[[], Derivation]) -> Derivation:
    """The result, or undecided if it outlasts the budget or fails its check."""
    try:
        return theorem(title)(lambda _: derive())(None)
    except Unsettled:
        return undecided(title, say("A numerical trial did not confirm the algebra."))


def result(title: str) -> Callable[[Callable[..., Claim]], Callable[..., Derivation]]:
    """Turn a function from a layout and named options to a `Claim` into one that gives a checked derivation."""

    def frame(derive: Callable[..., Claim]) -> Callable[..., Derivation]:
        @wraps(derive)
        def run(layout: Any, /, **options: Any) -> Derivation:
            return settled(title, lambda: _checked(title, layout, derive(layout, **options), run, options))

        return run

    return frame
