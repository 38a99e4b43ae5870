"""One step of an argument. Text, LaTeX, Markdown and JSON are views of it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from symstat.core.notation import Math

Status = Literal["closed", "implicit", "nonexistent", "undecided"]


@dataclass(frozen=True)
class Step:
    """A sentence, and the mathematics displayed after it.

    The sentence is our own wording, with `{name}` for each slot. A slot is inline mathematics or, if it is a `str`,
    text that stays text. `result` boxes the display; `detail` leaves the step out of brief notes;
    `random` writes the variables in capitals.
    """

    sentence: str
    math: tuple[Math, ...] = ()
    slots: Mapping[str, "Math | str"] = field(default_factory=dict)
    result: bool = False
    detail: bool = False
    random: bool = False


# A function puts off the work of wording until someone reads the steps.
Argument = Iterable[Step] | Callable[[], Iterable[Step]]


def say(
    sentence: str,
    /,
    *math: Math,
    result: bool = False,
    detail: bool = False,
    random: bool = False,
    **slots: "Math | str",
) -> Step:
    return Step(sentence, math, slots, result, detail, random)


def steps_of(argument: Argument) -> tuple[Step, ...]:
    return tuple(argument() if callable(argument) else argument)
