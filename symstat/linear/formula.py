"""Wilkinson formulas, with R's conventions. The text is parsed, and never run."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NoReturn

from symstat.core.errors import ParseError

MAX_LENGTH, MAX_DEPTH, MAX_TERMS = 20_000, 30, 2_000
NAME = r"`[^`]+`|(?<![\w.])[^\W\d][\w.]*"
_TOKEN = re.compile(rf"\s*({NAME}|\d+(?:\.\d*)?|\*\*|%in%|\S|$)")
_QUOTED = r"""(?:"([^"]*)"|'([^']*)'|([\w.-]+))"""
_FACTOR = re.compile(
    rf"({NAME})\s*(?:,\s*(?:ref(?:erence)?\s*=\s*{_QUOTED}|Treatment\(\s*(?:reference\s*=\s*)?{_QUOTED}\s*\)))?"
)
# np.log is log, and pmax is max.
_RESPELLED = re.compile(r"\b(?:np\.|numpy\.|p(?=(?:max|min)\())")
_RANDOM = re.compile(rf"\s*\(\s*1\s*\|\s*({NAME})\s*\)")
_POLYNOMIAL = re.compile(rf"({NAME})\s*,\s*(?:degree\s*=\s*)?([1-9]\d?)\s*,\s*raw\s*=\s*(?:TRUE|True|T)")


@dataclass(frozen=True)
class Variable:
    """A column's name, or arithmetic on columns. `key` is what makes two mentions the same variable."""

    key: str
    label: str = field(compare=False)
    arithmetic: str | None = field(default=None, compare=False)
    factor: bool = False
    reference: str | None = None


Term = tuple[Variable, ...]


@dataclass(frozen=True)
class Formula:
    """`terms` are in R's order: main effects, then interactions by degree. `groups` have random intercepts."""

    text: str
    response: Variable
    terms: tuple[Term, ...]
    intercept: bool
    offsets: tuple[Variable, ...] = ()
    groups: tuple[Variable, ...] = ()

    @cached_property
    def predictors(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    def term_label(self, term: Term) -> str:
        """In y ~ x + C(x), the test of lack of fit, the factor keeps its C()."""
        plain = {variable.label for variable in self.predictors if not variable.factor}
        return ":".join(f"C({v.label})" if v.factor and v.label in plain else v.label for v in term)


def names_in(text: str) -> list[str]:
    """The names in the text that are not called as functions."""
    found = (m for m in re.finditer(NAME, text) if not text[m.end() :].lstrip().startswith("("))
    return list(dict.fromkeys(m[0].strip("`") for m in found))


def parse_formula(text: str, columns: Sequence[str] | None = None, find: Callable[[str], str] = str) -> Formula:
    """`columns` are what a dot stands for, and `find` gives a column's own spelling."""
    if not isinstance(text, str):
        raise ParseError(f'a formula is text, such as "y ~ x", not a {type(text).__name__}')
    if len(text) > MAX_LENGTH:
        raise ParseError(f"a formula may have at most {MAX_LENGTH} characters")
    return _Parser(text, columns, find).formula()


def _distinct(terms: Iterable[Term]) -> list[Term]:
    kept: dict[frozenset[Variable], Term] = {}
    for term in terms:
        kept.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
        if len(kept) > MAX_TERMS:
            raise ParseError(f"a formula may expand to at most {MAX_TERMS} terms")
    return list(kept.values())


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    return _distinct(a + b for a in left for b in right)


class _Parser:
    """Recursive descent. From loosest to tightest: + and -, * and /, %in%, :, ^."""

    def __init__(self, text: str, columns: Sequence[str] | None, find: Callable[[str], str]) -> None:
        self.text, self.columns, self.find = text, columns, find
        self.position = self.depth = 0
        self.intercept = True
        self.offsets: list[Variable] = []
        self.groups: list[Variable] = []
        self.mentioned: dict[Variable, None] = {}
        self.taken: list[str] = []

    def fail(self, message: str, at: int | None = None) -> NoReturn:
        at = len(self.text) - len(self.text[self.position :].lstrip()) if at is None else at
        start = max(at - 60, 0)
        raise ParseError(f"{message}\n    {self.text[start : at + 40]}\n    {' ' * (at - start)}^")

    def peek(self) -> str:
        match = _TOKEN.match(self.text, self.position)
        return match[1] if match else ""

    def take(self, *wanted: str) -> str:
        token = self.peek()
        if wanted and token not in wanted:
            return ""
        self.position = self.text.index(token, self.position) + len(token)
        return token

    def formula(self) -> Formula:
        if "~" not in self.text:
            self.fail('a formula has a response, a tilde and the terms, as in "y ~ x"', len(self.text))
        left = self.text.partition("~")[0].strip()
        if re.fullmatch(rf"({NAME})(\(.*\))?", left) is None:
            self.fail("the response is one column or function: put arithmetic in I(), and a spaced name in `backticks`")
        responses = self.variables()
        if len(responses) != 1 or responses[0].factor or not self.take("~"):
            self.fail("expected one numeric response, and then ~")
        response = responses[0]
        self.taken = [self.find(name).casefold() for name in names_in(left) if self.columns is not None]
        terms = self.sum()
        if self.peek():
            self.fail("expected + or another operator here. A name with spaces goes in `backticks`")
        if (response,) in terms:
            self.fail(f"{response.label} is the response, so it cannot be a term too", 0)
        if not terms and not self.intercept:
            self.fail("the formula has no terms", self.text.index("~"))
        order = list(self.mentioned)
        ordered = sorted((tuple(sorted(term, key=order.index)) for term in terms), key=len)
        text = " ".join(self.text.split())
        return Formula(text, response, tuple(ordered), self.intercept, tuple(self.offsets), tuple(self.groups))

    def sum(self) -> list[Term]:
        terms: list[Term] = []
        sign = self.take("+", "-") or "+"
        while sign:
            if constant := self.take("0", "1"):
                self.intercept = (constant == "1") == (sign == "+")
            elif sign == "+":
                terms = _distinct(terms + self.product())
            else:
                removed = set(map(frozenset, self.product()))
                terms = [term for term in terms if frozenset(term) not in removed]
            sign = self.take("+", "-")
            if sign == "+":
                sign = self.take("-") or sign
        return terms

    def product(self) -> list[Term]:
        terms = self.nesting()
        while operator := self.take("*", "/"):
            right = self.nesting()
            if operator == "*":
                terms = _distinct(terms + right + _crossed(terms, right))
            else:
                terms = _distinct(terms + _crossed([sum(terms, ())], right))
        return terms

    def nesting(self) -> list[Term]:
        terms = self.interaction()
        while self.take("%in%"):
            terms = _crossed(terms, [sum(self.interaction(), ())])
        return terms

    def interaction(self) -> list[Term]:
        terms = self.power()
        while self.take(":"):
            terms = _crossed(terms, self.power())
        return terms

    def power(self) -> list[Term]:
        start = self.position
        base = terms = self.atom()
        if self.take("^", "**"):
            if not re.fullmatch(r"[1-9]\d?", self.peek()):
                self.fail("expected a whole number: the highest order of interaction")
            order = int(self.take())
            if len(base) == 1:
                # R reads x^2 as x, which nobody who types it means.
                written = self.text[start : self.position].strip()
                self.fail(f"in a formula ^ crosses terms. For a power, write I({written})", self.position - 1)
            for _ in range(min(order, len(base)) - 1):
                terms = _distinct(terms + _crossed(terms, base))
        return terms

    def atom(self) -> list[Term]:
        if group := _RANDOM.match(self.text, self.position):
            self.groups.append(self.column(group[1], factor=True))
            self.position = group.end()
            return []
        if self.take("("):
            self.depth += 1
            if self.depth > MAX_DEPTH:
                self.fail(f"brackets may nest at most {MAX_DEPTH} deep")
            terms = self.sum()
            if not self.take(")"):
                self.fail("expected a closing bracket")
            self.depth -= 1
            return terms
        if self.peek() == ".":
            if self.columns is None:
                self.fail("a dot stands for the other columns of the data, and there are no data")
            self.take()
            variables = [self.column(name) for name in self.columns if name and name.casefold() not in self.taken]
        else:
            variables = self.variables()
        self.mentioned |= dict.fromkeys(variables)
        return [(variable,) for variable in variables]

    def column(self, name: str, factor: bool = False, reference: str | None = None) -> Variable:
        name = name.strip("`")
        return Variable(self.find(name), name, factor=factor, reference=reference)

    def variables(self) -> list[Variable]:
        if not re.fullmatch(NAME, self.peek()):
            self.fail("expected a column's name. Arithmetic goes inside I()")
        name = self.take()
        start = self.position - len(name)
        if not self.take("("):
            return [self.column(name)]
        inside = self.bracketed()
        name = re.sub(r"^(np|numpy)\.", "", name)
        if name in ("C", "factor", "as.factor", "relevel"):
            if not (match := _FACTOR.fullmatch(inside)):
                self.fail('write a factor as C(group), or C(group, ref="b")', start)
            return [self.column(match[1], True, next((level for level in match.groups()[1:] if level), None))]
        if name == "poly":
            if not (match := _POLYNOMIAL.fullmatch(inside)):
                self.fail("orthogonal polynomials are not offered, nor needed: write poly(x, 3, raw=TRUE)", start)
            powers = (f"{match[1]}^{k}" for k in range(2, int(match[2]) + 1))
            return [self.column(match[1]), *(_computed(f"I({power})", power) for power in powers)]
        label = f"{name}({inside})"
        if name == "offset":
            self.offsets.append(_computed(label, inside))
            return []
        if name == "scale" and re.fullmatch(NAME, inside):
            deviation = f"({inside} - mean({inside}))"
            return [_computed(label, f"{deviation} / sqrt(sum({deviation}^2) / (sum({inside}^0) - 1))")]
        if re.search("[\"']", re.sub("`[^`]*`", "", inside)):
            self.fail('arithmetic is on numbers. To compare levels, write C(group, ref="a")', start)
        is_bracket = name == "I" and not re.search("[<>=≤≥]", re.sub(r"`[^`]*`|\(.*\)", "", inside))
        return [_computed(label, inside if is_bracket else label)]

    def bracketed(self) -> str:
        """The text up to the bracket that closes the one just taken."""
        start, depth = self.position, 1
        while depth:
            token = self.take()
            if not token:
                self.fail("this bracket is never closed", start - 1)
            depth += (token == "(") - (token == ")")
        return self.text[start : self.position - 1].strip()


def _computed(label: str, arithmetic: str) -> Variable:
    return Variable(re.sub(r"\s", "", label).replace("**", "^"), label, _RESPELLED.sub("", arithmetic))
