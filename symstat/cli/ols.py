"""`symstat ols`: least squares on a file."""

from pathlib import Path
from typing import Annotated, Any

import typer

from symstat.core.errors import SymstatError

_FORMATS = ("text", "latex", "markdown", "json")


def ols_command(
    formula: Annotated[str, typer.Argument(help='An R formula, such as "weight ~ age + C(gender)".')],
    file: Annotated[str, typer.Argument(help="A CSV, TSV or xlsx file, or - for standard input.")] = "-",
    contrast: Annotated[list[str] | None, typer.Option(help='Estimate and test one function: "x1 - x2".')] = None,
    test: Annotated[list[str] | None, typer.Option(help='The F test of equations: "x1 = x2, x3 = 0".')] = None,
    anova: Annotated[bool, typer.Option("--anova", help="Add the analysis of variance table.")] = False,
    predict: Annotated[str | None, typer.Option(help="A file of new rows at which to predict.")] = None,
    weights: Annotated[str | None, typer.Option(help="Inverse variances: a column, or arithmetic such as 1/x.")] = None,
    level: Annotated[float, typer.Option(help="The level of the intervals.")] = 0.95,
    exact: Annotated[bool, typer.Option("--exact", help="Work in fractions, and show the working.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Save residual plots to this .png, .pdf or .svg file.")] = None,
    output_format: Annotated[str, typer.Option("--format", help="text, latex, markdown or json.")] = "text",
    decimal: Annotated[str | None, typer.Option(help='The decimal mark, "." or ",", where it is in doubt.')] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
) -> None:
    """Fit a linear model to a file by least squares."""
    from symstat.core.levels import check_level
    from symstat.linear.ols import ols
    from symstat.results.shown import as_json_text

    if output_format not in _FORMATS:
        raise SymstatError(f"the formats are {', '.join(_FORMATS)}, and {output_format!r} is not one")
    check_level(level)
    fit = ols(formula, file, weights, exact=exact, decimal=decimal, sheet=sheet)
    asked: dict[str, list[Any]] = {
        "anova": [fit.anova()] if anova else [],
        "contrasts": [fit.contrast(text, level) for text in contrast or ()],
        "tests": [fit.test(text) for text in test or ()],
        "predictions": [fit.predict(predict, level, decimal=decimal)] if predict else [],
    }
    if plot is not None:
        fit.plot(plot)
    if output_format == "json":
        extras = {name: [result.to_dict() for result in results] for name, results in asked.items() if results}
        print(as_json_text(fit.to_dict() | extras))
        return
    results = [fit, *(result for group in asked.values() for result in group)]
    print("\n\n".join(str(r) if output_format == "text" else getattr(r, output_format)() for r in results))
