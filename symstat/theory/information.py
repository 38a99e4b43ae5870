"""Fisher information for one observation, with regularity tested."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement, islice

import numpy as np
import sympy as sp

from symstat.calculus.checking import confirmed, points_where
from symstat.calculus.conditions import needed
from symstat.calculus.derivative import derivative
from symstat.calculus.matrices import determinant
from symstat.calculus.signs import interior
from symstat.calculus.terms import polynomial, symbols_of
from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.domain import Point, Range
from symstat.core.errors import SymstatError
from symstat.core.notation import Notation, applied, equal, expected
from symstat.core.notation import partial as slope_of
from symstat.core.step import Argument, Status, Step, say, steps_of
from symstat.numerics.evaluate import evaluate
from symstat.numerics.quadrature import agrees
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem
from symstat.theory.expectation import expectation, method, numerically, unchecked
from symstat.theory.regularity import Knot, is_a_jump, is_continuous, knots, moving_ranges, piece_score, smooth_pieces

LOG_F = Notation(r"\log f", "log f")
_MOST_SHOWN = 4
Pair = tuple[int, int]


@dataclass(frozen=True)
class Information:
    status: Status
    matrix: sp.ImmutableMatrix | None
    conditions: tuple[sp.Basic, ...] = ()
    argument: Argument = ()

    @property
    def regular(self) -> bool:
        """Whether the score is shown to have mean zero and finite variance."""
        return self.matrix is not None


def information_label(model: Declaration) -> Notation:
    return applied("I_1", "I₁", *model.params)


@theorem("Fisher information")
def fisher(model: Declaration) -> Derivation:
    found = information(model)
    remarks: tuple[Step, ...] = ()
    if found.status == "closed" and not model.covariates and _is_singular(model, found):
        remarks = (
            say(
                "This matrix is singular: along some direction the parameters move without changing the law, so they "
                "are not all identified, however large the sample."
            ),
        )
    inputs, label = of_population(model), information_label(model)
    return Derivation(
        "Fisher information", found.status, found.matrix, found.argument, inputs, found.conditions, remarks, label
    )


def _is_singular(model: Declaration, found: Information) -> bool:
    point = next(points_where(found.conditions, model.domain), None)
    values = np.zeros((1, 1)) if point is None else evaluate(found.matrix, point)
    clearly_not = abs(np.linalg.det(values)) > 1e-9 * np.prod(np.diag(values))
    return not clearly_not and determinant(found.matrix, model.domain) == 0


@remembered
def information(model: Declaration) -> Information:
    if not model.params:
        raise SymstatError("this model has no unknown parameter, so there is no information to find")
    if whole := [r.symbol for r in model.param_ranges if r.discrete]:
        sentence = "{p} takes only separate values, so the density has no derivative in it, and there is no score."
        return _refusal(say(sentence, p=whole[0]))
    smooth = smooth_pieces(model)
    if smooth is None:
        return _undecided(say("The kinks that the parameters move could not be placed."))
    if any(r.discrete for r in moving_ranges(smooth)):
        return _refusal(
            say("The possible values move with the parameters, so the probabilities jump, and have no derivative.")
        )
    moving = list(knots(smooth))
    for knot in moving:
        if not knot.known:
            return _undecided(say("The density's limit at {at} could not be found.", at=knot.at))
        if is_continuous(knot, smooth):
            continue
        if is_a_jump(knot, smooth):
            return Information("nonexistent", None, (), partial(_with_a_jump, smooth, knot))
        return _undecided(say("Whether the density jumps at {at} could not be settled.", at=knot.at))
    by_curvature = not moving
    found = _matrix(smooth, by_curvature, moving, search=True)
    if found.status == "undecided" and by_curvature:
        found = _matrix(smooth, False, moving, search=True)
    if found.matrix is None or _is_confirmed(smooth, found.matrix, found.conditions):
        return found
    if _is_biased(smooth, found.conditions):
        return _undecided(say("In numbers the score's mean is not zero, so the density may jump at a moving point."))
    return _matrix(smooth, False, moving, search=False)


def _undecided(reason: Step) -> Information:
    return Information("undecided", None, (), (reason,))


def _refusal(reason: Step) -> Information:
    return Information("nonexistent", None, (), (reason, say("So the Fisher information does not exist.")))


def _score(model: Declaration, index: int, piece: Piece) -> sp.Expr:
    return piece_score(model, piece)[index]


def _curvature(model: Declaration, pair: Pair, piece: Piece) -> sp.Expr:
    return derivative(piece_score(model, piece)[pair[0]], model.params[pair[1]])


def _score_product(model: Declaration, pair: Pair, piece: Piece) -> sp.Expr:
    score = piece_score(model, piece)
    return score[pair[0]] * score[pair[1]]


def _entry(model: Declaration, pair: Pair, by_curvature: bool, search: bool) -> Total:
    if not by_curvature:
        return unchecked(model, partial(_score_product, model, pair), model.domain, search)
    terms = [sp.Add.make_args(-_curvature(model, pair, piece)) for piece in model.pieces]
    shared = [t for t in terms[0] if all(t in other for other in terms)]
    outside = sp.Add(*(t for t in shared if not symbols_of(t) & set(model.variables)))
    found = unchecked(model, lambda piece: -_curvature(model, pair, piece) - outside, model.domain, search)
    if found.closed:
        return replace(found, value=tidy(outside + found.value, model.domain))
    # Leave under the integral sign only what will not close.
    simple = sp.Add(*(t for t in shared if polynomial(t, model.x)))
    known = unchecked(model, lambda _: simple, model.domain) if simple != outside else None
    if known and known.closed and not known.conditions:
        outside = known.value
        found = unchecked(model, lambda piece: -_curvature(model, pair, piece) - simple, model.domain, search=False)
    return replace(found, value=tidy(outside, model.domain) + found.value)


def _matrix(model: Declaration, by_curvature: bool, moving: list[Knot], search: bool) -> Information:
    count = len(model.params)
    entries: dict[Pair, Total] = {}
    for pair in sorted(combinations_with_replacement(range(count), 2), key=lambda pair: pair[0] != pair[1]):
        entries[pair] = found = _entry(model, pair, by_curvature, search)
        if found.status == "nonexistent" and pair[0] == pair[1] and not by_curvature:
            return Information("nonexistent", None, (), partial(_with_infinite_variance, model, pair, found))
        if found.status in ("nonexistent", "undecided"):
            return Information("undecided", None, (), found.argument)
    wanted = [c for knot in moving for c in knot.conditions]
    wanted += [c for found in entries.values() for c in found.conditions]
    conditions = needed(wanted, model.domain)
    if conditions is None:
        return _undecided(say("No parameter value was shown to give every entry a finite value."))
    matrix = sp.ImmutableMatrix(count, count, lambda i, j: entries[min(i, j), max(i, j)].value)
    status: Status = "closed" if all(found.closed for found in entries.values()) else "implicit"
    return Information(
        status,
        matrix,
        conditions,
        partial(_argument, model, dict(sorted(entries.items())), matrix, conditions, by_curvature, moving),
    )


def _is_confirmed(model: Declaration, matrix: sp.ImmutableMatrix, conditions: tuple[sp.Basic, ...]) -> bool:
    """1 + c′Ic against E[(1 + c′ score)²] by quadrature, for arbitrary c. They agree only in a regular model."""
    weights = [sp.Dummy() for _ in model.params]
    rng = np.random.default_rng(0)

    def directions() -> Iterator[Point]:
        for point in points_where(conditions, model.domain):
            scales = np.sqrt(np.abs(evaluate(list(matrix.diagonal()), point)))
            sizes = rng.uniform(0.5, 1.5, len(weights)) / np.where(scales > 0, scales, 1)
            yield point | dict(zip(weights, sizes, strict=True))

    def square(piece: Piece) -> sp.Expr:
        return _unevaluated_sum([(sp.S.One,), *zip(weights, piece_score(model, piece), strict=True)], 2)

    form = _unevaluated_sum(
        [(sp.S.One,), *((weights[i], weights[j], matrix[i, j]) for i, j in np.ndindex(matrix.shape))]
    )
    return confirmed(form, partial(numerically, model, square), directions())


def _is_biased(model: Declaration, conditions: tuple[sp.Basic, ...]) -> bool:
    """Whether quadrature shows a score whose mean is not zero."""
    points = islice(points_where(conditions, model.domain), 3)
    means = (numerically(model, partial(_score, model, i), point) for point in points for i in range(len(model.params)))
    return any(mean is not None and not agrees(1 + mean, 1) for mean in means)


def _unevaluated_sum(products: Iterable[tuple[sp.Expr, ...]], exponent: int = 1) -> sp.Expr:
    """Only numbers are wanted of it, so SymPy need not put it in order."""
    total = sp.Add(*(sp.Mul(*factors, evaluate=False) for factors in products), evaluate=False)
    return sp.Pow(total, exponent, evaluate=False)


def _on_pieces(model: Declaration, function: Callable[[Piece], sp.Expr]) -> sp.Expr:
    values = [tidy(function(piece), interior(model.domain.including(*piece.region))) for piece in model.pieces]
    if len(set(values)) == 1:
        return values[0]
    places = [sp.And(*(c for r in piece.region for c in _where(r))) for piece in model.pieces]
    return sp.Piecewise(*zip(values, places, strict=True), evaluate=False)


def _where(r: Range) -> tuple[sp.Basic, ...]:
    return (sp.Eq(r.symbol, r.low, evaluate=False),) if r.is_point else r.inequalities


def _argument(
    model: Declaration,
    entries: dict[Pair, Total],
    matrix: sp.ImmutableMatrix,
    conditions: tuple[sp.Basic, ...],
    by_curvature: bool,
    moving: list[Knot],
) -> Iterator[Step]:
    params, plural = model.params, "s" * (len(model.params) > 1)
    if by_curvature:
        names = {(i, j): slope_of(LOG_F, params[i], params[j]) for i, j in entries}
        values = {pair: _on_pieces(model, partial(_curvature, model, pair)) for pair in entries}
        yield say(
            f"The support does not depend on the parameter{plural}, so the score has mean zero, and its variance, the "
            "information, is minus the expected curvature of {log}:",
            *(equal(names[pair], values[pair]) for pair in entries),
            log=LOG_F,
        )
    else:
        names = {(i, j): slope_of(LOG_F, params[i]) * slope_of(LOG_F, params[j]) for i, j in entries}
        values = {pair: _on_pieces(model, partial(_score_product, model, pair)) for pair in entries}
        if moving:
            sentence = "The density has no jump at the moving point {at}, so the score still has mean zero."
            yield say(sentence, at=tuple(knot.at for knot in moving))
        scores = (equal(slope_of(LOG_F, p), _on_pieces(model, partial(_score, model, i))) for i, p in enumerate(params))
        yield say("The information is the variance of the score, where", *scores)
    random = [pair for pair in entries if symbols_of(values[pair]) & set(model.variables)]
    if random and all(found.closed for found in entries.values()):
        yield from _expectations(model, [values[pair] for pair in random], [entries[pair] for pair in random])
    if not all(found.closed for found in entries.values()):
        closing = "What has no closed form is left to be found numerically:"
    elif random:
        closing = "So"
    else:
        closing = "None of these depends on {x}, so" if len(entries) > 1 else "This does not depend on {x}, so"
    value = matrix if len(params) > 1 else matrix[0]
    yield say(closing, equal(information_label(model), value), *conditions, result=True, x=model.variables)


def _expectations(model: Declaration, functions: list[sp.Expr], totals: list[Total]) -> Iterator[Step]:
    """The expectation of each function of x that the entries are made of, where they are few and closed."""
    addends = (term for f in functions for term in sp.Add.make_args(sp.expand_mul(f, deep=False)))
    parts = dict.fromkeys(term.as_independent(*model.variables, as_Add=False)[1] for term in addends)
    parts.pop(sp.S.One, None)
    plain = len(parts) <= _MOST_SHOWN and not any(f.has(sp.Piecewise, sp.sign) for f in parts)
    found = {g: expectation(model, g) for g in parts} if plain else {}
    if not found or not all(total.closed and not total.conditions for total in found.values()):
        yield say("Take expectations.")
        yield from max(map(method, totals), key=len)
    elif all(g.is_polynomial(*model.variables) for g in found):
        yield say(
            "Take expectations, using {moments}.", moments=tuple(equal(expected(g), found[g].value) for g in found)
        )
    else:
        yield say("Now take expectations.")
        yield from max(map(method, found.values()), key=len)
        yield say("That gives", *(equal(expected(g), total.value) for g, total in found.items()))


def _with_a_jump(model: Declaration, knot: Knot) -> Iterator[Step]:
    place = "does not vanish at {at}, a moving end of its support" if knot.is_end else "jumps at {at}, which moves"
    yield say(f"The density {place}, so differentiation and integration cannot be exchanged.", at=knot.at)
    for i, p in enumerate(model.params):
        if p in symbols_of(knot.at):
            mean = unchecked(model, partial(_score, model, i), model.domain)
            if mean.closed and mean.value != 0:
                yield say("Indeed the score's mean is not zero:", equal(expected(slope_of(LOG_F, p)), mean.value))
                break
    yield say("The model is not regular, and the Fisher information does not exist.")


def _with_infinite_variance(model: Declaration, pair: Pair, found: Total) -> Iterator[Step]:
    score = slope_of(LOG_F, model.params[pair[0]])
    yield say("The information would be {square}.", square=expected(score**2))
    yield from steps_of(found.argument)
    yield say("The score has no finite variance, so the Fisher information does not exist.")
