"""A sample written out with dots, as in `(X1 + ... + Xn)/n` and `max(X1, ..., Xn)`."""

import re

_FIRST, _SECOND, _LAST = r"(?P<x>[A-Za-z])(?:_?1|_\{1\}|₁)", r"(?P=x)(?:_?2|_\{2\}|₂)", r"(?P=x)(?:_?n|_\{n\}|ₙ)"
_DOTS = r"(?:\.\.\.?|…|⋯|\\[lc]?dots)"


def _run(sign: str) -> str:
    between = rf" *{re.escape(sign)} *"
    return rf" *{_FIRST}{between}(?:{_SECOND}{between})?{_DOTS}{between}{_LAST} *"


# Only a run that fills its brackets, since in `2 X1 + ... + Xn` or `X1 + ... + Xn^2` the terms are not alike.
_SUM = re.compile(r"(?:^|(?<=[({]))" + _run("+") + r"(?=[)}]|$)")
_LIST = re.compile(r"(?P<call>(?:max|min|mean|median|sum) ?\\?[({])" + _run(",") + r"(?=\\?[)}])")


def contracted(text: str) -> str:
    """The same text with `sum(x)` or `max(x)` for each such run."""
    return _LIST.sub(r"\g<call>\g<x>", _SUM.sub(r"sum(\g<x>)", text))
