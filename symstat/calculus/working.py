"""The record that a rule leaves of its work, and the steps that are worded from such records."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import sympy as sp

from symstat.calculus.terms import Span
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


@dataclass(frozen=True)
class Substituted:
    """`span.x` = `function` of the old variable."""

    function: sp.Expr
    span: Span


@dataclass(frozen=True)
class Remark:
    sentence: str
    slots: tuple[tuple[str, Math], ...] = ()


Record = Matched | Substituted | Remark


@dataclass(frozen=True)
class Worked:
    """A value, conditions that suffice for it, and how it was found."""

    value: sp.Expr
    conditions: tuple[sp.Basic, ...] = ()
    records: tuple[Record, ...] = ()

    def times(self, factor: sp.Expr) -> "Worked":
        return Worked(factor * self.value, self.conditions, self.records)

    def after(self, record: Record) -> "Worked":
        return Worked(self.value, self.conditions, (record, *self.records))


def combined(parts: Iterable[Worked]) -> Worked:
    parts = list(parts)
    conditions = tuple(dict.fromkeys(c for part in parts for c in part.conditions))
    return Worked(sp.Add(*(p.value for p in parts)), conditions, tuple(r for p in parts for r in p.records))


def worded(records: tuple[Record, ...], taken: set[str]) -> Iterator[Step]:
    """Each distinct thing that was done, once. Identities come last, as they lead into the result."""
    matches: dict[Identity, list[Matched]] = {}
    said = set()
    for record in records:
        if isinstance(record, Matched):
            matches.setdefault(record.identity, []).append(record)
        elif isinstance(record, Remark):
            if record not in said:
                said.add(record)
                yield Step(record.sentence, slots=dict(record.slots))
        elif (record.span.x, record.function) not in said:
            said.add((record.span.x, record.function))
            taken = taken | {record.span.x.name}
            yield say("Substitute {change}.", change=equal(record.span.x, tidy(record.function, record.span.outer)))
    for identity, found in matches.items():
        yield _identity_step(identity, found, taken)


def _identity_step(identity: Identity, found: list[Matched], taken: set[str]) -> Step:
    letters: list[sp.Symbol] = []
    for letter in identity.letters.split():
        name = unused_name(
            [letter, *"cdghqw"], taken | set(identity.letters.split()) - {letter} | set(map(str, letters))
        )
        letters.append(sp.Symbol(name, positive=True))
    slots: dict[str, Math] = {"identity": equal(*identity.statement(found[0].variable, *letters))}
    for i, letter in enumerate(letters):
        values = list(dict.fromkeys(tidy(match.values[i]) for match in found))
        if len(values) == 1:
            slots[f"v{i}"] = equal(letter, values[0])
    several = len({match.values for match in found}) > 1
    bindings = [f"{{{name}}}" for name in slots if name != "identity"]
    sentence = f"{'Each term is' if several else 'This is'} {identity.name}, {{identity}}"
    if bindings:
        sentence += ", with " + " and ".join(filter(None, [", ".join(bindings[:-1]), bindings[-1]]))
    if any(match.with_logs for match in found):
        sentence += ". Each factor of a logarithm is a derivative in the exponent"
    return Step(sentence + ".", slots=slots)
