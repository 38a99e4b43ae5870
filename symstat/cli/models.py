"""The options that name or declare a model, shared by the commands. Nothing here imports SymPy until it is called."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import astuple, dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from symstat.core.errors import SymstatError

if TYPE_CHECKING:
    from symstat.model import Model


def _option(flags: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags.split(), help=help, metavar=metavar, show_default=False)


Name = Annotated[
    str | None,
    typer.Argument(metavar="MODEL", help="A name from `symstat list`, or a .toml file.", show_default=False),
]
Density = Annotated[
    str | None, _option("--density --pdf --pmf", "Your own density, such as 'theta x^(theta-1)'.", "FORMULA")
]
Support = Annotated[list[str] | None, _option("--support", "Its support: '0 < x < 1' or 'x = 0, 1, ...'.", "RANGE")]
Params = Annotated[list[str] | None, _option("--param --params", "A parameter: 'theta > 0'. Repeat for more.", "RANGE")]
Known = Annotated[list[str] | None, _option("--known", "A known constant: 'alpha', 'alpha = 2' or 'c > 0'.", "NAME")]
Variables = Annotated[list[str] | None, _option("--variable", "The observation's name, if it is not x.", "NAME")]
Covariates = Annotated[list[str] | None, _option("--covariate", "A covariate: 'z' or 'z > 0'.", "RANGE")]
Normalize = Annotated[bool, _option("--normalize", "Find the constant that gives the density mass 1.")]
SampleSize = Annotated[str | None, _option("--sample-size", "A name other than n, or a number.", "SIZE")]
Transform = Annotated[str | None, _option("--transform", "Work with this function of x: 'Y = log(X)'.", "FORMULA")]
Target = Annotated[str | None, _option("--target", "A function of the parameters to estimate: '1/lambda'.", "FORMULA")]
Budget = Annotated[float | None, _option("--budget", "The time that each derivation may take (default 5).", "SECONDS")]


def within(seconds: float | None) -> AbstractContextManager:
    """The time budget that `--budget` asks for."""
    from symstat.core.budget import budget

    return nullcontext() if seconds is None else budget(seconds)


@dataclass(frozen=True)
class Declaring:
    """The options that declare a model, or adjust a named one."""

    density: Density = None
    support: Support = None
    params: Params = None
    known: Known = None
    variables: Variables = None
    covariates: Covariates = None
    normalize: Normalize = False
    sample_size: SampleSize = None
    transform: Transform = None

    def __bool__(self) -> bool:
        return any(astuple(self))

    def model(self, name: str | None) -> "Model":
        """The named model, or the one that `--density` declares."""
        if (name is None) == (self.density is None):
            raise SymstatError("give either a model's name or file, or --density with --support and --param")
        own = {key: getattr(self, key) for key in ("support", "params", "variables", "covariates")}
        if name is not None and any(own.values()):
            raise SymstatError(f"--support, --param, --variable and --covariate go with --density, and not {name!r}")
        options = own | {"known": self.known, "normalize": self.normalize, "sample_size": self.sample_size}
        given: dict[str, Any] = {key: value for key, value in options.items() if value}
        from symstat.model import Model, load

        model = load(name, **given) if name is not None else Model(self.density, **given)
        return model if self.transform is None else model.transform(self.transform)


def declares_a_model(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer an option for each field of `Declaring`, in place of the command's argument `declaring`."""
    fields = inspect.signature(Declaring).parameters

    @wraps(command)
    def run(**options: Any) -> None:
        command(declaring=Declaring(**{name: options.pop(name) for name in fields}), **options)

    own = inspect.signature(command).parameters.values()
    spread = [new for old in own for new in (fields.values() if old.name == "declaring" else [old])]
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in spread])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in spread}
    return run
