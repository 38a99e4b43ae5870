"""The left sides that people put before a formula, as in `λ̂ = 1/x̄`, `F(x) = x^2` or `Y = log(X)`."""

import re

from symstat.language.functions import BRACKETLESS

_MARKS = re.compile(r"[(\[{]|[)\]}]|[,;]|(?<![<>=!])=(?![<>=])")
_ESTIMATE = re.compile(
    r"\\(?:wide)?(?:hat|tilde)|[\u0302\u0303$]|[_^-]?hat|[_^]?(?:\{\\\w+)?\{?(?:MLE?|MOM|MME?|mle|mom)\b(?:\}\}?)?"
)
_QUANTITY = re.compile(r"(?P<name>[\w\\{}]+) ?(?:\\left)?(?:\([^()]*(?:\([^()]*\)[^()]*)*\)|\[[^\[\]]*\])?")


def labelled(text: str) -> list[tuple[str, str]]:
    """Each left side, without its hat, and the formula after it. Empty unless the text starts with one."""
    cuts: list[tuple[int, int]] = []
    depth = start = 0
    for mark in _MARKS.finditer(text):
        sign = mark.group()
        depth += (sign in "([{") - (sign in ")]}")
        if depth == 0 and sign in ",;":
            start = mark.end()
        elif depth == 0 and sign == "=":
            if cuts and cuts[-1][0] == start:
                return []
            cuts.append((start, mark.start()))
    if not cuts or cuts[0][0]:
        return []
    ends = [*(start - 1 for start, _ in cuts[1:]), len(text)]
    return [
        (_ESTIMATE.sub("", text[start:equals]).strip(), text[equals + 1 : end].strip())
        for (start, equals), end in zip(cuts, ends, strict=True)
    ]


def names_a_quantity(label: str) -> bool:
    """Whether it is like `T`, `F(x)` or `E[X]`, which say nothing of the formula, as `1/T` and `log(T)` would."""
    found = _QUANTITY.fullmatch(label)
    name = found["name"].lstrip("\\") if found else "0"
    return not label or not (name[0].isdigit() or name in BRACKETLESS)
