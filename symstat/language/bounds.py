"""From facts such as `p > 0, q > 0, p + q < 1` to one range for each symbol, whose ends hold only earlier ones."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

import sympy as sp

from symstat.core.domain import Domain, Range
from symstat.core.errors import ModelError
from symstat.core.symbols import Squared
from symstat.language import limits
from symstat.language.order import origin_of, precedes, with_assumptions
from symstat.language.statements import Comparison, Fact, Values

Region = tuple[Range, ...]
# From each symbol as it was read to the same symbol with its assumptions.
Renaming = dict[sp.Symbol, sp.Symbol]


class _End(NamedTuple):
    value: sp.Expr
    closed: bool


def regions(symbols: Sequence[sp.Symbol], facts: Sequence[Fact], domain: Domain) -> list[Region]:
    """The regions whose union the facts describe, on new symbols that have the assumptions of their ranges."""
    if len(facts) > limits.MOST_PIECES:
        raise ModelError(f"ranges may state at most {limits.MOST_PIECES} bounds")
    found: list[Region] = []
    waiting = [list(dict.fromkeys(facts))]
    for _ in range(10 * limits.MOST_PIECES):
        if not waiting:
            return found
        if len(found) + len(waiting) > limits.MOST_PIECES:
            break
        outcome = _one_pass(symbols, waiting.pop(), domain)
        if isinstance(outcome, tuple):
            found.append(outcome)
        else:
            waiting += reversed(outcome)
    raise ModelError(f"these ranges fall into more than {limits.MOST_PIECES} parts, which is the limit")


def _one_pass(symbols: Sequence[sp.Symbol], facts: list[Fact], domain: Domain) -> Region | list[list[Fact]]:
    """The region; or else simpler sets of facts to try in place of these, and none if they cannot hold."""
    final: Renaming = {}
    ranges: list[Range] = []
    for i, symbol in enumerate(symbols):
        later = set(symbols[i + 1 :])
        here = Domain((*domain.ranges, *ranges))
        own = [fact for fact in facts if _is_about(fact, symbol, later)]
        for fact in own:
            if (simpler := _simpler(fact, symbol, later, final, here)) is not None:
                return [[*(f for f in facts if f != fact), *option] for option in simpler]
        # Each pair of ends must leave room between them, which bounds the earlier symbols.
        discrete = any(isinstance(fact, Values) for fact in own)
        for low, high in product(*_ends(symbol, own)):
            room = Comparison(low.value, "<=" if discrete and low.closed and high.closed else "<", high.value)
            if room not in facts and _symbols_of(room) & final.keys() and not _always(room, final, here):
                return [[*facts, room]]
        found = _range(symbol, own, final, here)
        if found is None:
            return []
        ranges.append(with_assumptions(found, here))
        final[symbol] = ranges[-1].symbol
    return tuple(ranges)


def _symbols_of(fact: Fact) -> set[sp.Symbol]:
    parts = (fact.left, fact.right) if isinstance(fact, Comparison) else (fact.subject, *fact.listed)
    return {symbol for part in parts for symbol in part.free_symbols}


def _is_about(fact: Fact, symbol: sp.Symbol, later: set[sp.Symbol]) -> bool:
    mentioned = fact.subject.free_symbols if isinstance(fact, Values) else _symbols_of(fact)
    return symbol in mentioned and not mentioned & later


def _always(fact: Comparison, final: Renaming, domain: Domain) -> bool:
    return precedes(fact.left.xreplace(final), fact.right.xreplace(final), domain, strictly=fact.relation == "<")


def _simpler(fact: Fact, symbol: sp.Symbol, later: set, final: Renaming, domain: Domain) -> list[list[Fact]] | None:
    """The alternatives that a fact comes to, or None if it already gives the symbol's ends."""
    if isinstance(fact, Values):
        return _simpler_values(fact, symbol, later)
    left, relation, right = fact
    if relation == "!=":
        return [[Comparison(left, "<", right)], [Comparison(right, "<", left)]]
    if (left == symbol and not right.has(symbol)) or (right == symbol and not left.has(symbol)):
        return None
    if left is -sp.oo or right is sp.oo:
        return [[]]
    gap = right - left
    rest, moving = gap.as_independent(symbol, as_Add=True)
    slope, core = moving.as_independent(symbol, as_Add=False)
    if core.is_Add and not (rate := gap.diff(symbol)).has(symbol):
        rest, slope, core = gap.xreplace({symbol: sp.S.Zero}), rate, symbol
    for sign in (1, -1):
        if _always(Comparison(sp.S.Zero, "<", sign * slope), final, domain):
            bound = -rest / slope
            settled = _always(Comparison(sp.S.Zero, "<=", bound), final, domain)
            if (options := _inverted(core, symbol, relation, bound, sign > 0, settled)) is not None:
                return options
    if _always(fact, final, domain):
        return [[]]
    raise ModelError(
        f"cannot turn {left} {relation} {right} into bounds on {symbol}: write it as low < {symbol} < high"
    )


def _inverted(
    core: sp.Expr, symbol: sp.Symbol, relation: str, bound: sp.Expr, above: bool, nonnegative: bool
) -> list[list[Fact]] | None:
    """Undo one function in `core > bound`, or `core < bound` if not `above`."""
    if core == symbol or (core.is_Add and not core.diff(symbol).has(symbol)):
        return [[Comparison(bound, relation, core) if above else Comparison(core, relation, bound)]]
    if core.is_Pow and core.exp == sp.S.Half and nonnegative:
        return _inverted(core.base, symbol, relation, bound**2, above, True)
    if not isinstance(core, sp.Abs) and not (core.is_Pow and core.exp == 2):
        return None
    inner, size = core.args[0], sp.sqrt(bound) if core.is_Pow else bound
    if above:
        return [[Comparison(inner, relation, -size)], [Comparison(size, relation, inner)]] if nonnegative else None
    if bound.is_negative:
        return []
    room = [] if nonnegative else [Comparison(sp.S.Zero, "<", bound)]
    return [[*room, Comparison(-size, relation, inner), Comparison(inner, relation, size)]]


def _simpler_values(fact: Values, symbol: sp.Symbol, later: set) -> list[list[Fact]] | None:
    subject, listed, step = fact
    if isinstance(symbol, Squared) and subject**2 == symbol and step is None and all(v.is_positive for v in listed):
        return [[Values(symbol, tuple(value**2 for value in listed))]]
    if subject != symbol or any(value.has(symbol) for value in listed):
        raise ModelError(f"only a name by itself can be set equal to a list of other values, and {subject} is not")
    if step is not None:
        if not _symbols_of(fact) & later:
            return None
        low, high = (
            infinity if end.free_symbols & later else end for end, infinity in zip(listed, (-sp.oo, sp.oo), strict=True)
        )
        bounds = [Comparison(listed[0], "<=", symbol), Comparison(symbol, "<=", listed[1])]
        return [[Values(symbol, (low, high), step), *bounds]]
    values = list(dict.fromkeys(listed))
    if any(value.is_infinite for value in values):
        raise ModelError(f"{symbol} cannot equal infinity: for a list with no end, write {symbol} = 0, 1, ...")
    if all((value - values[0]).is_Rational for value in values):
        values.sort(key=lambda value: value - listed[0])
        steps = {b - a for a, b in pairwise(values)} or {sp.S.One}
        if len(steps) == 1:
            return [[Values(symbol, (values[0], values[-1]), steps.pop())]]
    return [[Values(symbol, (value, value), sp.S.One)] for value in values]


def _ends(symbol: sp.Symbol, facts: list[Fact]) -> tuple[list[_End], list[_End]]:
    """The lower and upper ends that the facts give, where these bound anything."""
    lows, highs = [], []
    for fact in facts:
        if isinstance(fact, Values):
            lows.append(_End(fact.listed[0], True))
            highs.append(_End(fact.listed[1], True))
        elif fact.left == symbol:
            highs.append(_End(fact.right, fact.relation == "<="))
        else:
            lows.append(_End(fact.left, fact.relation == "<="))
    return [end for end in lows if end.value is not -sp.oo], [end for end in highs if end.value is not sp.oo]


def _range(symbol: sp.Symbol, facts: list[Fact], final: Renaming, here: Domain) -> Range | None:
    """None if the facts leave no value."""
    lows, highs = ([_End(end.value.xreplace(final), end.closed) for end in ends] for ends in _ends(symbol, facts))
    step = None
    if lists := [fact for fact in facts if isinstance(fact, Values)]:
        step = lists[0].step
        origin, *others = (origin_of(*fact.listed).xreplace(final) for fact in lists)
        if any(fact.step != step for fact in lists) or not all(((o - origin) / step).is_integer for o in others):
            raise ModelError(f"the values given for {symbol} do not fit each other")
        lows = [_on_lattice(end, origin, step, upper=False) for end in lows]
        highs = [_on_lattice(end, origin, step, upper=True) for end in highs]
    low, high = _tightest(lows, here, upper=False), _tightest(highs, here, upper=True)
    if precedes(high.value, low.value, here, strictly=low.closed and high.closed):
        return None
    return Range(symbol, low.value, high.value, low.closed, high.closed, sp.S.One if low == high else step)


def _on_lattice(end: _End, origin: sp.Expr, step: sp.Expr, upper: bool) -> _End:
    """The last point of the lattice that a bound lets in."""
    if end.value.is_infinite:
        return end
    count = (end.value - origin) / step
    inwards, outwards = (sp.floor, sp.ceiling) if upper else (sp.ceiling, sp.floor)
    return _End(origin + step * (inwards(count) if end.closed else outwards(count) + (-1 if upper else 1)), True)


def _tightest(ends: list[_End], domain: Domain, upper: bool) -> _End:
    def beats(one: _End, other: _End) -> bool:
        first, second = (one, other) if upper else (other, one)
        return precedes(first.value, second.value, domain, strictly=one.closed and not other.closed)

    kept: list[_End] = []
    for end in ends:
        if not any(beats(other, end) for other in kept):
            kept = [*(other for other in kept if not beats(end, other)), end]
    if len(kept) > 1:
        return _End((sp.Min if upper else sp.Max)(*(end.value for end in kept)), all(end.closed for end in kept))
    return kept[0] if kept else _End(sp.oo if upper else -sp.oo, False)
