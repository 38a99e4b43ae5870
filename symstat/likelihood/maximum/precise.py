"""The same climb in high precision, for a likelihood whose terms cancel: a gamma law fitted far from zero, say."""

from typing import Any

import numpy as np
import sympy as sp

from symstat.likelihood.maximum.newton import Peaks, climb
from symstat.likelihood.maximum.objective import Objective, touches_data
from symstat.likelihood.maximum.replicates import Replicates, Values
from symstat.likelihood.maximum.space import Space
from symstat.numerics.precise import unrounded

# The most distinct observations worth the time, by whether every iteration reads them and whether floats failed.
_AFFORDABLE = {(True, False): 500, (True, True): 3000, (False, False): 20_000, (False, True): 2_000_000}


class _Precise(Replicates):
    dtype = object
    epsilon = 1e-40
    iterations = 50

    def evaluate(self, formulas: tuple[sp.Expr, ...], values: Values) -> list[Any]:
        if not formulas:
            return []
        points = np.broadcast(*values.values())
        rows = [unrounded(formulas, dict(zip(values, point, strict=True))) for point in points]
        return list(np.array(rows, dtype=object).T.reshape(len(formulas), *points.shape))


def refined(space: Space, peak: Peaks) -> Peaks:
    """One row's climb, carried on without rounding if that takes no more than seconds."""
    data = space.data.only(peak.owner).tallied()
    if data.width > _AFFORDABLE[touches_data(data.model, False), bool(peak.error[0] > 1e-6)]:
        return peak
    objective = Objective(_Precise(data.model, data.columns, data.weights, data.known), separated=False)
    new = climb(objective, Space(data, space.held), np.zeros(1, dtype=int), peak.theta, peak.free)
    new.owner = peak.owner
    return new if np.isfinite(new.value[0]) else peak
