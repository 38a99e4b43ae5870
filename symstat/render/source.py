"""SymPy expressions as NumPy source. Names are only ever written as identifiers that we have checked."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import sympy as sp

from symstat.calculus.signs import is_positive
from symstat.core import statistics as st
from symstat.core.domain import Domain
from symstat.core.symbols import Observed, unused_name
from symstat.numerics.functions import FUNCTIONS, as_function
from symstat.numerics.stable import stabilised

_SUM, _PRODUCT, _POWER, ATOM = range(4)
_CONSTANTS = {sp.pi: "np.pi", sp.E: "np.e", sp.EulerGamma: "np.euler_gamma", sp.oo: "np.inf", -sp.oo: "(-np.inf)"}
_CONSTANTS |= {sp.nan: "np.nan", sp.zoo: "np.nan", sp.true: "np.True_", sp.false: "np.False_"}
_STATISTICS = {
    st.SampleSum: "np.sum",
    st.SampleMean: "np.mean",
    st.SampleProduct: "np.prod",
    st.SampleMin: "np.min",
    st.SampleMax: "np.max",
    st.SampleMedian: "np.median",
    st.OrderStatistics: "np.sort",
}
# The arguments of the gamma functions above and below the line.
_GAMMAS: dict[type, Callable[..., Any]] = {
    sp.gamma: lambda u: ([u], []),
    sp.factorial: lambda u: ([u + 1], []),
    sp.beta: lambda a, b: ([a, b], [a + b]),
    sp.binomial: lambda n, k: ([n + 1], [k + 1, n - k + 1]),
}


class NotExportable(Exception):
    """The formula holds something that NumPy and SciPy cannot compute."""


class Source:
    """Writes formulas in these names. A helper is called by its name with `_` in front."""

    def __init__(self, names: Mapping[sp.Symbol, str], domain: Domain) -> None:
        self.names, self.domain = dict(names), domain

    def __call__(self, e: Any, within: int = _SUM) -> str:
        if isinstance(e, sp.MatrixBase):
            e = e.tolist()
        if isinstance(e, list | tuple | sp.Tuple):
            return f"[{self.listed(e)}]"
        code, binding = self._written(sp.S(e))
        return f"({code})" if binding < within else code

    def listed(self, parts: Iterable[Any]) -> str:
        return ", ".join(map(self, parts))

    def _written(self, e: sp.Basic) -> tuple[str, int]:
        if e in _CONSTANTS:
            return _CONSTANTS[e], ATOM
        if e.is_Add:
            first, *rest = sorted(e.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())
            signed = (f" - {self(-t, _PRODUCT)}" if t.as_coeff_Mul()[0] < 0 else f" + {self(t)}" for t in rest)
            return self(first) + "".join(signed), _SUM
        if e.is_Mul or (e.is_Rational and e.q > 1) or (e.is_Pow and e.exp.is_Number and e.exp < 0):
            return self._product(e)
        if e.is_Pow and e.exp != sp.S.Half:
            return f"{self(e.base, ATOM)}**{self(e.exp, ATOM)}", _POWER
        if e.is_Number or e.is_NumberSymbol:
            return str(e) if e.is_Integer and abs(e) < 2**53 else repr(float(e)), _SUM if e < 0 else ATOM
        if e.is_Relational:
            return f"{self(e.lhs)} {e.rel_op} {self(e.rhs)}", _SUM
        if isinstance(e, sp.And | sp.Or):
            return (" & " if isinstance(e, sp.And) else " | ").join(self(c, ATOM) for c in e.args), _SUM
        return self._called(e), ATOM

    def _product(self, e: sp.Expr) -> tuple[str, int]:
        number, rest = e.as_coeff_Mul(rational=True)
        factors = [f for f in rest.as_ordered_factors() if f != 1]
        if switches := [f.condition for f in factors if isinstance(f, st.Indicator) and len(factors) > 1]:
            others = number * sp.Mul(*(f for f in factors if not isinstance(f, st.Indicator)))
            return f"np.where({self(sp.And(*switches))}, {self(others)}, 0.0)", ATOM
        logs = [f for f in factors if isinstance(f, sp.log) and f.has(st.SampleStatistic)]
        if len(logs) == 1 and (weight := e / logs[0]).has(st.SampleStatistic) and not weight.has(sp.log):
            return f"special.xlogy({self.listed([weight, logs[0].args[0]])})", ATOM  # 0 log 0 is 0
        above, below = [self(abs(number.p))] * (abs(number.p) != 1), [self(number.q)] * (number.q != 1)
        ratio, factors = self._gamma_ratio(factors)
        for f in factors:
            if f.is_Pow and f.exp.is_Number and f.exp < 0:
                below.append(self(f.base if f.exp == -1 else sp.Pow(f.base, -f.exp, evaluate=False), _POWER))
            else:
                above.append(self(f, _POWER))
        code = " * ".join(above + ratio) or "1"
        if below:
            code += " / " + (below[0] if len(below) == 1 else f"({' * '.join(below)})")
        return ("-" + code, _SUM) if number < 0 else (code, _PRODUCT)

    def _gamma_ratio(self, factors: list[sp.Expr]) -> tuple[list[str], list[sp.Expr]]:
        """Gamma functions and the powers that offset their growth, as one call; and the other factors."""
        above: list[sp.Expr] = []
        below: list[sp.Expr] = []
        logs, others = [], []
        for f in factors:
            base, power = f.as_base_exp()
            if type(base) in _GAMMAS and power.is_Integer and not base.args[0].could_extract_minus_sign():
                up, down = _GAMMAS[type(base)](*base.args)[:: int(sp.sign(power))]
                above, below = above + up * abs(power.p), below + down * abs(power.p)
            elif base is sp.E or (not power.is_Number and is_positive(base, self.domain)):
                logs.append(power * sp.log(base))
            else:
                others.append(f)
        if not below or not (above or logs):
            return [], factors
        return [f"_gamma_ratio({self.listed([above, below, *[sp.Add(*logs)] * bool(logs)])})"], others

    def _called(self, e: sp.Basic) -> str:
        kind = type(e)
        if e.is_Symbol and e in self.names:
            return self.names[e]
        if e.is_Pow:
            return f"np.sqrt({self(e.base)})"
        if kind in FUNCTIONS:
            name = FUNCTIONS[kind].source
            return f"{name if '.' in name else '_' + name}({self.listed(e.args)})"
        if isinstance(e, sp.Min | sp.Max):
            rest = e.func(*e.args[1:], evaluate=False) if len(e.args) > 2 else e.args[1]
            return f"np.{'minimum' if kind is sp.Min else 'maximum'}({self.listed([e.args[0], rest])})"
        if isinstance(e, sp.Piecewise):
            cases = [(value, condition) for value, condition in e.args if condition is not sp.true]
            otherwise = e.args[-1].expr if len(cases) < len(e.args) else sp.nan
            values, conditions = zip(*cases, strict=True)
            if len(cases) == 1:
                return f"np.where({self.listed([conditions[0], values[0], otherwise])})"
            return f"np.select({self.listed([conditions, values, otherwise])})"
        if isinstance(e, st.Indicator):
            return f"np.where({self(e.condition)}, 1.0, 0.0)"
        if isinstance(e, sp.Not):
            return f"np.logical_not({self(e.args[0])})"
        if isinstance(e, st.SampleStatistic) and st.observed_in(e.term):
            if isinstance(e, st.Observation):
                return (
                    f"{self(e.term, ATOM)}[{self(e.index - 1) if e.index.is_Integer else f'int({self(e.index)}) - 1'}]"
                )
            if isinstance(e.term, sp.Tuple):
                return f"np.ravel(sorted(zip({self.listed(e.term)})))"
            return f"{_STATISTICS[kind]}({self(e.term)})"
        if isinstance(e, sp.Integral | sp.Sum):
            return self._total(e)
        if own := getattr(e, "scipy_name", None):
            return f"{own if '.' in own else 'special.' + own}({self.listed(e.args)})"
        if (function := as_function(e)) is not None:
            return self(function)
        raise NotExportable

    def _total(self, e: sp.Integral | sp.Sum) -> str:
        variable, low, high = e.limits[-1]
        body = e.func(e.function, *e.limits[:-1]) if len(e.limits) > 1 else e.function
        passed = sorted(body.free_symbols - {variable}, key=str)
        if body.has(st.SampleStatistic) and any(isinstance(s, Observed) for s in passed):
            raise NotExportable
        name = unused_name(
            [variable.name] * (len(variable.name) == 1 and variable.name.isalpha()) + ["v"], self.names.values()
        )
        inner = Source(self.names | {variable: name}, self.domain)
        function = f"lambda {inner.listed([variable, *passed])}: {inner(stabilised(body))}"
        return f"{'_series' if isinstance(e, sp.Sum) else '_integral'}({function}, {self.listed([low, high, *passed])})"
