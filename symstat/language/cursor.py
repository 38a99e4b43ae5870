"""A place in a run of tokens, and errors that point at it."""

from collections.abc import Callable
from typing import Any, TypeVar

from symstat.core.errors import ParseError
from symstat.language import limits
from symstat.language.arithmetic import Unusable
from symstat.language.tokens import Token, pointing

T = TypeVar("T")
CLOSERS = {"(": ")", "[": "]", "{": "}", "{(": "})", "|(": "|)", "|": "|", "⌊": "⌋", "⌈": "⌉"}


class Cursor:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text, self.tokens = text, tokens
        self.at = 0
        self.depth = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    @property
    def last(self) -> Token:
        return self.tokens[self.at - 1]

    def peek(self, ahead: int) -> Token:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        token = self.next
        self.at += token.kind != "stop"
        return token

    def accept(self, *kinds: str) -> Token | None:
        return self.take() if self.next.kind in kinds else None

    def close(self, opener: Token) -> None:
        if not self.accept(CLOSERS[opener.kind]):
            raise self.error("this bracket is never closed", opener) if self.next.kind == "stop" else self.surprise()

    def finish(self) -> None:
        if self.next.kind != "stop":
            raise self.surprise()

    def error(self, message: str, first: Token, last: Token | None = None) -> ParseError:
        return pointing(self.text, first.start, (last or first).end, message)

    def surprise(self) -> ParseError:
        if self.next.kind == "stop":
            return self.error("the text ends too soon" if self.at else "the text is empty", self.next)
        return self.error(f"did not expect '{self.source(self.next, self.next)}' here", self.next)

    def source(self, first: Token, last: Token) -> str:
        return self.text[first.start : last.end]

    def nested(self, read: Callable[[], T]) -> T:
        if self.depth >= limits.DEEPEST_NESTING:
            raise self.error(
                f"the text is nested more than {limits.DEEPEST_NESTING} deep, which is the limit", self.next
            )
        self.depth += 1
        result = read()
        self.depth -= 1
        return result

    def built(self, first: Token, build: Callable[..., T], *arguments: Any) -> T:
        """Build what was read from `first` to here, or point at it if it is unusable."""
        try:
            return build(*arguments)
        except Unusable as reason:
            raise self.error(str(reason), first, self.last) from None

    def group_holds(self, ahead: int, *kinds: str) -> int:
        """How many of these tokens stand directly inside the bracket that opens `ahead` tokens from here."""
        count = depth = 0
        for token in self.tokens[self.at + ahead :]:
            if token.kind != "|":
                depth += (token.kind in CLOSERS) - (token.kind in CLOSERS.values())
            if depth <= 0:
                break
            count += depth == 1 and token.kind in kinds
        return count
