"""Columns as whole numbers over one denominator, and their sums of products with no rounding at all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import reduce

import numpy as np
import sympy as sp

from symstat.core.errors import SymstatError
from symstat.linear.design import Rows

_MAX_POWER = 100
_CHUNK = 1 << 14
# The relative error of values that were computed and then rounded, to a double or to the 15 digits of a spreadsheet.
_DOUBLE_NOISE, _PRINTED_NOISE = 1e-15, 4e-15


@dataclass(frozen=True)
class Scaled:
    """`numerators / denominator`. `noise` is the relative error with which the values may have been stored."""

    numerators: np.ndarray
    denominator: int = 1
    noise: float = 0.0

    @property
    def integers(self) -> np.ndarray:
        """As Python's integers, which cannot overflow."""
        return self.numerators.astype(object, copy=False)

    @property
    def bits(self) -> int:
        return _bits(self.numerators)

    def __add__(self, other: "Scaled") -> "Scaled":
        common = math.lcm(self.denominator, other.denominator)
        left, right = (term.integers * (common // term.denominator) for term in (self, other))
        return Scaled(left + right, common, self.noise + other.noise)

    def __mul__(self, other: "Scaled") -> "Scaled":
        small = all(s.numerators.dtype == np.int64 for s in (self, other)) and self.bits + other.bits < 63
        product = self.numerators * other.numerators if small else self.integers * other.integers
        return Scaled(product, self.denominator * other.denominator, self.noise + other.noise)


def _bits(numerators: np.ndarray) -> int:
    return max(int(numerators.max()), -int(numerators.min())).bit_length()


def as_written(values: np.ndarray) -> Scaled:
    """The decimals that were typed, if every value is one of at most 15 digits. Otherwise the binary values."""
    if values.dtype == object:
        return _over_common([tuple(map(int, Fraction(value).as_integer_ratio())) for value in values])
    if values.dtype.kind in "iu":
        return Scaled(values if values.dtype == np.int64 else values.astype(object))
    if values.dtype.itemsize < 8:
        read = as_written(values.astype(str).astype(float))
        short = np.abs(read.numerators).max() < 10 ** (np.finfo(values.dtype).precision - 1)
        return Scaled(read.numerators, read.denominator, 0.0 if short else 2 * float(np.finfo(values.dtype).eps))
    values = values.astype(float, copy=False)
    largest = float(np.abs(values).max())
    for places in range(23):
        scale = 10.0**places
        if largest * scale >= (1e15 if places else 2.0**53):
            break
        if all((np.rint(part * scale) / scale == part).all() for part in (values[:64], values)):
            rounded = places > 0 and largest * scale >= 1e14
            return Scaled(np.rint(values * scale).astype(np.int64), 10**places, _PRINTED_NOISE * rounded)
    if all(float(f"{value:.15g}") == value for value in values):
        decimals = [Decimal(repr(value)) for value in values.tolist()]
        rounded = any(float(f"{value:.14g}") != value for value in values)
        return _over_common([decimal.as_integer_ratio() for decimal in decimals], _PRINTED_NOISE * rounded)
    fractions, exponents = np.frexp(values)
    lowest = min(int(exponents.min()), 53)
    whole = np.ldexp(fractions, 53).astype(np.int64).astype(object) << (exponents - lowest).astype(object)
    return Scaled(whole, 1 << (53 - lowest), _DOUBLE_NOISE)


def _over_common(ratios: Sequence[tuple[int, ...]], noise: float = 0.0) -> Scaled:
    common = math.lcm(*{denominator for _, denominator in ratios})
    return Scaled(np.array([top * (common // bottom) for top, bottom in ratios], dtype=object), common, noise)


class ExactColumns:
    """Polynomials in the columns are formed exactly. Other functions are doubles, unless `fractions` forbids that."""

    def __init__(self, rows: Rows, fractions: bool = False) -> None:
        self.rows, self.fractions = rows, fractions
        self.known: dict[sp.Expr, Scaled] = {}

    def __getitem__(self, value: sp.Expr) -> Scaled:
        if value not in self.known:
            self.known[value] = self._form(value)
        return self.known[value]

    def _form(self, value: sp.Expr) -> Scaled:
        if value.is_Symbol:
            return as_written(self.rows.numbers[value])
        if value.is_Rational:
            return Scaled(np.full(len(self.rows), value.p, dtype=object), value.q)
        if value.is_Add or value.is_Mul:
            return reduce(Scaled.__add__ if value.is_Add else Scaled.__mul__, (self[arg] for arg in value.args))
        if value.is_Pow and value.exp.is_Integer and 1 < value.exp <= _MAX_POWER:
            return self[value.base ** (value.exp - 1)] * self[value.base]
        if not self.fractions:
            return as_written(self.rows.floats(value))
        entries = self.entries(value)
        if not all(entry.is_Rational for entry in entries):
            raise SymstatError(f"{value} is not a fraction on these data, so the fit cannot be exact")
        return _over_common([(entry.p, entry.q) for entry in entries])

    def entries(self, value: sp.Expr) -> list[sp.Expr]:
        """The value in each row, as SymPy numbers."""
        columns = {symbol: self[symbol] for symbol in value.free_symbols}
        return [
            value.xreplace({s: sp.Rational(int(c.numerators[i]), c.denominator) for s, c in columns.items()})
            for i in range(len(self.rows))
        ]


def _digits(numerators: np.ndarray) -> np.ndarray:
    """Digits in base 2¹⁶, lowest first, a row for each place. The last carries the sign."""
    if numerators.dtype == object:
        size = 2 * (_bits(numerators) // 16 + 1)
        raw = b"".join([number.to_bytes(size, "little", signed=True) for number in numerators.tolist()])
    else:
        size, raw = 8, numerators.astype("<i8").tobytes()
    digits = np.frombuffer(raw, "<u2").reshape(-1, size // 2).T.astype(float)
    digits[-1] -= 65536 * (digits[-1] >= 32768)
    return digits


def exact_products(left: Sequence[np.ndarray], right: Sequence[np.ndarray]) -> np.ndarray:
    """Σᵢ left[j][i] right[k][i] for all j, k. Products of 16-bit digits add exactly in doubles, so BLAS serves."""
    total = np.zeros((len(left), len(right)), dtype=object)
    for start in range(0, len(left[0]), _CHUNK):
        a, a_places, a_starts = _stacked(left, start)
        b, b_places, b_starts = (a, a_places, a_starts) if right is left else _stacked(right, start)
        sums = (a @ b.T).astype(np.int64).astype(object)
        by_row = np.add.reduceat(sums << a_places[:, None], a_starts, axis=0)
        total += np.add.reduceat(by_row << b_places, b_starts, axis=1)
    return total


def _stacked(columns: Sequence[np.ndarray], start: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    digits = [_digits(column[start : start + _CHUNK]) for column in columns]
    places = np.array([16 * place for d in digits for place in range(len(d))], dtype=object)
    return np.concatenate(digits), places, np.cumsum([0, *map(len, digits[:-1])])


def exact_totals(cell: np.ndarray, values: np.ndarray, cells: int) -> np.ndarray:
    """The sum of the values in each cell."""
    small = values.dtype == np.int64 and _bits(values) + len(values).bit_length() < 63
    totals = np.zeros(cells, dtype=np.int64 if small else object)
    np.add.at(totals, cell, values.astype(totals.dtype, copy=False))
    return totals.astype(object)
