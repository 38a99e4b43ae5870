"""The search for a closed form of one smooth integral: a flat list of strategies, with a fixed allowance of work."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import sympy as sp

from symstat.calculus.asymptotics import across
from symstat.calculus.canonical import cancelled
from symstat.calculus.conditions import decide
from symstat.calculus.derivative import derivative
from symstat.calculus.elementary import ELEMENTARY
from symstat.calculus.kernels import KERNELS, LAST_KERNELS, SPECIAL_KERNELS, Kernel
from symstat.calculus.rational import ONE, base_and_exponent
from symstat.calculus.substitution import (
    INFINITE,
    candidates,
    centring,
    changed,
    hard_parts,
    image,
    inverse,
    names_in,
    new_variable,
)
from symstat.calculus.terms import (
    ZERO,
    Span,
    Term,
    collect,
    expanded,
    expanded_once,
    is_natural,
    like_terms,
    linear,
    polynomial,
    product,
    put,
)
from symstat.calculus.tidy import is_zero
from symstat.calculus.working import MULTIPLY_OUT, UNPROVED, Remark, Substituted, Worked, combined, of_a_part

# Counted, not timed, so that the same input gives the same answer on every machine.
_ALLOWANCE = 250
_DEEPEST = 5
_DIFFERENTIABLE = (sp.log, sp.erf, sp.erfc, sp.atan, sp.asin, sp.uppergamma, sp.lowergamma, sp.expint)


def closed_integral(expr: sp.Expr, span: Span) -> Worked | None:
    search = _Search(names_in(expr, *span.ends, *span.outer.symbols))
    function = centring(expr, span)
    new = None if function is None else image(function, span, search.taken)
    if new is None:
        return search.closed(collect(expr, span), span)
    old = inverse(function, new.x, span)
    slope = span.direction(derivative(function, span.x)) * derivative(old, new.x)
    centred = put(expr, span.x, old) * slope
    found = search.closed(collect(centred, new), new)
    return found and found.after(Substituted(function, new, (centred,)))


class _Search:
    def __init__(self, taken: frozenset[str]) -> None:
        self.taken, self.allowance = taken, _ALLOWANCE
        self.known: dict[tuple, Worked | None] = {}
        self.desperate = self.passed_over = False

    def closed(self, term: Term, span: Span) -> Worked | None:
        """The last kernels count only on a second pass, once everything else has failed."""
        found = self.integral(term, span, 0)
        if found or not self.passed_over:
            return found
        self.known, self.allowance, self.desperate = {k: v for k, v in self.known.items() if v}, _ALLOWANCE, True
        return self.integral(term, span, 0)

    def integral(self, term: Term, span: Span, depth: int) -> Worked | None:
        key = (term.key, span)
        if key not in self.known:
            self.known[key] = None  # a strategy that comes back to this integral has gone in a circle
            self.known[key] = self._of_shape(term.shape, span, depth)
        found = self.known[key]
        return found and found.times(term.coefficient)

    def _of_shape(self, term: Term, span: Span, depth: int) -> Worked | None:
        if found := _first((*KERNELS, *ELEMENTARY), term, span):
            return found
        if self.allowance <= 0 or depth > _DEEPEST:
            return None
        if not term.sums:
            self.allowance -= 1
            strategies = [
                self._use_symmetry,
                self._special,
                self._partial_fractions,
                self._substitute,
                self._half_angle,
                self._split_at_zero,
                self._regroup,
                self._by_parts,
                self._last,
            ]
        elif _is_ready(term, span):
            strategies = [self._multiply_out, self._substitute, self._by_parts]
        else:
            strategies = [self._use_symmetry, self._chain_rule, self._substitute, self._multiply_out, self._by_parts]
        return next(filter(None, (strategy(term, span, depth) for strategy in strategies)), None)

    def _special(self, term: Term, span: Span, depth: int) -> Worked | None:
        return _first(SPECIAL_KERNELS, term, span)

    def _last(self, term: Term, span: Span, depth: int) -> Worked | None:
        found = _first(LAST_KERNELS, term, span)
        self.passed_over |= found is not None
        return found if self.desperate else None

    def _sum(self, parts: Iterable[tuple[Term, Span]], depth: int) -> Worked | None:
        results = []
        for term, span in parts:
            found = self.integral(term, span, depth)
            diverges = found and any(c is not UNPROVED and decide(c, span.domain) is False for c in found.conditions)
            if (found is None or diverges) and is_zero(term.coefficient, span.outer):
                continue
            if found is None:
                return None
            # The finite parts of divergent terms add up only if all were taken in one variable.
            if diverges and any(isinstance(record, Substituted) for record in found.records):
                return None
            results.append(found)
        return combined(results)

    def _multiply_out(self, term: Term, span: Span, depth: int) -> Worked | None:
        terms = expanded(term, span) if _is_ready(term, span) else expanded_once(term, span)
        found = self._sum(((t, span) for t in terms), depth)
        return found and found.after(MULTIPLY_OUT) if len(terms) > 1 else found

    def _substitute(self, term: Term, span: Span, depth: int) -> Worked | None:
        for function in dict.fromkeys(candidates(term, span)):
            self.allowance -= 2
            new = changed(term, span, function, self.taken)
            if new and (found := self.integral(*new, depth + 1)):
                return found.after(Substituted(function, new[1], (new[0],)))
        return None

    def _chain_rule(self, term: Term, span: Span, depth: int) -> Worked | None:
        """g′ gᵉ, where g is spread over several factors."""
        raised = {b: e for b, e in term.powers.items() if not is_natural(e)}
        if len(raised) < 2 or len(set(raised.values())) > 1 or term.rates or len(term.powers) > len(raised) + 1:
            return None
        inner = sp.Mul(*raised)
        ratio = cancelled(term.without(*raised).expression / derivative(inner, span.x), span.domain)
        new = None if span.holds_x(ratio) else image(inner, span, self.taken)
        if new is None:
            return None
        simple = Term(ratio * span.direction(derivative(inner, span.x)), {new.x: next(iter(raised.values()))})
        found = self.integral(simple, new, depth + 1)
        return found and found.after(Substituted(inner, new, (simple,)))

    def _use_symmetry(self, term: Term, span: Span, depth: int) -> Worked | None:
        if span.low != -span.high:
            return None
        expr = term.expression
        mirrored = put(expr, span.x, -span.x)
        if mirrored == -expr:
            return Worked(ZERO, (UNPROVED,), (Remark("An odd function integrates to zero over a symmetric range."),))
        if mirrored == expr and (found := self._over(expr, replace(span, low=ZERO), depth)):
            return found.times(sp.Integer(2)).after(Remark("An even function needs only the positive half, twice."))
        return None

    def _over(self, expr: sp.Expr, span: Span, depth: int) -> Worked | None:
        return self.integral(collect(expr, span), span, depth)

    def _half_angle(self, term: Term, span: Span, depth: int) -> Worked | None:
        """A rational function of sin x and cos x, over a period."""
        x, expr = span.x, term.expression
        if not expr.has(sp.sin, sp.cos) or term.rates or span.high - span.low != 2 * sp.pi:
            return None
        phases = list({f.args[0] for f in expr.atoms(sp.sin, sp.cos) if span.holds_x(f)})
        angle = phases[0] if len(phases) == 1 and derivative(phases[0], x) in (1, -1) else x
        line = Span(new_variable(span, self.taken, False), *INFINITE, span.outer)
        u, expr = line.x, expr if angle != x else sp.expand_trig(expr)
        expr = expr.xreplace({sp.cos(angle): (1 - u**2) / (1 + u**2), sp.sin(angle): 2 * u / (1 + u**2)})
        found = (
            None if span.holds_x(expr) else self._over(cancelled(2 * expr / (1 + u**2), line.domain), line, depth + 1)
        )
        return found and found.after(Substituted(sp.tan(angle / 2), line))

    def _split_at_zero(self, term: Term, span: Span, depth: int) -> Worked | None:
        if span.direction(span.low) != -1 or span.direction(span.high) != 1:
            return None
        halves = (replace(span, high=ZERO), replace(span, low=ZERO))
        left = self._over(term.expression, halves[0], depth)
        right = left and self._over(term.expression, halves[1], depth)
        return left and right and combined([left, right]).after(Remark("Split the range at zero."))

    def _partial_fractions(self, term: Term, span: Span, depth: int) -> Worked | None:
        x = span.x
        poles = [b for b, e in term.powers.items() if is_natural(-e) and len(polynomial(b, x) or ()) in (2, 3)]
        for first, second in combinations(poles, 2):
            # Multiplying by 1 = p·first + q·second lowers one of the two powers in each term.
            p, q, one = sp.gcdex(first, second, x)
            if one == 1:
                halves = [term * collect(m, span) * Term(powers={b: ONE}) for m, b in ((p, first), (q, second))]
                found = self._sum(((t, span) for t in like_terms(halves)), depth)
                return found and found.after(Remark("Take partial fractions."))
        return None

    def _regroup(self, term: Term, span: Span, depth: int) -> Worked | None:
        """Factor a sum, or join two linear factors whose powers differ by a whole number."""
        x = span.x
        for base, exponent in term.powers.items():
            factored = cancelled(base, span.domain, completely=True) if base.is_Add else base
            if sum(span.holds_x(f) for f in sp.Mul.make_args(factored)) > 1 or factored.is_Pow:
                factors = [collect(f, span) for f in sp.Mul.make_args(factored)]
                split = product(factors)
                if exponent.is_Integer or all(span.direction(b) == 1 for b in (split.coefficient, *split.powers)):
                    return self.integral(term.without(base) * split**exponent, span, depth + 1)
        lines = [(b, e) for b, e in term.powers.items() if not is_natural(e)]
        if len(lines) != 2 or not all(linear(b, x) for b, _ in lines):
            return None
        (first, i), (second, j) = lines
        if i.is_Integer or not (i - j).is_Integer:
            return None
        least = j if i - j > 0 else i
        joined = Term(powers={first: -least, second: -least, sp.expand_mul(first * second): least})
        return self.integral(term * joined, span, depth + 1)

    def _by_parts(self, term: Term, span: Span, depth: int) -> Worked | None:
        factor = next((b for b, e in term.powers.items() if is_natural(e) and _simplifies(b, span)), None)
        if factor is None or depth > 2:
            return None
        inner = factor ** term.powers[factor]
        for antiderivative in self._antiderivatives(term.without(factor), span, depth):
            boundary = across(antiderivative * inner, span)
            if boundary is not None and (
                rest := self._over(antiderivative * derivative(inner, span.x), span, depth + 2)
            ):
                records = (Remark("Integrate by parts."), *of_a_part(rest.records))
                return Worked(boundary - rest.value, (UNPROVED,), records)
        return None

    def _antiderivatives(self, term: Term, span: Span, depth: int) -> Iterable[sp.Expr]:
        """Those that vanish at an end of the span."""
        x = span.x
        y = new_variable(span, self.taken, span.direction(x) == 1)
        for direction, ends in ((1, (span.low, x)), (-1, (x, span.high))):
            found = self._over(put(term.expression, x, y), Span(y, *ends, span.domain), depth + 2)
            if found and all(c is UNPROVED or decide(c, span.domain) for c in found.conditions):
                yield direction * found.value


def _first(kernels: Iterable[Kernel], term: Term, span: Span) -> Worked | None:
    return None if term.sums else next(filter(None, (kernel(term, span) for kernel in kernels)), None)


def _simplifies(base: sp.Expr, span: Span) -> bool:
    """Whether differentiating it removes a special function."""
    moving = [term.as_coeff_Mul()[1] for term in sp.Add.make_args(base) if span.holds_x(term)]
    return all(isinstance(term, _DIFFERENTIABLE) for term in moving)


def _is_ready(term: Term, span: Span) -> bool:
    """Whether the hard parts are already those of a kernel, so that no change of variable need come first."""
    x = span.x
    simple = all(linear(part, x) for part in hard_parts(term, span))
    powers = {base_and_exponent(m)[1] if base_and_exponent(m)[0] == x else None for m in term.rates}
    lone_square = powers == {2} and span.ends == (ZERO, sp.oo)
    lines = [part for part in hard_parts(term, span) if part != x]
    standard = not lines or span.ends == (ZERO, sp.oo) or (span.ends == (ZERO, ONE) and lines == [1 - x] * len(lines))
    return (
        simple and standard and powers <= {1, 2, -1} and powers != {-1} and not lone_square and not (lines and powers)
    )
