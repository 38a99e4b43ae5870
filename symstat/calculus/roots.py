"""The real roots of one equation: all of them, or an admission that some may be missing.

`sympy.solve` is not used. It drops Lambert branches and periodic roots without saying so, and a missed root is a
wrong answer further on.
"""

from collections.abc import Callable, Iterable
from functools import reduce

import sympy as sp

from symstat.calculus.conditions import decide
from symstat.calculus.logs import log_of
from symstat.calculus.rational import factors_of
from symstat.calculus.signs import is_positive, sign
from symstat.core.domain import Domain

Roots = list[sp.Expr] | None

_LARGEST_DEGREE = 12
_INVERSES: dict[type, Callable[[sp.Expr], list[sp.Expr]]] = {
    sp.log: lambda y: [sp.exp(y)],
    sp.Abs: lambda y: [y, -y],
    sp.sinh: lambda y: [sp.asinh(y)],
    sp.cosh: lambda y: [sp.acosh(y), -sp.acosh(y)],
    sp.tanh: lambda y: [sp.atanh(y)],
    sp.asinh: lambda y: [sp.sinh(y)],
    sp.acosh: lambda y: [sp.cosh(y)],
    sp.atanh: lambda y: [sp.tanh(y)],
    sp.asin: lambda y: [sp.sin(y)],
    sp.acos: lambda y: [sp.cos(y)],
    sp.atan: lambda y: [sp.tan(y)],
    sp.erf: lambda y: [sp.erfinv(y)],
    sp.erfc: lambda y: [sp.erfcinv(y)],
    sp.erfinv: lambda y: [sp.erf(y)],
}
# The inverse of each periodic function, and the interval of its argument on which that is the only one.
_BRANCHES = {
    sp.sin: (sp.asin, -sp.pi / 2, sp.pi / 2),
    sp.cos: (sp.acos, sp.S.Zero, sp.pi),
    sp.tan: (sp.atan, -sp.pi / 2, sp.pi / 2),
}


def solve_for(e: sp.Expr, symbol: sp.Symbol, domain: Domain) -> tuple[sp.Expr, ...] | None:
    """Formulas that include every real root of e = 0 in the symbol's range, or None if that cannot be promised.

    They hold for generic values of the other symbols. One that is shown to lie outside the range is left out, but for
    some values a formula may still be complex, out of range or, after a radical was squared, no root.
    """
    domain = domain.covering(e, symbol)
    roots = _roots(e, symbol, domain)
    if roots is None:
        return None
    return tuple(root for root in dict.fromkeys(roots) if not _is_excluded(root, symbol, domain))


def _is_excluded(root: sp.Expr, symbol: sp.Symbol, domain: Domain) -> bool:
    if root.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I) or (root.is_number and root.is_real is False):
        return True
    limits = domain[symbol].inequalities
    return any(decide(limit.func(root, limit.rhs, evaluate=False), domain) is False for limit in limits)


def _union(parts: Iterable[Roots]) -> Roots:
    roots: list[sp.Expr] = []
    for part in parts:
        if part is None:
            return None
        roots += part
    return roots


def _roots(e: sp.Expr, s: sp.Symbol, domain: Domain) -> Roots:
    if s not in e.free_symbols:
        return None if e == 0 else []
    if e.is_Mul:
        return _union(_roots(factor, s, domain) for factor in e.args)
    if isinstance(e, sp.exp | sp.gamma):
        return []
    if e.is_Pow:
        return [] if e.exp.is_negative or is_positive(e.base, domain) else _roots(e.base, s, domain)
    constant, varying = e.as_independent(s, as_Add=True)
    factor, core = varying.as_independent(s, as_Add=False)
    if not (core.is_Add or core.is_Mul):
        return _invert(core, -constant / factor, s, domain)
    return _by_kernels(e, s, domain)


def _invert(g: sp.Expr, value: sp.Expr, s: sp.Symbol, domain: Domain) -> Roots:
    """Solve g = value, where g is the symbol, a power or a function."""
    if g == s:
        return [value]
    if isinstance(g, sp.exp) or (g.is_Pow and s not in g.base.free_symbols):
        if sign(value, domain) in (-1, 0):
            return []
        base, exponent = g.as_base_exp()
        return _roots(exponent - _log(value, domain) / _log(base, domain), s, domain)
    if g.is_Pow:
        if s in g.exp.free_symbols:
            return None
        return _union(_roots(g.base - root, s, domain) for root in _real_radicals(g, value, domain))
    if g.func in _INVERSES:
        return _union(_roots(g.args[0] - y, s, domain) for y in _INVERSES[g.func](value))
    if g.func in _BRANCHES:
        inverse, low, high = _BRANCHES[g.func]
        if decide(g.args[0] >= low, domain) and decide(g.args[0] <= high, domain):
            return _roots(g.args[0] - inverse(value), s, domain)
    return None


def _log(value: sp.Expr, domain: Domain) -> sp.Expr:
    return log_of(value, domain) if is_positive(value, domain) else sp.log(value)


def _real_radicals(power: sp.Pow, value: sp.Expr, domain: Domain) -> list[sp.Expr]:
    """The real b with b ** power.exp = value."""
    exponent = power.exp
    if exponent.could_extract_minus_sign():
        if value == 0:
            return []
        exponent, value = -exponent, 1 / value
    root = value ** (1 / exponent)
    if not exponent.is_integer or exponent == 1 or is_positive(power.base, domain):
        return [root] if exponent == 1 or sign(value, domain) != -1 else []
    if exponent.is_even:
        return [root, -root]
    signed = root if is_positive(value, domain) else sp.sign(value) * abs(value) ** (1 / exponent)
    return [signed] if exponent.is_odd else [signed, -signed]


class _Kernels:
    """Names for the parts of an expression that are not rational in the symbol, so that it becomes a polynomial."""

    def __init__(self, s: sp.Symbol) -> None:
        self.s = s
        self.names: dict[sp.Expr, sp.Dummy] = {}
        self.rates: dict[tuple[sp.Expr, sp.Expr], list[sp.Rational]] = {}

    def rationalise(self, e: sp.Expr) -> sp.Expr:
        self._walk(e, self._note_rate)
        return self._walk(e, self._named_power)

    def _walk(self, e: sp.Expr, power: Callable[[sp.Expr, sp.Expr, sp.Rational], sp.Expr]) -> sp.Expr:
        if e == self.s or self.s not in e.free_symbols:
            return e
        if e.is_Add or e.is_Mul:
            return e.func(*(self._walk(arg, power) for arg in e.args))
        if not (e.is_Pow or isinstance(e, sp.exp)):
            return self._name(e)
        base, exponent = e.as_base_exp()
        factors = []
        for term in sp.Add.make_args(sp.expand_mul(exponent)):
            if term.is_Integer or self.s not in base.free_symbols | term.free_symbols:
                factors.append(self._walk(base, power) ** term)
            else:
                rate, unit = term.as_coeff_Mul(rational=True)
                factors.append(power(base, unit, rate))
        return sp.Mul(*factors)

    def _note_rate(self, base: sp.Expr, unit: sp.Expr, rate: sp.Rational) -> sp.Expr:
        self.rates.setdefault((base, unit), []).append(rate)
        return sp.S.One

    def _named_power(self, base: sp.Expr, unit: sp.Expr, rate: sp.Rational) -> sp.Expr:
        common = abs(reduce(sp.gcd, self.rates[base, unit]))
        return self._name(base ** (unit * common)) ** (rate / common)

    def _name(self, kernel: sp.Expr) -> sp.Dummy:
        return self.names.setdefault(kernel, sp.Dummy(f"u{len(self.names)}"))


def _by_kernels(e: sp.Expr, s: sp.Symbol, domain: Domain) -> Roots:
    kernels = _Kernels(s)
    powers = factors_of(kernels.rationalise(e))
    meaning = {s: s} | {name: kernel for kernel, name in kernels.names.items()}
    above, below = ([b for b, k in powers[1] if k.is_positive is side and b.has(*meaning)] for side in (True, False))
    if powers[0] == 0 or any(sp.Poly(part, *meaning).total_degree() > _LARGEST_DEGREE for part in above):
        return None
    factors = [factor for part in above for factor in _factors(part, meaning)]
    if factors != above:
        # A factor that the denominator shares is no root.
        poles = {factor for part in below for factor in _factors(part, meaning)}
        factors = [factor for factor in factors if not {factor, -factor} & poles]
    return _union(_factor_roots(factor, meaning, s, domain) for factor in factors)


def _factors(e: sp.Expr, unknowns: Iterable[sp.Symbol]) -> list[sp.Expr]:
    """The distinct irreducible factors that hold an unknown."""
    held = [unknown for unknown in unknowns if unknown in e.free_symbols]
    if not held:
        return []
    if sp.Poly(e, *held).total_degree() == 1:
        return [e]
    return [part.as_base_exp()[0] for part in sp.Mul.make_args(sp.factor(e)) if part.has(*held)]


def _factor_roots(factor: sp.Expr, meaning: dict[sp.Symbol, sp.Expr], s: sp.Symbol, domain: Domain) -> Roots:
    present = [name for name in meaning if name in factor.free_symbols]
    if not present:
        return []
    polynomial = sp.Poly(factor, *present)
    if len(present) == 1:
        values = _polynomial_roots(polynomial, domain)
        return None if values is None else _union(_invert(meaning[present[0]], v, s, domain) for v in values)
    kernels = [meaning[name] for name in present]
    if all(isinstance(k, sp.log) for k in kernels) and polynomial.total_degree() == 1:
        return _combine_logarithms(polynomial, kernels, s, domain)
    for name, kernel in zip(present, kernels, strict=True):
        if kernel.is_Pow and kernel.exp.is_Rational and len(present) == 2:
            return _clear_radical(factor, name, meaning, s, domain)
    if len(polynomial.terms()) == 2:
        return _equate_powers(polynomial, kernels, s, domain)
    if len(present) == 2 and present[0] == s:
        return _lambert(polynomial, kernels[1], s, domain)
    return None


def _polynomial_roots(polynomial: sp.Poly, domain: Domain) -> Roots:
    (power,), reduced = polynomial.deflate()
    coefficients = reduced.all_coeffs()
    if len(coefficients) > 3:
        return None
    if len(coefficients) == 2:
        values = [sp.factor_terms(-coefficients[1]) / sp.factor_terms(coefficients[0])]
    else:
        values = _quadratic_roots(*coefficients, domain=domain)
    if power == 1:
        return values
    unknown = sp.Dummy(real=True)
    return [root for value in values for root in _real_radicals(unknown**power, value, domain.covering(unknown))]


def _quadratic_roots(a: sp.Expr, b: sp.Expr, c: sp.Expr, *, domain: Domain) -> list[sp.Expr]:
    if not sign(a, domain) and sign(c, domain):
        # The usual formula is 0/0 where a vanishes.
        return [1 / root for root in _quadratic_roots(c, b, a, domain=domain)]
    if a.could_extract_minus_sign():
        a, b, c = -a, -b, -c
    # Both signs are taken, so a square factor leaves the radical without an absolute value.
    outside, inside = sp.S.One, sp.S.One
    number, powers = factors_of(b**2 - 4 * a * c, completely=True)
    for factor in sp.Mul.make_args(sp.Mul(number, *(base**exponent for base, exponent in powers), evaluate=False)):
        base, exponent = factor.as_base_exp()
        if factor.is_Rational:
            square, rest = sp.sqrt(abs(factor)).as_coeff_Mul()
            outside, inside = outside * square, inside * sp.sign(factor) * rest**2
        elif exponent.is_Integer:
            outside, inside = outside * base ** (exponent // 2), inside * base ** (exponent % 2)
        else:
            inside *= factor
    return [sp.factor_terms(-b + side * outside * sp.sqrt(inside)) / sp.factor_terms(2 * a) for side in (1, -1)]


def _combine_logarithms(polynomial: sp.Poly, logs: list[sp.Expr], s: sp.Symbol, domain: Domain) -> Roots:
    weights = [polynomial.coeff_monomial(name) for name in polynomial.gens]
    powers = [sp.cancel(weight / weights[0]) for weight in weights]
    if not all(power.is_Rational for power in powers):
        return None
    scale = sp.ilcm(*(power.q for power in powers))
    product = sp.Mul(*(log.args[0] ** (scale * power) for log, power in zip(logs, powers, strict=True)))
    return _roots(product - sp.exp(-scale * polynomial.coeff_monomial(1) / weights[0]), s, domain)


def _clear_radical(
    factor: sp.Expr, name: sp.Symbol, meaning: dict[sp.Symbol, sp.Expr], s: sp.Symbol, domain: Domain
) -> Roots:
    radical = meaning[name]
    if radical.base == s and s in factor.free_symbols and radical.exp.p == 1:
        factors = _factors(factor.xreplace({s: name**radical.exp.q}), [name])
        return _union(_factor_roots(part, meaning, s, domain) for part in factors)
    if not radical.base.is_polynomial(s):
        return None
    cleared = sp.resultant(factor, name**radical.exp.q - radical.base**radical.exp.p, name)
    return _roots(cleared.xreplace(meaning), s, domain)


def _equate_powers(polynomial: sp.Poly, kernels: list[sp.Expr], s: sp.Symbol, domain: Domain) -> Roots:
    """Solve a·Πuᵢ^pᵢ + b·Πuᵢ^qᵢ = 0."""
    (first, a), (second, b) = polynomial.terms()
    powers = [(kernel, p - q) for kernel, p, q in zip(kernels, first, second, strict=True)]
    if kernels[0] == s and len(kernels) == 2 and isinstance(kernels[1], sp.exp | sp.log):
        return _lambert(polynomial, kernels[1], s, domain)
    if not all(k.as_base_exp()[0].is_rational_function(s) and is_positive(k, domain) for k in kernels):
        return None
    logarithm = sp.expand_mul(sp.Add(*(power * log_of(kernel, domain) for kernel, power in powers)))
    logs = {log for log in logarithm.atoms(sp.log) if s in log.free_symbols}
    if not logs and not logarithm.is_rational_function(s):
        return None
    return _roots(logarithm - _log(-b / a, domain), s, domain)


def _lambert(polynomial: sp.Poly, kernel: sp.Expr, s: sp.Symbol, domain: Domain) -> Roots:
    """Solve (a s + b) u + c s + d = 0 with a = 0 or c = 0, where u = exp(k s) or log s. Both branches are given."""
    name = polynomial.gens[1]
    if max(polynomial.degree_list()) > 1:
        return None
    a, b, c, d = (polynomial.coeff_monomial(m) for m in (s * name, name, s, 1))
    if kernel == sp.log(s):
        exponents = _lambert_roots(a, c, b, d, sp.S.One)
        return None if exponents is None else [sp.exp(y) for y in exponents]
    base, exponent = kernel.as_base_exp()
    rate = exponent / s * sp.log(base)
    return None if s in rate.free_symbols else _lambert_roots(a, b, c, d, rate)


def _lambert_roots(a: sp.Expr, b: sp.Expr, c: sp.Expr, d: sp.Expr, rate: sp.Expr) -> Roots:
    if a == 0:
        a, b, c, d, rate = c, d, a, b, -rate
    if a == 0 or c != 0:
        return None
    shift = b / a
    argument = -d * rate / a * sp.exp(rate * shift)
    return [sp.LambertW(argument, branch) / rate - shift for branch in (0, -1)]
