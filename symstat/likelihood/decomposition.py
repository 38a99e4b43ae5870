"""The one decomposition of a log-density: log f = Σ w_k(θ) T_k(x) + b(θ) + c(x) + rest(x, θ), between moving ends."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import sympy as sp

from symstat.calculus.logs import log_of
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.domain import Domain
from symstat.core.statistics import Indicator, SampleSum, observed_in
from symstat.core.symbols import Covariate
from symstat.likelihood.dependence import are_independent, columns_of, relations
from symstat.likelihood.separation import Product, collected, separate, summands
from symstat.likelihood.support import (
    End,
    as_table,
    binary_symbols,
    by_cases,
    domain_on,
    membership,
    moving_ends,
    within,
)
from symstat.likelihood.trials import Values, grid, trials

ONE = sp.S.One
# log f without its rest, as the coefficient of each (function of θ, function of x). Either function may be 1.
Bilinear = dict[tuple[sp.Expr, sp.Expr], sp.Expr]


class Term(NamedTuple):
    """w(θ) T(x). Known constants may sit in either, and covariates in T."""

    weight: sp.Expr
    statistic: sp.Expr


@dataclass(frozen=True)
class Decomposition:
    """One observation's log-density on its support.

    b is free of the data, so a normaliser that holds covariates is among the `terms` or in the `rest`.
    `independent` says that no combination of the `random_terms`' weights, or of their statistics, is constant.
    `full_rank` says that,
    besides, log f `separates` and those weights fill an open set. Neither speaks of the `ends`.
    """

    terms: tuple[Term, ...]
    b: sp.Expr
    c: sp.Expr
    rest: sp.Expr
    ends: tuple[End, ...]
    independent: bool
    full_rank: bool

    @property
    def weights(self) -> tuple[sp.Expr, ...]:
        return tuple(term.weight for term in self.terms)

    @property
    def statistics(self) -> tuple[sp.Expr, ...]:
        return tuple(term.statistic for term in self.terms)

    @property
    def random_terms(self) -> tuple[Term, ...]:
        """The terms whose statistic holds a variable, and not just covariates."""
        return tuple(term for term in self.terms if is_random(term.statistic))

    @property
    def separates(self) -> bool:
        return not is_random(self.rest)

    @property
    def is_exponential_family(self) -> bool:
        return self.separates and not self.ends

    @property
    def kernel(self) -> sp.Expr:
        """All of log f that depends on the parameters."""
        return sp.Add(*(w * t for w, t in self.terms), self.b, self.rest)

    @property
    def log_density(self) -> sp.Expr:
        return self.kernel + self.c


def is_random(e: sp.Basic) -> bool:
    return any(not isinstance(s, Covariate) for s in observed_in(e))


@remembered
def decompose(model: Declaration) -> Decomposition:
    table, rest = _separated(model, model.pieces)
    cells = as_table(model) if rest != 0 and not model.covariates else None
    if cells:
        table, rest = _separated(model, cells)
    parameter_points, data_points = grid(model)
    table = _reduced(_reduced(table, 1, trials(model).observations), 0, trials(model).values)
    plain = [_plainest(term, model) for random in (True, False) for term in _factorised(table, random)]
    separated = sp.Add(*(coefficient * u * t for (u, t), coefficient in table.items() if ONE in (u, t)))
    c, b = separated.as_independent(*model.params, as_Add=True)
    terms, shift = tuple(term for term, _ in plain), sp.Add(*(shift for _, shift in plain))
    ends = moving_ends(model)
    if ends is None:
        rest += _log_of_support(model)
    weights, statistics = ([term[side] for term in terms if is_random(term.statistic)] for side in (0, 1))
    independent = are_independent(weights, parameter_points) and are_independent(statistics, data_points)
    full_rank = independent and not is_random(rest) and _fill_an_open_set(weights, model)
    return Decomposition(terms, b + shift, c, rest, ends or (), independent, full_rank)


def _log_of_support(model: Declaration) -> sp.Expr:
    return sp.log(Indicator(sp.Or(*map(within, model.pieces))))


def _value_at(piece: Piece) -> dict[sp.Symbol, sp.Expr]:
    return {r.symbol: r.low for r in piece.region if r.is_point and not r.depends_on}


@remembered
def _log_on(model: Declaration, piece: Piece) -> sp.Expr:
    """log f on one piece. It is rewritten further only if that makes it separate."""
    density, domain = piece.density.xreplace(_value_at(piece)), domain_on(model, piece)
    # SymPy multiplies (1 + ωx)/2 out.
    factors = [
        part for factor in sp.Mul.make_args(density) for part in (factor.primitive() if factor.is_Add else [factor])
    ]
    content = sp.Mul(*(factor for factor in factors if factor.is_Rational and factor > 0))
    plain = log_of(sp.Mul(*(f for f in factors if not (f.is_Rational and f > 0))), domain) + log_of(content)
    if not any(observed_in(log) and log.free_symbols & set(model.params) for log in plain.atoms(sp.log)):
        return plain
    factorised = partial(log_of, domain=domain, sums=True)
    for log in (plain, factorised(density), by_cases(density, binary_symbols(model), factorised)):
        if not any(is_random(part) and part.free_symbols & set(model.params) for part in _split(log, model, domain)):
            return log
    return plain


def _split(log: sp.Expr, model: Declaration, domain: Domain) -> dict[sp.Expr, sp.Expr]:
    """The factor of each function of the data. A term that separates only in part is left whole."""
    params, products = set(model.params), []
    for factor, part in summands(log, observed_in(log)):
        split = separate(part, params, domain)
        if any(p.part.free_symbols & params for p in split):
            split = [Product(ONE, part)]
        products += [Product(factor * p.factor, p.part) for p in split]
    return collected(products)


def _restricted(part: sp.Expr, piece: Piece, pieces: tuple[Piece, ...], model: Declaration) -> sp.Expr:
    """A function on one piece, as a function on the support that is zero elsewhere."""
    others = (other for other in pieces if other != piece)
    if all(_value_at(other) and part.xreplace(_value_at(other)) == 0 for other in others):
        return part
    return part * Indicator(membership(model, piece))


def _separated(model: Declaration, pieces: tuple[Piece, ...]) -> tuple[Bilinear, sp.Expr]:
    params = set(model.params)
    on_pieces = [_split(_log_on(model, piece), model, domain_on(model, piece)) for piece in pieces]
    table: Bilinear = {}
    rest = sp.S.Zero
    for part, factor in collected(_joined(on_pieces, pieces, model)).items():
        if part.free_symbols & params:
            rest += factor * part
            continue
        for u, coefficient in collected(summands(factor, params)).items():
            table[u, part] = coefficient
    return table, rest


def _joined(on_pieces: list[dict[sp.Expr, sp.Expr]], pieces: tuple[Piece, ...], model: Declaration) -> list[Product]:
    """The pieces' terms as one sum. A term that they all share needs no indicator."""
    shared = {part: f for part, f in on_pieces[0].items() if all(other.get(part) == f for other in on_pieces)}
    products = [Product(factor, part) for part, factor in shared.items()]
    for piece, terms in zip(pieces, on_pieces, strict=True):
        products += [
            Product(f, _restricted(part, piece, pieces, model)) for part, f in terms.items() if part not in shared
        ]
    return products


def _rank(function: sp.Expr) -> tuple:
    """Of functions that are linearly related, those that come first are kept."""
    counts_a_value = isinstance(function, Indicator) and isinstance(function.condition, sp.Eq)
    # The first cell of a table is its reference cell.
    value = -function.condition.rhs if counts_a_value and function.condition.rhs.is_number else 0
    return not counts_a_value and function.has(Indicator), sp.count_ops(function), value, sp.default_sort_key(function)


def _reduced(table: Bilinear, side: int, points: Values) -> Bilinear:
    """The same sum, in functions of θ (side 0) or of x (side 1) that no longer depend linearly on each other."""
    moving = {key[side] for key in table if key[side] != ONE and (side == 0 or key[0] != ONE)}
    found = relations(sorted(moving, key=_rank), points)
    result: Bilinear = {}
    for key, coefficient in table.items():
        for function, multiple in found.get(key[side], {key[side]: ONE}).items():
            new = (function, key[1]) if side == 0 else (key[0], function)
            result[new] = result.get(new, sp.S.Zero) + multiple * coefficient
    return {key: coefficient for key, coefficient in result.items() if coefficient != 0}


def _factorised(table: Bilinear, random: bool) -> list[Term]:
    """The fewest products w·T that add up to the table's cross terms: a rank factorisation.

    Functions of the covariates alone are not statistics, so they are kept apart from the `random` ones.
    """
    cross = [key for key in table if ONE not in key and is_random(key[1]) == random]
    us, ts = (sorted({key[side] for key in cross}, key=_rank) for side in (0, 1))
    if not cross:
        return []
    matrix = sp.Matrix([[table.get((u, t), 0) for t in ts] for u in us])
    echelon, pivots = matrix.rref(iszerofunc=lambda entry: sp.cancel(entry) == 0, simplify=False)
    terms = []
    for row, pivot in enumerate(pivots):
        weight = sp.Add(*(entry * u for entry, u in zip(matrix.col(pivot), us, strict=True)))
        scale, statistic = sp.Add(*(sp.cancel(e) * t for e, t in zip(echelon.row(row), ts, strict=True))).primitive()
        terms.append(Term(scale * weight, statistic))
    return sorted(terms, key=lambda term: (_rank(term.statistic)[1], sp.default_sort_key(term.statistic)))


def _plainest(term: Term, model: Declaration) -> tuple[Term, sp.Expr]:
    """A sum of indicators may be x, |x|, x² or one indicator. Gives the term, and what that adds to b."""
    if term.statistic.is_Add and term.statistic.has(Indicator):
        for plain in (model.x, abs(model.x), model.x**2):
            if found := relations([plain, term.statistic], trials(model).observations).get(term.statistic):
                return Term(found[plain] * term.weight, plain), found.get(ONE, 0) * term.weight
        if all(isinstance(cell, Indicator) for cell in term.statistic.args):
            return Term(term.weight, Indicator(sp.Or(*(cell.condition for cell in term.statistic.args)))), sp.S.Zero
    return term, sp.S.Zero


def _fill_an_open_set(weights: list[sp.Expr], model: Declaration) -> bool:
    free = [r.symbol for r in model.param_ranges if not r.discrete]
    if len(weights) > len(free) or not weights:
        return not weights
    entries = columns_of([ONE, *(w.diff(p) for w in weights for p in free)], grid(model)[0])[:8, 1:]
    return bool(np.any(np.linalg.matrix_rank(entries.reshape(-1, len(weights), len(free)), rtol=1e-10) == len(weights)))


def over_sample(e: sp.Expr, size: sp.Expr) -> sp.Expr:
    """Σ e(xᵢ), with sums and constant factors taken outside, and powers left as they are."""
    total = sp.S.Zero
    for term in sp.Add.make_args(e):
        observed = observed_in(term)
        factor, part = term.as_independent(*observed, as_Add=False) if observed else (term, ONE)
        total += factor * (size if part == ONE else over_sample(part, size) if part.is_Add else SampleSum(part))
    return total


@remembered
def log_density(model: Declaration) -> sp.Expr:
    """log f on the support, as it would be written by hand: squares are not multiplied out."""
    if len(model.pieces) == 1:
        return _with_one_constant(_log_on(model, model.pieces[0]))
    if all(_value_at(piece) for piece in model.pieces) and len(model.variables) == 1:
        cells = ((p, p.density.xreplace(_value_at(p))) for p in model.pieces if p.density != 0)
        return sp.Add(*(Indicator(membership(model, piece)) * sp.log(chance) for piece, chance in cells))
    observed = {*model.variables, *model.covariates}
    on_pieces = [collected(summands(_log_on(model, piece), observed)) for piece in model.pieces]
    return sp.Add(*(factor * part for factor, part in _joined(on_pieces, model.pieces, model)))


def _with_one_constant(log: sp.Expr) -> sp.Expr:
    """-½ log 2 - ½ log π is -½ log(2π)."""
    bases: dict[sp.Expr, sp.Expr] = {}
    others = []
    for term in sp.Add.make_args(log):
        times, function = term.as_coeff_Mul()
        if isinstance(function, sp.log) and function.is_number:
            bases[times] = bases.get(times, ONE) * function.args[0]
        else:
            others.append(term)
    return sp.Add(*others, *(times * sp.log(base) for times, base in bases.items()))


@remembered
def log_likelihood(model: Declaration) -> sp.Expr:
    """ℓ(θ) in sample sums, with all constants, wherever the conditions of the `ends` hold."""
    outside = _log_of_support(model) if moving_ends(model) is None else 0
    return over_sample(log_density(model) + outside, model.size)
