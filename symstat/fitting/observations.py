"""What a caller gives as data: an array, columns or a file, with weights and censoring."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from symstat.core.declaration import Declaration
from symstat.core.errors import DataError
from symstat.numerics.data import Sample, as_sample


@dataclass(frozen=True)
class Observations:
    """`columns` holds the variables, and any covariates that came with them. `dropped` rows had a missing value."""

    columns: Any
    weights: Any = None
    censored: Any = None
    dropped: int = 0
    table: Any = None
    rows: np.ndarray | None = None

    @classmethod
    def of(
        cls, model: Declaration, data: Any, weights: Any, censored: Any, column: Any, given: Mapping, **reading: Any
    ) -> "Observations":
        """`weights` and `censored` may name columns. `given` are the covariates that the caller has passed apart."""
        is_file = isinstance(data, str | PathLike)
        if not (is_file or column is not None or isinstance(weights, str) or isinstance(censored, str)):
            return cls(data, weights, censored)
        from symstat.numerics.tables import read_table

        chosen = [column] if isinstance(column, str) else list(column or ())
        if chosen and len(chosen) != len(model.variables):
            raise DataError(f"name one column for each of {', '.join(v.name for v in model.variables)}")
        covariates = [z.name for z in model.covariates if z not in given]
        extras = {key: name for key, name in ((0, weights), (1, censored)) if isinstance(name, str)}
        table = read_table(data, wanted=[*chosen, *covariates, *extras.values()], **reading)
        names = chosen or _variable_columns(model, table, [*covariates, *extras.values()])
        wanted = {v.name: name for v, name in zip(model.variables, names, strict=True)} | {z: z for z in covariates}
        read = {key: table.numbers(name) for key, name in (wanted | extras).items()}
        complete = ~np.isnan(list(read.values())).any(axis=0)
        apart = given or any(x is not None and not isinstance(x, str) for x in (weights, censored))
        rows = np.flatnonzero(complete | bool(apart))  # what was passed apart would no longer line up
        if not len(rows):
            raise DataError("every row lacks a value that the fit needs")
        read = {key: values[rows] for key, values in read.items()}
        weights, censored = read.pop(0, weights), read.pop(1, censored)
        return cls(read, weights, censored, np.size(complete) - len(rows), table, rows)

    def sample(self, model: Declaration, values: Mapping) -> Sample:
        named = {s.name: value for s, value in values.items()}
        if self.censored is not None:
            named[model.covariates[-1].name] = self.censored
        sample = as_sample(model, self.columns, named, self.weights)
        if len(sample.shape) > 1:
            raise DataError(f"a fit takes one sample, and these data have the shape {sample.shape}")
        if not model.size.is_Symbol and sample.size != float(model.size):
            raise DataError(f"the sample size is {model.size}, but {sample.size:g} values were given")
        return sample

    @contextmanager
    def citing_rows(self) -> Iterator[None]:
        """Make a message about an observation cite its row in the file."""
        try:
            yield
        except DataError as error:
            if self.rows is None:
                raise
            where = lambda found: f" in {self.table.where(self.rows[int(found[1]) - 1])}"  # noqa: E731
            raise DataError(re.sub(r" in row (\d+)", where, str(error), count=1)) from None


def _variable_columns(model: Declaration, table: Any, taken: list[str]) -> list[str | None]:
    """Columns named as the variables are, or for one variable the only column left."""
    if len(model.variables) > 1 or model.x.name in table:
        return [v.name for v in model.variables]
    left = [name for name in table.names if name not in map(table.find, taken)]
    if taken and len(left) != 1:
        raise DataError(f"say which column to fit, with --column: the others are {', '.join(left) or 'none'}")
    return [left[0] if taken else None]
