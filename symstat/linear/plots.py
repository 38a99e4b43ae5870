"""Pictures of a fit."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from symstat.core.errors import SymstatError
from symstat.core.symbols import Observed
from symstat.results.figures import literal, saved

if TYPE_CHECKING:
    from symstat.linear.ols import Regression

_MOST_POINTS = 5_000
_MOST_CURVES = 10


def plot(fit: "Regression", path: str | Path | None, kind: str) -> Figure:
    if kind not in ("residuals", "fit"):
        raise SymstatError(f'a plot is of the "residuals" or the "fit", not {kind!r}')
    return saved(_residuals(fit) if kind == "residuals" else _curves(fit), path)


def _shown(residuals: np.ndarray) -> np.ndarray:
    """The rows to draw, by rising residual. Of very many, evenly spaced ones and all the most extreme."""
    order = np.argsort(residuals)
    places = np.arange(len(order))
    if len(order) > _MOST_POINTS:
        places = np.union1d(places[:: len(order) // _MOST_POINTS], np.r_[places[:200], places[-200:]])
    return np.stack([order[places], places])


def _residuals(fit: "Regression") -> Figure:
    residuals, label = fit.residuals.astype(float), "Residual"
    if fit.design.weight is not None:
        residuals, label = residuals * np.sqrt(fit.design.rows.floats(fit.design.weight)), "Weighted residual"
    rows, places = _shown(residuals)
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    left.axhline(0, color="0.6", linewidth=1)
    left.plot(fit.fitted[rows], residuals[rows], "o", markersize=3.5, alpha=0.7)
    left.set(xlabel="Fitted value", ylabel=label, title="Residuals against fitted values")
    quantiles = ndtri((places + 0.5) / fit.n)
    right.plot(quantiles[[0, -1]], quantiles[[0, -1]] * residuals.std(), color="0.6", linewidth=1)
    right.plot(quantiles, residuals[rows], "o", markersize=3.5, alpha=0.7)
    right.set(xlabel="Normal quantile", title="Normal Q–Q plot")
    return figure


def _curves(fit: "Regression") -> Figure:
    design = fit.design
    columns = {symbol for value in (*design.covariates.values(), design.offset) for symbol in value.atoms(Observed)}
    if len(columns) != 1 or len(design.levels) > 1 or any(len(v) > _MOST_CURVES for v in design.levels.values()):
        raise SymstatError(f"the fit is drawn against one covariate, with at most one factor of {_MOST_CURVES} levels")
    (symbol,) = columns
    x, y = design.rows.floats(symbol), design.rows.floats(design.response)
    drawn = np.isin(np.arange(fit.n), _shown(fit.residuals.astype(float))[0])
    groups: list[tuple[dict[str, Any], np.ndarray]] = [
        ({factor.key: level}, design.rows.codes[factor] == j)
        for factor, levels in design.levels.items()
        for j, level in enumerate(levels)
    ]
    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for cell, rows in groups or [({}, np.ones(fit.n, dtype=bool))]:
        grid = np.linspace(x[rows].min(), x[rows].max(), 200)
        curve = fit.predict({symbol.name: grid} | {name: [level] * len(grid) for name, level in cell.items()})
        (line,) = axes.plot(grid, curve.mean, label=literal(" ".join(cell.values())))
        axes.fill_between(grid, *curve.confidence.T, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.plot(x[rows & drawn], y[rows & drawn], "o", color=line.get_color(), markersize=3.5, alpha=0.7)
    axes.set(xlabel=literal(symbol.name), ylabel=literal(design.formula.response.label))
    if groups:
        axes.legend(frameon=False)
    return figure
