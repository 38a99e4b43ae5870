"""Means of statistics whose observations have covariates, and so are independent but have different laws."""

from collections.abc import Iterator
from math import factorial

import sympy as sp
from sympy.utilities.iterables import multiset_partitions

from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.notation import applied, covariance_of, equal, expected, variance_of
from symstat.core.statistics import SampleSum, statistics_in
from symstat.core.step import Step, say
from symstat.estimators.forms import masked, neat
from symstat.estimators.population import population_mean
from symstat.estimators.terms import holds, terms_of
from symstat.estimators.totals import UNDECIDED, combined

_MOST_SUMS = 4


def holds_a_response(model: Declaration, statistic: sp.Expr) -> bool:
    """A statistic of the covariates alone is a known constant."""
    return statistic.has(*model.variables)


def over_the_design(model: Declaration, each: sp.Expr) -> sp.Expr:
    """The sum over the sample of a function of the covariates, with all else outside the sums."""
    expression, meaning = masked(each)
    terms = terms_of(expression, model.covariates)
    return sp.Add(*(c * (model.size if g == 1 else SampleSum(g)) for g, c in terms.items())).xreplace(meaning)


def _partitions(items: tuple[sp.Expr, ...]) -> Iterator[list[tuple[sp.Expr, ...]]]:
    for blocks in multiset_partitions(len(items)) if items else [[]]:
        yield [tuple(items[i] for i in block) for block in blocks]


def _factors(part: sp.Expr, meaning: dict[sp.Symbol, sp.Expr]) -> tuple[sp.Expr, ...] | None:
    """The term of each sum in a product of sums, as often as it occurs."""
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(part) if factor != 1]
    if not all(base in meaning and k.is_Integer and k > 0 for base, k in powers):
        return None
    return tuple(meaning[base].term for base, k in powers for _ in range(k))


def _cumulant_label(block: tuple[sp.Expr, ...]) -> sp.Expr:
    if len(block) == 2:
        return variance_of(block[0]) if block[0] == block[1] else covariance_of(*block)
    return expected(block[0]) if len(block) == 1 else applied(r"\kappa", "κ", *block)


def mean_over_a_design(model: Declaration, statistic: sp.Expr) -> Total:
    """For a polynomial in sums. Cumulants add over independent observations, and moments are made of cumulants."""
    expression, meaning = masked(statistic)
    random = {s: part for s, part in meaning.items() if holds_a_response(model, part)}
    if not all(isinstance(part, SampleSum) and not statistics_in(part.term) for part in random.values()):
        return UNDECIDED
    products = [(c, _factors(part, random)) for part, c in terms_of(expression, random).items()]
    ways = [(c, list(_partitions(terms))) for c, terms in products if terms is not None and len(terms) <= _MOST_SUMS]
    blocks = list(dict.fromkeys(block for _, partitions in ways for way in partitions for block in way))
    moments = {block: population_mean(model, sp.Mul(*block)) for block in blocks}
    if len(ways) < len(products) or not all(total.closed for total in moments.values()):
        return UNDECIDED
    if holds(sp.Tuple(*(c for total in moments.values() for c in total.conditions)), model.covariates):
        return UNDECIDED

    def cumulant(block: tuple[sp.Expr, ...]) -> sp.Expr:
        parts = (
            (-1) ** (len(way) - 1) * factorial(len(way) - 1) * sp.Mul(*(moments[part].value for part in way))
            for way in _partitions(block)
        )
        return tidy(sp.expand(sp.Add(*parts)), model.domain)

    each = {block: cumulant(block) for block in sorted(blocks, key=len)}
    sums = {block: over_the_design(model, value) for block, value in each.items()}
    value = sp.Add(*(c * sp.Mul(*map(sums.__getitem__, way)) for c, partitions in ways for way in partitions))

    def argument() -> Iterator[Step]:
        lines = (equal(_cumulant_label(block), value) for block, value in each.items())
        yield say("The covariates are fixed. For one observation,", *lines)
        if max(map(len, blocks)) > 1:
            yield say(
                "The observations are independent, so these add over the sample. The mean of a product of sums has "
                "a term for each way to group its factors."
            )
        else:
            yield say("Expectation is linear, so add over the sample.")

    return combined(neat(value.xreplace(meaning), model), list(moments.values()), argument if blocks else ())
