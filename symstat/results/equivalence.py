"""Whether two statistics are one-to-one functions of each other: whether they tell the same samples apart."""

from collections.abc import Iterator
from itertools import combinations_with_replacement, islice, product
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.notation import equal
from symstat.core.step import say
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.numerics.membership import in_support
from symstat.results.derivation import Derivation
from symstat.results.numeric import expressions
from symstat.results.substitution import as_number
from symstat.results.trials import Trial, trials
from symstat.results.verdict import Verdict

_LOSES = "the claim takes one value and the result takes two, so the claim loses information."
_KEEPS = "the result takes one value and the claim takes two, so the claim is not minimal."


def same_information(d: Derivation, claim: list[sp.Expr]) -> Verdict:
    model, result = d.inputs.declaration, expressions(d.value)
    assert model is not None
    correct = say("A right statistic is", tuple(result), result=True)
    if held := sorted(s.name for e in claim for s in e.free_symbols if s in model.params):
        return Verdict(False, (say("Wrong: a statistic cannot depend on {name}.", name=model.names[held[0]]), correct))
    tried = list(islice(trials(d.inputs, [*claim, *result]), 6))
    for samples in _grids(model, tried):
        ours, theirs = (_ties(_values(model, statistic, tried[0], samples)) for statistic in (result, claim))
        for differ, why in ((theirs & ~ours, _LOSES), (ours & ~theirs, _KEEPS)):
            if differ.any():
                pair = [{s: c[i].tolist() for s, c in samples.columns.items()} for i in np.argwhere(differ)[0]]
                first, second = (_written(columns) for columns in pair)
                step = say("Wrong. On {first} and on {second}, " + why, first=first, second=second)
                return Verdict(False, (step, correct), {s.name: [pair[0][s], pair[1][s]] for s in pair[0]})
    # Rounding can spoil the slopes at one sample, so a refutation takes two.
    faults = [_local_fault(model, result, claim, trial) for trial in tried[2::3] if not model.discrete]
    if faults and all(faults) and (sample := tried[2].sample):
        columns = {s: c.tolist() for s, c in sample.columns.items()}
        step = say(f"Wrong. On {{first}} and on some samples close to it, {faults[0]}", first=_written(columns))
        return Verdict(False, (step, correct), {s.name: c for s, c in columns.items()})
    return Verdict(True, (say("Right: on all the samples tried, it is a one-to-one function of the result."),))


def _written(columns: dict[Any, list[float]]) -> tuple:
    return tuple(equal(s, sp.Tuple(*map(as_number, column))) for s, column in columns.items())


def _grids(model: Declaration, tried: list[Trial]) -> Iterator[Sample]:
    """Every small sample from a few evenly spaced values, among which sums and products often tie."""
    known = {s: v for s, v in tried[0].values.items() if s in model.known}
    whole = np.array([1, 2, 3, -1, -2, 0, 4, 5, 6, 7, 8])
    drawn = np.concatenate([t.sample.columns[model.x] for t in tried if t.sample is not None])
    line = np.concatenate([whole, drawn] if model.discrete else [whole, whole / 8, drawn])
    rows = np.array(list(product(list(dict.fromkeys(line))[:24], repeat=len(model.variables))))
    nudges = (0,) if model.discrete else (-1e-6, 1e-6)
    for nudge in nudges:
        rows = rows[in_support(model, known | dict(zip(model.variables, rows.T + nudge, strict=True)))]
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:8]] if len(model.variables) > 1 else rows[:8]
    for size in (2, 3, 5) if model.size.is_Symbol and len(rows) else (int(model.size),) * bool(len(rows)):
        every = (
            product(range(len(rows)), repeat=size)
            if size < 4
            else combinations_with_replacement(range(len(rows)), size)
        )
        chosen = rows[np.array(list(islice(every, 800)))]
        columns = dict(zip(model.variables, np.moveaxis(chosen, -1, 0), strict=True))
        assert tried[-1].sample is not None
        for z in model.covariates:
            columns[z] = np.broadcast_to(np.resize(tried[-1].sample.columns[z], size), chosen.shape[:2])
        yield Sample(columns)


def _values(model: Declaration, statistic: list[sp.Basic], trial: Trial, samples: Sample) -> np.ndarray:
    """A row for each sample."""
    values = evaluate(statistic, trial.values | {model.size: samples.size}, samples)
    return np.broadcast_to(values, samples.shape[:1] + values.shape[-1:])


def _ties(values: np.ndarray) -> np.ndarray:
    """For each pair of samples, whether the statistic is the same on both."""
    ties = np.ones((len(values), len(values)), dtype=bool)
    for column in values.T:
        ties &= np.isclose(column[:, None], column, rtol=1e-11, atol=1e-13, equal_nan=True)
    return ties


def _local_fault(model: Declaration, result: list[sp.Basic], claim: list[sp.Expr], trial: Trial) -> str | None:
    """Statistics that tell the same samples apart have gradients that span the same space."""
    ours, theirs = _slopes(model, result, trial), _slopes(model, claim, trial)
    both = _rank(np.vstack([ours, theirs]))
    return _LOSES if _rank(theirs) < both else _KEEPS if _rank(ours) < both else None


def _slopes(model: Declaration, statistic: list[sp.Basic], trial: Trial) -> np.ndarray:
    """The gradient of each part of the statistic in the observations, scaled to length 1."""
    assert trial.sample is not None
    data = np.array([trial.sample.columns[v] for v in model.variables])
    moves = (1e-6 * np.eye(data.size).reshape(-1, *data.shape)) * np.where(data == 0, 1.0, abs(data))
    moved = dict(zip(model.variables, np.moveaxis(np.concatenate([data + moves, data - moves]), 1, 0), strict=True))
    up, down = np.split(_values(model, statistic, trial, Sample({**trial.sample.columns, **moved})), 2)
    with np.errstate(all="ignore"):
        return np.nan_to_num(((up - down) / np.linalg.norm(up - down, axis=0)).T)


def _rank(slopes: np.ndarray) -> int:
    return int(np.linalg.matrix_rank(slopes, tol=1e-6))
