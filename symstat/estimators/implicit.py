"""Large-sample results for an estimator that is known only as the root of equations."""

from dataclasses import dataclass, replace

import sympy as sp

from symstat.calculus.matrices import determinant, inverse
from symstat.calculus.tidy import size
from symstat.core.declaration import Declaration
from symstat.core.notation import Notation, equal
from symstat.core.step import Step, say
from symstat.estimators.conditions import merged
from symstat.estimators.consistency import agrees
from symstat.estimators.convergence import influence_of, limit_of
from symstat.estimators.delta_method import TITLE, covariances, label_of, limit_law
from symstat.estimators.exceptional import closed_ends, off_ends
from symstat.estimators.forms import neat
from symstat.estimators.wording import estimator_name
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem, undecided
from symstat.theory.bound import crlb
from symstat.theory.entropy import mle_consistency

_J, _V = Notation("J", "J"), Notation("V", "V")
_LONGEST_SHOWN = 120  # operations; the parts of a longer variance say more than its whole


@dataclass(frozen=True)
class Root:
    """`function` of the parameter values that maximise the likelihood, or else that make the `equations` zero."""

    function: sp.Expr
    equations: tuple[sp.Expr, ...] | None = None

    def introduce(self, model: Declaration) -> Step:
        kind = "maximum likelihood" if self.equations is None else "moment"
        return say("Write {w} for the {kind} estimator of {g}.", w=estimator_name(model), kind=kind, g=self.function)


def _linearised(model: Declaration, equations: tuple[sp.Expr, ...]) -> tuple[sp.Matrix, tuple[sp.Basic, ...]] | None:
    """The limit of the equations' Jacobian, if it is regular and the true parameters solve the limiting equations."""
    entries = [limit_of(model, e) for g in equations for e in (g, *(g.diff(p) for p in model.params))]
    limits = [limit for limit in entries if limit is not None]
    if len(limits) < len(entries):
        return None
    table = sp.Matrix(len(equations), len(model.params) + 1, [limit.value for limit in limits])
    conditions = tuple(c for limit in limits for c in limit.conditions)
    solved = all(agrees(model, e, sp.S.Zero, conditions) for e in table[:, 0])
    regular = agrees(model, determinant(table[:, 1:], model.domain), sp.S.Zero, conditions) is False
    return (table[:, 1:], conditions) if solved and regular else None


@theorem("Consistency")
def consistent_root(model: Declaration, root: Root, target: sp.Expr) -> Derivation:
    if root.equations is None:
        whole = mle_consistency(model)
        settles, conditions = whole.value is True, whole.conditions
        steps = tuple(replace(step, result=False) for step in whole.steps)
    else:
        found = _linearised(model, root.equations)
        settles, conditions = found is not None, found[1] if found else ()
        why = (
            "The sample moments tend to those of the law. The equations' Jacobian is regular there, so by the "
            "implicit function theorem they have a root that tends to the true parameters."
        )
        steps = (say(why),)
    answer = agrees(model, root.function, target) if settles else None
    if answer is None:
        return undecided("Consistency", say("The root of the estimating equations was not shown to converge."))
    verdict = say(
        "So {w} tends to {g}, and is {how} for {t}.",
        w=estimator_name(model),
        g=root.function,
        how="consistent" if answer else "not consistent",
        t=target,
        result=True,
    )
    argument = (root.introduce(model), *steps, verdict)
    return Derivation("Consistency", "closed", answer, argument, of_population(model), merged(model, conditions) or ())


@theorem(TITLE)
def asymptotic_variance_of_root(model: Declaration, root: Root, target: sp.Expr) -> Derivation:
    if not agrees(model, root.function, target):
        return undecided(TITLE, say("The estimator is one of {g}, which is not the target.", g=root.function))
    if root.equations is None:
        bound = crlb(model, target)
        if bound.status not in ("closed", "implicit"):
            return undecided(TITLE, say("The model is not regular, so the usual limit of the MLE does not apply."))
        status, value, conditions = bound.status, bound.value * model.size, bound.conditions
        steps: tuple[Step, ...] = (
            say("In a regular model the MLE is asymptotically normal, and attains the Cramér–Rao bound."),
        )
    else:
        found = _linearised(model, root.equations)
        parts = [part for g in root.equations if (part := influence_of(model, g)) is not None]
        if found is None or len(parts) < len(root.equations):
            return undecided(TITLE, say("The estimating equations could not be linearised."))
        inverted = inverse(found[0], model.domain)
        total = covariances(model, [part.function for part in parts])
        if inverted is None or total.status not in ("closed", "implicit"):
            return undecided(TITLE, say("The covariances of the sample moments could not be found."))
        slopes = sp.Matrix([target]).jacobian(model.params)
        status, conditions = total.status, (*found[1], *total.conditions)
        value = neat((slopes * inverted * total.value * inverted.T * slopes.T)[0], model)
        steps = (
            say(
                "Expand the equations about the true parameters. Their Jacobian tends to {j}, and one observation "
                "adds to them with covariance {v}. With {g} for the target's gradient, the variance is {sandwich}:",
                equal(_J, found[0]),
                equal(_V, total.value),
                j=_J,
                v=_V,
                g=equal(Notation("g", "g"), slopes.T),
                sandwich=Notation(r"g^{\top}J^{-1}VJ^{-\top}g", "g′J⁻¹VJ⁻¹′g"),
            ),
        )
    label, conditions = label_of(model), (*conditions, *off_ends(closed_ends(model)))
    written = [equal(label, value)] if size(value) < _LONGEST_SHOWN else []
    closing = say("So", limit_law(model, target, label), *written, result=True)
    argument = (root.introduce(model), *steps, closing)
    return Derivation(
        TITLE, status, value, argument, of_population(model), merged(model, conditions) or (), label=label
    )
