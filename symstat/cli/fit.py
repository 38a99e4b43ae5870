"""`symstat fit`: a model fitted to a file."""

from pathlib import Path
from typing import Annotated, Any

import typer

from symstat.cli import models
from symstat.core.errors import SymstatError

_FORMATS = ("text", "latex", "markdown", "json")
_FILE = "A CSV, TSV or xlsx file, a column of numbers, or - for standard input."


@models.declares_a_model
def fit_command(
    name: models.Name = None,
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help=_FILE, show_default=False)] = None,
    column: Annotated[list[str] | None, typer.Option(help="The column to fit. Repeat for several variables.")] = None,
    weights: Annotated[str | None, typer.Option(help="The column that counts each row's observations.")] = None,
    censored: Annotated[str | None, typer.Option(help="The column that is 1 where a value is right-censored.")] = None,
    method: Annotated[str, typer.Option(help="mle or mom.")] = "mle",
    information: Annotated[str, typer.Option(help="observed or expected, for the standard errors.")] = "observed",
    local: Annotated[bool, typer.Option("--local", help="Accept a local maximum of an unbounded likelihood.")] = False,
    target: Annotated[list[str] | None, typer.Option(help="A function of the parameters to estimate too.")] = None,
    interval: Annotated[list[str] | None, typer.Option(help="wald, profile, percentile, reflected, t or bca.")] = None,
    level: Annotated[float, typer.Option(help="The level for --interval and --target.")] = 0.95,
    bootstrap: Annotated[int | None, typer.Option(metavar="N", help="Bootstrap with this many replicates.")] = None,
    parametric: Annotated[bool, typer.Option("--parametric", help="Draw the replicates from the fitted law.")] = False,
    seed: Annotated[int, typer.Option(help="The bootstrap's seed.")] = 0,
    jobs: Annotated[int | None, typer.Option(help="Processes for the bootstrap. A long one takes all cores.")] = None,
    compare: Annotated[list[str] | None, typer.Option(metavar="MODEL", help="Another model to set beside it.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Save plots to this .png, .pdf or .svg file.")] = None,
    output_format: Annotated[str, typer.Option("--format", help="text, latex, markdown or json.")] = "text",
    decimal: Annotated[str | None, typer.Option(help='The decimal mark, "." or ",", where it is in doubt.')] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    *,
    declaring: models.Declaring,
) -> None:
    """Fit a model to a file. No starting values are needed."""
    import symstat
    from symstat.fitting.arguments import normal_quantile, one_of
    from symstat.fitting.bootstrap_result import KINDS
    from symstat.fitting.goodness import obstacle
    from symstat.results.shown import as_json_text

    one_of(output_format, "--format", _FORMATS)
    normal_quantile(level)
    kinds = [one_of(kind, "--interval", ("wald", "profile", *KINDS)) for kind in interval or ()]
    if declaring.density is not None and file is None:
        name, file = None, name
    model = declaring.model(name)
    if model.declaration.known and any(p.density.has(*model.declaration.known) for p in model.declaration.pieces):
        unknown = model.declaration.known[0].name
        raise SymstatError(f"{unknown} needs a value: give --known '{unknown} = ...'")
    options: dict[str, Any] = {"weights": weights, "censored": censored, "method": method, "local": local}
    source = {"column": column, "decimal": decimal, "sheet": sheet}
    fit = model.fit(file or "-", information=information, **options, **source)
    results: dict[str, Any] = {"fit": fit} | ({} if obstacle(fit) else {"gof": fit.gof()})
    results |= {f"target {text}": fit.estimate(text, level) for text in target or ()}
    if bootstrap is not None or parametric or set(kinds) & set(KINDS):
        results["bootstrap"] = fit.bootstrap(
            2000 if bootstrap is None else bootstrap, parametric or None, seed=seed, jobs=jobs
        )
    results |= {kind: results["bootstrap" if kind in KINDS else "fit"].interval(kind, level) for kind in kinds}
    if compare:
        options |= {"weights": fit.sample.weights, "censored": fit.censored}
        data = {v.name: fit.sample.columns[v] for v in fit.model.variables}
        results["comparison"] = symstat.compare(fit, *map(symstat.load, compare), data=data, **options)
    if plot is not None:
        results.get("comparison", fit).plot(plot)
    if output_format.lower() == "json":
        print(as_json_text(results.pop("fit").to_dict() | {key: result.to_dict() for key, result in results.items()}))
    else:
        view = output_format.lower()
        print("\n\n".join(str(r) if view == "text" else getattr(r, view)() for r in results.values()))
