"""A sentence for each special function, where a derivation first shows it."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from symstat.core.notation import Chain, Notation
from symstat.core.printing.symbols import is_censoring_flag
from symstat.core.statistics import Indicator, SampleSum
from symstat.core.step import Step, say
from symstat.core.symbols import Covariate


def _entry(meaning: str, latex: str, text: str) -> Step:
    return say(f"Here {{sign}} is {meaning}.", sign=Notation(latex, text))


_FLAG = Covariate("censored")
_CENSORING = say(
    "Here {count} is the number of events, and the flag {flag} is 1 for a censored observation and 0 for an event.",
    flag=_FLAG,
    count=SampleSum(Indicator(sp.Eq(_FLAG, 0))),
)
# By the name of SymPy's class: a word that shows that the steps have explained it themselves, and the entry.
_ENTRIES = {
    "polygamma": ("digamma", _entry("the digamma function", r"\psi = \Gamma'/\Gamma", "ψ = Γ′/Γ")),
    "EulerGamma": ("Euler", _entry("Euler's constant", r"\gamma_{\mathrm{E}} = 0.5772\ldots", "γ_E = 0.5772…")),
    "lowergamma": ("incomplete", _entry("the lower incomplete gamma function", r"\gamma(s, z)", "γ(s, z)")),
    "uppergamma": ("incomplete", _entry("the upper incomplete gamma function", r"\Gamma(s, z)", "Γ(s, z)")),
    "beta": (
        "beta function",
        _entry("the beta function", r"B(a, b) = \Gamma(a)\Gamma(b)/\Gamma(a + b)", "B(a, b) = Γ(a)Γ(b)/Γ(a + b)"),
    ),
    "betainc": ("incomplete", _entry("the incomplete beta function", "B_z(a, b)", "B_z(a, b)")),
    "betainc_regularized": ("incomplete", _entry("the regularised incomplete beta function", "I_z(a, b)", "I_z(a, b)")),
    "besseli": ("Bessel", _entry("the modified Bessel function of the first kind", r"I_\nu(z)", "I_ν(z)")),
    "besselk": ("Bessel", _entry("the modified Bessel function of the second kind", r"K_\nu(z)", "K_ν(z)")),
    "expint": ("exponential integral", _entry("the exponential integral", r"E_\nu(z)", "E_ν(z)")),
    "LambertW": ("Lambert", _entry("Lambert's function", "W", "W")),
    "polylog": ("polylog", _entry("the polylogarithm", r"\operatorname{Li}_s", "Liₛ")),
    "censored": ("is 1 for", _CENSORING),
    "zeta": ("zeta", _entry("the zeta function", r"\zeta", "ζ")),
}
GLOSSARY = tuple(entry for _, entry in _ENTRIES.values())


def _kinds(math: Any) -> Iterator[str]:
    yield "censored" if is_censoring_flag(math) else type(math).__name__
    if isinstance(math, tuple | sp.MatrixBase):
        children = math
    else:
        children = math.terms if isinstance(math, Chain) else getattr(math, "parts", getattr(math, "args", ()))
    for child in children:
        yield from _kinds(child)


def with_glossary(steps: Sequence[Step]) -> Iterator[Step]:
    said = " ".join(step.sentence for step in steps)
    waiting = {kind: entry for kind, (word, entry) in _ENTRIES.items() if word not in said}
    due: list[Step] = []
    for step in steps:
        if step.sentence[:1].isupper():  # not in the middle of a sentence
            yield from due
            due = []
        yield step
        due += [waiting.pop(kind) for kind in _kinds((*step.math, *step.slots.values())) if kind in waiting]
    yield from due
