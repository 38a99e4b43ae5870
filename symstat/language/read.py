"""Users' formulas and conditions, as SymPy objects over the declared names. Text is parsed, never run."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symstat.core.domain import Range
from symstat.core.errors import ParseError
from symstat.core.statistics import Indicator
from symstat.language import arithmetic
from symstat.language.constants import hole_refused, read_constants
from symstat.language.statements import Parser
from symstat.language.subjects import as_texts
from symstat.language.vocabulary import Vocabulary

Names = Mapping[str, sp.Expr]


def read_expression(formula: Any, names: Names) -> sp.Expr:
    """From text, a number, or a SymPy expression whose symbols are matched by name."""
    if isinstance(formula, str):
        parser = Parser(formula, names)
        value = parser.sum()
        parser.finish()
        return value
    if isinstance(formula, sp.Expr):
        return rebound(formula, names)
    if isinstance(formula, numbers.Rational) and not isinstance(formula, bool):
        return sp.Rational(int(formula.numerator), int(formula.denominator))
    if isinstance(formula, numbers.Real) and not isinstance(formula, bool) and math.isfinite(formula):
        return read_expression(repr(float(formula)), {})
    raise ParseError(f"expected a formula as text, a number or a SymPy expression, and got {formula!r:.60}")


def read_expressions(formulas: Any, names: Names) -> tuple[sp.Expr, ...]:
    """From a list of formulas, or from one text such as `sum(x), sum(x^2)`, with or without brackets."""
    if isinstance(formulas, list | tuple | sp.Tuple):
        return tuple(value for formula in formulas for value in read_expressions(formula, names))
    if not isinstance(formulas, str):
        return (read_expression(formulas, names),)
    parser = Parser(formulas, names)
    bracketed = parser.next.kind in ("(", "[", "{", "{(") and parser.group_holds(0, ",")
    values = parser.inside(parser.take(), parser.sums) if bracketed else parser.sums()
    parser.finish()
    return tuple(values)


def read_condition(condition: Any, names: Names) -> sp.Basic:
    """From text such as `1 < x <= c or x = 0`, or a SymPy relation. The names' signs may settle it at once."""
    if isinstance(condition, Boolean) and not condition.is_Symbol:
        return rebound(condition, names)
    if not isinstance(condition, str):
        raise ParseError(f"expected a condition such as 'x > 1', and got {condition!r:.60}")
    parser = Parser(condition, names)
    if parser.next.text in ("P", "Pr") and parser.vocabulary.value(parser.next.text) is None:
        parser.take()
    if sum(token.kind == "|" for token in parser.tokens) % 2:
        raise ParseError("a bar is left open. For P(A | B), divide the probability of 'A and B' by that of 'B'")
    value = parser.condition()
    parser.finish()
    return value


def read_ranges(texts: str | Sequence[str], names: Names) -> tuple[Range, ...]:
    """A range for each new name in texts such as `0 < q < 1 - p`, on a symbol with the assumptions that it gives."""
    constants = read_constants(as_texts(texts, "params"), given=names)
    for name, value in constants.holes:
        raise hole_refused(name, value)
    return constants.params


def rebound(formula: sp.Basic, names: Names) -> sp.Basic:
    """The same formula in the declared symbols, with exact numbers."""
    for function in sorted(formula.atoms(AppliedUndef), key=str):
        raise ParseError(f"{function.func} is not a known function")
    vocabulary = Vocabulary(names)
    replacements = {}
    for symbol in sorted(formula.atoms(sp.Symbol), key=lambda s: s.name):
        value = vocabulary.declared(symbol.name)
        value = vocabulary.declared("lambda") if value is None and symbol.name == "lamda" else value
        if value is None and symbol in formula.free_symbols:
            raise ParseError(vocabulary.complaint(symbol.name))
        if value is not None and value != symbol and not symbol.is_Dummy:
            replacements[symbol] = value
    try:
        replacements |= {f: sp.sign(f) * arithmetic.number(repr(abs(float(f)))) for f in formula.atoms(sp.Float)}
        for power in formula.atoms(sp.Pow):
            arithmetic.check_exponent(*power.args)
    except (arithmetic.Unusable, ValueError) as reason:
        raise ParseError(f"the formula holds a number that is too large: {reason}") from None
    return formula.xreplace(replacements).replace(sp.Heaviside, lambda u, *_: Indicator(u > 0))
