"""Fits and the bootstrap, side by side with SciPy: python benchmarks/fits.py [--quick]

Each model is typed as a bare density, and derived once before the clock starts. symstat's times include standard
errors and the check of the data; SciPy's fits give no standard errors, and are told the location and scale wherever
the model has none. A time is the least of several runs.
"""

import sys
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import stats

import symstat as ss
from timing import best_time

QUICK = "--quick" in sys.argv
LINE = "-oo < x < oo"
WEIBULL = ss.Model("k / lambda * (x / lambda)^(k - 1) * exp(-(x / lambda)^k)", "x > 0", ["k > 0", "lambda > 0"])
GAMMA = ss.Model("lambda^alpha * x^(alpha - 1) * exp(-lambda x) / gamma(alpha)", "x > 0", ["alpha > 0", "lambda > 0"])
BETA = ss.Model("x^(a - 1) (1 - x)^(b - 1) / beta(a, b)", "0 < x < 1", ["a > 0", "b > 0"])
NORMAL = ss.Model("exp(-(x - mu)^2 / (2 sigma^2)) / (sigma sqrt(2 pi))", LINE, ["mu", "sigma > 0"])
CUSTOM = ss.Model("a b exp(-b x) (1 - exp(-b x))^(a - 1)", "x > 0", ["a > 0", "b > 0"])
LOMAX = ss.Model("a / b * (1 + x / b)^(-a - 1)", "x > 0", ["a > 0", "b > 0"])
CAUCHY = ss.Model("s / (pi (s^2 + (x - m)^2))", LINE, ["m", "s > 0"])
BURR = ss.Model("c k / s * (x / s)^(c - 1) (1 + (x / s)^c)^(-k - 1)", "x > 0", ["c > 0", "k > 0", "s > 0"])


class ExponentiatedExponential(stats.rv_continuous):
    def _pdf(self, x: np.ndarray, a: float, b: float) -> np.ndarray:
        return a * b * np.exp(-b * x) * (1 - np.exp(-b * x)) ** (a - 1)


def seconds(work: Callable[[], object]) -> float:
    """Quick work is run more often, and slow work once."""
    once = best_time(work, 1)
    return once if once > 1 else min(once, best_time(work, min(round(0.6 / once) + 1, 30)))


def fits() -> Iterator[tuple[str, int, int | None, Callable, Callable]]:
    """What is fitted, to how many values, the ratio aimed at, and the two ways of doing it."""
    custom = partial(ExponentiatedExponential(a=0).fit, floc=0, fscale=1)
    cases = [
        ("Weibull", WEIBULL, {"k": 1.8, "lambda_": 2.4}, partial(stats.weibull_min.fit, floc=0), 10**6, 15),
        ("rv_continuous subclass", CUSTOM, {"a": 3.2, "b": 1.4}, custom, 10**5, 10),
        ("Lomax", LOMAX, {"a": 2.5, "b": 2}, partial(stats.lomax.fit, floc=0), 10**5, 10),
        ("Cauchy", CAUCHY, {"m": 3, "s": 2}, stats.cauchy.fit, 10**5, 10),
        ("Burr XII", BURR, {"c": 3, "k": 2, "s": 5}, partial(stats.burr12.fit, floc=0), 10**5, 10),
        ("gamma, hand-written", GAMMA, {"alpha": 2.6, "lambda_": 1.4}, partial(stats.gamma.fit, floc=0), 10**6, None),
        ("beta, hand-written", BETA, {"a": 2.3, "b": 3.6}, partial(stats.beta.fit, floc=0, fscale=1), 10**6, None),
        ("normal, hand-written", NORMAL, {"mu": 3, "sigma": 2}, stats.norm.fit, 10**6, None),
    ]
    for name, model, truth, scipy_fit, large, target in cases:
        for n in (large, 100):
            x = model.sample(n, seed=1, **truth)
            model.fit(x[:100])
            yield name, n, target if n == large else None, lambda m=model, x=x: m.fit(x).se, partial(scipy_fit, x)
    x = GAMMA.sample(227, seed=1, alpha=0.44, lambda_=2)

    fit = GAMMA.fit(x)

    def by_scipy() -> object:
        statistic = lambda sample: stats.gamma.fit(sample, floc=0)[::2]  # noqa: E731
        return stats.bootstrap((x,), statistic, n_resamples=2000, vectorized=False, method="percentile")

    yield "bootstrap of 2,000 gamma fits", 227, 8, lambda: fit.bootstrap(2000, seed=1).interval(), by_scipy


def main() -> None:
    print(f"{'Fit':32}{'n':>11}{'symstat ms':>12}{'SciPy ms':>11}{'ratio':>8}{'aim':>6}")
    for name, n, target, ours, theirs in fits():
        a, b = seconds(ours), seconds(theirs)
        print(f"{name:32}{n:11,}{1e3 * a:12.2f}{1e3 * b:11.2f}{b / a:8.2f}{target or '':>6}", flush=True)
    print(f"\n{'Growth':32}{'n':>11}{'ms':>12}{'ns a value':>12}{'peak bytes a value':>20}")
    for name, model, truth in (
        ("Weibull", WEIBULL, {"k": 1.8, "lambda_": 2.4}),
        ("gamma", GAMMA, {"alpha": 2, "lambda_": 1}),
    ):
        values = model.sample(10**6 if QUICK else 10**7, seed=1, **truth)
        for n in (n for n in (10**5, 10**6, 10**7) if n <= len(values)):
            spent = seconds(partial(model.fit, values[:n]))
            tracemalloc.start()
            model.fit(values[:n])
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"{name:32}{n:11,}{1e3 * spent:12.1f}{1e9 * spent / n:12.1f}{peak / n:20.1f}", flush=True)


if __name__ == "__main__":
    main()
