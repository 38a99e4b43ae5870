"""The ranges of parameters, known constants and covariates, read together since each may bound another."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sympy as sp

from symstat.core.domain import Domain, Range
from symstat.core.errors import ModelError
from symstat.core.symbols import Covariate, Squared
from symstat.language import limits
from symstat.language.bounds import regions
from symstat.language.statements import Comparison, Fact, Parser
from symstat.language.subjects import Subject, key_of, subjects_in


class Constants(NamedTuple):
    """`shared` holds the names that took a bound from the name after a comma."""

    known: tuple[Range, ...]
    covariates: tuple[Range, ...]
    params: tuple[Range, ...]
    shared: frozenset[str]


def names_of(symbols: Sequence[sp.Symbol]) -> dict[str, sp.Expr]:
    """What each name stands for. Beside `sigma^2`, `sigma` is its root."""
    return {s.root_name: sp.sqrt(s) for s in symbols if isinstance(s, Squared)} | {s.name: s for s in symbols}


def read_constants(
    params: list[str], known: Sequence[str] = (), covariates: Sequence[str] = (), given: Mapping[str, sp.Expr] = {}
) -> Constants:
    """A name in both `params` and `known` is known. `given` are the names already declared."""
    groups = _symbols([list(known), list(covariates), params], given)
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
    found = regions(symbols, facts, Domain().covering(*given.values()))
    if len(found) != 1:
        problem = "is not one interval or one evenly spaced list for each name: declare one part of it"
        raise ModelError(f"{', '.join((*known, *covariates, *params))} {problem if found else 'cannot all hold'}")
    ranges = iter(found[0])
    of_known, of_covariates, of_params = (tuple(next(ranges) for _ in group) for group in groups)
    return Constants(of_known, of_covariates, of_params, frozenset(shared))


def _symbols(groups: list[list[str]], given: Mapping[str, sp.Expr]) -> list[list[sp.Symbol]]:
    """The new symbols of each group, so far only real."""
    taken = {key_of(name) for name in given}
    found = [[subject for text in texts for subject in subjects_in(text, taken)] for texts in groups]
    everyone = [subject for subjects in found for subject in subjects]
    if len({subject.name for subject in everyone}) > limits.MOST_NAMES:
        raise ModelError(f"a model may declare at most {limits.MOST_NAMES} names")
    # The first mention among the parameters settles whether the square is meant, so `known="sigma"` follows it.
    squares: dict[str, bool] = {}
    for subject in (*found[2], *found[1], *found[0]):
        squares.setdefault(key_of(subject.name), subject.squared)

    def root(subject: Subject) -> str:
        key = key_of(subject.name)
        return key[:-1] if key.endswith("2") and squares.get(key[:-1]) else key

    spelled = {root(s): s.name for s in reversed((*found[2], *found[1], *found[0])) if root(s) == key_of(s.name)}
    home: dict[str, int] = {}
    for needs_alone in (True, False):
        for i, subjects in enumerate(found):
            home |= {root(s): i for s in subjects if root(s) not in home and (s.alone or not needs_alone)}

    def symbol(key: str, group: int) -> sp.Symbol:
        if squares[key] and group != 1:
            return Squared(spelled[key] + "2", real=True)
        return (Covariate if group == 1 else sp.Symbol)(spelled[key], real=True)

    return [[symbol(k, i) for k in dict.fromkeys(map(root, ss)) if home[k] == i] for i, ss in enumerate(found)]
