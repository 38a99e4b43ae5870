"""The parameters that the data allow, in coordinates that have no ends and no units.

A parameter with one end moves by the logarithm of its distance from it, and one with two ends by the log-odds.
"""

from collections.abc import Iterator

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration, remembered
from symstat.core.statistics import SampleStatistic
from symstat.likelihood.maximum.limits import limits
from symstat.likelihood.maximum.replicates import Replicates, rows_of

TINY = 1e-150  # the closest approach to an end at zero: the square of its reciprocal is still a float


@remembered
def _end_formulas(model: Declaration) -> tuple[dict[sp.Expr, sp.Dummy], dict[tuple[int, int], list[tuple]]]:
    """Names for the sample's extremes and, by parameter and side, each limit followed by its gradient."""
    found = limits(model)
    sides = {(j, k): ends[p] for j, p in enumerate(model.params) for k, ends in enumerate((found.lows, found.highs))}
    names = {e: sp.Dummy("extreme") for ends in sides.values() for end in ends for e in end.atoms(SampleStatistic)}
    named = {key: [end.xreplace(names) for end in ends] for key, ends in sides.items()}
    return names, {key: [(e, *(e.diff(p) for p in model.params)) for e in ends] for key, ends in named.items()}


class Space:
    """Parameters in `held` keep their values. Any other that is not free stays at its end, and moves with it."""

    def __init__(self, data: Replicates, held: frozenset[int] = frozenset()) -> None:
        model = data.model
        self.data, self.held = data, held
        names, formulas = _end_formulas(model)
        self.formulas = {key: list(ends) for key, ends in formulas.items()}
        # Where a < c is declared and c is held, c is an end for a.
        for (j, side), ends in formulas.items():
            for other in (end[0] for end in ends if j in held and end[0] in model.params):
                self.formulas[model.params.index(other), 1 - side].append(
                    (model.params[j], *[sp.S.Zero] * len(model.params))
                )
        self.constants = data.known | {name: data.statistic(e) for e, name in names.items()}
        self.order = [model.params.index(p) for p in limits(model).order]
        indices = range(len(model.params))
        self.has_low, self.has_high = (np.array([bool(self.formulas[j, k]) for j in indices]) for k in (0, 1))
        self.limited = self.has_low | self.has_high
        self.coupled = any(end[0].has(*model.params) for ends in self.formulas.values() for end in ends)
        if not self.coupled:
            everyone, anywhere = np.arange(data.count), np.zeros((data.count, len(indices)))
            self.fixed = [np.column_stack([self._end(j, k, everyone, anywhere)[0] for j in indices]) for k in (0, 1)]

    def holding(self, j: int) -> "Space":
        return Space(self.data, self.held | {j})

    def _end(self, j: int, side: int, owner: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """The limit that binds in each row, and under it the rows of its gradient."""
        best = np.zeros((theta.shape[1] + 1, len(owner)))
        best[0] = np.inf if side else -np.inf
        values = rows_of(self.constants, owner) | dict(zip(self.data.model.params, theta.T, strict=True))
        for formulas in self.formulas[j, side]:
            end = np.array(np.broadcast_arrays(owner, *self.data.evaluate(formulas, values))[1:], dtype=float)
            best = np.where(end[0] < best[0] if side else end[0] > best[0], end, best)
        return best

    def ends_of(self, j: int, owner: np.ndarray, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.coupled:
            return self._end(j, 0, owner, theta)[0], self._end(j, 1, owner, theta)[0]
        return self.fixed[0][owner, j], self.fixed[1][owner, j]

    def ends(self, owner: np.ndarray, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self.coupled:
            return self.fixed[0].take(owner, axis=0), self.fixed[1].take(owner, axis=0)
        lows, highs = zip(*(self.ends_of(j, owner, theta) for j in range(theta.shape[1])), strict=True)
        return np.column_stack(lows), np.column_stack(highs)

    def filling(self, owner: np.ndarray, theta: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Each parameter that is not held, with its ends, for the caller to set in `theta` before taking the next.

        What is set is then moved just inside its ends. A row in which that cannot be done becomes nan.
        """
        for j in self.order:
            low, high = self.ends_of(j, owner, theta)
            if j in self.held:
                theta[(theta[:, j] < low) | (theta[:, j] > high), j] = np.nan
                continue
            yield j, low, high
            if self.limited[j]:
                above, below = np.nextafter(low, np.inf) + TINY, np.nextafter(high, -np.inf) - TINY
                inside = np.minimum(np.maximum(theta[:, j], above), below)
                theta[:, j] = np.where(low <= high, inside, np.nan) if self.has_high[j] else inside

    def inside(self, owner: np.ndarray, theta: np.ndarray) -> np.ndarray:
        theta = theta.copy()
        for _ in self.filling(owner, theta):
            pass
        return theta

    def move(self, owner: np.ndarray, theta: np.ndarray, step: np.ndarray) -> np.ndarray:
        new = theta.copy()
        for j, low, high in self.filling(owner, new):
            old_low, old_high = self.ends_of(j, owner, theta) if self.coupled else (low, high)
            if self.has_low[j] and self.has_high[j]:
                below, above = (theta[:, j] - old_low) * np.exp(step[:, j]), old_high - theta[:, j]
                unit = (high - low) / (below + above)
                new[:, j] = np.where(below < above, low + below * unit, high - above * unit)
            elif self.has_low[j]:
                new[:, j] = low + (theta[:, j] - old_low) * np.exp(step[:, j])
            elif self.has_high[j]:
                new[:, j] = high - (old_high - theta[:, j]) * np.exp(-step[:, j])
            else:
                new[:, j] += step[:, j]
        return new

    def between(self, owner: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The step that moves one point to the other."""

        def coordinates(theta: np.ndarray) -> np.ndarray:
            low, high = self.ends(owner, theta)
            odds = np.where(self.has_low, theta - low, 1) / np.where(self.has_high, high - theta, 1)
            return np.where(self.limited, np.log(odds), theta)

        return np.nan_to_num(coordinates(end) - coordinates(start), posinf=0, neginf=0)

    def _shape(self, owner: np.ndarray, theta: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each parameter's slope in its own coordinate, and how much of a move in its lower end it follows."""
        low, high = self.ends(owner, theta)
        from_low = 1 / (theta - low)
        slope = np.where(self.limited, 1 / (from_low + 1 / (high - theta)), 1)
        return np.where(free, slope, 0), from_low * slope

    def jacobian(self, owner: np.ndarray, theta: np.ndarray, free: np.ndarray) -> np.ndarray:
        slope, toward_low = self._shape(owner, theta, free)
        jacobian = slope[:, :, None] * np.eye(theta.shape[1])
        for j in self.order if self.coupled else ():
            if j not in self.held:
                low, high = (self._end(j, side, owner, theta)[1:] for side in (0, 1))
                carried = toward_low[:, j] * low + (1 - toward_low[:, j]) * high
                jacobian[:, j] += (carried.T[:, None, :] @ jacobian)[:, 0]
        return jacobian

    def pull_back(
        self,
        owner: np.ndarray,
        theta: np.ndarray,
        free: np.ndarray,
        gradient: np.ndarray,
        hessian: np.ndarray,
        noise: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The gradient, the negated Hessian and the gradient's noise in the coordinates. Those not free are inert."""
        slope, toward_low = self._shape(owner, theta, free)
        jacobian = self.jacobian(owner, theta, free) if self.coupled else None
        if not free.all():
            # Derivatives in a parameter that does not move need not exist.
            moves = free if jacobian is None else np.asarray(jacobian.any(axis=2))
            gradient, noise = np.where(moves, gradient, 0), np.where(moves, noise, 0)
            hessian = np.where(moves[:, :, None] & moves[:, None, :], hessian, 0)
        if jacobian is None:
            gradient, noise, curvature = gradient * slope, noise * slope, hessian * -slope[:, :, None] * slope[:, None]
        else:
            gradient, noise = (gradient[:, None] @ jacobian)[:, 0], (noise[:, None] @ np.abs(jacobian))[:, 0]
            curvature = -jacobian.transpose(0, 2, 1) @ hessian @ jacobian
        own = np.arange(theta.shape[1])
        curvature[:, own, own] -= np.where(free, gradient * (2 * toward_low - 1) * self.limited, -1)
        return gradient, curvature, noise
