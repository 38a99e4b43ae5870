"""`symstat check`: whether someone's formula is a model's result."""

import difflib
import re
from typing import TYPE_CHECKING, Annotated

import typer

from symstat.cli import models
from symstat.cli.progress import progress
from symstat.core.errors import SymstatError

if TYPE_CHECKING:
    from symstat.model import Model
    from symstat.results.derivation import Derivation

WRONG = 1  # the exit status for a claim that is refuted

# Each result is named for its verb. The value is the option that gives the verb's argument, if it has one.
_OF_MODEL = {
    **dict.fromkeys(("mean", "variance", "covariance", "correlation", "mgf", "cdf", "survival", "hazard")),
    **dict.fromkeys(("quantile", "entropy", "kl", "mom", "loglik", "score", "fisher", "mle-bias", "jeffreys")),
    **dict.fromkeys(("sufficient", "complete", "independent")),
    **dict.fromkeys(("moment", "expect", "probability"), "--of"),
    **dict.fromkeys(("mle", "crlb", "standard-error", "umvue"), "--target"),
}
_NEED_ARGUMENT = ("moment", "expect", "probability", "umvue")
_OF_ESTIMATOR = (
    *("expectation", "bias", "variance", "mse"),
    *("consistent", "efficiency", "asymptotic-variance", "rao-blackwell"),
)
_ALIASES = {"var": "variance", "information": "fisher", "sufficiency": "sufficient", "se": "standard-error"}
_WRITTEN = re.compile(r"(?P<verb>E|Pr?)[(\[](?P<of>.+)[)\]]")


@models.declares_a_model
def check_command(
    words: Annotated[list[str], typer.Argument(metavar="[MODEL] RESULT CLAIM", show_default=False)],
    declaring: models.Declaring,
    of: Annotated[
        str | None, typer.Option("--of", metavar="FORMULA", help="The argument of moment, expect or probability.")
    ] = None,
    estimator: Annotated[
        str | None, typer.Option(metavar="FORMULA", help="The statistic whose bias, variance or mse is claimed.")
    ] = None,
    target: models.Target = None,
    budget: models.Budget = None,
) -> None:
    """Tell whether a formula is right, or give a counterexample.

    For example: symstat check exponential mle "1/mean(x)"

    RESULT is "P(X > 2)", "E[X^2]", mean, variance, cdf, mle, fisher, crlb, sufficient or another verb of a model;
    with --estimator, it is bias, variance, mse or the like. The exit status is 0 if the claim is right, and 1 if not.
    """
    if strays := [word for word in words if word.startswith("--")]:
        raise SymstatError(f"there is no option {strays[0]}: `symstat check --help` lists them")
    if len(words) != (3 if declaring.density is None else 2):
        example = 'symstat check exponential mle "1/mean(x)"'
        raise SymstatError(f"give a model, a result and the claim in quotes, as in {example}. --help says more")
    *name, result, claim = words
    if of is None and (written := _WRITTEN.fullmatch(result)):
        result, of = "expect" if written["verb"] == "E" else "probability", written["of"]
    verb = _verb(result, estimator)
    with models.within(budget), progress() as working_on:
        working_on(verb)
        model = declaring.model(name[0] if name else None)
        verdict = _derived(model, verb, estimator, {"--of": of, "--target": target}).check(claim)
    print(verdict)
    raise typer.Exit(0 if verdict else WRONG)


def _verb(result: str, estimator: str | None) -> str:
    verb, choices = result.lower().replace("_", "-"), list(_OF_MODEL if estimator is None else _OF_ESTIMATOR)
    verb = _ALIASES.get(verb, verb)
    if verb == "unbiased":
        raise SymstatError("to check that a statistic is unbiased, claim that its bias is 0: bias 0 --estimator ...")
    if verb in choices:
        return verb
    if verb in _OF_ESTIMATOR:
        raise SymstatError(f"{verb} is said of a statistic: give one with --estimator, and its --target")
    nearest = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(verb, choices, 1))
    raise SymstatError(f"there is no result {result!r}.{nearest} Choose from {', '.join(choices)}")


def _derived(model: "Model", verb: str, estimator: str | None, options: dict[str, str | None]) -> "Derivation":
    wanted = _OF_MODEL[verb] if estimator is None else "--target"
    if unused := [option for option, value in options.items() if value is not None and option != wanted]:
        raise SymstatError(f"{verb} takes no {unused[0]}")
    given = [value for value in options.values() if value is not None]
    if estimator is not None:
        return getattr(model.estimator(estimator, *given), verb.replace("-", "_"))()
    if verb in _NEED_ARGUMENT and not given:
        raise SymstatError(f"{verb} needs {wanted}")
    return getattr(model, verb.replace("-", "_"))(*given)
