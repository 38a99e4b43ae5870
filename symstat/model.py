"""The public verbs."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.results.derivation import Derivation

Texts = str | Sequence[str]
Formula = str | sp.Expr | float | Derivation


def _f(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"symstat.{module}"), name)


class Model:
    """A family of densities, declared as a textbook writes it."""

    declaration: Declaration

    def __init__(
        self,
        density: str | sp.Expr | Mapping[str, str | sp.Expr],
        support: Texts | None = None,
        params: Texts = (),
        known: Texts = (),
        *,
        variables: Texts = "x",
        covariates: Texts = (),
        sample_size: str | int = "n",
        normalize: bool = False,
        name: str | None = None,
    ) -> None:
        declared = _f("language.declare.declare")(
            density, support, params, known, variables, covariates, sample_size, name
        )
        self.declaration = _f("theory.validity.validated")(declared, normalize)

    @classmethod
    def of(cls, declaration: Declaration) -> "Model":
        model = cls.__new__(cls)
        model.declaration = declaration
        return model

    def _read(self, formula: Formula | None) -> Any:
        return None if formula is None else _f("results.formula.read_formula")(formula, self.declaration.names)

    def transform(self, function: Any, variable: str | None = None) -> "Model":
        return Model.of(_f("theory.transform.transform")(self.declaration, function, variable))

    def reparametrize(self, mapping: Mapping[str, Any], params: Texts) -> "Model":
        return Model.of(_f("theory.reparametrize.reparametrize")(self.declaration, mapping, params))

    def marginal(self, variables: Texts) -> "Model":
        return Model.of(_f("theory.joint.marginal")(self.declaration, variables))

    def conditional(self, variables: Texts, given: Texts) -> "Model":
        return Model.of(_f("theory.joint.conditional")(self.declaration, variables, given))

    def independent(self) -> Derivation:
        return _f("theory.independence.independent")(self.declaration)

    def covariance(self) -> Derivation:
        return _f("theory.vector_moments.covariance")(self.declaration)

    def correlation(self) -> Derivation:
        return _f("theory.vector_moments.correlation")(self.declaration)

    def mean(self) -> Derivation:
        if len(self.declaration.variables) > 1:
            return _f("theory.vector_moments.mean_vector")(self.declaration)
        return _f("theory.moments.mean")(self.declaration)

    def variance(self) -> Derivation:
        if len(self.declaration.variables) > 1:
            return self.covariance()
        return _f("theory.moments.variance")(self.declaration)

    def moment(self, k: Any) -> Derivation:
        return _f("theory.moments.moment")(self.declaration, k)

    def expect(self, function: Formula) -> Derivation:
        return _f("theory.moments.expect")(self.declaration, self._read(function))

    def mgf(self) -> Derivation:
        return _f("theory.moments.mgf")(self.declaration)

    def probability(self, event: Any) -> Derivation:
        condition = _f("language.read.read_condition")(event, self.declaration.names)
        return _f("theory.distribution.probability")(self.declaration, condition)

    def cdf(self) -> Derivation:
        return _f("theory.distribution.cdf")(self.declaration)

    def survival(self) -> Derivation:
        return _f("theory.distribution.survival")(self.declaration)

    def hazard(self) -> Derivation:
        return _f("theory.distribution.hazard")(self.declaration)

    def quantile(self) -> Derivation:
        return _f("theory.quantile.quantile")(self.declaration)

    def entropy(self) -> Derivation:
        return _f("theory.entropy.entropy")(self.declaration)

    def kl(self) -> Derivation:
        return _f("theory.entropy.kl")(self.declaration)

    def mom(self) -> Derivation:
        return _f("theory.mom.mom")(self.declaration)

    def loglik(self, censored: bool = False) -> Derivation:
        return _f("theory.loglik.loglik")(self._observed(censored))

    def score(self, censored: bool = False) -> Derivation:
        return _f("theory.loglik.score")(self._observed(censored))

    def mle(self, target: Formula | None = None, censored: bool = False) -> Derivation:
        if target is None:
            return _f("theory.mle.mle")(self._observed(censored))
        return _f("theory.invariance.mle_of")(self._observed(censored), self._read(target))

    def _observed(self, censored: bool) -> Declaration:
        return _f("theory.censoring.censored")(self.declaration) if censored else self.declaration

    def mle_consistency(self) -> Derivation:
        return _f("theory.entropy.mle_consistency")(self.declaration)

    def fisher(self) -> Derivation:
        return _f("theory.information.fisher")(self.declaration)

    def crlb(self, target: Formula | None = None) -> Derivation:
        return _f("theory.bound.crlb")(self.declaration, self._read(target))

    def asymptotic_law(self, target: Formula | None = None) -> Derivation:
        return _f("inference.wald.asymptotic_law")(self.declaration, self._read(target))

    def standard_error(self, target: Formula | None = None) -> Derivation:
        return _f("inference.wald.standard_error")(self.declaration, self._read(target))

    def sufficient(self) -> Derivation:
        return _f("theory.sufficiency.sufficient")(self.declaration)

    def is_sufficient(self, statistic: Any) -> Derivation:
        statistics = _f("results.formula.read_formulas")(statistic, self.declaration.names)
        return _f("theory.is_sufficient.is_sufficient")(self.declaration, statistics)

    def exponential_family(self) -> Derivation:
        return _f("theory.exponential_family.exponential_family")(self.declaration)

    def complete(self) -> Derivation:
        return _f("estimators.completeness.complete")(self.declaration)

    def estimator(self, statistic: Formula, target: Formula | None = None) -> Any:
        return _f("estimators.estimator.Estimator")(self.declaration, statistic, target)

    def umvue(self, target: Formula) -> Derivation:
        return _f("estimators.umvue.umvue")(self.declaration, self._read(target))

    def mle_bias(self) -> Derivation:
        return _f("inference.cox_snell.mle_bias")(self.declaration)

    def test(self, null: Texts, kind: str = "lr", **options: Any) -> Derivation:
        return _f("inference.hypotheses.test")(self.declaration, null, kind, **options)

    def interval(self, kind: str = "wald", target: Formula | None = None, level: float = 0.95) -> Derivation:
        return _f("inference.intervals.interval")(self.declaration, kind, self._read(target), level)

    def monotone_likelihood_ratio(self) -> Derivation:
        return _f("inference.monotone.monotone_likelihood_ratio")(self.declaration)

    def posterior(self, prior: Any, **options: Any) -> Derivation:
        prior = prior.declaration if isinstance(prior, Model) else prior
        return _f("inference.posterior.posterior")(self.declaration, prior, **options)

    def posterior_mean(self, prior: Any, **options: Any) -> Derivation:
        prior = prior.declaration if isinstance(prior, Model) else prior
        return _f("inference.posterior.posterior_mean")(self.declaration, prior, **options)

    def conjugate_prior(self) -> Derivation:
        return _f("inference.priors.conjugate_prior")(self.declaration)

    def jeffreys(self) -> Derivation:
        return _f("inference.priors.jeffreys")(self.declaration)

    def fit(self, data: Any, /, **options: Any) -> Any:
        return _f("fitting.fit.fit")(self.declaration, data, **options)

    def sample(self, size: Any, /, **options: Any) -> Any:
        return _f("fitting.sample.sample")(self.declaration, size, **options)

    def simulate(self, /, *args: Any, **options: Any) -> Any:
        return _f("fitting.simulation.simulate")(self.declaration, *args, **options)

    def report(self, **options: Any) -> Any:
        return _f("render.report.report")(self.declaration, **options)


def load(name: str | Path, known: Texts = (), **overrides: Any) -> Model:
    """A model from the catalogue or a TOML file. `known` names the parameters to treat as known."""
    return Model(**_f("catalog.lookup.model_arguments")(name, known) | overrides)
