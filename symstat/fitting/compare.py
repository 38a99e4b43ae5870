"""`compare`: several models of the same data, in one table."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from symstat.core.errors import DataError, SymstatError
from symstat.core.notation import Table
from symstat.core.step import Step, say
from symstat.fitting.fit import Fit
from symstat.fitting.goodness import obstacle
from symstat.fitting.summary import cells, count_of
from symstat.numerics.data import distinct_rows
from symstat.results.shown import Shown, cell

_MEASURES = {"ks": "KS", "ad": "AD", "chi2": "Chi-square", "df": "df"}


def compare(*given: Any, data: Any = None, **options: Any) -> "Comparison":
    """Rank fits by AIC. Give fits, or models with `data=` and the options of `fit`, singly or in a list or dict."""
    gathered = len(given) == 1 and isinstance(given[0], list | tuple | Mapping)
    candidates = given[0] if gathered else given
    fits: dict[str, Fit] = {}
    failed: dict[str, str] = {}
    for label, candidate in candidates.items() if isinstance(candidates, Mapping) else enumerate(candidates, 1):
        if not isinstance(candidate, Fit) and (data is None or not hasattr(candidate, "declaration")):
            raise SymstatError("compare takes fits, or models and data=...")
        model = candidate.model if isinstance(candidate, Fit) else candidate.declaration
        name = str(label) if isinstance(candidates, Mapping) else model.name or f"model {label}"
        name = f"{name} ({label})" if name in fits or name in failed else name
        try:
            fits[name] = candidate if isinstance(candidate, Fit) else candidate.fit(data, **options)
        except DataError as error:
            failed[name] = str(error)
    if not fits:
        raise DataError(next(iter(failed.values()), "there is nothing to compare"))
    _require_same_data(fits)
    return Comparison(dict(sorted(fits.items(), key=lambda item: np.nan_to_num(item[1].aic, nan=np.inf))), failed)


def _require_same_data(fits: dict[str, Fit]) -> None:
    def responses(fit: Fit) -> np.ndarray:
        """Each distinct row of variables and censoring, with its count."""
        lost = np.zeros(fit.sample.shape) if fit.censored is None else fit.censored
        columns = np.array([*(fit.sample.columns[v] for v in fit.model.variables), lost])
        places, counts = distinct_rows(columns, fit.sample.weights)
        return np.vstack([columns[:, places], counts])[:, counts > 0]

    (first, reference), *others = fits.items()
    wanted = responses(reference)
    for name, fit in others:
        if not np.array_equal(wanted, responses(fit)):
            raise DataError(f"{first} and {name} were fitted to different data, so their likelihoods do not compare")
        if fit.model.discrete != reference.model.discrete:
            raise SymstatError(
                f"of {first} and {name}, one is discrete, and a probability does not compare with a density"
            )


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Shown):
    """`fits` are in order of AIC. `failed` says why each of the other models has no fit."""

    fits: dict[str, Fit]
    failed: dict[str, str]
    title = "Comparison of models"

    @property
    def best(self) -> Fit:
        return next(iter(self.fits.values()))

    @property
    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for name, fit in self.fits.items():
            measures = {} if obstacle(fit) else fit.gof().to_dict()
            row = {"model": name, "estimates": fit.estimates, "loglik": fit.loglik, "aic": fit.aic, "bic": fit.bic}
            rows.append(
                row | {"delta_aic": fit.aic - self.best.aic} | {k: measures[k] for k in _MEASURES if k in measures}
            )
        return rows

    def argument(self) -> Iterator[Step]:
        rows = self.rows
        shown = [key for key in _MEASURES if any(not math.isnan(row.get(key, math.nan)) for row in rows)]
        header = ("Model", "Parameters", "Log-lik.", "AIC", "Above best", "BIC", *(_MEASURES[key] for key in shown))
        lines = []
        for row in rows:
            loglik, aic, bic = cells((row["loglik"], row["aic"], row["bic"]), 1)
            measures = (cell(row.get(key, math.nan), 4) for key in shown)
            lines.append(
                (row["model"], str(len(row["estimates"])), loglik, aic, f"{row['delta_aic']:.2f}", bic, *measures)
            )
        yield say("On {n} observations, in order of AIC:", Table(header, tuple(lines)), n=count_of(self.best.n))
        for name, why in self.failed.items():
            yield say("There is no fit for {name}: {why}.", name=name, why=why)

    def to_dict(self) -> dict[str, Any]:
        return {"models": self.rows, "failed": self.failed}

    def plot(self, path: str | Path | None = None) -> Any:
        """The fitted laws over one histogram, and their Q–Q plots."""
        from symstat.fitting.plots import of_comparison

        return of_comparison(self.fits, path)
