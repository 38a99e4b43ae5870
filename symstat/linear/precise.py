"""Least squares from exact sums of products, solved in fractions or in as many digits as the data need."""

from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np
import sympy as sp

from symstat.linear import digits
from symstat.linear.design import Block, Design
from symstat.linear.exact import ExactColumns
from symstat.linear.solution import Arithmetic, Orthogonal, Solution, cross_totals, orthogonalise

_FIRST_DIGITS = 76
_PRIME = 10**30 + 57
# How well a dependence is known, when it holds only to the rounding of the data.
_ROUNDED_SLACK = 1e-9


@dataclass(frozen=True)
class _Sums:
    """X'WX in whole numbers, y last: `counts` and `by_group` are the rows of the groups, and `gram` the rest."""

    counts: np.ndarray
    by_group: np.ndarray
    gram: np.ndarray
    denominators: np.ndarray
    weight_denominator: int
    noise: np.ndarray


def solve_precisely(design: Design, fractions: bool = False) -> Solution:
    sums = _sums(design, ExactColumns(design.rows, fractions))
    arithmetic = Arithmetic(Fraction if fractions else Decimal, _FIRST_DIGITS)
    while True:
        with arithmetic.context():
            if solution := _solve(design, sums, arithmetic):
                return solution
        arithmetic = replace(arithmetic, digits=2 * arithmetic.digits)


def _products(design: Design, columns: ExactColumns) -> tuple[np.ndarray, np.ndarray]:
    """The numerators of X'WX for the columns 1, the blocks and y; and of their totals in each group."""
    blocks = [Block(sp.S.One), *design.blocks, design.outcome]
    plain = weighted = [columns[block.value].digits for block in blocks]
    if design.weight is not None:
        weighted = [digits.multiply(column, columns[design.weight].digits) for column in plain]
    starts = np.array([0, *accumulate(block.width for block in blocks)])
    dense = [i for i, block in enumerate(blocks) if block.column is None]
    left = [weighted[i] for i in dense]
    right = left if weighted is plain else [plain[i] for i in dense]
    gram = np.zeros((starts[-1], starts[-1]), dtype=object)
    gram[starts[dense][:, None], starts[dense]] = digits.sums_of_products(left, right)
    for i, a in enumerate(blocks):
        for j, b in enumerate(blocks if a.column is not None else ()):
            products = weighted[j] if a.value == 1 else digits.multiply(plain[i], weighted[j])
            part = cross_totals(a, b, products, digits.totals)
            here, there = slice(*starts[i : i + 2]), slice(*starts[j : j + 2])
            gram[here, there], gram[there, here] = part, part.T
    if design.groups.column is None:
        return gram, gram[: design.groups.width]
    pairs = zip(blocks, weighted, strict=True)
    return gram, np.hstack([cross_totals(design.groups, block, values, digits.totals) for block, values in pairs])


def _sums(design: Design, columns: ExactColumns) -> _Sums:
    gram, totals = _products(design, columns)
    blocks = [*design.blocks, design.outcome]
    scaled, widths = [columns[block.value] for block in blocks], [block.width for block in blocks]
    # The rounding of x cannot make x and x² look dependent, as they share it.
    uses = Counter(symbol for value in {block.value for block in design.blocks} for symbol in value.free_symbols)
    shared = [any(uses[s] > 1 for s in b.value.free_symbols) and b.value.is_polynomial() for b in blocks]
    noise = [0.0 if is_shared else column.noise for is_shared, column in zip(shared, scaled, strict=True)]
    denominators = np.repeat(np.array([column.denominator for column in scaled], dtype=object), widths)
    weight_denominator = 1 if design.weight is None else columns[design.weight].denominator
    return _Sums(totals[:, 0], totals[:, 1:], gram[1:, 1:], denominators, weight_denominator, np.repeat(noise, widths))


def _solve(design: Design, sums: _Sums, arithmetic: Arithmetic) -> Solution | None:
    """None if these digits are too few."""
    exact, array = arithmetic.exact, arithmetic.array
    counts = array(sums.counts) / sums.weight_denominator
    centres = array(sums.by_group) / np.outer(sums.counts, sums.denominators)
    raw = array(sums.gram) / (np.outer(sums.denominators, sums.denominators) * sums.weight_denominator)
    gram, sizes, last = raw - (centres.T * counts) @ centres, raw.diagonal(), len(raw) - 1
    tiny = 0 if exact else Decimal(10) ** -(arithmetic.digits // 2)
    noise = array(sums.noise * (not exact)) ** 2 * sizes
    negligible = tiny * sizes + noise

    def keeps(j: int, square: Any, combination: np.ndarray) -> bool:
        return j < last and square > negligible @ combination**2

    result = orthogonalise(gram, keeps)
    kept = result.kept
    dropped = [j for j in range(last) if j not in kept]
    rounding = {j: noise @ result.rows[j] ** 2 for j in dropped}
    vanishing = [j for j in (*dropped, last) if result.squares[j] <= tiny * sizes @ result.rows[j] ** 2]
    # Noise at the level of these digits is no excuse: it comes from a coefficient that should be zero.
    unexcused = [j for j in vanishing if j == last or rounding[j] <= tiny * sizes @ result.rows[j] ** 2]
    if not exact and unexcused and not _dependent(sums, kept, unexcused):
        return None
    basis, squares = result.rows[kept, :-1], result.squares[kept]
    gains = (basis @ gram[-1, :-1]) ** 2 / squares
    rss = result.squares[last] * (last not in vanishing)
    slopes = -result.rows[last, :-1]
    floor = tiny**2 * 10**10 * sizes[last]
    solution = Solution(design, arithmetic, counts, centres, basis, squares, kept, slopes, gains, rss, floor=floor)
    if not dropped:
        return solution
    errors = {j: rounding[j] + tiny**2 * 10**10 * sizes @ result.rows[j] ** 2 for j in dropped}
    slack = solution.slack if set(dropped) <= set(vanishing) else _ROUNDED_SLACK
    return replace(solution, null=_null_vectors(solution, result, errors), slack=slack)


def _null_vectors(solution: Solution, result: Orthogonal, errors: dict[int, Any]) -> np.ndarray:
    """An entry is zero if a change of the column within its squared error could make it so."""
    _, factors = solution.estimate(solution.coefficients())
    vectors = []
    for j, error in errors.items():
        slopes = result.rows[j, :-1]
        vector = solution.design.coefficients(-solution.centres[:, :-1] @ slopes, slopes)
        vectors.append(np.where(vector**2 <= error * factors, 0, vector).astype(float))
    return np.array(vectors)


def _dependent(sums: _Sums, kept: list[int], suspects: list[int]) -> bool:
    """Whether each suspect is exactly a combination of the kept columns before it: elimination modulo a large prime."""
    inverses = np.array([pow(count, -1, _PRIME) for count in sums.counts], dtype=object)
    gram = (sums.gram - (sums.by_group.T * inverses % _PRIME) @ sums.by_group) % _PRIME
    for j in kept:
        multiples = gram[j, j + 1 :] * pow(gram[j, j], -1, _PRIME) % _PRIME
        gram[j + 1 :, j + 1 :] = (gram[j + 1 :, j + 1 :] - np.outer(gram[j + 1 :, j], multiples)) % _PRIME
    return not gram.diagonal()[suspects].any()
