"""The functions and constants that text may name."""

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp

from symstat.core import statistics as st
from symstat.language.spelling import INFINITIES


class Function(NamedTuple):
    """`steep` marks one whose exact value at a large number is too big to compute."""

    build: Callable[..., sp.Expr]
    arities: tuple[int, ...] = (1,)
    steep: bool = False


def _statistic(kind: type[st.SampleStatistic]) -> Callable[[sp.Expr], sp.Expr]:
    """A mean, extreme or median of a constant is that constant."""
    return lambda term: kind(term) if st.observed_in(term) else term


def _extreme(of_sample: type[st.SampleStatistic], of_arguments: type[sp.Expr]) -> Function:
    return Function(lambda *a: of_arguments(*a) if a[1:] else _statistic(of_sample)(*a), (1, 2, 3, 4))


def _of_one(names: str, steep: bool = False) -> dict[str, Function]:
    return {name: Function(getattr(sp, name), steep=steep) for name in names.split()}


_FUNCTIONS = {
    **_of_one("sqrt cbrt sin cos tan cot asin acos atan tanh coth asinh acosh atanh erf erfc erfinv"),
    **_of_one("floor ceiling sign LambertW"),
    **_of_one("exp sinh cosh gamma loggamma factorial digamma trigamma Ei", steep=True),
    **{
        name: Function(getattr(sp, name), (2,), steep=True)
        for name in "beta binomial besseli besselj besselk polygamma lowergamma uppergamma polylog expint rf ff".split()
    },
    "abs": Function(sp.Abs),
    "sec": Function(lambda u: 1 / sp.cos(u)),
    "csc": Function(lambda u: 1 / sp.sin(u)),
    "sech": Function(lambda u: 1 / sp.cosh(u), steep=True),
    "log": Function(sp.log, (1, 2)),
    "log2": Function(lambda u: sp.log(u, 2)),
    "log10": Function(lambda u: sp.log(u, 10)),
    "logit": Function(lambda u: sp.log(u / (1 - u))),
    "expit": Function(lambda u: 1 / (1 + sp.exp(-u)), steep=True),
    "zeta": Function(sp.zeta, (1, 2), steep=True),
    "Gamma": Function(lambda *a: sp.uppergamma(*a) if a[1:] else sp.gamma(*a), (1, 2), steep=True),
    "Phi": Function(lambda u: (1 + sp.erf(u / sp.sqrt(2))) / 2),
    "phi": Function(lambda u: sp.exp(-(u**2) / 2) / sp.sqrt(2 * sp.pi)),
    "min": _extreme(st.SampleMin, sp.Min),
    "max": _extreme(st.SampleMax, sp.Max),
    "sum": Function(st.SampleSum),
    "prod": Function(st.SampleProduct),
    "mean": Function(_statistic(st.SampleMean)),
    "median": Function(_statistic(st.SampleMedian)),
    "sort": Function(st.OrderStatistics),
}
_ALIASES = {
    "abs": "Abs",
    "acos": "arccos",
    "asin": "arcsin",
    "atan": "arctan",
    "besseli": "besselI",
    "besselj": "besselJ",
    "besselk": "besselK",
    "beta": "B Beta",
    "binomial": "C choose binom comb nCr Binomial",
    "ceiling": "ceil",
    "digamma": "psi",
    "exp": "Exp",
    "factorial": "fact",
    "log": "ln Log Ln",
    "loggamma": "lgamma gammaln",
    "max": "Max",
    "min": "Min",
    "Phi": "pnorm",
    "phi": "dnorm",
    "prod": "product",
    "sign": "sgn",
    "sort": "sorted",
    "sqrt": "Sqrt",
    "sum": "Sum",
}
FUNCTIONS = _FUNCTIONS | {alias: _FUNCTIONS[name] for name, others in _ALIASES.items() for alias in others.split()}

# These may be written without brackets, as in `log x`.
BRACKETLESS = frozenset("log ln log2 log10 exp sqrt sin cos tan cot sec csc sinh cosh tanh coth sech atan".split())
# Functions whose first argument is a subscript on the board, as in `I_0(kappa)`.
SUBSCRIPTED = {"I": "besseli", "J": "besselj", "K": "besselk", "psi": "polygamma", "Li": "polylog", "log": "log"}
INDICATORS = frozenset({"I", "Ind", "ind", "indicator", "Indicator"})
CONSTANTS = {"pi": sp.pi, "e": sp.E, "EulerGamma": sp.EulerGamma} | dict.fromkeys(INFINITIES, sp.oo)
