"""Values that are right where the printed formula, taken literally in floats, is not."""

import math
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.statistics import OrderStatistics
from symstat.numerics.data import BLOCK, Sample
from symstat.numerics.evaluate import Values, gathered
from symstat.numerics.nodes import rows_of
from symstat.numerics.precise import precise_value
from symstat.numerics.rounding import Bounded
from symstat.numerics.stable import stabilised

_TOLERANCE = 1e-11
_MANY = 64


def accurate(e: Any, values: Values | None = None, sample: Sample | None = None, wanted: Any = True) -> Any:
    """As `evaluate`, with each value whose error bound is too wide done again in high precision.

    Only elements where `wanted` is true are repaired.
    """
    arrays = {s: np.asarray(v, dtype=float) for s, v in (values or {}).items()}
    with np.errstate(all="ignore"):
        walk = Bounded(arrays, sample)  # the parts of a result share their statistics
        return gathered(lambda part: _accurate(part, walk, wanted), e)


def _accurate(e: sp.Basic, walk: Bounded, wanted: Any) -> Any:
    values, sample = {s: walk.values[s] for s in e.free_symbols if s in walk.values}, walk.sample
    shape = np.broadcast_shapes(*(v.shape for v in values.values()))
    size = math.prod(shape)
    form = stabilised(e) if size > _MANY else e
    if sample is None and size > BLOCK:
        flat = {s: np.broadcast_to(v, shape).ravel() if v.ndim else v for s, v in values.items()}
        value: Any = np.empty(size)
        doubtful: Any = np.empty(size, dtype=bool)
        for block in (slice(i, i + BLOCK) for i in range(0, size, BLOCK)):
            value[block], doubtful[block] = _in_floats(form, Bounded(rows_of(flat, block)))
        value, doubtful = value.reshape(shape), doubtful.reshape(shape)
    else:
        value, doubtful = _in_floats(form, walk if sample else Bounded(values))
    if not doubtful.any() or e.has(OrderStatistics) or (sample is not None and e.free_symbols & sample.columns.keys()):
        return value
    for v in values.values():
        wanted = wanted & ~np.isnan(v)
    return _repaired(e, values, sample, *np.broadcast_arrays(value, doubtful & wanted))


def _in_floats(e: sp.Basic, walk: Bounded) -> tuple[Any, Any]:
    with np.errstate(over="call", under="call", call=walk.notice):
        value = walk(e)
    if value.dtype == bool or e.is_Atom:
        return value, np.False_
    return value, ~((walk.error(e) <= _TOLERANCE * abs(value) + 1e-300) & np.isfinite(value))


def _repaired(e: sp.Expr, values: Values, sample: Sample | None, value: Any, doubtful: Any) -> Any:
    shape = np.broadcast_shapes(value.shape, sample.shape[:-1] if sample else (), *(v.shape for v in values.values()))
    value, doubtful = np.broadcast_to(value, shape).copy(), np.broadcast_to(doubtful, shape)
    spread = {s: np.broadcast_to(v, shape) for s, v in values.items()}
    known: dict[tuple, float] = {}
    for index in map(tuple, np.argwhere(doubtful)):
        point = {s: float(v[index]) for s, v in spread.items()}
        key = index if sample is not None and len(sample.shape) > 1 else tuple(point.values())
        if key not in known:
            one = sample and sample.replicate(value.shape, index)
            # No precision is enough for 1 - erf(1000), while a rewritten form may be undefined where the first is not.
            found = (precise_value(form, point, one) for form in dict.fromkeys((stabilised(e), e)))
            known[key] = next((v for v in found if not math.isnan(v)), math.nan)
        if not (math.isnan(known[key]) and math.isinf(value[index])):  # a pole stays infinite
            value[index] = known[key]
    return value
