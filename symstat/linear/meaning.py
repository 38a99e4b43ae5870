"""What each coefficient of a formula means, and the row of the design that a new observation has."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.notation import Table, equal
from symstat.core.step import Step, say
from symstat.core.symbols import Observed
from symstat.linear.arithmetic import read_entry
from symstat.linear.coding import CodedTerm, Levels
from symstat.linear.formula import Variable, names_in


def explain_coefficients(
    terms: Sequence[CodedTerm], levels: Levels, betas: Sequence[sp.Symbol], identified: bool
) -> Iterator[Step]:
    names = [name for term in terms for name in term.names()]
    if not identified:
        yield say("The coefficients belong to these columns:", Table(tuple(betas), (tuple(names),)))
        return
    cells = [(term, cell) for term in terms for cell in term.cells()]
    for beta, (term, cell) in zip(betas, cells, strict=True):
        slots: dict[str, Any] = {}
        phrase = _meaning(term, cell, terms, levels, partial(_slot, slots))
        yield say(f"{{beta}} is {phrase}.", beta=beta, **slots)


def _slot(slots: dict[str, Any], variable: Variable, value: str | int | None = None) -> str:
    """A place in the sentence for a variable, or its being set to a value. Users' text stays out of the wording."""
    name = f"s{len(slots)}"
    if variable.arithmetic is None and not isinstance(value, str):
        symbol = sp.Symbol(variable.label)
        slots[name] = symbol if value is None else equal(symbol, value)
    else:
        slots[name] = variable.label if value is None else f"{variable.label} = {value}"
    return f"{{{name}}}"


def _columns_of(variable: Variable) -> set[str]:
    return {variable.key} if variable.arithmetic is None else set(names_in(variable.arithmetic))


def _meaning(
    term: CodedTerm, cell: Mapping[Variable, str], terms: Sequence[CodedTerm], levels: Levels, slot: Callable[..., str]
) -> str:
    compared = [factor for factor in term.levels if len(term.levels[factor]) < len(levels[factor])]
    covariates = {variable for other in terms for variable in other.covariates}
    tied = any(_columns_of(a) & _columns_of(b) for a in term.covariates for b in covariates - {a})
    if not term.covariates:
        phrase = "the mean response"
    elif tied:
        phrase = f"the coefficient of {' times '.join(map(slot, term.covariates))} in the curve of the mean"
    else:
        phrase = f"the slope on {slot(term.covariates[0])}"
        for variable in term.covariates[1:]:
            phrase = f"the change for each unit of {slot(variable)} in {phrase}"
    for factor in (factor for factor in term.levels if factor not in compared):
        phrase += f" at {slot(factor, cell[factor])}"
    for factor in compared:
        phrase = f"the change from {slot(factor, f'{levels[factor][0]} to {cell[factor]}')} in {phrase}"
    # A term that holds all the variables that this one varies would add to it, unless its others are at zero.
    varied = {*compared, *term.covariates}
    others = [v for other in terms if varied <= set(other.term) for v in other.term if v not in term.term]
    zeros = [slot(v, levels[v][0] if v in levels else 0) for v in dict.fromkeys(others)]
    phrase += f" when {' and '.join(zeros)}" * bool(zeros)
    rest = {variable for other in terms for variable in other.term} - {*term.term, *others}
    return phrase + ", with the other variables held fixed" * bool(rest and not tied)


def new_values(
    terms: Sequence[CodedTerm], covariates: Mapping[Variable, sp.Expr], levels: Levels, at: Any
) -> sp.ImmutableMatrix:
    """A covariate x that `at` does not give is x₀. A factor must be given."""
    if not isinstance(at := {} if at is None else at, Mapping):
        raise SymstatError('a new observation is a dict, such as {"x": 3, "group": "b"}')
    columns = {symbol.name: symbol for value in covariates.values() for symbol in value.atoms(Observed)}
    if unknown := sorted(set(at) - set(columns) - {factor.key for factor in levels}):
        raise SymstatError(f"the model has no variable {unknown[0]!r}")
    for factor, names in levels.items():
        if str(at.get(factor.key)) not in names:
            raise SymstatError(f"the new observation needs a level of {factor.key}: one of {', '.join(names)}")
    point = {
        symbol: read_entry(at[name], {}) if name in at else sp.Symbol(f"{name}_0", real=True)
        for name, symbol in columns.items()
    }
    row = sp.ImmutableMatrix(
        [
            sp.Mul(*(covariates[variable].subs(point) for variable in term.covariates))
            * int(all(str(at[factor.key]) == level for factor, level in cell.items()))
            for term in terms
            for cell in term.cells()
        ]
    ).T
    if row.has(sp.I, sp.zoo, sp.nan):
        raise SymstatError(f"the model's terms are not defined at {at}")
    return row
