"""What each name in a text stands for."""

import difflib
import re
from collections.abc import Mapping

import sympy as sp

from symstat.core.statistics import Observation, SampleMean
from symstat.core.symbols import Observed, Squared
from symstat.language.functions import BRACKETLESS, CONSTANTS, FUNCTIONS, INDICATORS
from symstat.language.spelling import GREEK_NAMES
from symstat.language.subjects import key_of
from symstat.language.tokens import Token

_LONGEST_RUN = 24  # letters in a run of names such as `abx`
_NUMBERED = re.compile(r"(?P<stem>.+?)_?(?P<index>[1-9][0-9]{0,5}|n)")
_WRITE_OUT = "may divide by n or by n - 1: write it out, as in sum((x - mean(x))^2)/(n - 1)"
_WORDS = frozenset({*FUNCTIONS, *CONSTANTS, *INDICATORS, "otherwise"})


class Vocabulary:
    """The declared names, and the other ways in which people write them."""

    def __init__(self, names: Mapping[str, sp.Expr]) -> None:
        self.names = names
        self._by_key = {key_of(name): value for name, value in names.items() if not isinstance(value, Squared)}

    def declared(self, name: str) -> sp.Expr | None:
        return self.names[name] if name in self.names else self._by_key.get(key_of(name))

    def value(self, name: str, in_statistic: bool = False) -> sp.Expr | None:
        """A declared name, a constant, or a variable written as X, x_i, x_1 or xbar.

        Inside a statistic `xi` is xᵢ, and not ξ. Outside one `x2` is the second observation, and not a slip for x².
        """
        if (declared := self.declared(name)) is not None:
            return declared
        if name in CONSTANTS:
            return CONSTANTS[name]
        if name.endswith("bar") and (variable := self._observed(name[:-3])) is not None:
            return SampleMean(variable)
        if name.endswith("i" if in_statistic else "_i") and (variable := self._observed(name[:-1])) is not None:
            return variable
        if (found := _NUMBERED.fullmatch(name)) and (variable := self._observed(found["stem"])) is not None:
            index = self.declared("n") if found["index"] == "n" else sp.Integer(int(found["index"]))
            # In lower case, `xn` is the product.
            plain = "_" in name or not (in_statistic or (found["index"] == "n" and name.islower()))
            return Observation(variable, index) if plain and index is not None and index.is_integer else None
        return self._observed(name)

    def _observed(self, name: str) -> Observed | None:
        found = self.declared(name)
        found = self.declared(name.lower()) if found is None else found
        return found if isinstance(found, Observed) else None

    def separate(self, tokens: list[Token]) -> list[Token]:
        """Part `8xy` and `xe^x` into their names, wherever there is just one way to."""
        parted: list[Token] = []
        for token, following in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
            word = token.text
            plain = token.kind != "name" or word in self.names or word in _WORDS or word in GREEK_NAMES
            if plain or len(word) > _LONGEST_RUN or self.value(word) is not None:
                parted.append(token)
                continue
            ways = self._runs(word, following.kind)
            way = ways[0] if len(ways) == 1 else [word]
            for i, name in enumerate(way):
                start = token.start + len("".join(way[:i]))
                end = token.end if i == len(way) - 1 else start + len(name)
                parted.append(token._replace(text=name, start=start, end=end, spaced=token.spaced and i == 0))
        return parted

    def _runs(self, word: str, following: str) -> list[list[str]]:
        """Up to two ways of reading the word as names, found from its end backwards."""
        ways: dict[int, list[list[str]]] = {}
        for start in reversed(range(len(word))):
            rest = word[start:]
            called = rest in FUNCTIONS and len(rest) > 1 and following == "("
            indexed = "_" in rest and self.value(rest) is not None
            if rest in self.names or rest == "pi" or (rest, following) == ("e", "^") or called or indexed:
                ways[start] = [[rest]]
                continue
            heads = (word[start:cut] for cut in range(start + 1, len(word)))
            fitting = (head for head in heads if head in self.names or head == "pi" or head in BRACKETLESS)
            ways[start] = [[head, *tail] for head in fitting for tail in ways[start + len(head)]][:2]
        return ways[0]

    def complaint(self, name: str, called: bool = False) -> str:
        """What to say of a name that stands for nothing."""
        if name in ("var", "sd", "std") and called:
            return f"{name} {_WRITE_OUT}"
        if name in ("E", "Var", "P") and called:
            return f"{name}(...) cannot stand in a formula: ask for expect, variance or probability of what is inside"
        # Any short name is close to x.
        choices = [
            *(known for known in self.names if len(known) > 1 or len(name) == 1),
            *(FUNCTIONS if called else ("pi",)),
        ]
        nearest = [c for c in choices if c.lower() == name.lower()] or difflib.get_close_matches(name, choices, 1)
        problem = f"{name!r} is not {'a known function, and is not ' * called}declared"
        if nearest:
            return f"{problem}: did you mean {nearest[0]!r}?"
        if name in ("S", "S2", "s2") and "n" in self.names:
            return f"{problem}. The sample variance {_WRITE_OUT}"
        return f"{problem}. The declared names are {', '.join(self.names)}" if self.names else problem
