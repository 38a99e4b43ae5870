"""Where symbols live: one shape for supports, parameter spaces and assumptions."""

import math
import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

Point = dict[sp.Symbol, float]


@dataclass(frozen=True)
class Range:
    """An interval, or with a `step` the lattice low, low + step, ..., high. Its ends may hold other symbols."""

    symbol: sp.Symbol
    low: sp.Expr = -sp.oo
    high: sp.Expr = sp.oo
    low_closed: bool = False
    high_closed: bool = False
    step: sp.Expr | None = None

    @classmethod
    def lattice(cls, symbol: sp.Symbol, low: sp.Expr, high: sp.Expr = sp.oo, step: sp.Expr = sp.S.One) -> "Range":
        return cls(symbol, sp.S(low), sp.S(high), low != -sp.oo, high != sp.oo, step)

    @classmethod
    def assumed(cls, symbol: sp.Symbol) -> "Range":
        """The range that the symbol's own SymPy assumptions give."""
        if symbol.is_integer:
            return cls.lattice(symbol, 1 if symbol.is_positive else 0 if symbol.is_nonnegative else -sp.oo)
        if symbol.is_nonnegative:
            return cls(symbol, sp.S.Zero, low_closed=not symbol.is_positive)
        return cls(symbol, high=sp.S.Zero) if symbol.is_negative else cls(symbol)

    @property
    def discrete(self) -> bool:
        return self.step is not None

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    @property
    def depends_on(self) -> set[sp.Symbol]:
        return self.low.free_symbols | self.high.free_symbols

    @property
    def inequalities(self) -> tuple[sp.Basic, ...]:
        """The finite ends, as unevaluated relations with the symbol on the left."""
        ends = ((self.low, sp.Ge if self.low_closed else sp.Gt), (self.high, sp.Le if self.high_closed else sp.Lt))
        return tuple(op(self.symbol, end, evaluate=False) for end, op in ends if end not in (sp.oo, -sp.oo))

    def substitute(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Range":
        return replace(self, low=self.low.xreplace(values), high=self.high.xreplace(values))

    def draw(self, point: Point, rng: random.Random, round_number: bool = False, side: int = 1) -> float:
        """A test value strictly inside an interval, or on a lattice, given the values of the symbols in its ends."""
        low, high = _number(self.low, point), _number(self.high, point)
        if self.step is not None:
            step = float(self.step)
            count = int(min(max((high - low) / step, 0), 7))
            offset = step * rng.randint(min(2, count // 2), count)
            return low + offset if math.isfinite(low) else min(high, 4.0 * step) - offset
        if math.isfinite(low) and math.isfinite(high):
            return low + (high - low) * (rng.choice((0.25, 0.5, 0.75)) if round_number else rng.uniform(0.12, 0.88))
        gap = float(rng.randint(1, 4)) if round_number else math.exp(rng.uniform(-0.9, 1.5))
        if math.isfinite(low):
            return low + gap
        return high - gap if math.isfinite(high) else 0.6 * side * gap


def _number(end: sp.Expr, point: Point) -> float:
    return float(end if end.is_Number else point[end] if end.is_Symbol else end.xreplace(point))


@dataclass(frozen=True)
class Domain:
    """Ranges in an order in which each one's ends refer only to earlier symbols."""

    ranges: tuple[Range, ...] = ()

    @classmethod
    def of(cls, ranges: Iterable[Range]) -> "Domain":
        """Put ranges in order. A later range for a symbol replaces an earlier one."""
        waiting = {r.symbol: r for r in ranges}
        ordered = []
        while waiting:
            ready = next((r for r in waiting.values() if not r.depends_on & waiting.keys()), None)
            if ready is None:
                raise ValueError(f"the ranges of {', '.join(map(str, waiting))} refer to each other")
            ordered.append(waiting.pop(ready.symbol))
        return cls(tuple(ordered))

    def __iter__(self) -> Iterator[Range]:
        return iter(self.ranges)

    def __contains__(self, symbol: sp.Symbol) -> bool:
        return symbol in self._by_symbol

    def __getitem__(self, symbol: sp.Symbol) -> Range:
        """The symbol's range here, or the one that its own assumptions give."""
        return self._by_symbol.get(symbol) or Range.assumed(symbol)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type, tuple]:
        return Domain, (self.ranges,)

    @cached_property
    def _hash(self) -> int:
        return hash(self.ranges)

    @cached_property
    def _by_symbol(self) -> dict[sp.Symbol, Range]:
        return {r.symbol: r for r in self.ranges}

    @property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        return tuple(self._by_symbol)

    def including(self, *ranges: Range) -> "Domain":
        return Domain.of((*self.ranges, *ranges))

    def covering(self, *expressions: sp.Basic) -> "Domain":
        """This domain, with a range for each symbol of the expressions that lacks one."""
        missing = {s for e in expressions for s in e.free_symbols if s not in self}
        missing |= {s for r in self.ranges for s in r.depends_on if s not in self}
        return self.including(*map(Range.assumed, sorted(missing, key=lambda s: s.name))) if missing else self

    def points(self, seed: int = 0) -> Iterator[Point]:
        """An endless, repeatable run of interior test points. Of each three, one is of round numbers, and
        an unbounded symbol takes both signs.
        """
        rng = random.Random(seed)
        while True:
            sides = [rng.choice((-1, 1)) for _ in self.ranges]
            for round_number, flip in ((False, 1), (True, -1), (False, rng.choice((-1, 1)))):
                point: Point = {}
                for r, side in zip(self.ranges, sides, strict=True):
                    point[r.symbol] = r.draw(point, rng, round_number, side * flip)
                yield point
