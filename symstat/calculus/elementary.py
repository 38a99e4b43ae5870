"""Kernels that hold on any interval, because they have an antiderivative, and those of trigonometric polynomials."""

from math import comb, perm

import sympy as sp
from sympy.simplify.fu import TR8

from symstat.calculus.asymptotics import across
from symstat.calculus.conditions import positive
from symstat.calculus.derivative import derivative
from symstat.calculus.kernels import HALF_LINE, Kernel, exponents, rates
from symstat.calculus.rational import ONE
from symstat.calculus.terms import ZERO, Span, Term, is_natural, linear, polynomial, put
from symstat.calculus.tidy import is_zero, tidy
from symstat.calculus.working import DIRECTLY, UNPROVED, Identity, Matched, Remark, Worked

HALF = sp.S.Half
LINE = (-sp.oo, sp.oo)
GAUSSIAN = Identity(
    "a Gaussian kernel",
    "c",
    lambda x, c: (sp.Integral(sp.exp(-c * x**2), (x, -sp.oo, sp.oo)), sp.sqrt(sp.pi / c)),
)
CIRCULAR = Identity(
    "a Bessel integral",
    "j c",
    lambda x, j, c: (
        sp.Integral(sp.cos(j * x) * sp.exp(c * sp.cos(x)), (x, -sp.pi, sp.pi)),
        2 * sp.pi * sp.besseli(j, c),
    ),
)
_BY_PARTS = Remark("Integrate by parts until the power is gone.")


def _between(antiderivative: sp.Expr, span: Span, vanishes_at: tuple[sp.Expr, ...] = ()) -> sp.Expr:
    low, high = (ZERO if end in vanishes_at else put(antiderivative, span.x, end) for end in span.ends)
    return high - low


def _decay(rate: sp.Expr, span: Span) -> tuple[sp.Basic, ...]:
    """That exp(rate × x) dies away at each infinite end."""
    return tuple(positive(-rate if end == sp.oo else rate) for end in span.ends if end in LINE)


def _power(term: Term, span: Span) -> Worked | None:
    x = span.x
    found = None if term.rates else exponents(term, x, sp.log(x))
    if not found or not is_natural(found[1]):
        return None
    s, k = found[0] + 1, int(found[1])
    if not (is_natural(found[0]) and k == 0) and span.direction(x) != 1:
        return None
    singular = (ZERO, *LINE)
    conditions = tuple(positive(s if end == 0 else -s) for end in span.ends if end in singular)
    if s == 0:
        antiderivative = sp.log(x) ** (k + 1) / (k + 1)
    else:
        antiderivative = x**s * sp.Add(
            *((-1) ** j * perm(k, j) * sp.log(x) ** (k - j) / s ** (j + 1) for j in range(k + 1))
        )
    return Worked(_between(antiderivative, span, singular), conditions, (_BY_PARTS if k else DIRECTLY,))


def _exponential(term: Term, span: Span) -> Worked | None:
    x = span.x
    found, rate = exponents(term, x), rates(term, x)
    if not found or not rate or rate[0] == 0 or not is_natural(found[0]):
        return None
    k, c = int(found[0]), rate[0]
    antiderivative = sp.exp(c * x) * sp.Add(
        *((-1) ** j * perm(k, j) * x ** (k - j) / c ** (j + 1) for j in range(k + 1))
    )
    return Worked(_between(antiderivative, span, LINE), _decay(c, span), (_BY_PARTS if k else DIRECTLY,))


def _gaussian(term: Term, span: Span) -> Worked | None:
    x = span.x
    found, rate = exponents(term, x), rates(term, x, x**2)
    if not found or not rate or rate[1] == 0 or not is_natural(found[0]):
        return None
    k, c = int(found[0]), -rate[1]
    if (span.ends == HALF_LINE and rate[0] == 0) or (not set(span.ends) & set(LINE) and span.direction(c) != 1):
        return None
    centre = tidy(rate[0] / (2 * c), span.outer)
    z, root = x - centre, sp.sqrt(c)
    edges = [sp.sign(end) if end in LINE else sp.erf(tidy(root * (end - centre), span.outer)) for end in span.ends]
    central = [sp.sqrt(sp.pi) / (2 * root) * (edges[1] - edges[0])]
    for j in range(1, k + 1):
        boundary = _between(-(z ** (j - 1)) * sp.exp(-c * z**2), span, LINE)
        central.append((boundary + (j - 1) * central[j - 2]) / (2 * c))
    value = sp.exp(c * centre**2) * sp.Add(*(comb(k, j) * centre ** (k - j) * central[j] for j in range(k + 1)))
    records = [Remark("Complete the square in the exponent.")] * (centre != 0)
    if span.ends != LINE:
        records += [DIRECTLY if k == 1 and centre == 0 else _BY_PARTS] * (k > 0)
        records += [Remark("What is left is an error function.")] * (k % 2 == 0 or centre != 0)
        return Worked(value, (positive(c),), tuple(records))
    if k > 0 and (k % 2 or centre != 0):
        records.append(Remark("Odd powers about the centre integrate to zero."))
    if k > 1:
        records.append(Remark("Integration by parts lowers an even power by two."))
    return Worked(value, (positive(c),), (*records, *[Matched(GAUSSIAN, x, (c,))] * (k % 2 == 0 or centre != 0)))


def _skew_gaussian(term: Term, span: Span) -> Worked | None:
    """x^k erf(a + bx) times a Gaussian, over the whole line."""
    x = span.x
    error = next((base for base in term.powers if isinstance(base, sp.erf | sp.erfc)), None)
    found, rate = exponents(term, x, error), rates(term, x, x**2)
    if error is None or span.ends != LINE:
        return None
    line = linear(error.args[0], x)
    if not line or not found or not rate or rate[1] == 0 or found[1] != 1 or not is_natural(found[0]):
        return None
    c, tilt = -rate[1], sp.Dummy(real=True)
    argument = (line[0] + line[1] * tilt / (2 * c)) / sp.sqrt(1 + line[1] ** 2 / c)
    value = sp.sqrt(sp.pi / c) * sp.exp(tilt**2 / (4 * c)) * error.func(argument)
    for _ in range(found[0]):
        value = derivative(value, tilt)
    record = Remark("A normal average of an error function is another error function.")
    return Worked(value.xreplace({tilt: rate[0]}), (positive(c),), (record,))


def _gaussian_in_roots(term: Term, span: Span) -> Worked | None:
    """x^k exp(−ax − b/x) for k = −1/2 or −3/2, whose exponent is a square in √(ax) ± √(b/x)."""
    x = span.x
    found, rate = exponents(term, x), rates(term, x, 1 / x)
    if not found or found[0] not in (-HALF, -3 * HALF) or not rate or any(span.direction(r) != -1 for r in rate):
        return None
    a, b = sp.sqrt(-rate[0]), sp.sqrt(-rate[1])
    minus, plus = (sp.exp(2 * side * a * b) * sp.erfc(a * sp.sqrt(x) + side * b / sp.sqrt(x)) for side in (-1, 1))
    value = across(-sp.sqrt(sp.pi) / 2 * ((minus + plus) / a if found[0] == -HALF else (minus - plus) / b), span)
    record = Remark("The exponent is a perfect square in two ways, and each gives an error function.")
    return None if value is None else Worked(value, (), (record,))


def _quadratic(term: Term, span: Span) -> Worked | None:
    """x^k (a + bx²)^q, for a whole or half q."""
    x = span.x
    base = next((b for b in term.powers if b != x), None)
    parts = None if term.rates or base is None else polynomial(base, x)
    found = exponents(term, x, base) if parts and len(parts) == 3 and parts[1] == 0 else None
    if (
        not parts
        or not found
        or not is_natural(found[0])
        or not (2 * found[1]).is_Integer
        or span.ends in (LINE, HALF_LINE)
    ):
        return None
    a, b = parts[0], parts[2]
    bend = span.direction(b)
    if span.direction(a) != 1 or not bend or abs(found[1]) > 12 or (bend < 0 and found[1].is_Integer):
        return None
    scale = sp.sqrt(bend * b / a)

    def antiderivative(k: int, q: sp.Expr) -> sp.Expr:
        if k >= 2:
            return (antiderivative(k - 2, q + 1) - a * antiderivative(k - 2, q)) / b
        if k == 1:
            return sp.log(base) / (2 * b) if q == -1 else base ** (q + 1) / (2 * b * (q + 1))
        if q in (-1, -HALF):
            return (sp.atan if q == -1 else sp.asinh if bend > 0 else sp.asin)(scale * x) * a**q / scale
        if q < -1:
            return ((2 * q + 3) * antiderivative(0, q + 1) - x * base ** (q + 1)) / (2 * (q + 1) * a)
        return (x * base**q + (2 * q * a * antiderivative(0, q - 1) if q else 0)) / (2 * q + 1)

    value = across(antiderivative(int(found[0]), found[1]), span)
    return None if value is None else Worked(value, (UNPROVED,), (DIRECTLY,))


def _waves(term: Term, span: Span) -> list[tuple[sp.Expr, sp.Expr, sp.Expr]] | None:
    """The term's sines and cosines as Σ amplitude × cos(frequency × x + phase)."""
    waves = {b: e for b, e in term.powers.items() if isinstance(b, sp.sin | sp.cos)}
    if not all(is_natural(e) and linear(b.args[0], span.x) for b, e in waves.items()):
        return None
    expr = sp.Mul(*(b**e for b, e in waves.items()))
    while (flatter := sp.expand_mul(TR8(expr))) != expr:
        expr = flatter
    found = []
    for addend in sp.Add.make_args(expr):
        amplitude, wave = addend.as_independent(span.x, as_Add=False)
        line = (
            (ZERO, ZERO) if wave is ONE else linear(wave.args[0], span.x) if isinstance(wave, sp.sin | sp.cos) else None
        )
        if line is None:
            return None
        found.append((amplitude, line[1], line[0] - (sp.pi / 2 if isinstance(wave, sp.sin) else 0)))
    return found


def _trigonometric(term: Term, span: Span) -> Worked | None:
    x = span.x
    rest = term.without(*(b for b in term.powers if isinstance(b, sp.sin | sp.cos)))
    found, rate = exponents(rest, x), rates(term, x)
    waves = _waves(term, span) if rest.powers != term.powers and found and rate and is_natural(found[0]) else None
    if not waves or not found or not rate:
        return None
    c = rate[0]

    def antiderivative(k: int, frequency: sp.Expr, phase: sp.Expr) -> sp.Expr:
        if frequency == 0 and c == 0:
            return x ** (k + 1) / (k + 1) * sp.cos(phase)
        parts = [(c, phase), (frequency, phase - sp.pi / 2)]
        terms = []
        for weight, p in parts:
            lower = k * antiderivative(k - 1, frequency, p) if k and weight != 0 else ZERO
            terms.append(weight * (x**k * sp.exp(c * x) * sp.cos(frequency * x + p) - lower))
        return sp.Add(*terms) / (c**2 + frequency**2)

    total = sp.Add(*(amplitude * antiderivative(int(found[0]), *wave) for amplitude, *wave in waves))
    return Worked(_between(total, span, LINE), _decay(c, span), (_BY_PARTS if found[0] else DIRECTLY,))


def _circular(term: Term, span: Span) -> Worked | None:
    """A trigonometric polynomial times exp(c cos(ωx + φ)), over a whole period."""
    if len(term.rates) != 1 or not all(isinstance(b, sp.sin | sp.cos) for b in (*term.powers, *term.rates)):
        return None
    ((wave, c),) = term.rates.items()
    carrier, waves = _waves(Term(powers={wave: ONE}), span), _waves(term, span)
    if not carrier or not waves or set(span.ends) & set(LINE):
        return None
    _, frequency, phase = carrier[0]
    length = span.high - span.low
    if not tidy(frequency * length / (2 * sp.pi)).is_Integer or not all(
        (w / frequency).is_Integer for _, w, _ in waves
    ):
        return None
    orders = [(amplitude * sp.cos(p - w / frequency * phase), abs(w / frequency)) for amplitude, w, p in waves]
    value = length * sp.Add(*(weight * sp.besseli(j, c) for weight, j in orders))
    return Worked(value, (), tuple(Matched(CIRCULAR, span.x, (j, c)) for weight, j in orders if not is_zero(weight)))


ELEMENTARY: tuple[Kernel, ...] = (
    _power,
    _exponential,
    _gaussian,
    _skew_gaussian,
    _gaussian_in_roots,
    _quadratic,
    _trigonometric,
    _circular,
)
