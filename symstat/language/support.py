"""Supports: from their texts to disjoint regions over one set of variables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import sympy as sp

from symstat.core.domain import Domain, Range
from symstat.core.errors import ModelError, ParseError
from symstat.core.symbols import Observed
from symstat.language import limits
from symstat.language.bounds import Region, regions
from symstat.language.order import assuming, origin_of, precedes
from symstat.language.statements import Fact, Parser
from symstat.language.subjects import subjects_in
from symstat.language.tokens import tokenize

_WHOLE_SETS = ("R", "Z", "N", "N_0", "Reals", "reals", "Integers", "integers")


def read_support(
    texts: Sequence[str], variables: Sequence[Observed], names: Mapping[str, sp.Expr], domain: Domain
) -> list[Region]:
    """The regions of one support, which may be a union or a list of points."""
    options: list[list[Fact]] = [[]]
    for text in texts:
        parts = _alternatives(text, variables, names)
        options = [[*facts, *part] for facts in options for part in parts][: limits.MOST_PIECES + 1]
    written = " and ".join(texts)
    for fact in (fact for facts in options for fact in facts):
        if not any(part.has(*variables) for part in fact if isinstance(part, sp.Expr)):
            wanted = ", ".join(v.name for v in variables)
            raise ModelError(f"the support {written} must be about {wanted}: constraints on parameters go in params")
    found = [region for facts in options for region in regions(variables, facts, domain)]
    if not found:
        raise ModelError(f"the support {written} is empty")
    return found


def _alternatives(text: str, variables: Sequence[Observed], names: Mapping[str, sp.Expr]) -> list[list[Fact]]:
    parser = Parser(_with_subject(text, variables, names), names)
    try:
        parts = parser.alternatives()
        parser.finish()
    except ParseError as error:
        strangers = [s.name for s in subjects_in(parser.text) if parser.vocabulary.value(s.name) is None]
        if strangers and not any(token.text == v.name for token in parser.tokens for v in variables):
            raise ParseError(f"{error}\nIf {strangers[0]} is the observation, name it in variables.") from None
        raise
    return parts


def _with_subject(text: str, variables: Sequence[Observed], names: Mapping[str, sp.Expr]) -> str:
    """`(0, 1)`, `R`, `real` and `0, 1, ...` are said of the one variable."""
    tokens = tokenize(text)
    kinds, first = {token.kind for token in tokens}, tokens[0]
    if len(variables) > 1 or kinds & {"<", "<=", ">", ">=", "=", "!=", "in"} or first.text.lower() == variables[0].name:
        return text
    if first.kind in ("(", "[", "]", "{", "{(") or (first.text in _WHOLE_SETS and first.text not in names):
        return f"{variables[0]} in {text}"
    return f"{variables[0]} {'=' if first.kind != 'name' or first.text in names else ''} {text}"


def on_common_variables(found: list[Region]) -> tuple[tuple[Observed, ...], list[Region]]:
    """Variables with the assumptions that hold on every region, and the regions in terms of them."""
    variables = []
    for ranges in zip(*found, strict=True):
        symbols = {r.symbol for r in ranges}
        kinds = ("real", "integer", "positive", "nonnegative", "negative", "nonpositive")
        common = {kind: True for kind in kinds if all(getattr(s, f"is_{kind}") for s in symbols)}
        variables.append(assuming(ranges[0].symbol, common) if len(symbols) > 1 else ranges[0].symbol)
    renamed = []
    for region in found:
        new = {r.symbol: variable for r, variable in zip(region, variables, strict=True)}
        renamed.append(tuple(replace(r.substitute(new), symbol=new[r.symbol]) for r in region))
    return tuple(variables), renamed


def disjoint(found: list[Region], labels: list[str], domain: Domain) -> list[Region]:
    """Refuse regions that overlap. An end that two intervals share goes to the first, or to a point."""
    if len(found) > limits.MOST_PIECES:
        raise ModelError(f"a density may have at most {limits.MOST_PIECES} pieces")
    kept = [list(region) for region in found]
    for i, j in combinations(range(len(kept)), 2):
        for k, (one, other) in enumerate(zip(kept[i], kept[j], strict=True)):
            if parted := _parted(one, other, Domain((*domain.ranges, *kept[i][:k]))):
                kept[i][k], kept[j][k] = parted
                break
        else:
            which = f"the pieces {labels[i]} and {labels[j]}" if labels[i] != labels[j] else f"the parts of {labels[i]}"
            raise ModelError(f"{which} overlap, or may: each value must lie in one piece only")
    return [tuple(region) for region in kept]


def _parted(one: Range, other: Range, domain: Domain) -> tuple[Range, Range] | None:
    """The two ranges with no point in common, or None if that is not proved."""
    if one.discrete and other.discrete and _interleaved(one, other):
        return one, other
    for below, above in ((one, other), (other, one)):
        both_closed = below.high_closed and above.low_closed
        if precedes(below.high, above.low, domain, strictly=both_closed):
            return one, other
        if below.high == above.low and not (one.discrete and other.discrete):
            yielding = one if other.discrete else other
            opened = replace(yielding, **{"high_closed" if yielding is below else "low_closed": False})
            return (opened, other) if yielding is one else (one, opened)
    return None


def _interleaved(one: Range, other: Range) -> bool:
    """Whether two lattices miss each other, as the odd and the even numbers do."""
    steps = [r.step for r in (one, other) if not r.is_point]
    offset = origin_of(one.low, one.high) - origin_of(other.low, other.high)
    return bool(offset.is_Rational and steps and not (offset / sp.gcd(steps[0], steps[-1])).is_integer)
