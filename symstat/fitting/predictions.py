"""What the derivations say of an estimator's bias and MSE, to set beside a simulation."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.fitting import covariance
from symstat.fitting.procedure import Procedure
from symstat.fitting.statistic import Formulas
from symstat.numerics.data import Sample
from symstat.results.derivation import Derivation
from symstat.theory.mom import mom


class Prediction(NamedTuple):
    bias: float = math.nan
    mse: float = math.nan
    exact: bool = False


class Theory:
    """Of one estimator of one target, derived once for all the sample sizes."""

    def __init__(self, model: Declaration, source: Procedure | Formulas, j: int, target: sp.Expr) -> None:
        from symstat.estimators.estimator import Estimator

        self.model, self.source, self.target = model, source, target
        statistic = source.formulas[j] if isinstance(source, Formulas) else _plugged_in(source, target)
        self.exact: tuple[Derivation, ...] = ()
        if statistic is not None:
            estimator = Estimator(model, statistic, target)
            if estimator.bias().status == "closed":
                self.exact = estimator.bias(), estimator.mse()

    def at(self, point: Mapping[sp.Symbol, Any], size: int) -> Prediction:
        model = self.model
        design = {z: np.broadcast_to(point[z], size) for z in model.covariates}
        sample = Sample(design | {model.x: np.broadcast_to(0.0, size)})
        values = {s: np.asarray(value) for s, value in point.items() if s not in design}
        if self.exact:
            bias, mse = (float(_value(result, values, sample)) for result in self.exact)
            return Prediction(bias, mse, exact=True)
        if isinstance(self.source, Formulas):
            return Prediction()
        by_moments = self.source.method == "mom"
        with np.errstate(all="ignore"):
            root = (covariance.of_moments if by_moments else covariance.from_expected)(model, values, sample)
        variance = float(covariance.of_function(model, self.target, values, root)) ** 2
        if by_moments or self.target not in model.params or math.isnan(variance):
            return Prediction(mse=variance)
        from symstat.inference.cox_snell import mle_bias

        biases = np.broadcast_to(_value(mle_bias(model), values, sample), len(model.params))
        return Prediction(float(biases[model.params.index(self.target)]), variance)


def _plugged_in(procedure: Procedure, target: sp.Expr) -> sp.Expr | None:
    """The estimator of the target as one formula, if it has one."""
    model = procedure.model
    if procedure.method == "mom":
        return target.xreplace(mom(model).value) if mom(model).status == "closed" else None
    return target.xreplace(dict(zip(model.params, procedure.formulas, strict=True))) if procedure.formulas else None


def _value(result: Derivation, values: dict[sp.Symbol, np.ndarray], sample: Sample) -> Any:
    if result.status not in ("closed", "implicit"):
        return math.nan
    return result.numeric.at(
        values, sample if result.inputs.declaration and result.inputs.declaration.covariates else None
    )
