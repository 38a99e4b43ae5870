"""LaTeX to PDF, through the user's own TeX."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from symstat.core.errors import SymstatError

ENGINES = ("pdflatex", "xelatex", "lualatex")
_SECONDS = 300
_RUNS = 4


@dataclass(frozen=True)
class Typeset:
    pdf: bytes
    log: str


def typeset(
    source: str, files: Mapping[str, bytes] | None = None, engine: str = "pdflatex", folder: Path | None = None
) -> Typeset:
    """Compile in a folder of its own, beside `files`. TeX also looks for inputs in `folder`."""
    if engine not in ENGINES:
        raise SymstatError(f"the TeX engine is one of {', '.join(ENGINES)}, not {engine!r}")
    program = shutil.which(engine)
    if program is None:
        raise SymstatError(
            f"a PDF needs {engine}, which was not found. Install TeX Live or MiKTeX, "
            "or write a .tex file and compile it elsewhere"
        )
    inputs = os.pathsep.join([".", str((folder or Path()).resolve()), os.environ.get("TEXINPUTS", "")])
    with tempfile.TemporaryDirectory(prefix="symstat-") as directory:
        work = Path(directory)
        for name, content in {"symstat-notes.tex": source.encode(), **(files or {})}.items():
            (work / name).parent.mkdir(exist_ok=True)
            (work / name).write_bytes(content)
        for _ in range(_RUNS):
            before = _listings(work)
            log = _run(program, work, inputs)
            if _listings(work) == before and "Rerun to get cross" not in log:
                break
        if not (work / "symstat-notes.pdf").exists():
            raise SymstatError("the document is empty, so there is no PDF")
        return Typeset((work / "symstat-notes.pdf").read_bytes(), log)


def _listings(work: Path) -> list[bytes]:
    """The table of contents, which is right only once it has stopped changing."""
    return [path.read_bytes() for path in work.glob("*.toc")]


def _run(program: str, work: Path, inputs: str) -> str:
    command = [program, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "symstat-notes.tex"]
    try:
        done = subprocess.run(
            command,
            cwd=work,
            env=os.environ | {"TEXINPUTS": inputs},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            encoding="utf-8",
            errors="replace",
        )
    except subprocess.TimeoutExpired:
        raise SymstatError(f"{Path(program).name} did not finish within {_SECONDS} seconds") from None
    if done.returncode:
        complaint = re.search(r"^!.*?(?:^l\.\d+[^\n]*|\Z)", done.stdout, re.M | re.S)
        raise SymstatError(f"{Path(program).name} stopped:\n{complaint[0] if complaint else done.stdout + done.stderr}")
    return done.stdout
