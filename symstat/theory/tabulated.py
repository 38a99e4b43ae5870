"""The functions at the back of the textbook: distribution functions and quantiles, as SymPy objects.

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
        return Notation(*self.templates, *self.args)


class Quantile(Tabulated):
    def notation(self) -> Notation:
        return Notation(*self.templates, decimal(self.args[0]), *self.args[1:])


def decimal(probability: sp.Expr) -> sp.Expr:
    """39/40 as 0.975, for display."""
    if not probability.is_Rational:
        return probability
    digits = np.format_float_positional(float(probability), trim="-")
    return Notation(digits, digits)


class NormalCDF(Tabulated):
    scipy_name, templates = "stats.norm.cdf", (r"\Phi\left(#0\right)", "Φ(#0)")


class NormalQuantile(Quantile):
    scipy_name, templates = "stats.norm.ppf", ("z_{#0}", "z(#0)")

    @classmethod
    def _imp_(cls, *arguments: Any) -> Any:
        # Every Wald interval needs this one, and should not wait for SciPy.
        return np.vectorize(NormalDist().inv_cdf)(np.asarray(arguments[0], dtype=float))[()]


class ChiSquaredTail(Tabulated):
    scipy_name, templates = "stats.chi2.sf", (r"\operatorname{P}\left(\chi^2_{#1}>#0\right)", "P(χ²(#1) > #0)")


class ChiSquaredQuantile(Quantile):
    scipy_name, templates = "stats.chi2.ppf", (r"\chi^2_{#1,\,#0}", "χ²(#1; #0)")
    is_positive = True


class StudentQuantile(Quantile):
    scipy_name, templates = "stats.t.ppf", (r"t_{#1,\,#0}", "t(#1; #0)")


class BetaQuantile(Quantile):
    scipy_name, templates = "stats.beta.ppf", (r"\mathrm{Beta}_{#0}\left(#1,\,#2\right)", "Beta(#1, #2; #0)")
    is_positive = True


class BetaTail(Tabulated):
    scipy_name = "stats.beta.sf"
    templates = (r"\operatorname{P}\left(\mathrm{Beta}\left(#1,\,#2\right)>#0\right)", "P(Beta(#1, #2) > #0)")


class PoissonTail(Tabulated):
    scipy_name = "stats.poisson.sf"
    templates = (r"\operatorname{P}\left(\mathrm{Poisson}\left(#1\right)>#0\right)", "P(Poisson(#1) > #0)")


class PoissonQuantile(Quantile):
    scipy_name, templates = "stats.poisson.ppf", (r"\mathrm{Poisson}_{#0}\left(#1\right)", "Poisson(#1; #0)")


class BinomialTail(Tabulated):
    scipy_name = "stats.binom.sf"
    templates = (r"\operatorname{P}\left(\mathrm{Bin}\left(#1,\,#2\right)>#0\right)", "P(Bin(#1, #2) > #0)")


class BinomialQuantile(Quantile):
    scipy_name, templates = "stats.binom.ppf", (r"\mathrm{Bin}_{#0}\left(#1,\,#2\right)", "Bin(#1, #2; #0)")


class NegativeBinomialTail(Tabulated):
    scipy_name = "stats.nbinom.sf"
    templates = (r"\operatorname{P}\left(\mathrm{NB}\left(#1,\,#2\right)>#0\right)", "P(NB(#1, #2) > #0)")


class NegativeBinomialQuantile(Quantile):
    scipy_name, templates = "stats.nbinom.ppf", (r"\mathrm{NB}_{#0}\left(#1,\,#2\right)", "NB(#1, #2; #0)")
