"""Pictures of fits, bootstraps and simulation studies. Each function returns a figure, and saves it if given a path."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from symstat.core.errors import SymstatError
from symstat.core.printing.tables import inline_text
from symstat.fitting.arguments import one_of
from symstat.fitting.goodness import empirical, obstacle
from symstat.numerics.sampling import GridLaw
from symstat.results.figures import literal, saved

if TYPE_CHECKING:
    from symstat.fitting.fit import Fit
    from symstat.fitting.simulation import Study

Place = str | Path | None
_MOST_POINTS = 2000
_GREY = "0.6"


def _panels(count: int, across: int) -> tuple[Figure, list[Axes]]:
    across = min(count, across)
    down = -(-count // across)
    figure = Figure(figsize=(min(4.6 * across, 9), 3.1 * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, i + 1) for i in range(count)]


def _label(name: Any) -> str:
    return literal(inline_text(name))


def of_fit(fit: "Fit", path: Place, kind: str) -> Figure:
    kind = one_of(kind, "the kind of plot", ("all", "histogram", "qq", "likelihood"))
    pictures = [] if obstacle(fit) else [draw for name, draw in _OF_THE_LAW.items() if kind in ("all", name)]
    curves = len(fit.model.params) if kind in ("all", "likelihood") and fit.method == "mle" else 0
    if not pictures and not curves:
        why = "the fit is by moments" if kind == "likelihood" else obstacle(fit)
        raise SymstatError(f"there is no such plot here: {why}")
    figure, panels = _panels(len(pictures) + curves, 3 if len(pictures) + curves in (3, 5, 6) else 2)
    for draw, axes in zip(pictures, panels, strict=False):
        draw(axes, {"": fit})
    for j, axes in enumerate(panels[len(pictures) :]):
        _likelihood(axes, fit, j)
    return saved(figure, path)


def of_comparison(fits: Mapping[str, "Fit"], path: Place) -> Figure:
    drawable = {name: fit for name, fit in fits.items() if not obstacle(fit)}
    if not drawable:
        raise SymstatError(f"there is no such plot here: {obstacle(next(iter(fits.values())))}")
    figure, panels = _panels(2, 2)
    for draw, axes in zip(_OF_THE_LAW.values(), panels, strict=True):
        draw(axes, drawable)
    panels[0].legend(frameon=False)
    return saved(figure, path)


def _histogram(axes: Axes, fits: Mapping[str, "Fit"]) -> None:
    first = next(iter(fits.values()))
    x, counts, after = empirical(first)
    axes.set_xlabel(_label(first.model.x))
    if first.censored is not None:
        axes.step(np.r_[x[0], x], np.r_[1, 1 - after], where="post", color=_GREY)
        grid = np.linspace(x[0], x[-1], 400)
        for name, fit in fits.items():
            axes.plot(grid, 1 - GridLaw(fit.model, fit.point).cdf(grid), label=literal(name))
        axes.set(ylabel="Survival", title="Kaplan–Meier and fitted survival", ylim=(0, 1.03))
        return
    # A heavy tail would squeeze everything else into one bar.
    q1, q3 = x[np.searchsorted(after, [0.25, 0.75])]
    low, high = (max(x[0], q1 - 8 * (q3 - q1)), min(x[-1], q3 + 8 * (q3 - q1))) if q3 > q1 else (x[0], x[-1])
    bars = int(np.clip(2 * first.n ** (1 / 3), 6, 60))
    if first.model.discrete:
        step = float(np.diff(x).min()) if len(x) > 1 else 1
        width = step * np.ceil((high - low + step) / step / 40)
        edges = np.arange(low - step / 2, high + width, width)
    else:
        edges = np.linspace(low, high, bars + 1) if high > low else low + np.array([-0.5, 0.5])
    heights = np.histogram(x, edges, weights=counts)[0] / first.n / (1 if first.model.discrete else np.diff(edges))
    axes.bar(edges[:-1], heights, np.diff(edges), align="edge", color="0.85", edgecolor="white")
    for name, fit in fits.items():
        law = GridLaw(fit.model, fit.point)
        at = edges if first.model.discrete else np.linspace(edges[0], edges[-1], 400)
        height = np.diff(law.cdf(at)) / (1 if first.model.discrete else np.diff(at))
        axes.plot(
            (at[1:] + at[:-1]) / 2, height, "o-" if first.model.discrete else "-", markersize=3.5, label=literal(name)
        )
    axes.set(ylabel="Probability" if first.model.discrete else "Density", title="Data and fitted law")
    axes.set_ylim(0, min(axes.get_ylim()[1], 1.8 * heights.max()))


def _qq(axes: Axes, fits: Mapping[str, "Fit"]) -> None:
    first = next(iter(fits.values()))
    x, _, after = empirical(first)
    count = int(np.clip(first.n, 1, _MOST_POINTS))
    levels = (np.arange(count) + 0.5) / count
    levels = levels[levels <= after[-1]]
    observed = x[np.searchsorted(after, levels)]
    for fit in fits.values():
        axes.plot(GridLaw(fit.model, fit.point).quantile(levels), observed, "o", markersize=3, alpha=0.7)
    axes.axline((x[0], x[0]), slope=1, color=_GREY, linewidth=1, zorder=0)
    axes.set(xlabel="Fitted quantile", ylabel="Sample quantile", title="Q–Q plot")


_OF_THE_LAW = {"histogram": _histogram, "qq": _qq}


def _likelihood(axes: Axes, fit: "Fit", j: int) -> None:
    model, estimate, se = fit.procedure.model, fit.found.values[j], fit.found.se[j]
    low, high = fit.profile.range_of(j)
    reach = 4 * se if se > 0 else _reach(fit, j)
    values = np.union1d(np.linspace(max(low, estimate - reach), min(high, estimate + reach), 61), [estimate])
    step = model.domain[model.params[j]].step
    if step is not None:
        values = np.unique(estimate + np.round((values - estimate) / float(step)) * float(step))
    axes.plot(values, fit.profile(j, values)[0] - fit.loglik, "-" if step is None else "o", markersize=3)
    axes.axvline(estimate, color=_GREY, linewidth=1)
    drop = fit.allowed_drop(j, 0.95)
    if drop > 0:
        axes.axhline(-drop, color=_GREY, linewidth=1, linestyle="--")
    title = "Profile log-likelihood" if len(model.params) > 1 else "Log-likelihood"
    axes.set(xlabel=_label(model.params[j]), ylabel="Below the maximum", title=title, ylim=(-8, 0.4))
    axes.locator_params(axis="x", nbins=5)


def _reach(fit: "Fit", j: int) -> float:
    """A distance from the estimate at which the likelihood has fallen well away on both sides."""
    estimate = fit.found.values[j]
    distances = (abs(estimate) or 1) * np.geomspace(1e-12, 4, 44)
    highest = np.maximum(*(fit.profile(j, estimate + side * distances)[0] for side in (-1, 1)))
    return float(distances[highest > fit.loglik - 6].max(initial=distances[0]) * 2)


def of_replicates(
    labels: Sequence[Any], replicates: np.ndarray, estimate: np.ndarray, ends: np.ndarray, path: Place
) -> Figure:
    figure, panels = _panels(len(labels), 3)
    for j, axes in enumerate(panels):
        axes.hist(
            replicates[:, j], 40, range=tuple(np.quantile(replicates[:, j], [0.001, 0.999])), density=True, color="0.8"
        )
        axes.axvline(estimate[j])
        for end in ends[j]:
            axes.axvline(end, linestyle="--", linewidth=1)
        axes.set(xlabel=_label(labels[j]), ylabel="Density", title="Bootstrap distribution")
    return saved(figure, path)


def of_study(study: "Study", path: Place) -> Figure:
    measures = {"bias": "Bias", "mse": "MSE"} | (
        {"coverage": "Coverage"} if any(r.coverage >= 0 for r in study.rows) else {}
    )
    figure, panels = _panels(len(study.targets) * len(measures), len(measures))
    for axes, (j, measure) in zip(panels, product(range(len(study.targets)), measures), strict=True):
        for name in dict.fromkeys(row.estimator for row in study.rows):
            rows = sorted((row for row in study.rows_of(j) if row.estimator == name), key=lambda row: row.n)
            sizes = [row.n for row in rows]
            (line,) = axes.plot(sizes, [getattr(row, measure) for row in rows], "o-", markersize=4, label=literal(name))
            if measure != "coverage":
                axes.plot(
                    sizes,
                    [getattr(row, f"derived_{measure}") for row in rows],
                    "--",
                    color=line.get_color(),
                    linewidth=1,
                )
        if measure == "mse":
            axes.set_yscale("log")
        else:
            axes.axhline(study.level if measure == "coverage" else 0, color=_GREY, linewidth=1, zorder=0)
        axes.set(xscale="log", xlabel="n", title=f"{measures[measure]}: {_label(study.targets[j])}")
        axes.set_xticks(sizes, map(str, sizes))
        axes.set_xticks([], minor=True)
    if any(np.isfinite([row.derived_bias, row.derived_mse]).any() for row in study.rows):
        panels[0].plot([], "--", color=_GREY, linewidth=1, label="Derived")
    panels[0].legend(frameon=False)
    return saved(figure, path)
