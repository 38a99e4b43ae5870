"""The one integral and sum: cut at the kinks, close each cell by its kernel, and prove convergence."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial

import sympy as sp

from symstat.calculus.checking import loses_digits
from symstat.calculus.conditions import assuming, decide, needed
from symstat.calculus.existence import convergence, diverging, ends_of, infinite_term, inner_fault
from symstat.calculus.kinks import CannotCut, Case, cases
from symstat.calculus.search import closed_integral
from symstat.calculus.series import closed_sum
from symstat.calculus.signs import interior
from symstat.calculus.substitution import names_in
from symstat.calculus.terms import Span, put, written
from symstat.calculus.tidy import shortened, size, tidy
from symstat.calculus.total import Total
from symstat.calculus.working import UNPROVED, Matched, Record, Remark, Worked, of_a_part, worded
from symstat.core import budget
from symstat.core.domain import Domain, Range
from symstat.core.step import Step, say, steps_of
from symstat.core.symbols import unused_name

_UNDEFINED = (sp.nan, sp.zoo)


def total(integrand: sp.Expr, over: Range, domain: Domain, search: bool = True) -> Total:
    """The integral or sum over a range. Without `search` no closed form is sought, and only existence is settled."""
    integrand = sp.S(integrand)
    domain = Domain(tuple(r for r in domain if r.symbol != over.symbol and over.symbol not in r.depends_on))
    if over.is_point:
        value = put(integrand, over.symbol, over.low)
        if value.has(sp.zoo, sp.oo, -sp.oo):
            return infinite_term(over.symbol, over.low)
        return Total("undecided" if value is sp.nan else "closed", tidy(value, domain))
    expr, span = _on_a_span(integrand, over, domain)
    try:
        found = cases(expr, span)
    except CannotCut:
        found = [Case((), ((expr, span),))]
        search = False
    outcomes = [_of_case(case, span, search) for case in found]
    result = outcomes[0] if len(outcomes) == 1 else _by_cases(found, outcomes, domain)
    if result.status != "implicit":
        return result
    shortest = shortened(integrand, interior(domain.including(over)))
    kept = integrand if loses_digits(shortest, integrand, over, domain) else shortest
    return replace(result, value=unevaluated(kept, over, domain))


def unevaluated(integrand: sp.Expr, over: Range, domain: Domain) -> sp.Expr:
    """The integral or sum as it is written, with its constant factor in front."""
    if over.is_point:
        return put(integrand, over.symbol, over.low)
    return written(*_on_a_span(integrand, over, domain))


def _on_a_span(integrand: sp.Expr, over: Range, domain: Domain) -> tuple[sp.Expr, Span]:
    """A lattice is renumbered by consecutive integers."""
    x, low, high = over.symbol, over.low, over.high
    origin = next((end for end in (low, high) if end not in (sp.oo, -sp.oo)), sp.S.Zero)
    if over.step is None or (over.step == 1 and origin.is_integer):
        return integrand, Span(x, low, high, domain, over.discrete)
    j = sp.Symbol(unused_name("jik", names_in(integrand, low, high)), integer=True)
    first, last = (end if end in (sp.oo, -sp.oo) else (end - origin) / over.step for end in (low, high))
    return put(integrand, x, origin + over.step * j), Span(j, first, last, domain, True)


def _of_case(case: Case, whole: Span, search: bool) -> Total:
    outer = assuming(whole.outer, *case.conditions)
    parts = [_of_cell(expr, span, search) for expr, span in case.cells]
    cuts = tuple(dict.fromkeys(span.low for _, span in case.cells if span.low != whole.low))
    remarks = [Remark("Split the range at {cuts}.", (("cuts", cuts),))] if len(parts) > 1 and cuts else []
    result = added([part for part, _ in parts], outer)
    if not result.closed:
        return result
    records = parts[0][1] if len(parts) == 1 else (*remarks, *of_a_part(r for _, found in parts for r in found))
    taken = {s.name for s in (*outer.symbols, whole.x)} | names_in(*(expr for expr, _ in case.cells))
    return replace(result, argument=partial(worded, records, frozenset(taken)))


def added(parts: Iterable[Total], domain: Domain) -> Total:
    """The sum of totals over disjoint regions. It exists only if each does."""
    parts = list(parts)
    for status in ("nonexistent", "undecided"):
        if failed := next((part for part in parts if part.status == status), None):
            return failed
    conditions = needed((c for part in parts for c in part.conditions), interior(domain))
    if conditions is None:
        return Total("nonexistent", sp.nan, (), (say("No value of the symbols lets every part converge."),))
    value = sp.Add(*(part.value for part in parts))
    closed = all(part.closed for part in parts)

    def argument() -> list[Step]:
        steps = [_without_display(step) for part in parts for step in steps_of(part.argument)]
        return [step for i, step in enumerate(steps) if step not in steps[:i]]

    value = tidy(value, assuming(domain, *conditions)) if closed else value
    return Total("closed" if closed else "implicit", value, conditions, argument)


def _without_display(step: Step) -> Step:
    return replace(step, sentence=step.sentence.rstrip(":") + ".", math=()) if step.math else step


def _of_cell(expr: sp.Expr, span: Span, search: bool) -> tuple[Total, tuple[Record, ...]]:
    found = budget.attempt(lambda: _closed(expr, span), 0.6) if search else None
    inside = interior(span.outer)
    if found is not None:
        closed = Total("closed", found.value)
        if all(decide(c, inside) for c in found.conditions):
            return closed, found.records
        # One kernel's conditions are exact. Those of several terms may be stricter than their sum needs.
        if UNPROVED not in found.conditions and sum(isinstance(r, Matched) for r in found.records) == 1:
            conditions = needed(found.conditions, inside)
            if conditions is not None:
                return replace(closed, conditions=conditions), found.records
    verdict = _from_the_tails(expr, span)
    if found is None or verdict.status == "nonexistent":
        return verdict, ()
    conditions = needed(found.conditions, inside)
    if verdict.status == "implicit" and not any(isinstance(c, sp.Or) for c in verdict.conditions):
        conditions = verdict.conditions
    elif verdict.status == "implicit" and conditions is not None:
        conditions = needed((part for c in verdict.conditions for part in _simpler(c, conditions, inside)), inside)
    return (verdict, ()) if conditions is None else (replace(closed, conditions=conditions), found.records)


def _simpler(condition: sp.Basic, enough: tuple[sp.Basic, ...], domain: Domain) -> tuple[sp.Basic, ...]:
    """In place of alternatives, as few of the kernels' own conditions as ensure one of them."""
    if not isinstance(condition, sp.Or):
        return (condition,)
    return next(((c,) for c in enough if decide(condition, assuming(domain, c))), enough)


@lru_cache(maxsize=1024)
def _closed(expr: sp.Expr, span: Span) -> Worked | None:
    found = (closed_sum if span.discrete else closed_integral)(expr, span)
    return None if found is None or found.value.has(*_UNDEFINED) else found


def _from_the_tails(expr: sp.Expr, span: Span) -> Total:
    if fault := inner_fault(expr, span):
        return fault
    conditions = []
    for end in ends_of(span):
        condition = convergence(expr, end)
        if condition is sp.false:
            return Total("nonexistent", sp.nan, (), partial(diverging, expr, end))
        conditions.append((condition, end))
    for condition, end in conditions:
        if condition is None:
            sentence = "No rule closes it, and whether it converges at {end} could not be settled."
            return Total("undecided", sp.nan, (), (say(sentence, end=end.at),))
    remaining = needed((c for c, _ in conditions), interior(span.outer))
    if remaining is None:
        return Total("nonexistent", sp.nan, (), (say("It cannot converge at both ends at once."),))
    return Total("implicit", sp.nan, remaining)


def _by_cases(found: list[Case], outcomes: list[Total], domain: Domain) -> Total:
    places = (sp.And(*(needed(case.conditions, domain) or case.conditions)) for case in found)
    pairs = list(zip(places, outcomes, strict=True))
    live = [(where, outcome) for where, outcome in pairs if outcome.status != "nonexistent"]
    failed = next((outcome for _, outcome in live if outcome.status == "undecided"), None)
    if failed or not live:
        return failed or outcomes[0]
    if len({outcome.conditions for _, outcome in live}) == 1 and len(live) == len(pairs):
        conditions = live[0][1].conditions
    else:
        conditions = (sp.Or(*(sp.And(where, *outcome.conditions) for where, outcome in live)),)
    if not all(outcome.closed for _, outcome in live):
        return Total("implicit", sp.nan, conditions)
    value = sp.Piecewise(*((outcome.value, where) for where, outcome in live[:-1]), (live[-1][1].value, True))
    longest = max((outcome for _, outcome in live), key=lambda outcome: size(outcome.value))
    return replace(added([longest], domain), value=value, conditions=conditions)
