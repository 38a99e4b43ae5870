"""Many replicates, in batches of bounded size that give the same numbers wherever they run."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from symstat.fitting.arguments import whole

Batch = Callable[[int, np.random.Generator], tuple[np.ndarray, ...]]

_CELLS = 2**19  # observations in one batch
_LONG = 2.0  # seconds that earn a progress bar
_WORTH_SPREADING = 15.0  # seconds that repay starting other processes
MOST_REPLICATES = 10**7


def batch_sizes(total: int, width: int) -> list[int]:
    """They depend on the work alone, never on the number of cores, since each batch has its own stream."""
    size = min(max(_CELLS // width, 1), 2000)
    return [min(size, total - start) for start in range(0, total, size)]


def run(
    batch: Batch, total: int, width: int, seed: np.random.SeedSequence, jobs: int | None, label: str
) -> tuple[np.ndarray, ...]:
    """Join what `batch(count, rng)` gives for `total` replicates of `width` observations.

    `jobs` is as joblib's n_jobs. Left at None, a run uses every core if its first batches show it to be long.
    """
    if jobs is not None and whole(jobs, "jobs", -1, 100_000) == 0:
        jobs = None
    sizes = batch_sizes(total, width)
    streams = (np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, i)) for i in range(len(sizes)))
    tasks = list(zip(sizes, map(np.random.default_rng, streams), strict=True))
    done, left = [], 0.0
    # The first batch pays for the set-up, so the second tells the pace.
    for task in tasks[: 2 if jobs in (None, 1) else 0]:
        began = time.perf_counter()
        done.append(batch(*task))
        left = (time.perf_counter() - began) * (len(tasks) - len(done))
    rest = tasks[len(done) :]
    jobs = jobs or (-1 if left > _WORTH_SPREADING else 1)
    results = (batch(*task) for task in rest) if jobs == 1 else _spread(batch, rest, jobs)
    done += _watched(results, len(rest), label) if left > _LONG or jobs != 1 else results
    return tuple(map(np.concatenate, zip(*done, strict=True)))


def _spread(batch: Batch, tasks: list[tuple], jobs: int) -> Iterator[Any]:
    from joblib import Parallel, delayed

    return Parallel(jobs, return_as="generator")(delayed(batch)(*task) for task in tasks)


def _watched(results: Iterable[Any], count: int, label: str) -> Iterable[Any]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    seen = sys.stderr.isatty() or console.is_jupyter
    return track(results, label, total=count, console=console, transient=True, disable=not seen)
