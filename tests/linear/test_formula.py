import pytest

import symstat as ss
from symstat.linear.formula import parse_formula


@pytest.mark.parametrize(
    ("right", "terms", "intercept"),
    [
        ("a * b", "a b a:b", True),
        ("a:b + c", "c a:b", True),
        ("(a + b + c)^2 - a:c", "a b c a:b b:c", True),
        ("a + b:a + a:b + a", "a a:b", True),
        ("(a + b) / c", "a b a:b:c", True),
        ("a + b %in% a", "a a:b", True),
        ("a - 1", "a", False),
        ("-1 + a", "a", False),
        ("0 + a + 1", "a", True),
        (". - b", "a c", True),
        ("poly(a, 2, raw=TRUE) + I(a ** 2)", "a I(a^2)", True),
    ],
)
def test_terms_are_those_of_r(right, terms, intercept):
    formula = parse_formula(f"y ~ {right}", ["y", "a", "b", "c"])
    assert (list(map(formula.term_label, formula.terms)), formula.intercept) == (terms.split(), intercept)


def test_names_may_have_dots_spaces_and_any_case():
    data = {"Sepal.Length": [1, 2, 3, 5], "body mass": [1, 4, 9, 25], "x_1": [0, 1, 0, 2]}
    fit = ss.ols("`Body Mass` ~ I(sepal.length^2) + I(2*x_1)", data)
    assert list(fit.coef.values()) == [0, 1, 0]
    assert fit.contrast("I(sepal.length^2) - I(2*x_1)").estimate == 1


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + x^2", r"I\(x\^2\)"),
        ("y ~ poly(x, 2)", "raw=TRUE"),
        ("y = x", "tilde"),
        ("y ~ x +", "expected a column"),
        ("y ~ log(x", "never closed"),
        ("y ~ 2 * x", r"I\(\)"),
        ("y ~ y", "is the response"),
        ("y ~ 0", "no terms"),
        ("y ~ " + "(" * 500 + "x" + ")" * 500, "nest"),
        ("y ~ " + "*".join(f"I(x^{k})" for k in range(2, 40)), "at most"),
    ],
)
def test_mistakes_are_pointed_out(formula, message):
    with pytest.raises(ss.ParseError, match=message):
        ss.ols(formula, {"x": [1, 2, 3], "y": [1, 2, 4]})


def test_a_formula_is_never_run(tmp_path):
    with pytest.raises(ss.SymstatError):
        ss.ols(f"y ~ I(open({str(tmp_path / 'made')!r}, 'w'))", {"y": [1, 2, 3]})
    assert not list(tmp_path.iterdir())
