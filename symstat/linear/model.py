"""The public verbs of a linear model."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from symstat.core.domain import Domain
from symstat.core.errors import SymstatError
from symstat.language.read import read_ranges
from symstat.linear import contrasts, estimates, extensions, properties, random_effects, spaces
from symstat.linear.columns import labels_of
from symstat.linear.explicit import Explicit
from symstat.linear.formula import parse_formula
from symstat.linear.general import General
from symstat.linear.named import NAMED
from symstat.linear.random_effects import RandomGroups
from symstat.linear.sums import Sums
from symstat.results.derivation import Derivation

_SECTIONS = (
    "statement normal_equations estimates unbiased covariance gauss_markov projections residual_variance anova mle "
    "fisher distribution test prediction_interval"
)
_IF_DEFICIENT = "null_space generalized_inverse estimable_functions"
_ON_REQUEST = "rank identifiable mean_interval wls gls posterior"


class LinearModel:
    """y = Xβ + ε: from a formula or its name, from the entries of X, or with no argument in general.

    `data` gives a formula its columns, or a matrix its y. `levels` makes factors of a formula's names. For a matrix,
    `names` are those of its coefficients, and `params` the ranges of its symbols.
    """

    def __init__(
        self,
        design: Any = None,
        data: Any = None,
        *,
        levels: Mapping[str, int | Sequence[str]] | None = None,
        names: Sequence[str] = (),
        params: str | Sequence[str] = (),
    ) -> None:
        self.title = "The linear model"
        if isinstance(design, str) and "~" not in design:
            design = _named(design)
        self.layout: Any
        if design is None:
            self.layout = General().given(data, {})
        elif isinstance(design, str):
            self.layout = _of_formula(design, data, levels or {})
            self.title += f" {' '.join(design.split())}"
        else:
            self.layout = Explicit.of(design, data, names, Domain.of(read_ranges(params, {}) if params else ()))

    def __repr__(self) -> str:
        return f"<{self.title}>"

    def _derive(self, theorem: Callable[..., Derivation], **options: Any) -> Derivation:
        random = theorem in (random_effects.variance_components, random_effects.expected_mean_squares)
        if isinstance(self.layout, RandomGroups) and not random:
            raise SymstatError("a model with random effects has expected_mean_squares() and variance_components()")
        if random and not isinstance(self.layout, RandomGroups):
            raise SymstatError('variance components belong to a model with random effects: "y ~ (1 | group)"')
        return theorem(self.layout, **options)

    def statement(self) -> Derivation:
        """The model, its coding, and what each coefficient means."""
        return self._derive(estimates.statement)

    def normal_equations(self) -> Derivation:
        return self._derive(estimates.normal_equations)

    def estimates(self) -> Derivation:
        return self._derive(estimates.estimates)

    def unbiased(self) -> Derivation:
        return self._derive(properties.unbiased)

    def covariance(self) -> Derivation:
        return self._derive(properties.covariance)

    def distribution(self) -> Derivation:
        """The law of β̂ under normal errors. The value is its covariance."""
        return self._derive(properties.distribution)

    def gauss_markov(self) -> Derivation:
        return self._derive(properties.gauss_markov)

    def residual_variance(self) -> Derivation:
        return self._derive(properties.residual_variance)

    def mle(self) -> Derivation:
        return self._derive(properties.mle)

    def fisher(self) -> Derivation:
        """The information on (β, σ²) in the whole sample."""
        return self._derive(properties.fisher)

    def projections(self) -> Derivation:
        """On the estimation space, and on the error space."""
        return self._derive(spaces.projections)

    def anova(self) -> Derivation:
        """The total, regression and error sums of squares."""
        return self._derive(spaces.anova)

    def rank(self) -> Derivation:
        return self._derive(spaces.rank)

    def null_space(self) -> Derivation:
        return self._derive(spaces.null_space)

    def identifiable(self) -> Derivation:
        return self._derive(spaces.identifiable)

    def generalized_inverse(self) -> Derivation:
        return self._derive(spaces.generalized_inverse)

    def estimable_functions(self) -> Derivation:
        return self._derive(spaces.estimable_functions)

    def estimable(self, c: Any = None) -> Derivation:
        """Yes or no. The result's `witness` is an a with a′X = c′, or a v with Xv = 0 and c′v ≠ 0."""
        return self._derive(spaces.estimable, c=c)

    def contrast(self, c: Any = None) -> Derivation:
        """The estimator of c′β, and its variance."""
        return self._derive(contrasts.contrast, c=c)

    def t_test(self, hypothesis: Any = None) -> Derivation:
        return self._derive(contrasts.t_test, hypothesis=hypothesis)

    def test(self, hypothesis: Any = None) -> Derivation:
        """The F statistic for Cβ = d. By default, every coefficient but the intercept is zero."""
        return self._derive(contrasts.f_test, hypothesis=hypothesis)

    def interval(self, c: Any = None, level: float = 0.95) -> Derivation:
        return self._derive(contrasts.interval, c=c, level=level)

    def mean_interval(self, new: Any = None, level: float = 0.95) -> Derivation:
        return self._derive(contrasts.mean_interval, new=new, level=level)

    def prediction_interval(self, new: Any = None, level: float = 0.95) -> Derivation:
        return self._derive(contrasts.prediction_interval, new=new, level=level)

    def wls(self, weights: Any = "w") -> Derivation:
        """`weights` are a column's name, arithmetic such as "1/x", or a value for each row."""
        return self._derive(extensions.wls, weights=weights)

    def gls(self, V: Any = None) -> Derivation:
        """For errors with covariance σ²V."""
        return self._derive(extensions.gls, V=V)

    def posterior(self, mean: Any = None, covariance: Any = None, sigma2: Any = None) -> Derivation:
        """The posterior mean and covariance of β, for a normal prior and a known σ²."""
        return self._derive(extensions.posterior, mean=mean, covariance=covariance, sigma2=sigma2)

    def expected_mean_squares(self) -> Derivation:
        return self._derive(random_effects.expected_mean_squares)

    def variance_components(self) -> Derivation:
        return self._derive(random_effects.variance_components)

    def sections(self, only: Sequence[str] | None = None) -> list[Derivation]:
        """The model's results in the order of a lecture, or just those that are named. No step is given twice."""
        usual, offered = self._section_names()
        wanted = [
            name.strip().replace("-", "_") for name in (only.split(",") if isinstance(only, str) else only or usual)
        ]
        if unknown := [name for name in wanted if name not in offered]:
            raise SymstatError(f"there is no section {unknown[0]!r}. This model has {', '.join(offered)}")
        sections, seen = [], []
        for name in wanted:
            section = getattr(self, name)()
            steps = [step for step in section.steps if step not in seen] or section.steps
            conditions = tuple(c for c in section.conditions if c not in seen)
            # The statement supposes the design's own conditions once for all.
            seen += [*steps, *conditions, *(self.layout.conditions if name == "statement" else ())]
            sections.append(replace(section, argument=steps, conditions=conditions))
        return sections

    def _section_names(self) -> tuple[list[str], list[str]]:
        if isinstance(self.layout, RandomGroups):
            return ["expected_mean_squares", "variance_components"], ["expected_mean_squares", "variance_components"]
        usual = _SECTIONS.split()
        if not self.layout.full_rank:
            usual[3:5] = [*_IF_DEFICIENT.split(), "unbiased"]
        layout = self.layout
        skipped = {
            "distribution": not layout.full_rank,
            "prediction_interval": not layout.full_rank or layout.levels,
            "test": layout.rank == 1 and layout.first == 0,
        }
        usual = [name for name in usual if not skipped.get(name)]
        if not layout.concrete:
            usual += ["wls", "gls", "posterior"]
        return usual, list(dict.fromkeys([*usual, *f"{_SECTIONS} {_IF_DEFICIENT} {_ON_REQUEST}".split()]))


def _named(name: str) -> str | None:
    if name not in NAMED:
        near = difflib.get_close_matches(name, NAMED, 1)
        guess = f"Did you mean {near[0]!r}?" if near else f"The names are {', '.join(NAMED)}"
        raise SymstatError(f'{name!r} is neither a formula, such as "y ~ x", nor the name of a linear model. {guess}')
    return NAMED[name].formula


def _of_formula(text: str, data: Any, levels: Mapping[str, Any]) -> Any:
    if data is None:
        formula = parse_formula(text)
        return RandomGroups(formula) if formula.groups else Sums(formula, levels)
    from symstat.linear.with_data import gather, on_data  # pandas is slow to import

    table = gather(text, data, {})
    assert table is not None
    formula = parse_formula(text, table.names, table.find)
    if formula.groups:
        return RandomGroups(formula).given(table, {})
    return on_data(formula, {name: labels_of(listed) for name, listed in levels.items()}, table)
