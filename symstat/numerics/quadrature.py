"""Integrals and sums over a region, numerically: the second opinion on the engine's results."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.domain import Range
from symstat.core.errors import SymstatError
from symstat.core.statistics import SampleStatistic
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import Values, Walk
from symstat.numerics.integrals import COARSE, FINE, MEDIUM, Rule, integrate
from symstat.numerics.nodes import NearEnds, Rows, Scaled, rows_of
from symstat.numerics.series import add_up

_ROWS = 512  # rows integrated at once, which bounds the memory
_NOISE = 1e-8
_TERMS = 2**20  # nodes times observations, likewise


def quadrature(integrand: sp.Expr, region: Sequence[Range], point: Values) -> float | None:
    """The integral or sum over the region, or None if it diverges or the digits are in doubt.

    The ends of each range may hold the variables of earlier ones. A range that is a point gives the value there.
    """
    with np.errstate(all="ignore"):
        total = _over(sp.S(integrand), tuple(region), {s: np.float64(v) for s, v in point.items()}, 1)
        value = float(total.value[0])
    if not np.isfinite(value):
        return None
    return 0.0 if abs(total.sum[0]) < 1e-14 * total.mass[0] else value


def agrees(a: Any, b: Any) -> bool:
    """Whether two routes gave the same finite numbers: the one tolerance of every self-check."""
    if a is None or b is None:
        return False
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        return False
    return bool((abs(a - b) <= 1e-6 * np.maximum(abs(a), abs(b)) + 1e-10).all())


def total_of(walk: Walk, e: sp.Basic) -> Scaled:
    """An `Integral` or `Sum` at the walk's values, which may be arrays; nan where it is in doubt."""
    if any(len(limit) != 3 for limit in e.limits):
        raise SymstatError("an integral with no limits has no numerical value")
    # Statistics and the outer limits become plain values, so that Σ up to floor(x) is done once for each floor.
    *inner, (variable, *ends) = e.limits
    named = {s: sp.Dummy() for s in e.atoms(SampleStatistic) if not s.free_symbols & set(e.variables)}
    low, high, step = sp.Dummy(), sp.Dummy(), sp.S.One if isinstance(e, sp.Sum) else None
    limits = ((variable, low, high), *reversed(inner))
    region = tuple(Range(v, start, end, step=step).substitute(named) for v, start, end in limits)
    integrand = e.function.xreplace(named)
    used = integrand.free_symbols.union(*(r.depends_on for r in region)) - set(e.variables)
    meaning = {dummy: s for s, dummy in named.items()} | dict(zip((low, high), ends, strict=True))
    given = {s: walk(meaning.get(s, s)) for s in used}
    shape = np.broadcast_shapes(*(v.shape for v in given.values()))
    rows = {s: np.broadcast_to(v, shape).ravel() if v.ndim else v for s, v in given.items()}
    count, back = math.prod(shape), np.arange(math.prod(shape))
    if len(varying := [s for s, v in rows.items() if v.ndim]) == 1:
        rows[varying[0]], back = np.unique(rows[varying[0]], return_inverse=True)
        count = len(rows[varying[0]])
    batch = _ROWS if len(region) == 1 else 1
    sample = walk.sample if integrand.has(SampleStatistic) else None
    if sample is not None and len(sample.shape) > 1:
        raise SymstatError("this integral takes one sample at a time")
    parts = [
        _over(integrand, region, rows_of(rows, slice(i, i + batch)), min(batch, count - i), sample, signed=True)
        for i in range(0, max(count, 1), batch)
    ]
    return Scaled(*(np.concatenate(column)[back].reshape(shape) for column in zip(*parts, strict=True)))


def _over(
    integrand: sp.Expr,
    region: tuple[Range, ...],
    rows: Rows,
    count: int,
    sample: Sample | None = None,
    *,
    signed: bool = False,
    rule: Rule | None = None,
    importance: np.ndarray | None = None,
) -> Scaled:
    """One total for each of `count` rows of values. With `signed`, an integral from right to left is negative."""
    r, inner = region[0], region[1:]
    rule = rule or (FINE, MEDIUM, COARSE)[min(len(inner), 2)]

    def terms(row: np.ndarray, nodes: np.ndarray, log_weight: Any, ends: tuple[Any, Any] | None = None) -> Any:
        values = rows_of(rows, (row, None)) | {r.symbol: nodes}
        if not inner:
            if sample is not None:
                sign, size = _with_a_sample(integrand, values, nodes.shape, sample)
            else:
                sign, size = (NearEnds(values, r.symbol, *ends) if ends else Walk(values)).signed_log(integrand)
            return sign, size + log_weight
        flat = {s: np.broadcast_to(v, nodes.shape).ravel() if v.ndim else v for s, v in values.items()}
        weight = np.broadcast_to(log_weight if importance is None else log_weight + importance[row, None], nodes.shape)
        total = _over(integrand, inner, flat, nodes.size, sample, signed=signed, rule=rule, importance=weight.ravel())
        # What is left of an inner total that cancels is noise, on which the outer one would never settle.
        size = total.scale + np.log(abs(total.sum) * ~(abs(total.sum) < _NOISE * total.mass))
        return np.sign(total.sum).reshape(nodes.shape), size.reshape(nodes.shape) + log_weight

    at = Walk(rows)
    low, high = at(r.low) + np.zeros(count), at(r.high) + np.zeros(count)
    if r.step is not None or (r.is_point and not signed):
        return add_up(terms, low, high, 1.0 if r.step is None else float(r.step), rule is FINE)
    backwards = high < low
    if backwards.any():
        low, high = (np.minimum(low, high), np.maximum(low, high)) if signed else (low, np.maximum(low, high))
    shape = (integrand, *(end for other in inner for end in (other.low, other.high)))
    total = integrate(terms, low, high, sp.Tuple(*shape), r.symbol, rows, rule, importance)
    return total._replace(sum=np.where(backwards, -total.sum, total.sum))


def _with_a_sample(integrand: sp.Expr, values: Rows, shape: tuple[int, ...], sample: Sample) -> np.ndarray:
    """The sign and logarithm of an integrand whose statistics hold the variable, as a likelihood does."""
    flat = {s: np.broadcast_to(v, shape).ravel() if v.ndim else v for s, v in values.items()}
    found, step = np.empty((2, math.prod(shape))), _TERMS // sample.shape[-1] + 1
    for block in (slice(i, i + step) for i in range(0, found.shape[1], step)):
        found[0, block], found[1, block] = Walk(rows_of(flat, block), sample).signed_log(integrand)
    return found.reshape(2, *shape)
