"""A formula with a symbolic sample size, solved in sums of squares and products.

As on data, the columns that give each group its own mean are removed by centring. With an intercept alone there is
one group, which gives Sxy/Sxx. Where a covariate has a slope in every group, those slopes are solved for, and the
formula's own coefficients are combinations of them.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from symstat.core.errors import SymstatError
from symstat.core.notation import Accent, Notation, Table, hat
from symstat.core.statistics import SampleMean, SampleSum
from symstat.core.step import Step, say
from symstat.linear.board import eq, in_order, typed, write
from symstat.linear.columns import Column, SymbolicColumns
from symstat.linear.formula import Formula
from symstat.linear.general import X, Y
from symstat.linear.layout import SIZE, Layout, Trial, coefficient_symbols, has_rank
from symstat.linear.meaning import explain_coefficients, new_values

_MOST_SHOWN = 6
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Sums(Layout):
    size = SIZE

    def __init__(self, formula: Formula, declared: Mapping[str, Any], weight: str | None = None) -> None:
        self.formula, self.declared = formula, declared
        self.source = source = SymbolicColumns(formula, declared)
        self.weight = sp.S.One if weight is None else source.read_weight(weight)
        self.columns, self.levels, self.response = source.columns, source.levels, source.response
        self.names = tuple(name for term in source.terms for name in term.names())
        self.first = int(not formula.intercept)
        self.betas = coefficient_symbols(len(self.names), self.first)
        self.reduced = source.dependence(self.columns)
        self.width, self.rank, self.null = sp.Integer(len(self.names)), sp.Integer(self.reduced.rank), self.reduced.null
        self.conditions = (has_rank(self.rank),)
        self.constant = source.column(sp.S.One, {})
        self.centred = source.dependence([*self.columns, self.constant]).rank == self.rank
        self.definitions: dict[sp.Symbol, sp.Expr] = {}
        self._choose_basis()
        self._solve()

    def _choose_basis(self) -> None:
        """`groups` and `free` span what the columns span, and `to_beta` turns their coefficients into β."""
        source, cells = self.source, self.source.cells
        by_value: dict[sp.Expr, list[int]] = {}
        for j in self.reduced.pivots:
            by_value.setdefault(self.columns[j].value, []).append(j)
        self.by_cell = len(by_value.get(sp.S.One, ())) == len(cells) > 1
        basis: list[Column] = []
        self.to_beta = sp.zeros(self.width, self.rank)
        for value in sorted(by_value, key=lambda value: value != 1):
            own = by_value[value]
            if self.by_cell and len(own) == len(cells):
                columns = [source.column(value, cell) for cell in cells]
                change = sp.Matrix([self.columns[j].pattern for j in own]).T.inv()
            else:
                columns, change = [self.columns[j] for j in own], sp.eye(len(own))
            for row, j in enumerate(own):
                self.to_beta[j, len(basis) : len(basis) + len(own)] = change[row, :]
            basis += columns
        count = len(cells) if self.by_cell else int(basis[:1] == [self.constant])
        self.groups, self.free = basis[:count], basis[count:]
        self.letters = list(dict.fromkeys(map(self._letter, self.free)))

    def _letter(self, column: Column) -> sp.Expr:
        return column.value if self.by_cell else column.whole

    def _abbreviate(self, symbol: sp.Symbol, meaning: sp.Expr) -> sp.Symbol:
        self.definitions.setdefault(symbol, meaning)
        return symbol

    def total(self, term: sp.Expr) -> sp.Expr:
        number, rest = (term * self.weight).as_coeff_Mul()
        if _is_deviation(rest):
            return sp.S.Zero
        return number * (SIZE if rest == 1 else SampleSum(rest))

    def count(self, g: int) -> sp.Expr:
        total = self.total(self.groups[g].indicator)
        return self._abbreviate(sp.Symbol(f"n_{g + 1}", positive=True), total) if self.by_cell else total

    def mean(self, value: sp.Expr, g: int) -> sp.Expr:
        if not self.by_cell and self.weight == 1:
            return sp.S.Zero if _is_deviation(value) else SampleMean(value)
        unindexed = value.xreplace({symbol: sp.Symbol(symbol.name) for symbol in value.free_symbols})
        short = Accent(r"\bar", str(g + 1) if self.by_cell else "w", unindexed)
        return self._abbreviate(short, self.total(self.groups[g].indicator * value) / self.count(g))

    def _tag(self, value: sp.Expr) -> str:
        if value == self.response:
            return "y"
        if len(self.letters) > 1:
            return str(self.letters.index(value) + 1)
        return value.name if value.is_Symbol and value.name in tuple("tuvwz") else "x"

    def _sum_named(self, letter: str, a: sp.Expr, b: sp.Expr, group: str = "") -> Notation:
        pair = sorted((a, b), key=[*self.letters, self.response].index)
        return _subscripted(letter, ("," * (len(self.letters) > 9)).join(map(self._tag, pair)), group)

    def product(self, a: sp.Expr, b: sp.Expr, g: int) -> sp.Expr:
        """Sab, within group g."""
        deviations = (a - self.mean(a, g)) * (b - self.mean(b, g))
        short = self._sum_named("S", a, b, str(g + 1) * self.by_cell)
        return self._abbreviate(short, self.total(self.groups[g].indicator * deviations))

    def within(self, a: Column, b: Column) -> sp.Expr:
        if not self.groups:
            return self.total(self.source.times(a, b))
        shared = [g for g in range(len(self.groups)) if not self.by_cell or (a.pattern[g] and b.pattern[g])]
        pair = self._letter(a), self._letter(b)
        total = sp.Add(*(self.product(*pair, g) for g in shared))
        return self._abbreviate(self._sum_named("W", *pair), total) if len(shared) == len(self.groups) > 1 else total

    def _solve(self) -> None:
        free, groups, outcome = self.free, range(len(self.groups)), self.source.column(self.response, {})
        self.counts = [self.count(g) for g in groups]

        def centre(g: int, k: int) -> sp.Expr:
            return self.mean(self._letter(free[k]), g) if not self.by_cell or free[k].pattern[g] else sp.S.Zero

        self.centres = sp.Matrix(len(groups), len(free), centre)
        self.means = sp.Matrix(len(groups), 1, [self.mean(self.response, g) for g in groups])
        self.scatter = sp.ImmutableMatrix(len(free), len(free), lambda j, k: self.within(free[j], free[k]))
        self.right = sp.ImmutableMatrix(len(free), 1, [self.within(column, outcome) for column in free])
        self.blocks = self.scatter.connected_components()
        self.named = sp.MatrixSymbol("S", len(free), len(free)) if any(len(b) > 2 for b in self.blocks) else None
        self.scatter_inverse = self._invert()
        self.slope_values = [sp.together(e) if self.named is None else e for e in self.scatter_inverse * self.right]
        self.slopes = sp.Matrix(len(free), 1, [self._slope(k) for k in range(len(free))])
        self.intercepts = self.means - self.centres * self.slopes
        self.solution = self.tidy(sp.ImmutableMatrix(self.to_beta * self.intercepts.col_join(self.slopes)))
        explained = sum(b * s for b, s in zip(self.slopes, self.right, strict=True))
        self.rss = self.within(outcome, outcome) - explained
        overall = SampleMean(self.response)
        total = SampleSum((self.response - overall * int(self.centred)) ** 2)
        between = sum(n * (mean - overall) ** 2 for n, mean in zip(self.counts, self.means, strict=True))
        if self.by_cell:
            between = self._abbreviate(Notation(r"\sum_g n_g(\bar{y}_g-\bar{y})^2", "Σ n_g(ȳ_g − ȳ)²"), between)
        if self.groups:
            self.squares = total if self.by_cell else self.rss + explained, between + explained
        else:
            self.squares = total, explained - int(self.centred) * SIZE * overall**2

    def _invert(self) -> sp.Matrix:
        if self.named is not None:
            return sp.Matrix(*self.scatter.shape, lambda j, k: MatrixElement(self.named.inv(), *sorted((j, k))))
        result = sp.zeros(*self.scatter.shape)
        for block in map(sorted, self.blocks):
            part = self.scatter.extract(block, block)
            for (a, j), (b, k) in ((p, q) for p in enumerate(block) for q in enumerate(block)):
                cofactor = 1 if len(block) == 1 else (-1) ** (a + b) * part[1 - a, 1 - b]
                result[j, k] = cofactor / determinant_of(part)
        return result

    def _slope(self, k: int) -> sp.Symbol:
        own = [j for j in range(self.width) if self.to_beta[j, len(self.groups) + k]]
        is_coefficient = len(own) == 1 and self.columns[own[0]] == self.free[k]
        separate = self.by_cell and sum(c.value == self.free[k].value for c in self.free) == len(self.groups)
        short = hat(self.betas[own[0]]) if is_coefficient and not separate else sp.Symbol(f"b_{k + 1}", real=True)
        return self._abbreviate(short, self.slope_values[k])

    @cached_property
    def gram(self) -> Any:
        return sp.ImmutableMatrix([[self.total(self.source.times(a, b)) for a in self.columns] for b in self.columns])

    @cached_property
    def moment(self) -> Any:
        return sp.ImmutableMatrix([self.total(column.whole * self.response) for column in self.columns])

    def spread(self, weights: Any) -> Any:
        both, count = weights * self.to_beta, len(self.groups)
        on_groups = both[:, :count]
        loadings = both[:, count:] - on_groups * self.centres
        between = on_groups * sp.diag(*(1 / n for n in self.counts)) * on_groups.T

        def entry(i: int, j: int) -> sp.Expr:
            parts = (
                sp.Add(*(loadings[i, a] * loadings[j, b] * self.scatter_inverse[a, b] for a in block for b in block))
                for block in self.blocks
            )
            return between[i, j] + sp.Add(*(part if self.named else _over_one_line(part) for part in parts))

        return sp.ImmutableMatrix(weights.rows, weights.rows, entry)

    @cached_property
    def _in_full(self) -> dict[sp.Symbol, sp.Expr]:
        full: dict[sp.Symbol, sp.Expr] = {}
        for short, meaning in self.definitions.items():
            full[short] = meaning.xreplace(full)
        return full

    def tidy(self, math: Any) -> Any:
        return math.applyfunc(self.tidy) if math.is_Matrix else sp.collect(math, list(self.slopes))

    def spelled_out(self, math: Any) -> Any:
        return math.xreplace(self._in_full)

    @property
    def matrices(self) -> tuple[Any, Any]:
        return X, Y

    @cached_property
    def trial(self) -> Trial:
        trial = self.source.trial(self.rank, self.weight)
        if self.named is not None:
            trial.values[self.named] = trial(self.spelled_out(self.scatter))
        return trial

    def given(self, data: Any, values: dict[str, Any]) -> Layout:
        from symstat.linear.with_data import gather, on_data  # pandas is slow to import

        table = gather(self.formula.text, data, values)
        declared = {factor.key: self.source.listed[factor] for factor in self.levels if factor.key in self.declared}
        return self if table is None else on_data(self.formula, declared, table)

    def claim_names(self) -> dict[str, sp.Expr]:
        if self.levels:
            raise SymstatError("for a model with factors, put in the data with at(), and check that")
        sums = {short.name: full for short, full in self._in_full.items() if re.fullmatch("S[a-z]{2}", short.name)}
        return {"n": SIZE, **sums, **self.source.symbols}

    def new_row(self, at: Any) -> Any:
        return new_values(self.source.terms, self.source.covariates, self.levels, at)

    @property
    def mean_terms(self) -> list[sp.Expr]:
        return [beta * column.whole for beta, column in zip(self.betas, self.columns, strict=True)]

    def introduce(self) -> Iterator[Step]:
        for factor, levels in self.levels.items():
            marks = tuple(self.source.indicators[factor, level] for level in levels)
            rows = tuple((level, *(int(level == other) for other in levels)) for level in levels)
            yield say("The factor {f} is coded by indicators:", Table((factor.label, *marks), rows), f=factor.label)
        yield write(
            "In each of $n$ observations the covariates are fixed. The errors are uncorrelated, with mean zero and "
            "variance $σ²$:",
            eq(self.response, in_order([*self.mean_terms, typed("ε")])),
        )
        yield from explain_coefficients(self.source.terms, self.levels, self.betas, self.full_rank)
        row = sp.Tuple(*(column.whole for column in self.columns))
        yield write("In matrix form $y = Xβ + ε$, where $X$ has the row {row} for each observation.", row=row)
        yield say("Assume that its rank is as large as this model allows: {c}.", c=self.conditions)

    def notation(self) -> Iterator[Step]:
        if len(self.levels) > 1 and self.by_cell:
            cells = tuple((g + 1, *cell.values()) for g, cell in enumerate(self.source.cells))
            yield say("Number the groups:", Table(("Group", *(f.label for f in self.levels)), cells))
        if self.by_cell:
            sentence = "Group $g$ has {n} observations, and a bar with that subscript is a mean over them."
            yield write(sentence, n=_subscripted("n", "g"))
        elif self.groups and self.weight != 1:
            yield say("A bar marks a weighted mean:", eq(self.means[0], self.definitions[self.means[0]]))
        if self.groups:
            yield self._define_products()
        if self.by_cell:
            yield write("$W$, with the same subscripts, is the total over the groups.")
        if self.named is not None and len(self.free) <= _MOST_SHOWN:
            yield say("The slopes' equations have the matrix", eq("S", self.scatter))
        elif self.named is not None:
            yield write("$S$ is the matrix of these sums, with a row and a column for each slope.")
        if own := [eq(b, self.definitions[b]) for b in self.slopes if not isinstance(b, Notation)]:
            yield say("Name the slopes that the groups have separately:", *own)

    def _define_products(self) -> Step:
        if len(self.letters) > 2:
            return write(
                f"With {{letters}}, the sum {'within group $g$ ' * self.by_cell}of the products of the deviations of "
                "$uⱼ$ and $uₖ$ from their means is {s}. The subscript $y$ stands for the response.",
                letters=tuple(eq(sp.Symbol(f"u_{j}"), letter) for j, letter in enumerate(self.letters, 1)),
                s=_subscripted("S", "jk", "g" * self.by_cell),
            )
        shorts = [self.product(a, b, 0) for a, b in combinations_with_replacement([*self.letters, self.response], 2)]
        start = "In group 1, and likewise in the others, the" if self.by_cell else "The"
        what = (
            "sums of squares and products about the means are" if self.letters else "sum of squares about the mean is"
        )
        return say(f"{start} {what}", *(eq(short, self.definitions[short]) for short in shorts))


def _is_deviation(value: sp.Expr) -> bool:
    """Whether it is x − x̄, which adds to zero."""
    return any(value == mean.args[0] - mean for mean in value.atoms(SampleMean))


def _subscripted(letter: str, tags: str, group: str = "") -> Notation:
    text = letter + ("_" * (len(tags) == 1)) + tags.translate(_LOWERED)
    return Notation(f"{letter}_{{{tags}}}" + f"^{{({group})}}" * bool(group), text + f"[{group}]" * bool(group))


def determinant_of(block: sp.Matrix) -> sp.Expr:
    return block[0, 0] if block.rows == 1 else block[0, 0] * block[1, 1] - block[0, 1] ** 2


def _over_one_line(total: sp.Expr) -> sp.Expr:
    """Terms that share a denominator, over it."""
    fractions = [sp.fraction(term) for term in sp.Add.make_args(total)]
    bottoms = {bottom for _, bottom in fractions}
    return sp.Add(*(top for top, _ in fractions)) / bottoms.pop() if len(bottoms) == 1 else total
