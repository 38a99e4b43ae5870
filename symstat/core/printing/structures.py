"""Relations, ranges, lists, matrices, cases, and the templates of `Notation`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

import sympy as sp
from sympy.logic.boolalg import BooleanAtom
from sympy.matrices.expressions.matexpr import MatrixElement

from symstat.core.domain import Range
from symstat.core.notation import Chain, Math, Notation, Table, chain
from symstat.core.printing.pen import Binding, Pen, Written, form, write
from symstat.core.printing.symbols import raised, subscripted

RELATIONS = {
    "=": ("=", "="),
    "==": ("=", "="),
    "<": ("<", "<"),
    ">": (">", ">"),
    "<=": (r"\le", "≤"),
    ">=": (r"\ge", "≥"),
    "!=": (r"\ne", "≠"),
    "~": (r"\sim", "~"),
    "approx": (r"\approx", "≈"),
    "propto": (r"\propto", "∝"),
    "->": (r"\to", "→"),
    "->p": (r"\xrightarrow{p}", "→ₚ"),
    "->d": (r"\xrightarrow{d}", "→d"),
    "=>": (r"\implies", "⇒"),
    "<=>": (r"\iff", "⇔"),
    "in": (r"\in", "∈"),
}
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_DERIVATIVE = re.compile(r"^\\frac\{(\\partial[^{}]+)\}\{(\\partial[^{}]+)\}$")
_SIZED = re.compile(r"\\(?:left|middle|right)(?![a-zA-Z])\.?")


def links(math: Chain, pen: Pen) -> list[tuple[str, Math]]:
    """Each term with the relation before it, leaving out a term that is written just as the last one was."""
    kept: list[tuple[str, Math]] = [("", math.terms[0])]
    for relation, (last, term) in zip(math.relations, pairwise(math.terms), strict=True):
        if relation != "=" or len(math.terms) == 2 or pen(last) != pen(term):
            kept.append((pen.pick(*RELATIONS[relation]), term))
    return kept


def as_chain(relation: sp.Rel) -> Chain:
    if relation.lhs.is_number and not relation.rhs.is_number:
        relation = relation.reversed
    return chain(relation.lhs, relation.rel_op, relation.rhs)


def side(term: Math, pen: Pen) -> str:
    """One side of a relation, where a list is a vector."""
    return pen.bracket(pen(term)) if isinstance(term, tuple) and len(term) > 1 else pen(term)


@form.register(Chain)
def _chain(math: Chain, pen: Pen) -> Written:
    string = " ".join(f"{relation} {side(term, pen)}" for relation, term in links(math, pen))
    return Written(string[1:], Binding.RELATION)


@form.register(sp.Rel)
def _relation(relation: sp.Rel, pen: Pen) -> Written:
    if isinstance(relation, sp.Eq) and isinstance(relation.lhs, sp.Mod):
        number, modulus = relation.lhs.args
        if kind := {(1, 0): "an integer", (2, 0): "even", (2, 1): "odd"}.get((modulus, relation.rhs)):
            return Written(pen(number) + pen(f" is {kind}"), Binding.RELATION)
    return write(as_chain(relation), pen)


@form.register(sp.And)
@form.register(sp.Or)
def _connective(e: sp.Basic, pen: Pen) -> Written:
    if isinstance(e, sp.And) and len(e.args) == 2 and all(hasattr(a, "lts") for a in e.args):
        for low, high in permutations(e.args):
            if low.gts == high.lts:
                first, second = ("<" + a.rel_op[1:] for a in (low, high))
                return write(chain(low.lts, first, low.gts, second, high.gts), pen)
    parts = sorted(pen.bracket(pen(a)) if isinstance(a, sp.And | sp.Or) else pen(a) for a in e.args)
    return Written(pen(" and " if isinstance(e, sp.And) else " or ").join(parts), Binding.RELATION)


@form.register(sp.Not)
def _negation(e: sp.Not, pen: Pen) -> Written:
    return Written(pen("not ") + pen.bracket(pen(e.args[0])), Binding.RELATION)


@form.register(BooleanAtom)
def _truth(e: BooleanAtom, pen: Pen) -> Written:
    return write("always" if e else "never", pen)


@form.register(Range)
def _range(r: Range, pen: Pen) -> Written:
    if r.is_point:
        return write(chain(r.symbol, "=", r.low), pen)
    if r.step is not None:
        dots = Notation(r"\dots", "…")
        count = (r.high - r.low) / r.step
        if count.is_Integer and count < 4:
            values = [r.low + i * r.step for i in range(count + 1)]
        elif r.low == -sp.oo:
            values = [dots, -r.step, 0, r.step, dots] if r.high == sp.oo else [dots, r.high - r.step, r.high]
        else:
            values = [r.low, r.low + r.step, dots] + [r.high] * (r.high != sp.oo)
        return Written(f"{pen(r.symbol)} = {pen.but(inline=True).listed(values)}", Binding.RELATION)
    pen = pen.compact(r.low, r.high)
    if len(r.inequalities) == 1:
        return write(r.inequalities[0], pen)
    return write(chain(r.low, "<" + "=" * r.low_closed, r.symbol, "<" + "=" * r.high_closed, r.high), pen)


@form.register(sp.Interval)
def _interval(e: sp.Interval, pen: Pen) -> Written:
    return Written(pen.bracket(pen.listed(e.args[:2]), "[("[bool(e.left_open)], "])"[bool(e.right_open)]))


@form.register(tuple)
@form.register(list)
def _list(maths: Sequence[Math], pen: Pen) -> Written:
    if len(maths) == 1:
        return write(maths[0], pen)
    spaced = pen.tex and any(isinstance(m, Chain | Range | sp.Rel) for m in maths)
    return Written((r",\ " if spaced else ", ").join(side(m, pen) for m in maths), Binding.RELATION)


@form.register(sp.Tuple)
def _vector(e: sp.Tuple, pen: Pen) -> Written:
    return Written(pen.bracket(pen.listed(e.args)))


def _grid(environment: str, rows: Sequence[Sequence[str]], columns: str = "") -> str:
    # A row that starts with [ would be read as the option of the line break before it.
    lines = [("{}" if row and row[0].startswith("[") else "") + " & ".join(row) for row in rows]
    apart = r" \\[2ex] " if any(r"\dfrac" in line for line in lines) else r" \\ "
    return rf"\begin{{{environment}}}{columns} {apart.join(lines)} \end{{{environment}}}"


def _full_size(string: str) -> str:
    return string.replace(r"\frac", r"\dfrac")


@form.register(sp.MatrixBase)
@form.register(sp.ImmutableDenseMatrix)
def _matrix(matrix: sp.MatrixBase, pen: Pen) -> Written:
    if matrix.shape == (1, 1):
        return write(matrix[0, 0], pen)
    entry = pen.compact(*matrix, limit=12)
    rows = [[entry(e) for e in row] for row in matrix.tolist()]
    if not pen.tex:
        return Written("[" + "; ".join(", ".join(row) for row in rows) + "]")
    rows = [[_full_size(e) for e in row] for row in rows]
    if matrix.cols > 10:  # the most that pmatrix takes
        return Written(r"\left(" + _grid("array", rows, "{" + "c" * matrix.cols + "}") + r"\right)")
    return Written(_grid("pmatrix", rows))


@form.register(Table)
def _table(table: Table, pen: Pen) -> Written:
    rows = [[pen(cell) for cell in row] for row in (table.header, *table.rows) if row]
    if not pen.tex:
        return Written("; ".join(", ".join(row) for row in rows), Binding.RELATION)
    return Written(_grid("array", rows, "{" + "l" * max(map(len, rows), default=1) + "}"))


@dataclass(frozen=True)
class Cases:
    """Values, each with where it holds. Unlike a Piecewise, that can be a list of ranges."""

    args: tuple[tuple[sp.Expr, Math], ...]


@form.register(sp.Piecewise)
@form.register(Cases)
def _cases(e: Cases, pen: Pen) -> Written:
    small = pen.but(inline=True)
    rows = [(pen.compact(v)(v), small("otherwise" if c == sp.true else c)) for v, c in e.args]
    if pen.tex:
        return Written(_grid("cases", [(_full_size(value) + ",", when) for value, when in rows]), Binding.OPEN)
    return Written("{" + "; ".join(f"{v} {c}" if c == "otherwise" else f"{v} if {c}" for v, c in rows) + "}")


@form.register(sp.Transpose)
def _transpose(e: sp.Transpose, pen: Pen) -> Written:
    return Written(pen(e.arg, Binding.ATOM) + pen.pick("'", "′"), Binding.POWER)


@form.register(sp.MatPow)
def _matrix_power(e: sp.MatPow, pen: Pen) -> Written:
    return Written(raised(pen(e.base, Binding.ATOM), write(e.exp, pen.but(inline=True)), pen), Binding.POWER)


@form.register(sp.Identity)
@form.register(sp.ZeroMatrix)
def _special_matrix(e: sp.MatrixExpr, pen: Pen) -> Written:
    return Written("I" if e.is_Identity else "0")


@form.register(MatrixElement)
def _element(e: MatrixElement, pen: Pen) -> Written:
    if e.parent.shape == (1, 1):
        return write(e.parent, pen)
    return Written(subscripted(pen(e.parent, Binding.ATOM), f"{pen(e.i + 1)},{pen(e.j + 1)}", pen))


def _outline(template: str) -> str:
    """The template without what its brackets hold."""
    count = 1
    while count:
        template, count = _BRACKETED.subn("", template)
    return template


def _binding(notation: Notation) -> Binding:
    outline = _outline(notation.text)
    if re.search(r"[+−±=<>≤≥]| - |^-", outline):
        return Binding.SUM
    if re.match(r"\\(sum|prod|int|log|lim|max|min|sup|inf)(?![a-z])", notation.latex):
        return Binding.OPEN
    if "/" in outline:
        return Binding.PRODUCT if notation.latex.startswith(r"\frac") else Binding.QUOTIENT
    if " " in outline or (outline.count("#") > 1 and "_" not in notation.latex):
        return Binding.PRODUCT
    return Binding.POWER if re.search(r"\^|'$", _outline(notation.latex)) else Binding.ATOM


@form.register(Notation)
def _notation(notation: Notation, pen: Pen) -> Written:
    pen = pen.but(random=True) if notation.random else pen
    if notation.latex == "#0":
        return write(notation.parts[0], pen)
    parts = []
    for i, part in enumerate(notation.parts):
        is_base = re.search(rf"(?:\{{#{i}\}}|(?<!\{{)#{i})[\^']", notation.latex)
        is_script = re.search(rf"[_^]\{{[^{{}}]*#{i}", notation.latex)
        writer = pen.but(inline=True) if is_script else pen
        parts.append(writer(part, Binding.ATOM if is_base else Binding.RELATION))
    template = notation.latex if pen.is_tall(notation.latex + "".join(parts)) else _SIZED.sub("", notation.latex)
    binding = _binding(notation)
    if pen.inline:
        template = _DERIVATIVE.sub(r"\1/\2", template)
    if pen.inline and "/" in _outline(notation.text):
        binding = min(binding, Binding.QUOTIENT)
    return Written(pen.fill(template, notation.text, *parts), binding)
