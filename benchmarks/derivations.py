"""Derivations beside plain SymPy, and beside Maxima where it is installed. Run: python benchmarks/derivations.py

Each engine finds the mean, variance, third moment and Fisher information of each model, in a process of its own.
symstat's time includes declaring the model and checking each result. Only answers that agree are compared.
"""

import multiprocessing
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement
from multiprocessing.connection import Connection

import numpy as np
import sympy as sp

import symstat as ss
from symstat.core.declaration import Declaration
from symstat.core.domain import Point

MODELS = """binomial poisson geometric negative-binomial exponential normal-sd gamma beta weibull lognormal rayleigh
maxwell half-normal inverse-gamma inverse-gaussian lindley lomax kumaraswamy logistic gumbel frechet nakagami""".split()
QUESTIONS = ("mean", "variance", "third moment", "information")
LIMIT = 5.0  # seconds for one answer
Answer = tuple[float, list[float]]
Engine = Callable[[str, int], Iterator[Answer]]


def test_point(model: Declaration) -> Point:
    """Far enough out for a third moment to exist."""
    return {r.symbol: 0.4 if r.high.is_finite else 5 if r.discrete else 3.7 + i / 3 for i, r in enumerate(model.domain)}


def by_symstat(name: str, first: int) -> Iterator[Answer]:
    start = time.perf_counter()
    model = ss.load(name)
    for ask in (model.mean, model.variance, lambda: model.moment(3), model.fisher)[first:]:
        value = ask().value
        seconds = time.perf_counter() - start
        entries = [value[pair] for pair in pairs(model.declaration)] if value.is_Matrix else [value]
        yield seconds, [float(e.subs(test_point(model.declaration))) for e in entries]
        start = time.perf_counter()


def pairs(model: Declaration) -> list[tuple[int, int]]:
    return list(combinations_with_replacement(range(len(model.params)), 2))


def by_sympy(name: str, first: int) -> Iterator[Answer]:
    model = ss.load(name).declaration
    (piece,), x, p = model.pieces, model.x, model.params
    sp.core.cache.clear_cache()

    def expect(g: sp.Expr) -> sp.Expr:
        total = (sp.summation if model.discrete else sp.integrate)(
            g * piece.density, (x, piece.region[0].low, piece.region[0].high)
        )
        return sp.simplify(total.replace(lambda e: e.is_Piecewise, lambda e: e.args[0].expr))

    def information() -> list[sp.Expr]:
        log_density = sp.expand_log(sp.log(piece.density), force=True)
        return [expect(-log_density.diff(p[i], p[j])) for i, j in pairs(model)]

    asks = (
        lambda: [expect(x)],
        lambda: [sp.simplify(expect(x**2) - expect(x) ** 2)],
        lambda: [expect(x**3)],
        information,
    )
    for ask in asks[first:]:
        start = time.perf_counter()
        entries = ask()
        seconds = time.perf_counter() - start
        closed = not any(e.has(sp.Integral, sp.Sum, sp.meijerg) for e in entries)
        yield seconds, [complex(e.subs(test_point(model))).real for e in entries] if closed else []


def by_maxima(name: str, first: int) -> Iterator[Answer]:
    """Timed by Maxima's own clock, so its start-up is left out."""
    model = ss.load(name).declaration
    (piece,), point = model.pieces, test_point(model)
    plain = {s: sp.Symbol(f"s{i}") for i, s in enumerate(model.domain.symbols)} | {model.x: sp.Symbol("x")}

    def spelt(expr: sp.Basic) -> str:
        words = {"pi": "%pi", "-oo": "minf", "oo": "inf", "Abs": "abs"}
        return re.sub(r"-oo|\b(pi|oo|Abs)\b", lambda word: words[word[0]], str(expr.xreplace(plain)))

    def expect(g: str) -> str:
        inside = f"(({g})*f,x,{spelt(piece.region[0].low)},{spelt(piece.region[0].high)})"
        return f"simplify_sum(sum{inside})" if model.discrete else f"integrate{inside}"

    facts = [f"declare({plain[r.symbol]},{'integer' if r.discrete else 'noninteger'})$" for r in model.domain]
    facts += [
        f"assume({op.lhs.xreplace(plain)}{op.rel_op}{spelt(op.rhs)})$" for r in model.domain for op in r.inequalities
    ]
    p = [plain[s] for s in model.params]
    information = ",".join(expect(f"-diff(ev(log(f),logexpand=all),{p[i]},1,{p[j]},1)") for i, j in pairs(model))
    for ask in (expect("x"), f"{expect('x^2')}-({expect('x')})^2", expect("x^3"), information)[first:]:
        script = (
            f"display2d:false$ linel:9999$ {'load(simplify_sum)$' * model.discrete} {''.join(facts)} "
            f"f:{spelt(piece.density)}$ t:elapsed_real_time()$ r:factor([{ask}])$ t:elapsed_real_time()-t$ "
            f'print("ANSWER",t,float(subst([{",".join(f"{plain[s]}={v}" for s, v in point.items())}],r)))$'
        )
        command = ["timeout", str(LIMIT), "maxima", "--very-quiet", "--batch-string", script]
        output = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
        found = re.search(r"^ANSWER (\S+) \[([-+.,\deE]+)\]", output, re.MULTILINE)
        yield (float(found[1]), [float(v) for v in found[2].split(",")]) if found else (LIMIT, [])


def _send(engine: Engine, name: str, first: int, pipe: Connection) -> None:
    for answer in engine(name, first):
        pipe.send(answer)


def answers(engine: Engine, name: str) -> list[Answer]:
    """A forked process inherits the imports and nothing else. One that stalls or fails loses that one answer."""
    found: list[Answer] = []
    while len(found) < len(QUESTIONS):
        reader, writer = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.get_context("fork").Process(target=_send, args=(engine, name, len(found), writer))
        process.start()
        while len(found) < len(QUESTIONS) and reader.poll(LIMIT + 1):
            found.append(reader.recv())
        process.kill()
        process.join()
        found += [(LIMIT, [])] * (len(found) < len(QUESTIONS))
    return found


def compare(title: str, ours: dict[str, list[Answer]], engine: Engine) -> None:
    seconds, count = {}, 0
    for name in MODELS:
        both = zip(ours[name], answers(engine, name), strict=True)
        agreed = [(a[0], b[0]) for a, b in both if len(a[1]) == len(b[1]) and np.allclose(a[1], b[1], rtol=1e-6)]
        count += len(agreed)
        if agreed:
            seconds[name] = np.sum(agreed, axis=0)
    mine, theirs = np.sum(list(seconds.values()), axis=0)
    median = statistics.median(b / a for a, b in seconds.values())
    print(
        f"{title:12} closes {count} of {len(MODELS) * len(QUESTIONS)}; on those, {theirs:.2f} s against {mine:.2f} s: ",
        end="",
    )
    print(f"symstat is {theirs / mine:.1f}× as fast in total, {median:.1f}× on the median model")


def main() -> None:
    import scipy.special  # noqa: F401  (a one-off import is not derivation time)

    ss.load("chi-squared").fisher()
    sp.simplify(sp.integrate(sp.exp(-(sp.Symbol("y") ** 3)), (sp.Symbol("y"), 0, sp.oo)))
    ours = {name: answers(by_symstat, name) for name in MODELS}
    times = [seconds for found in ours.values() for seconds, values in found if values]
    print(f"symstat      closes {len(times)}, in {1000 * statistics.median(times):.0f} ms for the median answer")
    compare("plain SymPy", ours, by_sympy)
    if shutil.which("maxima"):
        compare("Maxima", ours, by_maxima)


if __name__ == "__main__":
    main()
