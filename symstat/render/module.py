"""Derived functions as a standalone module, which needs NumPy and SciPy alone."""

import builtins
import inspect
import keyword
import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterable

from symstat.core.symbols import unused_name
from symstat.numerics import inversion, recipes
from symstat.render import runtime
from symstat.render.function import MODULES, function_source
from symstat.render.source import NotExportable
from symstat.render.source_layout import docstring
from symstat.results.derivation import Derivation

_HELPERS = {
    name: helper
    for module in (recipes, inversion, runtime)
    for name, helper in vars(module).items()
    if inspect.isfunction(helper) and helper.__module__ == module.__name__
}
_HELPER_CALL = re.compile(rf"(?<![\w.])({'|'.join(_HELPERS)})(?=\()")
_IMPORTS = {
    r"\bitertools\.": "import itertools",
    r"\bwarnings\.": "import warnings",
    r"\bCallable\[": "from collections.abc import Callable",
    r"(:|->) Any\b": "from typing import Any",
}
_RESERVED = (*MODULES, "itertools", "warnings")
_ABOUT = """Derived by symstat. A sample is a one-dimensional array, and the values that go with it are numbers. Other
arguments may be arrays. Values outside their declared ranges raise ValueError, and a result is nan where it does not
hold."""


def as_module(title: str, derivations: Iterable[Derivation]) -> str:
    """Python source with one function for each result that has a numerical value."""
    functions: dict[str, str] = {}
    left_out = []
    for d in dict.fromkeys(derivations):
        if d.status in ("closed", "implicit") and not isinstance(d.value, bool):
            name = _function_name(d.title, functions)
            try:
                functions[name] = function_source(name, d)
            except NotExportable:
                left_out.append(d.title)
    about = [title, _ABOUT]
    if left_out:
        about.append(f"Left out, since they need symstat itself: {'; '.join(dict.fromkeys(left_out))}.")
    code = "\n\n\n".join([*functions.values(), *_helpers("\n".join(functions.values()))])
    imports = [line for pattern, line in _IMPORTS.items() if re.search(pattern, code)]
    scipy = [module for module in MODULES if module != "np" and re.search(rf"\b{module}\.", code)]
    third_party = ["import numpy as np", *[f"from scipy import {', '.join(scipy)}"] * bool(scipy)]
    listed = textwrap.fill(f"__all__ = {list(functions)}".replace("'", '"'), 110, subsequent_indent="    ")
    head = [docstring(about, ""), "\n".join(imports), "\n".join(third_party), listed]
    return "\n\n".join(filter(None, head)) + f"\n\n\n{code}".rstrip() + "\n"


def _function_name(title: str, taken: Collection[str]) -> str:
    letters = unicodedata.normalize("NFKD", title.replace("–", " ")).encode("ascii", "ignore").decode().lower()
    name = "_".join(re.findall(r"[a-z0-9]+", letters.replace("'", ""))[:6]).removeprefix("the_")
    if not name.isidentifier() or keyword.iskeyword(name) or hasattr(builtins, name) or name in _RESERVED:
        name = f"result_{name}".rstrip("_")
    return unused_name([name, *(f"{name}_{i}" for i in range(2, len(taken) + 2))], taken)


def _helpers(code: str) -> list[str]:
    """The source of each helper that the code calls, and of those that they call."""
    sources: dict[str, str] = {}
    while new := [name for name in _HELPERS if name not in sources and re.search(rf"(?<!\w)_{name}\(", code)]:
        for name in new:
            sources[name] = _HELPER_CALL.sub(r"_\1", inspect.getsource(_HELPERS[name])).rstrip()
        code = "\n".join(sources.values())
    return list(sources.values())
