"""Documents in each format: what they say, that they compile, and that users' text stays text."""

import json
import random
import re

import pytest
import sympy as sp

import symstat as ss
from printing.test_round_trip import expression, x
from printing.tex import complaints, needs_tex
from symstat.core.notation import equal, hat
from symstat.core.statistics import SampleSum
from symstat.core.step import say
from symstat.render import pdf
from symstat.render.output import write_atomically
from symstat.results.derivation import Derivation
from symstat.results.inputs import Inputs

theta = sp.Symbol("theta", positive=True)
HOSTILE = r"50% of a_b & {c} #1 ~^ $ \input{/nowhere} <b> Žižek Ångström θ̂ χ² 中文 😀"


def derivation(*steps, status="closed", value=theta / 2, **fields):
    return Derivation("A result", status, value, steps, Inputs(), label=hat(theta), **fields)


SETUP, ROUTINE = say("Start from", equal(x, theta)), say("Routine algebra gives", 2 * x, detail=True)
HALF = derivation(SETUP, ROUTINE, say("So", equal(hat(theta), theta / 2), result=True), conditions=(theta > 2,))


def test_conditions_and_undecided_results_are_stated():
    stuck = derivation(say("No rule fits."), status="undecided", value=None)
    words = str(ss.Document().add(HALF, stuck))
    assert "θ > 2" in words
    assert "No rule fits." in words
    assert "undecided" in words


def test_a_step_is_shown_once_in_a_section():
    second = derivation(SETUP, say("Then", theta**3))
    assert str(ss.Document().add(HALF, second)).count("Start from") == 1
    assert str(ss.Document().add(HALF).section("Next").add(second)).count("Start from") == 2


def test_brief_notes_and_exercise_sheets():
    notes = ss.Document().add(HALF, question="Estimate it.")
    assert "Routine" in notes.render()
    assert "Routine" not in notes.render(brief=True)
    assert re.search(r"Exercise 1\. Estimate it\..*Solution.*θ/2", notes.render(exercises=True), re.S)
    assert notes.render(solutions=False) == "Exercise 1. Estimate it.\n"


def test_prose_calls_results_in():
    notes = ss.Document().prose(r"We *get* {d} at {v}, so $\frac{v}{2} < {v}$ costs \$5.", d=HALF, v=0.25)
    latex = notes.render("fragment")
    assert r"We \emph{get} $\hat{\theta} = \theta/2\text{ (if }\theta > 2\text{)}$ at $0.25$" in latex
    assert r"so $\frac{v}{2} < 0.25$ costs \$5." in latex


def test_numbered_lists():
    notes = ss.Document().prose("Show that:\n1. one\n2. two")
    assert notes.render("markdown") == "Show that:\n\n1. one\n2. two\n"
    assert "\\begin{enumerate}\n\\item one\n\\item two" in notes.render("fragment")


def test_prose_refuses_what_would_make_it_untrue():
    with pytest.raises(ss.SymstatError, match="undecided"):
        ss.Document().prose("It is {d}.", d=derivation(status="undecided", value=None))
    with pytest.raises(ss.SymstatError, match="pass mean="):
        ss.Document().prose("It is {mean}.")


def test_json_holds_values_conditions_and_steps():
    (block,) = json.loads(ss.Document().add(HALF).render("json"))["blocks"]
    assert block["value"]["sympy"] == "theta/2"
    assert [c["text"] for c in block["conditions"]] == ["θ > 2"]
    assert [step["result"] for step in block["steps"]] == [False, False, True]


def test_markdown_avoids_what_github_would_eat():
    rich = derivation(say("Take", equal(ss.Indicator(x < 1) * sp.gamma(x), sp.erf(x), sp.eye(2))))
    (formula,) = re.findall(r"\$\$\n(.*)\n\$\$", ss.Document().add(rich).render("markdown"))
    assert not re.search(r"\\[^a-zA-Z ]|operatorname|<", formula)


def long_formulas():
    rng = random.Random(3)

    def long(terms):
        return sp.Add(*(expression(rng, 3) for _ in range(terms)))

    return derivation(
        say("A sum", equal(theta, long(12), long(5))),
        say("A quotient", equal(theta, long(10) / long(9)), result=True),
        say("A matrix", equal(theta, sp.Matrix(3, 3, lambda i, j: long(3)))),
        say("In a sentence, {f}, and so on.", f=equal(theta, long(10) / long(2))),
        say("A sample sum", equal(theta, SampleSum(long(12)))),
    )


@needs_tex
@pytest.mark.parametrize("format", ["latex", "beamer"])
def test_long_formulas_long_tables_and_any_text_fit_the_page(format):
    notes = ss.Document(HOSTILE, HOSTILE).subsection(HOSTILE).add(long_formulas())
    notes.result(sp.Symbol("größe_中") + sp.Symbol("a%b")).prose("{words}", words=HOSTILE)
    notes.table([["*" + HOSTILE, "[1]", i, *range(12)] for i in range(45)], [HOSTILE])
    source = notes.render(format)
    assert source.isascii()
    assert r"\fitline{$" not in source, "formulas are broken, not shrunk"
    assert complaints(notes.result(sp.ones(40, 25)).render(format)) == []


@needs_tex
def test_a_pdf_with_a_figure_and_a_preamble(tmp_path):
    from matplotlib.figure import Figure

    (tmp_path / "mine.tex").write_text(r"\newcommand{\R}{\mathbb{R}}")
    notes = ss.Document().prose(r"On $\R$.").figure(Figure(), "Empty.")
    notes.save(tmp_path / "my notes.pdf", preamble=tmp_path / "mine.tex")
    assert (tmp_path / "my notes.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(ss.SymstatError, match="Undefined control sequence"):
        notes.save(tmp_path / "other.pdf")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.tex", "my notes.pdf"]


@needs_tex
def test_tex_runs_without_shell_escape():
    source = r"\documentclass{article}\begin{document}x\typeout{escape=\the\pdfshellescape}\end{document}"
    assert "escape=0" in pdf.typeset(source).log


def test_a_missing_tex_engine_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ss.SymstatError, match="pdflatex, which was not found"):
        ss.Document().add(HALF).save(tmp_path / "notes.pdf")


def test_a_template_wraps_the_body(tmp_path):
    (tmp_path / "frame.tex").write_text("<< title >>|<< body >>")
    whole = ss.Document("a_b").prose("Words.").render("latex", template=tmp_path / "frame.tex")
    assert whole == r"a\_b|Words."


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    write_atomically(tmp_path / "notes.tex", "old")
    monkeypatch.setattr("pathlib.Path.replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "notes.tex", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
