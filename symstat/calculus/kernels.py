"""The standard integrals. A kernel takes a term with no sum left to multiply out, and matches it or declines."""

from collections.abc import Callable
from math import factorial

import sympy as sp

from symstat.calculus.conditions import positive
from symstat.calculus.gamma_products import Gamma, log_moment
from symstat.calculus.rational import ONE
from symstat.calculus.terms import ZERO, Span, Term, is_natural, linear
from symstat.calculus.tidy import is_zero
from symstat.calculus.working import Identity, Matched, Worked

Kernel = Callable[[Term, Span], Worked | None]
HALF_LINE, UNIT = (ZERO, sp.oo), (ZERO, ONE)

GAMMA = Identity(
    "a gamma kernel",
    "s r",
    lambda x, s, r: (sp.Integral(x ** (s - 1) * sp.exp(-r * x), (x, 0, sp.oo)), sp.gamma(s) / r**s),
)
BETA = Identity(
    "a beta kernel",
    "p q",
    lambda x, p, q: (
        sp.Integral(x ** (p - 1) * (1 - x) ** (q - 1), (x, 0, 1)),
        sp.gamma(p) * sp.gamma(q) / sp.gamma(p + q),
    ),
)
BETA_PRIME = Identity(
    "a beta kernel of the second kind",
    "p q c",
    lambda x, p, q, c: (
        sp.Integral(x ** (p - 1) / (c + x) ** (p + q), (x, 0, sp.oo)),
        sp.gamma(p) * sp.gamma(q) / (c**q * sp.gamma(p + q)),
    ),
)
BESSEL = Identity(
    "a Bessel kernel",
    "s p q",
    lambda x, s, p, q: (
        sp.Integral(x ** (s - 1) * sp.exp(-p * x - q / x), (x, 0, sp.oo)),
        2 * (q / p) ** (s / 2) * sp.besselk(s, 2 * sp.sqrt(p * q)),
    ),
)
INCOMPLETE_GAMMA = Identity(
    "an incomplete gamma integral",
    "s r c",
    lambda x, s, r, c: (sp.Integral(x ** (s - 1) * sp.exp(-r * x), (x, c, sp.oo)), sp.uppergamma(s, r * c) / r**s),
)
INCOMPLETE_BETA = Identity(
    "an incomplete beta integral",
    "p q c",
    lambda x, p, q, c: (sp.Integral(x ** (p - 1) * (1 - x) ** (q - 1), (x, 0, c)), sp.betainc(p, q, 0, c)),
)
KUMMER = Identity(
    "Kummer's integral",
    "p q c",
    lambda x, p, q, c: (
        sp.Integral(x ** (p - 1) * (1 - x) ** (q - 1) * sp.exp(c * x), (x, 0, 1)),
        sp.beta(p, q) * sp.hyper([p], [p + q], c),
    ),
)
EULER = Identity(
    "Euler's hypergeometric integral",
    "p q r c",
    lambda x, p, q, r, c: (
        sp.Integral(x ** (p - 1) * (1 - x) ** (q - 1) / (1 - c * x) ** r, (x, 0, 1)),
        sp.beta(p, q) * sp.hyper([r, p], [p + q], c),
    ),
)
POLYLOGARITHM = Identity(
    "a polylogarithm, or a derivative of one",
    "s c",
    lambda x, s, c: (sp.Integral((-sp.log(x)) ** (s - 1) / (1 - c * x), (x, 0, 1)), sp.gamma(s) * sp.polylog(s, c) / c),
)


def exponents(term: Term, *bases: sp.Expr) -> list[sp.Expr] | None:
    """The exponent of each of these bases, if the term has no other."""
    return [term.powers.get(base, ZERO) for base in bases] if term.powers.keys() <= set(bases) else None


def rates(term: Term, *functions: sp.Expr) -> list[sp.Expr] | None:
    """The coefficient of each of these in the exponential, if it has no other term."""
    return [term.rates.get(f, ZERO) for f in functions] if term.rates.keys() <= set(functions) else None


def _line(term: Term, x: sp.Symbol, other_than: sp.Expr | None = None) -> sp.Expr | None:
    """A base a + bx, bare or under a logarithm."""
    inner = (base.args[0] if isinstance(base, sp.log) else base for base in term.powers)
    return next((base for base in inner if base.is_Add and base != other_than and linear(base, x)), None)


def _gamma(term: Term, span: Span) -> Worked | None:
    x = span.x
    found, rate = exponents(term, x, sp.log(x)), rates(term, x)
    if span.ends != HALF_LINE or not found or not rate or rate[0] == 0 or not is_natural(found[1]):
        return None
    s, r, k = found[0] + 1, -rate[0], int(found[1])
    value = r**-s * log_moment([Gamma(s, 1, 1)], (-sp.log(r) if k or is_natural(-s) else ZERO, ZERO), (k, 0))
    return Worked(value, (positive(s), positive(r)), (Matched(GAMMA, x, (s, r), k > 0),))


def _beta(term: Term, span: Span) -> Worked | None:
    x = span.x
    found = None if span.ends != UNIT or term.rates else exponents(term, x, 1 - x, sp.log(x), sp.log(1 - x))
    if not found or not (is_natural(found[2]) and is_natural(found[3])) or found[1] == found[3] == 0:
        return None
    p, q, i, j = found[0] + 1, found[1] + 1, int(found[2]), int(found[3])
    value = log_moment([Gamma(p, 1, 1), Gamma(q, 1, 0, 1), Gamma(p + q, -1, 1, 1)], (ZERO, ZERO), (i, j))
    # A logarithm that vanishes at an end helps the integral to converge there.
    return Worked(value, (positive(p + j), positive(q + i)), (Matched(BETA, x, (p, q), i + j > 0),))


def _beta_prime(term: Term, span: Span) -> Worked | None:
    x = span.x
    line = None if span.ends != HALF_LINE or term.rates else _line(term, x)
    found = None if line is None else exponents(term, x, line, sp.log(x), sp.log(line))
    if not found or not (is_natural(found[2]) and is_natural(found[3])):
        return None
    a, b = linear(line, x) or (ZERO, ZERO)
    p, q, i, j = found[0] + 1, -found[0] - found[1] - 1, int(found[2]), int(found[3])
    logs = (sp.log(a / b), sp.log(a)) if i + j or is_natural(-p) or is_natural(-q) else (ZERO, ZERO)
    value = a**-q * b**-p * log_moment([Gamma(p, 1, 1), Gamma(q, 1, -1, -1), Gamma(p + q, -1, 0, -1)], logs, (i, j))
    conditions = (positive(p + (j if a == 1 else 0)), positive(q), positive(a), positive(b))
    return Worked(value, conditions, (Matched(BETA_PRIME, x, (p, q, a / b), i + j > 0),))


def _bessel(term: Term, span: Span) -> Worked | None:
    x = span.x
    found, rate = exponents(term, x), rates(term, x, 1 / x)
    if span.ends != HALF_LINE or not found or not rate or 0 in rate:
        return None
    s, p, q = found[0] + 1, -rate[0], -rate[1]
    z = 2 * sp.sqrt(p) * sp.sqrt(q)
    bessel = sp.besselk(s, z)
    if (s + sp.S.Half).is_Integer:
        n = int(abs(s))
        terms = (factorial(n + j) // (factorial(j) * factorial(n - j)) / (2 * z) ** j for j in range(n + 1))
        bessel = sp.sqrt(sp.pi / 2) / sp.sqrt(z) * sp.exp(-z) * sp.Add(*terms)
    value = 2 * q ** (s / 2) * p ** (-s / 2) * bessel
    return Worked(value, (positive(p), positive(q)), (Matched(BESSEL, x, (s, p, q)),))


def _incomplete_gamma(term: Term, span: Span) -> Worked | None:
    x = span.x
    found, rate = exponents(term, x), rates(term, x)
    if not found or not rate or span.direction(x) != 1 or (span.high != sp.oo and span.direction(rate[0]) != -1):
        return None
    s, r = found[0] + 1, -rate[0]
    if r == 0:
        return None
    if span.low == 0:
        value, conditions = sp.lowergamma(s, r * span.high), (positive(s),)
    else:
        beyond = ZERO if span.high == sp.oo else sp.uppergamma(s, r * span.high)
        value, conditions = sp.uppergamma(s, r * span.low) - beyond, (positive(r),)
    cut = span.high if span.low == 0 else span.low
    return Worked(value / r**s, conditions, (Matched(INCOMPLETE_GAMMA, x, (s, r, cut)),))


def _incomplete_beta(term: Term, span: Span) -> Worked | None:
    x = span.x
    found = None if term.rates else exponents(term, x, 1 - x)
    if not found or any(map(is_natural, found)) or any(e.is_Integer for e in found):
        return None
    p, q = found[0] + 1, found[1] + 1
    if span.direction(p) != 1 or span.direction(q) != 1 or span.direction(x) != 1 or span.direction(1 - x) != 1:
        return None
    cut = span.high if span.low == 0 else span.low
    return Worked(sp.betainc(p, q, *span.ends), (), (Matched(INCOMPLETE_BETA, x, (p, q, cut)),))


def _polylogarithm(term: Term, span: Span) -> Worked | None:
    x = span.x
    line = None if span.ends != UNIT or term.rates else _line(term, x)
    found = None if line is None else exponents(term, x, line, sp.log(x), -sp.log(x))
    if not found or not (is_natural(found[0]) and is_natural(-found[1] - 1) and is_natural(found[2])):
        return None
    m, j, s = int(found[0]), int(-found[1]), found[2] + found[3] + 1
    if s == 1:
        return None
    a, b = linear(line, x) or (ZERO, ZERO)
    z, index = -b / a, sp.Dummy()
    # Expand the denominator in powers of x, and integrate each.
    weights = sp.Poly(sp.Mul(*(index - m + i for i in range(j - 1))) / factorial(j - 1), index).all_coeffs()[::-1]
    value = sp.Add(
        *(
            w * (polylog(s - i, z) - sum(z**k * k ** (i - s) for k in map(sp.Integer, range(1, m + 1))))
            for i, w in enumerate(weights)
        )
    )
    value *= (-1) ** found[2] * sp.gamma(s) / (a**j * z ** (m + 1))
    conditions = (positive(s - j) if is_zero(z - 1) else positive(s),)
    return Worked(value, conditions, (Matched(POLYLOGARITHM, x, (s, z)),))


def polylog(order: sp.Expr, z: sp.Expr) -> sp.Expr:
    """Elementary where it can be. SymPy's constructor would test z = 1 by a slow simplification."""
    if z.is_Number:
        return sp.expand_func(sp.polylog(order, z))
    if not (order.is_Integer and order <= 1):
        return sp.polylog(order, z, evaluate=False)
    variable = sp.Dummy()
    value = -sp.log(1 - variable)
    for _ in range(1 - order):
        value = variable * value.diff(variable)
    return value.xreplace({variable: z})


def _hypergeometric(term: Term, span: Span) -> Worked | None:
    x = span.x
    if span.ends != UNIT:
        return None
    line = _line(term, x, other_than=1 - x)
    found, rate = exponents(term, x, 1 - x, line), rates(term, x)
    if not found or not rate or (line is None) == (rate[0] == 0):
        return None
    p, q = found[0] + 1, found[1] + 1
    beta, conditions = sp.gamma(p) * sp.gamma(q) / sp.gamma(p + q), (positive(p), positive(q))
    if line is None:
        return Worked(beta * sp.hyper([p], [p + q], rate[0]), conditions, (Matched(KUMMER, x, (p, q, rate[0])),))
    a, b = linear(line, x) or (ZERO, ZERO)
    if span.direction(a) != 1 or span.direction(a + b) != 1:
        return None
    value = a ** found[2] * beta * sp.hyper([-found[2], p], [p + q], -b / a)
    return Worked(value, conditions, (Matched(EULER, x, (p, q, -found[2], -b / a)),))


KERNELS: tuple[Kernel, ...] = (_gamma, _beta, _beta_prime, _bessel)
SPECIAL_KERNELS: tuple[Kernel, ...] = (_incomplete_gamma, _polylogarithm)
# Nobody wants one of these where anything else will do.
LAST_KERNELS: tuple[Kernel, ...] = (_incomplete_beta, _hypergeometric)
