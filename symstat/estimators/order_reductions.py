"""Reduce a statistic of the minimum, the maximum and the median to variables with known laws."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symstat.calculus.logs import positive_factors
from symstat.calculus.tidy import is_zero, tidy
from symstat.calculus.total import is_open
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.domain import Range
from symstat.core.errors import SymstatError
from symstat.core.notation import Notation, applied, chain, equal, probability_of
from symstat.core.statistics import SampleMax, SampleMedian, SampleMin, statistics_in
from symstat.core.step import Step, say
from symstat.estimators.forms import parts_of
from symstat.estimators.reduction import Reduction, beta_density, declared, new_variable, together
from symstat.estimators.terms import collected, holds, terms_of
from symstat.likelihood.decomposition import log_density
from symstat.likelihood.support import support_domain
from symstat.theory.cumulative import Cumulative, cumulative
from symstat.theory.quantile import quantile
from symstat.theory.transform import transform

ORDERED = SampleMin | SampleMax | SampleMedian


class Ranked(sp.Function):
    """The order statistic of this rank."""

    is_real = True

    def notation(self) -> Notation:
        return Notation("{#0}_{(#1)}", "#0₍#1₎", *self.args)


def _closed_tails(model: Declaration) -> Cumulative | None:
    """Both tails on the support, if each is one closed formula."""
    on, *others = cumulative(model)
    return None if others or is_open(on.cdf) or is_open(on.survival) else on


@remembered
def quantile_function(model: Declaration) -> sp.Lambda | None:
    found = None if model.discrete else quantile(model)
    if found is None or found.status != "closed":
        return None
    return sp.Lambda(found.inputs.symbols[-1], found.value)


@remembered
def centre_of_symmetry(model: Declaration) -> sp.Expr | None:
    """The middle of a bounded support, or else a constant of the model, if the density is symmetric about it."""
    if len(model.pieces) > 1:
        return None
    (piece,), x = model.pieces, model.x
    low, high = piece.region[0].low, piece.region[0].high
    if (low == -sp.oo) != (high == sp.oo):
        return None
    for centre in (*model.params, *model.known, sp.S.Zero) if low.is_infinite else [sp.expand((low + high) / 2)]:
        if is_zero(log_density(model) - log_density(model).xreplace({x: 2 * centre - x}), support_domain(model)):
            return centre
    return None


def on_own_scale(model: Declaration, statistic: sp.Expr) -> tuple[Declaration, sp.Expr] | None:
    """A statistic of the order statistics of one g(X), as a statistic of the model for g(X)."""
    found = statistics_in(statistic)
    if not all(isinstance(s, ORDERED) and s.term == found[0].term for s in found) or statistics_in(found[0].term):
        return None
    if model.covariates or len(model.variables) > 1 or not model.pieces:
        return None
    scaled = model if found[0].term == model.x else _transformed(model, found[0].term)
    return (scaled, statistic.xreplace({s: type(s)(scaled.x) for s in found})) if scaled else None


@remembered
def _transformed(model: Declaration, term: sp.Expr) -> Declaration | None:
    try:
        return transform(model, term, None)
    except SymstatError:
        return None


def in_ranks(model: Declaration, statistic: sp.Expr, middle: tuple[sp.Expr, ...] = ()) -> sp.Expr:
    """The statistic in `Ranked`s. `middle` holds the one or two ranks whose mean is the median."""
    x = model.x
    median = {SampleMedian(x): sp.Add(*(Ranked(x, rank) for rank in middle)) / len(middle)} if middle else {}
    return statistic.xreplace({SampleMin(x): Ranked(x, 1), SampleMax(x): Ranked(x, model.size)} | median)


def order_reductions(model: Declaration, statistic: sp.Expr, density_first: bool = False) -> Iterator[Reduction]:
    """Ways to reduce a statistic of one or two `Ranked`s, the one most likely to close first."""
    size = model.size
    ranked = sorted(statistic.atoms(Ranked), key=lambda r: r.args[1].xreplace(dict.fromkeys(size.free_symbols, 9)))
    if len(ranked) > 2 or (model.discrete and len(ranked) > 1):
        return
    if all(on.range.is_point for on in cumulative(model)):
        yield from _on_a_table(model, statistic, ranked[0])
        return
    on = _closed_tails(model)
    direct = [] if on is None else [partial(_by_density, model, statistic, ranked, on)]
    uniform = [partial(_by_quantile, model, statistic, ranked, size)]
    # The density is a plain kernel where the function that is raised to a power is a product.
    rank = ranked[0].args[1] if len(ranked) == 1 else None
    plain = on is not None and rank in (1, size) and not (on.survival if rank == 1 else on.cdf).has(sp.Add)
    for way in direct + uniform if plain or density_first else uniform + direct:
        yield from way()


def _on_a_table(model: Declaration, statistic: sp.Expr, ranked: Ranked) -> Iterator[Reduction]:
    """An extreme of a few listed values: the chance that all lie on one side of a value, less that for the next."""
    n, y = model.size, new_variable(model, "y", "u", **model.x.assumptions0)
    if ranked.args[1] not in (1, n):
        return
    pieces = []
    for on in cumulative(model):
        tail = on.cdf if ranked.args[1] == n else on.survival + on.density
        chance = tidy(tail, model.domain) ** n - tidy(tail - on.density, model.domain) ** n
        pieces.append(Piece((replace(on.range, symbol=y),), chance.xreplace({model.x: on.range.low})))
    law = replace(declared(model, pieces[0].region, sp.S.One), pieces=tuple(pieces))
    lines = (equal(probability_of(equal(ranked, piece.region[0].low)), piece.density) for piece in pieces)
    step = say(
        "The extreme {y} is on one side of a value just when all the observations are, so",
        *lines,
        y=equal(y, ranked),
        random=True,
    )
    yield Reduction(statistic.xreplace({ranked: y}), (law,), [step])


def _by_density(model: Declaration, statistic: sp.Expr, ranked: list, on: Cumulative) -> Iterator[Reduction]:
    x, n, support, below, above = model.x, model.size, on.range, on.cdf, on.survival
    ys = [new_variable(model, *names, **x.assumptions0) for names in (("y", "u"), ("z", "v"))[: len(ranked)]]
    ranks, first, last = [r.args[1] for r in ranked], {x: ys[0]}, {x: ys[-1]}
    region = [replace(support, symbol=ys[0]), *(replace(support, symbol=y, low=ys[0]) for y in ys[1:])]

    def raised(chance: sp.Expr, k: sp.Expr) -> sp.Expr:
        factors = positive_factors(chance, model.domain.including(support, *region), False)
        return sp.Mul(*(base ** (exponent * k) for base, exponent in factors))

    if model.discrete:
        if ranks[0] not in (1, n):
            return
        before = {x: ys[0] - support.step}
        tail, sign = (below, 1) if ranks[0] == n else (above, -1)
        density = sign * (raised(tail, n).xreplace(first) - raised(tail, n).xreplace(before))
    else:
        counts = [ranks[0] - 1, *(s - ranks[0] - 1 for s in ranks[1:]), n - ranks[-1]]
        between = [sp.factor_terms(below.xreplace(last) - below.xreplace(first))] * (len(ranks) - 1)
        chances = [below.xreplace(first), *between, above.xreplace(last)]
        ways = tidy(sp.factorial(n) / sp.Mul(*map(sp.factorial, counts)))
        factors = map(raised, chances, counts)
        density = sp.powsimp(sp.Mul(ways, *factors, *(on.density.xreplace({x: y}) for y in ys)), combine="exp")
        density = density.replace(sp.exp, lambda exponent: sp.exp(tidy(exponent)))
    law = declared(model, region, density, len(ranks))

    def argument() -> Iterator[Step]:
        named = tuple(equal(y, r) for y, r in zip(ys, ranked, strict=True))
        capital = applied("F", "F", ys[0])
        yield say("One observation has the distribution function", equal(applied("F", "F", x), below))
        if ranks in ([1], [n]):
            event, chance = (sp.Le, capital) if ranks == [n] else (sp.Gt, 1 - capital)
            point = sp.Symbol(ys[0].name)
            yield say(
                "The extreme {y} lies {side} a point just when all the observations do, so",
                equal(probability_of(event(ys[0], point, evaluate=False)), chance**n),
                y=Notation("#0", "#0", equal(ys[0], SampleMax(x) if ranks == [n] else SampleMin(x)), random=True),
                side="at or below" if ranks == [n] else "above",
            )
            reason = "Take differences for its mass function:" if model.discrete else "Differentiate for its density:"
            yield say(reason, equal(applied("g", "g", *ys), density))
        else:
            yield say(
                "Count the ways to place the other observations around {y}, for the density",
                equal(applied("g", "g", *ys), density),
                y=Notation("#0", "#0", named, random=True),
            )

    yield Reduction(statistic.xreplace(dict(zip(ranked, ys, strict=True))), (law,), argument, len(ranks))


def _by_quantile(model: Declaration, statistic: sp.Expr, ranked: list, n: sp.Expr) -> Iterator[Reduction]:
    """X = Q(U) keeps the order, and uniform order statistics are made of independent beta variables."""
    inverse = quantile_function(model)
    if inverse is None:
        return
    u, v = new_variable(model, "u", "y", positive=True), new_variable(model, "v", "z", positive=True)
    r, s = ranked[0].args[1], ranked[-1].args[1]
    ways: list[tuple[tuple[sp.Expr, ...], dict]] = [((u,), {u: (r, n - r + 1)})]
    if len(ranked) == 2:
        ways = [
            ((u * v, u), {u: (s, n - s + 1), v: (r, s - r)}),
            ((1 - u, 1 - u * v), {u: (n - r + 1, r), v: (n - s + 1, s - r)}),
            (((1 - u) * v, (1 - u) * v + u), {u: (s - r, n - s + r + 1), v: (r, n - s + 1)}),
        ]
    found = []
    for uniforms, shapes in ways:
        laws = [
            declared(model, [Range(w, sp.S.Zero, sp.S.One)], beta_density(w, *shape), len(ranked))
            for w, shape in shapes.items()
        ]
        reduced = statistic.xreplace({x: inverse(w) for x, w in zip(ranked, uniforms, strict=True)})
        reduced = collected(parts_of(together(laws), reduced), shapes)
        used = tuple(law for law in laws if reduced.has(law.x))
        found.append(Reduction(reduced, used, partial(_explain, model, inverse, ranked, uniforms, shapes), len(ranked)))
    yield min(found, key=lambda way: (_entangled(way), len(way.laws)))


def _entangled(way: Reduction) -> bool:
    factors = (f for part in terms_of(way.expression, way.variables) for f in sp.Mul.make_args(part))
    return any(sum(holds(f, [w]) for w in way.variables) > 1 for f in factors)


def _explain(model: Declaration, inverse: sp.Lambda, ranked: list, uniforms: tuple, shapes: dict) -> Iterator[Step]:
    laws = [chain(w, "~", applied(r"\operatorname{Beta}", "Beta", *shape)) for w, shape in shapes.items()]
    yield say(
        "The quantile function turns uniform variables into the sample and keeps their order, and uniform order "
        "statistics have beta laws. So, with {independent}{laws},",
        *(equal(x, inverse(w)) for x, w in zip(ranked, uniforms, strict=True)),
        independent="independent " if len(laws) > 1 else "",
        laws=tuple(laws),
        random=True,
    )
