"""The `symstat` command. Each command imports what it needs when it runs, so that `--help` starts at once."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import symstat
from symstat.cli.build import build_command
from symstat.cli.check import check_command
from symstat.cli.derive import derive_command
from symstat.cli.fit import fit_command
from symstat.cli.listing import list_command
from symstat.cli.ols import ols_command
from symstat.core.errors import SymstatError

MISTAKE = 2  # the exit status for a mistake in the arguments or the input

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command("list")(list_command)
app.command("derive")(derive_command)
# A claim may start with a minus sign.
app.command("check", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})(check_command)
app.command("build")(build_command)
app.command("fit")(fit_command)
app.command("ols")(ols_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"symstat {symstat.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Worked derivations for mathematical statistics, from a density that you type. Try: symstat derive gamma"""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit."""
    # Importing SymPy makes many objects and no garbage, and collecting them over and over is a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            app(arguments, prog_name="symstat")
        finally:
            sys.stdout.flush()
    except SymstatError as mistake:
        print(f"symstat: {mistake}", file=sys.stderr)
        sys.exit(MISTAKE)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
