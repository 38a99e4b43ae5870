"""The t and F laws, as numbers and as a symbol."""

from typing import Any

import numpy as np
import sympy as sp

from symstat.core.levels import check_level
from symstat.core.notation import Notation


def t_quantile(level: float, df: Any) -> float:
    """The half-width of an interval, in standard errors."""
    check_level(level)
    return float(StudentQuantile._imp_(df, (1 + float(level)) / 2))


def t_tail(t: Any, df: int) -> Any:
    """The two-sided p-value."""
    from scipy.special import stdtr

    return 2 * stdtr(df, -np.abs(t))


def f_tail(f: float, df: int, residual_df: int) -> float:
    from scipy.special import fdtrc

    return float(fdtrc(df, residual_df, f))


class StudentQuantile(sp.Function):
    """The point below which Student's t, with these degrees of freedom, has this probability."""

    is_real = True

    @staticmethod
    def _imp_(df: Any, probability: Any) -> Any:
        from scipy.special import stdtrit

        return stdtrit(np.asarray(df, dtype=float), np.asarray(probability, dtype=float))

    def _eval_evalf(self, precision: int) -> sp.Expr | None:
        return None if self.free_symbols else sp.Float(float(self._imp_(*map(float, self.args))))

    def notation(self) -> Notation:
        return Notation(r"t_{#0,\,#1}", "t(#0, #1)", self.args[0], float(self.args[1]))
