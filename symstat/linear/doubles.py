"""Least squares in double precision. It declines whatever it cannot get right."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from symstat.linear.design import Block, Design
from symstat.linear.solution import Arithmetic, Solution, combine, cross_totals, orthogonalise, spread_out

_CHUNK = 8192
# What is left of a column, in squares, must be this share of its size, or rounding the data would show in the fit.
_LEAST_SHARE = 1e-10
_LARGEST_WHOLE = 16
# One pass over the data loses a digit of the standard errors for each power of ten in the inflation.
ONE_PASS_INFLATION = 1e3


def solve_in_doubles(design: Design, most_inflation: float) -> Solution | None:
    """Cholesky on centred columns, refined from the data. `most_inflation` bounds each variance inflation factor."""
    with np.errstate(all="ignore"):
        columns = _Centred(design)
        gram, sizes, scales = columns.gram()
        if not np.isfinite(gram).all() or ((sizes > 0) & (sizes < 1e-200)).any():
            return None
        last = len(gram) - 1
        floors = np.maximum(scales / most_inflation, _LEAST_SHARE * sizes)
        result = orthogonalise(gram, lambda j, square, _: j < last and square > floors[j])
        if (result.inverse_diagonal() * floors > 1).any():
            return None
        kept = result.kept
        null = [columns.null_vector(result.rows[j, :-1]) for j in sorted(set(range(last)) - set(kept))]
        if any(vector is None for vector in null):
            return None
        rows, squares = result.rows[[*kept, last]], result.squares[kept]
        if (result.inverse_diagonal() * scales > ONE_PASS_INFLATION).any():
            again = orthogonalise(columns.gram_of(rows), lambda *_: True)
            rows, squares, rss = again.rows @ rows, again.squares[:-1], again.squares[-1]
        else:
            gradient, rss = columns.misfit(rows[-1])
            rows[-1] -= (rows[:-1] @ gradient / squares) @ rows[:-1]
        if not rss > _LEAST_SHARE * sizes[-1]:
            return None
    basis, slopes = rows[:-1, :-1], -rows[-1, :-1]
    gains = (basis @ gram[-1, :-1]) ** 2 / squares
    solution = Solution(design, Arithmetic(), columns.counts, columns.centres, basis, squares, kept, slopes, gains, rss)
    return replace(solution, null=np.array(null)) if null else solution


class _Centred:
    """The blocks and then y. Those of one column are centred within groups; factors are left sparse."""

    def __init__(self, design: Design) -> None:
        self.design, self.groups = design, design.groups
        self.blocks = [*design.blocks, design.outcome]
        self.values = [design.rows.floats(block.value) for block in self.blocks]
        self.weights = None if design.weight is None else design.rows.floats(design.weight)
        self.starts = np.cumsum([0, *(block.width for block in self.blocks)])
        self.dense = [i for i, block in enumerate(self.blocks) if block.column is None]
        self.sparse = [i for i, block in enumerate(self.blocks) if block.column is not None]
        self.counts = self.totals(Block(1), np.broadcast_to(1.0, len(design.rows)))[:, 0]
        self.centres = np.hstack([self.means(b, v) for b, v in zip(self.blocks, self.values, strict=True)])

    def weighted(self, values: np.ndarray) -> np.ndarray:
        return values if self.weights is None else values * self.weights

    def totals(self, block: Block, values: np.ndarray) -> np.ndarray:
        if self.groups.column is None and block.column is None:
            return np.full((self.groups.width, 1), self.weighted(values).sum())
        if not self.groups.width:
            return np.zeros((0, block.width))
        return cross_totals(self.groups, block, self.weighted(values), np.bincount)

    def means(self, block: Block, values: np.ndarray) -> np.ndarray:
        means = self.totals(block, values) / self.counts[:, None]
        if block.column is None and self.groups.column is not None:
            # bincount adds in order, so its error grows with n.
            means += self.totals(block, values - means[self.groups.column, 0]) / self.counts[:, None]
        return means

    def centre(self, means: np.ndarray, rows: slice = slice(None)) -> Any:
        if self.groups.column is None:
            return means[0] if len(means) else 0.0
        return means[self.groups.column[rows]]

    def chunks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The centred dense columns, a few rows at a time, so that they stay in the cache."""
        size, means = len(self.design.rows), self.centres.T[self.starts[self.dense]]
        buffer = np.empty((len(self.dense), min(size, _CHUNK)))
        for start in range(0, size, _CHUNK):
            rows, chunk = slice(start, start + _CHUNK), buffer[:, : min(_CHUNK, size - start)]
            for out, mean, i in zip(chunk, means, self.dense, strict=True):
                np.subtract(self.values[i][rows], self.centre(mean, rows), out=out)
            yield rows, chunk

    def gram(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Products within groups; each column's uncentred square; and the square that its rounding scales with."""
        gram = np.zeros((self.starts[-1], self.starts[-1]))
        dense = self.starts[self.dense]
        gram[np.ix_(dense, dense)] = sum(
            (chunk if self.weights is None else chunk * self.weights[rows]) @ chunk.T for rows, chunk in self.chunks()
        )
        for j in range(len(self.blocks)) if self.sparse else ():
            values = self.values[j] - (self.centre(self.centres[:, self.starts[j]]) if j in self.dense else 0)
            for i in self.sparse:
                part = cross_totals(self.blocks[i], self.blocks[j], self.weighted(self.values[i] * values), np.bincount)
                gram[self.span(i), self.span(j)], gram[self.span(j), self.span(i)] = part, part.T
        scales = gram.diagonal().copy()
        sparse = np.setdiff1d(np.arange(len(gram)), dense)
        gram[np.ix_(sparse, sparse)] -= (self.centres[:, sparse].T * self.counts) @ self.centres[:, sparse]
        return gram, gram.diagonal() + self.counts @ self.centres**2, scales

    def gram_of(self, basis: np.ndarray) -> np.ndarray:
        """Products of these combinations of the columns. They are nearly orthogonal, so nothing cancels."""
        gram, step = np.zeros((len(basis), len(basis))), _CHUNK // 8
        for start in range(0, len(self.design.rows), step):
            rows = slice(start, start + step)
            pairs = zip(self.blocks, self.values, strict=True)
            columns = np.hstack([spread_out(block.take(rows), values[rows]) for block, values in pairs])
            rotated = (columns - self.centre(self.centres, rows)) @ basis.T
            if self.weights is not None:
                rotated *= np.sqrt(self.weights[rows, None])
            gram += rotated.T @ rotated
        return gram

    def span(self, i: int) -> slice:
        return slice(self.starts[i], self.starts[i + 1])

    def misfit(self, signed: np.ndarray) -> tuple[np.ndarray, float]:
        """X'We and e'We, from the data themselves, where e is this combination of the columns and y."""
        gradient, dense = np.zeros(len(signed)), self.starts[self.dense]
        sparse = np.setdiff1d(np.arange(len(signed)), dense)
        residuals = np.zeros(len(self.design.rows))
        if self.sparse:
            blocks, values = [self.blocks[i] for i in self.sparse], [self.values[i] for i in self.sparse]
            residuals += combine(blocks, values, signed[sparse]) - self.centre(self.centres[:, sparse] @ signed[sparse])
        for rows, chunk in self.chunks():
            residuals[rows] += signed[dense] @ chunk
            gradient[dense] += chunk @ (residuals[rows] * (1.0 if self.weights is None else self.weights[rows]))
        weighted = self.weighted(residuals)
        for i in self.sparse:
            totals = cross_totals(self.blocks[i], Block(1), self.values[i] * weighted, np.bincount)
            gradient[self.span(i)] = totals[:, 0]
        return gradient, float(weighted @ residuals)

    def null_vector(self, combination: np.ndarray) -> np.ndarray | None:
        """The dependence, if it has small whole coefficients and holds in every row: an empty cell, a nested factor."""
        whole = np.rint(combination)
        if not np.abs(whole).max() <= _LARGEST_WHOLE:
            return None
        total = combine(self.blocks[:-1], self.values[:-1], whole)
        levels = np.zeros(self.groups.width)
        if self.groups.column is None:
            levels[:] = total[0]
        else:
            levels[self.groups.column] = total
        return self.design.coefficients(-levels, whole) if (total == self.centre(levels)).all() else None
