"""Numbers, sums, products and powers."""

import math
import numbers
import re
from collections.abc import Sequence

import sympy as sp

from symstat.core.printing.order import Fraction, base_and_exponent, is_negated, lay_out, ordered_terms
from symstat.core.printing.pen import Binding, Pen, Written, form, write
from symstat.core.printing.symbols import raised, root_of
from symstat.core.statistics import SampleSum

DIGITS = 6
_CONSTANTS = {
    sp.pi: (r"\pi", "π"),
    sp.E: ("e", "e"),
    sp.I: (r"\mathrm{i}", "i"),
    sp.EulerGamma: (r"\gamma_{\mathrm{E}}", "γ_E"),
    sp.Catalan: (r"G_{\mathrm{Catalan}}", "G_Catalan"),
    sp.GoldenRatio: (r"\varphi", "φ"),
    sp.oo: (r"\infty", "∞"),
    sp.zoo: (r"\infty", "∞"),
    sp.nan: (r"\text{undefined}", "undefined"),
}
_OPERATOR = re.compile(r"\\(sum|prod|int|exp|log|left)")
_LETTERS = re.compile(r"[^\W\d_⁰¹²³⁴-⁹₀-₉ᵢⱼₐ-ₜ]{2}")


def _minus(written: Written, pen: Pen) -> Written:
    return Written(pen.pick("-", "−") + pen.hold(written, Binding.OPEN), Binding.SUM)


def _decimal(number: sp.Float | float) -> str:
    fits = not number or 1e-300 < float(number) < 1e300
    return f"{abs(float(number)):.{DIGITS}g}" if fits else str(sp.Float(number, DIGITS))


@form.register(numbers.Real)
@form.register(sp.Number)
@form.register(sp.NumberSymbol)
@form.register(type(sp.I))
@form.register(type(sp.zoo))
def _number(number: sp.Expr | float, pen: Pen) -> Written:
    if isinstance(number, bool):
        return write("yes" if number else "no", pen)
    if isinstance(number, numbers.Rational):
        number = sp.Rational(number.numerator, number.denominator)
    elif isinstance(number, float) and not math.isfinite(number):
        number = sp.S(number)
    if number in _CONSTANTS:
        return Written(pen.pick(*_CONSTANTS[number]))
    if number < 0:
        return _minus(_number(-number, pen), pen)
    if isinstance(number, sp.Rational):
        return Written(str(number.p)) if number.q == 1 else _product(number, pen)
    digits, _, exponent = _decimal(number).partition("e")
    if not exponent:
        return Written(digits)
    return Written(pen.fill(r"#0\times 10^{#1}", "#0e#1", digits, str(int(exponent))), Binding.QUOTIENT)


def signed_terms(total: sp.Expr, pen: Pen) -> list[str]:
    """Each term with the sign before it: the places where a long sum may break."""
    strings: list[str] = []
    for term in ordered_terms(total, pen.board):
        if term.is_Mul or (is_negated(term) and not term.is_Add):
            fraction = lay_out(term, pen.board, in_sum=True)
            negative, string = fraction.negative, pen.hold(unsigned(fraction, pen), Binding.OPEN)
        else:
            negative, string = False, pen(term, Binding.OPEN)
        sign = pen.pick("-", "−") if negative else "+"
        strings.append(f" {sign} {string}" if strings else sign * negative + string)
    return strings


@form.register(sp.Add)
@form.register(sp.MatAdd)
def _sum(total: sp.Expr, pen: Pen) -> Written:
    # SymPy spreads (n − 1)/2 into n/2 − 1/2, which nobody writes.
    coefficients, rests = zip(*(term.as_coeff_Mul() for term in total.args), strict=True)
    bottom, *others = {getattr(coefficient, "q", 1) for coefficient in coefficients}
    if (
        bottom > 1
        and not others
        and all(f.is_Atom for rest in rests for f in sp.Mul.make_args(rest))
        and not all(r.is_Number for r in rests)
    ):
        top = sp.Add(*(term * bottom for term in total.args))
        return _product(sp.Mul(sp.Rational(1, bottom), top, evaluate=False), pen)
    return Written("".join(signed_terms(total, pen)), Binding.SUM)


def _gap(left: sp.Expr, right: sp.Expr, before: str, after: str, pen: Pen) -> str:
    """What stands between two factors."""
    if after[0].isdigit() or (after.startswith(r"\frac") and left.is_Number):
        return pen.pick(r" \cdot ", "·")
    left_base, left_exponent = base_and_exponent(left)
    right_base = base_and_exponent(right)[0]
    if pen.tex:
        words = r"\mathit" in before + after or r"\textit" in before + after
        calls = (
            right_base.is_Function and not isinstance(right_base, sp.exp | sp.log | sp.loggamma) and not left.is_Number
        )
        return r"\," if words or calls or before.endswith("!") or left_exponent == sp.S.Half else " "
    if before[0] == "√" and before[-1] != ")":
        return "·"
    if not left_exponent.is_Integer or isinstance(left, sp.exp):
        return " "
    if after[0] in "(√" and not _LETTERS.search(before[-2:]):
        return ""
    plain = all(b.is_Atom or b.is_Add or b.is_Matrix or not b.is_commutative for b in (left_base, right_base))
    plain |= left_base.is_Atom and len(after) <= 2
    return "" if plain and not any(_LETTERS.match(s) or "_" in s for s in (before, after)) else " "


def spaced_factors(factors: Sequence[sp.Expr], pen: Pen) -> list[str]:
    """Each factor with the gap before it: the places where a long product may break."""
    strings: list[str] = []
    previous = ""
    for i, factor in enumerate(factors):
        written = write(factor, pen)
        last = i == len(factors) - 1
        # log λ Σxᵢ is read rightly, but not Σxᵢ Σyᵢ.
        stays_open = last or (isinstance(factor, sp.log) and write(factors[i + 1], pen).binding == Binding.OPEN)
        string = pen.hold(written, Binding.OPEN if stays_open and written.binding == Binding.OPEN else Binding.PRODUCT)
        strings.append(_gap(factors[i - 1], factor, previous, string, pen) + string if i else string)
        previous = string
    return strings


def _row(factors: Sequence[sp.Expr], pen: Pen) -> Written:
    if len(factors) < 2:
        return write(factors[0], pen) if factors else Written("1")
    is_open = write(factors[-1], pen).binding == Binding.OPEN if not factors[-1].is_Atom else False
    return Written("".join(spaced_factors(factors, pen)), Binding.OPEN if is_open else Binding.PRODUCT)


def unsigned(fraction: Fraction, pen: Pen) -> Written:
    if not fraction.below:
        return _row(fraction.above, pen)
    if pen.inline and not fraction.above and len(fraction.after) == 1 and isinstance(fraction.after[0], SampleSum):
        total, divisor = pen(fraction.after[0]), _row(fraction.below, pen)
        if pen.tex:
            return Written(rf"\frac{{1}}{{{divisor.string}}} {total}", Binding.OPEN)
        if divisor.binding == Binding.SUM:
            return Written(f"{total}/({divisor.string})", Binding.OPEN)
    if pen.inline:
        below = _row(fraction.below, pen)
        lone_operator = below.binding == Binding.OPEN and len(fraction.below) == 1
        string = pen.hold(_row(fraction.above, pen), Binding.PRODUCT) + "/"
        string += below.string if lone_operator else pen.hold(below, Binding.POWER)
        quotient = Written(string, Binding.OPEN if lone_operator else Binding.QUOTIENT)
    else:
        above, below = (_row(side, pen.compact(*side)) for side in (fraction.above, fraction.below))
        quotient = Written(rf"\frac{{{above.string}}}{{{below.string}}}", Binding.PRODUCT)
    if not fraction.after:
        return quotient
    after = _row(fraction.after, pen)
    rest = pen.hold(after, Binding.OPEN)
    binding = min(Binding.PRODUCT, max(after.binding, Binding.OPEN))
    if not pen.inline:
        gap = r" \cdot " if rest[0].isdigit() else " " if _OPERATOR.match(rest) else r"\,"
        return Written(quotient.string + gap + rest, binding)
    if pen.tex or len(quotient.string) < 8:
        gap = pen.pick(r" \cdot ", "·") if rest[0].isdigit() else pen.pick(r"\,", " ")
        return Written(f"({quotient.string}){gap}{rest}", binding)
    return Written(f"{quotient.string} · {rest}", min(binding, Binding.QUOTIENT))


@form.register(sp.Mul)
@form.register(sp.MatMul)
def _product(product: sp.Expr, pen: Pen) -> Written:
    fraction = lay_out(product, pen.board)
    written = unsigned(fraction, pen)
    return _minus(written, pen) if fraction.negative else written


@form.register(sp.Pow)
def _power(e: sp.Pow, pen: Pen) -> Written:
    base, exponent = e.args
    if exponent.is_Number and is_negated(exponent) and e.is_commutative:
        return _product(e, pen)
    if base.is_Add and exponent.is_Integer and exponent.is_even and (turned := lay_out(e, pen.board).above):
        base = turned[0].base
    if root := root_of(base, pen):
        if exponent == sp.S.Half:
            return Written(root)
        return Written(raised(root, write(2 * exponent, pen.but(inline=True)), pen), Binding.POWER)
    if exponent == sp.S.Half:
        return Written(rf"\sqrt{{{pen(base)}}}" if pen.tex else "√" + pen(base, Binding.ATOM), Binding.POWER)
    string = pen.compact(base, limit=5)(base, Binding.ATOM)
    return Written(raised(string, write(exponent, pen.but(inline=True)), pen), Binding.POWER)


@form.register(sp.exp)
def _exponential(e: sp.exp, pen: Pen) -> Written:
    (exponent,) = e.args
    small = pen.but(inline=False).compact(exponent, limit=18)
    if small.inline and (pen.tex or not exponent.has(sp.exp)):
        return Written(raised("e", write(exponent, small), pen), Binding.POWER)
    return Written(pen.pick(r"\exp", "exp") + pen.bracket(pen(exponent)), Binding.POWER)


@form.register(sp.UnevaluatedExpr)
def _unevaluated(e: sp.UnevaluatedExpr, pen: Pen) -> Written:
    return write(e.args[0], pen)
