"""Special functions, integrals and series, and the statistics of a sample."""

import sympy as sp

from symstat.core.printing.order import lay_out, power
from symstat.core.printing.pen import Binding, Pen, Written, form, write
from symstat.core.printing.symbols import is_censoring_flag, named, raised, subscripted, variable
from symstat.core.statistics import (
    Indicator,
    Observation,
    OrderStatistics,
    SampleMax,
    SampleMean,
    SampleMedian,
    SampleMin,
    SampleProduct,
    SampleStatistic,
    SampleSum,
)
from symstat.core.symbols import Observed, unused_name

_NAMES = {
    "gamma": (r"\Gamma", "Γ"),
    "uppergamma": (r"\Gamma", "Γ"),
    "lowergamma": (r"\gamma", "γ"),
    "beta": ("B", "B"),
    "digamma": (r"\psi", "ψ"),
    "trigamma": (r"\psi'", "ψ′"),
    "zeta": (r"\zeta", "ζ"),
    "DiracDelta": (r"\delta", "δ"),
    "Min": (r"\min", "min"),
    "Max": (r"\max", "max"),
    "sign": (r"\operatorname{sgn}", "sgn"),
    "erfinv": (r"\operatorname{erf}^{-1}", "erf⁻¹"),
    "erfcinv": (r"\operatorname{erfc}^{-1}", "erfc⁻¹"),
    "Trace": (r"\operatorname{tr}", "tr"),
    "Determinant": (r"\det", "det"),
}
# Those whose first argument is an order, written as a subscript.
_ORDERED = {"besseli": "I", "besselk": "K", "besselj": "J", "bessely": "Y", "expint": "E", "polylog": "Li"}
_UNBRACKETED = {name: name for name in ("log", "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh")} | {
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
}


def _call(name: str, arguments: tuple, pen: Pen) -> Written:
    return Written(name + pen.bracket(pen.compact(*arguments).listed(arguments)))


def _operator(name: str, argument: sp.Expr, pen: Pen) -> Written:
    """log x, with brackets only where the argument needs them."""
    inside = write(argument, pen.compact(argument, limit=5))
    name = pen.pick("\\" + name, name)
    is_plain = argument.base.is_Atom if argument.is_Pow else not isinstance(argument, sp.factorial)
    if inside.binding < Binding.POWER or not is_plain:
        return Written(name + pen.bracket(inside.string), Binding.POWER)
    return Written(f"{name} {inside.string}", Binding.OPEN)


def _roman(name: str, pen: Pen) -> str:
    return (
        rf"\operatorname{{{name}}}"
        if pen.tex and len(name) > 1 and name.isascii() and name.isalnum()
        else named(name, pen)
    )


@form.register(sp.Function)
@form.register(sp.Min)
@form.register(sp.Max)
@form.register(sp.Trace)
@form.register(sp.Determinant)
def _function(e: sp.Expr, pen: Pen) -> Written:
    name = type(e).__name__
    if isinstance(e, sp.core.function.AppliedUndef):
        return _call(named(name, pen), e.args, pen)
    if name in _UNBRACKETED and len(e.args) == 1:
        return _operator(_UNBRACKETED[name], e.args[0], pen)
    if name in _ORDERED:
        return _call(subscripted(_roman(_ORDERED[name], pen), pen.but(inline=True)(e.args[0]), pen), e.args[1:], pen)
    return _call(pen.pick(*_NAMES[name]) if name in _NAMES else _roman(name, pen), e.args, pen)


@form.register(sp.loggamma)
def _log_gamma(e: sp.loggamma, pen: Pen) -> Written:
    return _operator("log", sp.gamma(e.args[0], evaluate=False), pen)


@form.register(sp.polygamma)
def _polygamma(e: sp.polygamma, pen: Pen) -> Written:
    order = e.args[0]
    if order in (0, 1, 2):
        return _call(pen.pick(r"\psi" + "'" * order, ("ψ", "ψ′", "ψ″")[order]), e.args[1:], pen)
    return _call(raised(pen.pick(r"\psi", "ψ"), Written(f"({pen(order)})"), pen), e.args[1:], pen)


@form.register(sp.LambertW)
def _lambert(e: sp.LambertW, pen: Pen) -> Written:
    return _call(subscripted("W", pen.listed(e.args[1:]), pen), e.args[:1], pen)


@form.register(sp.betainc)
@form.register(sp.betainc_regularized)
def _incomplete_beta(e: sp.Expr, pen: Pen) -> Written:
    a, b, low, high = e.args
    if low != 0:
        return write(sp.Add(e.func(a, b, 0, high), -e.func(a, b, 0, low), evaluate=False), pen)
    letter = "B" if isinstance(e, sp.betainc) else "I"
    return _call(subscripted(letter, pen.but(inline=True)(high), pen), (a, b), pen)


@form.register(sp.hyper)
def _hypergeometric(e: sp.hyper, pen: Pen) -> Written:
    name = subscripted(subscripted(pen.pick("{}", ""), str(len(e.ap)), pen) + "F", str(len(e.bq)), pen)
    small = pen.but(inline=True)
    return Written(name + pen.bracket(f"{small.listed(e.ap)}; {small.listed(e.bq)}; {pen(e.argument)}"))


@form.register(sp.factorial)
def _factorial(e: sp.factorial, pen: Pen) -> Written:
    return Written(pen(e.args[0], Binding.ATOM) + "!", Binding.POWER)


@form.register(sp.binomial)
def _binomial(e: sp.binomial, pen: Pen) -> Written:
    return Written(pen.fill(r"\binom{#0}{#1}", "C(#0, #1)", *map(pen.but(inline=True), e.args)))


@form.register(sp.RisingFactorial)
def _rising(e: sp.RisingFactorial, pen: Pen) -> Written:
    return Written(subscripted(pen.bracket(pen(e.args[0])), pen.but(inline=True)(e.args[1]), pen))


@form.register(sp.Abs)
def _absolute(e: sp.Abs, pen: Pen) -> Written:
    (inside,) = e.args
    if inside.is_Add:
        inside = lay_out(power(inside, sp.Integer(2)), pen.board).above[0].base
    return Written(pen.bracket(pen(inside), "|", "|"))


@form.register(sp.floor)
@form.register(sp.ceiling)
def _rounded(e: sp.Expr, pen: Pen) -> Written:
    tex, plain = ((r"\lfloor", r"\rfloor"), "⌊⌋") if isinstance(e, sp.floor) else ((r"\lceil", r"\rceil"), "⌈⌉")
    return Written(pen.bracket(pen(e.args[0]), *(tex if pen.tex else plain)))


def _braced(string: str, pen: Pen) -> str:
    return pen.bracket(string, pen.pick(r"\{", "{"), pen.pick(r"\}", "}"))


@form.register(Indicator)
def _indicator(e: Indicator, pen: Pen) -> Written:
    return Written(pen.pick(r"\mathbf{1}", "𝟏") + _braced(pen.but(inline=True)(e.condition), pen))


@form.register(sp.FiniteSet)
def _set(e: sp.FiniteSet, pen: Pen) -> Written:
    return Written(_braced(pen.listed(e.args), pen))


@form.register(sp.Integral)
@form.register(sp.Sum)
@form.register(sp.Product)
def _total(e: sp.Expr, pen: Pen) -> Written:
    inner = pen.but(bound=pen.bound | set(e.variables))
    small = inner.but(inline=True)
    string = inner(e.function, Binding.OPEN)
    for dummy, *ends in e.limits:
        parts = (string, small(dummy), *map(small, ends))
        if isinstance(e, sp.Integral):
            forms = (r"\int_{#2}^{#3} #0\,d#1", "∫[#2, #3] #0 d#1") if len(ends) == 2 else (r"\int #0\,d#1", "∫ #0 d#1")
        elif isinstance(e, sp.Sum):
            forms = (r"\sum_{#1=#2}^{#3} #0", "Σ[#1 = #2..#3] #0")
        else:
            forms = (r"\prod_{#1=#2}^{#3} #0", "Π[#1 = #2..#3] #0")
        string = pen.fill(*forms, *parts)
    return Written(string, Binding.OPEN)


@form.register(sp.Limit)
def _limit(e: sp.Limit, pen: Pen) -> Written:
    inside, symbol, point, _ = e.args
    parts = pen(inside, Binding.OPEN), pen(symbol), pen.but(inline=True)(point)
    return Written(pen.fill(r"\lim_{#1 \to #2} #0", "lim[#1 → #2] #0", *parts), Binding.OPEN)


@form.register(sp.Derivative)
def _derivative(e: sp.Derivative, pen: Pen) -> Written:
    string = pen(e.expr, Binding.OPEN)
    for symbol in e.variables:
        string = pen.fill(r"\frac{\partial}{\partial #1} #0", "∂/∂#1 #0", string, pen(symbol))
    return Written(string, Binding.OPEN)


def _of_one(term: sp.Expr, subscript: str, pen: Pen) -> Written:
    return write(term, pen.but(subscript=subscript, depth=pen.depth + 1, bound=frozenset()))


def _over_sample(e: SampleStatistic, pen: Pen) -> Written:
    """Σ, Π, min, max or median of a term, with its index."""
    index, size = pen.board.index(pen.depth), pen(pen.board.size)
    if isinstance(e, SampleSum) and isinstance(e.term, Indicator):
        if (
            isinstance(e.term.condition, sp.Eq)
            and is_censoring_flag(e.term.condition.lhs)
            and e.term.condition.rhs == 0
        ):
            return Written(named(unused_name(("d", "r"), pen.board.taken), pen))
        event = _of_one(e.term.condition, index, pen.but(inline=True)).string
        return Written(pen.pick(r"\#", "#") + _braced(f"{index} : {event}", pen))
    forms = {
        SampleSum: (r"\sum_{#1=1}^{#2} #0", "Σ#0"),
        SampleProduct: (r"\prod_{#1=1}^{#2} #0", "Π#0"),
        SampleMin: (r"\min_{#1} #0", "min #0"),
        SampleMax: (r"\max_{#1} #0", "max #0"),
        SampleMedian: (r"\operatorname{median}(#0)", "median(#0)"),
        OrderStatistics: (r"\operatorname{sort}(#0)", "sort(#0)"),
    }[type(e)]
    term = _of_one(e.term, index, pen)
    if isinstance(e, SampleMedian | OrderStatistics):
        return Written(pen.fill(*forms, term.string))
    string = pen.hold(term, Binding.OPEN)
    gap = " " * (not pen.tex and forms[1][1] == "#" and not e.term.is_Symbol and string[0] not in "(|")
    return Written(pen.fill(*forms, gap + string, index, size), Binding.OPEN)


@form.register(SampleStatistic)
def _statistic(e: SampleStatistic, pen: Pen) -> Written:
    term, size = e.term, pen.board.size
    if size == 1:
        return _of_one(term, "", pen)
    if isinstance(e, Observation):
        return _of_one(term, pen.but(inline=True)(e.index), pen)
    if isinstance(e, SampleMean):
        if isinstance(term, Observed):
            return Written(variable(term, pen, r"\bar"))
        return write(sp.Mul(SampleSum(term), power(size, sp.S.NegativeOne), evaluate=False), pen)
    if isinstance(term, Observed) and isinstance(e, SampleMin | SampleMax | OrderStatistics):
        first, last = (variable(term, pen, subscript=f"({pen(rank)})") for rank in (1, size))
        if isinstance(e, OrderStatistics):
            return Written(pen.fill(r"(#0, \dots, #1)", "(#0, …, #1)", first, last))
        return Written(first if isinstance(e, SampleMin) else last)
    return _over_sample(e, pen)
