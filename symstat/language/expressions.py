"""The grammar of expressions, from the loosest binding to the tightest.

sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed | power}
signed  = {"+" | "-"} power
power   = atom ["!"] ["^" signed]
atom    = number | name | call | bracket | "|" sum "|" | LaTeX's \\frac, \\binom, \\sqrt, \\bar and \\sum
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import sympy as sp

from symstat.core import statistics as st
from symstat.core.symbols import Observed
from symstat.language import arithmetic, limits
from symstat.language.cursor import CLOSERS, Cursor, T
from symstat.language.functions import BRACKETLESS, FUNCTIONS, INDICATORS, STATISTICS, SUBSCRIPTED
from symstat.language.spelling import GREEK_NAMES
from symstat.language.tokens import Token, tokenize
from symstat.language.vocabulary import Vocabulary
from symstat.language.written_out import contracted

RELATIONS = ("<", "<=", ">", ">=", "=", "!=")
_BRACKETS = ("(", "[", "{", "{(")
_FENCES = {"|": "abs", "|(": "abs", "⌊": "floor", "⌈": "ceiling"}
_OPERANDS = frozenset({"number", "name", "frac", "binom", "root", "bar", "sum", "prod", *CLOSERS})


class ExpressionParser(Cursor, ABC):
    def __init__(self, text: str, names: Mapping[str, sp.Expr]) -> None:
        self.vocabulary = Vocabulary(names)
        text = contracted(text) if len(text) <= limits.LONGEST_TEXT else text
        super().__init__(text, self.vocabulary.separate(tokenize(text)))
        self.in_bars = self.in_statistic = False

    @abstractmethod
    def condition(self) -> sp.Basic:
        """What stands inside an indicator."""

    @abstractmethod
    def belongs(self, subject: sp.Expr) -> sp.Basic:
        """The condition that the subject lies in the interval or set that follows."""

    def sum(self) -> sp.Expr:
        first = self.next
        terms = [self.product()]
        while self.next.kind in ("+", "-"):
            terms.append(self.product())
        return self.built(first, arithmetic.total, terms) if terms[1:] else terms[0]

    def product(self) -> sp.Expr:
        first = self.next
        # One product of all the factors, since SymPy would multiply out 2 (x - mu) on the way to 2 (x - mu)/s.
        factors = [*self._sign(), self._power()]
        divisor = None
        while True:
            if operator := self.accept("*", "/"):
                divisor = self.next if operator.kind == "/" else None
                factors += self._sign()
                factor = self._power()
                factors.append(self.built(operator, arithmetic.power, factor, sp.S.NegativeOne) if divisor else factor)
            elif self._operand_follows():
                before, start = self.last, self.next
                if before.kind == start.kind == "number" and self.tokens[self.at - 2].kind != "^":
                    raise self.error("two numbers stand side by side: put * or a comma between them", before, start)
                factors.append(self._power())
                if divisor and factors[-1] not in (1, -1):
                    top = self.text[first.start : divisor.start].rstrip("/ ")
                    under, beside = self.source(divisor, before), self.source(start, self.last)
                    raise self._two_ways(divisor, f"({top}/{under}) * {beside}", f"{top}/({under} * {beside})")
            else:
                return self.built(first, arithmetic.product, factors) if factors[1:] else factors[0]

    def _two_ways(self, first: Token, one: str, other: str) -> Exception:
        return self.error(f"this reads two ways: write {one} or {other}", first, self.last)

    def _sign(self) -> list[sp.Expr]:
        negative = False
        while sign := self.accept("+", "-"):
            negative ^= sign.kind == "-"
        return [sp.S.NegativeOne] * negative

    def _operand_follows(self) -> bool:
        kind = self.next.kind
        closes = (kind == "|" and self.in_bars) or (kind == "[" and self.peek(1).kind in ("stop", ",", "or"))
        return kind in _OPERANDS and not closes and not self._choose_follows()

    def _choose_follows(self) -> bool:
        return self.next.kind == "choose" or (self.next.text == "choose" and self.peek(1).kind != "(")

    def _power(self) -> sp.Expr:
        first = self.next
        value = self.nested(self._atom)
        if self.accept("!"):
            if self.next.kind == "!":
                raise self.error("!! is not read: for a factorial of a factorial, write (x!)!", self.last, self.next)
            value = self.built(first, arithmetic.call, FUNCTIONS["factorial"], [value])
        if not self.accept("^"):
            return value
        start = self.next
        exponent = self.nested(self._exponent)
        if value is sp.E:
            self._check_exponent_ends(first, start)
        return self.built(first, arithmetic.power, value, exponent)

    def _exponent(self) -> sp.Expr:
        if self.next.kind == "{":
            return self._atom()
        return -self._power() if self._sign() else self._power()

    def _check_exponent_ends(self, base: Token, start: Token) -> None:
        """People write e^-ax for exp(-a x), and also e^-a x for exp(-a) x."""
        following = self.next
        loose = self.last.kind in ("name", "number") and (start.kind == "-" or not following.spaced)
        if loose and following.kind == "name" and self.peek(1).kind not in ("^", "("):
            exponent, beside = self.source(start, self.last), self.source(self.take(), following)
            raise self._two_ways(base, f"e^({exponent} {beside})", f"e^({exponent}) * {beside}")

    def _atom(self) -> sp.Expr:
        if self.next.kind not in _OPERANDS:
            raise self.surprise()
        token = self.take()
        if token.kind == "number":
            if token.text == "1" and self._condition_follows():
                return self._indicator()
            return self.built(token, arithmetic.number, token.text)
        if token.kind == "name":
            return self._named(token)
        if token.kind in _BRACKETS:
            value = self.inside(token, self._bracketed)
            # The rising factorial is written (a)_k.
            rising = token.kind == "(" and self.accept("_")
            return self._apply(token, "rf", [value, self._argument()]) if rising else value
        if token.kind in _FENCES:
            return self._apply(token, _FENCES[token.kind], [self.inside(token, self.sum)])
        return self._typeset(token)

    def inside(self, opener: Token, read: Callable[[], T]) -> T:
        outside, self.in_bars = self.in_bars, opener.kind == "|"
        value = read()
        self.close(opener)
        self.in_bars = outside
        return value

    def _bracketed(self) -> sp.Expr:
        first, value = self.next, self.sum()
        if not self._choose_follows():
            return value
        self.take()
        return self._apply(first, "binomial", [value, self.sum()])

    def _typeset(self, command: Token) -> sp.Expr:
        if command.kind in ("sum", "prod"):
            return self._over_sample(command, command.kind)
        if command.kind == "root":
            degree = self.inside(self.take(), self.sum) if self.next.kind == "[" else sp.Integer(2)
            exponent = self.built(command, arithmetic.power, degree, sp.S.NegativeOne)
            radicand = self._argument() if command.text != "√" else self._bare_argument(command)
            return self.built(command, arithmetic.power, radicand, exponent)
        if command.kind == "bar":
            return self._barred(command)
        top, bottom = self._argument(), self._argument()
        if command.kind == "binom":
            return self._apply(command, "binomial", [top, bottom])
        under = self.built(command, arithmetic.power, bottom, sp.S.NegativeOne)
        return self.built(command, arithmetic.product, [top, under])

    def _barred(self, bar: Token) -> sp.Expr:
        """The n under a bar is the size of the sample, and not an index."""
        term = self._argument()
        if isinstance(term, st.Observation) and term.index.is_Symbol:
            term = term.term
        elif self.next.kind == "_" and self.peek(1).text == "n":
            self.at += 2
        return self._apply(bar, "mean", [term])

    def _over_observations(self, read: Callable[[], T]) -> T:
        outside, self.in_statistic = self.in_statistic, True
        value = read()
        self.in_statistic = outside
        return value

    def _argument(self) -> sp.Expr:
        r"""One argument of a LaTeX command: a group, or one token, as in \frac12."""
        token = self.next
        if token.text.isdigit() and len(token.text) > 1:
            self.tokens[self.at] = token._replace(text=token.text[1:], start=token.start + 1)
            return sp.Integer(int(token.text[0]))
        if token.kind == "name" and (value := self.vocabulary.value(token.text)) is not None:
            self.take()
            return value
        return self.nested(self._atom)

    def _over_sample(self, sign: Token, function: str) -> sp.Expr:
        r"""\sum_{i=1}^n, which takes in the product that follows."""
        if self.accept("_") and not self.accept("name"):
            limits = [self.take().text for _ in range(5)]
            if limits[0] + "".join(limits[2:]) != "{=1}":
                raise self.error("a sum or product runs over the whole sample, from i = 1", sign, self.last)
        if self.accept("^") and not self._argument().is_Symbol:
            raise self.error("a sum or product runs over the whole sample, up to its size", sign, self.last)
        factors = sp.Mul.make_args(self._over_observations(self.product))
        outside = [factor for factor in factors if function == "sum" and not st.observed_in(factor)]
        return sp.Mul(*outside, self._apply(sign, function, [sp.Mul(*(f for f in factors if f not in outside))]))

    def _apply(self, first: Token, function: str, arguments: list[sp.Expr]) -> sp.Expr:
        arities = FUNCTIONS[function].arities
        if len(arguments) not in arities:
            wanted = f"{' or '.join(map(str, arities))} argument{'s' * (arities != (1,))}"
            raise self.error(f"{function} takes {wanted}, not {len(arguments)}", first, self.last)
        return self.built(first, arithmetic.call, FUNCTIONS[function], arguments)

    def _named(self, token: Token) -> sp.Expr:
        name, value = token.text, self.vocabulary.value(token.text, self.in_statistic and not token.typeset)
        if name in INDICATORS and self.next.kind == "_" and not self._condition_follows():
            return self._indicator_of_set()
        if name in INDICATORS and (self._condition_follows() or (value is None and self.next.kind in _BRACKETS)):
            return self._indicator()
        if name in ("Gamma", "gamma") and token.typeset and self.next.kind == "(" and self.group_holds(0, ","):
            return self._apply(token, "uppergamma" if name == "Gamma" else "lowergamma", self._arguments(token))
        if name in FUNCTIONS and (value is None or self._is_call(token)):
            return self._call(token)
        if isinstance(value, Observed):
            return self._indexed(value)
        if value is not None:
            return value
        if name == "E" and self.next.kind == "^":
            return sp.E
        stem, _, order = name.partition("_")
        if stem in SUBSCRIPTED and (order or self.next.kind == "_"):
            return self._subscripted(token, SUBSCRIPTED[stem], order)
        if name in ("Sigma", "Sigma_i", "Pi", "Pi_i") and token.typeset:
            return self._over_sample(token, "sum" if stem == "Sigma" else "prod")
        raise self.error(
            self.vocabulary.complaint(name, called=self.next.kind in ("(", "[") and not self.next.spaced), token
        )

    def _is_call(self, token: Token) -> bool:
        """Whether a declared name that is also a function's is the function here."""
        name = token.text
        if self.next.kind != "(" or 1 + (commas := self.group_holds(0, ",")) not in FUNCTIONS[name].arities:
            return False
        if commas:
            return True
        if (name in GREEK_NAMES and name.lower() != "gamma") or (token.typeset and name == "gamma"):
            return False
        if self.next.spaced:
            raise self.error(f"this reads two ways: write {name} * (...), or {name}(...) for the function", token)
        return True

    def _call(self, token: Token) -> sp.Expr:
        name = token.text
        if name == "psi" and self.next.kind == "'":
            order = 0
            while self.accept("'"):
                order += 1
            return self._apply(token, "polygamma", [sp.Integer(order), *self._arguments(token)])
        if self.next.kind == "^" and (name in BRACKETLESS or self.peek(2).kind == "(" or self.peek(4).kind == "("):
            self.take()
            exponent = self._argument()
            if not (exponent.is_Integer and exponent > 0):
                raise self.error(f"write a power of {name} after its argument, as in {name}(x)^2", token, self.last)
            return self.built(token, arithmetic.power, self._apply(token, name, self._arguments(token)), exponent)
        if FUNCTIONS[name] not in STATISTICS or self.group_holds(0, ","):
            return self._apply(token, name, self._arguments(token))
        arguments = self._over_observations(lambda: self._arguments(token))
        if name.lower() == "sum" and arguments[0].is_Add and self.next.kind == "^":
            # On the board, Σ(x − x̄)² is the sum of the squares.
            inside, start = self.source(token, self.last)[len(name) :], self.take()
            self.nested(self._exponent)
            power = self.source(start, self.last)
            raise self._two_ways(token, f"sum({inside}{power})", f"(sum{inside}){power}")
        return self._apply(token, name, arguments)

    def _subscripted(self, token: Token, function: str, written: str) -> sp.Expr:
        if written.isdigit():
            order = self.built(token, arithmetic.number, written)
        elif not written:
            self.take()
            order = self._argument()
        elif (order := self.vocabulary.value(written)) is None:
            raise self.error(self.vocabulary.complaint(written), token)
        arguments = self._arguments(token._replace(text=function))
        return self._apply(token, function, [*arguments, order] if function == "log" else [order, *arguments])

    def _arguments(self, function: Token) -> list[sp.Expr]:
        if self.next.kind == "{" and self.peek(1).kind == "(" and self.group_holds(1, ","):
            return self.inside(self.take(), lambda: self._arguments(function))
        if self.next.kind in _BRACKETS:
            return self.inside(self.take(), self.sums)
        if function.text in BRACKETLESS:
            return [self._bare_argument(function)]
        if function.text in GREEK_NAMES or len(function.text) == 1:
            raise self.error(self.vocabulary.complaint(function.text), function)
        raise self.error(f"{function.text} is a function: put its argument in brackets", function)

    def _bare_argument(self, function: Token) -> sp.Expr:
        """The x of `log x`. It is one factor, so `log 2 x` reads two ways."""
        start = self.next
        if start.kind in _BRACKETS:
            return self.nested(self._atom)
        value = self._power()
        following = self.next
        apart = following.text in BRACKETLESS or "\\," in self.text[self.last.end : following.start]
        if following.kind in ("name", "number") and not apart:
            name, argument = self.source(function, function), self.source(start, self.last)
            beside = self.source(self.take(), following)
            raise self._two_ways(function, f"{name}({argument} {beside})", f"{name}({argument}) * {beside}")
        return value

    def sums(self) -> list[sp.Expr]:
        values = [self.sum()]
        while self.accept(","):
            values.append(self.sum())
        return values

    def _indexed(self, variable: Observed) -> sp.Expr:
        """x[1] is the first observation, and x_(1) and x_(n), or x(1) and x(n), are the extremes."""
        first, ahead = self.last, [self.peek(i).text for i in range(3)]
        if ahead[0] == "[" and ahead[2] == "]" and (ahead[1].isdigit() or ahead[1] in ("i", "n")):
            self.at += 3
            if (observation := self.vocabulary.value(f"{variable.name}_{ahead[1]}")) is None:
                raise self.error("observations are counted from 1 to the size of the sample", first, self.last)
            return observation
        ranked = ahead[:3] in (["(", "1", ")"], ["(", "n", ")"]) and not self.next.spaced
        if not ranked and not self.accept("_"):
            return variable
        rank = self._argument()
        if rank == 1 or (rank.is_Symbol and rank.name == "n"):
            return st.SampleMin(variable) if rank == 1 else st.SampleMax(variable)
        raise self.error("of the order statistics, only min(x), max(x) and median(x) are read", first, self.last)

    def _condition_follows(self) -> bool:
        ahead = int(self.next.kind == "_")
        ahead += self.peek(ahead).kind == "{" and self.peek(ahead + 1).kind == "{("
        return self.peek(ahead).kind in _BRACKETS and self.group_holds(ahead, *RELATIONS, "in", "and", "or") > 0

    def _indicator_of_set(self) -> sp.Expr:
        """I_{(0, theta)}(x). The same opening with no interval is a Bessel function."""
        name = self.last
        braced = self.peek(1).kind == "{"
        if not self.group_holds(1 + braced, ","):
            return self._subscripted(name, SUBSCRIPTED["I"], "")
        self.take()
        point = sp.Dummy(real=True)
        condition = self.inside(self.take(), lambda: self.belongs(point)) if braced else self.belongs(point)
        return st.Indicator(condition.xreplace({point: self.nested(self._atom)}))

    def _indicator(self) -> sp.Expr:
        self.accept("_")
        return st.Indicator(self.inside(self.take(), self.condition))
