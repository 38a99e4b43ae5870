"""A derivation as a worked numerical example."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.domain import Domain
from symstat.core.errors import SymstatError
from symstat.core.notation import Chain, Math, chain, equal
from symstat.core.printing import text
from symstat.core.statistics import OrderStatistics, statistics_in
from symstat.core.step import Step, say
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.results.numeric import Given, Numeric, expressions, mapped
from symstat.results.substitution import Substitution, as_number, same_number
from symstat.results.views import statement

# A limit or a law is a statement about every n or every sample, so numbers do not go into it.
_POINTWISE = {"=", "<", "<=", ">", ">=", "!=", "approx", "=>", "<=>"}


def worked_example(d: Derivation, data: Any, keywords: Mapping[str, Any]) -> Derivation:
    if d.status == "undecided":
        return d
    if data is not None and not d.inputs.data:
        raise SymstatError(f"{d.title} does not depend on a sample: give its values by name")
    args = () if data is None else (data,)
    values, sample = d.numeric.bind(args, keywords)
    if any(v.ndim for v in values.values()) or (sample is not None and len(sample.shape) > 1):
        raise SymstatError("a worked example takes one sample and one number for each name; `numeric` takes arrays")
    size = d.inputs.declaration.size if d.inputs.declaration and sample is not None else None
    values = {s: v for s, v in values.items() if s in (*d.inputs.symbols, *d.numeric.needed, size)}
    typed = d.numeric.named(args, keywords)
    put = Substitution({s: as_number(typed.get(s, v)) for s, v in values.items()}, sample)

    complete = set(d.numeric.needed) <= values.keys() and (sample is not None or not d.numeric.needs_sample)
    failed = [c for c in d.conditions if put.settles(c) and not evaluate(c, values, sample)]
    if failed and not np.isinf(d.outside):
        raise SymstatError(f"{d.title} holds only for {text(tuple(failed))}, which is not so here")
    if failed or (complete and not d.numeric.holds(values, sample)):
        value = mapped(d.value, lambda _: sp.Float(d.outside))
    elif complete and d.solver is not None:
        value = _shaped(d, d.numeric.at(values, sample))
    else:
        value = mapped(d.value, put)

    inputs = replace(
        d.inputs,
        symbols=tuple(s for s in d.inputs.symbols if s not in values),
        data=d.inputs.data and sample is None,
        domain=Domain.of(r.substitute(put.numbers) for r in d.inputs.domain if r.symbol not in values),
        names={name: e.xreplace(put.numbers) for name, e in d.inputs.names.items()},
    )
    conditions = tuple(put.symbolically(c) for c in d.conditions if not put.settles(c))
    solver = _Fixed(d.numeric, values, sample) if not complete and (d.solver or d.inputs.data) else None
    example = replace(d, value=value, inputs=inputs, conditions=conditions, solver=solver, objective=None)
    return replace(example, argument=partial(_steps, d, example, put))


@dataclass(frozen=True)
class _Fixed:
    """A function with some of its arguments already given."""

    numeric: Numeric
    values: Given
    sample: Sample | None
    vectorised = True

    def __call__(self, values: Given, sample: Sample | None) -> Any:
        return self.numeric.at(self.values | values, sample or self.sample)


def _shaped(d: Derivation, solved: np.ndarray) -> Any:
    """A solver's numbers, laid out as the value is."""
    numbers = list(map(as_number, solved.ravel()))
    value = {key: d.value[key] for key in d.numeric.keys} or d.value
    if len(expressions(value)) != len(numbers):
        return numbers[0] if len(numbers) == 1 else tuple(numbers)
    remaining = iter(numbers)
    if isinstance(value, sp.MatrixBase):
        return sp.ImmutableMatrix(*value.shape, numbers)
    return mapped(value, lambda _: next(remaining))


def _steps(d: Derivation, example: Derivation, put: Substitution) -> Iterator[Step]:
    if put.sample is None and put.numbers:
        yield say("Take {values}.", values=tuple(equal(s, v) for s, v in put.numbers.items()))
    elif put.sample is not None:
        shown = expressions(d.value) + [e for step in d.steps if step.result for e in _terms(step.math)]
        found = dict.fromkeys(s for e in shown for s in statistics_in(e) if put.settles(s))
        given = [*put.numbers.items(), *((s, put(s)) for s in found if not isinstance(s, OrderStatistics))]
        yield say("For this sample,", *(equal(*pair) for pair in given)) if given else say("Take this sample.")
    # The steps of a CDF speak of x on one stretch of the support, where this x need not be.
    variables = {v.name for v in d.inputs.declaration.variables} if d.inputs.declaration else set()
    numbers = {s: v for s, v in put.numbers.items() if s.name not in variables}
    conclusion = statement(replace(d, value=example.value)) if d.status != "nonexistent" else ()
    for step in d.steps:
        into = Substitution(numbers, put.sample if step.result or not step.random else None)
        if step.result and conclusion and d.solver is None:
            yield replace(step, result=False)
        else:
            yield replace(step, math=tuple(_worked(m, into) for m in step.math), result=step.result and not conclusion)
    if conclusion:
        sentence = "Solved numerically," if d.solver and not example.solver else "With these values,"
        yield say(sentence, *map(_with_decimal, conclusion), result=True)


def _terms(math: Any) -> list[sp.Basic]:
    parts = math.terms if isinstance(math, Chain) else math
    return [e for part in parts for e in _terms(part)] if isinstance(parts, tuple) else expressions(parts)


def _worked(math: Math, put: Substitution) -> Math:
    """The same display, with one more equality after each formula that the numbers change."""
    if isinstance(math, sp.Eq):
        math = Chain(math.args, ("=",))
    elif isinstance(math, sp.Expr | sp.MatrixBase):
        math = Chain((math,), ())
    if not (isinstance(math, Chain) and _POINTWISE.issuperset(math.relations)):
        return math
    items: list[Any] = []
    run: list[Math] = []
    for term, relation in zip(math.terms, (*math.relations, ""), strict=True):
        run.append(term)
        if relation != "=":
            items += [item for equated in _worked_run(run, put) for item in (equated, "=")]
            items[-1], run = relation, []
    return chain(*items[:-1]) if len(items) > 2 else items[0]


def _worked_run(terms: list[Math], put: Substitution) -> list[Math]:
    """Terms that are all equal, and the numerical form of the last one that changes."""
    for i in reversed(range(len(terms))):
        if not isinstance(terms[i], sp.Expr | sp.MatrixBase) or (worked := mapped(terms[i], put)) == terms[i]:
            continue
        undefined = any(e.has(sp.nan, sp.zoo) for e in expressions(worked))
        numbers = [term for term in terms if isinstance(term, sp.Expr) and term.is_number]
        # Beside a number it would repeat that number, or else this is an equation that these values do not solve.
        if undefined or worked in terms or (numbers and isinstance(worked, sp.Expr) and worked.is_number):
            break
        return [*terms[: i + 1], worked, *terms[i + 1 :]]
    return terms


def _with_decimal(math: Math) -> Math:
    exact = math.terms[-1] if isinstance(math, Chain) else math
    exact = exact[0] if isinstance(exact, sp.MatrixBase) and exact.shape == (1, 1) else exact
    if not (isinstance(exact, sp.Expr) and exact.is_number) or (exact.is_Number and getattr(exact, "q", 1) == 1):
        return math
    decimal = sp.Float(float(evaluate(exact)))
    relation = "=" if same_number(float(f"{decimal:.6g}"), exact) else "approx"
    terms, relations = (math.terms, math.relations) if isinstance(math, Chain) else ((math,), ())
    return Chain((*terms, decimal), (*relations, relation))
