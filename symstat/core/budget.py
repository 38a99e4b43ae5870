"""Time limits on open-ended work.

A watchdog thread raises an exception inside the thread that has run out of time. That needs no signal, so it works
in any thread, in a forked process and on Windows.
"""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

import mpmath

from symstat.core.errors import SymstatError

T = TypeVar("T")
_REPEAT = 0.05  # raise again this often, in case a library's bare `except` ate the last one
_seconds: ContextVar[float | None] = ContextVar("seconds", default=None)


class OutOfTime(BaseException):
    """Not an Exception, so that no broad handler inside SymPy swallows it."""


@dataclass(eq=False)
class _Limit:
    thread: int
    deadline: float
    active: bool = True


class _Watchdog:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.limits: list[_Limit] = []
        self.running = False

    def watch(self, limit: _Limit) -> None:
        with self.lock:
            self.limits.append(limit)
            if not self.running:
                self.running = True
                threading.Thread(target=self._run, name="symstat-budget", daemon=True).start()

    def release(self, limit: _Limit) -> None:
        with self.lock:
            if limit in self.limits:
                self.limits.remove(limit)
            if time.monotonic() >= limit.deadline:
                _interrupt(limit.thread, None)

    def _run(self) -> None:
        while True:
            time.sleep(_REPEAT)
            with self.lock:
                self.limits = [limit for limit in self.limits if limit.active]
                if not self.limits:
                    self.running = False
                    return
                now = time.monotonic()
                for thread in {limit.thread for limit in self.limits if now >= limit.deadline}:
                    if not _is_importing(thread):
                        _interrupt(thread, ctypes.py_object(OutOfTime))


def _is_importing(thread: int) -> bool:
    """Whether its timed work is inside an import: a library that is stopped there stays broken for good."""
    frame, importing = sys._current_frames().get(thread), False
    while frame is not None:
        if frame.f_code is attempt.__code__:
            return importing
        importing = importing or frame.f_code.co_name == "_find_and_load"
        frame = frame.f_back
    return False


def _interrupt(thread: int, exception: ctypes.py_object | None) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), exception)


_watchdog = _Watchdog()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_watchdog.reset)


@contextmanager
def budget(seconds: float) -> Iterator[None]:
    """Give each derivation inside the block this many seconds."""
    token = _seconds.set(_positive(seconds))
    try:
        yield
    finally:
        _seconds.reset(token)


def allowed() -> float:
    """The seconds that one derivation may take."""
    return _seconds.get() or _positive(os.environ.get("SYMSTAT_BUDGET", 5))


def _positive(seconds: float | str) -> float:
    with suppress(TypeError, ValueError):
        if float(seconds) > 0:
            return float(seconds)
    raise SymstatError(f"a budget is a positive number of seconds, not {seconds!r}")


def _enclosing_deadline() -> float:
    me = threading.get_ident()
    return min(
        (limit.deadline for limit in tuple(_watchdog.limits) if limit.thread == me and limit.active),
        default=float("inf"),
    )


def attempt(work: Callable[[], T], share: float = 1.0) -> T | None:
    """The work's result, or None if it outlasts this share of the budget.

    Inside another attempt it stops early enough to leave the outer one time for its next method.
    """
    now, outer = time.monotonic(), _enclosing_deadline()
    limit = _Limit(threading.get_ident(), now + min(share * allowed(), 0.85 * (outer - now)))
    precision = mpmath.mp.prec
    try:
        try:
            _watchdog.watch(limit)
            return work()
        finally:
            limit.active = False  # unlike a call, an assignment cannot itself be interrupted
            _watchdog.release(limit)
    except OutOfTime:
        _watchdog.release(limit)
        mpmath.mp.prec = precision
        if time.monotonic() >= outer:
            raise
        return None
