"""The likelihood straight from the declared pieces: the second opinion on everything built from the decomposition."""

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.domain import Range
from symstat.core.statistics import Indicator
from symstat.likelihood.trials import Values
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate

_ROUNDING = 1e-12


def direct_log_densities(model: Declaration, point: Values) -> np.ndarray:
    """log f at points that give every symbol a value. A moving end belongs to the support."""
    result = np.array(-np.inf)
    for piece in model.pieces:
        on_piece = evaluate(Indicator(sp.And(*(c for r in piece.region for c in _limits(r, model)))), point)
        result = np.where(on_piece > 0, evaluate(sp.log(piece.density, evaluate=False), point), result)
    return result


def _limits(r: Range, model: Declaration) -> list[sp.Basic]:
    limits = []
    for limit in r.inequalities:
        if limit.rhs.free_symbols & set(model.params):
            above = limit.rel_op[0] == ">"
            room = _ROUNDING * (1 + abs(r.symbol))
            limit = (sp.Ge if above else sp.Le)(r.symbol, limit.rhs + (-room if above else room), evaluate=False)
        limits.append(limit)
    if r.discrete and r.step != 1 and not r.is_point:
        limits.append(sp.Eq(sp.Mod(r.symbol - (r.high if r.low.is_infinite else r.low), r.step), 0, evaluate=False))
    return limits


def direct_log_likelihood(model: Declaration, values: Values, sample: Sample) -> np.ndarray:
    point = {s: np.asarray(v)[..., None] for s, v in values.items()} | dict(sample.columns)
    each = direct_log_densities(model, point)
    with np.errstate(invalid="ignore"):
        return np.broadcast_to(each, np.broadcast_shapes(each.shape, sample.shape)).sum(axis=-1)


def mostly_agree(ours: np.ndarray, direct: np.ndarray, tolerance: float) -> bool:
    """Rounding spoils the unexpanded density at a few extreme trials, but a wrong formula fails at most."""
    usable = np.isfinite(direct)
    close = np.isclose(ours, direct, rtol=tolerance, atol=tolerance)
    return bool(usable.any() and close[usable].mean() > 0.85)
