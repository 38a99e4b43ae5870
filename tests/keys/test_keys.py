"""Answer keys on densities that are not in the catalogue: one model a line, with its checks.

The formulas and labels are model-labelled. Each number was computed from the density alone, without symstat, by
quadrature, enumeration or optimisation, or from a formula that was checked by simulation.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import symstat as ss


def cases():
    for path in sorted(Path(__file__).parent.glob("*.jsonl")):
        marks = [pytest.mark.slow] if path.stem.endswith("_b") else []
        for case in map(json.loads, path.read_text().splitlines()):
            yield pytest.param(case, id=f"{path.stem}-{case['name']}", marks=marks)


def is_right(result, check):
    at = check.get("at", {})
    if check.get("nonexistent"):
        return result.status == "nonexistent"
    if result.status not in (["closed"] if check.get("closed") else ["closed", "implicit"]):
        return False
    if isinstance(check.get("expect"), bool):
        return bool(result) == check["expect"]
    if "same" in check:
        pairs = [check["same"], *check["different"]]
        equal = [np.allclose(result.numeric(a, **at), result.numeric(b, **at), rtol=1e-9, atol=1e-9) for a, b in pairs]
        return equal[0] and not any(equal[1:])
    value = result.numeric(*([check["data"]] if "data" in check else []), **at)
    if "interval" in check:
        return check["interval"][0] - 1e-9 <= value <= check["interval"][1] + 1e-9
    return np.allclose(np.ravel(value), np.ravel(check["expect"]), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("case", list(cases()))
def test_every_check_of_a_model(case):
    model, faults = ss.Model(**case["model"]), []
    for check in case["checks"]:
        result = model
        for verb, *arguments in check["call"]:
            result = getattr(result, verb)(*arguments)
        if not is_right(result, check) or not result.latex():
            faults.append((check["call"], result.status, result.value))
    assert faults == []
