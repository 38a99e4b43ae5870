"""How a fit, its intervals and its functions of the parameters read."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import sympy as sp

from symstat.core.levels import percent
from symstat.core.notation import Math, Table, equal
from symstat.core.step import Step, say
from symstat.likelihood.maximum.limits import limits
from symstat.numerics.membership import in_range
from symstat.results.shown import Shown, cell, figure
from symstat.theory.mle import mle

if TYPE_CHECKING:
    from symstat.fitting.fit import Fit

Cell: TypeAlias = "Math | str"


def cells(values: Sequence[float], spread: float) -> tuple[Cell, ...]:
    """Six digits, or as many more as it takes to show differences of the size of the spread."""
    size = max((abs(v) for v in values if math.isfinite(v)), default=0)
    digits = math.ceil(math.log10(size / spread)) + 3 if size and 0 < spread < math.inf else 10
    return tuple(cell(v, min(max(digits, 6), 16)) for v in values)


def count_of(n: float) -> str:
    return f"{n:,.10g}"


class Intervals(Shown, dict[str, tuple[float, float]]):
    """A (low, high) pair by name, which prints as a table."""

    title = "Intervals"

    def __init__(
        self, ends: Mapping[str, tuple[float, float]], labels: Sequence[Cell], kind: str, level: float
    ) -> None:
        super().__init__(ends)
        self.labels, self.description = labels, f"{percent(level)} {kind} intervals"

    def argument(self) -> Iterator[Step]:
        rows = tuple(
            (label, *cells(ends, ends[1] - ends[0])) for label, ends in zip(self.labels, self.values(), strict=True)
        )
        yield say("The {what} are", Table(("", "Lower", "Upper"), rows), what=self.description)
        if any(math.isnan(low) for low, _ in self.values()):
            yield say("A row is blank where the theory behind this kind of interval does not apply.")

    def to_dict(self) -> dict[str, Any]:
        return dict(self)


@dataclass(frozen=True, repr=False)
class Estimate(Shown):
    """A function of the parameters at the estimates, with its Wald interval."""

    function: sp.Expr | str
    estimate: float
    se: float
    interval: tuple[float, float]
    level: float
    title = "A function of the parameters"

    def argument(self) -> Iterator[Step]:
        row = _row(self.function, self.estimate, self.se, self.interval)
        yield say("By the delta method,", Table(("Function", *_header(self.level)), (row,)))

    def to_dict(self) -> dict[str, Any]:
        return {"function": str(self.function), "estimate": self.estimate, "se": self.se, "interval": self.interval}


def _header(level: float) -> tuple[str, ...]:
    return "Estimate", "Std. error", f"Lower {percent(level)}", f"Upper {percent(level)}"


def _row(label: Cell, estimate: float, se: float, ends: tuple[float, float]) -> tuple[Cell, ...]:
    value, low, high = cells((estimate, *ends), se)
    return label, value, cell(se), low, high


def of_fit(fit: "Fit") -> Iterator[Step]:
    numbers = zip(fit.model.params, fit.estimates.values(), fit.se.values(), fit.interval().values(), strict=True)
    width = 5 if np.isfinite(fit.found.se).any() else 2
    table = Table(("Parameter", *_header(0.95))[:width], tuple(_row(*row)[:width] for row in numbers))
    data = "{n} observations" if fit.n != 1 else "one observation"
    slots: dict[str, Any] = {"n": count_of(fit.n), "name": f"{fit.model.name or ''} model".strip()}
    if fit.censored is not None:
        data += ", of which {lost} are censored"
        slots["lost"] = count_of(
            float(np.sum(fit.censored * (1 if fit.sample.weights is None else fit.sample.weights)))
        )
    if fit.procedure.known:
        data += ", with {known}"
        slots["known"] = tuple(equal(s, figure(cell(v, 12))) for s, v in fit.procedure.known.items())
    expected = fit.procedure.information == "expected" or limits(fit.procedure.model).kinked
    source = "the delta method" if fit.method == "mom" else f"the {'expected' if expected else 'observed'} information"
    errors = f" Standard errors come from {source}, and the intervals are Wald's." if width > 2 else ""
    yield say(f"The {{name}} is fitted by {fit.method_name} to {data}.{errors}", table, **slots)
    if math.isfinite(fit.loglik):
        loglik, aic, bic = (figure(c) for c in cells((fit.loglik, fit.aic, fit.bic), 1))
        yield say("The log-likelihood is {loglik}, AIC is {aic} and BIC is {bic}.", loglik=loglik, aic=aic, bic=bic)
    yield from remarks(fit)


def remarks(fit: "Fit") -> Iterator[Step]:
    if fit.dropped:
        yield say("Rows left out for a missing value: {count}.", count=count_of(fit.dropped))
    yield from _moment_remarks(fit) if fit.found.maximum is None else _likelihood_remarks(fit)


def _moment_remarks(fit: "Fit") -> Iterator[Step]:
    if not fit.inside:
        yield say("The moment estimate lies outside the parameter space. It is not clipped, and has no standard error.")
        return
    if fit.loglik == -math.inf:
        yield say("The fitted law could not have produced these data: an observation lies outside its support.")
    if np.isnan(fit.found.se).any():
        yield say(
            "There is no standard error: the delta method needs moments that were not found to exist at these values."
        )


def _likelihood_remarks(fit: "Fit") -> Iterator[Step]:
    assert fit.found.maximum is not None
    model, boundary = fit.procedure.model, fit.found.maximum.boundary

    def named(chosen: Any) -> tuple[sp.Symbol, ...]:
        return tuple(p for p, wanted in zip(model.params, chosen, strict=True) if wanted)

    integers = np.array([model.domain[p].discrete for p in model.params])
    if at_end := named(boundary & fit.irregular):
        yield say(
            "The maximum in {p} lies on the boundary that the data set, so there is no Wald standard error for it.",
            p=at_end,
        )
    if at_edge := named(boundary & ~fit.irregular):
        yield say(
            "The maximum in {p} lies on the boundary of the parameter space, so no Wald standard error is valid.",
            p=at_edge,
        )
    if moving := named(fit.irregular & ~boundary):
        yield say(
            "The support moves with {p}, and the usual theory was not shown to hold, so it has no Wald standard error.",
            p=moving,
        )
    if whole := named(integers & ~boundary & ~fit.irregular):
        yield say("There is no standard error for {p}, which is discrete. Any others treat it as known.", p=whole)
    if not at_edge and (rest := named(np.isnan(fit.found.se) & ~fit.irregular & ~integers)):
        yield say("The information is singular here, or was not found, so there is no standard error for {p}.", p=rest)
    wald = zip(model.params, fit.interval().values(), strict=True)
    strays = [not in_range(model.domain[p], fit.point | {p: ends}).all() for p, ends in wald]
    if beyond := named(np.isfinite(fit.found.se) & strays):
        yield say("The Wald interval leaves the range of {p}, so the profile interval is the better guide.", p=beyond)
    if fit.procedure.local:
        yield say("This is the highest local maximum that was found. The likelihood may be unbounded elsewhere.")
    if fit.procedure.formulas:
        yield from mle(model).remarks
