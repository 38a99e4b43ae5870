"""A test statistic as it is written by hand: sums of squares cancelled, and logarithms paired into ratios."""

import sympy as sp

from symstat.calculus.logs import split_logs
from symstat.calculus.tidy import size, tidy
from symstat.core.budget import attempt
from symstat.core.declaration import Declaration
from symstat.core.statistics import SampleMean, SampleSum, as_means, observed_in, statistics_in
from symstat.likelihood.averages import Atoms, average, board_form


def statistic_form(e: sp.Expr, model: Declaration) -> sp.Expr:
    return attempt(lambda: _statistic_form(as_means(e, model.size), model), 0.5) or e


def _statistic_form(e: sp.Expr, model: Declaration) -> sp.Expr:
    atoms = Atoms(model)
    parts = [_reduced(coefficient, atoms) * function for function, coefficient in _by_logarithm(e, atoms).items()]
    whole = _paired([part for part in parts if part != 0], atoms)
    return _in_sums(_common_factor_out(whole), atoms)


def _common_factor_out(e: sp.Expr) -> sp.Expr:
    factored = sp.factor_terms(e, clear=False) if e.is_Add else e
    sums = [f for f in sp.Mul.make_args(factored) if f.is_Add]
    if not (e.is_Add and sums and factored.as_coeff_Mul()[0] < 0):
        return factored
    return (-factored / sums[0]) * -sums[0]


def _in_sums(e: sp.Expr, atoms: Atoms) -> sp.Expr:
    """A mean with no name of its own is written (1/n) Σ, so those n should cancel where they can."""
    means = [s for s in statistics_in(e) if isinstance(s, SampleMean) and not s.term.is_Symbol]
    summed = e.xreplace({s: SampleSum(s.term) / atoms.model.size for s in means})
    summed = summed if e.has(sp.log) else min(summed, atoms.tidied(summed), key=size)
    return summed if means and size(summed) <= size(e) + len(means) else e


def _by_logarithm(e: sp.Expr, atoms: Atoms) -> dict[sp.Expr, sp.Expr]:
    """The coefficient of each logarithm, and under 1 the rest."""
    e = e.xreplace({s: _linear(s, atoms.model) for s in statistics_in(e) if s.term.has(sp.log)})
    named = split_logs(atoms.named(e), atoms.domain)
    logs = sorted((f for f in named.atoms(sp.log) if not f.is_number or f.args[0].is_Rational), key=sp.default_sort_key)
    marks = {f: sp.Dummy() for f in logs}
    marked = named.xreplace(marks)
    slopes = {f: marked.diff(mark) for f, mark in marks.items()}
    if any(slope.has(*marks.values()) for slope in slopes.values()):
        return {sp.S.One: e}
    slopes[sp.S.One] = marked.xreplace(dict.fromkeys(marks.values(), sp.S.Zero))
    return {atoms.restored(f): atoms.restored(slope) for f, slope in slopes.items()}


def _linear(statistic: sp.Expr, model: Declaration) -> sp.Expr:
    return _raw(statistic, model) if isinstance(statistic, SampleMean) else statistic


def _raw(e: sp.Expr, model: Declaration) -> sp.Expr:
    """The same, with every mean multiplied out into means of the observations alone."""

    def multiplied_out(mean: sp.Expr) -> sp.Expr:
        term = _raw(mean.term, model)
        inner = {s: sp.Dummy(positive=s.is_positive, real=True) for s in statistics_in(term)}
        term = term.xreplace(inner)
        constants = term.free_symbols - observed_in(term)
        return average(sp.expand_multinomial(term), constants, model).xreplace({d: s for s, d in inner.items()})

    return e.xreplace({s: multiplied_out(s) for s in statistics_in(e) if isinstance(s, SampleMean)})


def _reduced(e: sp.Expr, atoms: Atoms) -> sp.Expr:
    """The shorter of the expression as it stands and as it is after its means have had the chance to cancel."""
    cancelled = board_form(_raw(e, atoms.model), atoms)
    return min(cancelled, atoms.tidied(e), key=_length)


def _length(e: sp.Expr) -> float:
    return size(e) + 4 * sum(s.term.has(SampleMean) and not s.term.is_Pow for s in statistics_in(e))


def _paired(parts: list[sp.Expr], atoms: Atoms) -> sp.Expr:
    """a log u − a log v as a log(u/v)."""
    groups: dict[sp.Expr, list[tuple[sp.Expr, sp.Expr]]] = {}
    rest = []
    for part in parts:
        logs = [f for f in sp.Mul.make_args(part) if isinstance(f, sp.log)]
        if len(logs) != 1:
            rest.append(part)
            continue
        coefficient = part / logs[0]
        ratios = ((known, tidy(atoms.named(coefficient / known), atoms.domain)) for known in groups)
        known, power = next(((k, r) for k, r in ratios if r.is_Rational), (coefficient, sp.S.One))
        groups.setdefault(known, []).append((logs[0].args[0], power))
    for coefficient, factors in groups.items():
        unit = sp.gcd([power for _, power in factors])
        unit *= -1 if (unit * coefficient).could_extract_minus_sign() else 1
        unit *= -1 if all(power / unit < 0 for _, power in factors) else 1
        ratio = sp.Mul(*(base ** (power / unit) for base, power in factors))
        rest.append(unit * coefficient * sp.log(min(ratio, atoms.tidied(ratio), key=size)))
    return sp.Add(*rest)
