"""Every example in the manual runs: a page's blocks in order, in one empty folder."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from symstat.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(`{3,})(python|sh)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)


def run_shell(block, monkeypatch):
    """Lines that make files or call symstat. Those that install or build the project are not examples."""
    for command in re.findall(r"^cat .*?<<'?(?:\w+)'?\n(?:.*\n)*?[A-Z]+$|^(?:.*\\\n)*.+$", block, re.MULTILINE):
        command = command if command.startswith("cat ") else command.replace("\\\n", " ")
        if command.startswith(("make", "pip", "git", "cd ", "python ", "#")) or (
            ".pdf" in command and not shutil.which("pdflatex")
        ):
            continue
        if command.startswith("symstat ") and not {"|", ">", "<"} & set(words := shlex.split(command, comments=True)):
            monkeypatch.setattr(sys, "argv", words)
            with pytest.raises(SystemExit) as stop:
                main()
                sys.exit(0)
            assert stop.value.code in (0, None) or (words[1] == "check" and stop.value.code == 1), command
        else:
            prelude = (
                f'symstat() {{ PYTHONPATH={shlex.quote(str(ROOT))} {shlex.quote(sys.executable)} -m symstat "$@"; }}\n'
            )
            subprocess.run(["bash", "-e", "-o", "pipefail", "-c", prelude + command], check=True)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for _, language, block in BLOCK.findall(page.read_text()):
        if language == "sh":
            run_shell(block, monkeypatch)
        elif ".pdf" not in block or shutil.which("pdflatex"):
            exec(compile(block, page.name, "exec"), names)  # noqa: S102


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
