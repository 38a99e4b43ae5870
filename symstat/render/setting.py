"""The opening of a model's notes: what is observed, and with what density."""

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.notation import Math, Notation, applied, equal, random_variable
from symstat.core.printing.structures import Cases
from symstat.core.statistics import Observation
from symstat.core.step import Step, say


def _sample(model: Declaration) -> Math:
    """X₁, …, Xₙ, or (X₁, Y₁), …, (Xₙ, Yₙ)."""

    def one(index: sp.Expr) -> Math:
        values = [Observation(variable, index) for variable in model.variables]
        return values[0] if len(values) == 1 else sp.Tuple(*values)

    if model.size.is_Integer and model.size < 4:
        return random_variable(tuple(one(i + 1) for i in range(model.size)))
    return random_variable((one(sp.S.One), Notation(r"\dots", "…"), one(model.size)))


def setting(model: Declaration) -> tuple[Step, ...]:
    kind = ("joint " if len(model.variables) > 1 else "") + ("mass function" if model.discrete else "density")
    opening = f"Let {{sample}} have {kind}" if model.size == 1 else f"Let {{sample}} be independent, with {kind}"
    f = applied("f", "f", *model.variables, given=model.params)
    first, *others = model.pieces
    if others:
        density: tuple[Math, ...] = (equal(f, Cases(tuple((p.density, p.region) for p in model.pieces))),)
    else:
        density = (equal(f, first.density), first.region)
    clauses = {
        "params": (model.param_ranges, "where {params}"),
        "known": (model.known_ranges, "{known} is known" if len(model.known) == 1 else "{known} are known"),
        "covariates": (
            tuple(r if r.inequalities else r.symbol for r in model.covariate_ranges),
            "each observation has its own given {covariates}",
        ),
    }
    said = [clause for ranges, clause in clauses.values() if ranges]
    steps = [say(opening, *density, sample=_sample(model))]
    if said:
        sentence = ", and ".join(said) + "."
        slots: dict[str, Math] = {name: ranges for name, (ranges, _) in clauses.items() if ranges}
        steps.append(Step(sentence if model.params else "where " + sentence, slots=slots))
    return tuple(steps)
