"""The order and the signs in which people write sums and products. LaTeX and text both follow it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import sympy as sp

from symstat.core.notation import Accent, Notation
from symstat.core.printing.escaping import GREEK
from symstat.core.printing.pen import Board
from symstat.core.statistics import Indicator, Observation, SampleMean, SampleProduct, SampleStatistic, SampleSum
from symstat.core.symbols import Observed, Squared

OPERATORS = (SampleSum, SampleProduct, sp.Sum, sp.Product, sp.Integral)
_ALPHABET = {name: letter for name, letter in GREEK.items() if letter.islower()}


@lru_cache(maxsize=4096)
def has_data(e: sp.Basic) -> bool:
    return isinstance(e, Observed | SampleStatistic) or any(map(has_data, e.args))


@lru_cache(maxsize=4096)
def _spelling(e: sp.Basic) -> tuple[str, ...]:
    """The symbols and numbers as they come, Greek sorting before Latin. It settles every tie."""
    if isinstance(e, Notation):
        parts = (s for part in e.parts if isinstance(part, sp.Basic) for s in _spelling(part))
        return (*parts, "3" + e.text) if isinstance(e, Accent) else ("3" + e.text, *parts)
    if isinstance(e, sp.Symbol):
        stem = e.name.rstrip("0123456789_")
        return ("1" + _ALPHABET[stem] + e.name if stem in _ALPHABET else "2" + e.name,)
    if not e.args:
        return (f"0{e!s:>8}",)
    leaves = [s for arg in e.args for s in _spelling(arg)]
    if e.is_Add or e.is_Mul:
        leaves.sort(key=lambda s: (s[0] == "0", s))
    return (*leaves, "0" + type(e).__name__)


def _degree(e: sp.Basic) -> float:
    if isinstance(e, Accent) and isinstance(e.parts[0], sp.Basic):
        return _degree(e.parts[0])
    if e.is_Symbol or _is_variable(e):
        return 0 if isinstance(e, Notation) else 2 if isinstance(e, Squared) else 1
    if e.is_Mul:
        return sum(map(_degree, e.args))
    if e.is_Add:
        return max(map(_degree, e.args))
    if e.is_Pow:
        return _degree(e.base) * (float(e.exp) if e.exp.is_Rational else -1 if is_negated(e.exp) else 1)
    return 0


def is_negated(e: sp.Basic) -> bool:
    """Whether every term is written with a minus."""
    if e.is_Add:
        return all(map(is_negated, e.args))
    first = e.args[0] if e.is_Mul else e
    return bool(first.is_Number and first.is_extended_negative)


def _is_whole(e: sp.Basic) -> bool:
    """By its shape alone: asked of a long polynomial, SymPy's `is_integer` takes seconds."""
    if e.is_Add or e.is_Mul or (e.is_Pow and e.exp.is_Integer and e.exp > 0):
        return all(map(_is_whole, e.args))
    return _is_whole(e.term) if isinstance(e, SampleSum) else bool(e.is_Atom and e.is_integer)


def _has_denominator(e: sp.Basic) -> bool:
    return any((f.is_Rational and f.q > 1) or (f.is_Pow and is_negated(f.exp)) for f in sp.Mul.make_args(e))


def _is_small(e: sp.Basic, board: Board) -> bool:
    """Whether it is the kind of thing that is taken from 1: p, p², e^(−λx)."""
    if e.is_Mul:
        return any(_is_small(f, board) for f in e.args) and not any(f.is_Number or _is_whole(f) for f in e.args)
    if isinstance(e, sp.exp):
        return is_negated(e.args[0])
    if e.is_Pow:
        return _is_small(e.base, board) and not is_negated(e.exp)
    if e.is_Add:
        return len(e.args) == 2 and e.args[0] == 1 and _is_small(-e.args[1], board)
    return isinstance(e, sp.Symbol) and e.name in board.below_one


def _is_variable(e: sp.Basic) -> bool:
    """x, x̄, x₍ₙ₎ or a hat: what a location is taken from."""
    if isinstance(e, SampleStatistic):
        return e.term.is_Symbol and not isinstance(e, OPERATORS)
    return isinstance(e, Observed | Accent)


def _coefficient_number(term: sp.Expr) -> tuple[str, int] | None:
    """(β, 1) for β₁x or β̂₁x: a term that is linear in one numbered Greek coefficient."""
    symbols = (f.parts[0] if isinstance(f, Accent) else f for f in sp.Mul.make_args(term))
    matches = (re.fullmatch(r"([a-z]+)_?(\d+)", s.name) for s in symbols if isinstance(s, sp.Symbol))
    found = [(m[1], int(m[2])) for m in matches if m and (m[1] in GREEK or m[1] == "b")]
    return found[0] if len(found) == 1 else None


def _term_rank(term: sp.Expr) -> tuple:
    if number := _coefficient_number(term):
        return 1.5, number
    if not has_data(term):
        group = 1
    elif any(f.is_Pow and f.exp == sp.S.Half and not f.is_number for f in sp.Mul.make_args(term)):
        group = 4
    elif _is_variable(term):
        group = 0 if isinstance(term, SampleStatistic) else 2
    else:
        group = 2 if any(not isinstance(s, Observed) for s in term.free_symbols) else 3
    spelling = _spelling(term.as_coeff_Mul()[1])
    degree = 0 if term.has(SampleSum) else _degree(term)
    return group, _has_denominator(term), -degree, is_negated(term), len(spelling), spelling


def ordered_terms(total: sp.Expr, board: Board) -> list[sp.Expr]:
    """Terms in the parameters, then terms in the data, by falling degree, and never a minus first if avoidable."""
    if not total.is_commutative:
        return sorted(total.args, key=lambda t: (is_negated(t), len(_spelling(t))))
    numbers = [t for t in total.args if t.is_Number]
    terms = sorted((t for t in total.args if not t.is_Number), key=_term_rank)
    if terms and numbers and not is_negated(numbers[0]):
        if is_negated(terms[0]) or (all(_is_small(t.as_coeff_Mul()[1], board) for t in terms) and len(terms) > 1):
            return numbers + sorted(terms, key=lambda t: (has_data(t), abs(_degree(t)), len(_spelling(t))))
        first = terms[0]
        leads = has_data(first) or first.has(sp.exp) or _degree(first) < 0 or _is_small(first, board)
        leads &= len(terms) == 1 or all(map(_has_denominator, terms))
        if numbers == [1] and leads and not _is_whole(first):
            return numbers + terms
    terms += numbers
    lead = next((i for i, t in enumerate(terms) if not is_negated(t)), 0)
    end = next((i for i in range(lead + 1, len(terms)) if is_negated(terms[i]) or terms[i].is_Number), len(terms))
    return [*terms[lead:end], *terms[:lead], *terms[end:]]


def _is_bounded_difference(first: sp.Expr, taken: list[sp.Expr], board: Board) -> bool:
    """1 − p, n − 1 or the failures n − x, which cannot be negative."""
    if board.shortfalls and first - sp.Add(*taken) in board.shortfalls:
        return True
    if first == 1:
        return all(_is_small(t, board) for t in taken)
    return _is_whole(first) and not first.is_Number and not has_data(first) and all(t.is_Number for t in taken)


def _is_deviation(first: sp.Expr, taken: list[sp.Expr], board: Board) -> bool:
    """x − μ, xᵢ − x̄ or x₀ − x̄."""
    if isinstance(taken[0], SampleMean):
        is_new_value = first.is_Symbol and first.name[:-1].rstrip("_") == str(taken[0].term)
        return is_new_value or isinstance(first, Observed | Observation)
    return _is_variable(first) and not any(_is_whole(t) or t.is_Number or has_data(t) or t.has(Notation) for t in taken)


def _orientation(total: sp.Expr, is_usual: Callable[[sp.Expr, list[sp.Expr], Board], bool], board: Board) -> int:
    """1 if the sum is a difference of the usual kind, −1 if its negative is, and 0 if neither is."""
    minus = [-t for t in total.args if is_negated(t)]
    plus = [t for t in total.args if not is_negated(t)]
    if not minus or not plus:
        return 1 if plus else -1
    ways = ((1, plus, minus), (-1, minus, plus))
    return next((sign for sign, first, taken in ways if len(first) == 1 and is_usual(first[0], taken, board)), 0)


def _negative(total: sp.Expr) -> sp.Expr:
    return sp.Add(*(-t for t in total.args))


def base_and_exponent(factor: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Unlike SymPy's own, this leaves exp(x) and 1/2 whole."""
    return factor.args if factor.is_Pow else (factor, sp.S.One)


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    return base if exponent == 1 else sp.Pow(base, exponent, evaluate=False)


def _is_count(e: sp.Basic) -> bool:
    return isinstance(e, SampleSum) and isinstance(e.term, Indicator)


def _factor_rank(factor: sp.Expr) -> tuple:
    base, exponent = base_and_exponent(factor)
    if isinstance(base, OPERATORS) and exponent == 1 and not _is_count(base):
        tier = 11
    elif isinstance(base, sp.log | sp.loggamma) and exponent == 1:
        tier = 10
    elif isinstance(base, Indicator):
        tier = 9
    elif isinstance(base, sp.exp):
        tier = 8
    elif base.is_number and exponent != sp.S.Half and not base.is_Function:
        tier = 0
    elif isinstance(base, sp.binomial):
        tier = 1
    elif _is_whole(base) and not base.is_number and not has_data(base) and exponent.is_Number:
        tier = 2
    elif exponent == sp.S.Half:
        tier = 0 if base.is_Number else 7
    elif isinstance(base, Notation) and not isinstance(base, Accent):
        tier = 6
    else:
        tier = 4 if has_data(base) else 5 if has_data(exponent) else 3
    shape = 0 if base.is_Atom or _is_variable(base) else 2 if base.is_Function else 1
    return (
        tier,
        not exponent.is_Number and tier == 0,
        shape,
        len(base.args) if base.is_Add else len(_spelling(base)),
        _spelling(base),
    )


@dataclass
class Fraction:
    """± above/below × after: the layout of a product, as in λ^α/Γ(α) · x^(α−1) e^(−λx)."""

    negative: bool = False
    above: list[sp.Expr] = field(default_factory=list)
    below: list[sp.Expr] = field(default_factory=list)
    after: list[sp.Expr] = field(default_factory=list)


def _turn_sums(factors: list[sp.Expr], negative: bool, board: Board, in_sum: bool) -> bool:
    """Turn each bracketed sum the usual way round, in place, and return whether a minus is left."""
    free = []
    for i, factor in enumerate(factors):
        base, exponent = base_and_exponent(factor)
        if base.is_Add and exponent.is_Integer and base.is_commutative:
            orientation = _orientation(base, _is_bounded_difference, board)
            if not orientation and (negative or exponent.is_even):  # θ − x is not turned at the price of a minus
                orientation = _orientation(base, _is_deviation, board)
            if orientation < 0:
                factors[i] = power(_negative(base), exponent)
                negative ^= bool(exponent.is_odd)
            elif orientation == 0 and exponent.is_odd and not in_sum:
                free.append((bool(exponent > 0), i))
    if negative and free:
        i = max(free)[1]
        base, exponent = base_and_exponent(factors[i])
        factors[i] = power(_negative(base), exponent)
        return False
    return negative


def _gather_roots(fraction: Fraction, bottom: int) -> int:
    """Write √2/(2√π) as 1/√(2π), and √a/√b as √(a/b). Returns what is left of the coefficient's denominator."""

    def take(side: list[sp.Expr]) -> list[sp.Expr]:
        roots = [f for f in side if f.is_Pow and f.exp == sp.S.Half]
        if not any(f.base == sp.pi for f in roots):
            roots = [f for f in roots if not isinstance(f.base, Squared)]
        side[:] = [f for f in side if f not in roots]
        return [f.base for f in roots]

    over, under = take(fraction.above), take(fraction.below)
    for number in [b for b in over if b.is_Integer and b > 0 and bottom % b == 0]:
        over.remove(number)
        under.append(number)
        bottom //= int(number)
    inside = over + [power(b, sp.S.NegativeOne) for b in under] if over else under
    if inside:
        root = power(sp.Mul(*inside, evaluate=False), sp.S.Half)
        (fraction.above if over else fraction.below).append(root)
    return bottom


def _stands_after(factor: sp.Expr, fraction: Fraction) -> bool:
    """Whether a factor of the numerator is written after the fraction, not on it."""
    base, exponent = base_and_exponent(factor)
    if isinstance(base, Indicator):
        return len(fraction.above) > 1 or not any(map(has_data, fraction.below))
    if isinstance(base, sp.Integral | sp.Sum | sp.Product | SampleProduct) or not factor.is_commutative:
        return True
    if isinstance(base, sp.exp) and any(map(_has_denominator, sp.Add.make_args(base.args[0]))):
        return True
    if _is_count(base) or any(map(has_data, fraction.below)):
        return False
    if isinstance(base, sp.log):
        return exponent == 1 and len(fraction.above) > 1 and all(f.is_Number for f in fraction.below)
    if factor.is_Add and sum(map(_has_denominator, factor.args)) > 1 and has_data(factor):
        return True
    is_kernel = any(isinstance(f, sp.exp) or (f.is_Pow and not f.exp.is_Number) for f in fraction.above if has_data(f))
    return isinstance(base, SampleSum) or (is_kernel and (has_data(factor) or isinstance(base, sp.exp)))


def _is_written_as_sum(term: sp.Expr) -> bool:
    """A multiple of a mean that has no bar of its own, and so would put a fraction inside a denominator."""
    mean = term.as_coeff_Mul()[1]
    return isinstance(mean, SampleMean) and not mean.term.is_Symbol


def _times_size(term: sp.Expr, board: Board) -> sp.Expr:
    coefficient, mean = term.as_coeff_Mul()
    return coefficient * SampleSum(mean.term) if _is_written_as_sum(term) else board.size * term


def _flat_factors(product: sp.Expr, board: Board) -> list[sp.Expr]:
    factors = []
    given = product.args if product.is_Mul else (product,)
    # Means are written as sums where the n can cancel, as it does under the roots of a correlation.
    means = sum(isinstance(base_and_exponent(factor)[0], SampleMean) for factor in given)
    opened = (1, -1, sp.S.Half, -sp.S.Half) if means > 2 else (1, -1)
    for factor in given:
        base, exponent = base_and_exponent(factor)
        if factor.is_Mul:
            factors += _flat_factors(factor, board)
        elif isinstance(base, SampleStatistic) and board.size == 1:
            factors += _flat_factors(power(base.term, exponent), board)
        elif isinstance(base, SampleMean) and not base.term.is_Symbol and exponent in opened:
            factors += [power(SampleSum(base.term), exponent), power(board.size, -exponent)]
        elif exponent == -1 and base.is_Add and board.size.is_Symbol and any(map(_is_written_as_sum, base.args)):
            factors += [board.size, power(sp.Add(*(_times_size(term, board) for term in base.args)), exponent)]
        else:
            factors.append(factor)
    sizes = [f for f in factors if base_and_exponent(f)[0] == board.size and base_and_exponent(f)[1].is_Rational]
    if len(sizes) > 1 and board.size.is_Symbol and product.has(SampleMean):
        merged = sp.Mul(*sizes)
        factors = [f for f in factors if f not in sizes] + [merged] * (merged != 1)
    return factors


def lay_out(product: sp.Expr, board: Board, in_sum: bool = False) -> Fraction:
    """Where each factor goes. As a term of a sum, a product may keep its minus."""
    factors = _flat_factors(product, board)
    coefficient = factors.pop(0) if factors and factors[0].is_Number else sp.S.One
    for i, (base, exponent) in enumerate(map(base_and_exponent, factors)):
        if base.is_Add and exponent == -1 and (parts := base.primitive())[0].is_Integer and parts[0] != 1:
            # SymPy spreads the 2 of 2(1 − ρ²).
            coefficient, factors[i] = coefficient / parts[0], power(parts[1], exponent)
    fraction = Fraction(_turn_sums(factors, is_negated(coefficient), board, in_sum))
    alone = sum(not isinstance(f, Indicator) for f in factors) == 1 and abs(coefficient) == 1
    for factor in factors:
        base, exponent = base_and_exponent(factor)
        sinks = exponent.is_Number or not (alone or _has_denominator(exponent.as_coeff_Mul()[1]))
        if is_negated(exponent) and sinks and factor.is_commutative:
            fraction.below.append(power(base, -exponent))
        else:
            fraction.above.append(factor)
    size = abs(coefficient)
    top, bottom = (size.p, size.q) if size.is_Rational else (size, 1)
    bottom = _gather_roots(fraction, bottom)
    for side, number in ((fraction.above, top), (fraction.below, bottom)):
        side.sort(key=lambda f: _factor_rank(f) if f.is_commutative else (12,))
        side[:0] = [sp.S(number)] * bool(number - 1)
    if fraction.below:
        fraction.after = [f for f in fraction.above if _stands_after(f, fraction)]
        fraction.above = [f for f in fraction.above if f not in fraction.after]
    return fraction
