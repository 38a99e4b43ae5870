"""Resamples and jackknife samples of the data, a batch at a time."""

from collections.abc import Callable

import numpy as np

from symstat.core.errors import DataError
from symstat.fitting.runs import batch_sizes
from symstat.numerics.data import Sample

# From a batch of samples to a row of numbers for each.
Statistic = Callable[[Sample], np.ndarray]

_LEAVE_ONE_OUT = 1500  # rows; beyond, the jackknife leaves out random groups
_GROUPS = 200
_BLOCK = 32768  # values at a time, to stay in the cache


def require_counts(sample: Sample) -> None:
    if sample.weights is not None and (sample.weights % 1).any():
        raise DataError("the bootstrap needs weights that are whole numbers of observations")
    if sample.size < 2:
        raise DataError("the bootstrap needs at least two observations")


def resampled(sample: Sample, count: int, rng: np.random.Generator) -> Sample:
    """Whole rows are drawn, so that an observation keeps its covariates and its censoring."""
    if sample.weights is not None:
        counts = rng.multinomial(int(sample.size), sample.weights / sample.size, count)
        return Sample(sample.columns, counts.astype(float))
    rows = rng.integers(sample.shape[-1], size=(count, sample.shape[-1]))
    return Sample({s: column.take(rows) for s, column in sample.columns.items()})


def reweighted(sample: Sample, count: int, rng: np.random.Generator) -> Sample:
    """Resamples as counts of the original rows, so that a function of a row is computed once for them all."""
    width = sample.shape[-1]
    if sample.weights is not None:
        return resampled(sample, count, rng)
    counts = np.empty((count, width), dtype=np.int16)
    for block in np.array_split(counts, min(count, counts.size // _BLOCK + 1)):
        rows = rng.integers(width, size=block.shape, dtype=np.uint16 if width < 2**16 else np.int64)
        rows = rows + width * np.arange(len(block))[:, None]
        block[:] = np.bincount(rows.ravel(), minlength=block.size).reshape(block.shape)
    return Sample(sample.columns, counts)


def acceleration(sample: Sample, statistic: Statistic) -> np.ndarray:
    """Efron's a: a sixth of the skewness of the statistic's linear part, by the jackknife."""
    width = sample.shape[-1]
    weights = np.ones(width) if sample.weights is None else sample.weights
    rng, parts, done = np.random.default_rng(0), [], 0
    for count in batch_sizes(width if width <= _LEAVE_ONE_OUT else _GROUPS, width):
        if width <= _LEAVE_ONE_OUT:
            removed = np.eye(count, width, done)
        else:
            removed = rng.binomial(weights.astype(int), 1 / _GROUPS, (count, width)).astype(float)
        parts.append(statistic(Sample(sample.columns, np.maximum(weights - removed, 0))))
        done += count
    values = np.concatenate(parts)
    times = (weights if width <= _LEAVE_ONE_OUT else np.ones(_GROUPS))[:, None] * np.isfinite(values)
    values = np.nan_to_num(values)
    influence = (times * values).sum(axis=0) / times.sum(axis=0) - values
    spread = (times * influence**2).sum(axis=0)
    return (times * influence**3).sum(axis=0) / (6 * np.where(spread > 0, spread, np.inf) ** 1.5)
