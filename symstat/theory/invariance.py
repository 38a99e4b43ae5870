"""The MLE of a function of the parameters is that function of their MLE."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.notation import equal, hat
from symstat.core.step import Step, say
from symstat.likelihood.averages import Atoms, for_size
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample
from symstat.results.theorem import theorem
from symstat.theory.mle.estimator import Maximiser, idle_parameters, mle, searched, stage_steps

_TITLE = "Maximum likelihood, by invariance"
_INVARIANCE = "By invariance, the MLE of a function of the parameters is that function of their MLE:"


@theorem(_TITLE)
def mle_of(model: Declaration, target: sp.Expr) -> Derivation:
    """One expression: in statistics or, where the MLE is implicit, in the parameters that its solver finds."""
    whole, search = mle(model), searched(model)
    if whole.status == "undecided":
        return whole
    estimate = for_size(Atoms(model).tidied(target.xreplace(search.solved)), model)
    label = hat(target)
    extra = sorted(target.free_symbols - set(model.domain.symbols), key=str)
    inputs = of_sample(model, *extra)
    explicit = not estimate.free_symbols & set(model.params)
    if whole.status == "nonexistent":
        if not explicit or not search.remaining or idle_parameters(model) != search.remaining:
            return replace(whole, title=_TITLE)
        ridge = say(
            "The likelihood is greatest along a ridge, but the target has one value on it:",
            equal(label, estimate),
            result=True,
            random=True,
        )
        return Derivation(_TITLE, "closed", estimate, lambda: (*stage_steps(search), ridge), inputs, label=label)

    def argument() -> Iterator[Step]:
        yield from (replace(step, result=False) for step in whole.steps)
        at_hats = target.xreplace({p: hat(p) for p in model.params})
        shown = equal(label, at_hats, estimate) if explicit else equal(label, at_hats)
        yield say(_INVARIANCE, shown, result=True, random=True)

    if whole.status == "closed":
        return Derivation(_TITLE, "closed", estimate, argument, inputs, whole.conditions, whole.remarks, label)

    if explicit and all(stage.safe for stage in search.stages):
        return Derivation(_TITLE, "closed", estimate, argument, inputs, label=label)
    return Derivation(_TITLE, "implicit", target, argument, inputs, label=label, solver=Maximiser(model, target))
