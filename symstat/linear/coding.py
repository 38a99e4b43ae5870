"""Which columns of the design matrix each term of a formula has: R's treatment coding."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from symstat.core.errors import DataError
from symstat.linear.formula import Formula, Term, Variable

INTERCEPT = "Intercept"
Levels = Mapping[Variable, tuple[str, ...]]


@dataclass(frozen=True)
class CodedTerm:
    """A term's columns: the product of its covariates, times an indicator for each combination of `levels`.

    A factor's `levels` lack the first where that is the reference. The first factor varies fastest.
    """

    term: Term
    levels: Levels

    @property
    def covariates(self) -> Term:
        return tuple(variable for variable in self.term if variable not in self.levels)

    @property
    def width(self) -> int:
        return math.prod(map(len, self.levels.values()))

    def cells(self) -> list[dict[Variable, str]]:
        factors = list(self.levels)[::-1]
        return [dict(zip(factors, cell, strict=True)) for cell in product(*(self.levels[f] for f in factors))]

    def names(self) -> list[str]:
        return [
            ":".join(f"{v.label}[{cell[v]}]" if v in cell else v.label for v in self.term) or INTERCEPT
            for cell in self.cells()
        ]


def reference_first(factor: Variable, levels: Sequence[str]) -> tuple[str, ...]:
    if len(levels) < 2 or len(set(levels)) < len(levels):
        raise DataError(f"the factor {factor.label} needs two or more different levels, and has {list(levels)}")
    if factor.reference is None:
        return tuple(levels)
    if factor.reference not in levels:
        raise DataError(f"{factor.label} has no level {factor.reference!r}. Its levels are {', '.join(levels[:20])}")
    return (factor.reference, *(level for level in levels if level != factor.reference))


def code_terms(formula: Formula, levels: Levels) -> tuple[CodedTerm, ...]:
    """The intercept, as the empty term, and then each term. `levels` has each factor's, with the reference first."""
    coded = [CodedTerm((), {})] if formula.intercept else []
    for term in formula.terms:
        kept = {}
        for factor in (variable for variable in term if variable in levels):
            # A level can be left out only if the columns before span the term without this factor.
            margin = set(term) - {factor}
            spanned = any(margin <= set(c.term) and set(c.covariates) <= margin for c in coded)
            kept[factor] = levels[factor][spanned:]
        coded.append(CodedTerm(term, kept))
    return tuple(coded)


def spellings(names: Sequence[str], first: int, levels: Levels) -> dict[str, int | None]:
    """What a contrast may call each coefficient: its term, beta1 or b1. A reference level has no position."""
    found: dict[str, int | None] = {name: j for j, name in enumerate(names)}
    # Beside a column b2, b1 would be taken for another column.
    letters = [stem for stem in ("beta", "b") if not any(re.fullmatch(rf"{stem}_?\d+", name) for name in names)]
    for j, name in enumerate(names):
        for other in (*(f"{stem}{j + first}" for stem in letters), name.replace(" ", "")):
            found.setdefault(other, j)
    for factor, (reference, second, *_) in levels.items():
        if f"{factor.label}[{second}]" in found:
            found.setdefault(f"{factor.label}[{reference}]", None)
    return found
