"""When a test statistic has a χ² limit, and the p-value that follows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import sympy as sp

from symstat.calculus.conditions import decide
from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.core.notation import Math, chain, equal
from symstat.core.step import Step, say, steps_of
from symstat.inference.nulls import H0, Restriction
from symstat.likelihood.trials import trials
from symstat.numerics.accurate import accurate
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.theory.information import information
from symstat.theory.named_laws import ChiSquared
from symstat.theory.tabulated import ChiSquaredTail


@dataclass(frozen=True, eq=False, repr=False)
class LargeSampleTest(Derivation):
    """The value is the statistic. `degrees_of_freedom` is that of its χ² limit, or None where no limit is claimed."""

    degrees_of_freedom: int | None = None

    def p_value(self, /, *args: Any, **values: Any) -> Any:
        """The large-sample p-value. It takes what `numeric` does."""
        if self.degrees_of_freedom is None:
            raise SymstatError(f"{self.title} has no chi-squared limit here, and so no p-value: its steps say why")
        found = ChiSquaredTail._imp_(self.numeric(*args, **values), self.degrees_of_freedom)
        return found.item() if found.ndim == 0 else found

    def at(self, data: Any = None, /, **values: Any) -> Derivation:
        example = super().at(data, **values)
        if self.degrees_of_freedom is None or not example.value.is_number or example.value is sp.nan:
            return example
        observed, count = float(evaluate(example.value)), self.degrees_of_freedom
        tail = equal(ChiSquaredTail(sp.Float(observed), count, evaluate=False), ChiSquaredTail._imp_(observed, count))
        return replace(example, argument=lambda: (*example.steps, say("The p-value is", tail)))


def limit_steps(label: Math, count: int) -> Iterator[Step]:
    fixes = "one parameter" if count == 1 else f"{count} parameters"
    yield say(
        "The model is regular, and {null} fixes " + fixes + " inside the parameter space. So under {null},",
        chain(label, "->d", ChiSquared((sp.Integer(count),)).notation),
        null=H0,
    )
    yield say(
        "Large values reject {null}, and the p-value is that law's area beyond the observed value.",
        null=H0,
        detail=True,
    )


def doubts(model: Declaration, under: Restriction) -> tuple[Step, ...]:
    """Why no χ² limit is claimed; nothing, if it holds."""
    found, ending = information(model), ", so no chi-squared limit is claimed, and no p-value."
    if found.matrix is None:
        reason = "The model is not regular" if found.status == "nonexistent" else "Regularity could not be shown"
        return (*steps_of(found.argument), say(reason + ending))
    if under.on_boundary:
        return (say("The null lies on the boundary of the parameter space" + ending),)
    if not all(decide(c.xreplace(under.fixed), under.model.domain) for c in found.conditions):
        return (
            say("The information is finite only for {c}, which the null does not ensure" + ending, c=found.conditions),
        )
    if not has_finite_information(model, under):
        return (say("The information is singular or infinite under the null" + ending),)
    return ()


def has_finite_information(model: Declaration, under: Restriction) -> bool:
    """Whether it is finite and of full rank under the null. One point settles that for almost all."""
    found = information(model)
    assert found.matrix is not None
    design = {z: trials(model).sample.columns[z][0] for z in model.covariates}
    for point in islice(under.model.domain.points(), 4):
        point |= {p: float(evaluate(e, point)) for p, e in under.fixed.items()}
        matrix = accurate(found.matrix, point | design).reshape(-1, *found.matrix.shape).mean(axis=0)
        scale = np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
        if np.isfinite(matrix).all() and (scale > 1e-200).all() and np.linalg.cond(matrix / scale) < 1e7:
            return True
    return False
