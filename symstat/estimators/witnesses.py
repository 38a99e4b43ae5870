"""Refute completeness: by an ancillary function of the statistic, or by one whose mean is always zero."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.notation import Notation, equal, expected
from symstat.core.statistics import OrderStatistics, SampleMax, SampleMedian, SampleMin, SampleProduct, SampleSum
from symstat.core.step import Step, say
from symstat.estimators.checks import Simulation, averages_to, simulations
from symstat.estimators.conditions import defined_for, merged
from symstat.estimators.forms import parts_of, shown
from symstat.estimators.means import mean_of
from symstat.estimators.terms import holds, products_of, relation_among, terms_of
from symstat.likelihood.decomposition import log_density
from symstat.likelihood.dependence import columns_of, combination
from symstat.likelihood.trials import grid
from symstat.numerics.evaluate import evaluate

_MOST_CANDIDATES = 20
_TRIAL_SIZE = 7.0
_SMALL_SIZES = (5, 4, 3, 2)


@dataclass(frozen=True)
class Refutation:
    steps: tuple[Step, ...]
    conditions: tuple[sp.Basic, ...]


def refutation(model: Declaration, statistics: tuple[sp.Expr, ...]) -> Refutation | None:
    if model.covariates or not statistics:
        return None
    if not isinstance(statistics[0], OrderStatistics):
        return _by_two_estimators(model, statistics, degrees=(1, 2, 3))
    term = statistics[0].term
    powers = [SampleSum(term**k) for k in (1, 2, 3, 4)]
    return _by_an_ancillary(model, term) or _by_two_estimators(model, powers, (1, 2)) or _by_a_wave(model)


def _by_two_estimators(model: Declaration, statistics: list | tuple, degrees: tuple[int, ...]) -> Refutation | None:
    """A linear relation among the means of products of the statistics, for all values of the parameters."""
    points = grid(model)[0] | ({model.size: np.asarray(_TRIAL_SIZE)} if model.size.is_Symbol else {})
    means: dict[sp.Expr, sp.Expr] = {sp.S.One: sp.S.One}
    for candidate in islice(products_of(statistics, degrees), _MOST_CANDIDATES):
        mean = mean_of(model, candidate)
        if not mean.closed or holds(sp.Tuple(*(merged(model, mean.conditions) or ())), model.params):
            continue
        table = columns_of([*means.values(), mean.value], points)
        weights = combination(table[:, :-1], table[:, -1])
        if weights is None:
            means[candidate] = mean.value
            continue
        sizes = np.abs(weights) * np.linalg.norm(table[:, :-1], axis=0)
        used = {s: m for (s, m), size in zip(means.items(), sizes, strict=True) if size > 1e-7 * sizes.max()}
        if found := _witnessed(model, used | {candidate: mean.value}):
            return found
    return None


def _witnessed(model: Declaration, means: dict[sp.Expr, sp.Expr]) -> Refutation | None:
    """The relation that numbers suggested, found exactly, if its function is not simply zero."""
    fractions = [sp.fraction(sp.together(mean)) for mean in means.values()]
    common = sp.lcm_list([below for _, below in fractions])
    weights = relation_among([above * sp.cancel(common / below) for above, below in fractions], model.params)
    if weights is None:
        return None
    witness = shown(sp.Add(*(w * s for w, s in zip(weights, means, strict=True))), model.size)

    def varies(size: int) -> bool:
        trials = islice(simulations(model, (), [size]), 2)
        return any(np.ptp(s(witness)) > 1e-7 * np.abs(s(list(means)[-1])).max() for s in trials)

    # In a sample that is too small for its degree, the function may be zero after all.
    idle = next((size for size in _SMALL_SIZES if not varies(size)), 1)
    needs = [c for s in means for c in mean_of(model, s).conditions]
    conditions = merged(model, [*needs, *[model.size > idle] * model.size.is_Symbol, *defined_for(model, witness)])
    if idle == _SMALL_SIZES[0] or conditions is None or not averages_to(model, witness, sp.S.Zero, conditions):
        return None
    lines = (equal(expected(s), mean) for s, mean in means.items() if s != 1)
    steps = (
        say("Whatever the parameters,", *lines),
        say("That gives a function of it which is not zero, but always has mean zero:", equal(expected(witness), 0)),
    )
    return Refutation(steps, conditions)


def _by_a_wave(model: Declaration) -> Refutation | None:
    """Where the parameters meet the data only in a power of a + b·y(x), the likelihood is a plane wave."""
    x, (piece, *others) = model.x, model.pieces
    conditions = merged(model, [model.size >= 3])
    if others or len(piece.region) > 1 or model.discrete or conditions is None:
        return None
    if piece.region[0].depends_on & set(model.params):
        return None
    terms = terms_of(parts_of(model, log_density(model)), [x])
    mixed = [part for part, c in terms.items() if part != 1 and holds(c * part, model.params)]
    if len(mixed) != 1 or not isinstance(mixed[0], sp.log):
        return None
    line = terms_of(mixed[0].args[0], [x])
    constant, (y, *more) = line.pop(sp.S.One, 0), line
    if (
        more
        or constant == 0
        or holds(y, model.params)
        or not all(isinstance(f, sp.exp | sp.log) for f in y.atoms(sp.Function))
    ):
        return None
    e, a, b = Notation("e_j", "eⱼ"), model.fresh("a", "c", "A"), model.fresh("b", "d", "B")
    wave = Notation(r"\sum_{j=0}^{#2} #0^{#2-j}\,#1^{j}\,e_j", "Σⱼ #0^(#2 − j) #1^j eⱼ", a, b, model.size)
    operator = Notation(
        r"\frac{\partial^2}{\partial e_1\,\partial e_3}-\frac{\partial^2}{\partial e_2^2}", "∂²/∂e₁∂e₃ − ∂²/∂e₂²"
    )
    steps = (
        say(
            "Write {e} for the elementary symmetric polynomials in the values of {y}. They fix the order statistics. "
            "With {a} and {b}, the parameters meet the data only through",
            equal(SampleProduct(a + b * y), wave),
            e=e,
            y=y,
            a=equal(a, constant),
            b=equal(b, line[y]),
            random=True,
        ),
        say(
            "The operator {d} sends every function of that sum to zero. Apply it to a smooth bump in the {e}, and "
            "divide by the rest of their density. Integration by parts shows that the result, which is bounded and "
            "not zero, always has mean zero.",
            d=operator,
            e=e,
        ),
    )
    return Refutation(steps, conditions)


def _by_an_ancillary(model: Declaration, term: sp.Expr) -> Refutation | None:
    """If the parameters only shift and scale x or log x, a ratio of spacings has a law that is free of them."""
    x = model.x
    if model.discrete or len(model.pieces) > 1 or len(model.variables) > 1:
        return None
    trials = list(islice(simulations(model, ()), 2))
    for y in (x, sp.log(x)) if x.is_positive else (x,):
        high, low = SampleMax(y), SampleMin(y)
        ancillaries = {
            "location": ((sp.S.One,), high - low, 2),
            "scale": ((y,), SampleMax(abs(y)) / SampleMin(abs(y)), 2),
            "location and scale": ((sp.S.One, y), (high - SampleMedian(y)) / (high - low), 3),
        }
        for kind, (motions, ancillary, least) in ancillaries.items():
            visible = term == x or (kind == "scale" and term in (abs(y), y**2))
            conditions = merged(model, [model.size >= least])
            if visible and trials and conditions is not None and all(_only_moves(model, y, motions, s) for s in trials):
                why = (
                    "The parameters change only the {kind} of {y}, so the law of {a} is free of them. It is not "
                    "constant, so a bounded function of it, less its mean, has mean zero without being zero."
                )
                return Refutation((say(why, kind=kind, y=y, a=ancillary, random=True),), conditions)
    return None


def _only_moves(model: Declaration, y: sp.Expr, motions: tuple[sp.Expr, ...], simulation: Simulation) -> bool:
    """Whether each parameter carries the law along a combination v of the motions of y: ∂f/∂θ = −∂(vf)/∂x."""
    x, log_f, (support,) = model.x, log_density(model), model.pieces[0].region
    point = {s: np.asarray(v) for s, v in simulation.point.items()} | {x: simulation.sample.columns[x].ravel()[:40]}
    speeds = [motion / y.diff(x) for motion in motions]
    for p in model.params:
        table = columns_of([*(-(v.diff(x) + v * log_f.diff(x)) for v in speeds), log_f.diff(p)], point)
        weights = combination(table[:, :-1], table[:, -1]) if len(table) > 20 else None
        if weights is None:
            return False
        for end in (end for end in (support.low, support.high) if not end.is_infinite):
            moved = sum(
                w * evaluate(v.xreplace({x: end}) if end != 0 else v.limit(x, 0), point)
                for w, v in zip(weights, speeds, strict=True)
            )
            if not np.isclose(moved, evaluate(end.diff(p), point), atol=1e-8):
                return False
    return True
