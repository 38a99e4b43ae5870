"""The marginal and conditional densities worked out, and whether the variables are independent."""

from collections.abc import Iterator
from itertools import combinations, islice, product

import numpy as np
import sympy as sp

from symstat.calculus.roots import solve_for
from symstat.calculus.tidy import is_zero, tidy
from symstat.core.declaration import Declaration
from symstat.core.domain import Domain, Point, Range
from symstat.core.errors import ModelError
from symstat.core.notation import applied, chain, equal
from symstat.core.statistics import Indicator
from symstat.core.step import Step, say
from symstat.language.order import precedes
from symstat.likelihood.decomposition import log_density
from symstat.likelihood.direct import direct_log_densities
from symstat.numerics.evaluate import evaluate
from symstat.numerics.membership import in_range
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem, undecided
from symstat.theory.joint import Marginal, conditional, density_of, integrated_out

TITLE = "Independence"


@theorem(TITLE)
def independent(model: Declaration) -> Derivation:
    """Whether the variables are mutually independent, whatever the parameters."""
    if len(model.variables) == 1:
        raise ModelError("independence is a question about several variables, and this model has one")
    try:
        marginals = [integrated_out(model, (v,)) for v in model.variables]
    except ModelError as obstacle:
        return undecided(TITLE, say("This needs the marginal laws, but {why}.", why=str(obstacle)))
    laws = [m.law for m in marginals]
    joint, factors = applied("f", "f", *model.variables), sp.Mul(*map(density_of, model.variables))
    remarks: tuple[Step, ...] = ()
    if witness := _witness(model, laws):
        point, together, apart = witness
        verdict = say(
            "At {point} the joint density is not the product of these, so the variables are not independent:",
            chain(joint, "=", together, "!=", apart, "=", factors),
            point=tuple(equal(s, sp.Float(value)) for s, value in point.items()),
            result=True,
        )
        remarks = tuple(_special_case(model))
    elif _factorises(model, laws):
        verdict = say(
            "The joint density is the product of these, so the variables are independent:",
            equal(joint, factors),
            result=True,
        )
    else:
        return undecided(TITLE, say("The joint density looks like the product of the marginal ones, without proof."))

    def argument() -> Iterator[Step]:
        for each in marginals:
            yield from _marginal_steps(model, each)
        yield verdict
        if witness and len(model.variables) == 2:
            yield from _conditional_steps(model)

    return Derivation(TITLE, "closed", not witness, argument, of_population(model), remarks=remarks)


def _marginal_steps(model: Declaration, found: Marginal) -> Iterator[Step]:
    kept = found.law.x
    others = tuple(v for v in model.variables if v != kept)
    sentence = ("Sum over" if model.discrete else "Integrate out") + " {others} for the marginal density of {kept}:"
    for piece, integral in zip(found.law.pieces, found.integrals, strict=True):
        yield say(sentence, equal(density_of(kept), integral, piece.density), *piece.region, others=others, kept=kept)
        sentence = ""


def _conditional_steps(model: Declaration) -> Iterator[Step]:
    first, second = model.variables
    try:
        law = conditional(model, second.name, first.name)
    except ModelError:
        return  # It has no one formula, and the verdict does not need it.
    sentence = "Dividing by the marginal density shows how the law of {second} depends on {first}:"
    for piece in law.pieces:
        line = equal(density_of(second, given=(first,)), piece.density)
        yield say(sentence, line, *piece.region, first=first, second=second)
        sentence = ""


def _witness(model: Declaration, laws: list[Declaration]) -> tuple[Point, float, float] | None:
    """A point inside the marginal supports, round if possible, with the joint density and the product there."""
    for pieces in islice(product(*(law.pieces for law in laws)), 64):
        points = model.domain.including(*(piece.region[0] for piece in pieces)).points()
        for point in sorted(islice(points, 12), key=lambda p: any(value % 0.125 for value in p.values())):
            point.pop(model.size, None)
            together = float(np.exp(direct_log_densities(model, {s: np.asarray(v) for s, v in point.items()})))
            apart = float(evaluate(sp.Mul(*(piece.density for piece in pieces)), point))
            if abs(together - apart) > 1e-4 * max(together, apart) > 1e-12 and not _on_an_edge(model, point):
                return point, together, apart
    return None


def _on_an_edge(model: Declaration, point: Point) -> bool:
    """A density may take any value on an edge, so it proves nothing there."""
    ranges = (r for piece in model.pieces for r in piece.region if not r.discrete)
    return any(np.isclose(point[r.symbol], evaluate(end, point)) for r in ranges for end in (r.low, r.high))


def _factorises(model: Declaration, laws: list[Declaration]) -> bool:
    """Both sides have mass 1, so it is enough that they agree on the joint support."""
    for piece in model.pieces:
        domain = model.domain.including(*piece.region)
        values = {r.symbol: r.low for r in piece.region if r.is_point}
        under = [[p.density for p in law.pieces if _meets(p.region[0], domain)] for law in laws]
        gaps = ((piece.density - sp.Mul(*factors)).xreplace(values) for factors in product(*under))
        if not all(is_zero(gap, domain) for gap in gaps):
            return False
    return True


def _meets(r: Range, domain: Domain) -> bool:
    own = domain[r.symbol]
    return not (precedes(r.high, own.low, domain, r.discrete) or precedes(own.high, r.low, domain, r.discrete))


def _special_case(model: Declaration) -> Iterator[Step]:
    """On a rectangle, log f is a sum of functions of one variable where its mixed derivatives vanish."""
    piece, *others = model.pieces
    if others or any(r.discrete or r.depends_on & set(model.variables) for r in piece.region):
        return
    if log_density(model).has(sp.Abs, sp.Min, sp.Max, sp.Piecewise, Indicator):
        return
    domain = model.domain.including(*piece.region)
    mixed = [tidy(log_density(model).diff(u, v), domain) for u, v in combinations(model.variables, 2)]
    for p in model.params:
        for root in (root for root in solve_for(mixed[0], p, domain) or () if root.is_number):
            if in_range(model.domain[p], {p: float(root)}) and all(m.xreplace({p: root}) == 0 for m in mixed):
                yield say("They are independent where {case}, since the density then factorises.", case=equal(p, root))
