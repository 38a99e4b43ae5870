"""The mean of a statistic that has been reduced to variables with known laws."""

from dataclasses import replace
from functools import partial

import sympy as sp

from symstat.calculus.terms import put
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.notation import equal, expected
from symstat.core.step import say, steps_of
from symstat.estimators.forms import neat, parts_of
from symstat.estimators.reduction import Reduction, together
from symstat.estimators.terms import holds, terms_of
from symstat.estimators.totals import UNDECIDED, combined
from symstat.theory.expectation import expectation, worked


def over(model: Declaration, reduction: Reduction) -> Total:
    """The mean of a reduced statistic."""
    laws, expression = reduction.laws, reduction.expression
    if len(laws) > 1:
        total = _independent(model, reduction)
    else:
        total = _under(laws[0], expression) if laws else Total("closed", expression)
    return replace(
        total,
        value=neat(total.value, model),
        conditions=(*total.conditions, model.size >= reduction.least),
        argument=lambda: (*steps_of(reduction.argument), *steps_of(total.argument)),
    )


def _under(law: Declaration, function: sp.Expr) -> Total:
    ends = ((p, end) for p in law.pieces for r in p.region for end in (r.low, r.high) if law.discrete)
    for piece, end in ends:
        # An indeterminate value, such as 0 log 0, proves nothing.
        if not end.is_infinite and put(function, law.x, end).has(sp.zoo) and piece.density.subs(law.x, end) != 0:
            why = "With positive probability {event}, and there {g} has no finite value."
            return Total("nonexistent", sp.nan, (), [say(why, event=equal(law.x, end), g=function, random=True)])
    found = expectation(law, function)
    return replace(found, argument=partial(worked, law, function, expected(function), found, result=False))


def _independent(model: Declaration, reduction: Reduction) -> Total:
    """The mean of a product of functions of independent variables is the product of their means."""
    joint = together(reduction.laws)
    factors: dict[sp.Expr, Total] = {}
    products = []
    for part, coefficient in terms_of(parts_of(joint, reduction.expression), joint.variables).items():
        each = {law: sp.Mul(*(f for f in sp.Mul.make_args(part) if holds(f, law.variables))) for law in reduction.laws}
        if any(holds(g, set(joint.variables) - set(law.variables)) for law, g in each.items()):
            return expectation(joint, reduction.expression)
        used = {expected(g): _under(law, g) for law, g in each.items() if g != 1}
        factors |= used
        products.append((coefficient, list(used)))
    formula = sp.Add(*(sp.Mul(c, *means) for c, means in products))
    opening = say("By independence,", equal(expected(reduction.expression), formula))
    unknown = [means for _, means in products if any(factors[m].status in ("nonexistent", "undecided") for m in means)]
    if unknown:
        infinite = [factors[m] for m in unknown[0] if factors[m].status == "nonexistent"]
        alone = len(unknown) == 1 and infinite
        return replace(infinite[0], argument=lambda: (opening, *steps_of(infinite[0].argument))) if alone else UNDECIDED
    value = formula.xreplace({m: total.value for m, total in factors.items()})
    return combined(
        value, list(factors.values()), lambda: (opening, say("Here", *(equal(m, t.value) for m, t in factors.items())))
    )
