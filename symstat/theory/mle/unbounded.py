"""Likelihoods with no maximum for any sample, because one observation's density can be made as large as we like."""

import numpy as np
import sympy as sp

from symstat.calculus.signs import is_positive
from symstat.core.declaration import Declaration
from symstat.core.notation import chain
from symstat.core.step import Step, say
from symstat.likelihood.decomposition import decompose
from symstat.likelihood.separation import collected, summands
from symstat.likelihood.support import support_domain
from symstat.likelihood.trials import draw_parameters, trials
from symstat.numerics.evaluate import evaluate


def why_unbounded(model: Declaration) -> Step | None:
    if len(model.variables) > 1 or model.covariates or model.discrete or len(model.pieces) > 1:
        return None
    return _pole_at_an_end(model) or _collapsing_component(model)


def _reaches(model: Declaration, p: sp.Expr) -> bool:
    """Whether p is a parameter that can take the value of any observation."""
    if p not in model.params or model.domain[p].discrete:
        return False
    r, x = model.domain[p], model.x
    ends = ((r.low, x - r.low), (r.high, r.high - x))
    return all(end.is_infinite or is_positive(gap, support_domain(model)) for end, gap in ends)


def _pole_at_an_end(model: Declaration) -> Step | None:
    """(x - μ)^(k - 1) with k < 1, as μ rises to the least observation."""
    parts, x = decompose(model), model.x
    rest = collected(summands(parts.rest, {x}))
    for end in (end for end in parts.ends if end.term == x and _reaches(model, end.bound)):
        gap = end.bound - x if end.upper else x - end.bound
        power = rest.get(sp.log(gap))
        if power is None or end.bound in power.free_symbols:
            continue
        point = draw_parameters(model, trials(model).values, (8, 1), np.random.default_rng(4), width=1.5)
        # The other terms must stay finite at the end.
        others = (parts.kernel - parts.rest) + sp.Add(*(f * part for part, f in rest.items() if part != sp.log(gap)))
        finite = np.isfinite(evaluate(others, point | {x: point[end.bound]}))
        if np.any((evaluate(power, point) < 0) & finite) and not power.free_symbols & set(model.known):
            return say(
                "The density holds the factor {f}. Where {k} it is infinite at the end of the support, so as {p} "
                "approaches {t} the likelihood grows without bound. There is no maximum.",
                f=gap**power,
                k=chain(power, "<", 0),
                p=end.bound,
                t=end.statistic,
            )
    return None


def _collapsing_component(model: Declaration) -> Step | None:
    """One component of a mixture can shrink onto an observation while another explains the others."""
    density, x = model.pieces[0].density, model.x
    components = [factor * part for factor, part in summands(density, {x})]
    if (
        len(components) < 2
        or decompose(model).ends
        or not all(is_positive(c, support_domain(model)) for c in components)
    ):
        return None
    scales = [r.symbol for r in model.param_ranges if r.low == 0 and not r.discrete]
    for component in components:
        for centre in (p for p in model.params if p in component.free_symbols and _reaches(model, p)):
            for scale in (p for p in scales if p != centre):
                factor, power = component.xreplace({centre: x}).as_independent(scale, as_Add=False)
                base, exponent = power.as_base_exp()
                if base == scale and exponent.is_negative and any(scale not in c.free_symbols for c in components):
                    return say(
                        "Put {m} at one of the observations and let {s} fall to 0. That observation's density exceeds "
                        "{d}, which grows without bound, while the other component keeps the densities of the rest "
                        "away from 0. The likelihood has no maximum.",
                        m=centre,
                        s=scale,
                        d=factor * power,
                    )
    return None
