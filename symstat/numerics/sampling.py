"""Random samples from a declared density, and from nothing else."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Range
from symstat.core.errors import SymstatError
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import Walk, evaluate
from symstat.numerics.sampling_table import Grid, tabulate

Values = dict[sp.Symbol, np.ndarray]
Shape = int | tuple[int, ...]
Sampler = Callable[[Shape, np.random.Generator], Sample]

_LAWS_AT_ONCE = 1024
_FEW_LAWS = 4


def draw(model: Declaration, point: Mapping[sp.Symbol, Any], shape: Shape, rng: np.random.Generator) -> Sample:
    """Independent observations, along the last axis of `shape`.

    `point` has a number for each parameter and known constant, and for each covariate a number or an array that
    broadcasts to `shape`.
    """
    return sampler(model, point)(shape, rng)


def sampler(model: Declaration, point: Mapping[sp.Symbol, Any]) -> Sampler:
    """`draw` with its set-up done once, for drawing again and again."""
    symbols = (*model.params, *model.known, *model.covariates, *([model.size] if model.size in point else []))
    given = {s: np.asarray(point[s], dtype=float) for s in symbols if s in point}
    values, law = _distinct(given)
    laws = int(law.max(initial=0)) + 1
    parts = [_Conditional(piece, 0, values, laws) for piece in model.pieces]
    chances = np.cumsum(_masses(parts), axis=0)

    def sample(shape: Shape, rng: np.random.Generator) -> Sample:
        rows = np.broadcast_to(law, shape).ravel()
        if len(parts) == 1:
            drawn = parts[0].draw(rows, rng)
        else:
            drawn = np.empty((len(model.variables), len(rows)))
            chosen = (rng.random(len(rows)) * chances[-1, rows] >= chances[:-1, rows]).sum(axis=0)
            for i, part in enumerate(parts):
                drawn[:, chosen == i] = part.draw(rows[chosen == i], rng)
        columns = {r.symbol: x.reshape(shape) for r, x in zip(model.pieces[0].region, drawn, strict=True)}
        covariates = {z: np.broadcast_to(given[z], shape) for z in model.covariates if z in given}
        return Sample({x: columns[x] for x in model.variables} | covariates)

    return sample


class GridLaw:
    """The law of a model's one variable at one point, on the grids that it is drawn from."""

    def __init__(self, model: Declaration, point: Mapping[sp.Symbol, float]) -> None:
        values = {s: np.asarray(value, dtype=float) for s, value in point.items()}
        self.parts = [_Conditional(piece, 0, values, 1) for piece in model.pieces]
        masses = _masses(self.parts)[:, 0]
        self.shares = masses / masses.sum()

    def cdf(self, x: np.ndarray) -> np.ndarray:
        total = np.zeros(np.shape(x))
        for part, share in zip(self.parts, self.shares, strict=True):
            t = x if part.range.step is None else np.floor((x - part.origin) / float(part.range.step) + 1e-9) + 1
            total += share * part.kept[0].below(t) if share else 0
        return total

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        """Exact for a discrete law, and close enough to draw for a continuous one."""
        edges = np.unique(
            np.concatenate([part.place(np.zeros(1, dtype=int), part.kept[0].left) for part in self.parts])
        )
        if all(part.range.discrete for part in self.parts):
            return edges[np.minimum(np.searchsorted(self.cdf(edges), levels), len(edges) - 1)]
        return np.interp(levels, self.cdf(edges), edges)


def _masses(parts: list["_Conditional"]) -> np.ndarray:
    """Of each piece under each law. That they add up to 1 shows that the grids have missed nothing."""
    with np.errstate(over="ignore"):
        masses = np.exp([part.log_mass() for part in parts])
    if not np.all(np.abs(masses.sum(axis=0) - 1) < 5e-3):
        raise SymstatError("the law at these values is too narrow, too wide or too degenerate to tabulate in floats")
    return masses


def _distinct(given: Values) -> tuple[Values, np.ndarray]:
    """The distinct settings of the symbols, each of which is a law, and the law at each position."""
    varying = [s for s, value in given.items() if value.ndim]
    if not varying:
        return given, np.zeros((), dtype=int)
    arrays = np.broadcast_arrays(*(given[s] for s in varying))
    if len(arrays) == 1:
        settings, law = np.unique(arrays[0], return_inverse=True)
    else:
        settings, law = np.unique([a.ravel() for a in arrays], axis=1, return_inverse=True)
    return given | dict(zip(varying, np.atleast_2d(settings), strict=True)), law.reshape(arrays[0].shape)


def _take(values: Values, rows: np.ndarray | slice) -> Values:
    return {s: value[rows] if value.ndim else value for s, value in values.items()}


class _Conditional:
    """The laws of a piece's variables from `depth` on, one for each setting of the earlier symbols."""

    def __init__(self, piece: Piece, depth: int, values: Values, laws: int) -> None:
        self.piece, self.depth, self.values, self.laws = piece, depth, values, laws
        self.range: Range = piece.region[depth]
        self.last = depth == len(piece.region) - 1
        self.low, self.high = (
            np.broadcast_to(np.asarray(evaluate(end, values), dtype=float), laws)
            for end in (self.range.low, self.range.high)
        )
        self.origin = np.where(np.isfinite(self.low), self.low, np.where(np.isfinite(self.high), self.high, 0))
        self.kept: dict[int, Grid] = {}

    def place(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        """Grids count the points of a lattice from its origin."""
        return t if self.range.step is None else self.origin[rows] + float(self.range.step) * t

    def _next(self, rows: np.ndarray, x: np.ndarray) -> "_Conditional":
        return _Conditional(self.piece, self.depth + 1, _take(self.values, rows) | {self.range.symbol: x}, len(x))

    def _log_density(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        x = self.place(rows, t)
        if not self.last:
            return self._next(rows, x).log_mass()
        walk = Walk(_take(self.values, rows) | {self.range.symbol: x})
        return np.broadcast_to(walk.signed_log(self.piece.density)[1], x.shape)

    def _grids(self) -> Iterator[tuple[int, Grid]]:
        for start in range(0, self.laws, _LAWS_AT_ONCE):
            grid = self.kept.get(start) or self._grid(start)
            if start < 8 * _LAWS_AT_ONCE:
                self.kept[start] = grid
            yield start, grid

    def _grid(self, start: int) -> Grid:
        block = slice(start, start + _LAWS_AT_ONCE)
        low, high = self.low[block], self.high[block]
        hints = np.column_stack(np.broadcast_arrays(np.zeros(len(low)), *_take(self.values, block).values()))
        if self.range.step is not None:
            origin, step = self.origin[block], float(self.range.step)
            low, high = np.round((low - origin) / step), np.floor((high - origin) / step + 1e-9)
            hints = (hints - origin[:, None]) / step
        tolerance = 1e-4 if self.laws > _FEW_LAWS else 1e-8 if self.last else 1e-5
        return tabulate(lambda r, t: self._log_density(r + start, t), low, high, hints, self.range.discrete, tolerance)

    def log_mass(self) -> np.ndarray:
        return np.concatenate([grid.log_mass for _, grid in self._grids()])

    def draw(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A row of draws for each variable, the i-th from law `rows[i]`."""
        if not len(rows):
            return np.empty((len(self.piece.region) - self.depth, 0))
        t = rng.random(len(rows))
        for start, grid in self._grids():
            inside = (rows >= start) & (rows < start + _LAWS_AT_ONCE) if self.laws > _LAWS_AT_ONCE else slice(None)
            t[inside] = grid.invert(rows[inside] - start, t[inside])
        x = self.place(rows, t)
        if self.last:
            return x[None]
        if not self.range.discrete:
            return np.vstack([x, self._next(rows, x).draw(np.arange(len(x)), rng)])
        settings, law = np.unique(rows + 1j * x, return_inverse=True)
        return np.vstack([x, self._next(settings.real.astype(int), settings.imag).draw(law, rng)])
