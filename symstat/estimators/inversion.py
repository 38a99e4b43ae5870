"""Solve E[δ(T)] = τ for δ, term by term, when T has one of the laws that sums keep.

Each rule takes one product of functions of the law's parameter, and gives the function of T with that mean.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import comb, factorial

import sympy as sp

from symstat.calculus.checking import confirmed, points_where
from symstat.calculus.logs import split_logs
from symstat.calculus.signs import sign
from symstat.calculus.tidy import tidy
from symstat.core.domain import Domain
from symstat.core.notation import equal, expected
from symstat.core.statistics import Indicator
from symstat.core.step import Step, say
from symstat.estimators.additive import Additive, Binomial, Gamma, InverseGaussian, NegativeBinomial, Normal, Poisson
from symstat.estimators.terms import apart, terms_of
from symstat.numerics.quadrature import quadrature


@dataclass(frozen=True)
class Inverse:
    """A function of T with the mean that was asked for, under these conditions."""

    value: sp.Expr
    conditions: tuple[sp.Basic, ...] = ()


@dataclass(frozen=True)
class Problem:
    """T has the `law`, in which `unknown` is the parameter and all else is fixed."""

    law: Additive
    t: sp.Symbol
    unknown: sp.Symbol
    domain: Domain


def rising(z: sp.Expr, k: sp.Expr) -> sp.Expr:
    """Γ(z + k)/Γ(z), multiplied out when k is a small whole number."""
    if not k.is_Integer or abs(k) > 6:
        return sp.gamma(z + k) / sp.gamma(z)
    return sp.Mul(*(z + i for i in range(k)), *(1 / (z - i) for i in range(1, 1 - k)))


def falling(z: sp.Expr, k: sp.Expr) -> sp.Expr:
    return rising(z - k + 1, k) if k.is_Integer else sp.binomial(z, k) * sp.factorial(k)


@dataclass
class _Factors:
    """A product, read as powers of linear bases, times e to an `exponent`, times the `others`."""

    scale: sp.Expr
    powers: dict[sp.Expr, sp.Expr]
    exponent: dict[sp.Expr, sp.Expr]
    others: list[sp.Expr]

    @classmethod
    def of(cls, part: sp.Expr, z: sp.Symbol) -> "_Factors":
        free, factors = apart(sp.Mul.make_args(part), [z])
        scale, exponent, others = sp.Mul(*free), sp.S.Zero, []
        powers: dict[sp.Expr, sp.Expr] = {}
        for factor in factors:
            base, power = factor.as_base_exp()
            if not base.has(z):
                exponent += power * sp.log(base)
            elif power.has(z) or not (base.is_polynomial(z) or isinstance(base, sp.log)):
                others.append(factor)
            else:
                if base == z - 1 and power.is_integer:
                    base, scale = 1 - z, scale * (-1) ** power
                powers[base] = powers.get(base, 0) + power
        terms = terms_of(exponent, [z])
        return cls(scale * sp.exp(terms.pop(sp.S.One, 0)), powers, terms, others)

    def power(self, base: sp.Expr) -> sp.Expr:
        return self.powers.pop(base, sp.S.Zero)

    def rate(self, part: sp.Expr) -> sp.Expr:
        return self.exponent.pop(part, sp.S.Zero)

    @property
    def used_up(self) -> bool:
        return not (self.powers or self.exponent or self.others)


def _with_logs(rule: Callable[[sp.Expr], sp.Expr], exponent: sp.Expr, logs: sp.Expr) -> sp.Expr | None:
    """A power of the logarithm is a derivative in the exponent."""
    if logs == 0:
        return rule(exponent)
    k = sp.Dummy(real=True)
    return rule(k).diff(k, logs).xreplace({k: exponent}) if logs.is_Integer and logs > 0 else None


def _gamma(f: _Factors, problem: Problem) -> Inverse | None:
    """Laplace inversion: τ(r) Γ(a)/rᵃ is the transform of δ(t) tᵃ⁻¹."""
    assert isinstance(problem.law, Gamma)
    a, t, r = problem.law.shape, problem.t, problem.unknown
    k, logs, delay, reciprocal = f.power(r), f.power(sp.log(r)), -f.rate(r), f.rate(1 / r)
    pole = next((base for base in f.powers if base.is_polynomial(r) and sp.degree(base, r) == 1), None)
    j = sp.S.Zero if pole is None else -f.power(pole)
    if not f.used_up or (reciprocal != 0 and (j != 0 or logs != 0)) or (j != 0 and logs != 0):
        return None
    if delay != 0 and sign(delay, problem.domain) != 1:
        return None
    late, order, series = t - delay, k - j, sp.S.One
    conditions = (a > order, *([] if pole is None else [pole / pole.diff(r) > 0]))
    if pole is not None:
        slope, constant = pole.diff(r), pole.xreplace({r: 0})
        series = sp.hyper([j], [a - order], -constant / slope * late) / slope**j
    elif reciprocal != 0:
        series = sp.hyper([], [a - order], reciprocal * late)
    value = _with_logs(lambda k: rising(a - k, k) * t**-k * (1 - delay / t) ** (a - k - 1), order, logs)
    return None if value is None else Inverse(value * series * (Indicator(t > delay) if delay != 0 else 1), conditions)


def _normal(f: _Factors, problem: Problem) -> Inverse | None:
    """Averaging over normal noise of variance v is undone by the same formula with −v."""
    assert isinstance(problem.law, Normal)
    v, t, m = problem.law.variance, problem.t, problem.unknown
    if len(f.others) == 1 and not f.powers and not f.exponent and len(f.others[0].args) == 1:
        function, (inside,) = f.others[0].func, f.others[0].args
        slope, at_t = inside.diff(m), inside.xreplace({m: t})
        if function in (sp.erf, sp.erfc) and not slope.has(m):
            shrink = tidy(1 - 2 * slope**2 * v)
            return Inverse(function(at_t / sp.sqrt(shrink)), (shrink > 0,))
        if function in (sp.sin, sp.cos) and not slope.has(m):
            return Inverse(sp.exp(slope**2 * v / 2) * function(at_t))
    k, a, b, s = f.power(m), f.rate(m), f.rate(m**2), sp.Dummy(real=True)
    if not f.used_up or not k.is_Integer or k < 0:
        return None
    stretch = tidy(1 + 2 * b * v)
    tilted = sp.exp((b * t**2 + s * t - s**2 * v / 2) / stretch) / sp.sqrt(stretch)
    return Inverse(tilted.diff(s, k).xreplace({s: a}), (stretch > 0,))


def _inverse_gaussian(f: _Factors, problem: Problem) -> Inverse | None:
    """E[T⁻ᵏ] is a polynomial in the reciprocal of the mean, so each power comes from the lower ones."""
    assert isinstance(problem.law, InverseGaussian)
    power, t, shape = f.power(problem.unknown), problem.t, problem.law.shape
    if not f.used_up or not power.is_Integer or not -6 <= power <= 1:
        return None
    found = [sp.S.One]
    for k in range(1, 1 - power):
        lower = (comb(k, j) * comb(k + j, j) * factorial(j) * found[k - j] / (2 * shape) ** j for j in range(1, k + 1))
        found.append(t**-k - sp.Add(*lower))
    return Inverse(t if power == 1 else found[-1])


def _is_count(k: sp.Expr) -> bool:
    return bool(k.is_integer and k.is_nonnegative)


def _poisson(f: _Factors, problem: Problem) -> Inverse | None:
    """Match the coefficients of two power series in the mean."""
    assert isinstance(problem.law, Poisson)
    t, z = problem.t, problem.unknown
    count, k, a = problem.law.mean / z, f.power(z), f.rate(z)
    if not f.used_up or not _is_count(k):
        return None
    base = 1 + a / count
    if base == 0:
        return Inverse(sp.factorial(k) / count**k * Indicator(sp.Eq(t, k)))
    return Inverse(
        falling(t, k) / count**k * base ** (t - k), (count > -a,) if a.is_Integer and a < 0 and k != 0 else ()
    )


def _binomial(f: _Factors, problem: Problem) -> Inverse | None:
    """Match the coefficients of two polynomials in the odds."""
    assert isinstance(problem.law, Binomial)
    size, t, p = problem.law.trials, problem.t, problem.unknown
    a, b = f.power(p), f.power(1 - p)
    if not f.used_up or not all(k.is_integer and not k.is_negative for k in (a, b)):
        return None
    if a.is_Integer and b.is_Integer:
        value = falling(t, a) * falling(size - t, b) / falling(size, a + b) if size - a - b + 1 != 0 else sp.S.Zero
    else:
        value = sp.binomial(sp.factor(size - a - b), t - a) / sp.binomial(size, t)
    return Inverse(value, (size >= a + b, a >= 0, b >= 0))


def _negative_binomial(f: _Factors, problem: Problem) -> Inverse | None:
    """Match the coefficients of two power series in the chance of failure."""
    assert isinstance(problem.law, NegativeBinomial)
    size, t, p = problem.law.successes, problem.t, problem.unknown
    a, b, logs = f.power(p), f.power(1 - p), f.power(sp.log(p))
    if not f.used_up or not b.is_integer or b.is_negative:
        return None
    if size == a and logs == 0:
        return Inverse(Indicator(sp.Eq(t, b)) / sp.binomial(size + b - 1, b))
    if logs == 0 and not (a.is_Integer and b.is_Integer and size.is_number is False and b < 2):
        value = sp.binomial(size - a + t - b - 1, t - b) / sp.binomial(size + t - 1, t)
        return Inverse(value, (size > a, b >= 0))
    value = _with_logs(lambda a: falling(t, b) * rising(size - a, a) * rising(size + t, -a - b), a, logs)
    return None if value is None else Inverse(value, (size > a + b,))


_RULES = {
    Gamma: (_gamma, "The left side is a Laplace transform in the rate. Invert it"),
    Normal: (_normal, "The left side is a convolution with a normal kernel. Undo it"),
    InverseGaussian: (_inverse_gaussian, "Use the moments of that law"),
    Poisson: (_poisson, "Both sides are power series in the mean. Match their coefficients"),
    Binomial: (_binomial, "Both sides are polynomials in the chance of success. Match their coefficients"),
    NegativeBinomial: (
        _negative_binomial,
        "Both sides are power series in the chance of failure. Match their coefficients",
    ),
}


def _spellings(target: sp.Expr, problem: Problem) -> Iterator[dict[sp.Expr, sp.Expr]]:
    """The target as a sum of products: as it stands, multiplied out, and in partial fractions."""
    z = problem.unknown
    target = split_logs(target, problem.domain)
    if isinstance(problem.law, Binomial | NegativeBinomial):
        yield {sp.factor(target): sp.S.One}
        yield dict.fromkeys(map(sp.factor, sp.Add.make_args(target)), sp.S.One)
    yield terms_of(target, [z])
    yield terms_of(tidy(target), [z])
    if target.is_rational_function(z):
        yield terms_of(sp.apart(target, z), [z])


def _solves(found: Inverse, target: sp.Expr, problem: Problem) -> bool:
    """Whether quadrature gives the target back. A series is too slow far out, and is left to the simulation."""
    if found.value.has(sp.hyper):
        return True
    law, t = problem.law, problem.t
    points = points_where(found.conditions, problem.domain, target)
    return confirmed(target, partial(quadrature, found.value * law.density(t), (law.range(t),)), points)


def invert(target: sp.Expr, problem: Problem) -> tuple[Inverse, dict[sp.Expr, sp.Expr]] | None:
    """The unbiased function of T, and the function that was found for each term."""
    rule, _ = _RULES[type(problem.law)]
    for terms in _spellings(target, problem):
        value, conditions = sp.S.Zero, ()
        table: dict[sp.Expr, sp.Expr] = {}
        for part, coefficient in terms.items():
            factors = _Factors.of(part, problem.unknown)
            found = Inverse(sp.S.One) if factors.used_up else rule(factors, problem)
            if found is None:
                break
            value += coefficient * factors.scale * found.value
            conditions += found.conditions
            table |= {part: factors.scale * found.value} if part.has(problem.unknown) else {}
        else:
            if sp.false in conditions or _solves(Inverse(value, conditions), target, problem):
                return Inverse(value, conditions), table
    return None


def explain_inversion(problem: Problem, table: dict[sp.Expr, sp.Expr], back: dict) -> Step:
    _, method = _RULES[type(problem.law)]
    lines = (equal(expected(function.xreplace(back)), part.xreplace(back)) for part, function in table.items())
    return say(method + (", a term at a time:" if len(table) > 1 else ":"), *lines, random=True)
