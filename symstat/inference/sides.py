"""A null and an alternative that a most powerful test can tell apart: two points, or the two sides of a point."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from symstat.calculus.signs import sign
from symstat.core.declaration import Declaration
from symstat.core.domain import Range
from symstat.core.errors import SymstatError
from symstat.core.notation import Chain, chain, equal
from symstat.inference.nulls import Claim, Hypothesis, read_hypothesis, restrict

_WORDS = {"greater": ">", "less": "<", "two-sided": "!="}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_TURNED = {"<": ">", "<=": ">=", "=": "=", "!=": "!="}


@dataclass(frozen=True)
class Sides:
    """`edge` is the point null, or the boundary of a one-sided one. `rival` is the alternative, if it is a point.

    `relation` is that of the alternative to the edge, for the parameter `subject`: one of > < !=.
    """

    edge: Hypothesis
    rival: Hypothesis | None
    relation: str
    subject: sp.Expr
    null: tuple[Chain, ...]
    alternative: tuple[Chain, ...]
    conditions: tuple[sp.Basic, ...] = ()

    @property
    def constants(self) -> tuple[Range, ...]:
        return (*self.edge.ranges, *(self.rival.ranges if self.rival else ()))


def read_sides(model: Declaration, null: Hypothesis, alternative: Any) -> Sides:
    """Against a point null the alternative is, unless stated, that the parameter is greater."""
    claims = [_with_the_parameter_first(model, claim) for claim in null.claims]
    edge = Hypothesis(tuple(Claim(c.left, "=", c.right) for c in claims), null.constants)
    stated, first = tuple(c.written for c in claims), claims[0]
    implied = _OPPOSITE.get(first.relation, ">")
    if any(c.relation == "!=" or (c.relation != "=" and len(claims) > 1) for c in claims):
        raise SymstatError("a most powerful test needs a null such as 'theta = 1' or 'theta <= 1'")
    if first.relation in ("<", ">") and any(model.domain[p].discrete for p in model.params if first.left.has(p)):
        raise SymstatError("for a parameter that moves in steps, write the null with <= or >= and its last value")
    if alternative is None or (isinstance(alternative, str) and alternative in _WORDS):
        relation = implied if alternative is None else _WORDS[alternative]
    else:
        rival = read_hypothesis(model, alternative)
        against = [_with_the_parameter_first(model, claim) for claim in rival.claims]
        if all(c.relation == "=" for c in (*claims, *against)):
            return _two_points(model, edge, rival)
        if [(c.left, c.right) for c in against] != [(first.left, first.right)] or against[0].relation == "=":
            raise SymstatError("the alternative must be a point against a point, or one side of the null's own value")
        relation = against[0].relation
    if first.relation != "=" and relation[0] != implied[0]:
        raise SymstatError("the alternative overlaps the null")
    shown = (chain(first.left, relation, first.right),)
    return Sides(edge, None, relation if relation == "!=" else relation[0], first.left, stated, shown)


def _with_the_parameter_first(model: Declaration, claim: Claim) -> Claim:
    return claim if claim.left.has(*model.params) else Claim(claim.right, _TURNED[claim.relation], claim.left)


def _two_points(model: Declaration, null: Hypothesis, rival: Hypothesis) -> Sides:
    here, there = restrict(model, null).fixed, restrict(model, rival).fixed
    if here == there:
        raise SymstatError("the alternative is the same as the null")
    p = next(p for p in model.params if here.get(p) != there.get(p))
    stated = [tuple(equal(*pair) for pair in point.items()) for point in (here, there)]
    if p not in here or p not in there:
        raise SymstatError("the null and the alternative must give values to the same parameters")
    side = sign(there[p] - here[p], model.domain.including(*null.ranges, *rival.ranges))
    conditions = () if side else (sp.Gt(there[p], here[p], evaluate=False),)
    return Sides(null, rival, "<" if side == -1 else ">", p, stated[0], stated[1], conditions)
