"""The options that name or declare a model, shared by the commands. Nothing here imports SymPy until it is called."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Annotated, Any

import typer

from symstat.core.errors import SymstatError

if TYPE_CHECKING:
    from symstat.model import Model


def _option(flag: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=help, metavar=metavar, show_default=False)


Name = Annotated[
    str | None,
    typer.Argument(metavar="MODEL", help="A name from `symstat list`, or a .toml file.", show_default=False),
]
Density = Annotated[str | None, _option("--density", "Your own density, such as 'theta x^(theta-1)'.", "FORMULA")]
Support = Annotated[list[str] | None, _option("--support", "Its support: '0 < x < 1' or 'x = 0, 1, ...'.", "RANGE")]
Params = Annotated[list[str] | None, _option("--param", "A parameter: 'theta > 0'. Repeat for more.", "RANGE")]
Known = Annotated[list[str] | None, _option("--known", "A known constant: 'alpha', 'alpha = 2' or 'c > 0'.", "NAME")]
Variables = Annotated[list[str] | None, _option("--variable", "The observation's name, if it is not x.", "NAME")]
Covariates = Annotated[list[str] | None, _option("--covariate", "A covariate: 'z' or 'z > 0'.", "RANGE")]
Normalize = Annotated[bool, _option("--normalize", "Find the constant that gives the density mass 1.")]
SampleSize = Annotated[str | None, _option("--sample-size", "A name other than n, or a number.", "SIZE")]
Target = Annotated[str | None, _option("--target", "A function of the parameters to estimate: '1/lambda'.", "FORMULA")]
Budget = Annotated[float | None, _option("--budget", "The time that each derivation may take (default 5).", "SECONDS")]


def within(seconds: float | None) -> AbstractContextManager:
    """The time budget that `--budget` asks for."""
    from symstat.core.budget import budget

    return nullcontext() if seconds is None else budget(seconds)


def model_from(
    name: str | None,
    density: str | None = None,
    support: list[str] | None = None,
    params: list[str] | None = None,
    known: list[str] | None = None,
    variables: list[str] | None = None,
    covariates: list[str] | None = None,
    normalize: bool = False,
    sample_size: str | None = None,
) -> "Model":
    """The named model, or the one that `--density` declares."""
    if (name is None) == (density is None):
        raise SymstatError("give either a model's name or file, or --density with --support and --param")
    own = {"support": support, "params": params, "variables": variables, "covariates": covariates}
    if name is not None and any(own.values()):
        raise SymstatError(f"--support, --param, --variable and --covariate go with --density, and not with {name!r}")
    options = own | {"normalize": normalize, "sample_size": sample_size}
    given: dict[str, Any] = {key: value for key, value in options.items() if value}
    from symstat.model import Model, load

    return load(name, known or (), **given) if name is not None else Model(density, known=known or (), **given)
