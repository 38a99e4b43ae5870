"""Sums, recognised by the ratio of consecutive terms."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import comb, factorial

import sympy as sp

from symstat.calculus.canonical import GAMMA_RATIOS, as_gammas, plain
from symstat.calculus.conditions import positive
from symstat.calculus.kernels import polylog
from symstat.calculus.logs import log_of
from symstat.calculus.rational import ONE, base_and_exponent, factors_of
from symstat.calculus.terms import ZERO, Span, is_natural, linear, polynomial, put
from symstat.calculus.tidy import is_zero, tidy
from symstat.calculus.working import UNPROVED, Identity, Matched, Remark, Worked, combined

_MOST_TO_ADD = 200
_UNDEFINED = (sp.nan, sp.zoo, sp.oo, -sp.oo)
_J = sp.Symbol("j", integer=True, nonnegative=True)


def _series(term: sp.Expr, start: int = 0) -> sp.Expr:
    return sp.Sum(term, (_J, start, sp.oo))


EXPONENTIAL = Identity("the exponential series", "z", lambda _, z: (_series(z**_J / sp.factorial(_J)), sp.exp(z)))
GEOMETRIC = Identity("the geometric series", "z", lambda _, z: (_series(z**_J), 1 / (1 - z)))
BINOMIAL = Identity(
    "the binomial theorem", "N z", lambda _, n, z: (sp.Sum(sp.binomial(n, _J) * z**_J, (_J, 0, n)), (1 + z) ** n)
)
NEGATIVE_BINOMIAL = Identity(
    "the negative binomial series", "s z", lambda _, s, z: (_series(sp.binomial(s + _J - 1, _J) * z**_J), (1 - z) ** -s)
)
LOGARITHMIC = Identity("the logarithmic series", "z", lambda _, z: (_series(z**_J / _J, 1), -sp.log(1 - z)))


def closed_sum(expr: sp.Expr, span: Span) -> Worked | None:
    """The sum over the integers from `span.low` to `span.high`."""
    x, count = span.x, plain(span.high - span.low + 1)
    if span.low == -sp.oo:
        if span.high == sp.oo:
            halves = [closed_sum(expr, replace(span, high=-ONE)), closed_sum(expr, replace(span, low=ZERO))]
            return combined(filter(None, halves)) if all(halves) else None
        j = sp.Dummy("j", integer=True)
        return closed_sum(put(expr, x, -j), replace(span, x=j, low=-span.high, high=sp.oo))
    found = None if count.is_Integer and count <= 3 else _by_terms(expr, span) or _telescoped(expr, span)
    if found is None and count.is_Integer and count <= _MOST_TO_ADD:
        value = sp.Add(*(put(expr, x, span.low + i) for i in range(count)))
        found = Worked(value, (), (Remark("Add the terms."),) * bool(count > 1))
    return None if found is None or found.value.has(*_UNDEFINED) else found


def _by_terms(expr: sp.Expr, span: Span) -> Worked | None:
    parts = []
    expr = expr.xreplace({b: as_gammas(b) for b in expr.atoms(sp.binomial) if b.args[1].is_Integer})
    for addend in _addends(expr, span):
        term = _Hypergeometric.of(addend, span)
        found = term and term.total(span)
        if not found:
            return None
        parts.append(found)
    return combined(parts)


def _addends(expr: sp.Expr, span: Span) -> Iterator[sp.Expr]:
    """The expression with every sum multiplied out, other than polynomials in x."""
    factors = sp.Mul.make_args(expr)
    for i, (base, exponent) in enumerate(map(base_and_exponent, factors)):
        if base.is_Add and is_natural(exponent) and polynomial(base, span.x) is None:
            rest = sp.Mul(*factors[:i], base ** (exponent - 1), *factors[i + 1 :])
            yield from (term for addend in base.args for term in _addends(rest * addend, span))
            return
    yield expr


def _telescoped(expr: sp.Expr, span: Span) -> Worked | None:
    x = span.x
    constant, moving = expr.as_independent(x, as_Add=False)
    for term in moving.args if moving.is_Add and len(moving.args) == 2 and span.high != sp.oo else ():
        for shift in (-1, 1):
            if is_zero(moving - term + put(term, x, x + shift), span.domain):
                last, first = (span.high, span.low - 1) if shift < 0 else (span.low, span.high + 1)
                value = constant * (put(term, x, last) - put(term, x, first))
                return Worked(value, (), (Remark("The sum telescopes."),))
    return None


@dataclass
class _Hypergeometric:
    """weight(x) × core(x), where weight is a polynomial and core(x + 1)/core(x) = z Π(x + above)/Π(x + below).

    `powers` holds each (x + c)^−s that is outside that ratio.
    """

    weight: sp.Expr = ONE
    core: sp.Expr = ONE
    z: sp.Expr = ONE
    above: list[sp.Expr] = field(default_factory=list)
    below: list[sp.Expr] = field(default_factory=list)
    powers: dict[sp.Expr, sp.Expr] = field(default_factory=dict)

    @classmethod
    def of(cls, expr: sp.Expr, span: Span) -> "_Hypergeometric | None":
        term = cls()
        if not all(term._take(*base_and_exponent(factor), span) for factor in sp.Mul.make_args(expr)):
            return None
        term.z = tidy(term.z, span.outer)
        return term

    def _take(self, base: sp.Expr, exponent: sp.Expr, span: Span) -> bool:
        x, factor = span.x, base**exponent
        if polynomial(factor, x):
            self.weight *= factor
            return True
        if not span.holds_x(base):
            line = linear(exponent, x)
            self.core, self.z = self.core * factor, self.z * base ** (line[1] if line else 0)
            return line is not None
        if span.holds_x(exponent):
            return False
        if line := linear(base, x):
            shift = plain(line[0] / line[1])
            self.weight, self.powers[shift] = self.weight * line[1] ** exponent, self.powers.get(shift, ZERO) - exponent
            return bool(exponent.is_Integer) or span.direction(line[1]) == 1
        if isinstance(base, (sp.gamma, *GAMMA_RATIOS)) and exponent.is_Integer:
            self.core *= factor
            gammas = sp.Mul.make_args(base if isinstance(base, sp.gamma) else as_gammas(base))
            return all(self._take_gamma(g, int(e * exponent), span) for g, e in map(base_and_exponent, gammas))
        number, factors = factors_of(base, completely=True) if exponent.is_Integer else (ONE, ())
        self.weight *= number**exponent
        return sum(abs(e) if e.is_Integer else 2 for _, e in factors) > 1 and all(
            self._take(b, e * exponent, span) for b, e in factors
        )

    def _take_gamma(self, function: sp.Expr, times: int, span: Span) -> bool:
        if not span.holds_x(function):
            return True
        line = linear(function.args[0], span.x) if isinstance(function, sp.gamma) else None
        if line is None or not line[1].is_Integer:
            return False
        start, slope = line
        shifts = [plain((start + i) / slope) for i in (range(slope) if slope > 0 else range(slope, 0))]
        self.z *= slope ** (slope * times)
        (self.above if slope * times > 0 else self.below).extend(shifts * abs(times))
        return True

    def total(self, span: Span) -> Worked | None:
        x, low = span.x, span.low
        if self.above or self.below:
            for shift, order in self.powers.items():
                if not is_natural(order):
                    return None
                self.core /= (x + shift) ** order
                self.above += [shift] * order
                self.below += [shift + 1] * order
            self.powers = {}
        self._cancel(span)
        first = put(self.core, x, low)
        if first == 0 or first.has(*_UNDEFINED):
            return None
        found = self._as_series(span) if self.above or self.below else self._as_rational(span)
        return found and found.times(first)

    def _cancel(self, span: Span) -> None:
        """Γ(x + a)/Γ(x + b) is a polynomial, or one over a polynomial, if a − b is whole."""
        for inverted in (False, True):
            pairs = []
            for a in list(self.above):
                gaps = [(b - a if inverted else a - b, b) for b in self.below]
                gap, b = min((g for g in gaps if is_natural(g[0])), default=(-ONE, ZERO), key=lambda g: g[0])
                if gap == 0 or (gap > 0 and a + span.high != 0):
                    pairs.append((a, b, int(gap)))
                    self.above.remove(a)
                    self.below.remove(b)
            if inverted and (self.above or self.below):
                self.above += [a for a, _, _ in pairs]
                self.below += [b for _, b, _ in pairs]
                return
            for a, b, gap in pairs:
                for shift in (min(a, b, key=lambda s: s - a) + i for i in range(gap)):
                    self.core *= (span.x + shift) ** (1 if inverted else -1)
                    if inverted:
                        self.powers[shift] = self.powers.get(shift, ZERO) + 1
                    else:
                        self.weight *= span.x + shift

    def _as_rational(self, span: Span) -> Worked | None:
        """Σ weight(x) z^(x − low) Π (x + c)^−s."""
        x, z = span.x, self.z
        if not self.powers:
            return _polynomial_geometric(self.weight, z, span)
        if len(self.powers) > 1:
            if not all(map(is_natural, self.powers.values())):
                return None
            fractions = sp.apart(self.weight / sp.Mul(*((x + c) ** s for c, s in self.powers.items())), x)
            found = _by_terms(z ** (x - span.low) * fractions, span) if fractions.is_Add else None
            return found and found.after(Remark("Take partial fractions."))
        ((shift, order),) = self.powers.items()
        parts = []
        for i, weight in enumerate(polynomial(put(self.weight, x, x - shift), x) or ()):
            if weight != 0:
                whole = is_natural(i - order)
                found = (
                    _polynomial_geometric((x + shift) ** (i - order), z, span)
                    if whole
                    else _lerch(shift, order - i, z, span)
                )
                if found is None:
                    return None
                parts.append(found.times(weight))
        return combined(parts)

    def _as_series(self, span: Span) -> Worked | None:
        """Σ weight(x) core(x)/core(low), as a whole hypergeometric series less any terms that the span leaves out."""
        x, low = span.x, span.low
        starts = [1 - b for b in self.below if is_natural(b + low - 1)]
        start = max(starts, key=lambda s: s - low) if starts else low
        if not starts or any(is_natural(-a - start) and is_natural(a + low - 1) for a in self.above):
            start, self.above, self.below = low, [*self.above, 1 - low], [*self.below, 1 - low]
        stops = [-a for a in self.above if is_natural(-a - span.high)] if span.high != sp.oo else [sp.oo]
        if not stops:
            return None
        stop = min(stops, key=lambda s: s - span.high) if span.high != sp.oo else sp.oo
        above, below = [plain(a + start) for a in self.above], [plain(b + start) for b in self.below]
        below.remove(ONE)

        def coefficient(j: int) -> sp.Expr:
            rising = [sp.Mul(*(c + i for c in side for i in range(j))) for side in (above, below)]
            return self.z**j * rising[0] / (rising[1] * factorial(j))

        parts = []
        for k, difference in enumerate(_differences(self.weight, x, start)):
            found = _whole_series([a + k for a in above], [b + k for b in below], self.z, stop - start - k, span)
            if found is None:
                return None
            parts.append(found.times(difference * coefficient(k)))
        skipped = int(low - start)
        value = combined(parts).value - sp.Add(
            *(put(self.weight, x, start + j) * coefficient(j) for j in range(skipped))
        )
        value /= coefficient(skipped)
        if stop != sp.oo:
            extra = (span.high + 1 + i for i in range(stop - span.high))
            value -= sp.Add(*(put(self.weight * self.core, x, at) for at in extra)) / put(self.core, x, low)
        records = [
            replace(r, with_polynomial=len(parts) > 1) if isinstance(r, Matched) else r for r in parts[0].records
        ]
        remarks = [Remark("Put back the missing terms, and take them off again.")] * (skipped > 0)
        return Worked(value, combined(parts).conditions, (*remarks, *records))


def _differences(weight: sp.Expr, x: sp.Symbol, at: sp.Expr) -> list[sp.Expr]:
    """A polynomial's forward differences, so that weight(at + j) = Σ differences[k] × C(j, k)."""
    values = [put(weight, x, at + i) for i in range(len(polynomial(weight, x) or ()))]
    return [sp.Add(*((-1) ** (k - i) * comb(k, i) * values[i] for i in range(k + 1))) for k in range(len(values))]


def _inside_the_disc(z: sp.Expr, span: Span) -> tuple[sp.Basic, ...]:
    if span.direction(z) != 1:
        return positive(1 - z), positive(1 + z)
    # Through the logarithm, a condition on exp(t) becomes one on t.
    return (positive(-log_of(z, span.domain)) if z.has(sp.exp) else positive(1 - z),)


def _polynomial_geometric(weight: sp.Expr, z: sp.Expr, span: Span) -> Worked:
    x, count = span.x, span.high - span.low + 1
    if z == 1:
        if span.high == sp.oo:
            return Worked(ZERO, (UNPROVED,))
        terms = (
            d * as_gammas(sp.binomial(count, k + 1, evaluate=False))
            for k, d in enumerate(_differences(weight, x, span.low))
        )
        return Worked(sp.Add(*terms), (), (Remark("Use the sums of powers of the integers."),))

    def tail(at: sp.Expr) -> sp.Expr:
        return sp.Add(*(d * z**k / (1 - z) ** (k + 1) for k, d in enumerate(_differences(weight, x, at))))

    records = (Matched(GEOMETRIC, x, (z,), with_polynomial=span.holds_x(weight)),)
    if span.high == sp.oo:
        return Worked(tail(span.low), _inside_the_disc(z, span), records)
    return Worked(tail(span.low) - z**count * tail(span.high + 1), (), records)


def _lerch(shift: sp.Expr, order: sp.Expr, z: sp.Expr, span: Span) -> Worked | None:
    """Σ z^(x − low) / (x + shift)^order."""
    first = plain(span.low + shift)
    if span.high != sp.oo:
        if z != 1 or first != 1 or span.direction(order) != 1:
            return None
        return Worked(sp.harmonic(span.high + shift, order), (), (Remark("This is a harmonic number."),))
    if first.is_Integer and first >= 1 and (z != 1 or order != 1):
        whole = sp.zeta(order) if z == 1 else polylog(order, z)
        value = (whole - sp.Add(*(z**j / sp.Integer(j) ** order for j in range(1, first)))) / z**first
    elif z == 1:
        value = -sp.digamma(first) if order == 1 else sp.zeta(order, first)
    else:
        value = sp.lerchphi(z, order, first)
    if z == 1:
        return Worked(value, (positive(order - 1),), (Remark("This is the series of the zeta function."),))
    record = Matched(LOGARITHMIC, span.x, (z,)) if order == 1 else Remark("This is the series of a polylogarithm.")
    return Worked(value, _inside_the_disc(z, span), (record,))


def _whole_series(above: list[sp.Expr], below: list[sp.Expr], z: sp.Expr, last: sp.Expr, span: Span) -> Worked | None:
    """Σ Π(a)ⱼ / Π(b)ⱼ × zʲ/j!, whose terms vanish after the `last`."""
    x, shape = span.x, (len(above), len(below))
    converges = _inside_the_disc(z, span) if last == sp.oo and shape[0] == shape[1] + 1 else ()
    if shape == (0, 0):
        return Worked(sp.exp(z), (), (Matched(EXPONENTIAL, x, (z,)),))
    if shape == (1, 0):
        record = Matched(NEGATIVE_BINOMIAL, x, (above[0], z)) if last == sp.oo else Matched(BINOMIAL, x, (last, -z))
        return Worked((1 - z) ** -above[0], converges, (record,))
    if shape == (2, 1) and z == 1:
        return _gauss(above, below[0], last, span)
    if shape == (0, 1) and span.direction(z) == 1:
        order, argument = below[0] - 1, 2 * sp.sqrt(z)
        value = sp.gamma(order + 1) * z ** (-order / 2) * sp.expand_func(sp.besseli(order, argument))
        return Worked(value, (), (Remark("This is the series of a Bessel function."),))
    if shape in ((1, 1), (2, 1)) and span.low.is_Integer and last == sp.oo:
        return Worked(sp.hyper(above, below, z), converges, (Remark("This is a hypergeometric series."),))
    return None


def _gauss(above: list[sp.Expr], c: sp.Expr, last: sp.Expr, span: Span) -> Worked:
    a, b = above if is_zero(above[0] + last) or last == sp.oo else above[::-1]
    gamma, record = sp.gamma, Remark("Use Gauss's sum." if last == sp.oo else "Use Vandermonde's identity.")
    if last != sp.oo and span.direction(a - c + 1) == 1:
        # The same ratio, reflected so that no gamma function has a negative argument.
        return Worked(gamma(1 - c + b) * gamma(1 - c + a) / (gamma(1 - c + a + b) * gamma(1 - c)), (), (record,))
    conditions = (positive(c - a - b),) if last == sp.oo else ()
    return Worked(gamma(c) * gamma(c - a - b) / (gamma(c - a) * gamma(c - b)), conditions, (record,))
