"""Columns of whole numbers of any length, with no rounding at all.

A column is an array of digits in base 2²⁰, with a row for each place, lowest first. The digits are doubles of either
sign. Their products add exactly, so NumPy and BLAS do the work.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate

import numpy as np

_BITS = 20
_BASE = float(1 << _BITS)
# How many products of two digits add exactly: in a double, and in a 64-bit integer.
_IN_DOUBLE, _IN_INTEGER = 1 << (53 - 2 * _BITS), 1 << (63 - 2 * _BITS)


def of_doubles(values: np.ndarray, lowest: int = 0) -> np.ndarray:
    """The digits of values that are whole multiples of 2 to the power `lowest`."""
    highest = math.frexp(np.abs(values).max())[1]
    digits = np.empty((max(-((lowest - highest) // _BITS), 1), len(values)))
    for place in range(len(digits) - 1, -1, -1):
        unit = math.ldexp(1, lowest + _BITS * place)
        np.trunc(values / unit, out=digits[place])
        if place:
            values = values - digits[place] * unit
    return digits


def of_integers(integers: np.ndarray) -> np.ndarray:
    bits = max(int(integers.max()), -int(integers.min())).bit_length()
    if bits <= 53:
        return of_doubles(integers.astype(float))
    top = bits // _BITS * _BITS
    lower = [(integers >> shift) & ((1 << _BITS) - 1) for shift in range(0, top, _BITS)]
    return np.array([*lower, integers >> top], dtype=float)


def to_integers(digits: np.ndarray) -> np.ndarray:
    """As Python's integers."""
    total = digits[-1].astype(np.int64).astype(object)
    for digit in digits[-2::-1]:
        total = (total << _BITS) + digit.astype(np.int64).astype(object)
    return total


def _carried(digits: np.ndarray) -> np.ndarray:
    for place in range(len(digits) - 1):
        carry = np.trunc(digits[place] / _BASE)
        digits[place + 1] += carry
        carry *= _BASE
        digits[place] -= carry
    while len(digits) > 1 and not digits[-1].any():
        digits = digits[:-1]
    return digits


def add(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    total = np.zeros((max(len(a), len(b)) + 1, a.shape[1]))
    total[: len(a)] = a
    total[: len(b)] += b
    return _carried(total)


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    short, long = sorted((a, b), key=len)
    product = np.zeros((len(a) + len(b), max(a.shape[1], b.shape[1])))
    for i, one in enumerate(short):
        for j, other in enumerate(long):
            product[i + j] += one * other
    return _carried(product)


def sums_of_products(left: Sequence[np.ndarray], right: Sequence[np.ndarray]) -> np.ndarray:
    """Σᵢ left[j][i] right[k][i] for all j and k, as Python's integers."""
    size = left[0].shape[1]

    def products(start: int) -> np.ndarray:
        a = np.concatenate([column[:, start : start + _IN_DOUBLE] for column in left])
        b = a if right is left else np.concatenate([column[:, start : start + _IN_DOUBLE] for column in right])
        return (a @ b.T).astype(np.int64)

    batches = (range(start, min(start + _IN_INTEGER, size), _IN_DOUBLE) for start in range(0, size, _IN_INTEGER))
    by_places = reduce(np.add, (reduce(np.add, map(products, batch)).astype(object) for batch in batches))
    return _by_columns(_by_columns(by_places, right).T, left).T


def _by_columns(by_places: np.ndarray, columns: Sequence[np.ndarray]) -> np.ndarray:
    shifts = np.array([_BITS * place for column in columns for place in range(len(column))], dtype=object)
    return np.add.reduceat(by_places << shifts, [0, *accumulate(map(len, columns[:-1]))], axis=1)


def totals(cell: np.ndarray, digits: np.ndarray, cells: int) -> np.ndarray:
    """The sum of the numbers in each cell, as Python's integers."""
    return to_integers(np.array([np.bincount(cell, digit, cells) for digit in digits]))
