"""Marginal and conditional laws, each a declaration of its own, and independence."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import sympy as sp

from symstat.calculus.regions import Region, Tangled, overlay, reorder
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.domain import Domain, Range
from symstat.core.errors import ModelError
from symstat.core.notation import Notation
from symstat.core.symbols import Observed
from symstat.language.declare import read_names
from symstat.language.order import precedes
from symstat.language.read import read_expression, read_ranges
from symstat.numerics.quadrature import agrees
from symstat.theory.expectation import numerically, over_the_support, written_out
from symstat.theory.named_laws import Normal, recognise

Variables = tuple[Observed, ...]


class Marginal(NamedTuple):
    """For each piece of the law, `integrals` holds the integral or sum that gave its density."""

    law: Declaration
    integrals: tuple[sp.Expr, ...]


def marginal(model: Declaration, variables: Any) -> Declaration:
    """The law of some of the variables. Parameters that it does not depend on are dropped."""
    return _without_idle_parameters(integrated_out(model, _variables(model, read_names(variables, "marginal"))).law)


def conditional(model: Declaration, variables: Any, given: Any) -> Declaration:
    """The law of some variables given others, which become known constants. `given` may narrow or fix them."""
    names = {name: value for name, value in model.names.items() if value not in model.variables}
    wanted = read_ranges(given, names)
    free = _variables(model, read_names(variables, "conditional"))
    fixed = _variables(model, [r.symbol.name for r in wanted])
    if not fixed or set(free) & set(fixed):
        raise ModelError("a conditional law is that of some variables, given others")
    cell, sections = _section(integrated_out(model, (*fixed, *free)).law, fixed, wanted)
    margin = _mass(replace(model, pieces=sections), model.domain.including(*cell), fixed)
    constants: dict[sp.Symbol, sp.Expr] = {}
    for r in cell:
        point = r.low.xreplace(constants) if r.is_point else None
        constants[r.symbol] = sp.Symbol(r.symbol.name, **r.symbol.assumptions0) if point is None else point
    known = tuple(replace(r.substitute(constants), symbol=constants[r.symbol]) for r in cell if not r.is_point)
    domain, pieces = model.domain.including(*known), []
    if margin.xreplace(constants) == 0:
        raise ModelError(f"the density of {_listed(fixed)} is 0 there, so nothing is conditional on it")
    for piece in sections:
        region = tuple(r.substitute(constants) for r in piece.region)
        density = tidy((piece.density / margin).xreplace(constants), domain.including(*region))
        pieces.append(Piece(region, _as_written(density, region, domain) if len(sections) == 1 else density))
    law = replace(model, variables=free, pieces=_joined(pieces), known_ranges=(*model.known_ranges, *known), name=None)
    masses = (numerically(law, lambda _: sp.S.One, point) for point in islice(domain.points(), 2))
    if any(mass is not None and not agrees(mass, 1) for mass in masses):
        raise ModelError(f"the derived density given {_listed(fixed)} failed its numerical check")
    return _without_idle_parameters(_known_first(law))


@remembered
def integrated_out(model: Declaration, kept: Variables) -> Marginal:
    """The law of the kept variables, with its regions in that order and all the model's parameters."""
    order = (*kept, *(r.symbol for r in model.pieces[0].region if r.symbol not in kept))
    try:
        parts = [Piece(r, piece.density) for piece in model.pieces for r in reorder(piece.region, order, model.domain)]
        cells = overlay([part.region for part in parts], len(kept), model.domain)
    except Tangled:
        raise ModelError(f"the support could not be described with {_listed(kept)} first: declare it so") from None
    integrals: dict[Piece, sp.Expr] = {}
    for cell, over in cells:
        domain = model.domain.including(*cell)
        values = {r.symbol: r.low for r in cell if r.is_point}
        sections = _joined([Piece(parts[i].region[len(kept) :], parts[i].density.xreplace(values)) for i in over])
        if len(kept) == len(order):
            integrals[Piece(cell, sections[0].density)] = sections[0].density
            continue
        section = replace(model, pieces=sections)
        density = _mass(section, domain, kept)
        integrals[Piece(cell, _as_written(density, cell, model.domain) if len(cells) == 1 else density)] = written_out(
            section, sp.S.One
        )
    law = replace(model, variables=kept, pieces=_joined(list(integrals)), name=None)
    if not _same_expectations(model, law):
        raise ModelError(f"the derived density of {_listed(kept)} failed its numerical check")
    return Marginal(law, tuple(integrals.get(piece, piece.density) for piece in law.pieces))


def density_of(*variables: sp.Symbol, given: Sequence[sp.Symbol] = ()) -> Notation:
    """f_X(x), or f(y | x)."""
    if given:
        return Notation(r"f\left(#0\mid #1\right)", "f(#0 | #1)", variables, tuple(given))
    return Notation(r"f_{#0}\left(#1\right)", "f_#0(#1)", Notation("#0", "#0", variables, random=True), variables)


def _mass(section: Declaration, domain: Domain, kept: Variables) -> sp.Expr:
    """The mass of a section through the joint density, which is the density of the variables that were kept."""
    found = over_the_support(section, lambda piece: piece.density, domain)
    if found.status not in ("closed", "implicit"):
        raise ModelError(f"the density of {_listed(kept)} could not be derived")
    return tidy(found.value, domain)


def _variables(model: Declaration, names: Sequence[str]) -> Variables:
    known = {v.name: v for v in model.variables}
    return tuple(read_expression(name, known) for name in names)


def _as_written(density: sp.Expr, support: Region, domain: Domain) -> sp.Expr:
    """A density of mass 1 on this support, with its square completed or its factorials restored."""
    if len(support) == 1 and isinstance(law := recognise(density, support[0], domain), Normal):
        return law.density(support[0].symbol)
    return density.replace(sp.gamma, lambda z: sp.factorial(z - 1) if z.is_integer else sp.gamma(z))


def _listed(variables: Variables) -> str:
    return ", ".join(v.name for v in variables)


def _section(joint: Declaration, fixed: Variables, wanted: Sequence[Range]) -> tuple[Region, tuple[Piece, ...]]:
    """The one cell of the given variables that was asked for, and the joint pieces over it."""
    depth, domain = len(fixed), joint.domain
    renamed = {r.symbol: v for r, v in zip(wanted, fixed, strict=True)}
    wanted = [replace(r.substitute(renamed), symbol=renamed[r.symbol]) for r in wanted]
    try:
        cells = overlay([piece.region for piece in joint.pieces], depth, domain)
    except Tangled:
        raise ModelError(f"the support could not be described with {_listed(fixed)} first: declare it so") from None
    met: dict[tuple[Piece, ...], list[Piece]] = {}
    for cell, over in cells:
        if narrowed := _narrowed(cell, wanted, domain):
            sections = _joined([Piece(joint.pieces[i].region[depth:], joint.pieces[i].density) for i in over])
            met.setdefault(sections, []).append(Piece(narrowed, sp.S.One))
    if not met:
        raise ModelError(f"that value of {_listed(fixed)} is not in the support, for every value of the parameters")
    sections, parts = next(iter(met.items()))
    whole, *others = _joined(parts)
    if (others or len(met) > 1) and not all(r.is_point for r in wanted):
        raise ModelError(
            f"the conditional law has another form in each part of the range of {_listed(fixed)}: "
            f"give a value or a narrower range, as in given='{fixed[0].name} = ...'"
        )
    return whole.region, sections


def _narrowed(cell: Region, wanted: Sequence[Range], domain: Domain) -> Region | None:
    """The part of the cell within the wanted ranges, or None if they do not meet."""
    ranges = []
    for r, w in zip(cell, wanted, strict=True):
        if w.is_point:
            inside = precedes(r.low, w.low, domain, False) and precedes(w.low, r.high, domain, False)
            if not inside or (r.discrete and not r.is_point and not ((w.low - _origin(r)) / r.step).is_integer):
                return None
            r = w
        elif precedes(r.high, w.low, domain, r.discrete) or precedes(w.high, r.low, domain, r.discrete):
            return None
        elif not r.discrete:
            r = replace(r, low=w.low) if precedes(r.low, w.low, domain, False) else r
            r = replace(r, high=w.high) if precedes(w.high, r.high, domain, False) else r
        ranges.append(r)
        domain = domain.including(r)
    return tuple(ranges)


def _origin(lattice: Range) -> sp.Expr:
    return next((end for end in (lattice.low, lattice.high) if not end.is_infinite), sp.S.Zero)


def _joined(pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """Neighbours with one formula, as one piece. Pieces of density 0 are left out."""
    joined: list[Piece] = []
    for piece in (piece for piece in pieces if piece.density != 0):
        if joined and piece.region and (piece.density, piece.region[1:]) == (joined[-1].density, joined[-1].region[1:]):
            below, above = joined[-1].region[0], piece.region[0]
            if below.step == above.step and above.low == below.high + (below.step or 0):
                whole = replace(below, high=above.high, high_closed=above.high_closed)
                piece = replace(joined.pop(), region=(whole, *piece.region[1:]))
        joined.append(piece)
    return tuple(joined)


def _same_expectations(model: Declaration, law: Declaration) -> bool:
    """Whether a bounded function has one mean under both laws, by quadrature in the declared order."""
    probe = 1 / (1 + (sp.Add(*((i + 1) * v for i, v in enumerate(law.variables))) - sp.Rational(1, 3)) ** 2)
    for point in islice(model.domain.points(), 2):
        means = [numerically(each, lambda _: probe, point) for each in (model, law)]
        if None not in means and not agrees(*means):
            return False
    return True


def _known_first(law: Declaration) -> Declaration:
    """Once it is given, 0 < y < θ is a limit on θ, and not on y."""
    if not any(r.depends_on & set(law.params) for r in law.known_ranges):
        return law
    order = (*law.known, *law.params)
    try:
        spaces = reorder(tuple(r for r in law.domain if r.symbol in order), order, Domain())
    except Tangled:
        return law
    count = len(law.known)
    return replace(law, known_ranges=spaces[0][:count], param_ranges=spaces[0][count:]) if len(spaces) == 1 else law


def _without_idle_parameters(law: Declaration) -> Declaration:
    used = {s for piece in law.pieces for s in piece.density.free_symbols}
    used |= {s for r in (*law.known_ranges, *(r for piece in law.pieces for r in piece.region)) for s in r.depends_on}
    order = sorted(law.params, key=lambda p: p not in used)
    try:
        spaces = reorder(law.param_ranges, order, Domain.of(law.known_ranges))
    except Tangled:
        return law
    return replace(law, param_ranges=spaces[0][: len(used & set(order))]) if len(spaces) == 1 else law
