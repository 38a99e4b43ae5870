"""What the part of a log-density that will not separate reveals of each observation."""

import numpy as np
import sympy as sp

from symstat.calculus.signs import interior, sign
from symstat.core.declaration import Declaration
from symstat.core.statistics import Indicator, observed_in
from symstat.likelihood.decomposition import decompose
from symstat.likelihood.direct import direct_log_densities
from symstat.likelihood.support import support_domain
from symstat.likelihood.trials import draw_observations, draw_parameters, grid, trials
from symstat.numerics.evaluate import evaluate


def revealed(model: Declaration) -> sp.Expr | None:
    """A function u of one observation such that the likelihood depends on the data only through the u(xᵢ)."""
    entries, params = _all_entries(model), set(model.params)
    if len(model.variables) + len(model.covariates) > 1:
        return entries[0] if len(entries) == 1 else None
    x, domain = model.x, support_domain(model)
    centres = (sp.S.Zero, (domain[x].low + domain[x].high) / 2, *model.known)
    for centre in (c for c in centres if c.is_finite and not c.free_symbols & params):
        if not sign(x - centre, domain) and _is_symmetric(model, 2 * centre - x):
            return abs(x - centre)
    for centre in (sp.S.One, *model.known) if x.is_nonnegative else ():
        if centre.is_positive and not sign(x - centre, domain) and _is_symmetric(model, centre**2 / x):
            return abs(sp.log(x / centre))
    if len(entries) == 1 and not sign(entries[0].diff(x), domain):
        base, exponent = entries[0].as_base_exp()
        return abs(base) if exponent.is_even else entries[0]
    return x


def _all_entries(model: Declaration) -> list[sp.Expr]:
    parts, params = decompose(model), set(model.params)
    held = (parts.kernel, *(end.term for end in parts.ends))
    return list(dict.fromkeys(u for e in held for u in _entries(e, params)))


def _entries(e: sp.Basic, params: set[sp.Symbol]) -> list[sp.Expr]:
    """The largest parts that hold data and no parameter."""
    if not observed_in(e):
        return []
    if not e.free_symbols & params and isinstance(e, sp.Expr):
        return [e.as_independent(*observed_in(e), as_Add=False)[1]]
    if e.is_Add or e.is_Mul:
        data, mixed = e.as_independent(*params, as_Add=e.is_Add)
        return _entries(data, params) + [u for arg in e.make_args(mixed) for u in _entries(arg, params)]
    return [u for arg in e.args for u in _entries(arg, params)]


def _is_symmetric(model: Declaration, mirror: sp.Expr) -> bool:
    """Whether x and its mirror image have the same likelihood ratio between any two parameter values."""
    bed = trials(model)
    point = bed.observations
    mirrored = point | {model.x: evaluate(mirror, point)}
    here, there = direct_log_densities(model, point), direct_log_densities(model, mirrored)
    kernel = decompose(model).kernel
    with np.errstate(invalid="ignore"):
        same = np.isclose(evaluate(kernel, point), evaluate(kernel, mirrored), rtol=1e-8, atol=1e-8)
        same |= np.isclose(here, there, rtol=1e-8, atol=1e-8)
    usable = np.isfinite(here)
    return bool(usable.any() and np.all((same & np.isfinite(there))[usable]))


def singular_part(model: Declaration) -> tuple[str, sp.Expr] | None:
    """A part of the rest that marks each observation in the likelihood, and its kind: kink, branch or exponential."""
    parts, params = decompose(model), set(model.params)
    mixed = [e for e in sp.preorder_traversal(parts.rest) if observed_in(e) and e.free_symbols & params]
    for e in mixed:
        if isinstance(e, sp.Abs | Indicator | sp.Max | sp.Min):
            return "kink", e
    for e in mixed:
        fractional = e.is_Pow and not (e.exp.is_Integer and e.exp > 0) and e.base.is_Add and e.base in mixed
        if fractional or isinstance(e, sp.log | sp.loggamma):
            return "branch", e
    for e in mixed:
        if isinstance(e, sp.exp) or (e.is_Pow and e.exp.free_symbols & params):
            return "exponential", e
    return None


def tells_apart(model: Declaration, u: sp.Expr) -> bool:
    """Whether observations with different u give different functions of the parameters, on a fine grid."""
    if len(model.variables) + len(model.covariates) > 1:
        return False
    # The grid cannot cover an unbounded support, where every entry might fold over at some far point.
    domain = support_domain(model)
    unbounded = u == model.x and (domain[u].high - domain[u].low).is_infinite
    if unbounded and not any(sign(entry.diff(u), interior(domain)) for entry in _all_entries(model)):
        return False
    rng, count = np.random.default_rng(7), 301
    known = {s: grid(model)[0][s] for s in model.known}
    middle = draw_parameters(model, known, (), rng, width=0.1)
    choices = np.arange(len(model.pieces)).repeat(count)
    positions = np.tile(np.linspace(-2, 2, count), len(model.pieces))
    x = np.unique(draw_observations(model, middle, positions[None], choices)[model.x])
    params = draw_parameters(model, known, (160, 1), rng, width=1.5)
    curves = np.ma.masked_invalid(direct_log_densities(model, params | {model.x: x}) * np.ones((160, 1)))
    curves = np.arcsinh((curves - np.ma.median(curves, axis=0)).filled(-50))
    labels = np.unique(np.round(evaluate(u, middle | {model.x: x}), 9), return_inverse=True)[1]
    for j in np.linspace(0.15 * len(x), 0.85 * len(x), 7).astype(int):
        gaps = np.linalg.norm(curves - curves[:, [j]], axis=0)
        resolution = 1e-9 + (0 if model.discrete else gaps[[j - 1, j + 1]].min())
        elsewhere = abs(labels - labels[j]) > (0 if model.discrete else 0.12 * labels.max())
        if np.any(elsewhere & (gaps <= resolution)):
            return False
    return True
