"""The exact value of each column: whole numbers over one denominator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import reduce

import numpy as np
import sympy as sp

from symstat.core.errors import SymstatError
from symstat.linear import digits
from symstat.linear.rows import Rows

_MAX_POWER = 100
# The relative error of values that were computed and then rounded, to a double or to the 15 digits of a spreadsheet.
_DOUBLE_NOISE, _PRINTED_NOISE = 1e-15, 4e-15


@dataclass(frozen=True)
class Scaled:
    """Numerators, by their `digits`, over `denominator`. `noise` is the relative error of the stored values."""

    digits: np.ndarray
    denominator: int = 1
    noise: float = 0.0

    @property
    def numerators(self) -> np.ndarray:
        return digits.to_integers(self.digits)

    def __add__(self, other: "Scaled") -> "Scaled":
        common = math.lcm(self.denominator, other.denominator)
        terms = (digits.multiply(term.digits, _digits_of(common // term.denominator)) for term in (self, other))
        return Scaled(digits.add(*terms), common, self.noise + other.noise)

    def __mul__(self, other: "Scaled") -> "Scaled":
        product = digits.multiply(self.digits, other.digits)
        return Scaled(product, self.denominator * other.denominator, self.noise + other.noise)


def _digits_of(*integers: int) -> np.ndarray:
    return digits.of_integers(np.array(integers, dtype=object))


def _as_typed(values: np.ndarray) -> Scaled:
    """The decimals that were typed, if every value is one of at most 15 digits. Otherwise the binary values."""
    if values.dtype == object:
        return _over_common([tuple(map(int, Fraction(value).as_integer_ratio())) for value in values])
    if values.dtype.kind in "iu":
        return Scaled(digits.of_integers(values))
    if values.dtype.itemsize < 8:
        read = _as_typed(values.astype(str).astype(float))
        short = np.abs(read.numerators).max() < 10 ** (np.finfo(values.dtype).precision - 1)
        return replace(read, noise=0.0 if short else 2 * float(np.finfo(values.dtype).eps))
    values = values.astype(float, copy=False)
    # A glance at the first few rules out most columns that were computed.
    if all(_has_digits(value, 16) for value in values[:8].tolist()) and (fixed := _with_fixed_places(values)):
        return fixed
    if all(_has_digits(value, 15) for value in values):
        decimals = [Decimal(repr(value)) for value in values.tolist()]
        rounded = not all(_has_digits(value, 14) for value in values)
        return _over_common([decimal.as_integer_ratio() for decimal in decimals], _PRINTED_NOISE * rounded)
    least = np.abs(values).min(where=values != 0, initial=1)
    lowest = max(math.frexp(least)[1] - 53, -1074)
    return Scaled(digits.of_doubles(values, lowest), 1 << -lowest, _DOUBLE_NOISE)


def _has_digits(value: float, most: int) -> bool:
    return float(f"{value:.{most}g}") == value


def _with_fixed_places(values: np.ndarray) -> Scaled | None:
    largest = float(np.abs(values).max())
    for places in range(23):
        scale = 10.0**places
        if largest * scale >= (1e15 if places else 2.0**53):
            break
        if all((np.rint(part * scale) / scale == part).all() for part in (values[:64], values)):
            rounded = places > 0 and largest * scale >= 1e14
            return Scaled(digits.of_doubles(np.rint(values * scale)), 10**places, _PRINTED_NOISE * rounded)
    return None


def _over_common(ratios: Sequence[tuple[int, ...]], noise: float = 0.0) -> Scaled:
    common = math.lcm(*{denominator for _, denominator in ratios})
    return Scaled(_digits_of(*(top * (common // bottom) for top, bottom in ratios)), common, noise)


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
            return _as_typed(self.rows.numbers[value])
        if value.is_Rational:
            return Scaled(np.repeat(_digits_of(value.p), len(self.rows), axis=1), value.q)
        if value.is_Add or value.is_Mul:
            return reduce(Scaled.__add__ if value.is_Add else Scaled.__mul__, (self[arg] for arg in value.args))
        if value.is_Pow and value.exp.is_Integer and 1 < value.exp <= _MAX_POWER:
            return self[value.base ** (value.exp - 1)] * self[value.base]
        if not self.fractions:
            return _as_typed(self.rows.floats(value))
        entries = self._entries(value)
        if not all(entry.is_Rational for entry in entries):
            raise SymstatError(f"{value} is not a fraction on these data, so the fit cannot be exact")
        return _over_common([(entry.p, entry.q) for entry in entries])

    def _entries(self, value: sp.Expr) -> list[sp.Expr]:
        """The value in each row, as SymPy numbers."""
        columns = {
            symbol: [sp.Rational(top, self[symbol].denominator) for top in self[symbol].numerators]
            for symbol in value.free_symbols
        }
        return [value.xreplace({s: column[i] for s, column in columns.items()}) for i in range(len(self.rows))]
