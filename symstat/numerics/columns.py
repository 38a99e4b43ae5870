"""A user's data as named columns, and what their cells mean."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from symstat.core.errors import DataError

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL", "null")
# These can name a level, so they mean "missing" only among numbers.
_NO_NUMBER = ("na", "n/a", "n.a.", "nan", "null", "none", ".", "?")
_TIMES = ("datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period")
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_SPELLINGS = {
    ".": rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[, '][0-9]{{3}})+)(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}",
    ",": rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[. '][0-9]{{3}})+)(?:,[0-9]+)?|,[0-9]+){_EXPONENT}",
}
NUMBER = re.compile("|".join(_SPELLINGS.values()))
NUMBER_LIKE = re.compile(r"[-+−<>=≤≥~$€£(\s]*[.,]?[0-9]")
_TYPOGRAPHY = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "’": "'"})


def name_key(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\s_.-]+", " ", name).strip().casefold()


def listed(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    return ", ".join(map(repr, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


@dataclass(frozen=True)
class Columns:
    """Columns of equal length. `rows` numbers them as the file does; `decimal` is None where the cells must tell."""

    names: tuple[str, ...]
    cells: tuple[pd.Series, ...]
    rows: Any
    source: str = "the data"
    decimal: str | None = None
    # A comma-separated file has decimal points unless a cell shows otherwise. With semicolons, 1.234 could be either.
    point_is_usual: bool = True
    _numbers: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, position: int) -> str:
        """`row 7 of rain.csv`, for the value at this position of a column."""
        return f"row {self.rows[position]} of {self.source}"

    def _matches(self, name: str) -> list[str]:
        return [n for n in self.names if n == name] or [n for n in self.names if name_key(n) == name_key(name)]

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    def find(self, name: str | None = None) -> str:
        """The column's own name, given it in any letter case. With no name, the only column of numbers."""
        if name is None:
            return self._only_column()
        matches = self._matches(name)
        if len(matches) > 1:
            raise DataError(f"{self.source} has {len(matches)} columns named {name!r}: give them different names")
        if not matches:
            near = difflib.get_close_matches(name, self.names, 1)
            guess = f" Did you mean {near[0]!r}?" if near else ""
            raise DataError(f"{self.source} has no column {name!r}. Its columns are {listed(self.names)}.{guess}")
        return matches[0]

    def _only_column(self) -> str:
        named = [name for name in self.names if name] or list(self.names)
        numeric = named if len(named) == 1 else [name for name in named if self.is_numeric(name)]
        if len(numeric) != 1:
            raise DataError(f"{self.source} has the columns {listed(named)}: name the column to use")
        return numeric[0]

    def __getitem__(self, name: str | None) -> pd.Series:
        """The cells as they were read."""
        return self.cells[self.names.index(self.find(name))]

    def is_numeric(self, name: str) -> bool:
        """Whether the column is meant as numbers, so that a stray word in it is a mistake and not a level."""
        cells = self[name]
        if isinstance(cells.dtype, pd.CategoricalDtype) or cells.dtype.kind == "b":
            return False
        if cells.dtype.kind != "O":
            return True
        counted = cells.value_counts(sort=False)
        pairs = zip(_text(pd.Series(counted.index, dtype=object)), counted, strict=True)
        values = [(text, count) for text, count in pairs if text not in MISSING]
        numbers = [count for text, count in values if NUMBER.fullmatch(text)]
        if 2 * len(numbers) >= len(values) or 2 * sum(numbers) > sum(count for _, count in values):
            return True
        # Amounts with a unit, such as 5 kg or $3, are seldom repeated as the levels of a factor are.
        return 2 * sum(bool(NUMBER_LIKE.match(text)) for text, _ in values) > max(len(values), cells.count() / 2)

    def numbers(self, name: str | None = None) -> np.ndarray:
        """The column as floats, with NaN where a value is missing."""
        name = self.find(name)
        if name not in self._numbers:
            cells = self[name]
            if cells.dtype.kind in "biuf":
                self._numbers[name] = cells.to_numpy(dtype=float, na_value=np.nan)
            else:
                self._numbers[name] = self._parse(name, cells)
        return self._numbers[name]

    def levels(self, name: str) -> tuple[np.ndarray, tuple[str, ...]]:
        """The column as a factor: each row's level number, or -1 if it is missing, and the levels in order."""
        cells = self[name]
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return cells.cat.codes.to_numpy(dtype=np.intp), tuple(map(str, cells.cat.categories))
        try:
            codes, distinct = pd.factorize(cells)
        except TypeError:
            raise DataError(f"column {name!r} of {self.source} must have one value in each row, not a list") from None
        texts = ["" if text in MISSING else text for text in _text(pd.Series(distinct))]
        numeric = all(NUMBER.fullmatch(text) for text in texts if text)
        if numeric:
            texts = [text.removesuffix(".0") for text in texts]
        levels = sorted(set(texts) - {""}, key=_by_value if numeric else lambda text: (text.casefold(), text))
        position = {level: i for i, level in enumerate(levels)}
        return np.array([*(position.get(text, -1) for text in texts), -1])[codes], tuple(levels)

    def _parse(self, name: str, cells: pd.Series) -> np.ndarray:
        if pd.api.types.infer_dtype(cells) in _TIMES:
            raise DataError(f"column {name!r} of {self.source} holds dates or times: give a number, such as of days")
        # Cells that a spreadsheet or a program holds as numbers have no spelling to doubt.
        values = cells.to_numpy(dtype=object)
        ready = np.array([hasattr(v, "__float__") and not isinstance(v, str | complex) for v in values], dtype=bool)
        result = np.full(len(values), np.nan)
        result[ready] = values[ready].astype(float)
        text = _text(pd.Series(values)[~ready].dropna())
        text = text[~(text.isin(MISSING) | text.str.lower().isin(_NO_NUMBER))]
        fits = {mark: text.str.fullmatch(spelling) for mark, spelling in _SPELLINGS.items()}
        marks = [self.decimal] if self.decimal else [mark for mark in fits if fits[mark].all()]
        mark = marks[0] if marks else max(fits, key=lambda m: fits[m].sum())
        if not fits[mark].all():
            position = int(text.index[int(np.argmin(fits[mark]))])
            style = f" with {mark!r} as the decimal mark" if NUMBER.fullmatch(text[position]) else ""
            raise DataError(f"{self.where(position)}: {text[position]!r} in column {name!r} is not a number{style}")
        if len(marks) == 2 and (doubtful := text[text.str.contains("[.,]")]).size:
            mark = self._mark_for(doubtful.iloc[0], f"{self.where(doubtful.index[0])}, column {name!r}")
        plain = text.str.replace("[, ']" if mark == "." else "[. ']", "", regex=True).str.replace(",", ".")
        result[text.index] = plain.to_numpy(dtype=object).astype(float)
        return result

    def _mark_for(self, example: str, place: str) -> str:
        """The decimal mark of a column whose cells all read two ways, as 1,234 does."""
        if len(self._marks_seen) == 1:
            return self._marks_seen[0]
        if self.point_is_usual and not self._marks_seen and "." in example:
            return "."
        raise DataError(
            f"{place}: {example!r} could be {example.replace(',', '.')} or {re.sub('[.,]', '', example)}. "
            'Name the decimal mark, with --decimal or decimal="." or ","'
        )

    @cached_property
    def _marks_seen(self) -> list[str]:
        """The decimal marks that some cell of the table can only be read with."""
        seen = set()
        for cells in self.cells:
            if cells.dtype.kind == "f" and (cells.dropna() % 1 != 0).any():
                seen.add(".")
            for cell in cells.iloc[:1000] if cells.dtype.kind == "O" else ():
                marks = [m for m in _SPELLINGS if isinstance(cell, str) and re.fullmatch(_SPELLINGS[m], cell.strip())]
                seen.update(marks if len(marks) == 1 else ())
        return sorted(seen)


def _text(cells: pd.Series) -> pd.Series:
    return cells.astype(str).str.translate(_TYPOGRAPHY).str.strip()


def _by_value(text: str) -> tuple[Any, str]:
    number = re.sub("[ ']", "", text).replace(",", ".")
    return (float(number) if number.count(".") < 2 else np.inf), text
