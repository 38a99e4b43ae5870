"""From the arguments of `Model` to a declaration."""

import numbers
import re
from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from symstat.calculus.total import is_open
from symstat.core.budget import attempt, budget
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Domain, Range
from symstat.core.errors import ModelError, ParseError
from symstat.core.statistics import SampleStatistic
from symstat.core.symbols import Observed, Squared, names_of, unused_name
from symstat.language import limits
from symstat.language.cases import Case, cases_of
from symstat.language.constants import Constants, hole_refused, read_constants
from symstat.language.functions import FUNCTIONS
from symstat.language.read import read_expression
from symstat.language.subjects import as_texts, key_of, subjects_in
from symstat.language.support import disjoint, on_common_variables, read_support
from symstat.language.tokens import names_in, tokenize

# Keywords of `numeric`, `fit` and `sample`, which take the values of declared names as keywords too.
_KEYWORDS = ("data", "seed", "weights", "method", "censored")


def declare(
    density: Any,
    support: Any = None,
    params: Any = (),
    known: Any = (),
    variables: Any = "x",
    covariates: Any = (),
    sample_size: Any = "n",
    name: str | None = None,
) -> Declaration:
    """Read a model. Whether its density has mass 1 is for `theory.validity` to say."""
    with budget(limits.READING_SECONDS):
        model = attempt(lambda: _read(density, support, params, known, variables, covariates, sample_size, name))
    if model is None:
        raise ModelError(f"the declaration is too intricate to read in {limits.READING_SECONDS} seconds, the limit")
    return model


def _read(
    density: Any, support: Any, params: Any, known: Any, variables: Any, covariates: Any, sample_size: Any, name: Any
) -> Declaration:
    if name is not None and not isinstance(name, str):
        raise ModelError(f"a model's name is text, and not {name!r:.60}")
    texts = as_texts(params, "params"), as_texts(known, "known"), as_texts(covariates, "covariates")
    declared = [s.name for group in texts for text in group for s in subjects_in(text)]
    variables = _observation(density, as_texts(support, "the support"), declared) if variables == "x" else variables
    observed = [Observed(written, real=True) for written in read_names(variables, "variables")]
    check_names(declared, observed)
    constants = read_constants(*texts)
    if whole := _whole_numbers(as_texts(support, "the support"), constants):
        constants = read_constants([*texts[0], *whole], *texts[1:])
    for fixed in (r for r in constants.params if r.is_point):
        raise ModelError(f"{fixed.symbol} has only one value, so it is no parameter: put it in known")
    everything = (*constants.known, *constants.covariates, *constants.params)
    values = _fixed_values(constants.known)
    names = {key: value.xreplace(values) for key, value in names_of([r.symbol for r in everything]).items()}
    known_ranges, covariate_ranges, param_ranges = (
        tuple(r.substitute(values) for r in group if r.symbol not in values) for group in constants[:3]
    )
    domain = Domain((*known_ranges, *covariate_ranges, *param_ranges))
    cases = cases_of(density, support, names_of(observed) | names)
    drawn, pieces = _pieces(cases, observed, names, domain)
    size = _size(sample_size, [*names, *(v.name for v in observed)])
    model = Declaration(drawn, pieces, param_ranges, known_ranges, covariate_ranges, size, name)
    _check_parameters(model, constants)
    return model


def _observation(density: Any, support: list[str], declared: list[str]) -> str:
    """x, unless the text never uses it, and the support bounds just one other letter that is not declared."""
    if not isinstance(density, str) or any("x" in name for name in names_in(density) if name not in FUNCTIONS):
        return "x"
    bounded = {s.name for text in support for s in subjects_in(text, set(map(key_of, declared)))}
    return bounded.pop() if len(bounded) == 1 and re.fullmatch("[a-z]", min(bounded)) else "x"


def read_names(given: Any, what: str) -> list[str]:
    """The names in `"x"`, `"x, y"` or `["x", "y"]`."""
    tokens = [token for text in as_texts(given, what) for token in tokenize(text) if token.kind not in (",", "stop")]
    found = [token.text for token in tokens]
    if not found or any(token.kind != "name" for token in tokens) or len(set(map(key_of, found))) < len(found):
        raise ParseError(f"{what} takes different names, such as 'y' or 'x, y', and not {given!r:.60}")
    return found


def check_names(constants: list[str], variables: Sequence[Observed]) -> None:
    """Refuse names that could be confused with a keyword or with the observation."""
    for name in (*constants, *(v.name for v in variables)):
        if name in _KEYWORDS:
            raise ModelError(f"{name!r} is a keyword of numeric and fit, so rename it, say to {name}_0")
    for variable in variables:
        if key_of(variable.name) in map(key_of, constants):
            raise ModelError(
                f"{variable} is the observation, so it cannot stand in params, known or covariates: "
                "its range goes in the support, and variables gives it another name"
            )


def _whole_numbers(support: list[str], constants: Constants) -> list[str]:
    """`x = 0, 1, ..., m` says of m too that it is 1, 2, ..., where it was not declared so."""
    real = {r.symbol.name for r in (*constants.known, *constants.params) if not r.discrete}
    ranges = []
    for text in support:
        tokens = [token for token in tokenize(text) if token.kind not in (",", "stop", "}", "})")]
        if [token.kind for token in tokens[-3:]] == ["number", "...", "name"] and tokens[-1].text in real:
            least = next(token.text for token in tokens if token.kind == "number")
            ranges.append(f"{tokens[-1].text} integer; {tokens[-1].text} >= max(1, {least})")
    return ranges


def _fixed_values(known: Sequence[Range]) -> dict[sp.Symbol, sp.Expr]:
    """`known="alpha = 2"` puts the number in place of the name."""
    values: dict[sp.Symbol, sp.Expr] = {}
    for r in known:
        if r.is_point:
            values[r.symbol] = r.low.xreplace(values)
    return values


def _pieces(
    cases: list[Case], variables: Sequence[Observed], names: Mapping[str, sp.Expr], domain: Domain
) -> tuple[tuple[Observed, ...], tuple[Piece, ...]]:
    supports = [read_support(texts, variables, {**names_of(variables), **names}, domain) for texts, _ in cases]
    owners = [i for i, support in enumerate(supports) for _ in support]
    common, found = on_common_variables([region for support in supports for region in support])
    found = disjoint(found, [repr(", ".join(cases[i][0])) for i in owners], domain)
    densities = [_density(formula, {**names_of(common), **names}) for _, formula in cases]
    if not (occupied := [case for case, density in zip(cases, densities, strict=True) if density != 0]):
        raise ModelError("the density is 0 everywhere")
    if len(occupied) < len(cases):
        # Without the empty pieces, the variables may have stronger assumptions.
        return _pieces(occupied, variables, names, domain)
    return common, tuple(Piece(region, densities[i]) for i, region in zip(owners, found, strict=True))


def _density(formula: Any, names: Mapping[str, sp.Expr]) -> sp.Expr:
    try:
        density = read_expression(formula, names)
    except ParseError as error:
        if "is not declared. " not in str(error):
            raise
        raise ParseError(f"{error}\nDeclare each parameter with its range, as in 'theta > 0'.") from None
    if density.has(SampleStatistic):
        raise ModelError("a density is that of one observation, so it cannot hold a statistic such as sum(x) or x[1]")
    if density.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.I) and not is_open(density):
        raise ModelError("the density must be a finite real number")
    return density


def _size(given: Any, taken: list[str]) -> sp.Expr:
    """The default name gives way to a declared one."""
    text = str(given).strip()
    if isinstance(given, numbers.Integral | str) and text.isascii() and text.isdigit() and len(text) < 19 and int(text):
        return sp.Integer(int(text))
    if not isinstance(given, str | sp.Symbol) or [token.kind for token in tokenize(text)] != ["name", "stop"]:
        raise ModelError(f"the sample size is a name or a positive whole number, and not {given!r:.60}")
    name = tokenize(text)[0].text
    if name == "n":
        name = unused_name(("n", "N", "m", "M"), taken)
    elif key_of(name) in map(key_of, taken) or name in _KEYWORDS:
        raise ModelError(f"{name} is taken, so give the sample size another name")
    return sp.Symbol(name, positive=True, integer=True)


def _check_parameters(model: Declaration, constants: Constants) -> None:
    densities = sp.Tuple(*(piece.density for piece in model.pieces))
    # A value at which the formula is 0/0 is left out whether or not the range says so.
    for name, value in constants.holes:
        if name not in model.names or not densities.xreplace({model.names[name]: value}).has(sp.nan, sp.zoo):
            raise hole_refused(name, value)
    used = densities.free_symbols
    used |= {s for piece in model.pieces for r in piece.region for s in r.depends_on}
    for param in model.params:
        shown = f"{param.root_name}^2" if isinstance(param, Squared) else param.name
        if param not in used:
            raise ModelError(f"the parameter {shown} is in neither the density nor the support: is it misspelt?")
        if param.name in constants.shared and _is_location(param, densities, model):
            raise ParseError(
                f"the comma after {shown} reads two ways: it may share the bound that follows, or be any real number. "
                f"Write '{shown} real', or give {shown} its own bound"
            )


def _is_location(param: sp.Symbol, densities: sp.Tuple, model: Declaration) -> bool:
    """Whether the parameter appears only as in x - mu, so that `mu, sigma > 0` may well not bound it."""
    shifts = [a for a in densities.atoms(sp.Add) if {param, -param} & set(a.args) and a.has(*model.variables)]
    signed = [a for a in shifts if len({term.could_extract_minus_sign() for term in a.args}) == 2]
    return bool(signed) and not densities.xreplace({a: sp.Dummy() for a in signed}).has(param)
