"""The law of a function of one observation, read off its transform.

Tilting a law by e^(sY) gives a family whose variance is a function V of its mean, and V determines the law. It is
constant for the normal, linear for the Poisson, quadratic for the gamma, binomial and negative binomial, and a cube
for the inverse Gaussian. So recognising one takes a few derivatives, however the density was spelt.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.signs import sign
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Domain
from symstat.core.notation import chain, equal, expected
from symstat.core.statistics import Indicator, observed_in
from symstat.core.step import Step, say
from symstat.estimators.additive import Additive, Binomial, Gamma, InverseGaussian, NegativeBinomial, Normal, Poisson
from symstat.estimators.forms import parts_of
from symstat.estimators.terms import coordinates, exponential
from symstat.likelihood.decomposition import log_density
from symstat.theory.expectation import expectation


@dataclass(frozen=True)
class TermLaw:
    """term(X) = shift + step·Z, where Z has the law."""

    term: sp.Expr
    law: Additive
    shift: sp.Expr = sp.S.Zero
    step: sp.Expr = sp.S.One

    @property
    def standard(self) -> sp.Expr:
        """Z, as a function of the observation."""
        z = (self.term - self.shift) / self.step
        logs = [part.as_coeff_Mul()[1] for part in sp.Add.make_args(z)]
        return sp.logcombine(z, force=True) if len(logs) > 1 and all(isinstance(p, sp.log) for p in logs) else z

    def explain(self, model: Declaration) -> Iterator[Step]:
        s = model.fresh("s", "t", real=True)
        yield say(
            "The moment generating function of {z} is that of a known law{rate}:",
            equal(expected(sp.exp(s * self.standard)), self.law.mgf(s)),
            chain(self.standard, "~", self.law.notation),
            z=self.standard,
            rate=", here by shape and rate" if isinstance(self.law, Gamma) else "",
            random=True,
        )


@remembered
def term_law(model: Declaration, term: sp.Expr) -> TermLaw | None:
    """The law of term(X), if it is one that sums keep, up to a shift and a scale."""
    if not model.pieces or model.covariates:
        return None
    if isinstance(term, Indicator):
        chance = expectation(model, term)
        return TermLaw(term, Binomial(sp.S.One, chance.value)) if chance.closed else None
    return _by_own_tilt(model, term) or _by_transform(model, term)


def _by_own_tilt(model: Declaration, term: sp.Expr) -> TermLaw | None:
    """Where a parameter's score is a + b·term, changing that parameter is the tilt, and no integral is needed."""
    if len(model.pieces) > 1:
        return None
    (piece,) = model.pieces
    for parameter in model.params:
        if model.domain[parameter].discrete or any(parameter in r.depends_on for r in piece.region):
            continue
        score = coordinates(derivative(log_density(model), parameter), [parts_of(model, term)], model.variables)
        if score and score[1] != 0 and not term.has(parameter):
            a, b = score
            return _recognise(term, tidy(-a / b), _along(parameter, b), {}, model.domain)
    return None


def _by_transform(model: Declaration, term: sp.Expr) -> TermLaw | None:
    s = model.fresh("s", "t", real=True)
    mgf = expectation(model, exponential(s * parts_of(model, term), observed_in(term)))
    if not mgf.closed:
        return None
    mean = sp.Add(*(derivative(factor, s) / factor for factor in sp.Mul.make_args(mgf.value)))
    # The tilted mean of each of these laws is algebraic in s, or for a count in its exponential.
    counts = model.discrete or term.is_integer
    if any(f.has(s) and not (counts and isinstance(f, sp.exp)) for f in tidy(mean).atoms(sp.Function)):
        return None
    return _recognise(term, tidy(mean), _along(s, sp.S.One), {s: sp.S.Zero}, model.domain)


def _along(symbol: sp.Symbol, speed: sp.Expr) -> Callable[[sp.Expr], sp.Expr]:
    """The derivative in the tilt, which takes each cumulant to the next."""
    return lambda e: tidy(derivative(e, symbol) / speed)


def _recognise(
    term: sp.Expr, mean: sp.Expr, tilt: Callable[[sp.Expr], sp.Expr], untilted: dict, domain: Domain
) -> TermLaw | None:
    if any(not isinstance(f, sp.exp | sp.log | Indicator) and tilt(f) != 0 for f in mean.atoms(sp.Function)):
        return None
    variance = tilt(mean)
    if variance == 0:
        return None
    slope = tidy(tilt(variance) / variance)
    bend = tidy(tilt(slope) / variance)
    quadratic = tilt(bend) == 0
    if not quadratic and tidy(2 * slope**2 - 3 * variance * bend) != 0:
        return None
    mean, variance, slope, bend = (e.xreplace(untilted) for e in (mean, variance, slope, bend))
    if sp.Tuple(mean, variance, slope, bend).has(sp.zoo, sp.nan):
        return None
    if slope == 0 and bend == 0:
        return TermLaw(term, Normal(tidy(mean, domain), tidy(variance, domain)))
    found = _quadratic(variance, slope, bend, domain) if quadratic else _cubic(variance, slope, domain)
    if found is None:
        return None
    law, step, own_mean = found
    law = type(law)(*(tidy(parameter, domain) for parameter in vars(law).values()))
    return TermLaw(term, law, tidy(tidy(mean - step * own_mean), domain), step)


def _quadratic(
    variance: sp.Expr, slope: sp.Expr, bend: sp.Expr, domain: Domain
) -> tuple[Additive, sp.Expr, sp.Expr] | None:
    """The law, its step and its mean, from V, V′ and V″."""
    if bend == 0:
        return Poisson(variance / slope**2), slope, variance / slope**2
    gap = tidy(sp.sqrt(tidy(slope**2 - 2 * variance * bend)), domain)
    opening, direction = sign(bend, domain), sign(slope, domain)
    if opening == -1:
        p = tidy((1 - slope / gap) / 2)
        return Binomial(-2 / bend, p), gap, -2 * p / bend
    if opening != 1 or not direction:
        return None
    if gap == 0:
        return Gamma(2 / bend, 2 * direction / slope), sp.Integer(direction), direction * slope / bend
    p = tidy(2 * gap / (direction * slope + gap))
    return NegativeBinomial(2 / bend, p), direction * gap, 2 * (1 - p) / (p * bend)


def _cubic(variance: sp.Expr, slope: sp.Expr, domain: Domain) -> tuple[Additive, sp.Expr, sp.Expr] | None:
    direction = sign(slope, domain)
    if not direction:
        return None
    mean = 3 * direction * variance / slope
    return InverseGaussian(mean, mean**3 / variance), sp.Integer(direction), mean
