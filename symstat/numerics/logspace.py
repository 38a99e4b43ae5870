"""Values as a sign and a logarithm, so that x^a e^-x or λ^x/x! is never inf × 0."""

from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from symstat.core.statistics import Indicator, SampleProduct, SampleSum
from symstat.numerics.functions import FUNCTIONS, expm1, log1mexp, log1p, log_erfc, lower_ratio, upper_ratio

if TYPE_CHECKING:
    from symstat.numerics.evaluate import Walk

Signed = tuple[Any, Any]  # the sign is never 0: zero has the logarithm -inf
ONE = np.float64(1)
UNDERFLOW = 1e-290
INCOMPLETE_GAMMAS = (sp.lowergamma, sp.uppergamma, lower_ratio, upper_ratio)
_LOG_2 = np.log(2)
_ORDINARY = 650  # a logarithm safely short of overflow and underflow


def signed_log(walk: "Walk", e: sp.Basic) -> Signed:
    rule = _RULES.get(type(e))
    return rule(walk, e) if rule else _of_value(walk(e))


def _of_value(value: Any) -> Signed:
    return np.copysign(ONE, value), np.log(abs(value))


def _product(walk: "Walk", e: sp.Mul) -> Signed:
    sign, size = walk.signed_log(e.args[0])
    for factor in e.args[1:]:
        factor_sign, factor_size = walk.signed_log(factor)
        sign, size = sign if factor_sign is ONE else sign * factor_sign, size + factor_size
    for factor in e.args:
        if type(factor) is Indicator:
            off = walk(factor) == 0
            sign, size = np.where(off, ONE, sign), np.where(off, -np.inf, size)
    return sign, size


def _power(walk: "Walk", e: sp.Pow) -> Signed:
    (sign, size), exponent = walk.signed_log(e.base), walk(e.exp)
    size = exponent * size if e.exp.is_Number else np.where(exponent == 0, 0.0, exponent * size)
    if sign is ONE or (sign > 0).all():
        return ONE, size
    sign = np.where(size == -np.inf, ONE, np.power(sign, exponent))
    return sign, size * abs(sign)


def _sum(walk: "Walk", e: sp.Add) -> Signed:
    sign, size = _of_value(walk(e))
    ordinary = abs(size) < _ORDINARY
    if ordinary.all():
        return sign, size
    terms = [walk.signed_log(term) for term in e.args]
    top = reduce(np.maximum, (term_size for _, term_size in terms), -1e308)
    rest_sign, rest = _of_value(sum(term_sign * np.exp(term_size - top) for term_sign, term_size in terms))
    return np.where(ordinary, sign, rest_sign), np.where(ordinary, size, np.where(top == np.inf, top, top + rest))


def _like_its_argument(walk: "Walk", e: expm1 | log1p) -> Signed:
    """Near zero each is its argument, which may have underflowed."""
    sign, size = _of_value(walk(e))
    if (abs(size) < _ORDINARY).all():
        return sign, size
    inner_sign, inner_size = walk.signed_log(e.args[0])
    if isinstance(e, expm1):
        size = np.where(size > _ORDINARY, walk(e.args[0]), size)
    tiny = inner_size < -_ORDINARY
    return np.where(tiny, inner_sign, sign), np.where(tiny, inner_size, size)


def _log1mexp(walk: "Walk", e: log1mexp) -> Signed:
    u = walk(e.args[0])
    return -ONE, np.where(u < -_ORDINARY, u, np.log(-walk(e)))


def _gammas(above: tuple[Any, ...], below: tuple[Any, ...] = ()) -> Signed:
    sign: Any = ONE
    size = np.float64(0)
    for direction, arguments in ((1, above), (-1, below)):
        for u in arguments:
            size = size + direction * FUNCTIONS[sp.loggamma](u)
            if (u < 0).any():
                sign = sign * np.where((u < 0) & (np.floor(u) % 2 == 1), -1.0, 1.0)
    return sign, size


def _ratio(arguments: Callable[..., tuple[tuple[Any, ...], tuple[Any, ...]]]) -> Callable[["Walk", sp.Basic], Signed]:
    def rule(walk: "Walk", e: sp.Basic) -> Signed:
        sign, size = _gammas(*arguments(*map(walk, e.args)))
        undefined = np.isnan(size)  # a pole above and a pole below
        if not undefined.any():
            return sign, size
        plain_sign, plain_size = _of_value(walk(e))
        return np.where(undefined, plain_sign, sign), np.where(undefined, plain_size, size)

    return rule


def _hyperbolic(walk: "Walk", e: sp.Basic) -> Signed:
    u = walk(e.args[0])
    if isinstance(e, sp.sinh | sp.csch):
        sign, size = np.copysign(ONE, u), abs(u) + np.log(-np.expm1(-2 * abs(u))) - _LOG_2
    else:
        sign, size = ONE, np.logaddexp(u, -u) - _LOG_2
    return sign, -size if isinstance(e, sp.sech | sp.csch) else size


def _bessel(walk: "Walk", e: sp.Basic) -> Signed:
    from scipy import special

    order, u = map(walk, e.args)
    growing = isinstance(e, sp.besseli)
    sign, size = _of_value((special.ive if growing else special.kve)(order, u))
    return sign, size + (abs(u) if growing else -u)


def _incomplete_gamma(walk: "Walk", e: sp.Basic) -> Signed:
    a, u = map(walk, e.args)
    if not (a > 0).all():
        return _of_value(walk(e))
    lower = isinstance(e, sp.lowergamma | lower_ratio)
    size = np.log(FUNCTIONS[lower_ratio if lower else upper_ratio](a, u))
    if (tiny := (u >= 0) & (u < UNDERFLOW)).any():
        # At a small order, u^a is far from zero though u has underflowed.
        head = a * walk.signed_log(e.args[1])[1] - FUNCTIONS[sp.loggamma](a + 1)
        size = np.where(tiny, head if lower else FUNCTIONS[log1mexp](head), size)
    return ONE, size if isinstance(e, lower_ratio | upper_ratio) else size + FUNCTIONS[sp.loggamma](a)


def _incomplete_beta(walk: "Walk", e: sp.betainc) -> Signed:
    a, b, start, end = map(walk, e.args)
    if not ((a > 0) & (b > 0)).all():
        return _of_value(walk(e))
    sign, size = _of_value(FUNCTIONS[sp.betainc_regularized](a, b, start, end))
    return sign, size + _gammas((a, b), (a + b,))[1]


def _piecewise(walk: "Walk", e: sp.Piecewise) -> Signed:
    sign: Any = ONE
    size: Any = np.nan
    for branch, condition in reversed(e.args):
        holds, (branch_sign, branch_size) = walk(condition), walk.signed_log(branch)
        sign, size = np.where(holds, branch_sign, sign), np.where(holds, branch_size, size)
    return sign, size


def _sample_product(walk: "Walk", e: SampleProduct) -> Signed:
    sign, size = walk.observations.signed_log(e.term)
    assert walk.sample is not None
    return walk.sample.statistic(SampleProduct, sign), walk.sample.statistic(SampleSum, size)


def _total(walk: "Walk", e: sp.Basic) -> Signed:
    sign, size = _of_value(walk.total(e).sum)
    return sign, size + walk.total(e).scale


_RULES: dict[type, Callable[["Walk", Any], Signed]] = {
    sp.Mul: _product,
    sp.Pow: _power,
    sp.Add: _sum,
    sp.exp: lambda walk, e: (ONE, walk(e.args[0])),
    expm1: _like_its_argument,
    log1p: _like_its_argument,
    log1mexp: _log1mexp,
    sp.Abs: lambda walk, e: (ONE, walk.signed_log(e.args[0])[1]),
    sp.gamma: lambda walk, e: _gammas((walk(e.args[0]),)),
    sp.factorial: lambda walk, e: _gammas((walk(e.args[0]) + 1,)),
    sp.binomial: _ratio(lambda n, k: ((n + 1,), (k + 1, n - k + 1))),
    sp.beta: _ratio(lambda a, b: ((a, b), (a + b,))),
    sp.RisingFactorial: _ratio(lambda u, k: ((u + k,), (u,))),
    sp.FallingFactorial: _ratio(lambda u, k: ((u + 1,), (u - k + 1,))),
    **dict.fromkeys((sp.sinh, sp.cosh, sp.sech, sp.csch), _hyperbolic),
    **dict.fromkeys(INCOMPLETE_GAMMAS, _incomplete_gamma),
    sp.betainc: _incomplete_beta,
    sp.erfc: lambda walk, e: (ONE, FUNCTIONS[log_erfc](walk(e.args[0]))),
    sp.besseli: _bessel,
    sp.besselk: _bessel,
    sp.Piecewise: _piecewise,
    sp.Integral: _total,
    sp.Sum: _total,
    SampleProduct: _sample_product,
}
