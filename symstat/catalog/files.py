"""Model files: TOML whose keys are the arguments of `Model`."""

import difflib
import tomllib
from pathlib import Path
from typing import Any

from symstat.core.errors import ModelError

FORMAT = 1
LARGEST_FILE = 1_000_000  # bytes
_TEXTS = ((str, list), "text or a list of texts")
_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "density": ((str, dict, int, float), "text, or a table from each piece's support to its formula"),
    "support": _TEXTS,
    "params": _TEXTS,
    "known": _TEXTS,
    "variables": _TEXTS,
    "covariates": _TEXTS,
    "sample_size": ((str, int), "a name or a whole number"),
    "normalize": ((bool,), "true or false"),
    "name": ((str,), "text"),
}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise ModelError(f"{path} is larger than {LARGEST_FILE:,} bytes, the limit for a model file")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ModelError(f"{path} is not UTF-8 text: save it as UTF-8, which TOML requires") from None
    except (ValueError, RecursionError) as error:
        advice = "Text goes in straight quotes, and LaTeX in single ones: density = '\\lambda e^{-\\lambda x}'"
        raise ModelError(f"{path} is not valid TOML: {error}. {advice}") from None


def read_model_file(path: Path) -> dict[str, Any]:
    """The arguments that a file gives. Its name, if it states none, is the file's."""
    table = read_toml(path)
    version = table.pop("format", FORMAT)
    if type(version) is not int or version != FORMAT:
        raise ModelError(
            f"{path} has format {version!r}, and this symstat reads format {FORMAT}: it may need upgrading"
        )
    for key, value in table.items():
        if key not in _KEYS:
            nearest = difflib.get_close_matches(key.lower(), [*_KEYS, "format"], 1)
            advice = f"did you mean {nearest[0]!r}?" if nearest else f"the keys are {', '.join(_KEYS)}"
            raise ModelError(f"{path} has the unknown key {key!r}: {advice}")
        kinds, wanted = _KEYS[key]
        if type(value) not in kinds:
            raise ModelError(f"in {path}, {key} must be {wanted}")
    if "density" not in table:
        raise ModelError(f"{path} has no density")
    if isinstance(table["density"], dict) and (strays := [key for key in table["density"] if key in _KEYS]):
        raise ModelError(f"in {path}, {strays[0]} stands under [density]: move it above that line")
    return {"name": path.stem} | table
