"""The ways in which a density comes with its supports: an argument, a dict, a `Piecewise`, or all in one text."""

import re
from collections.abc import Iterator, Mapping
from itertools import dropwhile, islice, pairwise
from typing import Any

import sympy as sp

from symstat.core.errors import ModelError
from symstat.core.statistics import Indicator
from symstat.core.symbols import Observed
from symstat.language import limits
from symstat.language.expressions import RELATIONS
from symstat.language.read import Names, read_expression
from symstat.language.subjects import as_texts
from symstat.language.tokens import Token, names_in, pointing, tokenize
from symstat.language.vocabulary import Vocabulary

# The texts of a support, and the formula on it.
Case = tuple[list[str], Any]
_RANGE_SIGNS = frozenset({*RELATIONS, "in"})
_ELSEWHERE = ("otherwise", "else", "elsewhere")
_ZERO_ELSEWHERE = re.compile(rf"(?:[,;]|[,;]? and) ?0,? (?:{'|'.join(_ELSEWHERE)})\.?$")


def cases_of(density: Any, support: Any, names: Names) -> list[Case]:
    """Each piece's support is the one given for it, within the one given for all."""
    common = as_texts(support, "the support")
    if isinstance(density, Mapping):
        written = [(str(key), formula) for key, formula in density.items()]
    elif isinstance(density, sp.Expr) and (folded := sp.piecewise_fold(density)).is_Piecewise:
        exclusive = sp.piecewise_exclusive(folded, skip_nan=True)
        written = [(_as_text(sp.to_dnf(where)), formula) for formula, where in exclusive.args if formula != 0]
    elif isinstance(density, str):
        density, defined = _abbreviations(density, names)
        written = [
            (where, read_expression(f, {**names, **defined}) if defined else f) for where, f in _in_one_text(density)
        ]
    else:
        written = [("", density)]
    if not 0 < len(written) <= limits.MOST_PIECES:
        raise ModelError(f"a density has from 1 to {limits.MOST_PIECES} pieces")
    kept = [([*common, *as_texts(where, "")], formula) for where, formula in written if not _is_rest(where, formula)]
    cases = [_without_indicators(case, names) for case in kept]
    if not cases or not all(texts for texts, _ in cases):
        raise ModelError("the density needs a support, such as 'x > 0', 'x real' or 'x = 0, 1, ...'")
    return cases


def _without_indicators(case: Case, names: Names) -> Case:
    """A factor such as I(0 < x < theta) is part of the support, which is where the theorems look for it."""
    texts, formula = case
    if isinstance(formula, str) and not {*_RANGE_SIGNS, "_"} & {token.kind for token in tokenize(formula)}:
        return case
    factors = sp.Mul.make_args(read_expression(formula, names))
    bounds = [factor for factor in factors if isinstance(factor, Indicator) and _is_bound(factor.condition)]
    if not bounds:
        return case
    return [*texts, *(_as_text(bound.condition) for bound in bounds)], sp.Mul(*(f for f in factors if f not in bounds))


def _is_bound(condition: sp.Basic) -> bool:
    if isinstance(condition, sp.And):
        return all(map(_is_bound, condition.args))
    if not condition.is_Relational or condition.rel_op in ("==", "!="):
        return False
    sides = [side.args[0] if isinstance(side, sp.Abs) else side for side in condition.args]
    return any(type(side) is Observed for side in sides)


def _as_text(condition: sp.Basic) -> str:
    """A SymPy condition as a support is written, so that one reader serves both."""
    if isinstance(condition, sp.And | sp.Or):
        return f" {type(condition).__name__.lower()} ".join(map(_as_text, condition.args))
    if not condition.is_Relational:
        raise ModelError(f"cannot read {condition} as a support")
    left, right = as_texts(condition.args, "a support")
    return f"{left} {condition.rel_op} {right}"


def _is_rest(where: str, formula: Any) -> bool:
    if not any(token.text in _ELSEWHERE for token in tokenize(where)):
        return False
    if str(formula).strip() != "0":
        raise ModelError("only 0 can stand for 'otherwise': write out the range of that piece")
    return True


def _abbreviations(text: str, names: Names) -> tuple[str, dict[str, sp.Expr]]:
    """The text before `where z = ..., w = ...`, and what these names stand for. They may use each other."""
    tokens, vocabulary = tokenize(text), Vocabulary(names)
    starts = [
        i
        for i, (before, name, sign) in enumerate(zip(tokens, tokens[1:], tokens[2:], strict=False))
        if before.kind in ("for", ",", ";", "and") and (name.kind, sign.kind) == ("name", "=")
        if vocabulary.value(name.text) is None
    ]
    starts = list(dropwhile(lambda i: tokens[i].text != "where", starts))
    if not starts or len(starts) > limits.MOST_NAMES:
        return text, {}

    def between(first: int, stop: int) -> str:
        while stop > first + 1 and tokens[stop - 1].kind == ",":
            stop -= 1
        return _between(text, tokens[first], tokens[stop - 1])

    waiting = {tokens[i + 1].text: between(i + 3, stop) for i, stop in pairwise([*starts, len(tokens) - 1])}
    uses = {name: names_in(formula) for name, formula in waiting.items()}
    defined: dict[str, sp.Expr] = {}
    while waiting:
        name = next((name for name in waiting if waiting.keys().isdisjoint(uses[name])), next(iter(waiting)))
        defined[name] = read_expression(waiting.pop(name), {**names, **defined})
        if next(islice(sp.preorder_traversal(defined[name]), limits.LARGEST_ABBREVIATION, None), None) is not None:
            raise ModelError(f"{name} stands for more than {limits.LARGEST_ABBREVIATION} symbols, which is the limit")
    return between(0, starts[0]), defined


def _in_one_text(text: str) -> Iterator[tuple[str, str]]:
    r"""From `f(x) = 2 x, 0 < x < 1`, or from a `\begin{cases}` environment."""
    if r"\begin{" in text and r"\begin{cases}" not in text:
        text = text.replace("&", " ")  # it only aligns the lines of a long formula
    text = _ZERO_ELSEWHERE.sub("", text.rstrip())
    tokens = tokenize(text)
    equals = next((i for i, token in enumerate(tokens) if token.kind == "=" and _is_heading(tokens[:i])), -1)
    body = tokens[equals + 1 : -1]
    if not body or body[0].kind != "begin":
        yield _row(text, body) if body else ("", text)
        return
    if body[-1].kind != "end":
        raise pointing(text, body[0].start, body[0].end, r"the density must end with \end{cases}")
    rows: list[list[Token]] = [[]]
    for token in body[1:-1]:
        if token.kind == "row":
            rows.append([])
        else:
            rows[-1].append(token)
    yield from (_row(text, row) for row in rows if row)


def _is_heading(tokens: list[Token]) -> bool:
    """Whether these are like `f(x; theta)` or `P(X = x)`."""
    kinds = [token.kind for token in tokens[:40]]
    named = kinds[:2] == ["name", "("] and tokens[0].text.partition("_")[0] in ("f", "p", "P", "Pr", "g", "pdf", "pmf")
    return named and kinds[-1] == ")" and kinds.count("(") == kinds.count(")") == 1


def _row(text: str, tokens: list[Token]) -> tuple[str, str]:
    """The support and the formula, parted at the first comma, `&` or `for` outside brackets."""
    depth = 0
    for i, token in enumerate(tokens):
        depth += token.nesting
        if depth == 0 and i and (token.kind in (",", "for") or token.text == "&"):
            rest = next((t for t in tokens[i:] if t.kind not in (",", "for") and t.text != "&"), None)
            if rest and rest.kind == tokens[i - 1].kind == "number" and not _RANGE_SIGNS & {t.kind for t in tokens[i:]}:
                raise pointing(text, token.start, token.end, "write a decimal point, and not a comma")
            return (_between(text, rest, tokens[-1]) if rest else ""), _between(text, tokens[0], tokens[i - 1])
    return "", _between(text, tokens[0], tokens[-1])


def _between(text: str, first: Token, last: Token) -> str:
    return text[first.outer[0] : last.outer[1]]
