import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import symstat as ss
from symstat.catalog.lookup import entries
from symstat.cli.main import main

POWER = ("--density", "theta x^(theta-1)", "--support", "0 < x < 1", "--param", "theta > 0")
ROOT = Path(ss.__file__).parent.parent


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        return stop.value.code, *capsys.readouterr()

    return command


def test_version(run):
    assert run("--version") == (0, f"symstat {ss.__version__}\n", "")


def test_list(run):
    _, listing, _ = run("list")
    assert all(f"  {entry.key} " in listing for entry in entries()) and "simple-regression" in listing
    assert "density: lambda^x exp(-lambda) / x!" in run("list", "Poisson")[1]
    assert json.loads(run("list", "--json")[1])["gamma"]["params"] == ["alpha > 0", "lambda > 0"]


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["derive", "--help"]])
def test_help_and_list_load_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "symstat", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"sympy", "numpy", "scipy", "pandas", "jinja2"}


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "symstat", "list"], stdout=writing, stderr=subprocess.PIPE, cwd=ROOT)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_derive_gives_only_what_is_asked(run):
    status, text, errors = run("derive", "gamma", "--known", "alpha", "--only", "mle,fisher")
    assert (status, errors) == (0, "")
    assert "Maximum likelihood" in text and "Fisher information" in text and "Sufficiency" not in text


def test_a_name_a_file_and_a_density_agree(run):
    Path("mine.toml").write_text('density = "theta x^(theta-1)"\nsupport = "0 < x < 1"\nparams = "theta > 0"')
    outputs = [run("derive", *model, "--only", "mle")[1] for model in (["power"], ["mine.toml"], POWER)]
    assert len({text.partition("Maximum likelihood")[2] for text in outputs} - {""}) == 1


@pytest.mark.parametrize(
    "form, suffix, mark",
    [
        ("latex", "tex", r"\documentclass"),
        ("markdown", "md", "## Moments"),
        ("json", "json", '"closed"'),
        ("py", "py", "def mean("),
        ("text", "txt", "Moments"),
    ],
)
def test_a_suffix_chooses_the_format(run, form, suffix, mark):
    asked = ("derive", "bernoulli", "--only", "moments")
    _, printed, _ = run(*asked, "--format", form)
    assert run(*asked, "-o", f"notes.{suffix}") == (0, "", "")
    assert mark in printed and Path(f"notes.{suffix}").read_text(encoding="utf-8").strip() == printed.strip()


def test_options_reach_the_document(run):
    Path("extra.tex").write_text(r"\newcommand{\mine}{}")
    _, text, _ = run(
        "derive", "bernoulli", "--only=moments", "--format=beamer", "--no-solutions", "--preamble=extra.tex"
    )
    assert "{beamer}" in text and r"\mine" in text and "Exercise 1" in text and "Solution" not in text


def test_a_linear_model(run):
    named, typed = (run("derive", name, "--only", "estimates")[1] for name in ("Simple regression", "y ~ x"))
    assert "Sxy" in named.replace("_", "").replace("ₓ", "x").replace("ᵧ", "y")
    assert named.splitlines()[2:] == typed.splitlines()[2:]


def test_an_interruption_leaves_the_old_file(run, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    Path("notes.txt").write_text("old")
    monkeypatch.setattr(Path, "replace", interrupted)
    assert run("derive", "bernoulli", "--only", "moments", "-o", "notes.txt")[0] == 130
    assert (os.listdir(), Path("notes.txt").read_text()) == (["notes.txt"], "old")


def test_progress_shows_on_a_terminal_and_is_wiped(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = run("derive", "bernoulli", "--only", "moments")[2].split("\r")
    assert any("Moments" in line for line in shown) and not shown[-2].strip()


@pytest.mark.parametrize(
    "arguments, status",
    [
        (("exponential", "mle", "n/sum(x)"), 0),
        (("exponential", "mle", "mean(x)"), 1),
        (("exponential", "mle", "xbar", "--target", "1/lambda"), 0),
        (("exponential", "moment", "6/lambda^3", "--of", "3"), 0),
        (("exponential", "bias", "lambda/(n - 1)", "--estimator", "1/mean(x)", "--target", "lambda"), 0),
        ((*POWER, "mle", "-n/sum(log(x))"), 0),
    ],
)
def test_check(run, arguments, status):
    found, verdict, _ = run("check", *arguments)
    assert (found, verdict[:5]) == (status, "Wrong" if status else "Right")


def test_build(run):
    Path("notes.md").write_text('The mean is $<< load("poisson").mean() | value >>$.')
    assert run("build", "notes.md") == (0, "The mean is $\\lambda$.\n", "")


@pytest.mark.parametrize(
    "arguments, message",
    [
        (("derive",), "give either"),
        (("derive", "gama"), "Did you mean gamma"),
        (("derive", "simple-regresion"), "Did you mean simple-regression"),
        (("derive", "absent.toml"), "cannot read absent.toml"),
        (("derive", "gamma", *POWER), "give either"),
        (("derive", "gamma", "--param", "a"), "go with --density"),
        (("derive", "gamma", "--known", "a"), "no parameter 'a'"),
        (("derive", "gamma", "--only", "mel"), "no section"),
        (("derive", "gamma", "--format", "word"), "format"),
        (("derive", "gamma", "-o", "notes.docx"), "docx"),
        (("derive", "gamma", "-o", "absent/notes.tex"), "no folder"),
        (("derive", "gamma", "--template", "a.tex", "-o", "a.tex"), "overwritten"),
        (("derive", "gamma", "--budget", "-1"), "positive number"),
        (("derive", "y ~ x", "--known", "a"), "linear model"),
        (("derive", "--density", "2 x +", "--support", "0 < x < 1"), "ends too soon"),
        (("derive", "--density", "x", "--support", "0 < x < 1"), "1/2"),
        (("check", "gamma", "mle"), "give a model, a result and the claim"),
        (("check", "gamma", "fischer", "1"), "Did you mean fisher"),
        (("check", "gamma", "bias", "1"), "--estimator"),
        (("check", "gamma", "umvue", "1"), "needs --target"),
        (("check", "gamma", "mean", "1", "--target", "alpha"), "takes no --target"),
        (("list", "zzzz"), "no model named"),
    ],
)
def test_a_mistake_gives_one_message(run, arguments, message):
    status, output, errors = run(*arguments)
    assert (status, output) == (2, "")
    assert errors.startswith("symstat: ") and message in errors


def test_questions_about_one_observation(run):
    status, text, _ = run("derive", "--pdf", "2x", "--support", "[0,1]", "--probability", "X > 1/2", "--expect", "1/X")
    assert status == 0 and "= 3/4" in text and "E[1/X]" in text and "Var" not in text
    assert run("check", "exponential", "P(X>2)", "e^(-2λ)")[0] == 0
    assert run("check", "exponential", "E[X^2]", "1/λ^2")[0] == 1
    assert run("check", *POWER, "--transform", "Y = -log(X)", "var", "1/theta^2")[0] == 0


@pytest.mark.parametrize(
    ("name", "advice"), [("x^2/9", "--density"), ("N(mu,1)", "name alone"), ("model.toml.txt", "end in .toml")]
)
def test_a_name_that_is_something_else(run, name, advice):
    status, _, message = run("derive", name)
    assert status == 2 and advice in message
