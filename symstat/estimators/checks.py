"""Second opinions on results about statistics, by seeded simulation from the declared density alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Point
from symstat.core.errors import SymstatError
from symstat.core.statistics import Indicator
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.numerics.sampling import draw

_DRAWS = 40_000
_SMALL_SIZES = (5, 6, 9, 12, 19, 40)
_LARGE_SIZES = (2000, 2001, 50_000)
_STANDARD_ERRORS = 6  # a false alarm once in 500 million, for a mean that is normal
_TAIL = 60
_UNSEEN = 20  # an event that is due this often is missed as rarely


@dataclass(frozen=True)
class Simulation:
    """Replicate samples, drawn at one point."""

    point: Point
    sample: Sample

    def __call__(self, e: sp.Basic) -> np.ndarray:
        """The expression's value in each replicate."""
        return evaluate(e, self.point, self.sample)


@remembered
def _simulate(model: Declaration, items: tuple[tuple[sp.Symbol, float], ...], size: int) -> Simulation | None:
    point, rng = dict(items), np.random.default_rng(size)
    shape = (max(_DRAWS // (size * len(model.variables) ** 2), 20), size)
    if not model.pieces:
        return _any_law(model, point, shape, rng)
    design = {z: np.array([row[z] for row in islice(model.domain.points(2), size)]) for z in model.covariates}
    point = {s: value for s, value in point.items() if s not in design}
    try:
        return Simulation(point, draw(model, point | design, shape, rng))
    except SymstatError:  # the sampler declines a law that floating point cannot resolve
        return None


def _any_law(model: Declaration, point: Point, shape: tuple[int, int], rng: np.random.Generator) -> Simulation:
    """A skewed law on a few values stands in for an unspecified one."""
    values = rng.exponential(size=5)
    moments = [values.mean(), *(((values - values.mean()) ** k).mean() for k in range(2, len(model.params) + 1))]
    return Simulation(
        point | dict(zip(model.params, moments, strict=True)), Sample({model.x: rng.choice(values, shape)})
    )


def _points(model: Declaration) -> Iterator[Point]:
    """Test points, and then points far from the lower ends, where conditions such as α > 6 hold."""
    yield from islice(model.domain.points(), 12)
    for reach, point in enumerate(islice(model.domain.points(seed=1), 24)):
        free = {r.symbol for r in model.domain if r.high == sp.oo} - {s for r in model.domain for s in r.depends_on}
        yield point | {s: point[s] + reach for s in model.params if s in free}


def simulations(
    model: Declaration, conditions: Iterable[sp.Basic], wanted: Iterable[int] = _SMALL_SIZES
) -> Iterator[Simulation]:
    """Simulations at a few points that meet the conditions, with sample sizes of both parities."""
    conditions, n = tuple(conditions), model.size
    sizes = list(wanted) if n.is_Symbol else [int(n)]
    for point in _points(model):
        at = [point | ({n: float(size)} if n.is_Symbol else {}) for size in sizes]
        index = next((i for i, p in enumerate(at) if all(evaluate(c, p) for c in conditions)), None)
        if index is None:
            continue
        size = sizes.pop(index) if len(sizes) > index + 1 else sizes[index]
        if size <= _LARGE_SIZES[-1] and (simulation := _simulate(model, tuple(at[index].items()), size)):
            yield simulation


def is_centred(differences: np.ndarray, scale: float = 0.0, jumps: bool = False) -> bool | None:
    """Whether these could have mean zero. None if they cannot tell.

    Where a few values carry most of the sum of squares the tails are heavy, a standard error means little, and the
    limit widens in step with their share. With `jumps`, an event too rare to have been seen may add about one.
    """
    if np.isnan(differences).any():
        return False
    if not np.isfinite(differences).all() or np.abs(differences).max() > 1e150:
        return None
    mean = differences.mean()
    if abs(mean) <= 1e-9 * scale:
        return True
    squares = (differences - mean) ** 2
    if np.ptp(differences) <= 1e-12 * abs(mean):
        return False if differences.size == 1 else None
    share = squares.max() / squares.sum()
    if abs(differences.sum()) > (_STANDARD_ERRORS + 150 * share) * np.sqrt(squares.sum()) + _UNSEEN * jumps:
        return None if _has_no_variance(differences) else False
    return True if share < 0.1 else None


def _has_no_variance(values: np.ndarray) -> bool:
    """Whether Hill's estimate of the tail index is below 2: then most of a mean may lie beyond any sample."""
    sizes = np.abs(values - np.median(values))
    least, *largest = np.sort(sizes)[-_TAIL:]
    return bool(least > 1e-9 * largest[-1] and np.log(np.array(largest) / least).mean() > 1 / 2)


def holds_up(verdicts: Iterable[bool | None]) -> bool:
    """No trial refutes the claim, of two that can tell or of five in all."""
    passed = 0
    for verdict in islice(verdicts, 5):
        passed += bool(verdict)
        if verdict is False or passed == 2:
            return passed == 2
    return True


def averages_to(model: Declaration, statistic: sp.Expr, value: sp.Expr, conditions: Iterable[sp.Basic]) -> bool:
    """Whether simulation at a small n agrees that the statistic has this mean."""

    def verdict(simulation: Simulation) -> bool | None:
        claimed = float(np.ravel(simulation(value))[0])  # every replicate has the same covariates
        return is_centred(simulation(statistic) - claimed, abs(claimed), model.discrete or statistic.has(Indicator))

    return holds_up(map(verdict, simulations(model, conditions)))


def settles_at(model: Declaration, statistic: sp.Expr, value: sp.Expr, conditions: Iterable[sp.Basic]) -> bool:
    """Whether the statistic is near this limit in large samples, at one point or more: convergence may be slow."""

    def is_near(simulation: Simulation) -> bool:
        values, claimed = simulation(statistic), float(simulation(value))
        if not np.isfinite(values).all() or not np.isfinite(claimed):
            return bool(np.isfinite(values).any() or not np.isfinite(claimed))
        return bool(abs(np.median(values) - claimed) <= 3 * np.ptp(values) + 0.02 * abs(claimed) + 0.01)

    return _somewhere(map(is_near, simulations(model, conditions, _LARGE_SIZES)))


def follows(model: Declaration, statistic: sp.Expr, linear: sp.Expr, conditions: Iterable[sp.Basic]) -> bool:
    """Whether in large samples the statistic moves with its linear approximation, at one point or more."""

    def is_close(simulation: Simulation) -> bool:
        values, approximation = simulation(statistic), simulation(linear)
        left, whole = (np.median(np.abs(e - np.median(e))) for e in (values - approximation, approximation))
        return not left > 0.3 * whole

    return _somewhere(map(is_close, simulations(model, conditions, _LARGE_SIZES)))


def _somewhere(verdicts: Iterable[bool]) -> bool:
    tried = False
    for verdict in islice(verdicts, 4):
        if verdict:
            return True
        tried = True
    return not tried
