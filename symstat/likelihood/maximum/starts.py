"""Starting points, made from the data's own location and spread so that units do not matter."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration, remembered
from symstat.likelihood.decomposition import log_density
from symstat.likelihood.maximum.newton import Peaks
from symstat.likelihood.maximum.replicates import Replicates, rows_of
from symstat.likelihood.maximum.space import Space
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate

# A parameter may have the units of the data to one of these powers.
_POWERS = np.array([0, 0, 0, 0, 1, 1, 1, -1, -1, -1, 2, -2])
_STRIDES = np.array([-12, -6, -3, -1.5, -0.7, 0.7, 1.5, 3, 6, 12])
_NEARBY = np.array([-4, -2.5, -1.6, -1, -0.6, -0.3, 0, 0.3, 0.6, 1, 1.6, 2.5, 4])  # standard errors


@cache
def _dice(count: int, params: int) -> tuple[np.ndarray, ...]:
    """The same random choices for every sample. The first point is the plain one: 0, or 1 away from an end."""
    rng = np.random.default_rng(0)
    shape = (params, count)
    power, of_level = rng.choice(_POWERS, shape), rng.random(shape) < 0.4
    jitter = rng.standard_normal(shape) * rng.choice([0.5, 1.5], shape)
    kind, place, sign = rng.random(shape), rng.random(shape), rng.choice([-1, 1], shape)
    power[:, 0], jitter[:, 0], kind[:, 0] = 0, 0, 1
    return power, of_level, jitter, kind, place, sign


@remembered
def locations(model: Declaration) -> dict[sp.Symbol, sp.Expr]:
    """The parameters that are subtracted from a function of the data, each with that function."""
    found = {}
    for node in sp.preorder_traversal(log_density(model)):
        for param in model.params if node.is_Add else ():
            rest, moving = node.as_independent(param, as_Add=True)
            if moving in (param, -param) and rest.has(*model.variables) and not rest.has(*model.params):
                found[param] = -rest * moving / param
    return found


def cloud(space: Space, owner: np.ndarray, template: np.ndarray, count: int) -> np.ndarray:
    """`count` scattered points for each row of `template`, whose held parameters they keep."""
    data, model = space.data, space.data.model
    power, of_level, jitter, kind, place, sign = _dice(count, len(model.params))
    x = data.quantiles(model.x, 33)[owner]
    level, spread = (np.median(np.abs(y), axis=1) for y in (x, x - x[:, [x.shape[1] // 2]]))
    level = np.where(level > 0, level, np.maximum(np.abs(x).max(axis=1), 1))
    spread = np.where(spread > 0, spread, level)
    theta = np.repeat(template, count, axis=0)
    for j, low, high in space.filling(np.repeat(owner, count), theta):
        param = model.params[j]
        low, high = low.reshape(-1, count), high.reshape(-1, count)
        gap = np.where(of_level[j], level[:, None], spread[:, None]) ** power[j] * np.exp(jitter[j])
        if space.has_low[j] and space.has_high[j]:
            inwards = np.where(gap < (high - low) / 2, gap, (high - low) / (1 + np.exp(np.abs(1.5 * jitter[j]))))
            value = np.where(sign[j] > 0, low + inwards, high - inwards)
        elif space.limited[j]:
            value = low + gap if space.has_low[j] else high - gap
        else:
            value = np.where(
                kind[j] > 0.85, 0, np.where(kind[j] > 0.75, jitter[j] * np.log(level[:, None]), sign[j] * gap)
            )
        located = param in locations(model)
        if located or not space.limited[j]:
            places = data.quantiles(locations(model)[param], 33)[owner] if located else x
            at_data = places[:, (place[j] * places.shape[1]).astype(int)]
            value = np.where(
                (kind[j] < (0.8 if located else 0.25)) & (low < at_data) & (at_data < high), at_data, value
            )
        theta[:, j] = value.ravel()
    return theta


def profiled(
    space: Space, data: Replicates, owner: np.ndarray, theta: np.ndarray, profile: Mapping[sp.Symbol, sp.Expr]
) -> np.ndarray:
    """The points, with each profiled parameter at its best for the others wherever that can be computed."""
    params = data.model.params
    weights = data.weights if data.weights is None or len(data.weights) == 1 else data.weights[owner]
    sample = Sample(rows_of(data.columns, owner), weights)
    better = theta.copy()
    for param, formula in profile.items():
        if params.index(param) not in space.held:
            values = rows_of(data.known, owner) | dict(zip(params, better.T, strict=True))
            better[:, params.index(param)] = evaluate(formula, values, sample)
    low, high = space.ends(owner, better)
    return np.where(((low < better) & (better < high)).all(axis=1, keepdims=True), better, theta)


def line(space: Space, peaks: Peaks, j: int, most: int) -> np.ndarray:
    """Points through each peak along parameter j, in order: close by, at strides, at the data and between them."""
    data, model, owner, theta = space.data, space.data.model, peaks.owner, peaks.theta
    se = np.nan_to_num(np.linalg.norm(peaks.root[:, j], axis=1), posinf=0) / np.sqrt(data.size[owner])
    values = [theta[:, [j]] + se[:, None] * _NEARBY]
    if space.limited[j]:
        steps = np.zeros((len(owner) * len(_STRIDES), theta.shape[1]))
        steps[:, j] = np.tile(_STRIDES, len(owner))
        moved = space.move(np.repeat(owner, len(_STRIDES)), np.repeat(theta, len(_STRIDES), axis=0), steps)
        values.append(moved[:, j].reshape(len(owner), -1))
    if model.params[j] in locations(model):
        places = data.quantiles(locations(model)[model.params[j]], most)[owner]
        values += [places, (places[:, 1:] + places[:, :-1]) / 2]
    ordered = np.sort(np.hstack(values), axis=1)
    points = np.repeat(theta, ordered.shape[1], axis=0)
    points[:, j] = ordered.ravel()
    return space.inside(np.repeat(owner, ordered.shape[1]), points)
