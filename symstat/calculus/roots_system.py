"""Systems of equations, solved by eliminating one unknown at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import sympy as sp

from symstat.calculus.roots import solve_for
from symstat.calculus.tidy import tidy
from symstat.core.domain import Domain


@dataclass(frozen=True)
class Substitution:
    """The equation at `index` gives `symbol = value`, in the unknowns that are eliminated later."""

    index: int
    symbol: sp.Symbol
    value: sp.Expr


@dataclass(frozen=True)
class Branch:
    """One way through a system: the substitutions in order, and the equations (by index) that are left."""

    substitutions: tuple[Substitution, ...]
    left: tuple[tuple[int, sp.Expr], ...] = ()

    @property
    def solution(self) -> dict[sp.Symbol, sp.Expr]:
        """Each eliminated unknown, in terms of those that are left."""
        values: dict[sp.Symbol, sp.Expr] = {}
        for step in reversed(self.substitutions):
            values[step.symbol] = step.value.xreplace(values)
        return values


def eliminate(equations: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol], domain: Domain) -> list[Branch]:
    """Branches that between them hold every real solution of equations = 0, as `solve_for` understands that.

    If the system cannot be solved in full there is one branch, which goes as far as unique solutions allow.
    """
    branches = _eliminate(tuple(enumerate(equations)), tuple(unknowns), domain)
    if len(equations) == 2 and any(branch.left for branch in branches):
        # Dividing g = a by h = b may cancel what stood in the way.
        (a, g), (b, h) = (e.as_independent(*unknowns, as_Add=True) for e in equations)
        if a != 0 and b != 0 and g.is_Mul and h.is_Mul:
            divided = _eliminate(((0, tidy(g / h, domain) - a / b), (1, equations[1])), tuple(unknowns), domain)
            return branches if any(branch.left for branch in divided) else divided
    return branches


def _eliminate(
    equations: tuple[tuple[int, sp.Expr], ...], unknowns: tuple[sp.Symbol, ...], domain: Domain
) -> list[Branch]:
    stuck = [Branch((), equations)]
    # The first choice is nearly always as good as any. A second is tried only where that is cheap.
    for index, symbol, roots in islice(_choices(equations, unknowns, domain), 3 if len(unknowns) == 2 else 1):
        others = tuple(u for u in unknowns if u != symbol)
        branches = []
        for root in roots:
            rest = tuple((i, e.xreplace({symbol: root})) for i, e in equations if i != index)
            for branch in _eliminate(rest, others, domain):
                branches.append(Branch((Substitution(index, symbol, root), *branch.substitutions), branch.left))
        if not any(branch.left for branch in branches):
            return branches
        if len(branches) == 1 and len(branches[0].left) < len(stuck[0].left):
            stuck = branches
    return stuck


def _choices(
    equations: tuple[tuple[int, sp.Expr], ...], unknowns: tuple[sp.Symbol, ...], domain: Domain
) -> Iterator[tuple[int, sp.Symbol, tuple[sp.Expr, ...]]]:
    """An equation, an unknown and its roots: the simplest first, and those with several roots last."""
    pairs = [(i, e, u) for i, e in equations for u in unknowns if u in e.free_symbols]
    pairs.sort(key=lambda pair: (len(pair[1].free_symbols & set(unknowns)), pair[0], pair[1].count(pair[2])))
    later = []
    for index, equation, unknown in pairs:
        roots = solve_for(equation, unknown, domain)
        if roots is None or any(root.has(sp.LambertW) for root in roots):
            continue
        if len(roots) > 1 and any(root.free_symbols & set(unknowns) for root in roots):
            later.append((index, unknown, roots))
        else:
            yield index, unknown, roots
    yield from later
