"""The one reader of users' data: it finds the separator and the header, and pandas does the reading."""

import csv
import io
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from symstat.core.errors import DataError
from symstat.numerics.columns import MISSING, NUMBER, NUMBER_LIKE, Columns, listed, name_key

_HEAD = 200  # the rows from which the layout is judged
_NO_SEPARATOR = "\x1f"
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)
_PANDAS = np.lib.NumpyVersion(pd.__version__)
# Before 3.1, pandas reads a decimal as its nearest double only on request.
_NEAREST_DOUBLE: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < "3.1.0" else {}
_COPIES_ON_WRITE = _PANDAS >= "3.0.0"
Rows = list[list[str]]


def read_table(
    source: Any, wanted: Iterable[str | None] = (), *, decimal: str | None = None, sheet: str | None = None
) -> Columns:
    """Columns from a local file, "-" for standard input, a DataFrame or a dict.

    `wanted` are the names that will be looked up, which tell the header from a title.
    """
    if decimal not in (None, ".", ","):
        raise DataError(f'the decimal mark is "." or ",", not {decimal!r}')
    if isinstance(source, Columns):
        return source
    if isinstance(source, pd.DataFrame):
        return _of_frame(source, decimal)
    if isinstance(source, Mapping):
        return _of_mapping(source, decimal)
    if not isinstance(source, str | Path):
        raise DataError(f"data are a file's path, a DataFrame or a dict of columns, not a {type(source).__name__}")
    keys = {name_key(name) for name in wanted if name}
    name = "standard input" if source == "-" else str(source)
    try:
        content = sys.stdin.buffer.read() if source == "-" else Path(source).expanduser().read_bytes()
    except (OSError, ValueError) as error:
        raise DataError(f"cannot read {name}: {getattr(error, 'strerror', error)}") from None
    if name.lower().endswith((".xlsx", ".xlsm")):
        return _workbook(content, name, keys, decimal, sheet)
    try:
        return _delimited(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read(), name, keys, decimal)
    except UnicodeDecodeError:
        raise DataError(f"{name} is not UTF-8 text: save it as CSV UTF-8, or as .xlsx") from None
    except (csv.Error, pd.errors.ParserError) as error:
        raise DataError(f"{name} is not a table: {str(error).rpartition('C error: ')[2].strip()}") from None


def _of_frame(frame: pd.DataFrame, decimal: str | None) -> Columns:
    if frame.columns.empty:
        raise DataError("the data have no columns")
    # A result may read its columns later, and must not see what the user has done to them since.
    cells = tuple(column if _COPIES_ON_WRITE else column.copy() for _, column in frame.items())
    return Columns(tuple(map(str, frame.columns.tolist())), cells, frame.index, decimal=decimal)


def _of_mapping(data: Mapping[Any, Any], decimal: str | None) -> Columns:
    cells = []
    for name, values in data.items():
        try:
            cells.append(pd.Series(values, copy=True))
        except (ValueError, TypeError):
            raise DataError(f"column {name!r} is not a list of values") from None
    names = tuple(str(name) for name in data)
    if len({len(c) for c in cells}) != 1:
        lengths = ", ".join(f"{name} has {len(c)}" for name, c in zip(names, cells, strict=True))
        raise DataError(f"the columns must have one length: {lengths or 'there are none'}")
    indexed = [values.index for values in data.values() if isinstance(values, pd.Series)]
    if not all(index.equals(indexed[0]) for index in indexed):
        raise DataError("the columns are Series with different indexes: put them in one DataFrame")
    rows = indexed[0] if indexed else range(1, len(cells[0]) + 1)
    return Columns(names, tuple(cells), rows, decimal=decimal)


def _workbook(content: bytes, name: str, keys: set[str], decimal: str | None, sheet: str | None) -> Columns:
    try:
        sheets = pd.read_excel(
            io.BytesIO(content), None, header=None, dtype=object, engine="openpyxl", keep_default_na=False
        )
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError):
        raise DataError(f"{name} is not an .xlsx workbook") from None
    heads = {
        title: [[str(cell).strip() for cell in row] for row in frame.head(_HEAD).fillna("").to_numpy()]
        for title, frame in sheets.items()
        if frame.size
    }
    if not heads:
        raise DataError(f"{name} holds no data")
    if sheet is None:
        chosen = [t for t, rows in heads.items() if any(keys <= set(map(name_key, row)) for row in rows)] or list(heads)
    else:
        chosen = [title for title in heads if name_key(title) == name_key(sheet)]
    if len(chosen) != 1:
        raise DataError(f"{name} has the sheets {listed(heads)}: name one, with --sheet or sheet=")
    header, start = _header(heads[chosen[0]], keys)
    body = sheets[chosen[0]].iloc[start:]
    return _columns(body.mask(body.isin(MISSING)).infer_objects(), header, name, decimal, point_is_usual=True)


def _delimited(text: str, name: str, keys: set[str], decimal: str | None) -> Columns:
    separator = _separator(text, name, decimal)
    if separator == " ":
        text = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text).replace("\t", " ")
    rows = _split(text, separator)
    filled = [row for row in rows if any(row)]
    if not filled:
        raise DataError(f"{name} holds no data")
    if len(filled) == 1 and len(filled[0]) > 1 and all(NUMBER.fullmatch(cell) for cell in filled[0]):
        return Columns(("V1",), (pd.Series(filled[0]),), [1] * len(filled[0]), name, decimal)
    header, start = _header(rows, keys)
    width = max(len(row) for row in rows[max(start - 1, 0) :])
    usual = separator != ";"
    body = pd.read_csv(
        io.StringIO(text),
        sep=separator,
        header=None,
        names=range(width),
        skiprows=start,
        skip_blank_lines=False,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=MISSING,
        # pandas would take 1.234 for a decimal before the other cells had been seen.
        dtype=None if separator == "," and decimal != "," else object,
        low_memory=False,
        **_NEAREST_DOUBLE,
    )
    body.index += start
    if separator == " ":
        _check_aligned(text, name, start, len(header) or width)
    return _columns(body, header, name, decimal, usual)


def _split(text: str, separator: str, count: int | None = _HEAD) -> Rows:
    head = text if count is None else text[:2_000_000]
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in islice(reader, count)]


def _usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _separator(text: str, name: str, decimal: str | None) -> str:
    for separator in "\t;|":
        if _usual_width(_split(text, separator)) > 1:
            return separator
    lines = [row[0] for row in _split(text, _NO_SEPARATOR) if any(row)]
    commas, spaced = [row for row in _split(text, ",") if any(row)], [line.split() for line in lines]
    if _one_number_a_line(lines):
        if not all(len(row) == 2 for row in commas) or decimal == ",":
            return _NO_SEPARATOR
        if decimal is None:
            raise DataError(
                f"{name} has no header, so {lines[0]!r} could be one number or two. Add a header, or name the "
                'decimal mark with --decimal or decimal="." or ","'
            )
    width, by_space = _usual_width(spaced), _share_of_numbers(spaced)
    headed = any(len(row) == width and not _share_of_numbers([row]) for row in spaced)
    likelier = _usual_width(commas) == 1 or (by_space > _share_of_numbers(commas) and ", " not in "".join(lines[-1:]))
    if width > 1 and likelier and (by_space == 1 or (headed and by_space > 0)):
        return " "
    return "," if _usual_width(commas) > 1 else _NO_SEPARATOR


def _one_number_a_line(lines: list[str]) -> bool:
    numbers = [line for line in lines if NUMBER.fullmatch(line)]
    # 18 150 is one number, with a space between its thousands, only if some other line shows it.
    if all(" " in line for line in numbers):
        return False
    above = [line for line in lines[: lines.index(numbers[0])] if not NUMBER_LIKE.match(line)]
    values = sum(line not in MISSING for line in lines) - len(above)
    return 2 * len(numbers) > values and "," not in "".join(above[-1:])


def _share_of_numbers(rows: Rows) -> float:
    cells = [cell for row in rows for cell in row if cell not in MISSING]
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells) / max(len(cells), 1)


def _check_aligned(text: str, name: str, start: int, width: int) -> None:
    """With spaces between cells, a row that is short could be short of any one."""
    for number, row in enumerate(_split(text, " ", None)[start:], start + 1):
        if row and len(row) != width:
            raise DataError(f"row {number} of {name} has {len(row)} values, not {width}: write NA for a missing one")


def _header(rows: Rows, keys: set[str]) -> tuple[list[str], int]:
    """The header, which is empty if there is none, and the number of rows above the data."""
    width = max(map(len, rows))
    grid = [row + [""] * (width - len(row)) for row in rows]
    used = [j for j in range(width) if any(row[j] for row in grid)]
    numeric = [j for j in used if _share_of_numbers([[row[j] for row in grid[len(grid) // 2 :]]]) >= 0.5]

    def is_word(cell: str) -> bool:
        return cell not in MISSING and not (NUMBER_LIKE.match(cell) and not re.search(r"[^\W\d]{3}", cell))

    def is_data(row: list[str]) -> bool:
        return any(NUMBER.fullmatch(row[j]) for j in numeric) and not any(is_word(row[j]) for j in numeric)

    def merit(i: int) -> tuple[int, ...]:
        named, gaps_below = len(keys & set(map(name_key, grid[i]))), sum(not any(row) for row in grid[i:last])
        is_remark = grid[i][0].startswith(("#", "sep="))
        return named, sum(map(is_word, grid[i])), -is_remark, -gaps_below, -i

    first = next((i for i, row in enumerate(grid) if is_data(row)), len(grid))
    above = [i for i in range(first) if any(grid[i])]
    if not above:
        return [], 0
    last = above[-1]
    best = max(above, key=merit)
    return rows[best], best + 1


def _columns(body: pd.DataFrame, header: list[str], name: str, decimal: str | None, point_is_usual: bool) -> Columns:
    if not isinstance(body.index, pd.RangeIndex):
        raise DataError(f"{name} has rows with more cells than its header")
    body = body.dropna(how="all")
    if body.empty:
        raise DataError(f"{name} holds no data")
    rows = body.index + 1
    names: list[str] = []
    cells = []
    for j, (_, column) in enumerate(body.items()):
        title = header[j] if j < len(header) else ""
        if not title and not column.count():
            continue
        if header and not any(header[j:]):
            raise DataError(
                f"row {rows[int(column.notna().argmax())]} of {name} has more cells than the header has names. "
                "A comma inside a number needs quotes round it, or semicolons between the cells"
            )
        names.append(title if header else f"V{len(names) + 1}")
        cells.append(column)
    for column in cells:
        last = str(column.iloc[-1]).strip()
        if _SUMMARY.fullmatch(last) and (column == column.iloc[-1]).sum() == 1:
            raise DataError(f"row {rows[-1]} of {name} is a summary ({last!r}), not an observation: delete it")
    return Columns(tuple(names), tuple(cells), rows, name, decimal, point_is_usual)
