"""The ranges of parameters, known constants and covariates, read together since each may bound another."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sympy as sp

from symstat.core.domain import Domain, Range
from symstat.core.errors import ModelError
from symstat.core.symbols import Covariate, Squared, names_of
from symstat.language import limits
from symstat.language.bounds import regions
from symstat.language.statements import Comparison, Fact, Parser
from symstat.language.subjects import Subject, key_of, subjects_in


class Constants(NamedTuple):
    """`shared` holds the names that took a bound from the name after a comma.

    `holes` are the names and values of conditions such as `xi != 0`, which the ranges do not leave out.
    """

    known: tuple[Range, ...]
    covariates: tuple[Range, ...]
    params: tuple[Range, ...]
    shared: frozenset[str]
    holes: tuple[tuple[str, sp.Expr], ...]


def hole_refused(name: str, value: sp.Expr) -> ModelError:
    return ModelError(
        f"{name} != {value} cuts its range in two, which is read only where the density is undefined at {value}: "
        "declare one side, or leave the condition out"
    )


def read_constants(
    params: list[str], known: Sequence[str] = (), covariates: Sequence[str] = (), given: Mapping[str, sp.Expr] = {}
) -> Constants:
    """A name in both `params` and `known` is known. `given` are the names already declared."""
    groups = _symbols([known, covariates, params], given)
    symbols = [symbol for group in groups for symbol in group]
    names = {**given, **names_of(symbols)}
    facts: list[Fact] = [Comparison(sp.S.Zero, "<", s) for s in symbols if isinstance(s, Squared)]
    shared: set[str] = set()
    for text in (*known, *covariates, *params):
        parser = Parser(text, names)
        stated = parser.statement()
        parser.finish()
        for fact in stated:
            if not any(part.has(*symbols) for part in fact if isinstance(part, sp.Expr)):
                raise ModelError(f"{text!r} says something that is about no new name")
        facts += stated
        shared |= {str(name) for name in parser.shared}
    domain = Domain().covering(*given.values())
    found, holes = regions(symbols, facts, domain), []
    if len(found) > 1:
        holes = [f for f in facts if isinstance(f, Comparison) and _is_hole(f)]
        found = regions(symbols, [fact for fact in facts if fact not in holes], domain)
    if len(found) != 1:
        problem = "is not one interval or one evenly spaced list for each name: declare one part of it"
        raise ModelError(f"{', '.join((*known, *covariates, *params))} {problem if found else 'cannot all hold'}")
    ranges = iter(found[0])
    of_known, of_covariates, of_params = (tuple(next(ranges) for _ in group) for group in groups)
    return Constants(
        of_known, of_covariates, of_params, frozenset(shared), tuple((f.left.name, f.right) for f in holes)
    )


def _is_hole(fact: Comparison) -> bool:
    return fact.relation == "!=" and fact.left.is_Symbol and fact.right.is_number


def _symbols(groups: list[Sequence[str]], given: Mapping[str, sp.Expr]) -> list[list[sp.Symbol]]:
    """The new symbols of the known constants, covariates and parameters, so far only real."""
    taken = {key_of(name) for name in given}
    known, covariates, params = ([s for text in texts for s in subjects_in(text, taken)] for texts in groups)
    # `known="sigma2"` names the parameter sigma^2, as `known="sigma"` does.
    squares = {subject.name + "2": subject for subject in params if subject.squared}
    known = [squares.get(subject.name, subject) for subject in known]
    first: dict[str, Subject] = {}
    for subject in (*params, *covariates, *known):
        first.setdefault(key_of(subject.name), subject)
    if len(first) > limits.MOST_NAMES:
        raise ModelError(f"a model may declare at most {limits.MOST_NAMES} names")
    for square in (s.name for s in first.values() if s.squared and any(t.name == s.name + "2" for t in first.values())):
        raise ModelError(f"{square}2 is the name of {square}^2, so it cannot name something else: rename one of them")
    # In `known="c > theta"`, theta is mentioned and not declared, if it stands alone elsewhere.
    found = (known, covariates, params)
    home: dict[str, int] = {}
    for needs_alone in (True, False):
        for i, subjects in enumerate(found):
            home = {key_of(s.name): i for s in subjects if s.alone or not needs_alone} | home
    keys = [dict.fromkeys(key_of(s.name) for s in subjects) for subjects in found]
    return [[_symbol(first[key], found[i] is covariates) for key in keys[i] if home[key] == i] for i in range(3)]


def _symbol(subject: Subject, covariate: bool) -> sp.Symbol:
    if covariate:
        return Covariate(subject.name, real=True)
    return Squared(subject.name + "2", real=True) if subject.squared else sp.Symbol(subject.name, real=True)
