"""What results on data share: they print in a terminal, Jupyter, LaTeX and JSON, and go into a Document."""

import json
import math
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.notation import Math, Notation
from symstat.core.printing.escaping import escape_markdown
from symstat.core.printing.steps import steps_latex, steps_markdown, steps_text
from symstat.core.step import Step


class Shown:
    """A subclass gives a `title`, an `argument` and `to_dict`."""

    title: str

    def argument(self) -> Iterable[Step]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(self.argument())

    def __repr__(self) -> str:
        return f"{self.title}\n{steps_text(self.steps)}"

    def latex(self) -> str:
        return steps_latex(self.steps)

    def markdown(self) -> str:
        return f"**{escape_markdown(self.title)}**\n\n{steps_markdown(self.steps)}"

    _repr_markdown_ = markdown

    def json(self) -> str:
        return as_json_text(self.to_dict())


def as_json_text(data: Any) -> str:
    """Strict JSON: a number that is missing or infinite is null, and a fraction is text."""
    return json.dumps(_plain(data), indent=2, ensure_ascii=False, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, Fraction):
        return str(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def cell(value: float | Fraction, digits: int = 6) -> "Math | str":
    """A number for a table, which is blank where there is none."""
    if isinstance(value, Fraction):
        return sp.Rational(value)
    if math.isinf(value):
        return sp.S(value)
    return "" if math.isnan(value) else f"{value + 0.0:.{digits}g}"


def p_cell(p: float) -> "Math | str":
    """A p-value that has underflowed is not zero."""
    return "< 1e-300" if p < 1e-300 else cell(p, 3)


def figure(number: "Math | str") -> Math:
    """A cell, for the middle of a sentence."""
    if not isinstance(number, str):
        return number
    return Notation(re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", number), number)
