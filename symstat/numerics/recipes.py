"""SymPy's functions that SciPy lacks or spells otherwise.

An exported module gets a copy of the source of those that it calls, so they use only NumPy, SciPy and each other.
"""

from typing import Any

import numpy as np
from scipy import special


def cot(u: Any) -> Any:
    return 1 / np.tan(u)


def sec(u: Any) -> Any:
    return 1 / np.cos(u)


def csc(u: Any) -> Any:
    return 1 / np.sin(u)


def coth(u: Any) -> Any:
    return 1 / np.tanh(u)


def sech(u: Any) -> Any:
    return 1 / np.cosh(u)


def csch(u: Any) -> Any:
    return 1 / np.sinh(u)


def acot(u: Any) -> Any:
    return np.arctan(np.divide(1, u))


def acoth(u: Any) -> Any:
    return np.arctanh(np.divide(1, u))


def log1mexp(u: Any) -> Any:
    """log(1 - exp(u))."""
    return np.where(u < -1, np.log1p(-np.exp(u)), np.log(-np.expm1(u)))


def kronecker_delta(i: Any, j: Any) -> Any:
    return 1.0 * np.equal(i, j)


def factorial(u: Any) -> Any:
    return special.gamma(u + 1)


def double_factorial(u: Any) -> Any:
    return 2 ** (u / 2) * special.gamma(u / 2 + 1) * np.where(u % 2 == 1, np.sqrt(2 / np.pi), 1)


def binomial(n: Any, k: Any) -> Any:
    """The binomial coefficient, for a negative whole n too."""
    value = np.where((n < 0) & (n % 1 == 0), np.power(-1.0, k) * special.binom(k - n - 1, k), special.binom(n, k))
    return np.where((k < 0) & (k % 1 == 0), 0.0, value)


def falling_factorial(u: Any, k: Any) -> Any:
    return special.poch(u - k + 1, k)


def polygamma(order: Any, u: Any) -> Any:
    if np.ndim(order) == 0 and order == 1:
        return trigamma(u)
    return special.polygamma(order, u) if np.any(order) else special.digamma(u)


def trigamma(u: Any) -> Any:
    """On a long array, twelve terms and the asymptotic series are many times quicker than SciPy."""
    if np.size(u) < 200 or np.any(u <= 0):
        return special.zeta(2, u)
    w = 1 / (u + 12)
    tail = w + w * w / 2 + w * w * w * np.polyval([-691 / 2730, 5 / 66, -1 / 30, 1 / 42, -1 / 30, 1 / 6], w * w)
    return tail + sum(1 / np.square(u + i) for i in range(12))


def harmonic(n: Any, s: Any = 1) -> Any:
    """The sum of 1/k^s for k = 1, ..., n."""
    higher = special.zeta(s, 1) - special.zeta(s, n + 1)
    return np.where(s == 1, special.digamma(n + 1) + np.euler_gamma, higher)


def log_erfc(u: Any) -> Any:
    return special.log_ndtr(-np.sqrt(2) * u) + np.log(2)


def lower_gamma(a: Any, u: Any) -> Any:
    return special.gammainc(a, u) * special.gamma(a)


def upper_gamma(a: Any, u: Any) -> Any:
    """The upper incomplete gamma function, for a <= 0 too, by recurrence from a + 1."""
    a, u = np.broadcast_arrays(1.0 * a, 1.0 * u)
    value = np.array(special.gammaincc(a, u) * special.gamma(a))
    value[a == 0] = special.exp1(u[a == 0])
    below = (a < 0) & (a > -100)
    if below.any():
        a, u = a[below], u[below]
        value[below] = (upper_gamma(a + 1, u) - u**a * np.exp(-u)) / a
    return value


def upper_gamma_ratio(a: Any, u: Any) -> Any:
    return special.gammaincc(a, u) if np.all(a > 0) else upper_gamma(a, u) * special.rgamma(a)


def incomplete_beta_ratio(a: Any, b: Any, start: Any, end: Any) -> Any:
    if np.all(end == 1):
        return special.betaincc(a, b, start)
    return special.betainc(a, b, end) - special.betainc(a, b, start)


def incomplete_beta(a: Any, b: Any, start: Any, end: Any) -> Any:
    if np.all(b > 0):
        return incomplete_beta_ratio(a, b, start, end) * special.beta(a, b)
    return (end**a * special.hyp2f1(a, 1 - b, a + 1, end) - start**a * special.hyp2f1(a, 1 - b, a + 1, start)) / a


def zeta(s: Any, a: Any = None) -> Any:
    return special.zeta(s, a)


def zeta_derivative(s: Any, a: Any, order: Any) -> Any:
    """A derivative of zeta(s, a) in s > 1: twenty terms, and Cauchy's formula on the Euler-Maclaurin remainder."""
    s, a = np.asarray(s)[..., None], np.asarray(a)[..., None]
    head = np.sum((-np.log(a + np.arange(20))) ** order / (a + np.arange(20)) ** s, axis=-1)
    circle = np.minimum((s - 1) / 2, 0.25) * np.exp(2j * np.pi * np.arange(48) / 48)
    z, end = s + circle, a + 20
    series, rising = end / (z - 1) + 0.5, z / end
    for j, bernoulli in enumerate(special.bernoulli(10)[2::2], 1):
        series, rising = series + bernoulli / factorial(2 * j) * rising, rising * (z + 2 * j - 1) * (z + 2 * j) / end**2
    return head + factorial(order) * np.mean(series * end**-z / circle**order, axis=-1).real


def dirichlet_eta(s: Any) -> Any:
    return np.where(s == 1, np.log(2), (1 - 2.0 ** (1 - s)) * special.zeta(s))


def lerch_phi(z: Any, s: Any, a: Any) -> Any:
    """The sum of z^k/(k + a)^s for k = 0, 1, ..., continued to z < -1."""

    def one(z: float, s: float, a: float) -> float:
        if z == 1:
            return special.zeta(s, a)
        if abs(z) < 0.999:
            k = np.arange(40 + (40 + 10 * max(-s, 0)) / -np.log(max(abs(z), 0.01)))
            return np.sum(z**k / (k + a) ** s)
        if not (z < 1 and s > 0 and a > 0):
            return np.nan
        from scipy.integrate import quad

        area = quad(lambda t: t ** (s - 1) * np.exp(-a * t) / (1 - z * np.exp(-t)), 0, np.inf, epsrel=1e-12)
        return area[0] / special.gamma(s)

    return np.vectorize(one, otypes=[float])(z, s, a)


def polylog(s: Any, z: Any) -> Any:
    return special.spence(1 - z) if np.all(s == 2) else z * lerch_phi(z, s, 1.0)


def exponential_integral(order: Any, u: Any) -> Any:
    if np.all((order >= 0) & (order % 1 == 0)):
        return special.expn(np.asarray(order, dtype=int), u)
    return u ** (order - 1) * upper_gamma(1 - order, u)


def sine_integral(u: Any) -> Any:
    return special.sici(u)[0]


def cosine_integral(u: Any) -> Any:
    return special.sici(u)[1]


def lambert_w(u: Any, branch: Any = 0) -> Any:
    w = special.lambertw(u, int(branch))
    return np.where(w.imag == 0, w.real, np.nan)


def hypergeometric(upper: Any, lower: Any, u: Any) -> Any:
    """The generalised hypergeometric function; nan where its series is needed and does not settle."""
    named = {(0, 1): special.hyp0f1, (1, 1): special.hyp1f1, (2, 1): special.hyp2f1}
    if len(upper) == len(lower) == 1:
        u = np.where(abs(u) < 1e5, u, np.nan)  # far out, SciPy's 1F1 runs for hours and cannot be interrupted
    if (len(upper), len(lower)) in named:
        return named[len(upper), len(lower)](*upper, *lower, u)
    term = total = mass = 1.0
    for k in range(2000):
        term = term * u / (k + 1)
        for a in upper:
            term = term * (a + k)
        for b in lower:
            term = term / (b + k)
        total, mass = total + term, mass + abs(term)
        if not np.any(abs(term) > 1e-17 * mass):
            break
    return np.where((abs(term) <= 1e-17 * mass) & (mass < 1e6 * abs(total)), total, np.nan)
