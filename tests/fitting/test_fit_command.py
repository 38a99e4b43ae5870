import io
import json

import pytest

from symstat.cli.main import main

CLEAN = "unit,hours,count,lost\na,1.5,2,0\nb,2.5,1,1\nc,4,3,0\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(content, *arguments):
        (tmp_path / "data.csv").write_text(content, encoding="utf-8")
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
        with pytest.raises(SystemExit) as stop:
            main(["fit", *arguments, "--format", "json"])
        out, err = capsys.readouterr()
        return err if stop.value.code else json.loads(out)

    return run


@pytest.mark.parametrize(
    "content", [CLEAN, "\ufeffLives\n\nunit;Hours\na;1,5\n\nb;2,5\nc;4\n", CLEAN.replace(",", "\t")]
)
def test_files_as_people_save_them(run, content):
    assert run(content, "exponential", "data.csv", "--column", "hours")["estimates"]["lambda"] == pytest.approx(3 / 8)


def test_a_density_and_standard_input(run):
    result = run("1.5\n2.5\n4\n", "--density", "t exp(-t x)", "--support", "x > 0", "--param", "t > 0")
    assert result["estimates"]["t"] == pytest.approx(3 / 8)


def test_weights_and_censoring(run):
    result = run(CLEAN, "exponential", "data.csv", "--column", "hours", "--weights", "count", "--censored", "lost")
    assert (result["n"], result["estimates"]["lambda"]) == (6, pytest.approx(5 / 17.5))


def test_the_extras(run, tmp_path):
    extras = ["--bootstrap", "100", "--interval", "profile", "--target", "1/lambda", "--compare", "rayleigh"]
    result = run(CLEAN, "exponential", "data.csv", "--column", "hours", *extras, "--plot", "fit.png")
    assert result["bootstrap"]["replicates"] == 100
    assert result["target 1/lambda"]["estimate"] == pytest.approx(8 / 3)
    assert [row["model"] for row in result["comparison"]["models"]] == ["Rayleigh", "Exponential"]
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_missing_values_are_counted_and_a_bad_one_is_cited_by_its_row(run):
    assert run("a,x\n1,2\n2,NA\n3,4\n", "exponential", "data.csv")["dropped"] == 1
    assert "x = -4 in row 5 of data.csv" in run("a,x\n1,2\n\n2,NA\n3,-4\n", "exponential", "data.csv")
