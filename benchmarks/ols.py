"""`ss.ols` beside statsmodels, both by formula and with standard errors. Run: python benchmarks/ols.py"""

import json
import math
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import symstat as ss
from timing import best_time

NIST = Path(__file__).resolve().parents[2] / "shared" / "data" / "nist"
Fit = Callable[[str, pd.DataFrame], tuple[list[float], list[float]]]


def ours(formula: str, data: pd.DataFrame) -> tuple[list[float], list[float]]:
    fit = ss.ols(formula, data)
    return list(fit.coef.values()), list(fit.se.values())


def theirs(formula: str, data: pd.DataFrame) -> tuple[list[float], list[float]]:
    fit = smf.ols(formula.replace("^", "**"), data).fit()
    return list(fit.params), list(fit.bse)


def sample(rows: int, columns: int, levels: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns))
    data = pd.DataFrame(x, columns=[f"x{j}" for j in range(columns)])
    data["y"] = x @ np.arange(columns) + rng.normal(size=rows)
    return data.assign(g=rng.integers(levels, size=rows)) if levels else data


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def digits(fit: Fit, name: str, certified: dict) -> float:
    """The fewest correct digits among the coefficients and their standard errors."""
    coef, se = fit(certified["formula"], pd.read_csv(NIST / f"{name}.csv"))
    pairs = zip([*coef, *se], map(float, [*certified["coef"], *certified["se"]]), strict=True)
    worst = max(abs(found - true) / (abs(true) or 1) for found, true in pairs)
    return max(0.0, -math.log10(max(worst, 1e-15)))


def main() -> None:
    ten = "y ~ " + " + ".join(f"x{j}" for j in range(10))
    big = sample(1_000_000, 10)
    years = sample(200_000, 1).assign(t=lambda data: (2000 + 10 * data.x0).round(), u=lambda data: 2000 + 10 * data.x0)
    cases = [
        ("100 x 3", "y ~ x0 + x1 + x2", sample(100, 3), 20),
        ("10,000 x 10", ten, sample(10_000, 10), 5),
        ("1,000,000 x 10", ten, big, 3),
        ("20,000 rows, 500 levels", "y ~ x0 + C(g)", sample(20_000, 1, 500), 2),
        ("200,000 rows, cubic in years", "y ~ t + I(t^2) + I(t^3)", years, 3),
        ("the same, in unrounded years", "y ~ u + I(u^2) + I(u^3)", years, 3),
    ]
    print(f"{'Least squares':30}{'symstat':>12}{'statsmodels':>14}{'ratio':>8}")
    for label, formula, data, repeats in cases:
        mine, other = (best_time(partial(fit, formula, data), repeats) for fit in (ours, theirs))
        print(f"{label:30}{1e3 * mine:9.1f} ms{1e3 * other:11.1f} ms{other / mine:7.1f}x")
    for rows in (100_000, 1_000_000):
        mine, other = (peak_megabytes(partial(fit, ten, big[:rows])) for fit in (ours, theirs))
        print(f"{f'Peak memory, {rows:,} x 10':30}{mine:9.0f} MB{other:11.0f} MB")
    if NIST.exists():
        print("\nCorrect digits on NIST's sets")
        for name, certified in json.loads((NIST / "certified.json").read_text()).items():
            print(f"{name:30}{digits(ours, name, certified):12.1f}{digits(theirs, name, certified):14.1f}")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):  # statsmodels warns of the hard sets
        main()
