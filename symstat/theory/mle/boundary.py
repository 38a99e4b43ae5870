"""A stationary point that leaves the parameter space for some data, whose maximum then lies on the boundary."""

from collections.abc import Callable, Iterator

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.notation import equal, hat
from symstat.core.step import Step, say
from symstat.likelihood.averages import in_totals
from symstat.likelihood.support import with_values
from symstat.theory.mle.check import Validity, is_maximum, validity
from symstat.theory.mle.search import Search, Stage

_TIES = say("A maximum on the boundary need not be unique.")


def with_boundary(search: Search, valid: Validity, solve: Callable[[Declaration], Search]) -> Search | None:
    """The formulas where they apply, and elsewhere those of the one face that then holds the maximum."""
    model = search.model
    for limit in valid.faces:
        p, end = limit.args
        face = solve(with_values(model, {p: end}))
        if face.remaining:
            continue
        there = {**face.solved, p: end.xreplace(face.solved)}
        applies = sp.And(*valid.inside)
        values = {q: _either(e, there[q], applies) for q, e in search.solved.items()}
        if is_maximum(model, values) and not validity(model, values).faces:
            remarks = (_TIES,) * any(stage.remarks for stage in face.stages)
            return search.after(
                Stage(values, _words(search, valid, {q: there[q] for q in model.params}), remarks=remarks)
            )
    return None


def _either(interior: sp.Expr, on_face: sp.Expr, applies: sp.Basic) -> sp.Expr:
    return interior if sp.expand_mul(interior - on_face) == 0 else sp.Piecewise((interior, applies), (on_face, True))


def _words(search: Search, valid: Validity, there: dict[sp.Symbol, sp.Expr]) -> Callable[[], Iterator[Step]]:
    def words() -> Iterator[Step]:
        yield say("That point lies in the parameter space only if", *(in_totals(c, search.atoms) for c in valid.inside))
        yield say(
            "Otherwise the maximum is on the boundary. Numerical trials, which are not a proof, place it at",
            *(equal(hat(p), e) for p, e in there.items()),
        )

    return words
