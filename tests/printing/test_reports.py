"""Whole models as documents."""

import pytest

import symstat as ss
from printing.tex import complaints, needs_tex
from symstat.catalog.lookup import entries
from symstat.render.sections import SECTIONS


@pytest.fixture(scope="module")
def exponential():
    return ss.load("exponential")


def test_only_the_named_sections_are_derived(exponential):
    begun = []
    notes = str(exponential.report(only="fisher, MLE", progress=begun.append))
    assert begun == ["Maximum likelihood", "Fisher information"]
    assert "λ̂ = 1/X̄" in notes
    assert "Sufficiency" not in notes


def test_no_display_is_repeated(exponential):
    displays = [line.strip(" ▸") for line in str(exponential.report()).splitlines() if line.startswith("  ")]
    assert len(displays) == len(set(displays)) > 10


def test_a_wrong_section_suggests_the_nearest(exponential):
    with pytest.raises(ss.SymstatError, match="Did you mean fisher"):
        exponential.report(only="fischer")


def test_a_users_estimator_is_assessed(exponential):
    notes = str(exponential.report(only="moments", estimator="1/mean(x)", target="lambda"))
    assert "Bias(W) = λ/(n − 1)" in notes


def test_a_result_is_called_by_what_it_is(exponential):
    words = str(ss.Document().prose("{a}; {b}", a=exponential.mle(), b=exponential.standard_error()))
    assert words.startswith("λ̂ = 1/X̄; se(λ̂) = ")


def test_a_result_alone_holds_no_abbreviation_from_its_argument():
    assert "α̂_MOM = n X̄²/Σ(Xᵢ − X̄)²" in str(ss.Document().result(ss.load("gamma").mom()))


def test_a_name_is_defined_again_after_it_has_meant_something_else(exponential):
    first, second = exponential.estimator("1/mean(x)"), exponential.estimator("mean(x)", "1/lambda")
    notes = str(ss.Document().add(first.bias(), second.bias(), first.mse()))
    assert notes.rindex("W = 1/X̄") > notes.rindex("W = X̄")


def test_a_special_function_is_explained_once():
    assert str(ss.load("gamma").report(only="mle,fisher,crlb")).count("digamma") == 1


def test_a_question_sheet_gives_no_answer_away(exponential):
    sheet = exponential.report(only="moments,mom,mle").render(solutions=False)
    assert "Exercise 4." in sheet
    assert "X̄" not in sheet
    assert "1/λ" not in sheet


@needs_tex
def test_every_section_compiles_whatever_the_names():
    model = ss.Model("rate_1 exp(-rate_1 time)", "time > 0", "rate_1 > 0", variables="time", name=r"5% \of {Ž} 中")
    notes = model.report(only="all", estimator="1/mean(time)")
    assert all(SECTIONS[name].title in str(notes) for name in SECTIONS if name != "vectors")
    assert complaints(notes.render("latex")) == []


@needs_tex
@pytest.mark.slow
@pytest.mark.parametrize("name", [entry.key for entry in entries()])
def test_every_catalogue_model_compiles_as_an_article_and_as_slides(name):
    notes = ss.load(name).report()
    assert complaints(notes.render("latex")) == []
    assert complaints(notes.render("beamer")) == []


def test_an_exercise_defines_its_estimator_once(exponential):
    sheet = ss.Document().add(exponential.estimator("1/mean(x)").bias())
    assert "Exercise 1. Write W = 1/X̄" in sheet.render(solutions=False)
    assert sheet.render(exercises=True).count("Write W") == 1


def test_failures_are_counted_the_positive_way_round():
    assert "− (n − Σxᵢ)/(1 − p) = 0" in str(ss.load("bernoulli").mle())
    one = ss.Model(
        "binomial(n, x) p^x (1 - p)^(n - x)", "x = 0, 1, ..., n", "0 < p < 1", "n = 1, 2, ...", sample_size=1
    )
    assert "x/p − (n − x)/(1 − p) = 0" in str(one.mle())
    assert "− (Σxᵢ − n)/(1 − p) = 0" in str(ss.load("geometric").mle())


def test_a_maximum_at_an_end_is_stated_once():
    assert str(ss.load("uniform").mle()).count("θ̂ =") == 1


def test_a_censored_likelihood_is_not_called_a_product_of_densities(exponential):
    notes = str(exponential.report(only="censoring"))
    assert "chance of lasting longer" in notes
    assert "product of their densities" not in notes


def test_a_least_squares_result_keeps_its_hats():
    assert str(ss.Document().result(ss.LinearModel().estimates())).split()[0] == "β̂"
    assert str(ss.Document().result(ss.LinearModel("y ~ x").mle())).split()[0] == "β̂₀"
