"""A hypothesis about the parameters: reading it, and the smaller model that it leaves."""

from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symstat.calculus.conditions import assuming, decide, positive
from symstat.calculus.regions import Tangled, reorder
from symstat.calculus.roots import solve_for
from symstat.calculus.signs import interior, sign
from symstat.calculus.terms import symbols_of
from symstat.calculus.tidy import is_zero, tidy
from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Domain, Range
from symstat.core.errors import SymstatError
from symstat.core.notation import Chain, Notation, chain
from symstat.core.printing import text
from symstat.core.statistics import SampleStatistic, observed_in
from symstat.core.symbols import Squared
from symstat.language.statements import Comparison, Parser
from symstat.language.subjects import as_texts, key_of
from symstat.language.tokens import names_in
from symstat.likelihood.support import with_values

H0, H1 = Notation("H_0", "H₀"), Notation("H_1", "H₁")


@dataclass(frozen=True)
class Claim:
    """left = right, left < right or left <= right."""

    left: sp.Expr
    relation: str
    right: sp.Expr

    @property
    def written(self) -> Chain:
        return chain(self.left, self.relation, self.right)


@dataclass(frozen=True)
class Hypothesis:
    """`constants` are symbols such as theta_0, each with its range and the parameter that it is a value of."""

    claims: tuple[Claim, ...]
    constants: tuple[tuple[Range, sp.Expr], ...]

    @property
    def ranges(self) -> tuple[Range, ...]:
        return tuple(r for r, _ in self.constants)

    @property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        return tuple(r.symbol for r in self.ranges)


@dataclass(frozen=True, eq=False)
class Restriction:
    """The model under a null. `fixed` gives the parameters that it removes, in terms of the rest."""

    model: Declaration
    fixed: dict[sp.Symbol, sp.Expr]
    on_boundary: bool


def read_hypothesis(model: Declaration, given: Any) -> Hypothesis:
    """From text such as `mu = 0, sigma = 1`. A parameter's name with a digit after it is a new known constant."""
    texts = as_texts([f"{given.lhs} = {given.rhs}"] if isinstance(given, sp.Eq) else given, "a hypothesis")
    constants = _constants(model, [name for written in texts for name in names_in(written)])
    names = model.names | {r.symbol.name: r.symbol for r, _ in constants}
    claims = []
    for written in texts:
        parser = Parser(written, names)
        facts = parser.statement()
        parser.finish()
        for fact in facts:
            if isinstance(fact, Comparison):
                claims.append(Claim(*fact))
            elif len(fact.listed) == 1:
                claims.append(Claim(fact.subject, "=", fact.listed[0]))
            else:
                raise SymstatError(f"a hypothesis gives a parameter one value, and {written!r} lists several")
    for claim in claims:
        gap = claim.left - claim.right
        if observed_in(gap) or gap.has(SampleStatistic, sp.oo, -sp.oo) or not gap.free_symbols & set(model.params):
            raise SymstatError(f"a hypothesis is about the parameters, and {text(claim.written)} is not")
    if not claims:
        raise SymstatError("state the hypothesis, as in test('theta = 1')")
    return Hypothesis(tuple(claims), constants)


def any_value(model: Declaration) -> str:
    """The null that gives the first parameter a value that is left as a symbol."""
    p = model.params[0]
    name, power = (p.root_name, "^2") if isinstance(p, Squared) else (p.name, "")
    return f"{name}{power} = {model.fresh(*(f'{name}_{i}' for i in range(10))).name}{power}"


def _constants(model: Declaration, names: list[str]) -> tuple[tuple[Range, sp.Expr], ...]:
    taken = set(map(key_of, model.names))
    meanings = {key_of(name): e for name, e in model.names.items() if e.free_symbols <= set(model.params)}
    found: dict[str, tuple[Range, sp.Expr]] = {}
    for name in names:
        key = key_of(name)
        if key not in taken and key[-1:].isdigit() and key[:-1] in meanings:
            meaning = meanings[key[:-1]]
            (p,) = meaning.free_symbols
            r = _alone(model, p)
            symbol = sp.Symbol(name, **p.assumptions0)
            low, high = (meaning.xreplace({p: end}) for end in (r.low, r.high))
            found.setdefault(key, (Range(symbol, low, high, r.discrete, r.discrete, r.step), meaning))
    return tuple(found.values())


def _alone(model: Declaration, p: sp.Symbol) -> Range:
    """All the values that a parameter takes, whatever the others are."""
    try:
        spaces = reorder(model.param_ranges, sorted(model.params, key=lambda q: q != p), Domain.of(model.known_ranges))
    except Tangled:
        return Range.assumed(p)
    return spaces[0][0] if len(spaces) == 1 else Range.assumed(p)


@remembered
def restrict(model: Declaration, null: Hypothesis) -> Restriction:
    domain = model.domain.including(*null.ranges)
    fixed: dict[sp.Symbol, sp.Expr] = {}
    for claim in null.claims:
        if claim.relation != "=":
            raise SymstatError(f"{text(claim.written)} is no equation: a one-sided null needs kind='ump'")
        p, value = _solved(model, claim, (claim.left - claim.right).xreplace(fixed), domain)
        fixed = {q: e.xreplace({p: value}) for q, e in fixed.items()} | {p: value}
    smaller = with_values(model, fixed)
    free = smaller.param_ranges
    space = Domain.of((*(r for r in domain if r.symbol not in model.params), *free))
    on_boundary = False
    for r in (r for r in model.param_ranges if r.symbol in fixed):
        if r.discrete and ((fixed[r.symbol] - (0 if r.low.is_infinite else r.low)) / r.step).is_integer is False:
            raise SymstatError(f"the null lies outside the parameter space, where {text(r)}")
        for limit in r.inequalities:
            room = tidy((limit.gts - limit.lts).xreplace(fixed), space)
            side = sign(room, interior(space))
            if side is None and decide(positive(room), narrowed := assuming(space, positive(room))):
                space, side = narrowed, 1
            if side is None or side < 0:
                raise SymstatError(f"the null must lie in the parameter space, where {text(r)}")
            on_boundary |= side == 0
    smaller = replace(
        smaller,
        param_ranges=tuple(space[r.symbol] for r in free),
        known_ranges=tuple(space[s] for s in (*model.known, *null.symbols)),
    )
    densities = sp.Tuple(*(piece.density for piece in smaller.pieces))
    if not densities or densities.has(sp.zoo, sp.nan, sp.oo) or any(e.base == 0 for e in densities.atoms(sp.Pow)):
        raise SymstatError("the null lies on the boundary of the parameter space, where the law degenerates")
    return Restriction(smaller, fixed, on_boundary)


def _solved(model: Declaration, claim: Claim, gap: sp.Expr, domain: Domain) -> tuple[sp.Symbol, sp.Expr]:
    """The last parameter that the equation determines, so that the ranges of the others stay in order."""
    held = [p for p in reversed(model.params) if p in symbols_of(gap)]
    if not held:
        raise SymstatError(f"{text(claim.written)} repeats or contradicts the rest of the null")
    for p in held:
        if not symbols_of(slope := gap.diff(p)) & set(model.params):
            return p, tidy(-gap.xreplace({p: sp.S.Zero}) / slope, domain)
    for p in held:
        roots = solve_for(gap, p, domain)
        if roots and len(roots) == 1 and is_zero(gap.xreplace({p: roots[0]}), domain):
            return p, roots[0]
    raise SymstatError(f"{text(claim.written)} does not give a parameter one value in its range: solve it for one")
