"""The algebra of iid sums: the mean of a polynomial in sums, products and single observations, for a symbolic n."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import sympy as sp

from symstat.calculus.tidy import size as size_of
from symstat.core.notation import Notation, expected
from symstat.core.statistics import Observation, SampleProduct, SampleSum, observed_in
from symstat.estimators.forms import masked
from symstat.estimators.terms import exponential, holds, terms_of

_MOST_SUMS = 8  # the ways to share out k indices grow as the Bell numbers


class Moment(Notation):
    """E[g(X)] for one observation, still to be worked out."""

    __slots__ = ()

    @property
    def function(self) -> sp.Expr:
        return self.parts[0]


def moment(function: sp.Expr) -> sp.Expr:
    if not observed_in(function):
        return function
    written = expected(function)
    return Moment(written.latex, written.text, function, random=True)


@dataclass
class Monomial:
    """Σg₁ ⋯ Σg_k · h₁(X₁) ⋯ h_m(X_m) · Π weight(Xᵢ)."""

    sums: list[sp.Expr] = field(default_factory=list)
    singles: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    weight: sp.Expr = sp.S.One

    def mean(self, size: sp.Expr) -> sp.Expr:
        """Group the indices by which of them coincide: the means of different observations multiply."""
        distinct = list(dict.fromkeys(self.sums))
        singles = list(self.singles.values())

        def block(indices: tuple[int, ...], start: sp.Expr = sp.S.One) -> sp.Expr:
            return moment(sp.Mul(start, self.weight, *(distinct[i] for i in indices)))

        return sp.Add(
            *(
                count
                * sp.Mul(*(size - len(singles) - i for i in range(len(free))))
                * sp.Mul(*map(block, tied, singles), *map(block, free))
                * block(()) ** (size - len(singles) - len(free))
                for (tied, free), count in _groupings(sorted(map(distinct.index, self.sums)), len(singles)).items()
            )
        )


def _groupings(indices: Sequence[int], singles: int) -> Counter:
    """How often each sum's index can join a single observation, join an earlier index, or stand alone."""
    ways: Counter = Counter({(((),) * singles, ()): 1})
    for index in indices:
        earlier, ways = ways, Counter()
        for (tied, free), count in earlier.items():
            for i in range(singles):
                ways[(*tied[:i], (*tied[i], index), *tied[i + 1 :]), free] += count
            for i, block in enumerate((*free, ())):
                ways[tied, tuple(sorted((*free[:i], (*block, index), *free[i + 1 :])))] += count
    return ways


def monomials(statistic: sp.Expr, others: bool = False) -> list[tuple[sp.Expr, Monomial]] | None:
    """The statistic as coefficients and monomials, if it is such a polynomial.

    With `others`, statistics of another kind, such as the maximum, may stand in the coefficients.
    """
    expression, meaning = masked(statistic)
    random = {s: part for s, part in meaning.items() if isinstance(part, SampleSum | SampleProduct | Observation)}
    if len(random) < len(meaning) and not others:
        return None
    found = []
    for part, coefficient in terms_of(expression, random).items():
        monomial = _monomial(part, random)
        if monomial is None:
            return None
        found.append((coefficient.xreplace(meaning), monomial))
    return found


def _monomial(part: sp.Expr, meaning: dict[sp.Symbol, sp.Expr]) -> Monomial | None:
    monomial = Monomial()
    for factor in sp.Mul.make_args(part) if part != 1 else ():
        inside = {s: meaning[s] for s in meaning if factor.has(s)}
        if any(masked(statistic.term)[1] for statistic in inside.values()):
            return None
        first = next(iter(inside.values()))
        base, exponent = factor.as_base_exp()
        if all(isinstance(s, Observation) and s.index == first.index for s in inside.values()):
            function = factor.xreplace({symbol: s.term for symbol, s in inside.items()})
            monomial.singles[first.index] = monomial.singles.get(first.index, sp.S.One) * function
        elif len(inside) > 1:
            return None
        elif isinstance(first, SampleSum) and base in inside and exponent.is_Integer and exponent > 0:
            monomial.sums += [first.term] * int(exponent)
        elif isinstance(first, SampleProduct) and base in inside and exponent.is_Integer:
            monomial.weight *= first.term**exponent
        elif isinstance(first, SampleSum) and not holds(base, inside) and not holds(exponent.diff(*inside), inside):
            each = exponent.xreplace(dict.fromkeys(inside, first.term))
            monomial.weight *= exponential(each, observed_in(each)) if base == sp.E else base**each
        else:
            return None
    return monomial if len(monomial.sums) <= _MOST_SUMS else None


def moments_in(e: sp.Expr) -> list[Moment]:
    return sorted(e.atoms(Moment), key=lambda m: (size_of(m.function), str(m.function)))


def mean_in_moments(statistic: sp.Expr, size: sp.Expr) -> tuple[sp.Expr, list[Moment]] | None:
    """The statistic's mean in `Moment`s, and every moment that was needed, though it may have cancelled."""
    parts = monomials(statistic)
    if parts is None:
        return None
    means = [(coefficient, monomial.mean(size)) for coefficient, monomial in parts]
    return sp.Add(*(c * mean for c, mean in means)), moments_in(sp.Tuple(*(mean for _, mean in means)))


def symmetrised(statistic: sp.Expr, size: sp.Expr) -> sp.Expr | None:
    """The average over all orderings of the sample, in sums: the U-statistic of the single observations."""
    expression, meaning = masked(statistic)
    singles = {s: part for s, part in meaning.items() if isinstance(part, Observation)}
    if any(part.has(Observation) for s, part in meaning.items() if s not in singles):
        return None
    average = sp.S.Zero
    for part, coefficient in terms_of(expression, singles).items():
        monomial = _monomial(part, singles)
        if monomial is None:
            return None
        functions = list(monomial.singles.values())
        average += coefficient * _over_distinct(functions) / sp.Mul(*(size - i for i in range(len(functions))))
    return average.xreplace(meaning)


def _over_distinct(functions: list[sp.Expr]) -> sp.Expr:
    """Σ h₁(Xᵢ) h₂(Xⱼ) ⋯ over indices that all differ: let the first run freely, and take off its ties."""
    if not functions:
        return sp.S.One
    first, *rest = functions
    ties = (_over_distinct([*rest[:i], first * h, *rest[i + 1 :]]) for i, h in enumerate(rest))
    return SampleSum(first) * _over_distinct(rest) - sp.Add(*ties)
