"""Seeded points and small samples at which to compare a claim with a result."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.domain import Domain, Point, Range
from symstat.core.statistics import SampleStatistic
from symstat.core.symbols import Observed
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.numerics.membership import in_range, in_support
from symstat.numerics.sampling import draw
from symstat.results.inputs import Inputs

_STRETCHES = (1, 1, 1, 0.1, 5, 1, 25, 0.02)  # the first trials are the homely ones, since they become the examples


@dataclass(frozen=True)
class Trial:
    values: dict[sp.Symbol, Any]
    sample: Sample | None


def trials(inputs: Inputs, formulas: list[sp.Basic], on_support: bool = True) -> Iterator[Trial]:
    """Endless trials. The argument of a CDF is drawn from the law itself, and otherwise half the time from anywhere."""
    model, rng, generator = inputs.declaration, random.Random(0), np.random.default_rng(0)
    domain = inputs.domain.covering(*inputs.symbols, *formulas)
    statistics = [s for e in formulas for s in e.atoms(SampleStatistic)]
    for turn in count():
        point: Point = {}
        for r in domain:
            point[r.symbol] = _drawn(r, point, rng, _STRETCHES[turn % len(_STRETCHES)], turn)
        size = model.size if model else inputs.names.get("n", sp.Integer(5))
        if size.is_Symbol and (statistics or inputs.data):
            point[size] = float(3 + turn % 6)
        sample = None
        if statistics or inputs.data:
            observed = sorted({x for s in statistics for x in s.atoms(Observed)}, key=str)
            sample = _sample(model, observed, domain, point, int(point.get(size, size)), rng, generator)
            point = {s: v for s, v in point.items() if s not in sample.columns}
        if model and (on_support or turn % 2):
            for x in (s for s in inputs.symbols if s.name == model.x.name):
                point[x] = float(_sample(model, [], domain, point, 1, rng, generator).columns[model.x][0])
        yield Trial({s: np.asarray(v) for s, v in point.items()}, sample)


def _drawn(r: Range, point: Point, rng: random.Random, stretch: float, turn: int) -> float:
    """The range's own test value, moved towards or away from an end, and rounded to read well."""
    value = r.draw(point, rng, round_number=turn % 4 == 0)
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
    generator: np.random.Generator,
) -> Sample:
    fixed = model.covariates if model else observed
    design = {z: np.array([_drawn(domain[z], point, rng, 1, 1) for _ in range(size)]) for z in fixed}
    if model is None:
        return Sample(design)
    columns = design | {**draw(model, {**point, **design}, (size,), generator).columns}
    if model.discrete:
        return Sample(columns)
    rounded = {s: np.array([float(f"{v:.3g}") for v in column]) for s, column in columns.items()}
    distinct = len(set(rounded[model.x])) == size
    return Sample(rounded if distinct and in_support(model, {**point, **rounded}).all() else columns)
