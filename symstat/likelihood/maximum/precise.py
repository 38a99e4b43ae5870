"""The same climb in high precision, for a likelihood whose terms cancel: a gamma law fitted far from zero, say."""

from typing import Any

import numpy as np
import sympy as sp

from symstat.likelihood.maximum.formulas import formulas, touches_data
from symstat.likelihood.maximum.newton import Peaks, climb
from symstat.likelihood.maximum.objective import Objective
from symstat.likelihood.maximum.replicates import Replicates, Values
from symstat.likelihood.maximum.space import Space
from symstat.numerics.precise import unrounded

# The most distinct observations worth the time: where floats failed, lost a few digits, or saw a level stretch.
_AFFORDABLE_IF_READ_ONCE = (2_000_000, 20_000, 20_000)
_AFFORDABLE = (3000, 300, 50)


class _Precise(Replicates):
    dtype = object
    epsilon = 1e-40

    @property
    def iterations(self) -> int:
        return 30 if self.width < 100 or not touches_data(self.model, False) else 8

    def evaluate(self, formulas: tuple[sp.Expr, ...], values: Values) -> list[Any]:
        if not formulas:
            return []
        points = np.broadcast(*values.values())
        rows = [unrounded(formulas, dict(zip(values, point, strict=True))) for point in points]
        return list(np.array(rows, dtype=object).T.reshape(len(formulas), *points.shape))


def refined(space: Space, peak: Peaks) -> Peaks:
    """One row's climb, carried on without rounding if that takes no more than seconds."""
    data = space.data.only(peak.owner).tallied()
    need = 2 if not peak.converged[0] and peak.gain[0] < 1e-8 else 1 if peak.error[0] < 1e-6 else 0
    differenced = formulas(data.model, False).strides
    if differenced or data.width > (_AFFORDABLE if touches_data(data.model, False) else _AFFORDABLE_IF_READ_ONCE)[need]:
        return peak
    objective = Objective(_Precise(data.model, data.columns, data.weights, data.known), separated=False)
    new = climb(objective, Space(data, space.held), np.zeros(1, dtype=int), peak.theta, peak.free)
    if new.converged[0] and not _curved(objective, new):
        new.converged[0], new.error[0] = False, np.inf
    new.owner, new.heading = peak.owner, peak.heading
    return new if np.isfinite(new.value[0]) else peak


def _curved(objective: Objective, peak: Peaks) -> bool:
    """Whether the likelihood falls as its curvature says. Along a level ridge that curvature is only rounding."""
    steps = 1e-5 * peak.root[0].T[peak.free[0]]
    fall = peak.value - objective.value(np.zeros(len(steps), dtype=int), peak.theta + steps)
    return bool(((fall > 1e-12) & (fall < 1e-8)).all())
