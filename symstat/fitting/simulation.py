"""`Model.simulate`: a simulation study of estimators, as papers print it."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.core.levels import percent
from symstat.core.notation import Table, equal
from symstat.core.printing import text
from symstat.core.statistics import SampleStatistic, observed_in
from symstat.core.step import Step, say
from symstat.fitting import covariance
from symstat.fitting.arguments import named_values, normal_quantile, seeded, whole
from symstat.fitting.predictions import Prediction, Theory
from symstat.fitting.procedure import Procedure
from symstat.fitting.runs import MOST_REPLICATES, run
from symstat.fitting.sample import require_covariates
from symstat.fitting.statistic import Formulas
from symstat.fitting.summary import count_of
from symstat.numerics.data import Sample
from symstat.numerics.sampling import sampler
from symstat.results.formula import read_formulas
from symstat.results.shown import Shown, cell, figure

_NAMES = {"mle": "MLE", "mom": "MOM"}
_OPTIONS = ("n", "replicates", "estimators", "target", "level", "derived", "seed", "jobs")


@dataclass(frozen=True)
class Row:
    """One estimator of one target at one n. `bias_se` and `mse_se` are the simulation's own standard errors."""

    n: int
    estimator: str
    target: str
    true: float
    bias: float
    bias_se: float
    mse: float
    mse_se: float
    coverage: float
    failed: int
    derived_bias: float
    derived_mse: float
    # Whether the derived values are exact, and not the first terms in 1/n.
    exact: bool


@dataclass(frozen=True)
class _Entrant:
    """`measure` gives a batch's estimates of the targets, and their standard errors."""

    name: str
    measure: Callable[[Sample], tuple[np.ndarray, np.ndarray]]
    source: Procedure | Formulas


def simulate(
    model: Declaration,
    /,
    n: Any = None,
    replicates: int = 2000,
    *,
    estimators: Any = "mle",
    target: Any = None,
    level: float = 0.95,
    derived: bool = True,
    seed: Any = None,
    jobs: int | None = None,
    **named: Any,
) -> "Study":
    """Bias, MSE and the coverage of Wald intervals, for each sample size in `n` and each estimator.

    An estimator is "mle", "mom" or a statistic; a dict names them. The target is by default each parameter.
    """
    point = named_values(model, named, (*model.params, *model.known), _OPTIONS)
    sizes = _sizes(model, n, point)
    total, z, stream = (
        whole(replicates, "the number of replicates", 2, MOST_REPLICATES),
        normal_quantile(level),
        seeded(seed),
    )
    targets = model.params if target is None else read_formulas(target, model.names)
    conditions = getattr(target, "conditions", ())
    if not targets or any(observed_in(t) or t.has(SampleStatistic, *model.size.free_symbols) for t in targets):
        raise SymstatError("a simulation study needs a parameter, or a function of the parameters, to estimate")
    truth = np.array([covariance.value_of(t, conditions, point) for t in targets])
    if not np.isfinite(truth).all():
        raise SymstatError("the target has no finite value at these parameters")
    entrants = [_entrant(model, name, e, point, targets) for name, e in _named(estimators).items()]
    theories = {(e.name, j): Theory(model, e.source, j, t) for e in entrants for j, t in enumerate(targets) if derived}
    rows = []
    for size in sizes:
        at_size = point | ({model.size: float(size)} if model.size.is_Symbol else {})
        own_stream = np.random.SeedSequence(stream.entropy, spawn_key=(size,))
        results = run(_batch(model, at_size, size, entrants), total, size, own_stream, jobs, f"n = {size}")
        for entrant, values, se in zip(entrants, results[::2], results[1::2], strict=True):
            for j, wanted in enumerate(targets):
                theory = theories[entrant.name, j].at(at_size, size) if derived else Prediction()
                rows.append(_row(size, entrant.name, wanted, truth[j], values[:, j], z * se[:, j], theory))
    fixed = {s: value for s, value in point.items() if s not in model.covariates}
    return Study(tuple(rows), targets, fixed, total, level)


def _sizes(model: Declaration, n: Any, point: Mapping[sp.Symbol, Any]) -> list[int]:
    if not model.size.is_Symbol:
        if n is not None:
            raise SymstatError(f"this model's sample size is {model.size}. For a constant named n, pass n_=...")
        n = int(model.size)
    if n is None:
        n = next((len(value) for value in point.values() if np.ndim(value)), (20, 50, 100, 200))
    sizes = list(dict.fromkeys(whole(size, "a sample size", 1, 10**8) for size in np.ravel(n).tolist()))
    if not sizes:
        raise SymstatError("give at least one sample size")
    for size in sizes:
        require_covariates(model, point, size)
    return sizes


def _named(estimators: Any) -> dict[str, Any]:
    if not isinstance(estimators, Mapping):
        listed = estimators if isinstance(estimators, list | tuple) else [estimators]
        estimators = {getattr(e, "title", e) if not isinstance(e, str) else _NAMES.get(e, e): e for e in listed}
    if not estimators:
        raise SymstatError("give at least one estimator")
    return {str(name): e for name, e in estimators.items()}


def _entrant(
    model: Declaration, name: str, estimator: Any, point: Mapping[sp.Symbol, Any], targets: tuple[sp.Expr, ...]
) -> _Entrant:
    known = {s: point[s] for s in model.known if s in point}
    if isinstance(estimator, str) and estimator.lower() in _NAMES:
        procedure = Procedure(model, known, estimator.lower()).derived()
        procedure = replace(procedure, start=np.array([point[p] for p in model.params]))

        def measure(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
            found = procedure(sample)
            at = procedure.point(sample, found.values)
            values = [covariance.value_of(t, (), at) for t in targets]
            return np.column_stack(values), np.column_stack(
                [covariance.of_function(model, t, at, found.root) for t in targets]
            )

        return _Entrant(name, measure, procedure)
    formulas = Formulas.read(estimator, model.names, model.size, known)
    if len(formulas.formulas) != len(targets):
        raise SymstatError(f"{name} does not give one value for each target: say what it estimates with target=")
    return _Entrant(name, lambda sample: (values := formulas(sample), np.full(values.shape, np.nan)), formulas)


def _batch(model: Declaration, point: Mapping[sp.Symbol, Any], size: int, entrants: list[_Entrant]) -> Callable:
    draw = sampler(model, point)

    def batch(count: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Every estimator sees the same samples, which sharpens the comparison."""
        sample = draw((count, size), rng)
        with np.errstate(all="ignore"):
            return tuple(part for entrant in entrants for part in entrant.measure(sample))

    return batch


def _row(
    n: int, name: str, target: sp.Expr, true: float, values: np.ndarray, reach: np.ndarray, theory: Prediction
) -> Row:
    kept = np.isfinite(values)
    errors, reach = values[kept] - true, reach[kept]

    def mean_and_se(x: np.ndarray) -> tuple[float, float]:
        return (float(x.mean()), float(x.std(ddof=1)) / math.sqrt(len(x))) if len(x) > 1 else (math.nan, math.nan)

    # A replicate with no interval, where others have one, has not covered.
    coverage = float((np.abs(errors) <= reach).mean()) if np.isfinite(reach).any() else math.nan
    label = target.name if target.is_Symbol else text(target)
    (bias, bias_se), (mse, mse_se), failed = mean_and_se(errors), mean_and_se(errors**2), int((~kept).sum())
    return Row(n, name, label, float(true), bias, bias_se, mse, mse_se, coverage, failed, *theory)


@dataclass(frozen=True, eq=False, repr=False)
class Study(Shown):
    """`rows` go by n, then estimator, then target."""

    rows: tuple[Row, ...]
    targets: tuple[sp.Expr, ...]
    point: Mapping[sp.Symbol, float]
    replicates: int
    level: float
    title = "Simulation study"

    def rows_of(self, j: int) -> tuple[Row, ...]:
        return self.rows[j :: len(self.targets)]

    def argument(self) -> Iterator[Step]:
        at = tuple(equal(s, figure(cell(value, 12))) for s, value in self.point.items())
        yield say("Each row is from {count} samples, drawn with {at}.", count=count_of(self.replicates), at=at)
        for j, target in enumerate(self.targets):
            yield say("For {target}:", _table(self.rows_of(j)), target=target)
        if any(not math.isnan(row.coverage) for row in self.rows):
            yield say("Coverage is that of the {level} Wald interval.", level=percent(self.level))
        if any(not row.exact and not math.isnan(row.derived_mse) for row in self.rows):
            yield say("A derived value in brackets is the first term of an expansion in 1/n. Any other is exact.")
        if any(row.failed for row in self.rows):
            yield say("A sample that failed gave no estimate, and is left out of its row.")

    def to_dict(self) -> dict[str, Any]:
        at = {s.name: value for s, value in self.point.items()}
        return {"at": at, "replicates": self.replicates, "level": self.level, "rows": list(map(asdict, self.rows))}

    def plot(self, path: str | Path | None = None) -> Any:
        """Bias, MSE and coverage against n, with the derived values dashed."""
        from symstat.fitting.plots import of_study

        return of_study(self, path)


def _table(rows: tuple[Row, ...]) -> Table:
    def derived(row: Row, value: float) -> Any:
        return cell(value, 4) if row.exact or math.isnan(value) else f"({value + 0.0:.4g})"

    columns: list[tuple[str, list[Any]]] = [
        ("n", [str(row.n) for row in rows]),
        ("Estimator", [row.estimator for row in rows]),
        ("Bias", [cell(row.bias, 4) for row in rows]),
        ("Derived", [derived(row, row.derived_bias) for row in rows]),
        ("MSE", [cell(row.mse, 4) for row in rows]),
        ("Derived", [derived(row, row.derived_mse) for row in rows]),
        ("Coverage", ["" if math.isnan(row.coverage) else f"{row.coverage:.3f}" for row in rows]),
        ("Failed", [str(row.failed) if any(r.failed for r in rows) else "" for row in rows]),
    ]
    header, shown = zip(*(column for column in columns if any(c != "" for c in column[1])), strict=True)
    return Table(header, tuple(zip(*shown, strict=True)))
