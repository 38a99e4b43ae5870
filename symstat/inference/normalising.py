"""The mass of a kernel over the parameter space, and the name of the law that it is the kernel of."""

from collections.abc import Sequence
from functools import partial

import sympy as sp

from symstat.calculus.checking import confirmed, points_where
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Domain
from symstat.theory.expectation import numerically, over_the_support, written_out
from symstat.theory.named_laws import NamedLaw, recognise


def mass_of(pieces: Sequence[Piece], domain: Domain) -> Total:
    """Checked by quadrature. Parameters whose ranges do not depend on each other are tried in both orders."""
    symbols = {r.symbol for r in pieces[0].region}
    outside = Domain(tuple(r for r in domain if r.symbol not in symbols))
    found = _checked(_as_a_law(pieces), outside)
    if not found.closed and len(symbols) > 1 and not any(r.depends_on & symbols for p in pieces for r in p.region):
        turned = _checked(_as_a_law([Piece(piece.region[::-1], piece.density) for piece in pieces]), outside)
        return turned if turned.closed or found.status == "undecided" else found
    return found


def integral_of(pieces: Sequence[Piece]) -> sp.Expr:
    """The mass, unevaluated."""
    return written_out(_as_a_law(pieces), sp.S.One)


def name_of(pieces: Sequence[Piece], domain: Domain) -> NamedLaw | None:
    (first, *others) = pieces
    return None if others or len(first.region) > 1 else recognise(first.density, first.region[0], domain)


def _as_a_law(pieces: Sequence[Piece]) -> Declaration:
    return Declaration(tuple(r.symbol for r in pieces[0].region), tuple(pieces), ())


def _checked(law: Declaration, domain: Domain) -> Total:
    found = over_the_support(law, lambda piece: piece.density, domain)
    by_quadrature = partial(numerically, law, lambda _: sp.S.One)
    if found.closed and not confirmed(found.value, by_quadrature, points_where(found.conditions, domain)):
        return over_the_support(law, lambda piece: piece.density, domain, search=False)
    return found
