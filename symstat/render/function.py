"""One derived result as the source of a Python function."""

import json
import re
import textwrap
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.domain import Range
from symstat.core.errors import SymstatError
from symstat.core.notation import hat
from symstat.core.printing import text
from symstat.core.statistics import OrderStatistics
from symstat.core.symbols import python_name, unused_name
from symstat.numerics.accurate import accurate
from symstat.numerics.membership import closed_support
from symstat.numerics.quadrature import agrees
from symstat.numerics.stable import stabilised
from symstat.render.source import ATOM, NotExportable, Source
from symstat.render.source_layout import docstring, wrapped
from symstat.results.derivation import Derivation
from symstat.results.numeric import arranged, expressions, mapped
from symstat.results.trials import trials
from symstat.results.views import board_of, statement
from symstat.theory.loglik import loglik
from symstat.theory.mle import mle, profile
from symstat.theory.quantile import Inverse

MODULES = ("integrate", "np", "optimize", "special", "stats")


def function_source(name: str, d: Derivation) -> str:
    """A function with the signature of the result's `numeric`."""
    if not expressions(d.value):
        raise NotExportable
    writer = _Writer(d)
    about = [d.title + "."]
    if len(said := "; ".join(text(line, board=board_of(d)) for line in statement(d))) < 400:
        about.append(said)
    if d.conditions:
        about.append(f"It holds for {text(d.conditions)}.")
    body = "\n".join(map(wrapped, writer.lines()))
    head = f'@np.errstate(all="ignore")\ndef {name}({writer.signature()}):'
    return f"{head}\n{docstring(about, '    ')}\n{textwrap.indent(body, '    ')}"


def _condition(r: Range) -> sp.Basic:
    parts = list(r.inequalities)
    if r.step is not None and not r.is_point:
        origin = r.low if not r.low.is_infinite and not (r.low.is_integer and r.step == 1) else 0
        parts.append(sp.Eq(sp.Mod((r.symbol - origin) / r.step, 1, evaluate=False), 0, evaluate=False))
    return _all(parts)


def _all(conditions: Iterable[sp.Basic], join: type = sp.And) -> sp.Basic:
    """Joined without evaluation, which would drop whatever the symbols' own assumptions imply."""
    parts = [c for c in conditions if not (c is sp.true and join is sp.And)]
    return sp.true if not parts else parts[0] if len(parts) == 1 else sp.Basic.__new__(join, *parts)


class _Writer:
    def __init__(self, d: Derivation) -> None:
        self.d, self.model = d, d.inputs.declaration
        if d.inputs.data and self.model is None:
            raise NotExportable
        model = self.model
        self.observed = (*model.variables, *model.covariates) if model and d.inputs.data else d.numeric.covariates
        others = (*model.params, model.size) if model and d.inputs.data else ()
        self.names: dict[sp.Symbol, str] = {}
        for s in dict.fromkeys((*d.inputs.symbols, *self.observed, *(s for s in others if s.is_Symbol))):
            self.names[s] = self._free(python_name(s))
        self.data, self.value = self._free(d.numeric.sample_name), self._free("value")
        self.code = Source(self.names, d.inputs.domain.covering(*self.names))

    def _free(self, wanted: str) -> str:
        plain = wanted if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", wanted) else "arg"
        return unused_name([plain, plain + "_"], [*self.names.values(), *MODULES, "abs", "int", "len"])

    def _unpacked(self, symbols: Sequence[sp.Symbol]) -> str:
        return f"({self.code(symbols[0])},)" if len(symbols) == 1 else self.code.listed(symbols)

    def signature(self) -> str:
        names = [self.data] * self.d.inputs.data + [self.names[s] for s in self.d.inputs.symbols]
        covariates = [self.names[z] for z in self.d.numeric.covariates]
        return ", ".join(names + ["*"] * bool(covariates) + covariates)

    def lines(self) -> Iterator[str]:
        d, code, symbols = self.d, self.code, self.d.inputs.symbols
        if symbols:
            yield f"{self._unpacked(symbols)} = _floats({code.listed(symbols)})"
        for r in (d.inputs.domain[s] for s in symbols):
            if (valid := _condition(r)) is not sp.true and valid.free_symbols <= set(symbols):
                yield f"_require({code(valid)}, {json.dumps(text(r), ensure_ascii=False)})"
        if d.inputs.data:
            yield from self._sample()
        elif self.observed:
            yield f"{self._unpacked(self.observed)} = _floats({code.listed(self.observed)})"
        conditions = [code(c, ATOM) for c in d.numeric.testable]
        if d.numeric.support_moves:
            conditions.append(self._possible({*symbols, *self.observed}))
        estimated = d.solver is not None and not isinstance(d.solver, Inverse)
        formula = self._formula((yield from self._estimates()) if estimated else d.numeric.layout)
        if not conditions:
            gives_array = isinstance(d.value, sp.Piecewise | sp.Integral | sp.Sum) or isinstance(d.solver, Inverse)
            yield f"return {formula}[()]" if gives_array else f"return {formula}"
            return
        yield f"{self.value} = {formula}"
        holds = " & ".join(conditions)
        own = formula.startswith("_array_of([") + formula.startswith("_array_of([[")  # the result's own axes
        holds = f"({holds})[...{', None' * own}]" if own else holds
        outside = code(sp.Float(d.outside))
        if d.numeric.testable and np.isfinite(d.outside):
            outside = f"np.where({' & '.join(conditions[: len(d.numeric.testable)])}, {outside}, np.nan)"
        yield f"return np.where({holds}, {self.value}, {outside})[()]"

    def _sample(self) -> Iterator[str]:
        assert self.model is not None
        model, code = self.model, self.code
        columns = f"np.ravel({self.data})" if len(model.variables) == 1 else f"*np.transpose({self.data})"
        given = ", ".join([columns, *(self.names[z] for z in model.covariates)])
        yield f"{self._unpacked(self.observed)} = _floats({given})"
        if model.size.is_Symbol:
            yield f"{code(model.size)} = np.float64(len({code(model.x)}))"
        else:
            yield f'_require(len({code(model.x)}) == {model.size}, "a sample of size {model.size}")'
        possible = self._possible({*model.known, *self.observed, model.size})
        checks = [f"np.isfinite({code(model.x)})", *[possible] * (code(sp.true) not in possible)]
        yield f'_require({" & ".join(checks)}, "finite data within the support")'

    def _possible(self, given: set[sp.Symbol]) -> str:
        assert self.model is not None
        regions = (_all(map(_condition, region)) for region in closed_support(self.model, given))
        return f"np.all({self.code(_all(regions, sp.Or))})"

    def _estimates(self) -> Generator[str, None, Any]:
        """Yield the lines that find the parameters of an implicit result, and return its formula in them."""
        d, model = self.d, self.model
        if model is None or not d.inputs.data or any(r.discrete for r in model.param_ranges):
            raise NotExportable
        if isinstance(d.value, dict) and any(e.is_Relational for e in expressions(d.value)):
            yield from self._maximum(model) if d.value == mle(model).value else self._equations(model)
            return arranged(d.numeric.keys)
        plain = {hat(p): p for p in model.params}
        layout = mapped(d.numeric.layout, lambda e: e.xreplace(plain))
        if not _is_plug_in(d, layout, model):
            raise NotExportable
        yield from self._maximum(model)
        for r in model.param_ranges if layout != d.numeric.layout else ():  # a large-sample formula, in hats
            for end in (end for end in r.inequalities if isinstance(end, sp.Ge | sp.Le)):
                inside = f"abs({self.code(end.lhs - end.rhs)}) > 1e-7"
                yield f'_require({inside}, "an estimate that is not on the boundary")'
        return layout

    def _formula(self, layout: Any) -> str:
        d, code = self.d, self.code
        if isinstance(d.solver, Inverse):
            x = d.solver.x
            inner = Source(self.names | {x: self._free("x")}, d.inputs.domain)
            tails = ", ".join(f"lambda {inner(x)}: {inner(stabilised(e))}" for e in (d.solver.cdf, d.solver.survival))
            return f"_invert({tails}, {code.listed([d.solver.u, d.solver.low, d.solver.high])})"
        if not all(isinstance(e, sp.Expr) for e in expressions(layout)):
            raise NotExportable
        formula = code(mapped(layout, stabilised))
        if not formula.startswith("["):
            return formula
        return f"{'np.hstack' if any(e.has(OrderStatistics) for e in expressions(layout)) else '_array_of'}({formula})"

    def _maximum(self, model: Declaration) -> Iterator[str]:
        """Lines that leave each parameter at its maximum likelihood estimate."""
        height = loglik(model)
        if height.status == "undecided":
            raise NotExportable
        return self._search(model, profile(model), "log_likelihood", height.value, -sp.oo, "_maximise")

    def _equations(self, model: Declaration) -> Iterator[str]:
        """Lines that solve a dict from each parameter to its equation, or to its formula in the others."""
        solved = {p: e for p, e in self.d.value.items() if not e.is_Relational}
        sides = [e.args for e in self.d.value.values() if e.is_Relational]
        return self._search(model, solved, "sides", sides, sp.nan, "_solve")

    def _search(
        self, model: Declaration, solved: dict[sp.Symbol, sp.Expr], name: str, goal: Any, outside: sp.Expr, helper: str
    ) -> Iterator[str]:
        """The goal as a function of the unsolved parameters, the helper's search for them, and then the others."""
        code, name = self.code, self._free(name)
        free = [p for p in model.params if p not in solved]
        known = [f"{code(p)} = {code(stabilised(e))}" for p, e in solved.items()]
        if free:
            inside = code(_all(map(_condition, model.param_ranges)))
            yield from ("", f"def {name}({code.listed(free)}):", *(f"    {line}" for line in known))
            yield f"    {self.value} = {code(mapped(goal, stabilised))}"
            yield from (f"    return np.where({inside}, {self.value}, {code(outside)})", "")
            yield f"{self._unpacked(free)} = {helper}({name}, {len(free)}, {code(model.x)})"
        yield from known


def _is_plug_in(d: Derivation, layout: Any, model: Declaration) -> bool:
    """Whether the result's solver gives its formula at the maximum likelihood estimate."""
    estimate = mle(model)
    formulas = expressions(layout)
    allowed = {*d.inputs.symbols, *model.params, model.size}
    if estimate.status not in ("closed", "implicit") or not all(
        isinstance(e, sp.Expr) and e.free_symbols <= allowed for e in formulas
    ):
        return False
    for trial in islice(trials(d.inputs, formulas, fewest=60), 8):
        try:
            found, expected = (each.numeric.at(trial.values, trial.sample) for each in (estimate, d))
        except SymstatError:  # this sample's likelihood has no maximum
            continue
        if np.isfinite(expected).all():
            at_estimate = trial.values | dict(zip(model.params, np.ravel(found), strict=True))
            plugged = accurate(layout, at_estimate, trial.sample)
            return np.shape(plugged) == expected.shape and agrees(plugged, expected)
    return False
