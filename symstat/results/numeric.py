"""A result as a NumPy function."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.errors import DataError, SymstatError
from symstat.core.statistics import OrderStatistics, SampleStatistic
from symstat.core.symbols import python_name, unused_name
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample, as_design, as_sample
from symstat.numerics.evaluate import along_sample, evaluate
from symstat.numerics.membership import in_range, in_support
from symstat.results.inputs import Inputs

Given = dict[sp.Symbol, np.ndarray]


def arranged(value: Any) -> Any:
    """A value as its numbers are laid out: a dict's in order, and a single target on its own."""
    if isinstance(value, Mapping):
        value = tuple(value.values())
    alone = isinstance(value, tuple | list) and len(value) == 1 and not isinstance(value[0], tuple | list)
    return value[0] if alone else value


def expressions(value: Any) -> list[sp.Basic]:
    """Every SymPy expression in a value."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, tuple | list | sp.Tuple | sp.MatrixBase):
        return [e for part in value for e in expressions(part)]
    return [value] if isinstance(value, sp.Basic) else []


def mapped(value: Any, change: Callable[[sp.Basic], sp.Basic]) -> Any:
    """The value with each of its expressions changed."""
    if isinstance(value, dict):
        return {key: mapped(part, change) for key, part in value.items()}
    if isinstance(value, tuple | list | sp.Tuple):
        return tuple(mapped(part, change) for part in value)
    if isinstance(value, sp.MatrixBase):
        return value.applyfunc(change)
    return change(value) if isinstance(value, sp.Basic) else value


@dataclass(frozen=True, eq=False, repr=False)
class Numeric:
    """Takes the sample first, if the result depends on one, then values by name. Arrays broadcast."""

    title: str
    value: Any
    inputs: Inputs
    conditions: tuple[sp.Basic, ...] = ()
    solver: Callable[..., Any] | None = None
    outside: float = math.nan

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        values, sample = self.bind(args, keywords)
        if self.needs_sample and sample is None:
            what = "the sample, as its first argument" if self.inputs.data else "the values of each covariate"
            raise SymstatError(f"{self!r} needs {what}")
        if missing := [python_name(s) for s in self.needed if s not in values]:
            raise SymstatError(f"{self!r} needs a value for {', '.join(missing)}")
        result = self.at(values, sample)
        return result.item() if result.ndim == 0 else result

    def __repr__(self) -> str:
        return f"numeric{self.__signature__}"

    @cached_property
    def __signature__(self) -> inspect.Signature:
        entry = inspect.Parameter
        entries = [entry(self.sample_name, entry.POSITIONAL_OR_KEYWORD)] if self.inputs.data else []
        entries += [entry(python_name(s), entry.POSITIONAL_OR_KEYWORD) for s in self.inputs.symbols]
        entries += [entry(python_name(z), entry.KEYWORD_ONLY, default=None) for z in self.covariates]
        return inspect.Signature(entries)

    @cached_property
    def sample_name(self) -> str:
        return unused_name(("data", "sample"), self._by_name)

    @cached_property
    def covariates(self) -> tuple[sp.Symbol, ...]:
        """Those that have a value for each observation."""
        model = self.inputs.declaration
        return model.covariates if model and self.needs_sample else ()

    @cached_property
    def needs_sample(self) -> bool:
        """A bound needs no data, but it may sum over the covariates."""
        return self.inputs.data or any(e.has(SampleStatistic) for e in expressions((self.value, self.conditions)))

    @cached_property
    def keys(self) -> tuple[Any, ...]:
        """The names of the parts of a dict: parameters come in declared order."""
        if not isinstance(self.value, Mapping):
            return ()
        params = self.inputs.declaration.params if self.inputs.declaration else ()
        return tuple(p for p in params if p in self.value) if self.value.keys() <= set(params) else tuple(self.value)

    @cached_property
    def layout(self) -> Any:
        return arranged([self.value[key] for key in self.keys] if self.keys else self.value)

    @cached_property
    def support_moves(self) -> set[sp.Symbol]:
        """The parameters, among the arguments, on which it depends whether the sample is possible."""
        model = self.inputs.declaration
        if not (model and self.inputs.data):
            return set()
        ends = {s for piece in model.pieces for r in piece.region for s in r.depends_on}
        return ends & set(model.params) & set(self.inputs.symbols)

    @cached_property
    def testable(self) -> tuple[sp.Basic, ...]:
        """The conditions that a call can test. An estimator is computed without the parameters that it must meet."""
        model = self.inputs.declaration
        unknown = set(model.params) - set(self.inputs.symbols) if model and self.inputs.data else set()
        return tuple(c for c in self.conditions if not unknown & c.free_symbols)

    @cached_property
    def needed(self) -> tuple[sp.Symbol, ...]:
        used = {s for e in expressions((self.value, self.testable)) for s in e.free_symbols} | self.support_moves
        # A yes or no has no arguments of its own, yet may hold only for some n.
        others = self.inputs.domain.symbols if isinstance(self.value, bool) and not self.inputs.data else ()
        return tuple(s for s in dict.fromkeys((*self.inputs.symbols, *others)) if s in used or self.solver)

    @cached_property
    def _by_name(self) -> dict[str, sp.Symbol]:
        symbols = (*self.inputs.domain.symbols, *self.inputs.symbols)
        return {name: s for s in symbols for name in (s.name, python_name(s))}

    def bind(self, args: tuple[Any, ...], keywords: Mapping[str, Any]) -> tuple[Given, Sample | None]:
        """A caller's arguments as checked values and a checked sample. Any may be left out."""
        given = self.named(args, keywords)
        data = given.pop(self.sample_name, None)
        weights = given.pop("weights", None)
        columns = {z.name: given.pop(z) for z in self.covariates if z in given}
        values = {s: _numbers(s, v) for s, v in given.items()}
        try:
            np.broadcast_shapes(*(v.shape for v in values.values()))
        except ValueError:
            shapes = ", ".join(f"{s.name} has shape {v.shape}" for s, v in values.items() if v.ndim)
            raise SymstatError(f"the arrays do not broadcast together: {shapes}") from None
        for s in values:
            self._validate(s, values)
        wanted = data is not None or (columns and not self.inputs.data)
        return values, self._sample(data, columns, weights, values) if wanted else None

    def named(self, args: tuple[Any, ...], keywords: Mapping[str, Any]) -> dict[Any, Any]:
        """Each argument under its symbol; the sample and its weights under their names."""
        places: list[Any] = [self.sample_name] * self.inputs.data + list(self.inputs.symbols)
        if len(args) > len(places):
            raise SymstatError(f"{self!r} takes at most {len(places)} arguments, and was given {len(args)}")
        given = dict(zip(places, args, strict=False))
        for name, value in keywords.items():
            if name not in self._by_name and not (self.inputs.data and name in (self.sample_name, "weights")):
                raise SymstatError(f"{self!r} has no argument {name!r}")
            if given.get(key := self._by_name.get(name, name)) is not None:
                raise SymstatError(f"{self!r} was given {name} twice")
            given[key] = value
        return {key: value for key, value in given.items() if value is not None}

    def _validate(self, s: sp.Symbol, values: Given) -> None:
        r, value = self.inputs.domain[s], values[s]
        declared = s in self.inputs.domain
        if not (declared or r.inequalities or r.discrete):
            return
        valid = in_range(r, values) & np.isfinite(value) if declared else in_range(r, values) | np.isnan(value)
        if not valid.all():
            from symstat.core.printing import text

            bad = np.broadcast_to(value, valid.shape)[~valid][0]
            raise SymstatError(f"{s.name} = {bad:.15g} is outside its range, {text(r)}")

    def _sample(self, data: Any, columns: dict[str, Any], weights: Any, values: Given) -> Sample:
        model = self.inputs.declaration
        if model is None:
            raise SymstatError(f"{self.title} belongs to no model that could read a sample")
        named = {s.name: v for s, v in values.items()} | columns
        sample = as_design(model, named) if data is None else as_sample(model, data, named, weights)
        expected = values.get(model.size) if model.size.is_Symbol else float(model.size)
        if expected is not None and np.any(expected != sample.size):
            raise DataError(f"the sample size is {np.ravel(expected)[0]:g}, but {sample.size:g} values were given")
        if model.size.is_Symbol:
            values[model.size] = np.asarray(sample.size)
        return sample

    def at(self, values: Given, sample: Sample | None) -> np.ndarray:
        """The numbers, at values and a sample that are known to be valid."""
        shape = np.broadcast_shapes(*(np.shape(v) for v in values.values()), sample.shape[:-1] if sample else ())
        holds = self.holds(values, sample)
        if self.solver is None:
            result = np.asarray(accurate(self._formula, values, sample, wanted=holds))
            own = self._own_shape(result)
        elif getattr(self.solver, "vectorised", False):
            result = np.asarray(self.solver(values, sample))
            own = result.shape[len(shape) :]
        else:
            result = self._solved(self.solver, values, sample, np.broadcast_to(holds, shape))
            own = result.shape[len(shape) :]
        if not holds.all():
            met = self._meets_conditions(values, sample) if math.isfinite(self.outside) else True
            outside = np.broadcast_to(np.where(met, self.outside, np.nan), holds.shape)
            spread = holds.shape + (1,) * len(own)
            result = np.where(holds.reshape(spread), result, outside.reshape(spread))
        aliased = any(np.may_share_memory(result, v) for v in values.values())
        return result if result.shape == shape + own and not aliased else np.broadcast_to(result, shape + own).copy()

    def _meets_conditions(self, values: Given, sample: Sample | None) -> Any:
        return reduce(np.logical_and, (evaluate(c, values, sample) for c in self.testable), np.True_)

    def holds(self, values: Given, sample: Sample | None) -> np.ndarray:
        """Where the conditions are met, and the sample is possible."""
        holds = self._meets_conditions(values, sample)
        if self.support_moves and sample is not None and self.inputs.declaration is not None:
            inside = in_support(
                self.inputs.declaration, {s: along_sample(v) for s, v in values.items()} | {**sample.columns}
            )
            holds = holds & (inside if sample.weights is None else inside | (sample.weights == 0)).all(axis=-1)
        return np.asarray(holds)

    @cached_property
    def _formula(self) -> Any:
        if not (expressions(self.layout) or isinstance(self.layout, bool | int | float | tuple)):
            raise SymstatError(f"{self.title} is not a number, so it has no numerical value")
        return self.layout

    def _own_shape(self, result: np.ndarray) -> tuple[int, ...]:
        if any(e.has(OrderStatistics) for e in expressions(self.layout)):
            return result.shape[-1:]
        return _shape_of(self.layout)

    def _solved(self, solver: Callable[..., Any], values: Given, sample: Sample | None, holds: Any) -> np.ndarray:
        solved = {}
        for index in map(tuple, np.argwhere(holds)):
            point = {s: float(np.broadcast_to(v, holds.shape)[index]) for s, v in values.items()}
            answer = np.asarray(arranged(solver(point, sample and sample.replicate(holds.shape, index))), dtype=float)
            solved[index] = answer.reshape(()) if answer.size == 1 and not _shape_of(self.layout) else answer
        result = np.full(holds.shape + next((a.shape for a in solved.values()), _shape_of(self.layout)), np.nan)
        for index, answer in solved.items():
            result[index] = answer
        return result


def _shape_of(value: Any) -> tuple[int, ...]:
    if isinstance(value, sp.MatrixBase):
        return value.shape
    return (len(value), *(_shape_of(value[0]) if value else ())) if isinstance(value, tuple | list | sp.Tuple) else ()


def _numbers(symbol: sp.Symbol, value: Any) -> np.ndarray:
    try:
        if not np.iscomplexobj(value):
            return np.asarray(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        pass
    raise SymstatError(f"{symbol.name} must be a real number, or an array of them")
