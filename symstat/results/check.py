"""Whether someone's formula is a result: compared by value, so that any equivalent form is right."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from symstat.core import statistics as st
from symstat.core.errors import SymstatError
from symstat.core.notation import Math, equal
from symstat.core.step import Step, say
from symstat.numerics.accurate import accurate
from symstat.results.derivation import Derivation
from symstat.results.equivalence import same_information
from symstat.results.formula import read_formula, read_formulas
from symstat.results.numeric import Numeric, expressions
from symstat.results.substitution import as_number
from symstat.results.trials import Trial, trials
from symstat.results.verdict import Verdict
from symstat.results.views import board_of, statement

_ENOUGH, _FEWEST = 24, 4
_MATRIX = re.compile(r"(?P<before>[^\[]*?)[ *]*\[\s*\[(?P<rows>.*)\]\s*\]\s*(?P<after>[*/].*)?", re.DOTALL)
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
    places, formulas = _read(d, claim)
    if d.up_to_bijection:
        return same_information(d, formulas)
    compared = 0
    for trial, actual, claimed in _comparisons(d, places, formulas):
        if not _same(d, trial, actual, claimed):
            return _refuted(d, trial, formulas, actual, claimed)
        if (compared := compared + 1) == _ENOUGH:
            break
    if compared < _FEWEST:
        raise SymstatError(f"{d.title} has a value at too few of the points tried to check a claim")
    right = say("Right: it agrees with the result at all {count} points tried.", count=str(compared))
    return Verdict(True, (right, say("It holds for {c}.", c=d.conditions)) if d.conditions else (right,))


def _read(d: Derivation, claim: Any) -> tuple[list[int] | None, list[sp.Expr]]:
    """The claim's formulas and, if it names the parts that it gives, their places in the result."""
    names = {s.name: s for e in expressions(d.value) for s in e.free_symbols} | {**d.inputs.names}
    keys = [str(key) for key in d.numeric.keys]
    if isinstance(claim, str) and keys:
        first, *named = re.split(rf"(?:^|[,;])\s*({'|'.join(map(re.escape, keys))})\s*=(?!=)", claim)
        claim = dict(zip(named[::2], named[1::2], strict=True)) if named and not first else claim
    places = None
    if isinstance(claim, Mapping):
        given = [str(key).removesuffix("_") for key in claim]
        if unknown := [key for key in given if key not in keys]:
            raise SymstatError(f"{d.title} has no part named {unknown[0]}")
        places, claim = [keys.index(key) for key in given], list(claim.values())
    elif isinstance(claim, str) and (matrix := _MATRIX.fullmatch(claim.strip())):
        scale = read_formula(f"({matrix['before'] or 1}){matrix['after'] or ''}", names)
        claim = [scale * entry for entry in read_formulas(re.split(r"\]\s*,\s*\[", matrix["rows"]), names)]
    elif isinstance(claim, sp.MatrixBase | np.ndarray):
        claim = claim.tolist()
    return places, [_bound(d, formula) for formula in read_formulas(claim, names)]


def _bound(d: Derivation, formula: sp.Expr) -> sp.Expr:
    """With a sample of one, x is that observation."""
    model, loose = d.inputs.declaration, st.observed_in(formula) - set(d.inputs.symbols)
    if loose and model is not None and model.size == 1:
        return st.Observation(formula, 1)
    if loose:
        x = min(s.name for s in loose)
        raise SymstatError(f"the claim holds {x} outside a statistic: write mean({x}), sum({x}) or {x}[1]")
    return formula


def _comparisons(d: Derivation, places: list[int] | None, formulas: list[sp.Expr]) -> Iterator[tuple[Trial, Any, Any]]:
    by_cases = any(formula.has(sp.Piecewise, st.Indicator) for formula in formulas)
    everything = [*formulas, *expressions((d.value if d.solver is None else None, d.conditions))]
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
            raise SymstatError(f"{d.title} has {len(actual)} parts here, and the claim has {len(claimed)}")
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
