"""The files in derivations/ are what the engine writes today, and they compile."""

import runpy
from pathlib import Path

import pytest

from printing.tex import complaints, needs_tex

FOLDER = Path(__file__).parents[2] / "derivations"


def test_the_committed_files_are_not_stale(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    # Pictures differ from one Matplotlib to the next, so only their names are compared.
    monkeypatch.setattr("symstat.render.blocks.Figure.image", lambda figure, suffix: b"")
    script = runpy.run_path(str(FOLDER / "build.py"))
    for name in script["OUTPUTS"]:
        script["build"](name, tmp_path)
        fresh, committed = ((folder / name).read_text(encoding="utf-8") for folder in (tmp_path, FOLDER))
        assert "left undecided" not in fresh
        assert fresh.splitlines() == committed.splitlines(), f"{name} is stale: run make derivations"
    fresh, committed = ({p.relative_to(f) for p in f.glob("*-figures/*")} for f in (tmp_path, FOLDER))
    assert fresh == committed


@needs_tex
@pytest.mark.parametrize("name", ["course-a.tex", "course-b.tex", "models/gamma.tex", "models/simple-regression.tex"])
def test_they_compile_with_nothing_overfull(name):
    assert complaints((FOLDER / name).read_text(encoding="utf-8"), folder=FOLDER) == []
