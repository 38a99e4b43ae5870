"""One form for a statistic however it was typed, and the form in which one is shown."""

from collections.abc import Iterator, Sequence

import sympy as sp

from symstat.calculus.logs import log_of, split_logs
from symstat.calculus.signs import is_nonnegative, is_positive, sign
from symstat.calculus.tidy import size as size_of
from symstat.calculus.tidy import tidy
from symstat.calculus.total import is_open
from symstat.core.declaration import Declaration, remembered
from symstat.core.statistics import (
    SampleMax,
    SampleMean,
    SampleMedian,
    SampleMin,
    SampleProduct,
    SampleStatistic,
    SampleSum,
    observed_in,
    statistics_in,
)
from symstat.estimators.terms import apart, holds, terms_of
from symstat.likelihood.support import support_domain

_LARGEST = 400  # operations; multiplying out a longer formula takes seconds, and seldom shortens it
_OPPOSITE = {SampleMin: SampleMax, SampleMax: SampleMin, SampleMedian: SampleMedian}


def masked(e: sp.Expr) -> tuple[sp.Expr, dict[sp.Symbol, SampleStatistic]]:
    """The expression with a plain symbol for each outermost statistic, and what the symbols stand for."""
    meaning = {
        sp.Symbol(f"_s{i}", real=True, positive=s.is_positive, nonnegative=s.is_nonnegative): s
        for i, s in enumerate(statistics_in(e))
    }
    return e.xreplace({s: symbol for symbol, s in meaning.items()}), meaning


@remembered
def in_sums(model: Declaration, e: sp.Basic) -> sp.Basic:
    """Means and positive products as sums, nested sums multiplied out, and monotone functions outside extremes."""
    if not e.has(SampleStatistic):
        return e
    if not isinstance(e, SampleStatistic):
        rebuilt = e.func(*(in_sums(model, arg) for arg in e.args))
        both_ends = sp.Max(SampleMax(model.x), -SampleMin(model.x)) if isinstance(rebuilt, sp.Max) else None
        return SampleMax(abs(model.x)) if rebuilt == both_ends else rebuilt
    term, domain = in_sums(model, e.term), support_domain(model)
    if isinstance(e, SampleSum | SampleMean):
        return _summed(model, term) / (model.size if isinstance(e, SampleMean) else 1)
    if statistics_in(term):
        return e.func(term, *e.args[1:])
    if isinstance(e, SampleProduct) and (is_positive if model.discrete else is_nonnegative)(term, domain):
        return sp.exp(_summed(model, log_of(term, domain)))
    if type(e) in _OPPOSITE and observed_in(term) == {model.x} and term != model.x and len(model.pieces) == 1:
        return _outside(model, e)
    return e


def _summed(model: Declaration, term: sp.Expr) -> sp.Expr:
    if not observed_in(term):
        return model.size * term
    if not statistics_in(term):
        free, others = apart(sp.Mul.make_args(term), observed_in(term))
        return sp.Mul(*free) * SampleSum(sp.Mul(*others))
    expression, meaning = masked(term)
    parts = terms_of(split_logs(expression, support_domain(model)), observed_in(expression))
    return sp.Add(
        *(c.xreplace(meaning) * (model.size if g == 1 else SampleSum(g.xreplace(meaning))) for g, c in parts.items())
    )


def _outside(model: Declaration, e: SampleStatistic) -> sp.Expr:
    """max g(x) = g(max x) for increasing g. The median of an even sample commutes only with a linear g."""
    x, slope = model.x, e.term.diff(model.x)
    direction = sign(slope, support_domain(model)) if _unbroken(model, e.term) else None
    if not direction or (isinstance(e, SampleMedian) and slope.has(x)):
        return e
    return e.term.xreplace({x: (type(e) if direction > 0 else _OPPOSITE[type(e)])(x)})


def _unbroken(model: Declaration, term: sp.Expr) -> bool:
    """Whether the term is built so that it has no jump or pole on the support."""
    if any(not isinstance(f, sp.exp | sp.log) for f in term.atoms(sp.Function)):
        return False
    return all(p.exp.is_positive or sign(p.base, support_domain(model)) for p in term.atoms(sp.Pow))


def parts_of(model: Declaration, term: sp.Expr) -> sp.Expr:
    """A function of one observation with its logarithms split, so that equal functions show equal terms."""
    return split_logs(term, support_domain(model))


def shown(e: sp.Expr, size: sp.Expr) -> sp.Expr:
    """Write each sum as a mean where that is shorter."""
    for total in statistics_in(e):
        if isinstance(total, SampleSum):
            e = min(e, e.xreplace({total: size * SampleMean(total.term)}), key=size_of)
    return e


def neat(e: sp.Expr, model: Declaration, by: Sequence[sp.Symbol] = ()) -> sp.Expr:
    """The shortest of a few forms of a formula in n: factored, or gathered by the parameters or by n."""
    if e.has(sp.Piecewise) and not is_open(e):
        expression, meaning = masked(e)  # cases that differ between observations stay inside their sum
        if (cases := sp.piecewise_fold(expression).xreplace(meaning)).is_Piecewise:
            return sp.Piecewise(*((_shortest(value, model, by), where) for value, where in cases.args))
    return _shortest(e, model, by)


def _shortest(e: sp.Expr, model: Declaration, by: Sequence[sp.Symbol]) -> sp.Expr:
    # Tidying would turn a binomial coefficient into gamma functions, which have poles where it is zero.
    if e.has(sp.Integral, sp.Sum, sp.nan, sp.Piecewise, sp.binomial) or not e.has(sp.Add) or size_of(e) > _LARGEST:
        return e
    expression, meaning = masked(e)
    roots = {p: _root(p, model) for p in expression.atoms(sp.Pow) if p.exp.is_Rational and p.exp.q == 2}
    forms = [tidy(expression.xreplace(roots), model.domain)]
    for symbols in (by or meaning or model.params, model.size.free_symbols) if forms[0].has(sp.Add) else ():
        forms.append(sp.Add(*(_coefficient(c, model) * part for part, c in terms_of(forms[0], symbols).items())))
    forms += [harmonic for form in forms for harmonic in _with_harmonic_numbers(form, model)]
    # A formula reads best with each statistic, or else each parameter, written once.
    best = min(forms, key=lambda form: size_of(form) + 2 * sum(map(form.count, by or meaning or model.params)))
    return (_growing_with(best, model.size) if model.covariates else best).xreplace(meaning)


def _growing_with(e: sp.Expr, n: sp.Expr) -> sp.Expr:
    """nΣz² − (Σz)² rather than its negative, in each factor."""

    def turned(factor: sp.Expr) -> list[sp.Expr]:
        base, k = factor.as_base_exp()
        falls = base.is_Add and k.is_Integer and n.is_Symbol and base.coeff(n).could_extract_minus_sign()
        return [(-1) ** k, (-base) ** k] if falls else [factor]

    return sp.Mul(*(part for factor in sp.Mul.make_args(e) for part in turned(factor)))


def _coefficient(c: sp.Expr, model: Declaration) -> sp.Expr:
    """(n − 1)/n rather than 1 − 1/n."""
    short = tidy(c, model.domain)
    if not short.is_Add or short.free_symbols != {model.size} or not short.is_rational_function():
        return short
    return sp.factor(short)


def _root(power: sp.Pow, model: Declaration) -> sp.Expr:
    """A square root, taken if it is that of a perfect square, as where a moment estimator solves a quadratic."""
    if not power.base.has(sp.Add) or not holds(power.base, model.params):
        return power
    square = sp.factor(power.base)
    root = sp.Mul(*(abs(base) ** (k / 2) for base, k in (f.as_base_exp() for f in sp.Mul.make_args(square))))
    return root**power.exp.p if all(p.exp.is_Integer for p in root.atoms(sp.Pow) if p.base.has(sp.Add)) else power


def _with_harmonic_numbers(e: sp.Expr, model: Declaration) -> Iterator[sp.Expr]:
    """ψ(n + 1) + γ is the harmonic number Hₙ, and π²/6 − ψ′(n + 1) the one of second order."""
    found = [f for f in e.atoms(sp.polygamma) if f.args[1].is_integer and f.args[0] in (0, 1)]
    for back in (1, 2) if found else ():
        written = {}
        for f in found:
            order, top = f.args[0] + 1, f.args[1] - 1
            total = sp.harmonic(top - back + 1, *[order] * int(order - 1)) + (back - 1) / top**order
            written[f] = total - sp.EulerGamma if order == 1 else sp.pi**2 / 6 - total
        yield tidy(e.xreplace(written), model.domain)
