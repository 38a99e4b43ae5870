"""A statistic, taken as an estimator of a target, and the questions that can be asked of it."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.core.notation import hat
from symstat.core.printing import text
from symstat.core.statistics import Observation, OrderStatistics, observed_in
from symstat.core.step import say
from symstat.estimators import consistency, delta_method, moments
from symstat.estimators.efficiency import efficiency
from symstat.estimators.implicit import Root, asymptotic_variance_of_root, consistent_root
from symstat.estimators.laws import distribution
from symstat.estimators.rao_blackwell import rao_blackwell
from symstat.estimators.terms import holds
from symstat.results.derivation import Derivation
from symstat.results.formula import read_formula, read_target
from symstat.results.theorem import undecided
from symstat.theory.bound import crlb
from symstat.theory.mle import mle


class Estimator:
    """The statistic and the target may each be text, a SymPy expression or a result.

    From `mom()` or `mle()` it takes the estimator of the target. With one parameter, that is the default target.
    """

    def __init__(self, declaration: Declaration, statistic: Any, target: Any = None) -> None:
        self.declaration = declaration
        self._target = None if target is None else read_target(target, declaration.names)
        self.statistic = self._read(statistic)

    @property
    def target(self) -> sp.Expr:
        params = self.declaration.params
        if self._target is None and len(params) != 1:
            raise SymstatError("say what is being estimated: give the estimator a target")
        return params[0] if self._target is None else self._target

    def _read(self, statistic: Any) -> sp.Expr | Root:
        model = self.declaration
        if isinstance(statistic, Derivation):
            if statistic.status == "implicit" and statistic.solver and (root := self._root(statistic)) is not None:
                return root
            if isinstance(statistic.value, dict):
                statistic = self.target.xreplace(statistic.value)
        found = read_formula(statistic, model.names)
        if model.size == 1:
            found = found.subs({v: Observation(v, 1) for v in observed_in(found)})
        if loose := observed_in(found):
            name = min(v.name for v in loose)
            raise SymstatError(f"{name} alone is no statistic: write {name}[1], mean({name}), sum({name}) or the like")
        if any((o.index > model.size) == sp.true for o in found.atoms(Observation)):
            raise SymstatError(f"the statistic names an observation beyond the {model.size} in the sample")
        if found.has(OrderStatistics):
            raise SymstatError("an estimator is one number, and the order statistics are many")
        return found

    def _root(self, result: Derivation) -> sp.Expr | Root | None:
        """What an implicit result of `mle()` or `mom()` estimates, and how."""
        if result.inputs.declaration != self.declaration:
            raise SymstatError(f"{result.title} was derived for other data, or for another model")
        if result.title.startswith(mle(self.declaration).title):
            return Root(self.target if isinstance(result.value, dict) else result.value)
        if not isinstance(result.value, dict):
            return None
        explicit = {p: e for p, e in result.value.items() if isinstance(e, sp.Expr)}
        if not holds(plain := self.target.xreplace(explicit), self.declaration.params):
            return plain
        return Root(self.target, tuple(p - e if p in explicit else e.lhs - e.rhs for p, e in result.value.items()))

    def _exact(self, title: str, derive: Callable[..., Derivation], *more: sp.Expr) -> Derivation:
        if isinstance(self.statistic, Root):
            why = "The estimator has no closed form, so only its consistency and asymptotic variance can be derived."
            return undecided(title, say(why))
        return derive(self.declaration, self.statistic, *more)

    def expectation(self) -> Derivation:
        return self._exact("Expectation", moments.expectation_of)

    def bias(self) -> Derivation:
        return self._exact("Bias", moments.bias, self.target)

    def variance(self) -> Derivation:
        return self._exact("Variance", moments.variance)

    def standard_error(self) -> Derivation:
        """The root of the exact variance."""
        return self._exact("Standard error", moments.standard_error)

    def mse(self) -> Derivation:
        return self._exact("Mean squared error", moments.mse, self.target)

    def distribution(self) -> Derivation:
        """The exact sampling law, as a density or a mass function."""
        return self._exact("Sampling distribution", distribution)

    def rao_blackwell(self) -> Derivation:
        """The mean of the statistic given the sufficient statistic."""
        return self._exact("Rao–Blackwell", rao_blackwell)

    def consistent(self, sense: str = "probability") -> Derivation:
        """Whether it tends to the target in probability or, with "mse", in mean square."""
        if sense not in ("probability", "mse"):
            raise SymstatError(f'consistency is in "probability" or in "mse", not in {sense!r}')
        model = self._growing()
        if sense == "mse":
            return self._exact("Consistency in mean square", consistency.consistent_in_mse, self.target)
        if isinstance(self.statistic, Root):
            return consistent_root(model, self.statistic, self.target)
        return consistency.consistent(model, self.statistic, self.target)

    def asymptotic_variance(self) -> Derivation:
        """The variance of the limit of √n (statistic − target)."""
        if isinstance(self.statistic, Root):
            return asymptotic_variance_of_root(self._growing(), self.statistic, self.target)
        return delta_method.asymptotic_variance(self._growing(), self.statistic, self.target)

    def _growing(self) -> Declaration:
        if not self.declaration.size.is_Symbol:
            raise SymstatError("a large-sample result needs a sample size that can grow: declare it as a name")
        return self.declaration

    def efficiency(self, other: Any = None, asymptotic: bool = False) -> Derivation:
        """The Cramér–Rao bound, or the other estimator's variance, over this one's.

        For an estimator with no closed form the result is the asymptotic ratio, and its title says so.
        """
        model = self.declaration
        if other is not None and not isinstance(other, Estimator):
            other = Estimator(model, other, self._target)
        if other is not None and other.declaration != model:
            raise SymstatError("two estimators can be compared only under one model")
        if other is None and not model.pieces:
            raise SymstatError("an unspecified law has no Cramér–Rao bound: give another estimator to compare with")
        compared = [self] if other is None else [self, other]
        asymptotic = asymptotic or any(isinstance(e.statistic, Root) for e in compared)
        spreads = [e.asymptotic_variance() if asymptotic else e.variance() for e in compared]
        rival = crlb(model, self.target) if other is None else spreads[1]
        biased = other is None and not asymptotic and self.bias().value != 0
        return efficiency(model, spreads[0], rival, asymptotic, other and other._written, biased)

    @property
    def _written(self) -> sp.Basic:
        if isinstance(self.statistic, Root):
            return hat(self.statistic.function, "MLE" if self.statistic.equations is None else "MOM")
        return self.statistic

    def __repr__(self) -> str:
        statistic = "an implicit estimate" if isinstance(self.statistic, Root) else text(self.statistic)
        return f"Estimator({statistic}{'' if self._target is None else ', of ' + text(self._target)})"
