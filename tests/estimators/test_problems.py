"""Every problem in problems.toml, at one point and on one seeded sample."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

import symstat as ss
from symstat.core.symbols import python_name
from symstat.language.read import read_expression
from symstat.numerics.evaluate import evaluate
from symstat.numerics.sampling import draw

PROBLEMS = tomllib.loads(Path(__file__).with_name("problems.toml").read_text())


@pytest.mark.parametrize("name", PROBLEMS)
def test_problem(name):
    problem = PROBLEMS[name]
    model = ss.Model(**problem["model"])
    declared = model.declaration
    point = {symbol: float(problem["at"][symbol.name]) for symbol in declared.domain.symbols}
    sample = draw(declared, point, (problem["at"]["n"],), np.random.default_rng(3))
    for question, *arguments, answer in problem["checks"]:
        asked = f"{question} of {arguments}"
        if question in ("umvue", "complete"):
            result = getattr(model, question)(*arguments)
        else:
            result = getattr(model.estimator(*arguments), question)()
        assert result.status == ("nonexistent" if answer == "nonexistent" else "closed"), asked
        if isinstance(answer, bool):
            assert result.value is answer, asked
        elif answer != "nonexistent":
            data = [sample.columns[declared.x]] * result.inputs.data
            found = result.numeric(*data, **{python_name(s): point[s] for s in result.inputs.symbols})
            assert found == pytest.approx(evaluate(read_expression(answer, declared.names), point, sample)), asked
        assert any(step.result for step in result.steps), asked
