"""Seeded parameters and samples on which a result is tried before it is returned.

The samples lie in the support but are not drawn from the model: an estimator must be right for any data.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Range
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate

Values = dict[sp.Symbol, np.ndarray]

_REPLICATES = 96
_SIZE = 11


def spread(r: Range, values: Mapping[sp.Symbol, np.ndarray], position: np.ndarray) -> np.ndarray:
    """Map the real line into the range, in increasing order. Zero goes to an ordinary value."""
    low, high = evaluate(r.low, values), evaluate(r.high, values)
    step = 0.0 if r.step is None else float(r.step)
    if r.low.is_infinite and r.high.is_infinite:
        point = 2 * np.sinh(position)
        return np.round(point / step) * step if step else point
    if r.low.is_infinite or r.high.is_infinite:
        gap = np.exp(np.clip(position, -30, 30))
        gap = step * np.floor(2 * np.minimum(gap, 15 + gap**0.25)) if step else gap
        return high - gap if r.low.is_infinite else low + gap
    offset = (high - low + step) / (1 + np.exp(-1.5 * np.clip(position, -15, 15)))
    return low + (np.floor(offset / step) * step if step else offset)


def draw_parameters(
    model: Declaration, known: Values, shape: tuple[int, ...], rng: np.random.Generator, width: float | np.ndarray = 0.7
) -> Values:
    values = dict(known)
    for r in model.domain:
        if r.symbol in model.params:
            values[r.symbol] = spread(r, values, width * rng.standard_normal(shape))
    return values


def draw_known(model: Declaration, shape: tuple[int, ...], rng: np.random.Generator) -> Values:
    values: Values = {}
    for r in model.domain:
        if r.symbol in model.known:
            position = 0.6 * rng.standard_normal(shape)
            # A count of 0 or 1 often makes a family degenerate.
            values[r.symbol] = spread(r, values, 0.5 + abs(position) if r.discrete else position)
    return values


def draw_observations(model: Declaration, values: Values, positions: np.ndarray, choice: np.ndarray) -> Values:
    """Points of the support. `positions` has a row for each variable and covariate; `choice` picks the pieces."""
    rows = iter(positions)
    point = dict(values)
    for r in model.domain:
        if r.symbol in model.covariates:
            point[r.symbol] = spread(r, point, np.clip(next(rows), -1.5, 1.5))
    position = dict(zip(model.variables, rows, strict=True))
    columns: Values = {v: np.zeros(choice.shape) for v in model.variables}
    for index, piece in enumerate(model.pieces):
        for r in piece.region:
            point[r.symbol] = spread(r, point, position[r.symbol])
            columns[r.symbol] = np.where(choice == index, point[r.symbol], columns[r.symbol])
    return columns | {z: point[z] for z in model.covariates}


def width_of(model: Declaration) -> int:
    """How many numbers one observation holds."""
    return len(model.variables) + len(model.covariates)


@dataclass(frozen=True)
class Trials:
    """Replicates along the first axis: known constants, parameters that the data allow, and a sample."""

    values: Values
    sample: Sample

    @property
    def observations(self) -> Values:
        """Every observation as a point of its own, beside its replicate's values."""
        return {s: v[:, None] for s, v in self.values.items()} | dict(self.sample.columns)

    def __call__(self, e: sp.Basic, values: Mapping[sp.Symbol, np.ndarray] | None = None) -> np.ndarray:
        """The expression's value in each replicate."""
        result = evaluate(e, {**self.values, **(values or {})}, self.sample)
        return np.broadcast_to(result, np.broadcast_shapes(result.shape, (_REPLICATES,)))


def _trials(model: Declaration, tied: bool = False, far: bool = False) -> Trials:
    rng = np.random.default_rng(tied)
    size = _SIZE if model.size.is_Symbol else min(int(model.size), 10 * _SIZE)
    values = draw_parameters(model, draw_known(model, (_REPLICATES,), rng), (_REPLICATES,), rng)
    shape = (width_of(model), _REPLICATES, 1 if tied else size)
    centres = rng.standard_normal((*shape[:2], 1)) * rng.choice([0.4, 1.2], (*shape[:2], 1))
    centres[len(model.covariates) :] *= 1 + tied
    centres[: len(model.covariates)] *= 0.2
    positions = centres + rng.standard_normal(shape) * rng.choice([0.3, 0.7, 1.2], (*shape[:2], 1))
    if far:
        positions[: len(model.covariates)] *= 2
        positions[len(model.covariates) :] += rng.uniform(-7, 7, (len(model.variables), _REPLICATES, 1))
    shares = rng.dirichlet([1.5 if p.region[0].is_point else 3 for p in model.pieces], _REPLICATES).cumsum(axis=1)
    choice = (rng.random((*shape[1:], 1)) > shares[:, None, :-1]).sum(axis=-1)
    columns = draw_observations(model, {s: v[:, None] for s, v in values.items()}, positions, choice)
    columns = {s: np.broadcast_to(column, (_REPLICATES, size)) for s, column in columns.items()}
    if model.size.is_Symbol:
        values[model.size] = np.full(_REPLICATES, float(size))
    return Trials(values, Sample(columns))


@remembered
def trials(model: Declaration) -> Trials:
    """Samples that differ in location, spread and balance."""
    return _trials(model)


@remembered
def tied_trials(model: Declaration) -> Trials:
    """Samples in which all the observations are equal."""
    return _trials(model, tied=True)


@remembered
def far_trials(model: Declaration) -> Trials:
    """Samples a thousand times further from ordinary values, or nearer to an end, where a formula may change branch."""
    return _trials(model, far=True)


@remembered
def grid(model: Declaration) -> tuple[Values, Values]:
    """Many parameter values, and many points of the support, for one value of the known constants."""
    rng = np.random.default_rng(2)
    count = 48 + 8 * len(model.pieces)
    known = draw_known(model, (), rng)
    params = draw_parameters(model, known, (count,), rng)
    positions = rng.standard_normal((width_of(model), count))
    return params, known | draw_observations(model, params, positions, np.arange(count) % len(model.pieces))


def inside(ranges: Iterable[Range], values: Values, margin: float = 0.0) -> np.ndarray:
    """Where the values are finite, on their lattices, and more than this relative margin from the ends."""
    result = np.array(True)
    with np.errstate(all="ignore"):
        for r in ranges:
            value = values[r.symbol]
            result = result & np.isfinite(value)
            room = (-1e-9 if r.discrete else margin) * (1 + abs(value))
            result = result & (value - evaluate(r.low, values) > room) & (evaluate(r.high, values) - value > room)
            if r.step is not None:
                result = result & ((value - (0 if r.low.is_infinite else evaluate(r.low, values))) % float(r.step) == 0)
    return result
