"""How exported source is laid out: docstrings, and lines that are too long."""

import re
import textwrap
from collections.abc import Iterable
from itertools import accumulate, pairwise

_WIDTH = 110
_BREAK = re.compile(r"(?<=,) | (?=[-+*/&|] )")
_LOOSEST_FIRST = (",", "|", "&", "+-", "*/")


def docstring(paragraphs: Iterable[str], indent: str) -> str:
    """Any text as a docstring that it cannot break out of."""
    plain = ("".join(c if c.isprintable() else " " for c in paragraph) for paragraph in paragraphs)
    filled = "\n\n".join(textwrap.fill(paragraph, _WIDTH - 10) for paragraph in plain)
    escaped = filled.replace("\\", "\\\\").replace('"', '\\"')
    return textwrap.indent(f'"""{escaped}' + "\n" * ("\n" in escaped) + '"""', indent)


def wrapped(line: str) -> str:
    """A long assignment or return goes in brackets, over several lines."""
    found = re.fullmatch(r"(\s*)(return |[\w, ]+ = )(.*)", line)
    if len(line) <= _WIDTH or not found:
        return line
    indent, start, formula = found.groups()
    return "\n".join([f"{indent}{start}(", *(f"{indent}    {part}" for part in _broken(formula)), f"{indent})"])


def _broken(formula: str) -> list[str]:
    """Broken in the fewest brackets, and there at the operator that binds least."""
    depths = list(accumulate((c in "([") - (c in ")]") for c in formula))

    def rank(at: int) -> tuple[int, int]:
        mark = "," if formula[at - 1] == "," else formula[at + 1]
        return depths[at], next(i for i, marks in enumerate(_LOOSEST_FIRST) if mark in marks)

    places = [found.start() for found in _BREAK.finditer(formula) if found.start() > 0]
    if len(formula) <= _WIDTH - 12 or not places:
        return [formula]
    best = min(map(rank, places))
    cuts = [-1, *(at for at in places if rank(at) == best), len(formula)]
    lines: list[str] = []
    for part in (formula[a + 1 : b] for a, b in pairwise(cuts)):
        if lines and len(lines[-1]) + len(part) < _WIDTH - 12 and not lines[-1].startswith(" "):
            lines[-1] += " " + part
        else:
            first, *rest = _broken(part)
            lines += [first, *("    " + line for line in rest)]
    return lines
