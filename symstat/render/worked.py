"""Results as blocks of a document, without repeating what the reader has just seen."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from typing import Any

from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.core.printing import PLAIN, Board
from symstat.core.printing.steps import sentence_pieces
from symstat.core.step import Step, say
from symstat.render.blocks import Block, Heading, Span, Worked
from symstat.render.prose import as_math, spans
from symstat.render.setting import setting
from symstat.results.derivation import Derivation
from symstat.results.glossary import GLOSSARY
from symstat.results.views import board_of, conclusion, full_steps, with_conditions

# Each derivation comes with the question that an exercise sheet asks for it. A string alone leads into the next.
Exercises = Iterator[tuple[str, Derivation] | str]
_NAMING = re.compile(r"Let|Write \{\w+\}[^.]*\.")
_PREAMBLE = 120  # opening words this long are an argument, and need not be read twice


def _content(step: Step) -> tuple:
    return step.sentence, step.math, step.slots


def _shown(blocks: Sequence[Block], model: Declaration | None) -> Iterator[Step]:
    """The steps that the current section has worked for this model."""
    for block in takewhile(lambda block: not (isinstance(block, Heading) and block.level == 1), reversed(blocks)):
        d = block.derivation if isinstance(block, Worked) and block.question else None
        if isinstance(block, Worked) and d is not None and d.inputs.declaration in (model, None):
            yield from block.steps
            # It may have been shown with its conditions added, and be met again without them.
            yield from (step for step in d.steps if step.result)


def _is_an_aside(step: Step, is_last: bool) -> bool:
    """A definition or a closing remark, on which no later step leans."""
    return step in GLOSSARY or (is_last and step.detail and not step.math)


def _unrepeated(steps: Sequence[Step], shown: list[tuple]) -> tuple[Step, ...]:
    """A repeated stretch goes if it has a display. One of words alone is a reason, which the next step needs."""
    kept: list[Step] = []
    done = 0
    steps = [step for step in steps if not (_is_an_aside(step, step is steps[-1]) and _content(step) in shown)]
    for is_repeated, group in groupby(steps, lambda step: _content(step) in shown):
        run = list(group)
        done += len(run)
        if not is_repeated:
            kept += run
        elif not any(step.math for step in run):
            is_last = done == len(steps)
            if kept and len(run) > 1 and not is_last and steps[done].math:
                kept.append(say("Proceed as before."))
            elif kept or is_last or sum(len(step.sentence) for step in run) < _PREAMBLE:
                kept += run
    return tuple(kept)


def _opens_with(d: Derivation | None, step: Step) -> bool:
    return d is not None and d.steps[:1] == (step,)


def _is_redefined(opening: Step, before: Sequence[Block]) -> bool:
    """Whether `Write W = ...` was last said of something else, and so must be said again."""
    earlier = (block.derivation for block in reversed(before) if isinstance(block, Worked))
    alike = (step for d in earlier if d is not None for step in d.steps[:1] if step.sentence == opening.sentence)
    return opening.sentence.startswith(("Let", "Write")) and _content(next(alike, opening)) != _content(opening)


def _premise(item: Any) -> Step | None:
    """`Write W = ...` or `Let A = ...`, where the steps open by naming what they are about."""
    return next((step for step in item.steps[:1] if _NAMING.fullmatch(step.sentence)), None)


def _in_a_line(step: Step, board: Board) -> tuple[Span, ...]:
    pieces = [*sentence_pieces(step), *([" ", step.math, "."] if step.math else []), " "]
    return tuple(Span("value", piece, board, step.random) for piece in pieces if piece != "")


def _question(item: Any) -> tuple[Span, ...]:
    """The title alone may not say what is asked: `Probability` of which event?"""
    if isinstance(getattr(item, "value", None), bool):
        return (Span("words", f"{item.title}: decide, with reasons."),)
    if isinstance(item, Derivation) and item.label is not None:
        return Span("words", f"{item.title}: find "), Span("value", item.label, board_of(item)), Span("words", ".")
    return (Span("words", f"{item.title}: derive it."),)


def worked(
    item: Any, before: Sequence[Block], question: str | None, brief: bool, recalling: Sequence[Derivation]
) -> Worked:
    """A model, a derivation, or anything else that has a title and steps."""
    model = getattr(item, "declaration", item) if hasattr(item, "report") else item
    if isinstance(model, Declaration):
        return Worked(setting(model), Board.of(model))
    if not hasattr(item, "steps"):
        raise SymstatError(f"a document cannot add a {type(item).__name__}: use prose(), result(), table() or figure()")
    board = board_of(item) if isinstance(item, Derivation) else PLAIN
    premise = _premise(item) if question is None else None
    asked = _question(item) if question is None else spans(question, {})
    asked = (*_in_a_line(premise, board), *asked) if premise else asked
    if not isinstance(item, Derivation):
        return Worked(tuple(step for step in item.steps if not (brief and step.detail)), board, asked, premise=premise)
    steps = full_steps(item, brief)
    if before and isinstance(before[-1], Worked) and len(steps) > 1 and _opens_with(before[-1].derivation, steps[0]):
        steps = steps[1:]
    recalled = [_content(step) for d in recalling for step in d.steps]
    fresh = [step for step in steps if _content(step) not in recalled]
    shown = [_content(step) for step in _shown(before, item.inputs.declaration)]
    kept = _unrepeated(fresh, shown) or steps
    if fresh and fresh[0] is steps[0] and kept[0] is not steps[0] and _is_redefined(steps[0], before):
        kept = (steps[0], *kept)
    return Worked(kept, board, asked, item, premise)


def outcome(results: Sequence[Any]) -> Worked:
    """Results side by side, with their conditions. One that has no formula gives its reason instead."""
    derivations = [r for r in results if isinstance(r, Derivation)]
    board = board_of(derivations[0]) if derivations else PLAIN
    stated = [conclusion(r) if isinstance(r, Derivation) else say("", as_math(r)) for r in results]
    maths = [math for step in stated if step for math in step.math]
    conditions = tuple(dict.fromkeys(c for d in derivations for c in d.conditions))
    random = any(step and step.random for step in stated)
    steps = with_conditions([say("", *maths, result=True, random=random)], conditions, random) if maths else []
    steps = [replace(step, result=False) for step in steps]
    steps += [step for r, line in zip(results, stated, strict=True) if not line for step in full_steps(r, brief=True)]
    return Worked(tuple(steps), board, None, derivations[0] if len(results) == len(derivations) == 1 else None)
