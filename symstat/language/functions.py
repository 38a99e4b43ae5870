"""The functions and constants that text may name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import sympy as sp

from symstat.core import statistics as st
from symstat.language import limits
from symstat.language.spelling import INFINITIES


class Largest(NamedTuple):
    """The largest number allowed in a call of numbers alone, and in one that holds a symbol."""

    alone: int
    beside_symbol: int


STEEP = Largest(limits.LARGEST_CONSTANT, limits.LARGEST_EXPONENT)
# SymPy writes these out with a term for each unit of a whole-number argument.
UNROLLED = Largest(limits.LARGEST_ORDER, limits.LARGEST_ORDER)


class Function(NamedTuple):
    build: Callable[..., sp.Expr]
    arities: tuple[int, ...] = (1,)
    largest: Largest | None = None


def _statistic(kind: type[st.SampleStatistic]) -> Callable[[sp.Expr], sp.Expr]:
    """A mean, extreme or median of a constant is that constant."""
    return lambda term: kind(term) if st.observed_in(term) else term


def _extreme(of_sample: type[st.SampleStatistic], of_arguments: type[sp.Expr]) -> Function:
    return Function(lambda *a: of_arguments(*a) if a[1:] else _statistic(of_sample)(*a), (1, 2, 3, 4))


def _sympy(names: str, arity: int = 1, largest: Largest | None = None) -> dict[str, Function]:
    return {name: Function(getattr(sp, name), (arity,), largest) for name in names.split()}


def _incomplete_beta(kind: type[sp.Expr], a: sp.Expr, b: sp.Expr, *ends: sp.Expr) -> sp.Expr:
    """With one end given, the other is 0."""
    return kind(a, b, *(0, *ends)[-2:])


def _hypergeometric(*arguments: sp.Expr) -> sp.Expr:
    *above, below, z = arguments
    return sp.hyper(above, [below], z)


_INCOMPLETE_BETAS = ("betainc", "betainc_regularized")
_FUNCTIONS = {
    **_sympy("sqrt cbrt sin cos tan cot asin acos atan tanh coth asinh acosh atanh erf erfc erfinv erfcinv"),
    **_sympy("acot acoth Si Ci elliptic_k"),
    **_sympy("floor ceiling sign LambertW"),
    **_sympy("exp sinh cosh gamma loggamma factorial digamma trigamma Ei erfi factorial2", 1, STEEP),
    **_sympy("beta binomial besseli besselj besselk bessely", 2, STEEP),
    **_sympy("polygamma lowergamma uppergamma polylog expint rf ff", 2, UNROLLED),
    **_sympy("dirichlet_eta", 1, UNROLLED),
    **_sympy("lerchphi", 3, UNROLLED),
    **_sympy("atan2 Mod", 2),
    **{name: Function(partial(_incomplete_beta, getattr(sp, name)), (3, 4), STEEP) for name in _INCOMPLETE_BETAS},
    **{f"hyp{above}f1": Function(_hypergeometric, (above + 2,), UNROLLED) for above in range(3)},
    "harmonic": Function(sp.harmonic, (1, 2), UNROLLED),
    "abs": Function(sp.Abs),
    "sec": Function(lambda u: 1 / sp.cos(u)),
    "csc": Function(lambda u: 1 / sp.sin(u)),
    "sech": Function(lambda u: 1 / sp.cosh(u), largest=STEEP),
    "csch": Function(lambda u: 1 / sp.sinh(u), largest=STEEP),
    "log": Function(sp.log, (1, 2)),
    "log2": Function(lambda u: sp.log(u, 2)),
    "log10": Function(lambda u: sp.log(u, 10)),
    "logit": Function(lambda u: sp.log(u / (1 - u))),
    "expit": Function(lambda u: 1 / (1 + sp.exp(-u)), largest=STEEP),
    "zeta": Function(sp.zeta, (1, 2), UNROLLED),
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
    "ff": "FallingFactorial",
    "gamma": "Gamma",
    "LambertW": "W",
    "log": "ln Log Ln",
    "loggamma": "lgamma gammaln",
    "max": "Max",
    "min": "Min",
    "Phi": "pnorm",
    "phi": "dnorm",
    "prod": "product",
    "rf": "RisingFactorial",
    "sign": "sgn",
    "sort": "sorted",
    "sqrt": "Sqrt",
    "sum": "Sum",
}
FUNCTIONS = _FUNCTIONS | {alias: _FUNCTIONS[name] for name, others in _ALIASES.items() for alias in others.split()}
STATISTICS = tuple(_FUNCTIONS[name] for name in ("sum", "prod", "mean", "median", "min", "max", "sort"))

# These may be written without brackets, as in `log x`.
BRACKETLESS = frozenset("log ln log2 log10 exp sqrt sin cos tan cot sec csc sinh cosh tanh coth sech".split()) | {
    prefix + name for prefix in ("a", "arc") for name in ("sin", "cos", "tan")
}
# Functions whose first argument is a subscript on the board, as in `I_0(kappa)`.
SUBSCRIPTED = {
    "E": "expint",
    "I": "besseli",
    "J": "besselj",
    "K": "besselk",
    "psi": "polygamma",
    "Li": "polylog",
    "log": "log",
}
INDICATORS = frozenset({"I", "Ind", "ind", "indicator", "Indicator"})
CONSTANTS = {"pi": sp.pi, "e": sp.E, "EulerGamma": sp.EulerGamma, "gamma_E": sp.EulerGamma} | dict.fromkeys(
    INFINITIES, sp.oo
)
