"""The one table of functions: what computes each SymPy function in NumPy, in mpmath and in an exported module."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from symstat.core.notation import Notation, applied

_MODULES = {"np": "numpy", "special": "scipy.special", "": "symstat.numerics.recipes"}
_SMALL = 4096  # up to this many values, a loop over `math` costs less than importing SciPy


class expm1(sp.Function):
    """exp(u) - 1, without cancellation."""


class log1p(sp.Function):
    """log(1 + u), without cancellation."""


class log1mexp(sp.Function):
    """log(1 - exp(u)), without cancellation at either end."""


class log_erfc(sp.Function):
    """log(erfc(u)), without underflow."""


class lower_ratio(sp.Function):
    """lowergamma(a, u)/gamma(a), without overflow."""


class upper_ratio(sp.Function):
    """uppergamma(a, u)/gamma(a), without overflow."""


class zeta_derivative(sp.Function):
    """A derivative of zeta(s, a) in s. Its order is the third argument."""

    is_real = True

    @classmethod
    def eval(cls, s: sp.Expr, a: sp.Expr, order: sp.Expr) -> sp.Expr | None:
        return sp.zeta(s, a) if order == 0 else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        s, a, order = self.args
        if argindex == 1:
            return zeta_derivative(s, a, order + 1)
        return -s * zeta_derivative(s + 1, a, order) - order * zeta_derivative(s + 1, a, order - 1)

    def _eval_mpmath(self) -> tuple[Callable[..., Any], tuple[sp.Expr, ...]]:
        return partial(FUNCTIONS[zeta_derivative].precisely, mpmath.mp), self.args

    def notation(self) -> Notation:
        s, a, order = self.args
        name = (
            (r"\zeta" + "'" * int(order), "ζ" + "′″‴"[order - 1])
            if order < 4
            else (rf"\zeta^{{({order})}}", f"ζ^({order})")
        )
        return applied(*name, s) if a == 1 else applied(*name, s, a)


def as_function(e: sp.Basic) -> sp.Basic | None:
    """A derivative that SymPy leaves unevaluated, as a function of the table."""
    if isinstance(e, sp.Subs) and (inner := as_function(e.expr)) is not None:
        return inner.xreplace(dict(zip(e.variables, e.point, strict=True)))
    if isinstance(e, sp.Derivative) and isinstance(e.expr, sp.zeta) and set(e.variables) == {e.expr.args[0]}:
        s, shift = (*e.expr.args, sp.S.One)[:2]
        return zeta_derivative(s, shift, e.derivative_count)
    return None


@dataclass(frozen=True)
class Function:
    """`source` is a name in NumPy, in scipy.special or in our recipes. `precise` is a name in mpmath, or takes one."""

    source: str
    precise: str | Callable[..., Any]
    scalar: Callable[[float], float] | None = None

    @cached_property
    def vectorised(self) -> Callable[..., Any]:
        module, _, name = self.source.rpartition(".")
        return getattr(import_module(_MODULES[module]), name)

    def __call__(self, *args: Any) -> Any:
        if self.scalar is None or args[0].size > _SMALL:
            return self.vectorised(*args)
        (u,) = args
        try:
            if u.ndim == 0:
                return np.float64(self.scalar(u))
            return np.fromiter(map(self.scalar, u.ravel().tolist()), float, u.size).reshape(u.shape)
        except (ValueError, OverflowError):  # `math` raises at a pole, where SciPy gives inf or nan
            return self.vectorised(u)

    def precisely(self, mp: Any, *args: Any) -> Any:
        return getattr(mp, self.precise)(*args) if isinstance(self.precise, str) else self.precise(mp, *args)


def _polygamma(mp: Any, order: Any, u: Any) -> Any:
    return mp.psi(int(mp.nint(order)), u)


def _upper_gamma(mp: Any, a: Any, u: Any) -> Any:
    """mpmath's own takes seconds at a minute u."""
    return mp.gamma(a) - mp.gammainc(a, 0, u) if mp.re(a) > 0 and 0 < abs(u) < 1e-3 else mp.gammainc(a, u)


FUNCTIONS: dict[type, Function] = {
    **{
        getattr(sp, f): Function(f"np.{f}", f)
        for f in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sign", "floor")
    },
    **{
        getattr(sp, f"a{f}"): Function(f"np.arc{f}", f"a{f}")
        for f in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")
    },
    **{getattr(sp, f): Function(f, f) for f in ("cot", "sec", "csc", "coth", "sech", "csch", "acot", "acoth")},
    expm1: Function("np.expm1", "expm1"),
    log1p: Function("np.log1p", "log1p"),
    log1mexp: Function("log1mexp", lambda mp, u: mp.log1p(-mp.exp(u)) if u < -1 else mp.log(-mp.expm1(u))),
    sp.Abs: Function("np.abs", "fabs"),
    sp.ceiling: Function("np.ceil", "ceil"),
    sp.Mod: Function("np.mod", "fmod"),
    sp.re: Function("np.real", "re"),
    sp.Heaviside: Function("np.heaviside", lambda mp, u, at_zero: at_zero if u == 0 else mp.mpf(u > 0)),
    sp.KroneckerDelta: Function("kronecker_delta", lambda mp, i, j: mp.mpf(i == j)),
    sp.gamma: Function("special.gamma", "gamma", math.gamma),
    sp.loggamma: Function("special.gammaln", lambda mp, u: mp.re(mp.loggamma(u)), math.lgamma),
    sp.factorial: Function("factorial", "factorial", lambda u: math.gamma(u + 1)),
    sp.factorial2: Function("double_factorial", lambda mp, u: mp.fac2(mp.nint(u))),
    sp.binomial: Function("binomial", lambda mp, n, k: mp.zero if k < 0 and mp.isint(k) else mp.binomial(n, k)),
    sp.RisingFactorial: Function("special.poch", "rf"),
    sp.FallingFactorial: Function("falling_factorial", "ff"),
    sp.beta: Function("special.beta", "beta"),
    sp.polygamma: Function("polygamma", _polygamma),
    sp.digamma: Function("special.digamma", "digamma"),
    sp.harmonic: Function("harmonic", lambda mp, n, s=1: mp.harmonic(n) if s == 1 else mp.zeta(s) - mp.zeta(s, n + 1)),
    sp.lowergamma: Function("lower_gamma", lambda mp, a, u: mp.gammainc(a, 0, u) if u else mp.zero),
    sp.uppergamma: Function("upper_gamma", _upper_gamma),
    lower_ratio: Function("special.gammainc", lambda mp, a, u: mp.gammainc(a, 0, u, regularized=True) if u else u),
    upper_ratio: Function("upper_gamma_ratio", lambda mp, a, u: _upper_gamma(mp, a, u) * mp.rgamma(a)),
    sp.betainc: Function("incomplete_beta", "betainc"),
    sp.betainc_regularized: Function("incomplete_beta_ratio", lambda mp, *args: mp.betainc(*args, regularized=True)),
    sp.erf: Function("special.erf", "erf", math.erf),
    sp.erfc: Function("special.erfc", "erfc", math.erfc),
    log_erfc: Function("log_erfc", lambda mp, u: mp.log(mp.erfc(u))),
    sp.erfi: Function("special.erfi", "erfi"),
    sp.erfinv: Function("special.erfinv", "erfinv"),
    sp.erfcinv: Function("special.erfcinv", lambda mp, u: mp.erfinv(1 - u)),
    sp.besseli: Function("special.iv", "besseli"),
    sp.besselj: Function("special.jv", "besselj"),
    sp.besselk: Function("special.kv", "besselk"),
    sp.bessely: Function("special.yv", "bessely"),
    sp.zeta: Function("zeta", "zeta"),
    zeta_derivative: Function("zeta_derivative", lambda mp, s, a, order: mp.zeta(s, a, int(order))),
    sp.dirichlet_eta: Function("dirichlet_eta", "altzeta"),
    sp.polylog: Function("polylog", "polylog"),
    sp.lerchphi: Function("lerch_phi", "lerchphi"),
    sp.Ei: Function("special.expi", "ei"),
    sp.expint: Function("exponential_integral", "expint"),
    sp.Si: Function("sine_integral", "si"),
    sp.Ci: Function("cosine_integral", "ci"),
    sp.LambertW: Function("lambert_w", lambda mp, u, branch=0: mp.lambertw(u, int(branch))),
    sp.elliptic_k: Function("special.ellipk", "ellipk"),
    sp.hyper: Function("hypergeometric", "hyper"),
}

RELATIONS: dict[type, Callable[[Any, Any], Any]] = {
    getattr(sp, name): getattr(operator, name.lower()) for name in ("Lt", "Le", "Gt", "Ge", "Eq", "Ne")
}
