"""The grammar of ranges and conditions.

statement = clause {("," | ";" | "and") clause} {"or" statement}
clause    = sum {relation sum}              0 < x < theta
          | sum ("=" | "in") values         x = 0, 1, ..., m
          | sum "in" (interval | set)       x in [0, 1),  x in R
          | name words                      x real,  m positive integer

Names joined by commas share a clause, as in `a, b > 0` and `0 < p, q < 1`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from symstat.core.symbols import Observed
from symstat.language.expressions import RELATIONS, ExpressionParser
from symstat.language.order import origin_of
from symstat.language.spelling import FILLERS, KIND_WORDS
from symstat.language.tokens import Token

_SETS = {"R": "real", "Reals": "real", "reals": "real", "Z": "integer", "Integers": "integer", "integers": "integer"}
_SIGN_WORDS = {"positive": ">", "nonnegative": ">=", "negative": "<"}


class Comparison(NamedTuple):
    """left < right, left <= right or left != right."""

    left: sp.Expr
    relation: str
    right: sp.Expr


class Values(NamedTuple):
    """The subject takes the listed values or, with a step, runs from the first of two to the second."""

    subject: sp.Expr
    listed: tuple[sp.Expr, ...]
    step: sp.Expr | None = None


Fact = Comparison | Values


@dataclass(frozen=True)
class _Clause:
    """`terms` are those of a chain of relations, or else the subject alone."""

    terms: tuple[sp.Expr, ...]
    relations: tuple[str, ...] = ()
    facts: tuple[Fact, ...] = ()

    @property
    def is_bare(self) -> bool:
        return not self.relations and not self.facts

    def all_facts(self) -> list[Fact]:
        pairs = zip(pairwise(self.terms), self.relations, strict=True)
        return [*(_fact(left, relation, right) for (left, right), relation in pairs), *self.facts]

    def about(self, position: int, subject: sp.Expr) -> "_Clause":
        """The same clause, said of another subject."""
        terms = list(self.terms)
        old, terms[position] = terms[position], subject
        return replace(self, terms=tuple(terms), facts=tuple(_renamed(fact, old, subject) for fact in self.facts))


def _renamed(fact: Fact, old: sp.Expr, new: sp.Expr) -> Fact:
    if isinstance(fact, Values):
        return fact._replace(subject=new)
    return fact._replace(left=new) if fact.left == old else fact._replace(right=new)


def _fact(left: sp.Expr, relation: str, right: sp.Expr) -> Fact:
    if relation == "=":
        return Values(right, (left,)) if left.is_number else Values(left, (right,))
    if relation[0] == ">":
        return Comparison(right, relation.replace(">", "<"), left)
    return Comparison(left, relation, right)


def _holds(fact: Fact) -> sp.Basic:
    if isinstance(fact, Comparison):
        relation = sp.Rel(fact.left, fact.right, fact.relation)
        turned = _standing(fact.right) > _standing(fact.left) and relation.is_Relational
        return relation.reversed if turned else relation
    subject, listed, step = fact
    if step is None:
        return sp.Or(*(sp.Eq(subject, value) for value in listed))
    low, high = listed
    on_lattice = sp.Eq(sp.Mod(subject - origin_of(low, high), step), 0)
    return sp.And(subject >= low, subject <= high, on_lattice)


def _standing(side: sp.Expr) -> tuple[bool, bool]:
    """Observations go on the left of a relation, and numbers on the right."""
    return side.has(Observed), not side.is_number


def _is_name(term: sp.Expr) -> bool:
    """Beside `sigma^2`, the name `sigma` stands for a root."""
    return term.is_Symbol or (term.is_Pow and term.base.is_Symbol and term.exp in (2, sp.S.Half))


class Parser(ExpressionParser):
    # Names that took their bound from the name after a comma.
    shared: tuple[sp.Expr, ...] = ()
    # What the last clause was about, for the second interval of `x in (-oo, -1) or (1, oo)`.
    _subject: sp.Expr = sp.S.Zero

    def condition(self) -> sp.Basic:
        options = [self._all_of()]
        while self.accept("or"):
            options.append(self._all_of())
        return sp.Or(*options)

    def _all_of(self) -> sp.Basic:
        parts = [self.nested(self._one_condition)]
        while self.accept("and", ",", ";"):
            parts.append(self.nested(self._one_condition))
        return sp.And(*parts)

    def _one_condition(self) -> sp.Basic:
        if self.accept("not"):
            return sp.Not(self.nested(self._one_condition))
        if self.next.kind in ("(", "{", "{(") and self._encloses_condition():
            return self.inside(self.take(), self.condition)
        first, clause = self.next, self._clause()
        if clause.is_bare:
            raise self.error("this is not a condition: it needs <, > or =", first, self.last)
        return self._all_hold(clause.all_facts(), first)

    def belongs(self, subject: sp.Expr) -> sp.Basic:
        first = self.next
        return self._all_hold(self._membership(subject), first)

    def _all_hold(self, facts: Iterable[Fact], first: Token) -> sp.Basic:
        try:
            return sp.And(*map(_holds, facts))
        except TypeError:  # SymPy's word for an order between complex numbers
            raise self.error("this compares numbers that are not real", first, self.last) from None

    def _encloses_condition(self) -> bool:
        doubled = self.next.kind == "{" and self.peek(1).kind == "{("
        return self.group_holds(int(doubled), *RELATIONS, "in", "and", "or", "not") > 0

    def alternatives(self) -> list[list[Fact]]:
        """The facts of each part of a union."""
        parts = [self.statement()]
        while self.accept("or"):
            if self.next.kind in ("(", "[") and self.group_holds(0, ",") == 1:
                parts.append(list(self._membership(self._subject)))
            else:
                parts.append(self.statement())
        return parts

    def statement(self) -> list[Fact]:
        clauses: list[_Clause] = []
        run: list[_Clause] = []
        while True:
            first, clause = self.next, self._clause()
            if clause.is_bare and not _is_name(clause.terms[0]):
                raise self.error("this is not a range: it needs <, > or =", first, self.last)
            run.append(clause)
            separator = self.accept(",", ";", "and")
            if separator is None or separator.kind != ",":
                clauses += self._share(run)
                run = []
            if separator is None or self.next.kind in ("stop", "row", "end"):
                return [fact for clause in (*clauses, *self._share(run)) for fact in clause.all_facts()]

    def _share(self, run: list[_Clause]) -> list[_Clause]:
        """Give the names between commas the bounds at the two ends of their run."""
        clauses = list(run)
        start = 0
        for i, clause in enumerate(run):
            if clause.is_bare:
                continue
            bare = [c.terms[0] for c in run[start:i]]
            opened = run[start - 1] if start and self._opens(run[start - 1]) else None
            if _is_name(subject := clause.terms[0]):
                clauses += [clause.about(0, name) for name in bare]
                if opened and self._closes(opened, clause):
                    clauses += [clause.about(0, opened.terms[1]), *(opened.about(1, n) for n in (*bare, subject))]
                elif bare:
                    self.shared += tuple(bare)
            start = i + 1
        return clauses

    @staticmethod
    def _opens(clause: _Clause) -> bool:
        return len(clause.terms) == 2 and clause.terms[0].is_number and _is_name(clause.terms[1])

    @staticmethod
    def _closes(opened: _Clause, clause: _Clause) -> bool:
        same_way = len(clause.terms) == 2 and clause.relations[0][0] == opened.relations[0][0] in "<>"
        return same_way and not (clause.terms[1].is_Symbol or clause.terms[1].has(opened.terms[1]))

    def _clause(self) -> _Clause:
        if self.next.kind == "(" and self._encloses_condition():
            return _Clause((sp.S.Zero,), facts=tuple(self.inside(self.take(), lambda: self.nested(self.statement))))
        if self.next.kind == "name" and self._is_word(self.peek(1)):
            return self._described(self._argument())
        terms, relations = [self.sum()], []
        self._subject = terms[0]
        if self.accept("in"):
            return _Clause((terms[0],), facts=self._membership(terms[0]))
        if self.next.kind == "=" and not terms[0].is_number:
            self.take()
            return _Clause((terms[0],), facts=(self._values(terms[0]),))
        while relation := self.accept(*RELATIONS):
            relations.append(relation.kind)
            terms.append(self.sum())
        return _Clause(tuple(terms), tuple(relations))

    def _is_word(self, token: Token) -> bool:
        return token.text in KIND_WORDS or token.text in FILLERS

    def _described(self, subject: sp.Expr) -> _Clause:
        words = []
        while self._is_word(self.next) or (self.next.text == "a" and self._is_word(self.peek(1))):
            words.append(self.take().text)
        return _Clause((subject,), facts=self._kind(subject, words))

    @staticmethod
    def _kind(subject: sp.Expr, words: list[str]) -> tuple[Fact, ...]:
        signs = [_fact(subject, _SIGN_WORDS[word], sp.S.Zero) for word in words if word in _SIGN_WORDS]
        if "integer" in words:
            return (Values(subject, (-sp.oo, sp.oo), sp.S.One), *signs)
        return (Comparison(subject, "<", sp.oo), *signs)

    def _membership(self, subject: sp.Expr) -> tuple[Fact, ...]:
        opener = self.take()
        if opener.kind in ("{", "{("):
            return (self.inside(opener, lambda: self._values(subject)),)
        if opener.kind == "name":
            return self._kind(subject, self._named_set(opener))
        if opener.kind in ("(", "[", "]"):
            ends, closer = self._interval_ends(), self.accept(")", "]", "[")
            if ends and closer:
                above = Comparison(ends[0], "<=" if opener.kind == "[" else "<", subject)
                return above, Comparison(subject, "<=" if closer.kind == "]" else "<", ends[1])
        raise self.error("after 'in' comes an interval such as (0, 1], a set such as {0, 1}, R or Z", opener, self.last)

    def _interval_ends(self) -> tuple[sp.Expr, sp.Expr] | None:
        low = self.sum()
        return (low, self.sum()) if self.accept(",", ";") else None

    def _named_set(self, token: Token) -> list[str]:
        """R, Z, R+ or N_0, in words."""
        letter = token.text.rstrip("_0")
        marks = "0" * (letter != token.text)
        while self.next.kind in ("^", "_", "{", "+", ">", ">=") or (marks[-1:] in (">", "=") and self.next.text == "0"):
            marks += self.take().kind.replace("number", "")
        if "{" in marks:
            self.accept("}")
        words = [_SETS.get(letter, "integer")]
        if letter not in (*_SETS, "N"):
            raise self.error("the named sets are R, R+, Z, Z+ and N_0", token)
        if "0" in marks or "=" in marks:
            return [*words, "nonnegative"]
        if "+" in marks or ">" in marks:
            return [*words, "positive"]
        if letter == "N":
            raise self.error("N may start at 0 or at 1: write = 0, 1, ... or = 1, 2, ...", token)
        return words

    def _values(self, subject: sp.Expr) -> Values:
        """A list of values, with at most one gap, or dots at both ends."""
        first = self.next
        if first.kind == "{(" or (first.kind == "{" and self.group_holds(0, ",")):
            return self.inside(self.take(), lambda: self._values(subject))
        runs: list[list[sp.Expr]] = [[]]
        both_signs = False
        while True:
            if self.accept("..."):
                runs.append([])
            else:
                mirrored = self.accept("±")
                runs[-1] += [-(value := self.sum()), value] if mirrored else [self.sum()]
                both_signs |= bool(mirrored)
            if not self._value_follows(runs):
                break
            self.accept(",", "or")
        if len(runs) == 1:
            return Values(subject, tuple(runs[0]))
        if both_signs and len(runs) == 2 and all(v.is_number for v in runs[0]) and len(runs[1]) in (0, 2):
            ends = runs[1] or [-sp.oo, sp.oo]
            runs = [ends[:1], sorted(runs[0]), ends[1:]]
        return self._progression(subject, runs, first)

    def _value_follows(self, runs: list[list[sp.Expr]]) -> bool:
        """Whether the list goes on, or the next clause begins."""
        if self.next.kind == "or" and self.peek(2).kind == "stop":  # x = 0 or 1
            return True
        if self.next.kind != ",":
            return self.next.kind == "..." or (self.last.kind == "..." and self.next.kind in ("name", "number", "("))
        if self.peek(1).kind == "name" and self.peek(2).kind in (",", "stop") and len(runs) > 1 and runs[-1]:
            return runs[-1][-1].has(self.vocabulary.value(self.peek(1).text) or sp.nan)
        depth = 0
        for token in self.tokens[self.at + 1 :]:
            depth += (token.kind in ("(", "[", "{")) - (token.kind in (")", "]", "}"))
            if depth < 0 or (depth == 0 and token.kind in (",", ";", "and", "or", "row", "end", "})")):
                break
            if token.kind in (*RELATIONS, "in") or self._is_word(token):
                return False
        return self.peek(1).kind not in ("stop", "row", "end")

    def _progression(self, subject: sp.Expr, runs: list[list[sp.Expr]], first: Token) -> Values:
        steps = {b - a for run in runs for a, b in pairwise(run)} or {sp.S.One}
        step = steps.pop()
        written = [value for run in runs for value in run if not value.is_infinite]
        if steps or not written or len(runs) > 3 or not step.is_Rational or not step:
            raise self.error("a list with dots must go in equal steps, as in 0, 2, 4, ...", first, self.last)
        if any(gap.is_number and not gap.is_integer for gap in ((value - written[0]) / step for value in written)):
            raise self.error(f"steps of {step} do not reach the end of this list", first, self.last)
        start, end = runs[0][0] if runs[0] else -step * sp.oo, runs[-1][-1] if runs[-1] else step * sp.oo
        if start.is_infinite and end.is_infinite and not (abs(step) == 1 and written[0].is_integer):
            raise self.error("a list with no end on either side must be that of all the integers", first, self.last)
        return Values(subject, (start, end) if step > 0 else (end, start), abs(step))
