"""Whether a statistic that the user names is sufficient."""

from collections.abc import Iterator

import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.logs import log_of
from symstat.calculus.roots_system import eliminate
from symstat.calculus.signs import is_positive, sign
from symstat.calculus.tidy import tidy
from symstat.core import statistics as st
from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.core.notation import Math, Notation, equal
from symstat.core.statistics import statistics_in
from symstat.core.step import Step, say
from symstat.likelihood.averages import Atoms
from symstat.likelihood.decomposition import over_sample
from symstat.likelihood.dependence import relations
from symstat.likelihood.support import support_domain
from symstat.likelihood.trials import trials
from symstat.likelihood.twins import Twins
from symstat.numerics.data import Sample
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample
from symstat.results.theorem import theorem, undecided
from symstat.theory.loglik import require_parameters
from symstat.theory.sufficiency import factorisation_steps, is_faithful, minimal_statistic, numbered

_TITLE = "Is the statistic sufficient?"


@theorem(_TITLE)
def is_sufficient(model: Declaration, statistics: tuple[sp.Expr, ...]) -> Derivation:
    """No, if two samples refute it. Yes, if a sufficient statistic can be computed from it."""
    require_parameters(model)
    for statistic in statistics:
        if statistic.free_symbols & set(model.params):
            raise SymstatError("a statistic cannot depend on the unknown parameters")
        if loose := sorted(v.name for v in st.observed_in(statistic)):
            raise SymstatError(
                f"a statistic holds {loose[0]} only inside sum, mean, min and the like, or as {loose[0]}[1]"
            )
    named = statistics[0] if len(statistics) == 1 else sp.Tuple(*statistics)
    twins = Twins(model, statistics)
    if pair := twins.find():
        return Derivation(_TITLE, "closed", False, tuple(_refutation(model, named, pair, twins)), of_sample(model))
    reduction = minimal_statistic(model) if is_faithful(model) else None
    recovered = None if reduction is None else _in_terms_of(model, reduction.statistics, statistics)
    if reduction is None or recovered is None:
        return undecided(
            _TITLE,
            say(
                "No sufficient statistic could be computed from {s}, and no two samples were found to refute it.",
                s=named,
            ),
        )

    def argument() -> Iterator[Step]:
        yield from factorisation_steps(model, reduction)
        if set(reduction.statistics) <= set(statistics):
            yield say("So {s} is sufficient.", s=named, random=True)
            return
        given = tuple(equal(name, s) for name, s in zip(numbered("S", len(statistics)), statistics, strict=True))
        lines = (
            equal(t, sp.collect(e, numbered("S", len(statistics))))
            for t, e in zip(reduction.statistics, recovered, strict=True)
        )
        yield say("The sufficient statistic can be computed from {d}:", *lines, d=given, random=True)
        yield say("So the same factorisation shows that {s} is sufficient.", s=named, random=True)

    return Derivation(_TITLE, "closed", True, argument, of_sample(model))


def _refutation(model: Declaration, named: Math, pair: tuple[Sample, Sample], twins: Twins) -> Iterator[Step]:
    def listed(sample: Sample, symbols: tuple[sp.Symbol, ...]) -> tuple[Math, ...]:
        return tuple(equal(v, tuple(int(a) if a % 1 == 0 else float(a) for a in sample.columns[v])) for v in symbols)

    setting = (*(equal(s, float(v)) for s, v in twins.known.items()), *listed(pair[0], model.covariates))
    opening = "With {k}, take" if setting else "Take"
    yield say(opening + " the two samples", *(listed(sample, model.variables) for sample in pair), k=setting)
    yield say(
        "They have the same value of {s}. Were it sufficient, the factorisation theorem would make the ratio of their "
        "likelihoods free of the parameters. That ratio changes with the parameters, so it is not sufficient.",
        s=named,
        random=True,
    )


def _in_terms_of(model: Declaration, wanted: tuple[sp.Expr, ...], given: tuple[sp.Expr, ...]) -> list[sp.Expr] | None:
    """Each wanted statistic as a function of the given ones, by solving for the plain sums and extremes in them."""
    names = numbered("S", len(given))
    if set(wanted) <= set(given):
        return [names[given.index(t)] for t in wanted]
    if len(model.variables) == 1 and st.OrderStatistics(model.x) in given:
        return [Notation(r"T\left(#0\right)", "T(#0)", names[given.index(st.OrderStatistics(model.x))])] * len(wanted)
    plain = _without_relations(model, [_expanded(model, s) for s in (*given, *wanted)])
    atoms = Atoms(model)
    values = [sp.Symbol(f"given {k}", real=True) for k in range(len(given))]
    equations = [atoms.named(e) - value for e, value in zip(plain, values, strict=False)]
    for targets in (plain[len(given) :], [_by_both_extremes(t) for t in plain[len(given) :]]):
        targets = [atoms.named(t) for t in targets]
        unknowns = [a for a in atoms.symbols.values() if any(a in e.free_symbols for e in equations)]
        domain = atoms.domain.covering(*values)
        branches = eliminate(equations, unknowns, domain)
        answers = {tuple(tidy(t.xreplace(branch.solution), domain) for t in targets) for branch in branches}
        if len(answers) == 1 and not any(e.free_symbols & set(atoms.symbols.values()) for e in next(iter(answers))):
            return [e.xreplace(dict(zip(values, names, strict=True))) for e in answers.pop()]
    return None


def _expanded(model: Declaration, e: sp.Expr) -> sp.Expr:
    """The same statistic, in sums of single terms and extremes of x itself."""
    return e.xreplace({s: _expanded_statistic(model, s) for s in statistics_in(e)})


def _expanded_statistic(model: Declaration, statistic: st.SampleStatistic) -> sp.Expr:
    term, domain = _expanded(model, statistic.term), support_domain(model)
    if model.size == 1:
        return term.subs({v: st.Observation(v, 1) for v in model.variables})
    if isinstance(statistic, st.SampleProduct) and not statistics_in(term) and is_positive(term, domain):
        return sp.exp(_expanded(model, st.SampleSum(log_of(term, domain))))
    if isinstance(statistic, st.SampleSum | st.SampleMean):
        inner = {s: sp.Dummy() for s in statistics_in(term)}
        term = term.xreplace(inner).replace(sp.log, lambda argument: log_of(argument, domain))
        total = over_sample(sp.expand(term, log=False), model.size).xreplace({d: s for s, d in inner.items()})
        return total / model.size if isinstance(statistic, st.SampleMean) else total
    if not isinstance(statistic, st.SampleMin | st.SampleMax) or statistics_in(term):
        return statistic
    if st.observed_in(term) == {model.x} and (direction := sign(derivative(term, model.x), domain)):
        greatest = isinstance(statistic, st.SampleMax) == (direction == 1)
        return term.subs(model.x, (st.SampleMax if greatest else st.SampleMin)(model.x))
    is_square = term.is_Pow and term.exp.is_even and term.exp.is_positive
    return statistic.func(abs(term.base)) ** term.exp if is_square else statistic


def _by_both_extremes(e: sp.Expr) -> sp.Expr:
    """The greatest value of a V-shaped function is at the least or the greatest observation."""

    def split(term: sp.Expr) -> sp.Expr:
        x, *others = st.observed_in(term)
        if others or not isinstance(term, sp.Abs | sp.Max) or any(x in arg.diff(x).free_symbols for arg in term.args):
            return st.SampleMax(term)
        return sp.Max(*(term.subs(x, extreme(x)) for extreme in (st.SampleMin, st.SampleMax)))

    return e.replace(st.SampleMax, split)


def _without_relations(model: Declaration, statistics: list[sp.Expr]) -> list[sp.Expr]:
    """Use what holds on the support: Σx² is Σx for the Bernoulli."""
    terms = dict.fromkeys(s.term for e in statistics for s in statistics_in(e) if isinstance(s, st.SampleSum))
    found = relations([term for term in terms if not statistics_in(term)], trials(model).observations)
    same = {
        st.SampleSum(t): over_sample(sp.Add(*(c * f for f, c in parts.items())), model.size)
        for t, parts in found.items()
    }
    return [e.xreplace(same) for e in statistics]
