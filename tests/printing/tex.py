"""Compiling what the tests generate."""

import os
import re
import shutil

import pytest

from symstat.render.pdf import typeset

needs_tex = pytest.mark.skipif(
    not shutil.which("pdflatex") and os.environ.get("CI") != "true", reason="pdflatex is not installed"
)


def complaints(source, **options):
    """What pdflatex says has run off the page or is missing. An error raises."""
    log = typeset(source, **options).log
    return re.findall(r"^(?:Overfull|Missing character|.*Warning.*undefined).*", log, re.M)
