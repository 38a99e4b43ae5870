"""Worked derivations for mathematical statistics, from a density that you type."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symstat.core.budget import budget as budget
    from symstat.core.errors import SymstatError as SymstatError
    from symstat.model import Model as Model
    from symstat.model import load as load
    from symstat.results.derivation import Derivation as Derivation

__version__ = "0.1.0"

# Imported on first use, so that `symstat --help` does not wait for SymPy.
_HOMES = {
    "core.budget": "budget",
    "core.errors": "SymstatError ParseError ModelError DataError",
    "core.statistics": "SampleSum SampleMean SampleProduct SampleMin SampleMax SampleMedian OrderStatistics "
    "Observation Indicator",
    "estimators.any_law": "any_law",
    "estimators.estimator": "Estimator",
    "fitting.bootstrap": "bootstrap",
    "fitting.compare": "compare",
    "linear.matrices": "Matrix",
    "linear.model": "LinearModel",
    "linear.ols": "ols",
    "model": "Model load",
    "render.document": "Document",
    "results.derivation": "Derivation",
}
_MODULE_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'symstat' has no attribute {name!r}")
    return getattr(import_module(f"symstat.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
