"""Sums over a lattice, for many rows at once.

Terms are added in blocks that double, until probes far beyond show that nothing is left. A tail that falls like a
power of x is extrapolated from the blocks.
"""

import numpy as np

from symstat.numerics.nodes import NOTHING, Scaled, Terms, nothing

_PROBES = 2.0 ** np.arange(0, 25)  # multiples of the number of terms summed so far
_POWER_LAW = 2**14  # terms to sum before extrapolating
_WORK = 2**23  # terms in a block, over all rows


def add_up(terms: Terms, low: np.ndarray, high: np.ndarray, step: float, alone: bool) -> Scaled:
    """Each row's sum over low, low + step, ..., high, or nan. One that is not `alone` is part of a multiple sum."""
    open_below = low == -np.inf
    if not open_below.any():
        return _one_way(terms, low, (high - low) / step, step, alone)
    start = np.where(open_below, np.where(high == np.inf, 0.0, high), low)
    downwards = _one_way(terms, start - step, np.where(open_below, np.inf, -1.0), -step, alone)
    return downwards.plus(_one_way(terms, start, (high - start) / step, step, alone))


def _one_way(terms: Terms, start: np.ndarray, steps: np.ndarray, step: float, alone: bool) -> Scaled:
    last = np.where(start == np.inf, -1.0, np.floor(steps + 1e-9))
    total = nothing(len(start))
    total.sum[np.isnan(last)] = np.nan
    row = np.flatnonzero(last >= 0)
    summed, reach = 0, 128 if alone else 32
    history: list[np.ndarray] = []
    while len(row):
        longest = last[row].max() + 1
        block = np.arange(summed, min(reach, longest))
        index = np.concatenate([block, reach * _PROBES]) if longest > reach else block
        sign, size = terms(row, start[row, None] + step * np.minimum(index, last[row, None]), np.zeros(len(index)))
        size = np.where(index <= last[row, None], size, -np.inf)
        near, far = size[:, : len(block)], size[:, len(block) :] + np.log(index[len(block) :])
        scale = np.maximum(near.max(axis=1), NOTHING)
        sizes = np.exp(near - scale[:, None])
        values = np.where(sizes == 0, 0.0, np.broadcast_to(sign, size.shape)[:, : len(block)] * sizes)
        added = Scaled(*(part[row] for part in total)).plus(Scaled(values.sum(axis=1), sizes.sum(axis=1), scale))
        total.sum[row], total.mass[row], total.scale[row] = added
        if longest <= reach:
            break
        # The block's own last terms count as probes, in case every far one falls on a zero of the summand.
        left = np.fmax(np.fmax.reduce(far, axis=1), near[:, -4:].max(axis=1))
        settled = (left < added.scale - 36) | (last[row] < reach) | np.isnan(added.sum)
        if reach >= _POWER_LAW:
            settled |= left == -np.inf
        history.append(total.value)
        if reach >= _POWER_LAW:
            for i in np.flatnonzero(~settled & (last[row] == np.inf) & _falls_like_a_power(far)):
                limit = _limit([partial[row[i]] for partial in history])
                if not np.isnan(limit) or reach >= 8 * _POWER_LAW:
                    total.sum[row[i]], settled[i] = limit * np.exp(-added.scale[i]), True
            diverging = ~settled & (last[row] == np.inf) & (far[:, -1] > far[:, -2] - 1e-3)
            total.sum[row[diverging]], settled = np.nan, settled | diverging
        row, summed, reach = row[~settled], reach, 2 * reach
        if len(row) * summed > _WORK or (not alone and summed > _POWER_LAW):
            total.sum[row] = np.nan
            break
    return total


def _falls_like_a_power(far: np.ndarray) -> np.ndarray:
    """Whether x times the term falls by about the same factor at each doubling."""
    falls = -np.diff(far[:, :16], axis=1)
    return (falls.min(axis=1) > 0.02) & (np.ptp(falls, axis=1) < 0.3)


def _limit(partial_sums: list[float]) -> float:
    """Wynn's epsilon algorithm, which removes errors of the form N^-s log^k N from sums of N = 2^j terms."""
    earlier, column = np.zeros(len(partial_sums) + 1), np.array(partial_sums)
    estimates = [column[-2:]]
    for order in range(1, len(partial_sums) - 1):
        earlier, column = column, earlier[1:-1] + 1 / np.diff(column)
        if order % 2 == 0 and np.isfinite(column[-2:]).all():
            estimates.append(column[-2:])
    doubts = [(abs(new[1] - new[0]), new[1]) for new in estimates]
    doubt, limit = min(doubts)
    return limit if doubt <= 1e-8 * abs(limit) else np.nan
