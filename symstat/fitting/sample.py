"""`Model.sample`: random draws from a declared density."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.fitting.arguments import named_values, seeded, whole
from symstat.numerics.sampling import sampler

_MOST = 10**9
_BLOCK = 2**16


def sample(model: Declaration, size: int | tuple[int, ...], /, *, seed: Any = None, **named: Any) -> np.ndarray:
    """An array of shape `size`, with one more axis if there are several variables."""
    shape = tuple(whole(k, "a size", 0, _MOST) for k in (size if isinstance(size, tuple | list) else (size,)))
    if not shape or math.prod(shape) > _MOST:
        raise SymstatError(f"a sample has from 0 to {_MOST:,} values, and the size {size} asks for another number")
    point = named_values(model, named, (*model.params, *model.known), ["seed"])
    require_covariates(model, point, shape[-1])
    draw, rng = sampler(model, point), np.random.default_rng(seeded(seed))
    if model.covariates:
        drawn = np.stack([column for x, column in draw(shape, rng).columns.items() if x in model.variables], axis=-1)
    else:
        drawn = np.empty((math.prod(shape), len(model.variables)))
        for block in np.array_split(drawn, len(drawn) // _BLOCK + 1):
            block[:] = np.transpose(list(draw(len(block), rng).columns.values()))
    if all(v.is_integer for v in model.variables) and np.abs(drawn).max(initial=0) < 2**53:
        drawn = drawn.astype(np.int64)
    return drawn.reshape(shape if len(model.variables) == 1 else (*shape, len(model.variables)))


def require_covariates(model: Declaration, point: Mapping, size: int) -> None:
    for z in model.covariates:
        if z not in point or np.shape(point[z]) not in ((), (size,)):
            raise SymstatError(f"the covariate {z.name} needs one value, or one for each of the {size} observations")
