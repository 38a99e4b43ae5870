"""The record that a rule leaves of its work, and the steps that are worded from such records."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeGuard

import sympy as sp

from symstat.calculus.terms import Span, Term, written
from symstat.calculus.tidy import tidy
from symstat.core.notation import Math, equal
from symstat.core.step import Step, say
from symstat.core.symbols import unused_name

# Among a rule's conditions: the value is right if the whole converges, which the tails must show.
UNPROVED = sp.false


@dataclass(frozen=True)
class Identity:
    """A standard integral or series. `statement` takes the variable, then a symbol for each of `letters`."""

    name: str
    letters: str
    statement: Callable[..., tuple[sp.Expr, sp.Expr]]


@dataclass(frozen=True)
class Matched:
    identity: Identity
    variable: sp.Symbol
    values: tuple[sp.Expr, ...]
    with_logs: bool = False
    with_polynomial: bool = False


@dataclass(frozen=True)
class Substituted:
    """`span.x` is `function` of the old variable. `whole` multiplies to the new integrand, while it is the only one."""

    function: sp.Expr
    span: Span
    whole: tuple[Term | sp.Expr, ...] = ()


@dataclass(frozen=True)
class Remark:
    sentence: str
    slots: tuple[tuple[str, Math], ...] = ()


Record = Matched | Substituted | Remark
MULTIPLY_OUT, DIRECTLY = Remark("Multiply out."), Remark("Integrate directly.")


@dataclass(frozen=True)
class Worked:
    """A value, conditions that suffice for it, and how it was found."""

    value: sp.Expr
    conditions: tuple[sp.Basic, ...] = ()
    records: tuple[Record, ...] = ()

    def times(self, factor: sp.Expr) -> "Worked":
        records = (replace(r, whole=(*r.whole, factor)) if _shows_integral(r) else r for r in self.records)
        return Worked(factor * self.value, self.conditions, tuple(records))

    def after(self, record: Record) -> "Worked":
        return Worked(self.value, self.conditions, (record, *self.records))


def _shows_integral(record: Record) -> TypeGuard[Substituted]:
    return isinstance(record, Substituted) and bool(record.whole)


def of_a_part(records: Iterable[Record]) -> tuple[Record, ...]:
    """The records of one integral among several, whose changes of variable no longer give the whole."""
    return tuple(replace(r, whole=()) if _shows_integral(r) else r for r in records)


def combined(parts: Iterable[Worked]) -> Worked:
    parts = list(parts)
    if len(parts) == 1:
        return parts[0]
    conditions = tuple(dict.fromkeys(c for part in parts for c in part.conditions))
    return Worked(sp.Add(*(p.value for p in parts)), conditions, of_a_part(r for p in parts for r in p.records))


def worded(records: tuple[Record, ...], taken: frozenset[str]) -> Iterator[Step]:
    """Each distinct thing that was done, once. Identities come last, as they lead into the result.

    A step that displays something displays the whole integral in its new form.
    """
    matches: dict[Identity, list[Matched]] = {}
    taken |= {record.span.x.name for record in records if isinstance(record, Substituted)}
    for record in _joined(list(dict.fromkeys(records))):
        if isinstance(record, Matched):
            matches.setdefault(record.identity, []).append(record)
        elif isinstance(record, Remark):
            yield Step(record.sentence, slots=dict(record.slots))
        else:
            yield _substitution_step(record)
    for identity, found in matches.items():
        yield _identity_step(identity, found, taken)


def _joined(records: list[Record]) -> list[Record]:
    """With one sentence for the changes of variable of the two parts, and one for multiplying out and integrating."""
    changes = [r for r in records if isinstance(r, Substituted)]
    if len(changes) == 2 and changes[0].span.x == changes[1].span.x and not any(c.whole for c in changes):
        first, second = (equal(c.span.x, tidy(c.function, c.span.outer)) for c in changes)
        both = Remark("Substitute {first} and {second}, one in each part.", (("first", first), ("second", second)))
        records = [both if r is changes[0] else r for r in records if r is not changes[1]]
    if records[-2:] == [MULTIPLY_OUT, DIRECTLY]:
        records = [*records[:-2], Remark("Multiply out and integrate.")]
    return records


def _substitution_step(record: Substituted) -> Step:
    span = record.span
    change = equal(span.x, tidy(record.function, span.outer))
    if not record.whole:
        return say("Substitute {change}.", change=change)
    factors = sp.Mul.make_args(sp.Mul(*(f.expression if isinstance(f, Term) else f for f in record.whole)))
    outside = tidy(sp.Mul(*(f for f in factors if not span.holds_x(f))), span.outer)
    return say("Substitute {change}:", written(outside * sp.Mul(*filter(span.holds_x, factors)), span), change=change)


def _identity_step(identity: Identity, found: list[Matched], taken: frozenset[str]) -> Step:
    wanted = identity.letters.split()
    letters: list[sp.Symbol] = []
    for letter in wanted:
        others = {*taken, *map(str, letters)} | set(wanted) - {letter}
        letters.append(sp.Symbol(unused_name([letter, *"cdghqw"], others), positive=True))
    statement = identity.statement(found[0].variable, *letters)
    slots: dict[str, Math] = {}
    for i, symbol in enumerate(letters):
        values = list(dict.fromkeys(tidy(match.values[i]) for match in found))
        if len(values) == 1:
            slots[f"v{i}"] = equal(symbol, values[0])
    if isinstance(statement[0], sp.Sum):
        opening = "Use"
    else:
        opening = "Each term is" if len({match.values for match in found}) > 1 else "The integrand is"
    bindings = [f"{{{name}}}" for name in slots]
    sentence = f"{opening} {identity.name}, {{identity}}"
    if bindings:
        sentence += ", with " + " and ".join(filter(None, [", ".join(bindings[:-1]), bindings[-1]]))
    if any(match.with_logs for match in found):
        sentence += "; a logarithm comes from differentiating this in an exponent"
    if any(match.with_polynomial for match in found):
        sentence += "; a polynomial factor comes from differentiating the series"
    return Step(sentence + ".", slots=slots | {"identity": equal(*statement)})
