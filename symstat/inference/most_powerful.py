"""The Neyman–Pearson test, and the one-sided uniformly most powerful test with its power function."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, cast

import numpy as np
import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.signs import interior, sign
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.core.notation import Chain, applied, chain, equal, probability_of
from symstat.core.statistics import Indicator
from symstat.core.step import Step, say
from symstat.estimators.checks import Simulation, holds_up, is_centred, simulations
from symstat.inference.monotone import Ordering, ordering, statistic_name
from symstat.inference.nulls import H0, H1, Claim, Hypothesis, restrict
from symstat.inference.premises import FAILED_CHECK, also_taking
from symstat.inference.sampling_laws import SamplingLaw
from symstat.inference.sides import Sides
from symstat.likelihood.averages import for_size
from symstat.likelihood.decomposition import decompose, log_likelihood
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample, of_size
from symstat.results.theorem import theorem, undecided
from symstat.theory.named_laws import CountLaw
from symstat.theory.tabulated import Tabulated

TITLE, POWER, CRITICAL, CHANCE = "Most powerful test", "Power function", "Critical value", "Chance of rejection at c"
_NO_LAW = say("The exact law of the statistic was not found, so the critical value is left as a symbol.")


@dataclass(frozen=True, eq=False, repr=False)
class MostPowerfulTest(Derivation):
    """The value is the statistic T, and `region` says where the test rejects.

    A count that equals the `critical_value` is rejected with the chance `randomisation`, which makes the size exact.
    """

    region: sp.Basic | None = None
    critical_value: Derivation = undecided(CRITICAL, _NO_LAW)  # noqa: RUF009 (it is frozen)
    randomisation: Derivation = undecided(CHANCE, _NO_LAW)  # noqa: RUF009
    power: Derivation = undecided(POWER, _NO_LAW)  # noqa: RUF009
    significance: Derivation = undecided("The p-value", _NO_LAW)  # noqa: RUF009

    def p_value(self, /, *args: Any, **values: Any) -> Any:
        """The exact p-value. It takes what `numeric` does."""
        return self.significance.numeric(*args, **values)

    def at(self, data: Any = None, /, **values: Any) -> Derivation:
        example = super().at(data, **values)
        if self.significance.status == "undecided":
            return example
        exact = self.significance.at(data, **values)
        known = not exact.inputs.data and not exact.numeric.needed
        ending = [say("The p-value is {p}.", p=exact.numeric())] if known else []
        return replace(cast(Self, example), significance=exact, argument=lambda: (*example.steps, *ending))


class _Rule(NamedTuple):
    """Reject beyond `critical`, and at it with the given chance. `power` is written in the symbols c and γ."""

    critical: sp.Expr
    chance: sp.Expr
    power: sp.Expr
    p_value: sp.Expr


@theorem(TITLE)
def most_powerful_test(model: Declaration, sides: Sides, alpha: sp.Rational) -> Derivation:
    fixed = restrict(model, sides.edge).fixed
    if restrict(model, sides.edge).on_boundary:
        return undecided(TITLE, say("The null lies on the boundary of the parameter space, which is not covered."))
    if len(fixed) < len(model.params) or (len(fixed) > 1 and sides.rival is None):
        return undecided(TITLE, say("This needs one unknown parameter, or two points: declare the others known."))
    family = _through_both(model, sides)
    if (order := ordering(family)) is None:
        if sides.rival is not None:
            return _by_the_ratio(model, sides, alpha)
        return undecided(TITLE, say("No statistic was found in which the likelihood ratio is monotone."))
    (p,) = family.params
    if sides.relation == "!=":
        return _two_sided(family, order)
    if not (slope := sign(derivative(sides.subject, p), interior(family.domain))):
        raise SymstatError("a one-sided hypothesis compares the parameter, or a monotone function of it, with a value")
    upper = order.direction * slope * (1 if sides.relation == ">" else -1) > 0
    return _by_the_statistic(family, sides, order, fixed[p], upper, alpha)


def _through_both(model: Declaration, sides: Sides) -> Declaration:
    """The family that is left when the parameters on which two points agree are fixed."""
    if sides.rival is None:
        return model
    here, there = restrict(model, sides.edge).fixed, restrict(model, sides.rival).fixed
    shared = tuple(Claim(p, "=", value) for p, value in here.items() if there.get(p) == value)
    return restrict(model, Hypothesis(shared, sides.edge.constants)).model if shared else model


def _hypotheses(sides: Sides) -> Step:
    sentence = "We test {h0}: {null} against {h1}: {alternative}"
    sentence += ", where {order}." if sides.conditions else "."
    return say(sentence, h0=H0, h1=H1, null=sides.null, alternative=sides.alternative, order=sides.conditions)


def _by_the_ratio(model: Declaration, sides: Sides, alpha: sp.Rational) -> Derivation:
    """Two points of a family with no monotone ratio."""
    assert sides.rival is not None
    laws = [restrict(model, side).model for side in (sides.edge, sides.rival)]
    if laws[0].params or laws[1].params or decompose(model).ends:
        return undecided(TITLE, say("The two laws must be fully given, and have one support."))
    ratio, k = for_size(log_likelihood(laws[1]) - log_likelihood(laws[0]), model), model.fresh("c", "k", real=True)
    steps = (
        _hypotheses(replace(sides, conditions=())),
        say(
            "By the Neyman–Pearson lemma, the most powerful test rejects where the logarithm of the likelihood ratio "
            "is large, with {c} chosen to give size {alpha}:",
            chain(ratio, ">", k),
            c=k,
            alpha=float(alpha),
            result=True,
            random=True,
        ),
        _NO_LAW,
    )
    inputs = also_taking(of_sample(model), sides.constants)
    return MostPowerfulTest(TITLE, "closed", ratio, steps, inputs, label=statistic_name(model), region=sp.Gt(ratio, k))


def _two_sided(model: Declaration, order: Ordering) -> Derivation:
    if not decompose(model).is_exponential_family:
        return undecided(TITLE, say("A two-sided alternative is settled here only for an exponential family."))
    why = say(
        "The most powerful test against a larger value rejects in one tail of {t}, and that against a smaller value in "
        "the other. Each is the only one, so no test is uniformly most powerful against both.",
        t=statistic_name(model),
    )
    return Derivation(TITLE, "nonexistent", None, lambda: (*order.steps(), why), of_sample(model))


def _by_the_statistic(
    model: Declaration, sides: Sides, order: Ordering, edge: sp.Expr, upper: bool, alpha: sp.Rational
) -> Derivation:
    (p,), name, found = model.params, statistic_name(model), order.sampling_law
    c, beyond = model.fresh("c", "k", real=True), ">" if upper else "<"
    theorem_used = (
        "By the Neyman–Pearson lemma, the most powerful test rejects where the likelihood ratio is large, which is"
        if sides.rival
        else "By the Neyman–Pearson lemma, one region is then most powerful against every value in {h1}. Its power is "
        "monotone, so its size is its power at {edge}. So the uniformly most powerful test rejects"
    )
    opening = (
        _hypotheses(sides),
        *order.steps(),
        say(theorem_used + " where {region}.", h1=H1, edge=equal(p, edge), region=chain(name, beyond, c)),
    )
    inputs = also_taking(of_sample(model), sides.constants)
    test = MostPowerfulTest(TITLE, "closed", order.statistic, (*opening, _NO_LAW), inputs, label=name)
    if found is None:
        return replace(test, region=sp.Rel(order.statistic, c, beyond))
    gamma = model.fresh("gamma", "delta", real=True)
    rule = _rule(model, found, order.statistic, edge, upper, alpha, (c, gamma))
    chance = rule.chance.xreplace({c: rule.critical})
    power = rule.power.xreplace({c: rule.critical, gamma: chance})
    rejects = Indicator(sp.Rel(order.statistic, rule.critical, beyond, evaluate=False))
    rejects += chance * Indicator(sp.Eq(order.statistic, rule.critical, evaluate=False))
    if not holds_up(_has_power(s, sides, rejects, power) for s in simulations(model, found.conditions)):
        return undecided(TITLE, FAILED_CHECK)
    steps = (*opening, *found.steps, *_size_steps(name, beyond, rule, c, gamma, alpha, equal(p, edge)))
    label, in_size = applied(r"\pi", "π", p), also_taking(of_size(model), sides.constants)
    in_null = replace(in_size, symbols=tuple(s for s in in_size.symbols if s != p))
    at_c = gamma * probability_of(equal(name, c)) if rule.chance != 0 else 0
    power_step = say(
        "The power is the chance of rejection:",
        equal(label, probability_of(chain(name, beyond, c)) + at_c, rule.power if at_c else power),
        result=True,
    )
    conditions = (*found.conditions, *sides.conditions)
    return replace(
        test,
        argument=steps,
        conditions=conditions,
        region=sp.Rel(order.statistic, rule.critical, beyond, evaluate=False),
        critical_value=Derivation(CRITICAL, "closed", rule.critical, steps, in_null, conditions, label=c),
        randomisation=Derivation(CHANCE, "closed", chance, steps, in_null, conditions, label=gamma),
        power=Derivation(POWER, "closed", power, (*steps, power_step), in_size, conditions, label=label),
        significance=Derivation("The p-value", "closed", rule.p_value, (), inputs, conditions),
    )


def _rule(
    model: Declaration,
    found: SamplingLaw,
    statistic: sp.Expr,
    edge: sp.Expr,
    upper: bool,
    alpha: sp.Rational,
    symbols: tuple[sp.Symbol, sp.Symbol],
) -> _Rule:
    law, null, (c, gamma) = found.law, {model.params[0]: edge}, symbols
    critical = law.quantile(1 - alpha if upper else alpha).xreplace(null)
    if not isinstance(law, CountLaw):
        area = law.tail if upper else law.cdf
        return _Rule(critical, sp.S.Zero, _neat(area(critical), model), area(statistic).xreplace(null))
    past, reaching = (law.tail(c), law.tail(c - 1)) if upper else (law.cdf(c - 1), law.cdf(c))
    chance = ((alpha - past) / (reaching - past)).xreplace(null)
    return _Rule(critical, chance, (1 - gamma) * past + gamma * reaching, reaching.xreplace(null | {c: statistic}))


def _neat(area: sp.Expr, model: Declaration) -> sp.Expr:
    """A tail area with its argument multiplied out, as in Φ(√n (θ − θ₀)/σ − z)."""
    domain = model.domain.covering(area)
    if not isinstance(area, Tabulated):
        return tidy(area, domain)
    rest, part = sp.expand(area.args[0]).as_independent(Tabulated, as_Add=True)
    return area.func(tidy(rest, domain) + tidy(part, domain), *area.args[1:])


def _size_steps(
    name: sp.Symbol, beyond: str, rule: _Rule, c: sp.Symbol, gamma: sp.Symbol, alpha: sp.Rational, edge: Chain
) -> Iterator[Step]:
    yield say(
        "For size {alpha}, take the quantile of that law at {edge}, and reject where",
        chain(name, beyond, c, "=", rule.critical),
        alpha=float(alpha),
        edge=edge,
        result=True,
    )
    if rule.chance != 0:
        sentence = "A count cannot give that size exactly. To make it up, reject also where {tie}, with the chance"
        yield say(sentence, equal(gamma, rule.chance.xreplace({alpha: sp.Float(alpha)})), tie=equal(name, c))


def _has_power(simulation: Simulation, sides: Sides, rejects: sp.Expr, power: sp.Expr) -> bool | None:
    """Against the share of simulated samples that are rejected, with each symbolic null value near the true one."""
    near = {r.symbol: float(simulation(like)) for r, like in sides.edge.constants}
    simulation = replace(simulation, point=simulation.point | near)
    claimed, rejected = np.mean(simulation(power)), simulation(rejects)
    return is_centred(rejected - claimed) if 0.01 < claimed < 0.99 else bool(np.abs(rejected.mean() - claimed) < 0.03)
