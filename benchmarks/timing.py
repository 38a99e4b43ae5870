import timeit
from collections.abc import Callable


def best_time(work: Callable[[], object], repeats: int) -> float:
    """The least of several runs, in seconds."""
    return min(timeit.repeat(work, number=1, repeat=repeats))
