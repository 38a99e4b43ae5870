"""Everything that users call, small and large, against its floor. Run: python benchmarks/interfaces.py"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import special, stats

import symstat as ss
from timing import best_time

VERBS = """mean variance mgf cdf quantile entropy kl mom loglik mle fisher crlb sufficient complete mle_bias
asymptotic_law jeffreys""".split()
MODELS = {
    "weibull": partial(ss.load, "weibull"),
    "generalized-gamma": partial(ss.load, "generalized-gamma"),
    "four parameters": partial(
        ss.Model, "a (x/b)^(a p - 1)/(b beta(p, q) (1 + (x/b)^a)^(p + q))", "x > 0", "a > 0, b > 0, p > 0, q > 0"
    ),
}


def shell(*words: str) -> Callable[[], object]:
    # An installed package has its bytecode.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    return partial(subprocess.run, [sys.executable, *words], check=True, stdout=subprocess.DEVNULL, env=environment)


def command_line(folder: Path) -> None:
    floor = best_time(shell("-c", "import sympy, numpy"), 5)
    print(f"From the shell, against importing SymPy and NumPy ({floor:.2f} s)")
    rng = np.random.default_rng(0)
    for rows in (100, 1_000_000):
        np.savetxt(folder / f"{rows}.csv", rng.weibull(2, (rows, 3)), "%.6g", ",", header="y,a,b", comments="")
    commands = [
        "--help",
        "list",
        "derive poisson",
        "derive weibull --format latex",
        "derive weibull --only all",
        "derive bivariate-normal",
        "derive simple-regression",
        *(f"fit weibull {folder}/{rows}.csv --column y" for rows in (100, 1_000_000)),
        *(f"ols y~a+b {folder}/{rows}.csv" for rows in (100, 1_000_000)),
    ]
    for command in commands:
        seconds = best_time(shell("-m", "symstat", *command.split()), 3)
        print(f"  symstat {command.replace(f'{folder}/', ''):42}{seconds:6.2f} s {seconds / floor:5.1f}×")


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def derivations_and_exports(folder: Path) -> None:
    print("Each derivation with its steps, then each export of the report: the three slowest")
    for name, declare in MODELS.items():
        model = declare()
        seconds = {verb: once(lambda verb=verb, model=model: str(getattr(model, verb)())) for verb in VERBS}
        for suffix in ("tex", "md", "json", "py"):
            seconds[f".{suffix}"] = once(
                lambda suffix=suffix, model=model: model.report().save(folder / f"out.{suffix}")
            )
        slowest = sorted(seconds, key=seconds.__getitem__, reverse=True)[:3]
        print(
            f"  {name:20}all {sum(seconds.values()):5.2f} s; " + ", ".join(f"{v} {seconds[v]:.2f} s" for v in slowest)
        )


def numeric_functions() -> None:
    print("numeric, against the formula typed in NumPy or SciPy")
    weibull = ss.load("weibull")
    variance, cdf, loglik = weibull.variance().numeric, weibull.cdf().numeric, weibull.loglik().numeric
    for size in ((), (1_000_000,)):
        x = np.random.default_rng(0).uniform(0.5, 4, size)
        pairs = {
            "variance": (
                partial(variance, k=x, lambda_=2),
                lambda x=x: 4 * (special.gamma(1 + 2 / x) - special.gamma(1 + 1 / x) ** 2),
            ),
            "cdf": (partial(cdf, x=x, k=1.5, lambda_=2), partial(stats.weibull_min.cdf, x, 1.5, scale=2)),
            "loglik": (
                partial(loglik, np.atleast_1d(x), k=1.5, lambda_=2),
                lambda x=x: stats.weibull_min.logpdf(x, 1.5, scale=2).sum(),
            ),
        }
        for name, (ours, theirs) in pairs.items():
            mine, floor = best_time(ours, 5), best_time(theirs, 5)
            print(f"  {name:9}{x.size:9,} values {1000 * mine:8.2f} ms against {1000 * floor:8.3f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        command_line(Path(scratch))
        derivations_and_exports(Path(scratch))
    numeric_functions()
