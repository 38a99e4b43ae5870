"""Changes of variable that bring a term nearer to a kernel, the most promising first."""

from collections.abc import Iterator
from functools import lru_cache

import sympy as sp

from symstat.calculus.asymptotics import limit
from symstat.calculus.canonical import cancelled, plain
from symstat.calculus.derivative import derivative
from symstat.calculus.rational import ONE, base_and_exponent, power
from symstat.calculus.signs import interior, is_nonnegative, sign
from symstat.calculus.terms import (
    ZERO,
    Span,
    Term,
    collect,
    is_natural,
    linear,
    monomials,
    polynomial,
    product,
    put,
    raised,
    symbols_of,
)
from symstat.calculus.tidy import is_zero, tidy
from symstat.core.symbols import unused_name

INFINITE = (-sp.oo, sp.oo)
_INVERSES = {sp.log: sp.exp, sp.asinh: sp.sinh, sp.atanh: sp.tanh}


def new_variable(span: Span, taken: frozenset[str], positive: bool) -> sp.Symbol:
    name = unused_name("uvwyz" if positive else "zyuvw", taken | {span.x.name} | {s.name for s in span.outer.symbols})
    return sp.Symbol(name, positive=True) if positive else sp.Symbol(name, real=True)


@lru_cache(maxsize=1024)
def image(function: sp.Expr, span: Span, taken: frozenset[str]) -> Span | None:
    """Where a monotone function of x goes as x runs over the span."""
    direction = span.direction(derivative(function, span.x))
    # A positive line may rise or fall: its ends may then come either way round, and its slope keeps its sign.
    if not direction and not (linear(function, span.x) and sign(function, span.domain) == 1):
        return None
    ends = [limit(function, span, upper) for upper in (False, True)]
    if None in ends or not (direction or all(sign(end, interior(span.outer)) == 1 for end in ends)):
        return None
    low, high = (tidy(end, span.outer) for end in ends[:: direction or 1])
    u = new_variable(span, taken, low != -sp.oo and is_nonnegative(low, interior(span.outer)))
    return Span(u, low, high, span.outer)


def inverse(function: sp.Expr, value: sp.Expr, span: Span) -> sp.Expr | None:
    """The x in the span at which a chain of monotone maps takes the value."""
    x = span.x
    if function == x:
        return value
    if line := linear(function, x):
        return (value - line[0]) / line[1]
    if function.is_Add or function.is_Mul:
        constant, rest = function.as_independent(x, as_Add=function.is_Add)
        if constant != function.func.identity:
            return inverse(rest, value - constant if function.is_Add else value / constant, span)
        top, bottom = (polynomial(part, x) for part in function.as_numer_denom())
        if top and bottom and len(top) <= 2 == len(bottom):
            return cancelled((value * bottom[0] - top[0]) / (sp.Add(*top[1:]) - value * bottom[1]), span.outer)
        return None
    base, exponent = base_and_exponent(function)
    if not span.holds_x(base):
        return inverse(exponent, sp.log(value) / sp.log(base), span)
    if function.is_Pow and not span.holds_x(exponent):
        direction = 1 if exponent == -1 else span.direction(base)
        return inverse(base, value ** (1 / exponent), span) if direction == 1 else None
    return inverse(function.args[0], _INVERSES[function.func](value), span) if function.func in _INVERSES else None


def changed(term: Term, span: Span, function: sp.Expr, taken: frozenset[str]) -> tuple[Term, Span] | None:
    """The same integral in the variable u = function(x)."""
    new = image(function, span, taken)
    if new is None:
        return None
    old = inverse(function, new.x, span)
    if old is None:
        return _by_its_derivative(term, span, function, new)

    def moved(expr: sp.Expr) -> sp.Expr:
        return put(expr.xreplace({function: new.x}), span.x, old)

    factors = [raised(moved(base), exponent, new) for base, exponent in term.powers.items()]
    factors += [collect(sp.exp(c * moved(m), evaluate=False), new) for m, c in term.rates.items()]
    slope = (span.direction(derivative(function, span.x)) or 1) * derivative(old, new.x)
    return product([Term(term.coefficient), *factors, collect(cancelled(slope, new.domain), new)]), new


def _by_its_derivative(term: Term, span: Span, function: sp.Expr, new: Span) -> tuple[Term, Span] | None:
    """With no inverse, the term must be the derivative times a function of the function itself."""
    slope = derivative(function, span.x)
    rest = term * collect(cancelled(span.direction(slope) * slope, span.domain), span) ** -ONE
    constant, inner = function.as_independent(span.x, as_Add=True)
    first = sp.Add.make_args(inner)[0]
    images = {function: new.x, first: new.x - constant - (inner - first)}
    expr = rest.expression.xreplace(images)
    expr = cancelled(expr, new.domain) if span.holds_x(expr) else expr
    return None if span.holds_x(expr) else (collect(expr, new), new)


def centring(expr: sp.Expr, span: Span) -> sp.Expr | None:
    """x − μ or log x − μ, if the hard parts of the expression are written in it and it standardises the span."""
    x = span.x
    for inner in (
        e for factor in sp.Mul.make_args(expr) if _is_hard(factor, span) for e in sp.preorder_traversal(factor)
    ):
        if inner.is_Add and span.holds_x(inner):
            constant, moving = inner.as_independent(x, as_Add=True)
            scale, core = moving.as_independent(x, as_Add=False)
            if (
                constant != 0
                and core == x
                and span.low != 0
                and (span.ends == INFINITE or -constant / scale in span.ends)
            ):
                return -x - constant / scale if -constant / scale == span.high else x + constant / scale
            if constant != 0 and core == sp.log(x) and span.ends == (ZERO, sp.oo):
                return core + constant / scale
    return None


def _is_hard(factor: sp.Expr, span: Span) -> bool:
    base, exponent = base_and_exponent(factor)
    return span.holds_x(factor) and not (is_natural(exponent) and (base.is_Add or isinstance(base, sp.log)))


def hard_parts(term: Term, span: Span) -> list[sp.Expr]:
    """The functions of x that no multiplying out will remove."""
    parts = []
    for base, exponent in term.powers.items():
        if isinstance(base, sp.log) and is_natural(exponent):
            parts.append(base.args[0])
        elif not is_natural(exponent) or not (base.is_Add or base == span.x):
            parts.append(base)
    return parts


def candidates(term: Term, span: Span) -> Iterator[sp.Expr]:
    x = span.x
    hard = hard_parts(term, span)
    sums = [part for part in hard if part.is_Add]
    inside = list(dict.fromkeys(m for part in sums for m in monomials(part, span) if m is not ONE))
    every = [*term.rates, *inside]
    others = [m for m in every if base_and_exponent(m)[0] != x or span.holds_x(base_and_exponent(m)[1])]
    functions = [part for part in hard if part != x and not part.is_Add]
    if others or functions:
        yield from (
            f for part in (*others[:2], *functions[:1]) for f in _inner_function(part, part in term.rates, span)
        )
        yield from (part for part in sums if len(monomials(part, span)) > 2 or any(m.is_Mul for m in inside))
    elif span.direction(x) == -1:
        yield -x
    else:
        yield from _for_powers(term, span, [base_and_exponent(m)[1] for m in every], sums, x in hard)


def _inner_function(part: sp.Expr, in_exponent: bool, span: Span) -> Iterator[sp.Expr]:
    base, exponent = base_and_exponent(part)
    if isinstance(part, sp.exp) and not in_exponent and span.ends != INFINITE and span.direction(exponent) == 1:
        yield 1 / part
    elif base.func in _INVERSES and exponent.is_Integer:
        yield -base if span.direction(base) == -1 else base
    elif isinstance(base, sp.sin | sp.cos):
        return
    else:
        yield part


def _for_powers(term: Term, span: Span, powers: list[sp.Expr], sums: list[sp.Expr], hard_x: bool) -> Iterator[sp.Expr]:
    """Every hard part is made of powers of x."""
    x = span.x
    ratios = [plain(p / powers[0]) for p in powers]
    if powers and all(r.is_Rational for r in ratios):
        unit = powers[0] * sp.gcd(ratios)
        unit = -unit if len(powers) > 1 and span.direction(unit) == -1 and min(ratios) < 0 else unit
        if unit != 1 and span.direction(x) == 1:
            rate = term.rates.get(power(x, unit), ONE) if len(powers) == 1 else ONE
            direction = span.direction(rate)
            yield power(x, unit) * (direction * rate if direction else ONE)
            return
    elif powers:
        yield from sums
        return
    lines = [part for part in sums if linear(part, x)]
    for part in sums:
        quadratic = polynomial(part, x)
        if quadratic and len(quadratic) == 3 and quadratic[1] != 0:
            yield x + tidy(quadratic[1] / (2 * quadratic[2]), span.outer)
        elif part not in lines and len(monomials(part, span)) > 2:
            yield part
    if len(lines) == 1 and not hard_x:
        yield lines[0]
    elif lines or (hard_x and term.rates):
        yield from _to_the_unit_interval(term, span, lines, hard_x)


def _to_the_unit_interval(term: Term, span: Span, lines: list[sp.Expr], hard_x: bool) -> Iterator[sp.Expr]:
    """Move the roots of linear factors to 0, 1 and ∞."""
    x, (low, high) = span.x, span.ends
    roots = [ZERO] * hard_x + [-a / b for a, b in filter(None, (linear(part, x) for part in lines))]
    beyond = [r for r in roots if not any(end not in INFINITE and is_zero(r - end, span.outer) for end in span.ends)]
    degree = plain(sp.Add(*(e for b, e in term.powers.items() if linear(b, x))))
    if low == -sp.oo:
        if high != sp.oo:
            yield high - x
    elif high == sp.oo:
        if low != 0 and len(beyond) < len(roots):
            yield x - low
        elif beyond and not term.rates and (len(beyond) > 1 or low == 0):
            yield (x - low) / (x - beyond[0])
        elif beyond and not term.rates:
            yield (low - beyond[0]) / (x - beyond[0])
    else:
        if len(beyond) == 1 and not term.rates and degree.is_Integer and degree <= -2:
            yield (x - low) * (high - beyond[0]) / ((high - low) * (x - beyond[0]))
        if len(roots) == 2 and beyond and not term.rates:
            yield from _between_roots(span, roots)
        if span.ends != (ZERO, ONE) and len(beyond) < len(roots):
            yield (x - low) / (high - low)


def _between_roots(span: Span, roots: list[sp.Expr]) -> Iterator[sp.Expr]:
    """Part of a beta integral: put the two roots at 0 and 1."""
    x, outer = span.x, interior(span.outer)
    first, second = roots if sign(roots[1] - roots[0], outer) == 1 else roots[::-1]
    if (first, second) != (ZERO, ONE):
        inside = span.direction((x - first) * (second - x)) == 1
        yield (x - first) / (second - first) if inside else (x - second) / (x - first)


def names_in(*expressions: sp.Basic) -> frozenset[str]:
    return frozenset(s.name for e in expressions for s in symbols_of(e))
