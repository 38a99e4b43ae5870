"""Whether someone's formula is a result: compared by value, so that any equivalent form is right."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
import sympy as sp

from symstat.core import statistics as st
from symstat.core.errors import SymstatError
from symstat.core.notation import Math, equal
from symstat.core.step import Step, say
from symstat.numerics.accurate import accurate
from symstat.results.claims import read_claim, without_label
from symstat.results.derivation import Derivation
from symstat.results.equivalence import same_information
from symstat.results.numeric import Numeric, expressions
from symstat.results.substitution import as_number
from symstat.results.trials import Trial, trials
from symstat.results.verdict import Verdict
from symstat.results.views import board_of, statement

_ENOUGH, _FEWEST = 24, 4
_DECIMAL = re.compile(r"-?[0-9]*\.[0-9]+")
_ANSWERS = {"true": True, "yes": True, "false": False, "no": False}


def check(d: Derivation, claim: Any) -> Verdict:
    if d.status == "undecided":
        raise SymstatError(f"{d.title} is undecided, so there is nothing to check a claim against")
    return replace(_verdict(d, claim), board=board_of(d), title=f"{d.title}: a claim checked")


def _verdict(d: Derivation, claim: Any) -> Verdict:
    if d.status == "nonexistent":
        return Verdict(False, (say("Wrong: there is no such quantity, so no formula gives it."), *d.steps))
    if isinstance(d.value, bool):
        answer = claim if isinstance(claim, bool) else _ANSWERS.get(str(claim).strip().lower())
        if answer is None:
            raise SymstatError(f"{d.title} is a yes-or-no question: claim yes or no")
        sentence = "Right." if answer == d.value else f"Wrong: the answer is {'yes' if d.value else 'no'}."
        return Verdict(answer == d.value, (say(sentence),), claimed=answer, actual=d.value)
    claim = without_label(d, claim)
    places, formulas = read_claim(d, claim)
    if d.up_to_bijection:
        return same_information(d, formulas)
    compared = 0
    for trial, actual, claimed in _comparisons(d, places, formulas):
        if not _same(d, trial, actual, claimed):
            if _rounds_to(d, claim, actual):
                return Verdict(True, (say("Right, to the digits given. Before rounding,", *statement(d), result=True),))
            verdict = _refuted(d, trial, formulas, actual, claimed)
            return replace(verdict, steps=(*verdict.steps, *_near_miss(d, places, formulas)))
        if (compared := compared + 1) == _ENOUGH:
            break
    if compared < _FEWEST:
        raise SymstatError(f"{d.title} has a value at too few of the points tried to check a claim")
    constant = not (d.numeric.needed or d.numeric.needs_sample or any(f.free_symbols for f in formulas))
    agrees = "Right." if constant else "Right: it agrees with the result at all {count} points tried."
    right = say(agrees, count=str(compared))
    return Verdict(True, (right, say("It holds for {c}.", c=d.conditions)) if d.conditions else (right,))


def _comparisons(d: Derivation, places: list[int] | None, formulas: list[sp.Expr]) -> Iterator[tuple[Trial, Any, Any]]:
    by_cases = any(formula.has(sp.Piecewise, st.Indicator) for formula in formulas)
    everything = [*formulas, *expressions((d.value if d.solver is None else None, d.numeric.testable))]
    for trial in trials(d.inputs, everything, on_support=not by_cases):
        try:
            if not d.numeric.holds(trial.values, trial.sample):
                continue
            actual = d.numeric.at(trial.values, trial.sample)
        except SymstatError:  # such as a sample whose likelihood has no maximum
            continue
        actual = actual.ravel() if places is None else np.ravel(actual.reshape(len(d.numeric.keys), -1)[places])
        claimed = accurate(formulas, trial.values, trial.sample)
        if len(claimed) != len(actual):
            raise SymstatError(f"the claim has {len(claimed)} parts, and {d.title} has {len(actual)}")
        if np.isfinite(actual).all():
            yield trial, actual, claimed


def _same(d: Derivation, trial: Trial, actual: np.ndarray, claimed: np.ndarray) -> bool:
    relative, absolute = (1e-9, 1e-200) if d.status == "closed" and d.solver is None else (1e-6, 1e-12)
    if np.allclose(claimed, actual, rtol=relative, atol=absolute):
        return True
    if d.objective is None or len(claimed) != len(d.numeric.keys) or d.inputs.declaration is None:
        return False
    # Where the maximum is not unique, any point that attains it is right.
    return math.isclose(_height(d, trial, actual), _height(d, trial, claimed), rel_tol=1e-13, abs_tol=1e-13)


def _rounds_to(d: Derivation, claim: Any, actual: np.ndarray) -> bool:
    """Whether the claim is a decimal of two digits or more, and the result a constant that rounds to it."""
    written = str(claim).strip()
    if d.numeric.needed or d.numeric.needs_sample or actual.size != 1 or not _DECIMAL.fullmatch(written):
        return False
    _, digits, exponent = Decimal(written).as_tuple()
    return len(digits) > 1 and abs(float(written) - actual.item()) <= 0.5000001 * 10.0 ** int(exponent)


def _near_miss(d: Derivation, places: list[int] | None, formulas: list[sp.Expr]) -> Iterator[Step]:
    """Books differ on whether information is per observation, and on whether a log-likelihood keeps its constants."""
    model = d.inputs.declaration
    if model is None or d.solver is not None:
        return
    if not d.inputs.data and model.size not in d.inputs.symbols and any(f.has(model.size) for f in formulas):
        each = list(islice(_comparisons(d, places, [f / model.size for f in formulas]), _ENOUGH))
        if each and all(_same(d, *compared) for compared in each):
            yield say("The claim is {n} times this result, which is for one observation.", n=model.size)
    elif d.inputs.data and isinstance(d.value, sp.Expr) and (params := [p for p in model.params if d.value.has(p)]):
        slopes = [[e.diff(p) for p in params] for e in (*formulas, d.value)]
        each = list(islice(_comparisons(d, places, formulas), _FEWEST))
        pairs = (accurate(slopes, trial.values, trial.sample) for trial, _, _ in each)
        if each and all(np.allclose(claimed, actual, rtol=1e-9, atol=0) for claimed, actual in pairs):
            yield say("The claim differs from it only by a term that is free of the parameters.")


def _height(d: Derivation, trial: Trial, estimates: np.ndarray) -> float:
    values = trial.values | dict(zip(d.numeric.keys, map(np.asarray, estimates), strict=True))
    inputs = replace(d.inputs, symbols=(*d.numeric.keys, *d.inputs.symbols))
    return float(Numeric(d.title, d.objective, inputs).at(values, trial.sample))


def _refuted(d: Derivation, trial: Trial, formulas: list[sp.Expr], actual: Any, claimed: Any) -> Verdict:
    used = {s for e in (*formulas, *expressions(d.value)) for s in e.free_symbols} - set(
        d.numeric.keys if d.solver else ()
    )
    used |= set(d.numeric.needed)
    point: dict[sp.Symbol, Any] = {s: float(v) for s, v in trial.values.items() if s in used}
    point |= {s: column.tolist() for s, column in (trial.sample.columns.items() if trial.sample else ())}
    where = tuple(equal(s, _shown(v)) for s, v in point.items())
    shape = d.value.shape if isinstance(d.value, sp.MatrixBase) else None
    sentence = "Wrong. At {where}, the claim" if where else "Wrong. The claim"
    gives = " gives {claimed}" if np.isfinite(claimed).all() else " has no finite value"
    steps: list[Step] = [
        say(
            sentence + gives + ", and the result is {actual}.",
            where=where,
            claimed=_shown(claimed, shape),
            actual=_shown(actual, shape),
        )
    ]
    if d.status == "closed":
        steps.append(say("The right formula is", *statement(d), result=True))
    one = len(actual) == 1
    named = {s.name: v for s, v in point.items()}
    return Verdict(False, tuple(steps), named, claimed.item() if one else claimed, actual.item() if one else actual)


def _shown(values: Any, shape: tuple[int, int] | None = None) -> Math:
    numbers = tuple(map(as_number, np.ravel(values)))
    if shape:
        return sp.ImmutableMatrix(*shape, numbers)
    return numbers[0] if len(numbers) == 1 else sp.Tuple(*numbers)
