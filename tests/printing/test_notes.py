"""A lecturer's own files, with results called into them."""

import pytest

import symstat as ss
from printing.tex import needs_tex
from symstat.render.notes import build_notes


@pytest.fixture
def build(tmp_path):
    def built(source, name="notes.tex"):
        (tmp_path / name).write_text(source, encoding="utf-8")
        return build_notes(tmp_path / name, None, {"load": ss.load, "ols": ss.ols, "Matrix": ss.Matrix})

    return built


def test_results_are_called_into_latex(build):
    source = r"""<% set m = load("exponential") %>
50% of \emph{it}: $<< m.mean() | result >>$, $<< m.mle() | value >>$, $<< m.mean().numeric(4) >>$, << "a_b" >>."""
    assert build(source) == r"50% of \emph{it}: $\operatorname{E}[X] = 1/\lambda$, $1/\bar{X}$, $0.25$, a\_b."


def test_steps_and_fits_are_called_into_markdown(build):
    notes = build('<< load("poisson").mle() >> << ols("y ~ x", {"x": [1, 2, 3], "y": [2, 4, 7]}).coef.x >>', "n.md")
    assert r"\boxed{\hat{\lambda} = \bar{X}}" in notes
    assert notes.endswith(" 2.5")
    assert "be independent, with mass function" in build('<< load("poisson") >>')
    assert r"\boxed{" in build('<< load("poisson").mle().latex() >>')


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("unknown", "unknown"),
        ("load(", "line 2"),
        ('load("cauchy").mean() | value', "nonexistent"),
        ('load("poisson").mle(1, 2, 3, 4)', "argument"),
        ("load.__globals__", "unsafe"),
        ('load("poisson").declaration.x', "unsafe"),
        ('load("poisson").mean().value.subs("lambda", "1")', "unsafe"),
        ('load("poisson").mean().value + "1"', "for numbers"),
        ('load("poisson").report(only="mom").save("x.tex")', "unsafe"),
        ('load("poisson").fit([1, 2]).plot("x.png")', "unsafe"),
    ],
)
def test_a_mistake_or_a_reach_beyond_the_verbs_is_refused_with_its_line(build, call, message):
    with pytest.raises(ss.SymstatError, match=message) as refusal:
        build(f"Words.\n<< {call} >>")
    assert "line 2" in str(refusal.value)


def test_the_source_is_never_overwritten(tmp_path):
    source = tmp_path / "notes.tex"
    source.write_text("<< 1 >>")
    with pytest.raises(ss.SymstatError, match="overwrite"):
        build_notes(source, source, {})
    assert source.read_text() == "<< 1 >>"


def test_a_call_in_a_latex_comment_is_not_made(build):
    assert build("% << gone() >>\n<< 2 >>").splitlines()[1] == "2"


@needs_tex
def test_a_pdf_whose_text_falls_off_a_slide_is_refused(tmp_path):
    source = tmp_path / "slides.tex"
    frame = r"\begin{frame}<< load('gamma').mle() >>\end{frame}"
    source.write_text(rf"\documentclass{{beamer}}\begin{{document}}{frame}\end{{document}}")
    with pytest.raises(ss.SymstatError, match="allowframebreaks"):
        build_notes(source, tmp_path / "slides.pdf", {"load": ss.load})
