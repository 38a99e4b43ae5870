"""The linear models that have a name. The catalogue lists them, so nothing here imports SymPy."""

from typing import NamedTuple


class Named(NamedTuple):
    formula: str | None
    description: str


NAMED = {
    "simple-regression": Named("y ~ x", "a straight line, y ~ x"),
    "regression-through-origin": Named("y ~ 0 + x", "a line with no intercept, y ~ 0 + x"),
    "multiple-regression": Named("y ~ x1 + x2", "two covariates, y ~ x1 + x2"),
    "quadratic-regression": Named("y ~ x + I(x^2)", "a parabola, y ~ x + I(x^2)"),
    "one-way-anova": Named("y ~ C(group)", "a factor with three levels, y ~ C(group)"),
    "ancova": Named("y ~ x + C(group)", "parallel lines in three groups, y ~ x + C(group)"),
    "one-way-random-effects": Named("y ~ (1 | group)", "balanced random groups, y ~ (1 | group)"),
    "linear-model": Named(None, "any design of full rank, y = Xβ + ε"),
}


def is_linear(name: str) -> bool:
    """Whether `LinearModel(name)` is what this text asks for."""
    return "~" in name.lstrip("~").replace("/~", "") or name in NAMED
