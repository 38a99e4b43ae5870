"""Text that names columns or coefficients, read as SymPy by the one grammar."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy as sp

from symstat.core.errors import ParseError, SymstatError
from symstat.language.functions import FUNCTIONS
from symstat.language.read import read_expression
from symstat.language.tokens import names_in as words_in
from symstat.linear.formula import NAME, Variable, names_in

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z][A-Za-z0-9]*|_\d+)?")


def read_with(text: str, names: Mapping[str, sp.Expr]) -> sp.Expr:
    """Read text in which a name may be anything, such as `Sepal.Length` or `group[b]:x`."""
    plain = {name: value for name, value in names.items() if _PLAIN.fullmatch(name)}
    others = sorted((name for name in names if name not in plain and name in text), key=len, reverse=True)
    stand_ins: dict[str, sp.Expr] = {}

    def stand_in(match: re.Match[str]) -> str:
        name = f"term{len(stand_ins) + len(names) + 1}"
        stand_ins[name] = names[match[0].strip("`")]
        return name

    patterns = [rf"`{re.escape(name)}`" for name in names if f"`{name}`" in text]
    patterns += [rf"(?<![^\W\d]){re.escape(name)}(?![\w\[])" for name in others]
    rewritten = re.sub("|".join(patterns), stand_in, text) if patterns else text
    return read_expression(rewritten, plain | stand_ins)


def expression_of(variable: Variable, symbol_for: Callable[[str], sp.Expr | None]) -> sp.Expr:
    """A covariate in terms of its columns. `symbol_for` gives None for a name, such as pi, that is no column."""
    if variable.arithmetic is None:
        return symbol_for(variable.key)
    found = {name: symbol_for(name) for name in names_in(variable.arithmetic)}
    return read_with(variable.arithmetic, {name: symbol for name, symbol in found.items() if symbol is not None})


def read_entry(entry: Any, names: dict[str, sp.Expr]) -> sp.Expr:
    """An entry of a matrix. A name not yet in `names` is a new real symbol, and is added."""
    if isinstance(entry, sp.Expr):
        for symbol in entry.free_symbols:
            names.setdefault(symbol.name, symbol if symbol.is_real else sp.Symbol(symbol.name, real=True))
    if isinstance(entry, str):
        for name in words_in(entry):
            if (
                name == "pi"
                or (name in FUNCTIONS and re.search(rf"{name}\s*[({{]", entry))
                or (name == "e" and "e^" in entry)
            ):
                continue
            names.setdefault(name, sp.Symbol(name, real=True))
    return read_expression(entry.item() if hasattr(entry, "item") else entry, names)


def read_combinations(
    hypothesis: Any, count: int, spellings: Mapping[str, int | None], known: Mapping[str, sp.Expr] | None = None
) -> tuple[sp.Matrix, sp.Matrix]:
    """C and d of Cβ = d, from "x1 - x2", "x1 = x2, x3 = 0", a vector, or a list of any of these.

    `spellings` gives each name's position among the coefficients, or None for a reference level, whose effect is 0.
    """
    rows = hypothesis.tolist() if hasattr(hypothesis, "tolist") else hypothesis
    if isinstance(rows, str):
        rows = [rows]
    if not isinstance(rows, Sequence) or not rows:
        raise SymstatError('a contrast is text, such as "x1 - x2", or a vector with a number for each coefficient')
    if not all(isinstance(row, Sequence) for row in rows):
        rows = [rows]
    elif len(rows) == count > 1 and all(not isinstance(row, str) and len(row) == 1 for row in rows):
        rows = [[row[0] for row in rows]]
    equations = []
    for row in rows:
        if isinstance(row, str):
            equations += _equations(row, count, spellings, known or {})
        elif len(row) == count:
            equations.append([*(read_entry(entry, dict(known or {})) for entry in row), 0])
        else:
            raise SymstatError(f"a contrast has one number for each of the {count} coefficients, not {len(row)}")
    if not all(any(entry != 0 for entry in row[:-1]) for row in equations):
        raise SymstatError(
            f"{hypothesis!r} involves no coefficient. The effect of a reference level is 0 by definition"
        )
    both = sp.Matrix(equations)
    return both[:, :-1], both[:, -1]


def _equations(
    text: str, count: int, spellings: Mapping[str, int | None], known: Mapping[str, sp.Expr]
) -> list[list[sp.Expr]]:
    text = re.sub(r"(?:C|factor)\((" + NAME + r")\)\[", r"\1[", text.replace("[T.", "["))
    text = text.replace("(Intercept)", "Intercept").replace("==", "=")
    used = {name: j for name, j in spellings.items() if count < 50 or name in text}
    unknowns = {j: sp.Dummy(real=True) for j in used.values() if j is not None}
    names = {**known, **{name: sp.S.Zero if j is None else unknowns[j] for name, j in used.items()}}
    equations = []
    for part in _outside_brackets(text, ",;"):
        try:
            sides = [read_with(side, names) for side in _outside_brackets(part, "=")]
        except ParseError as error:
            first = {j: name for name, j in reversed(list(spellings.items())) if j is not None}
            shown = ", ".join(first[j] for j in range(min(count, 20)))
            problem = re.sub(r"\. The declared names are .*", "", str(error))
            raise ParseError(f"{problem}\nThe coefficients are {shown}{', ...' * (count > 20)}") from None
        for left, right in zip(sides, sides[1:] or [0], strict=False):
            difference = left - right
            weights = {j: difference.diff(unknown) for j, unknown in unknowns.items()}
            if any(weight.has(*unknowns.values()) for weight in weights.values()):
                raise SymstatError(f"{part.strip()!r} is not linear in the coefficients")
            constant = -difference.xreplace(dict.fromkeys(unknowns.values(), sp.S.Zero))
            equations.append([*(weights.get(j, sp.S.Zero) for j in range(count)), constant])
    return equations


def _outside_brackets(text: str, separators: str) -> list[str]:
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character in separators and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def read_matrix(entries: Any, names: dict[str, sp.Expr], most: tuple[int, int]) -> sp.ImmutableMatrix:
    """From a list of rows, an array, a DataFrame or a SymPy matrix. A flat list is one column."""
    rows = entries.to_numpy(dtype=object) if hasattr(entries, "to_numpy") else entries
    rows = rows.tolist() if hasattr(rows, "tolist") else rows
    if isinstance(rows, str) or not isinstance(rows, Sequence) or not rows:
        raise SymstatError('a matrix is a list of rows, such as [[1, "a"], [1, "b"]]')
    rows = [list(row) if hasattr(row, "__len__") and not isinstance(row, str) else [row] for row in rows]
    if len(set(map(len, rows))) != 1 or not rows[0]:
        raise SymstatError("the rows of a matrix must all have the same number of entries")
    if len(rows) > most[0] or len(rows[0]) > most[1]:
        raise SymstatError(f"a matrix in exact arithmetic has at most {most[0]} rows and {most[1]} columns")
    matrix = sp.ImmutableMatrix([[read_entry(entry, names) for entry in row] for row in rows])
    if matrix.has(sp.I, sp.oo, -sp.oo, sp.zoo, sp.nan):
        raise SymstatError("the entries of a matrix must be real and finite")
    return matrix


def read_vector(entries: Any, length: int, what: str, names: dict[str, sp.Expr]) -> sp.ImmutableMatrix:
    vector = read_matrix(entries, names, (10**6, 10**6))
    if len(vector) != length or 1 not in vector.shape:
        raise SymstatError(f"{what} needs {length} entries, and has {len(vector)}")
    return vector.reshape(length, 1)
