"""A derivation as text, LaTeX, Markdown and JSON."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.core.domain import Range
from symstat.core.notation import Chain, Math, Notation, Table, chain, equal, hat
from symstat.core.printing import Board, text
from symstat.core.printing.escaping import escape_markdown
from symstat.core.printing.steps import math_json, sentence, steps_json, steps_latex, steps_markdown, steps_text
from symstat.core.statistics import SampleMax, SampleMin
from symstat.core.step import Step, say
from symstat.results.derivation import Derivation
from symstat.results.glossary import with_glossary

_SHORT = 40  # characters of conditions that fit beside a result


def board_of(d: Derivation) -> Board:
    return Board.of(d.inputs.declaration)


def _ends(math: Math) -> Math:
    """a = b = c as a = c."""
    if isinstance(math, Chain) and set(math.relations) == {"="}:
        return equal(math.terms[0], math.terms[-1])
    return math


def _boxed(d: Derivation) -> list[Step]:
    return [step for step in reversed(d.steps) if step.result]


def _is_about(side: Math, key: Any) -> bool:
    """Whether it is the parameter, or notation round it alone, such as a hat or a standard error."""
    if isinstance(side, Notation) and len(side.parts) == 1:
        return _is_about(side.parts[0], key)
    return _is_about(side[0], key) if isinstance(side, tuple) and len(side) == 1 else bool(side == key)


def _entry(d: Derivation, key: Any, value: Math) -> Math:
    """A dict may hold estimators, standard errors or intervals: the boxed steps say which."""
    if isinstance(value, sp.Eq):
        return value
    for math in (math for step in _boxed(d) for math in step.math):
        if isinstance(math, Chain) and math.relations and _is_about(math.terms[0], key):
            return chain(math.terms[0], math.relations[0], value)
    is_labelled = isinstance(d.label, tuple) and hat(key) in d.label
    return equal(hat(key) if is_labelled or (d.inputs.data and isinstance(key, sp.Symbol)) else key, value)


def statement(d: Derivation) -> tuple[Math, ...]:
    """The value as equations, such as E[X] = α/λ. Empty for a yes, a no, or no value."""
    if d.value is None or isinstance(d.value, bool):
        return ()
    if isinstance(d.value, dict):
        return tuple(_entry(d, key, value) for key, value in d.value.items())
    return (d.value if d.label is None else equal(d.label, d.value),)


def conclusion(d: Derivation) -> Step | None:
    """The result as the argument ends on it, without the working."""
    if not (stated := statement(d)):
        return None
    # The boxed estimators may hold abbreviations that only the argument defines.
    for step in () if isinstance(d.value, dict) and d.status == "closed" else _boxed(d):
        if maths := [_ends(math) for math in step.math if not _mentions(d.conditions, math)]:
            return say("", *maths, result=True, random=step.random)
    return say("", *stated, result=True, random=d.inputs.data)


def _mentions(math: Any, condition: Any) -> bool:
    if isinstance(math, Range):
        return condition in math.inequalities or (math.discrete and condition == sp.Eq(sp.Mod(math.symbol, 1), 0))
    return any(_mentions(m, condition) for m in math) if isinstance(math, tuple) else bool(math == condition)


def _says_not_all_equal(condition: sp.Basic) -> bool:
    if not isinstance(condition, sp.Lt | sp.Gt):
        return False
    low, high = condition.lts, condition.gts
    return isinstance(low, SampleMin) and low.term.is_Symbol and high == SampleMax(low.term)


def qualified(math: Math, d: Derivation) -> Math:
    """A result for the middle of a sentence, with the conditions that a reader would not take for granted."""
    conditions = tuple(c for c in d.conditions if c != sp.true and not _says_not_all_equal(c))
    return Notation(r"#0\text{ (if }#1\text{)}", "#0 (if #1)", math, conditions) if conditions else math


def with_conditions(steps: Sequence[Step], conditions: Sequence[sp.Basic], random: bool) -> list[Step]:
    """Each condition that the steps have not stated goes beside their one result, or else in a sentence."""
    said = tuple(math for step in steps for math in (*step.math, *step.slots.values()))
    unsaid = [c for c in conditions if c != sp.true and not _mentions(said, c)]
    rest = tuple(c for c in unsaid if not _says_not_all_equal(c))
    results = [step for step in steps if step.result and step.math and not isinstance(step.math[-1], Table)]
    if rest and len(results) == 1 and len(text(rest)) <= _SHORT:
        proviso = Notation(r"\text{if }#0", "if #0", rest)
        steps = [replace(step, math=(*step.math, proviso)) if step is results[0] else step for step in steps]
    elif rest:
        steps = [*steps, say("The result holds when {rest}.", rest=rest, random=random)]
    varied = [c.lts.term for c in unsaid if _says_not_all_equal(c)]
    return [*steps, *(say("This holds unless all the values of {x} are equal.", x=x, random=True) for x in varied)]


def full_steps(d: Derivation, brief: bool = False) -> tuple[Step, ...]:
    """All that a reader is told: the argument, its conditions, its special functions, and the notes."""
    steps = [step for step in d.steps if not (brief and step.detail)]
    if not steps and (result := conclusion(d)):
        steps.append(result)
    steps = with_conditions(steps, d.conditions, d.inputs.data)
    if d.status == "undecided":
        steps.append(say("So the question is left undecided."))
    return (*with_glossary(steps), *d.remarks)


def as_text(d: Derivation) -> str:
    return f"{d.title}\n{steps_text(full_steps(d), board_of(d))}"


def as_latex(d: Derivation) -> str:
    """The worked steps, for a document that loads amsmath and amssymb."""
    return steps_latex(full_steps(d), board_of(d))


def as_markdown(d: Derivation) -> str:
    return f"**{escape_markdown(d.title)}**\n\n{steps_markdown(full_steps(d), board_of(d))}"


def _value_json(value: Any, board: Board) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, dict):
        return {str(key): _value_json(part, board) for key, part in value.items()}
    if isinstance(value, tuple):
        return [_value_json(part, board) for part in value]
    return math_json(value, board) | {"sympy": str(value)}


def as_json(d: Derivation) -> dict[str, Any]:
    """Plain data, ready for `json.dumps`."""
    board = board_of(d)
    return {
        "title": d.title,
        "status": d.status,
        "value": _value_json(d.value, board),
        "conditions": [_value_json(condition, board) for condition in d.conditions],
        "notes": [sentence(remark, board) for remark in d.remarks],
        "steps": steps_json(d.steps, board),
    }
