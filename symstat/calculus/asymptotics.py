"""How an expression behaves at an end of a span: its limit, and whether its integral or sum converges there.

The end is approached as z → ∞, with x = ±z or x = end ± 1/z.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import sympy as sp

from symstat.calculus.canonical import GAMMA_RATIOS, HYPERBOLIC, as_gammas, cancelled, plain
from symstat.calculus.checking import seems_zero
from symstat.calculus.conditions import assuming, decide, positive
from symstat.calculus.derivative import derivative
from symstat.calculus.logs import log_of
from symstat.calculus.rational import ONE, base_and_exponent
from symstat.calculus.signs import interior, sign
from symstat.calculus.terms import ZERO, Span, is_natural, linear, monomials, put
from symstat.calculus.tidy import is_zero, size
from symstat.core.domain import Domain

_LONGEST = 30  # operations in an expression that the rule is tried on
_DEEPEST = 5  # uses of l'Hôpital's rule, one inside another


class Unknown(Exception):
    """The behaviour is beyond these rules. An argument is an expression whose sign would let them go on."""


@dataclass(frozen=True)
class Order:
    """z^power (log z)^logs exp(Σ c × order). With `rough`, lesser terms are missing from the exponent."""

    power: sp.Expr = ZERO
    logs: sp.Expr = ZERO
    exponent: tuple[tuple["Order", sp.Expr], ...] = ()
    rough: bool = False

    def __mul__(self, other: "Order") -> "Order":
        terms = dict(self.exponent)
        rough = self.rough or other.rough
        for order, c in other.exponent:
            terms[order] = terms.get(order, ZERO) + c
            if is_zero(terms[order]):
                if rough:
                    raise Unknown
                del terms[order]
        return Order(self.power + other.power, self.logs + other.logs, tuple(terms.items()), rough)

    def __pow__(self, k: sp.Expr) -> "Order":
        return Order(plain(self.power * k), self.logs * k, tuple((o, c * k) for o, c in self.exponent), self.rough)


Lead = tuple[sp.Expr, Order]
CONSTANT = Order()
_LOG = Order(logs=ONE)


class End:
    """One end of a span."""

    def __init__(self, span: Span, upper: bool) -> None:
        self.span, self.x, self.upper = span, span.x, upper
        self.at = span.high if upper else span.low
        self.infinite = self.at in (sp.oo, -sp.oo)
        self.outer = interior(span.outer)
        self.depth = 0

    def _sign(self, expr: sp.Expr) -> int:
        found = sign(expr, self.outer)
        if found is None and not is_zero(expr, self.outer):
            raise Unknown(expr)
        return found or 0

    def either_way(self, question: Callable[["End"], sp.Basic], splits: int = 2) -> sp.Basic | None:
        """The answer, if there is one. Where it hangs on a sign, both signs must give the same."""
        try:
            return question(self)
        except Unknown as doubt:
            if not doubt.args or not splits:
                return None
            sides = [assuming(self.outer, positive(s * doubt.args[0])) for s in (1, -1)]
            answers = {
                End(replace(self.span, outer=side), self.upper).either_way(question, splits - 1) for side in sides
            }
            return answers.pop() if len(answers) == 1 else None

    def growth(self, order: Order) -> int:
        """1 if the order tends to infinity, -1 if to zero, and 0 if it is constant."""
        if order.exponent:
            return self._sign(self._dominant([(c, o) for o, c in order.exponent])[0][0])
        return self._sign(order.power) or self._sign(order.logs)

    def _compare(self, first: Order, second: Order) -> int:
        return 0 if first == second and not first.rough else self.growth(first * second**-ONE)

    def _dominant(self, leads: list[Lead]) -> list[Lead]:
        best = leads[:1]
        for lead in leads[1:]:
            comparison = self._compare(lead[1], best[0][1])
            best = [lead] if comparison > 0 else [*best, lead] if comparison == 0 else best
        return best

    @property
    def stretch(self) -> Lead:
        """dx/dz."""
        if self.infinite:
            return (ONE if self.upper else -ONE), CONSTANT
        return (ONE if self.upper else -ONE), Order(sp.Integer(-2))

    def lead(self, expr: sp.Expr) -> Lead:
        """A coefficient and an order whose product is asymptotic to the expression."""
        if not self.span.holds_x(expr):
            return expr, CONSTANT
        if expr == self.x:
            if self.infinite:
                return self.stretch[0], Order(ONE)
            return (-self.stretch[0], Order(-ONE)) if is_zero(self.at) else (self.at, CONSTANT)
        if expr.is_Mul:
            return _product(map(self.lead, expr.args))
        if expr.is_Add:
            return self._of_sum(expr)
        base, exponent = base_and_exponent(expr)
        if self.span.holds_x(exponent):
            return self._of_exponential(exponent if base is sp.E else exponent * log_of(base, self.span.domain))
        if expr.is_Pow:
            coefficient, order = self.lead(base)
            return coefficient**exponent, order**exponent
        if isinstance(expr, sp.log):
            return self._of_logarithm(expr.args[0])
        if isinstance(expr, sp.Abs):
            coefficient, order = self.lead(expr.args[0])
            return abs(coefficient), order
        return self._of_function(expr)

    def limit(self, expr: sp.Expr) -> sp.Expr:
        number, rest = expr.as_coeff_Mul()
        if isinstance(rest, sp.log):
            return number * sp.log(self.limit(rest.args[0])).xreplace({sp.zoo: -sp.oo})
        coefficient, order = self.lead(expr)
        growth = self.growth(order)
        return coefficient if growth == 0 else ZERO if growth < 0 else self._sign(coefficient) * sp.oo

    def _of_sum(self, expr: sp.Expr) -> Lead:
        leads = [self.lead(term) for term in expr.args]
        best = self._dominant(leads)
        coefficient = sp.Add(*(c for c, _ in best))
        if not is_zero(coefficient, self.outer):
            if len(best) > 1 and seems_zero(coefficient, self.outer):
                raise Unknown
            return coefficient, best[0][1]
        if self.growth(best[0][1]) == 0:
            return self._vanishing(expr)
        first = expr.args[leads.index(best[0])]
        return _product([best[0], self._vanishing(sp.Add(*(term / first for term in expr.args)))])

    def _vanishing(self, expr: sp.Expr) -> Lead:
        """An expression that tends to zero, from its derivative."""
        if self.depth >= _DEEPEST or size(expr) > _LONGEST:
            raise Unknown
        slope = derivative(expr, self.x)
        if slope.has(sp.Derivative) or (slope := cancelled(slope, self.span.domain)) == 0:
            raise Unknown
        self.depth += 1
        try:
            coefficient, order = _product([self.lead(slope), self.stretch])
        finally:
            self.depth -= 1
        if order.exponent:
            c, top = self._dominant([(c, o) for o, c in order.exponent])[0]
            if top.exponent or top.power == 0:
                raise Unknown
            return coefficient / (c * top.power), order * Order(ONE) * top**-ONE
        if is_zero(order.power + 1):
            return coefficient / (order.logs + 1), Order(logs=order.logs + 1)
        return coefficient / (order.power + 1), order * Order(ONE)

    def _of_exponential(self, exponent: sp.Expr) -> Lead:
        factors: list[Lead] = []
        for monomial, rate in monomials(exponent, self.span).items():
            if isinstance(monomial, sp.log):
                factors.append(self.lead(sp.Pow(monomial.args[0], rate, evaluate=False)))
                continue
            inner = monomial / self.x
            if (
                self.at == sp.oo
                and isinstance(inner, sp.log)
                and (line := linear(inner.args[0], self.x))
                and line[0] != 0
            ):
                # x log(a + bx) is x log(bx) + a/b, with nothing left over that matters.
                exact = self.x * (sp.log(self.x) + sp.log(line[1])) + line[0] / line[1]
                factors.append(self._of_exponential(rate * exact))
                continue
            coefficient, order = self.lead(monomial)
            growth = self.growth(order)
            if growth > 0:
                if self._compare(order, _LOG) <= 0:
                    raise Unknown
                rough = any(self.span.holds_x(e) for e in monomial.atoms(sp.Add, sp.Function) - {sp.log(self.x)})
                factors.append((ONE, Order(exponent=((replace(order, rough=False), rate * coefficient),), rough=rough)))
            elif growth == 0:
                factors.append((sp.exp(rate * coefficient), CONSTANT))
        return _product(factors)

    def _of_logarithm(self, argument: sp.Expr) -> Lead:
        coefficient, order = self.lead(argument)
        if order.exponent:
            return self._dominant([(c, o) for o, c in order.exponent])[0]
        if not is_zero(order.power):
            return order.power, _LOG
        if order.logs != 0:
            raise Unknown
        return self.lead(argument - 1) if is_zero(coefficient - 1, self.outer) else (sp.log(coefficient), CONSTANT)

    def _of_function(self, expr: sp.Expr) -> Lead:
        if isinstance(expr, GAMMA_RATIOS):
            return self.lead(as_gammas(expr))
        if isinstance(expr, HYPERBOLIC):
            return self.lead(expr.rewrite(expr.func, sp.exp))
        if isinstance(expr, sp.tan):
            return self.lead(sp.Mul(sp.sin(*expr.args), 1 / sp.cos(*expr.args)))
        if not isinstance(expr, sp.Function) or expr.is_Piecewise or not all(isinstance(a, sp.Expr) for a in expr.args):
            raise Unknown
        limits = [self.limit(argument) for argument in expr.args]
        if limits[-1] in (sp.oo, -sp.oo) and not any(map(self.span.holds_x, expr.args[:-1])):
            return self.lead(self._far_out(expr, limits[-1] == sp.oo))
        if limits[-1] == 0 and expr.func in _NEAR_ZERO and not any(map(self.span.holds_x, expr.args[:-1])):
            return self.lead(_NEAR_ZERO[expr.func](expr.args[0], expr.args[-1]))
        value = expr.func(*limits)
        if value.has(sp.oo, -sp.oo, sp.zoo, sp.nan) or isinstance(expr, sp.floor | sp.ceiling | sp.sign):
            raise Unknown
        return self._vanishing(expr) if value == 0 else (value, CONSTANT)

    def _far_out(self, expr: sp.Expr, upwards: bool) -> sp.Expr:
        """A simpler expression asymptotic to a function whose last argument is large."""
        order, z = expr.args[0], expr.args[-1]
        if isinstance(expr, sp.erf | sp.atan) or (isinstance(expr, sp.erfc) and not upwards):
            return expr.func(sp.oo if upwards else -sp.oo)
        if isinstance(expr, sp.floor | sp.ceiling):
            return z
        if isinstance(expr, sp.asinh):
            return sp.log(z) if upwards else -sp.log(-z)
        if upwards and isinstance(expr, sp.gamma) and (line := linear(z, self.x)):
            big = line[1] * self.x
            return sp.sqrt(2 * sp.pi) * big ** (line[0] - sp.S.Half) * sp.exp(big * sp.log(big) - big)
        if upwards and isinstance(expr, sp.polygamma):
            return sp.log(z) if order == 0 else (-1) ** (order + 1) * sp.gamma(order) / z**order
        if not upwards or expr.func not in _FAR_OUT:
            raise Unknown
        return _FAR_OUT[expr.func](order, z)

    def convergence(self, expr: sp.Expr) -> sp.Basic:
        """A condition under which the integral converges absolutely here. If it is `false`, the integral diverges."""
        _, order = _product([self.lead(expr), self.stretch])
        algebraic = positive(-1 - (order.logs if is_zero(order.power + 1) else order.power))
        terms = list(order.exponent)
        ways = [
            sp.And(positive(-c), *(self._yields(other, (o, c)) for other in terms if other[0] != o)) for o, c in terms
        ]
        # With no growing exponential, the power decides at worst.
        if not order.rough:
            ways.append(sp.And(algebraic, *(positive(-c, strictly=False) for _, c in terms)))
        condition = sp.Or(*ways)
        answer = decide(condition, self.outer)
        if answer is False and terms and self.growth(order) <= 0:
            raise Unknown
        return condition if answer is None else sp.S(answer)

    def _yields(self, other: tuple[Order, sp.Expr], decaying: tuple[Order, sp.Expr]) -> sp.Basic:
        """That this term of the exponent does not outgrow the decaying one."""
        harmless = positive(-other[1], strictly=False)
        try:
            comparison = self._compare(decaying[0], other[0])
        except Unknown:
            if other[0].exponent or decaying[0].exponent:
                raise
            ahead = decaying[0].power - other[0].power
            level = decaying[0].logs == other[0].logs
            tied = sp.And(positive(ahead, strictly=False), positive(-other[1] - decaying[1]), level)
            return sp.Or(harmless, positive(ahead), tied)
        return sp.true if comparison > 0 else harmless if comparison < 0 else positive(-other[1] - decaying[1])


_NEAR_ZERO = {
    sp.gamma: lambda _, z: 1 / z,
    sp.polygamma: lambda m, z: -((-1) ** m) * sp.factorial(m) / z ** (m + 1),
    sp.lowergamma: lambda s, z: z**s / s,
    sp.besseli: lambda order, z: (z / 2) ** order / sp.gamma(order + 1),
    sp.besselk: lambda order, z: -sp.log(z) if order == 0 else sp.gamma(abs(order)) / (2 * (z / 2) ** abs(order)),
}
_FAR_OUT = {
    sp.erfc: lambda _, z: sp.exp(-(z**2)) / (z * sp.sqrt(sp.pi)),
    sp.besseli: lambda _, z: sp.exp(z) / sp.sqrt(2 * sp.pi * z),
    sp.besselk: lambda _, z: sp.exp(-z) * sp.sqrt(sp.pi / (2 * z)),
    sp.uppergamma: lambda s, z: z ** (s - 1) * sp.exp(-z),
    sp.lowergamma: lambda s, _: sp.gamma(s),
    sp.expint: lambda _, z: sp.exp(-z) / z,
    sp.loggamma: lambda _, z: z * sp.log(z),
}


def _product(leads: Iterable[Lead]) -> Lead:
    coefficient, order = ONE, CONSTANT
    for c, o in leads:
        coefficient, order = coefficient * c, order if o is CONSTANT else order * o
    return coefficient, order


def _hides_a_zero(value: sp.Expr, domain: Domain) -> bool:
    """Under a power or a logarithm, where SymPy does not see that it is one."""
    inner = [p.base for p in value.atoms(sp.Pow) if not is_natural(p.exp)] + [f.args[0] for f in value.atoms(sp.log)]
    return any(is_zero(e) or seems_zero(e, domain) for e in inner)


def _hides_a_pole(expr: sp.Expr, end: End) -> bool:
    """In the argument of a function, where SymPy would take 0 × Γ(∞) for 0."""
    functions = (f for f in expr.atoms(sp.Function) if not isinstance(f, sp.exp | sp.log))
    return any(
        put(arg, end.x, end.at).has(sp.zoo, sp.oo) for f in functions for arg in f.args if isinstance(arg, sp.Expr)
    )


def across(expr: sp.Expr, span: Span) -> sp.Expr | None:
    """[expr] from the lower end to the upper, if both limits are found and finite."""
    low, high = (limit(expr, span, upper) for upper in (False, True))
    return None if low is None or high is None or {low, high} & {sp.oo, -sp.oo} else high - low


@lru_cache(maxsize=2048)
def limit(expr: sp.Expr, span: Span, upper: bool) -> sp.Expr | None:
    """The limit from inside at the upper or lower end, if these rules can tell."""
    end = End(span, upper)
    if not end.infinite and not expr.has(sp.floor, sp.ceiling, sp.sign, sp.Piecewise):
        value = put(expr, span.x, end.at)
        if (
            not value.has(sp.nan, sp.zoo, sp.oo, -sp.oo)
            and not _hides_a_zero(value, end.outer)
            and not _hides_a_pole(expr, end)
        ):
            return value
    return end.either_way(lambda side: side.limit(expr))
