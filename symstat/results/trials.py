"""Seeded points and small samples at which to compare a claim with a result."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.domain import Domain, Point, Range
from symstat.core.errors import SymstatError
from symstat.core.statistics import SampleStatistic
from symstat.core.symbols import Observed
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.numerics.membership import in_range, in_support
from symstat.numerics.sampling import draw
from symstat.results.inputs import Inputs

_TURNS = 160
_STRETCHES = (1, 1, 1, 0.1, 5, 1, 25, 0.02)  # the first trials are the homely ones, since they become the examples


@dataclass(frozen=True)
class Trial:
    values: dict[sp.Symbol, Any]
    sample: Sample | None


def trials(inputs: Inputs, formulas: list[sp.Basic], on_support: bool = True, fewest: int = 3) -> Iterator[Trial]:
    """The argument of a CDF is drawn from the law itself or, without `on_support`, half the time from anywhere."""
    domain = inputs.domain.covering(*inputs.symbols, *formulas)
    statistics = [s for e in formulas for s in e.atoms(SampleStatistic)]
    observed = sorted({x for s in statistics for x in s.atoms(Observed)}, key=str)
    for turn in range(_TURNS):
        try:
            trial = _trial(inputs, domain, observed, turn, on_support or turn % 2 == 1, fewest)
        except SymstatError:  # the law is too extreme to draw from
            continue
        yield trial


def _trial(inputs: Inputs, domain: Domain, observed: list[Observed], turn: int, on_support: bool, fewest: int) -> Trial:
    model, rng, sample = inputs.declaration, random.Random(turn), None
    point: Point = {}
    for r in domain:
        point[r.symbol] = _drawn(r, point, rng, _STRETCHES[turn % len(_STRETCHES)], turn)
    if observed or inputs.data:
        size = model.size if model else inputs.names.get("n", sp.Integer(5))
        if size.is_Symbol:
            point[size] = float(fewest + turn % 6)
        sample = _sample(model, observed, domain, point, int(point.get(size, size)), rng)
        point = {s: v for s, v in point.items() if s not in sample.columns}
    if model and on_support:
        for x in (s for s in inputs.symbols if s.name == model.x.name):
            point[x] = float(_sample(model, [], domain, point, 1, rng).columns[model.x][0])
    return Trial({s: np.asarray(v) for s, v in point.items()}, sample)


def _drawn(r: Range, point: Point, rng: random.Random, stretch: float, turn: int) -> float:
    """The range's own test value, moved towards or away from an end, and rounded to read well."""
    value = r.draw(point, rng, round_number=turn % 4 == 0, side=rng.choice((1, -1)))
    low, high = (float(evaluate(end, point)) for end in (r.low, r.high))
    ends = [end for end in (low, high) if math.isfinite(end)]
    if rng.random() < 0.7 and (len(ends) < 2 or stretch < 1):
        anchor = rng.choice(ends) if ends else 0.0
        step = float(r.step or 0)
        value = anchor + (step * round((value - anchor) * stretch / step) if step else (value - anchor) * stretch)
    rounded = float(f"{value:.2g}")
    return rounded if not r.discrete and in_range(r, point | {r.symbol: rounded}) else value


def _sample(
    model: Declaration | None,
    observed: list[Observed],
    domain: Domain,
    point: Point,
    size: int,
    rng: random.Random,
) -> Sample:
    fixed = model.covariates if model else observed
    design = {z: np.array([_drawn(domain[z], point, rng, 1, 1) for _ in range(size)]) for z in fixed}
    design |= {z: np.array([point[z]]) for z in fixed if size == 1 and z in point}
    if model is None:
        return Sample(design)
    columns = design | {**draw(model, {**point, **design}, (size,), np.random.default_rng(rng.getrandbits(32))).columns}
    if model.discrete:
        return Sample(columns)
    rounded = {s: np.array([float(f"{v:.3g}") for v in column]) for s, column in columns.items()}
    distinct = len(set(rounded[model.x].tolist())) == size
    return Sample(rounded if distinct and in_support(model, {**point, **rounded}).all() else columns)
