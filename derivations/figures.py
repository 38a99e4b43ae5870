"""The courses' own figures. Every curve is a derived result's `numeric`, and every histogram a seeded sample."""

import numpy as np
from matplotlib.figure import Figure

import symstat as ss

BARS = "#b8cbe0"


def _panels(count: int) -> tuple[Figure, list]:
    figure = Figure(figsize=(3.4 * count + 0.6, 2.5), layout="constrained")
    panels = list(figure.subplots(1, count, squeeze=False)[0])
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def sampling_laws(model: ss.Model, statistic: str, label: str, sizes: list[int], upto: float, **truth: float) -> Figure:
    """Simulated values of a statistic under its exact density, for each sample size."""
    figure, panels = _panels(len(sizes))
    density = model.estimator(statistic).distribution()
    grid = np.linspace(upto / 400, upto, 400)
    for panel, n in zip(panels, sizes, strict=True):
        estimates = [model.mle().numeric(sample) for sample in model.sample((1500, n), seed=n, **truth)]
        panel.hist(np.ravel(estimates), np.linspace(0, upto, 50), weights=np.full(1500, 49 / upto / 1500), color=BARS)
        panel.plot(grid, density.numeric(n, *truth.values(), grid), color="C0")
        panel.axvline(*truth.values(), color="black", linestyle="--", linewidth=0.8)
        panel.set(xlabel=label, title=f"$n = {n}$", yticks=[])
    return figure


def likelihood_curves(model: ss.Model, samples: list, grid: np.ndarray, label: str) -> Figure:
    """The log-likelihood, less its maximum, for each sample."""
    figure, (panel,) = _panels(1)
    for sample in samples:
        top = model.fit(sample).loglik
        panel.plot(grid, model.loglik().numeric(sample, grid) - top, label=f"$n = {len(sample)}$")
    panel.set(xlabel=label, ylabel="log-likelihood less its maximum", ylim=(-6, 0.3))
    panel.legend(frameon=False)
    return figure


def likelihood_with_a_jump(model: ss.Model, sample: np.ndarray, label: str) -> Figure:
    """The likelihood of an end point, which is zero until it passes the data."""
    figure, (panel,) = _panels(1)
    (end,) = model.fit(sample).estimates.values()
    grid = np.linspace(end, 1.8 * end, 200)
    panel.plot([0, end], [0, 0], grid, np.exp(model.loglik().numeric(sample, grid)), color="C0")
    panel.plot(sample, np.zeros_like(sample), "|", color="black", markersize=12)
    panel.set(xlabel=label, ylabel="likelihood", yticks=[])
    return figure


def risks(model: ss.Model, statistics: dict[str, str], **truth: float) -> Figure:
    """Each estimator's mean squared error against the sample size."""
    figure, (panel,) = _panels(1)
    sizes = np.arange(2, 41)
    for label, statistic in statistics.items():
        panel.semilogy(sizes, model.estimator(statistic).mse().numeric(sizes, **truth), label=label)
    panel.set(xlabel="$n$", ylabel="mean squared error")
    panel.legend(frameon=False)
    return figure
