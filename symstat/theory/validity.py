"""That a declaration is a family of probability laws: nowhere negative, and of mass 1."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np
import sympy as sp

from symstat.calculus.checking import confirmed
from symstat.calculus.conditions import holds_almost_everywhere, positive
from symstat.calculus.signs import interior, is_nonnegative
from symstat.calculus.terms import symbols_of
from symstat.calculus.tidy import is_zero, size, tidy
from symstat.calculus.total import Total
from symstat.core import budget
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Domain, Point
from symstat.core.errors import ModelError
from symstat.core.printing import text
from symstat.numerics.evaluate import evaluate
from symstat.numerics.precise import precise_value
from symstat.numerics.quadrature import agrees
from symstat.theory.expectation import numerically, over_the_support

_SCANNED, _WEIGHED, _FAR = 3000, 3, 9
_SLACK = sp.Rational(1, 10**5)
_READABLE = 40  # operations in a formula that a message quotes


def validated(model: Declaration, normalize: bool = False) -> Declaration:
    """The model, with its constant if that was asked for. Raises ModelError if it is no probability law."""
    for piece in model.pieces:
        _refuse_negative(model, piece)
    if normalize:
        return _normalized(model)
    _refuse_other_mass(model)
    return model


def _place(point: Point, model: Declaration) -> str:
    return ", ".join(f"{text(symbol)} = {value:.6g}" for symbol, value in point.items() if symbol != model.size)


def _spread(domain: Domain, count: int) -> dict[sp.Symbol, np.ndarray]:
    """Points all over the domain, the later ones ever nearer its ends and farther out."""
    rng, reach = np.random.default_rng(0), np.linspace(0.5, 7, count)
    points: dict[sp.Symbol, np.ndarray] = {}
    for r in domain:
        low, high = (np.broadcast_to(evaluate(end, points), count) for end in (r.low, r.high))
        outward = rng.uniform(-1, 1, count)
        # A density that is linear in each symbol first goes negative in a corner.
        outward[_FAR::4] = 1.5 * np.sign(outward[_FAR::4])
        gap = np.exp(reach * outward)
        with np.errstate(invalid="ignore"):
            free = np.where(np.isfinite(high), high - gap, gap * rng.choice([-1, 1], count))
            value = np.where(
                np.isfinite(low), np.where(np.isfinite(high), low + (high - low) / (1 + gap), low + gap), free
            )
        if r.step is not None:
            origin = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0))
            value = origin + float(r.step) * np.round((value - origin) / float(r.step))
        points[r.symbol] = value
    return points


def _rows(points: dict[sp.Symbol, np.ndarray], indices: Iterable[int]) -> list[Point]:
    return [{symbol: float(column[i]) for symbol, column in points.items()} for i in indices]


def _refuse_negative(model: Declaration, piece: Piece) -> None:
    domain = model.domain.including(*piece.region)
    radicands = [p.base for p in piece.density.atoms(sp.Pow) if not p.exp.is_integer]
    needs = [piece.density, *radicands, *(f.args[0] for f in piece.density.atoms(sp.log))]
    if budget.attempt(lambda: all(is_nonnegative(e, interior(domain)) for e in needs), 0.1):
        return
    points = _spread(domain, _SCANNED)
    values = np.broadcast_to(evaluate(piece.density, points), _SCANNED)
    negative, undefined = np.flatnonzero(values < 0), np.flatnonzero(np.isnan(values[: _SCANNED // 5]))
    for point in _rows(points, (*negative[:5], *undefined[:2])):
        value = precise_value(piece.density, point)
        if not value >= 0:
            fault = f"negative ({value:.4g})" if value < 0 else "not a real number"
            raise ModelError(
                f"the density is {fault} at {_place(point, model)}. Narrow the support or the parameters' ranges"
            )


def _mass(model: Declaration, share: float = 1.0) -> Total:
    found = budget.attempt(lambda: over_the_support(model, lambda piece: piece.density, model.domain), share)
    return found or Total("undecided", sp.nan)


def _one(_: Piece) -> sp.Expr:
    return sp.S.One


def _refuse_other_mass(model: Declaration) -> None:
    """Symbols say where the mass may not be 1, and quadrature decides there."""
    exact = _mass(model, 0.2)
    proved = exact.closed and is_zero(exact.value - 1, model.domain)
    usual = [*islice(model.domain.points(), 1 if proved else _WEIGHED)]
    usual += [] if proved else _rows(_spread(model.domain, _FAR), range(1, _FAR))
    weighed = False
    for point in (*usual, *_suspects(model, exact, proved)):
        mass = numerically(model, _one, point)
        if agrees(mass, 1.0):
            weighed = True
            continue
        if exact.status == "nonexistent" or not all(evaluate(c, point) for c in exact.conditions):
            _refuse_infinite(exact, model.domain)
        if mass is not None and (not proved or _is_inverted(model, point)):
            formula = exact.closed and size(exact.value) <= _READABLE and agrees(evaluate(exact.value, point), mass)
            found = text(exact.value) if formula else f"{mass:.7g} at {_place(point, model)}"
            raise ModelError(f"the density's total mass is {found}, not 1. {_remedy(model)}")
    if not (weighed or proved):
        found = f"is {text(exact.value)}, not 1" if exact.closed else "could not be found, in symbols or in numbers"
        raise ModelError(f"the density's total mass {found}")


def _suspects(model: Declaration, exact: Total, proved: bool) -> list[Point]:
    """A few points at which the mass may diverge, its formula is not 1, or a range runs backwards."""
    doubts = list(exact.conditions)
    doubts += [positive(w, strictly=False) for w in _widths(model) if not is_nonnegative(w, interior(model.domain))]
    if exact.closed and not proved:
        doubts.append(positive(_SLACK - sp.Abs(exact.value - 1, evaluate=False)))
    points = _spread(model.domain, _SCANNED) if doubts else {}
    failures = (np.flatnonzero(~np.broadcast_to(evaluate(doubt, points), _SCANNED)) for doubt in doubts)
    return [point for indices in failures for point in _rows(points, indices[:_WEIGHED])]


def _widths(model: Declaration) -> list[sp.Expr]:
    outermost = (piece.region[0] for piece in model.pieces)
    return [r.high - r.low + (r.step or 0) for r in outermost if r.depends_on and not (r.high - r.low).has(sp.oo)]


def _is_inverted(model: Declaration, point: Point) -> bool:
    """A formula for the mass takes it for granted that each range runs upwards."""
    return any(evaluate(width, point) < 0 for width in _widths(model))


def _remedy(model: Declaration) -> str:
    counts = (f for piece in model.pieces for f in piece.density.atoms(sp.factorial, sp.binomial))
    if not model.discrete and any(model.x in symbols_of(f) for f in counts):
        return f"If {model.x} is a count, write its support as {model.x} = 0, 1, ..."
    return "Correct it, or let normalize find the constant"


def _refuse_infinite(mass: Total, domain: Domain) -> None:
    if mass.status == "nonexistent":
        raise ModelError("the density's total mass is infinite, not 1")
    if conditions := [c for c in mass.conditions if not holds_almost_everywhere(c, interior(domain))]:
        needs = " and ".join(map(text, conditions))
        raise ModelError(f"the density's total mass is finite only if {needs}. Say so in the parameters' ranges")


def _normalized(model: Declaration) -> Declaration:
    mass = _mass(model)
    if mass.closed and not confirmed(mass.value, lambda p: numerically(model, _one, p), model.domain.points()):
        _refuse_infinite(mass, model.domain)
        mass = over_the_support(model, lambda piece: piece.density, model.domain, search=False)
    _refuse_infinite(mass, model.domain)
    if mass.status == "undecided" or mass.value == 0:
        raise ModelError("no normalising constant could be found: the mass is zero, or could not be shown to be finite")
    if mass.closed:
        constant = tidy(1 / mass.value, model.domain)
    else:
        bound = {x: model.fresh(*"uvw"[i:], **x.assumptions0) for i, x in enumerate(model.variables)}
        constant = 1 / mass.value.xreplace(bound)
    pieces = tuple(replace(piece, density=constant * piece.density) for piece in model.pieces)
    # In "c x², find c", the constant was declared as a parameter, and has now cancelled.
    used = {s for piece in pieces for s in symbols_of(piece.density).union(*(r.depends_on for r in piece.region))}
    used = used.union(*(r.depends_on for r in model.domain))
    return replace(model, pieces=pieces, param_ranges=tuple(r for r in model.param_ranges if r.symbol in used))
