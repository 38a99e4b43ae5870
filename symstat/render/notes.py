"""A lecturer's own LaTeX or Markdown with results called into it, and their own template round a document.

Both are Jinja templates with `<< value >>`, `<% statement %>` and `<# comment #>`, which LaTeX does not use.
They run in a sandbox that reaches symstat's verbs and plain data only: SymPy's methods would run a string as Python.
"""

import inspect
import numbers
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from symstat.core.errors import SymstatError
from symstat.core.printing import latex
from symstat.core.printing.escaping import portable
from symstat.render.blocks import Contents
from symstat.render.document import Document
from symstat.render.formats import FORMATS, Format, format_of
from symstat.render.output import read_text, write_atomically
from symstat.render.pdf import typeset
from symstat.render.prose import called
from symstat.render.tex import FITLINE

_LINE = 15  # points: an excess of less than a line is still on the page
# The classes whose methods are written for users' input.
_PUBLIC = {"Model", "Derivation", "Estimator", "AnyLaw", "LinearModel", "Matrix", "Shown"}
# These write files, or lead from the verbs into the engine.
_CLOSED = {"plot", "of", "declaration", "inputs", "solver", "argument"}


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "-", "*", "/", "//", "%", "**"})

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        ours = {kind.__name__ for kind in type(obj).__mro__ if kind.__module__.startswith("symstat.")}
        is_number = bool(ours) and isinstance(value, numbers.Real)
        is_open = is_number or bool(ours & _PUBLIC) or isinstance(obj, dict | jinja2.runtime.LoopContext)
        return is_open and attr not in _CLOSED and super().is_safe_attribute(obj, attr, value)

    def call(self, context: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = super().call(context, function, *args, **kwargs)
        is_view = inspect.ismethod(function) and function.__name__ in ("latex", "markdown")
        return Markup(result) if is_view else result

    def getitem(self, obj: Any, argument: Any) -> Any:
        if hasattr(obj, "free_symbols") and not _is_position(argument):
            raise SymstatError("the entries of a matrix are found by number, as in m[0, 1]")
        return super().getitem(obj, argument)

    def is_safe_callable(self, obj: Any) -> bool:
        return not hasattr(obj, "free_symbols") and super().is_safe_callable(obj)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if not all(isinstance(side, numbers.Real) for side in (left, right)):
            raise SymstatError(f"in a template, {operator} is for numbers. Join text with ~")
        return self.binop_table[operator](float(left) if operator == "**" else left, right)


def _is_position(index: Any) -> bool:
    return all(isinstance(i, int) for i in (index if isinstance(index, tuple) else (index,)))


def _expanded(path: Path, names: Mapping[str, Any], show: Callable[[Any], str], filters: Mapping[str, Any]) -> str:
    def finalize(value: Any) -> str:
        return str(value) if isinstance(value, Markup | jinja2.Undefined) else show(value)

    sandbox = _Sandbox("<%", "%>", "<<", ">>", "<#", "#>", undefined=jinja2.StrictUndefined, finalize=finalize)
    sandbox.trim_blocks = sandbox.keep_trailing_newline = True
    sandbox.filters = {name: sandbox.filters[name] for name in ("round", "length", "first", "last")} | dict(filters)
    sandbox.tests = {name: sandbox.tests[name] for name in ("defined", "none")}
    try:
        return sandbox.from_string(_source(path)).render(names)
    except jinja2.TemplateSyntaxError as error:
        hint = "Text that holds << but is no call goes between <% raw %> and <% endraw %>"
        raise SymstatError(f"{path}, line {error.lineno}: {str(error.message).rstrip('.')}. {hint}") from None
    except (jinja2.TemplateError, SymstatError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise SymstatError(f"{path}{_line_of(error)}: {error}") from None


def _source(path: Path) -> str:
    """The template, in which a call on a line of LaTeX comment is not made."""
    if ".tex" not in path.suffixes:
        return read_text(path)
    return re.sub(r"(?m)^[ \t]*%(?!>).*", lambda line: re.sub("<(?=[<%#])", "< ", line[0]), read_text(path))


def _pdf(notes: str, source: Path) -> bytes:
    done = typeset(notes, folder=source.parent)
    if any(float(excess) > _LINE for excess in re.findall(r"Overfull \\vbox \(([\d.]+)pt", done.log)):
        raise SymstatError(
            f"text in {source.name} runs off the foot of a page. On slides, write \\begin{{frame}}[allowframebreaks], "
            "or use | brief"
        )
    return done.pdf


def _line_of(error: BaseException) -> str:
    line, frame = getattr(error, "lineno", None), error.__traceback__
    while frame:
        line = frame.tb_lineno if frame.tb_frame.f_code.co_filename == "<template>" else line
        frame = frame.tb_next
    return f", line {line}" if line else ""


def fill_template(path: Path, contents: Contents, row: Format) -> str:
    """The user's template, with `title`, `author`, `preamble` and `body` filled in."""
    body = row.body(contents) if row.body else ""
    body = f"{FITLINE}\n{body}" if row.pictures == "pdf" and r"\fitline" in body else body
    names = {"title": contents.title, "author": contents.author}
    names |= {"preamble": Markup(contents.preamble), "body": Markup(body)}
    return _expanded(path, names, lambda value: row.escape(str(value)), {})


def build_notes(source: Path, output: Path | None, names: Mapping[str, Any]) -> str:
    """Fill in the results that a .tex or .md file calls for, and write the notes to `output` if there is one."""
    is_tex = ".tex" in source.suffixes
    if not is_tex and not {".md", ".qmd"} & set(source.suffixes):
        raise SymstatError(f"notes are a .tex, .md or .qmd file, and {source.name} is none of them")
    if output and output.resolve() == source.resolve():
        raise SymstatError(f"writing to {output} would overwrite the source: choose another name")
    if output and format_of(output) != ("latex" if is_tex else "markdown"):
        raise SymstatError(f"{source.name} builds to {'.tex or .pdf' if is_tex else '.md or .qmd'}, not {output.name}")

    def block(document: Document) -> Markup:
        document.title = ""
        return Markup(document.render("fragment" if is_tex else "markdown").strip())

    def formula(value: Any, labelled: bool = True) -> Markup:
        span = called(value, labelled)
        string = latex(span.content, span.random, inline=True, board=span.board)
        return Markup(string if is_tex else portable(string))

    def show(value: Any) -> str:
        if isinstance(value, Document):
            return block(value)
        if hasattr(value, "steps") or hasattr(value, "report"):
            return block(Document().add(value))
        escape = FORMATS["latex" if is_tex else "markdown"].escape
        return escape(value) if isinstance(value, str) else formula(value)

    filters = {
        "brief": lambda result: block(Document().add(result, brief=True)),
        "display": lambda result: block(Document().result(result)),
        "result": formula,
        "value": lambda result: formula(result, labelled=False),
    }
    notes = _expanded(source, names, show, filters)
    if output:
        is_pdf = output.suffix.lower() == ".pdf"
        write_atomically(output, _pdf(notes, source) if is_pdf else notes)
    return notes
