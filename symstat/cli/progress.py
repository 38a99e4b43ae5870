"""What the engine is working on, shown only to someone at a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Gives a function that names the work in hand. The line is wiped at the end, whatever ends it."""
    width = 0

    def show(line: str) -> None:
        nonlocal width
        if sys.stderr.isatty():
            print(f"\r{line:{width}}\r", end="", file=sys.stderr, flush=True)
            width = len(line)

    try:
        yield lambda work: show(f"working on {work} ...")
    finally:
        show("")
