"""The tables at the back of the textbook: tail areas and quantiles, as SymPy objects.

Each takes its point or probability first, and then the parameters of the law. A quantile is always the lower one.
"""

from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np
import sympy as sp

from symstat.core.notation import Notation


class Tabulated(sp.Function):
    """A function that SciPy computes, under `scipy_name`, and that the board writes by the two `templates`."""

    scipy_name: ClassVar[str]
    templates: ClassVar[tuple[str, str]]
    is_real = True

    @classmethod
    def _imp_(cls, *arguments: Any) -> Any:
        import scipy.stats

        _, law, method = cls.scipy_name.split(".")
        return getattr(getattr(scipy.stats, law), method)(*(np.asarray(a, dtype=float) for a in arguments))

    def notation(self) -> Notation:
        first, *parameters = self.args
        if self.scipy_name.endswith("ppf") and first.is_Rational:
            digits = np.format_float_positional(float(first), trim="-")
            first = Notation(digits, digits)
        return Notation(*self.templates, first, *parameters)


class NormalCDF(Tabulated):
    scipy_name, templates = "stats.norm.cdf", (r"\Phi\left(#0\right)", "Φ(#0)")


class NormalQuantile(Tabulated):
    scipy_name, templates = "stats.norm.ppf", ("z_{#0}", "z(#0)")

    @classmethod
    def _imp_(cls, *arguments: Any) -> Any:
        # Every Wald interval needs this one, and should not wait for SciPy.
        return np.vectorize(NormalDist().inv_cdf)(np.asarray(arguments[0], dtype=float))[()]


class StudentQuantile(Tabulated):
    scipy_name, templates = "stats.t.ppf", (r"t_{#1,\,#0}", "t(#1; #0)")


def _table(name: str, scipy_law: str, latex: str, text: str, count: int, at: str = "") -> list[type[Tabulated]]:
    """P(Y ≤ y), P(Y > y) and the quantile, for a law of `count` parameters. `at` is the quantile's own LaTeX."""
    slots = ", ".join(f"#{i + 1}" for i in range(count))
    law, plain = latex + (rf"\left({slots}\right)" if not at else "_{#1}"), f"{text}({slots})"
    forms = {
        ("CDF", "cdf"): (rf"\operatorname{{P}}\left({law}\le #0\right)", f"P({plain} ≤ #0)"),
        ("Tail", "sf"): (rf"\operatorname{{P}}\left({law}>#0\right)", f"P({plain} > #0)"),
        ("Quantile", "ppf"): (at, f"{text}(#1; #0)") if at else (rf"q_{{#0}}\left[{law}\right]", f"q(#0)[{plain}]"),
    }
    members = ({"scipy_name": f"stats.{scipy_law}.{method}", "templates": form} for (_, method), form in forms.items())
    return [
        type(name + kind, (Tabulated,), own | {"__module__": __name__})
        for (kind, _), own in zip(forms, members, strict=True)
    ]


# Each class is bound to its own name, so that it can be pickled.
ChiSquaredCDF, ChiSquaredTail, ChiSquaredQuantile = _table(
    "ChiSquared", "chi2", r"\chi^2", "χ²", 1, r"\chi^2_{#1,\,#0}"
)
BetaCDF, BetaTail, BetaQuantile = _table("Beta", "beta", r"\operatorname{Beta}", "Beta", 2)
PoissonCDF, PoissonTail, PoissonQuantile = _table("Poisson", "poisson", r"\operatorname{Poisson}", "Poisson", 1)
BinomialCDF, BinomialTail, BinomialQuantile = _table("Binomial", "binom", r"\operatorname{Binomial}", "Binomial", 2)
FailuresCDF, FailuresTail, FailuresQuantile = _table("Failures", "nbinom", r"\operatorname{NB}", "NB", 2)
