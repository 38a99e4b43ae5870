"""Reading someone's claim: a formula, several of them by name, or a matrix, with or without left sides."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy as sp

from symstat.core import statistics as st
from symstat.core.errors import ParseError, SymstatError
from symstat.core.symbols import Squared
from symstat.language.labels import labelled, names_a_quantity
from symstat.language.read import Names
from symstat.results.derivation import Derivation
from symstat.results.formula import read_formula, read_formulas
from symstat.results.numeric import expressions

_MATRIX = re.compile(r"(?P<before>[^\[]*?)[ *]*\[\s*\[(?P<rows>.*)\]\s*\]\s*(?P<after>[*/].*)?", re.DOTALL)


def without_label(d: Derivation, claim: Any) -> Any:
    """A left side that names no part of the result, as in `F(x) = ...`, is only its title."""
    parts = labelled(claim) if isinstance(claim, str) else []
    if len(parts) == 1 and not (d.numeric.keys and parts[0][0]):
        if not names_a_quantity(parts[0][0]):
            raise SymstatError(f"the claim is about {parts[0][0]}: give the formula for the result itself")
        return parts[0][1]
    return claim


def read_claim(d: Derivation, claim: Any) -> tuple[list[int] | None, list[sp.Expr]]:
    """The claim's formulas and, if it names the parts that it gives, their places in the result."""
    names = {s.name: s for e in expressions(d.value) for s in e.free_symbols} | {**d.inputs.names}
    named = list(claim.items()) if isinstance(claim, Mapping) else labelled(claim) if isinstance(claim, str) else []
    if named:
        parts = [_part(d, str(label), read_formulas(formula, names), names) for label, formula in named]
        return [place for place, _ in parts], [_bound(d, formula) for _, formulas in parts for formula in formulas]
    if isinstance(claim, str) and (matrix := _MATRIX.fullmatch(claim.strip())):
        scale = read_formula(f"({matrix['before'] or 1}){matrix['after'] or ''}", names)
        claim = [scale * entry for entry in read_formulas(re.split(r"\]\s*,\s*\[", matrix["rows"]), names)]
    elif isinstance(claim, sp.MatrixBase | np.ndarray):
        claim = claim.tolist()
    return None, [_bound(d, formula) for formula in read_formulas(claim, names)]


def _part(d: Derivation, label: str, formulas: tuple[sp.Expr, ...], names: Names) -> tuple[int, tuple[sp.Expr, ...]]:
    """The place of the part that the label names. A claim about σ is squared, and keeps its sign, to be one on σ²."""
    keys = [str(key) for key in d.numeric.keys]
    if label in keys:
        return keys.index(label), formulas
    try:
        named = read_formula(label, names)
    except ParseError:
        named = sp.nan
    if str(named) in keys:
        return keys.index(str(named)), formulas
    if isinstance(named**2, Squared) and str(named**2) in keys:
        return keys.index(str(named**2)), tuple(formula * abs(formula) for formula in formulas)
    raise SymstatError(f"{d.title} has no part named {label}" + f": it has {', '.join(keys)}" * bool(keys))


def _bound(d: Derivation, formula: sp.Expr) -> sp.Expr:
    """With a sample of one, x is that observation."""
    model, loose = d.inputs.declaration, st.observed_in(formula) - set(d.inputs.symbols)
    if loose and model is not None and model.size == 1:
        return st.Observation(formula, 1)
    if loose:
        x = min(s.name for s in loose)
        raise SymstatError(f"the claim holds {x} outside a statistic: write mean({x}), sum({x}) or {x}[1]")
    return formula
