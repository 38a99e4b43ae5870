"""`Model.fit`: estimates from data, and all that follows from them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.errors import ModelError, SymstatError
from symstat.core.printing import text
from symstat.core.printing.steps import sentence
from symstat.core.statistics import SampleMean
from symstat.core.step import Step
from symstat.fitting import covariance, summary
from symstat.fitting.arguments import named_values, normal_quantile, one_of
from symstat.fitting.observations import Observations
from symstat.fitting.procedure import Estimates, Procedure
from symstat.fitting.profile import allowed_drop, profile_interval
from symstat.fitting.summary import Estimate, Intervals
from symstat.likelihood.decomposition import log_density
from symstat.likelihood.maximize import ProfileLikelihood
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.membership import in_range, in_support
from symstat.results.derivation import Derivation
from symstat.results.formula import read_target
from symstat.results.shown import Shown

if TYPE_CHECKING:
    from symstat.fitting.bootstrap_result import Bootstrap
    from symstat.fitting.goodness import Goodness

_OPTIONS = ("method", "weights", "censored", "information", "local", "column", "decimal", "sheet")


def fit(
    model: Declaration,
    data: Any,
    /,
    *,
    method: str = "mle",
    weights: Any = None,
    censored: Any = None,
    information: str = "observed",
    local: bool = False,
    column: Any = None,
    decimal: str | None = None,
    sheet: str | None = None,
    **named: Any,
) -> "Fit":
    """Fit an array, a table or a file. Known constants and covariates are given by name."""
    method = one_of(method, "the method", ("mle", "mom"))
    information = one_of(information, "the information", ("observed", "expected"))
    if not model.params:
        raise ModelError("the model has no parameter to estimate")
    values = named_values(model, named, model.known, _OPTIONS)
    covariates = {z: values.pop(z) for z in model.covariates if z in values}
    observations = Observations.of(model, data, weights, censored, column, covariates, decimal=decimal, sheet=sheet)
    observed = model if censored is None else _censored(model, method, information)
    with observations.citing_rows():
        sample = observations.sample(observed, values | covariates)
        if censored is not None and not sample.columns[observed.covariates[-1]].any():
            observed, sample = model, Sample(dict(list(sample.columns.items())[:-1]), sample.weights)
        procedure = Procedure(observed, values, method, information, local).derived()
        return Fit(model, procedure, sample, procedure(sample), observations.dropped)


def _censored(model: Declaration, method: str, information: str) -> Declaration:
    from symstat.theory.censoring import censored

    if method == "mom" or information == "expected":
        raise SymstatError("censored data are fitted by maximum likelihood, with the observed information")
    return censored(model)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Shown):
    """Dicts go by declared name. A standard error or an end of an interval that is not valid is nan: see `notes`."""

    model: Declaration
    procedure: Procedure
    sample: Sample
    found: Estimates
    dropped: int = 0

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"{self.model.name}: fit to data" if self.model.name else "Fit to data"

    @property
    def method_name(self) -> str:
        return "maximum likelihood" if self.method == "mle" else "the method of moments"

    @property
    def method(self) -> str:
        return self.procedure.method

    @property
    def n(self) -> float:
        size = float(self.sample.size)
        return int(size) if size.is_integer() else size

    @property
    def censored(self) -> np.ndarray | None:
        """Which observations are censored, if any are."""
        observed = self.procedure.model
        return None if observed == self.model else self.sample.columns[observed.covariates[-1]] == 1

    @property
    def point(self) -> dict[sp.Symbol, Any]:
        return self.procedure.point(self.sample, self.found.values)

    def _by_name(self, values: Any) -> dict[str, Any]:
        return dict(zip((p.name for p in self.model.params), values, strict=True))

    @property
    def estimates(self) -> dict[str, float]:
        return self._by_name(self.found.values.tolist())

    @property
    def se(self) -> dict[str, float]:
        return self._by_name(self.found.se.tolist())

    @property
    def covariance(self) -> np.ndarray:
        return self.found.root @ self.found.root.T

    @property
    def correlation(self) -> np.ndarray:
        return self.covariance / np.outer(self.found.se, self.found.se)

    @property
    def boundary(self) -> tuple[str, ...]:
        """The parameters whose estimates lie at an end of their range, or at a limit that the data set."""
        maximum = self.found.maximum
        return tuple(name for name, at_end in self._by_name(maximum.boundary).items() if at_end) if maximum else ()

    @cached_property
    def irregular(self) -> np.ndarray:
        """For each parameter, whether it moves the support so that the usual theory fails."""
        if self.found.maximum is None:
            return np.zeros(len(self.model.params), dtype=bool)
        return covariance.irregular_parameters(self.procedure.model, self.found.maximum, self.point)

    @property
    def inside(self) -> bool:
        """Whether the estimates lie in the parameter space or on its edge. Moment estimates need not."""
        closed = (replace(r, low_closed=True, high_closed=True, step=None) for r in self.model.param_ranges)
        return all(in_range(r, self.point) for r in closed)

    @cached_property
    def loglik(self) -> float:
        if self.found.maximum is not None:
            return float(self.found.maximum.loglik)
        if not self.inside:
            return math.nan
        possible = in_support(self.model, self.point | dict(self.sample.columns))
        if not (possible | (self.sample.weights == 0)).all():
            return -math.inf
        return float(accurate(SampleMean(log_density(self.model)), self.point, self.sample) * self.n)

    @property
    def aic(self) -> float:
        return 2 * len(self.model.params) - 2 * self.loglik

    @property
    def bic(self) -> float:
        return math.log(self.n) * len(self.model.params) - 2 * self.loglik

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(sentence, summary.remarks(self)))

    def interval(self, kind: str = "wald", level: float = 0.95) -> Intervals:
        """A (low, high) pair for each parameter, by the "wald" or the "profile" method."""
        kind, z = one_of(kind, "the kind of interval", ("wald", "profile")), normal_quantile(level)
        pairs = list(zip(self.found.values.tolist(), self.found.se.tolist(), strict=True))
        if kind == "wald":
            ends = [(value - z * se, value + z * se) for value, se in pairs]
        else:
            ends = [
                profile_interval(self.profile, j, se, self.allowed_drop(j, level)) for j, (_, se) in enumerate(pairs)
            ]
        return Intervals(
            self._by_name(ends), self.model.params, "Wald" if kind == "wald" else "profile-likelihood", level
        )

    def allowed_drop(self, j: int, level: float) -> float:
        at_end = bool(self.profile.maximum.boundary[j])
        return allowed_drop(self.procedure.model, j, bool(self.irregular[j]), at_end, level)

    @cached_property
    def profile(self) -> ProfileLikelihood:
        if self.found.maximum is None:
            raise SymstatError("the profile likelihood belongs to a fit by maximum likelihood")
        procedure = self.procedure
        return ProfileLikelihood(procedure.model, self.sample, procedure.known, self.found.maximum, procedure.local)

    def function_of_parameters(self, target: Any) -> sp.Expr:
        function = read_target(target, self.model.names)
        if not function.has(*self.model.params):
            raise SymstatError(f"{text(function)} must be a function of the parameters")
        return function

    def estimate(self, target: Any, level: float = 0.95) -> Estimate:
        """A function of the parameters, with its standard error by the delta method: `fit.estimate(m.mean())`."""
        z = normal_quantile(level)
        function: sp.Expr | str
        if isinstance(target, Derivation) and target.solver and not target.numeric.needs_sample:
            function = target.title
            value, se = covariance.by_differences(self.model, target.numeric, self.point, self.found.root)
        else:
            function = self.function_of_parameters(target)
            value = float(covariance.value_of(function, getattr(target, "conditions", ()), self.point))
            se = float(covariance.of_function(self.model, function, self.point, self.found.root))
        if not math.isfinite(value):
            name = function if isinstance(function, str) else text(function)
            raise SymstatError(f"{name} has no finite value, or does not hold, at the estimates")
        return Estimate(function, value, se, (value - z * se, value + z * se), level)

    def gof(self) -> "Goodness":
        """The Kolmogorov–Smirnov and Anderson–Darling distances or, for counts, a chi-square table."""
        from symstat.fitting.goodness import goodness

        return goodness(self)

    def bootstrap(self, replicates: int = 2000, parametric: bool | None = None, **options: Any) -> "Bootstrap":
        """Refit resamples of the data, or samples from the fitted law. Takes seed, jobs, and target or statistic."""
        from symstat.fitting.bootstrap import of_fit

        return of_fit(self, replicates, parametric, **options)

    def plot(self, path: str | Path | None = None, kind: str = "all") -> Any:
        """A matplotlib figure: "histogram", "qq", "likelihood" or "all" of them."""
        from symstat.fitting.plots import of_fit

        return of_fit(self, path, kind)

    def argument(self) -> Iterator[Step]:
        return summary.of_fit(self)

    def to_dict(self) -> dict[str, Any]:
        names = "method n dropped estimates se covariance loglik aic bic boundary notes".split()
        return {"model": self.model.name, "wald": self.interval()} | {name: getattr(self, name) for name in names}
