"""The public verbs of a model. Each reads the user's text, and hands it to one theorem."""

from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import sympy as sp

from symstat.catalog.lookup import model_arguments
from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.estimators.completeness import complete
from symstat.estimators.estimator import Estimator
from symstat.estimators.umvue import umvue
from symstat.inference import cox_snell, hypotheses, intervals, monotone, posterior, priors, wald
from symstat.language.declare import declare
from symstat.language.read import read_condition
from symstat.results.derivation import Derivation
from symstat.results.formula import read_formula, read_formulas, read_target
from symstat.theory import (
    bound,
    censoring,
    distribution,
    entropy,
    exponential_family,
    independence,
    information,
    invariance,
    is_sufficient,
    joint,
    loglik,
    mle,
    mom,
    moments,
    quantile,
    reparametrize,
    sufficiency,
    transform,
    validity,
    vector_moments,
)

if TYPE_CHECKING:
    from symstat.fitting.fit import Fit
    from symstat.fitting.simulation import Study
    from symstat.render.document import Document

Texts = str | Sequence[str]
Formula: TypeAlias = str | sp.Expr | float | Derivation


class Model:
    """A family of densities, declared as a textbook writes it.

    `Model("lambda exp(-lambda x)", support="x > 0", params="lambda > 0")`. A dict from regions to formulas declares a
    piecewise density, and `normalize=True` finds its constant. A density that is no probability law is refused.
    """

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
        declared = declare(density, support, params, known, variables, covariates, sample_size, name)
        self.declaration = validity.validated(declared, normalize)

    @classmethod
    def of(cls, declaration: Declaration) -> "Model":
        model = cls.__new__(cls)
        model.declaration = declaration
        return model

    def _described(self) -> "Document":
        from symstat.render.document import Document

        return Document().add(self.declaration)

    def __repr__(self) -> str:
        return str(self._described()).strip()

    def _repr_markdown_(self) -> str:
        return self._described()._repr_markdown_()

    def _target(self, formula: Formula | None) -> sp.Expr | None:
        return None if formula is None else read_target(formula, self.declaration.names)

    def _observed(self, censored: bool) -> Declaration:
        return censoring.censored(self.declaration) if censored else self.declaration

    # New models

    def transform(self, function: str | sp.Expr, variable: str | None = None) -> "Model":
        """The model of a function of the observation, such as "log(x)"."""
        return Model.of(transform.transform(self.declaration, function, variable))

    def reparametrize(self, mapping: Mapping[str, str | sp.Expr], params: Texts) -> "Model":
        """The same laws in new parameters: `reparametrize({"lambda": "1/mu"}, params="mu > 0")`."""
        return Model.of(reparametrize.reparametrize(self.declaration, mapping, params))

    def marginal(self, variables: Texts) -> "Model":
        return Model.of(joint.marginal(self.declaration, variables))

    def conditional(self, variables: Texts, given: Texts) -> "Model":
        """The law of some variables given others, which become known constants."""
        return Model.of(joint.conditional(self.declaration, variables, given))

    # The population

    def mean(self) -> Derivation:
        several = len(self.declaration.variables) > 1
        return (vector_moments.mean_vector if several else moments.mean)(self.declaration)

    def variance(self) -> Derivation:
        return self.covariance() if len(self.declaration.variables) > 1 else moments.variance(self.declaration)

    def moment(self, k: str | float | sp.Expr) -> Derivation:
        """E[X^k], for a number or for a name such as "k"."""
        return moments.moment(self.declaration, k)

    def expect(self, function: Formula) -> Derivation:
        return moments.expect(self.declaration, read_formula(function, self.declaration.names))

    def mgf(self) -> Derivation:
        return moments.mgf(self.declaration)

    def probability(self, event: str | sp.Basic) -> Derivation:
        return distribution.probability(self.declaration, read_condition(event, self.declaration.names))

    def cdf(self, x: float | None = None) -> Derivation:
        return _at(distribution.cdf(self.declaration), x)

    def survival(self, x: float | None = None) -> Derivation:
        return _at(distribution.survival(self.declaration), x)

    def hazard(self, x: float | None = None) -> Derivation:
        return _at(distribution.hazard(self.declaration), x)

    def quantile(self, u: float | None = None) -> Derivation:
        return _at(quantile.quantile(self.declaration), u)

    def median(self) -> Derivation:
        return self.quantile(sp.S.Half)

    def entropy(self) -> Derivation:
        return entropy.entropy(self.declaration)

    def kl(self) -> Derivation:
        """The Kullback–Leibler divergence between two members of the family."""
        return entropy.kl(self.declaration)

    def covariance(self) -> Derivation:
        return vector_moments.covariance(self.declaration)

    def correlation(self) -> Derivation:
        return vector_moments.correlation(self.declaration)

    def independent(self) -> Derivation:
        """Whether the variables of one observation are independent."""
        return independence.independent(self.declaration)

    # Estimation

    def mom(self) -> Derivation:
        """The method-of-moments estimators, from the lowest moments that identify the parameters."""
        return mom.mom(self.declaration)

    def loglik(self, censored: bool = False) -> Derivation:
        return loglik.loglik(self._observed(censored))

    def score(self, censored: bool = False) -> Derivation:
        return loglik.score(self._observed(censored))

    def mle(self, target: Formula | None = None, censored: bool = False) -> Derivation:
        """The maximum-likelihood estimators of the parameters, or of a function of them."""
        model = self._observed(censored)
        return mle.mle(model) if target is None else invariance.mle_of(model, self._target(target))

    def mle_consistency(self) -> Derivation:
        return entropy.mle_consistency(self.declaration)

    def mle_bias(self) -> Derivation:
        """The MLE's bias to first order in 1/n (Cox–Snell)."""
        return cox_snell.mle_bias(self.declaration)

    def fisher(self) -> Derivation:
        """The Fisher information in one observation, as a matrix."""
        return information.fisher(self.declaration)

    def crlb(self, target: Formula | None = None) -> Derivation:
        """The Cramér–Rao bound: a matrix for the parameters, or one expression for a function of them."""
        return bound.crlb(self.declaration, self._target(target))

    def asymptotic_law(self, target: Formula | None = None) -> Derivation:
        """The MLE's limiting normal law."""
        return wald.asymptotic_law(self.declaration, self._target(target))

    def standard_error(self, target: Formula | None = None) -> Derivation:
        """The MLE's plug-in standard error."""
        return wald.standard_error(self.declaration, self._target(target))

    def sufficient(self) -> Derivation:
        return sufficiency.sufficient(self.declaration)

    def is_sufficient(self, statistic: Formula | Sequence[Formula]) -> Derivation:
        return is_sufficient.is_sufficient(self.declaration, read_formulas(statistic, self.declaration.names))

    def exponential_family(self) -> Derivation:
        return exponential_family.exponential_family(self.declaration)

    def complete(self) -> Derivation:
        """Whether the minimal sufficient statistic is complete."""
        return complete(self.declaration)

    def estimator(self, statistic: Formula, target: Formula | None = None) -> Estimator:
        """A statistic as an estimator of a target, to be asked for its bias, variance and more."""
        return Estimator(self.declaration, statistic, target)

    def umvue(self, target: Formula) -> Derivation:
        return umvue(self.declaration, self._target(target))

    # Tests, intervals and priors

    def test(self, null: Texts, kind: str = "lr", **options: Any) -> Derivation:
        """A test of a null such as "lambda = 2". `kind` is "lr", "wald", "score" or "ump"."""
        return hypotheses.test(self.declaration, null, kind, **options)

    def monotone_likelihood_ratio(self) -> Derivation:
        return monotone.monotone_likelihood_ratio(self.declaration)

    def interval(self, kind: str = "wald", target: Formula | None = None, level: float = 0.95) -> Derivation:
        """A confidence interval as a formula in the sample. `kind` is "wald" or "exact"."""
        return intervals.interval(self.declaration, kind, self._target(target), level)

    def posterior(self, prior: "Formula | Model", **options: Any) -> Derivation:
        return posterior.posterior(self.declaration, _declared(prior), **options)

    def posterior_mean(self, prior: "Formula | Model", target: Formula | None = None, **options: Any) -> Derivation:
        return posterior.posterior_mean(self.declaration, _declared(prior), self._target(target), **options)

    def conjugate_prior(self) -> Derivation:
        return priors.conjugate_prior(self.declaration)

    def jeffreys(self) -> Derivation:
        return priors.jeffreys(self.declaration)

    # Data and documents, whose libraries are slow to import

    def fit(self, data: Any, /, **options: Any) -> "Fit":
        """Estimates and standard errors from data. Takes `method`, `weights`, `censored`, and known values by name."""
        from symstat.fitting.fit import fit

        return fit(self.declaration, data, **options)

    def sample(self, size: int | tuple[int, ...], /, **values: Any) -> np.ndarray:
        """Random draws. Takes `seed`, and each parameter's value by name."""
        from symstat.fitting.sample import sample

        return sample(self.declaration, size, **values)

    def simulate(self, /, *args: Any, **options: Any) -> "Study":
        """A simulation study: bias, MSE and coverage by sample size and estimator."""
        from symstat.fitting.simulation import simulate

        return simulate(self.declaration, *args, **options)

    def report(
        self,
        only: Texts | None = None,
        estimator: Formula | None = None,
        target: Formula | None = None,
        progress: Callable[[str], Any] | None = None,
    ) -> "Document":
        """The whole model as a document, or `only` these sections of it."""
        from symstat.render.report import report

        return report(self.declaration, only, estimator, target, progress)


def _at(function: Derivation, point: float | None) -> Derivation:
    """A function of the population, at one value of its own argument."""
    if point is None or function.value is None:
        return function
    return function.at(**{function.inputs.symbols[-1].name: point})


def _declared(prior: "Formula | Model") -> Any:
    return prior.declaration if isinstance(prior, Model) else prior


def load(name: str | Path, known: Texts = (), **overrides: Any) -> Model:
    """A model from the catalogue or a TOML file. `known` names the parameters to treat as known."""
    for key in overrides.keys() - signature(Model).parameters.keys():
        raise SymstatError(f"load takes no {key}. To give a parameter a value, write known='{key.rstrip('_')} = ...'")
    return Model(**model_arguments(name, known) | overrides)
