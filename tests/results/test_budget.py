import itertools
import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest
import sympy as sp

import symstat as ss
from symstat.core import budget
from symstat.results.theorem import theorem


def forever():
    for i in itertools.count():
        sp.Integer(i) + sp.Symbol("x")


@theorem("Endless")
def endless(model):
    forever()


def stopped_and_then_unharmed(_=None):
    model = ss.Model("a x^(a - 1)", support="0 < x < 1", params="a > 0")
    with ss.budget(0.05):
        stopped = endless(model.declaration)
    return stopped.status, "budget" in str(stopped), model.mean().numeric(a=3)


EXPECTED = ("undecided", True, 0.75)
forks = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")


def test_in_the_main_thread():
    assert stopped_and_then_unharmed() == EXPECTED


def test_in_threads_at_once():
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(stopped_and_then_unharmed, range(3))) == [EXPECTED] * 3


@forks
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_in_a_daemon_worker_forked_while_the_watchdog_runs():
    def in_a_worker():
        fork = multiprocessing.get_context("fork")
        reader, writer = fork.Pipe(duplex=False)
        worker = fork.Process(target=lambda: writer.send(stopped_and_then_unharmed()), daemon=True)
        worker.start()
        worker.join()
        return reader.recv()

    assert budget.attempt(in_a_worker) == EXPECTED


@forks
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_in_the_worker_of_a_pool():
    fork = multiprocessing.get_context("fork")
    results = fork.SimpleQueue()
    # An initialiser runs in the worker, and unlike a task need not be importable there.
    with fork.Pool(1, initializer=lambda: results.put(stopped_and_then_unharmed())):
        assert results.get() == EXPECTED


def test_work_that_swallows_the_interruption_is_stopped_again():
    def stubborn():
        with pytest.raises(budget.OutOfTime):
            forever()
        forever()

    with ss.budget(0.02):
        assert budget.attempt(stubborn) is None


def test_an_inner_attempt_leaves_time_for_the_next_method():
    with ss.budget(30):
        assert budget.attempt(lambda: budget.attempt(forever, 0.001) or "next method") == "next method"


def test_libraries_are_left_as_they_were_found():
    def careless():
        mpmath.mp.prec = 500
        forever()

    with ss.budget(0.02):
        budget.attempt(careless)
    assert mpmath.mp.prec == 53


def test_an_import_is_never_left_half_done(tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text("import time\nfor _ in range(20): time.sleep(0.01)\nwhole = True\n")
    monkeypatch.syspath_prepend(tmp_path)

    def work():
        __import__("slow_library")
        forever()

    with ss.budget(0.01):
        assert budget.attempt(work) is None
    assert sys.modules.pop("slow_library").whole


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), "soon", None])
def test_a_budget_is_a_positive_number(seconds):
    with pytest.raises(ss.SymstatError, match="positive number"), ss.budget(seconds):
        pass
