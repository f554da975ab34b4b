"""Scoring libraries behind checked calls. `docs/scorers.md` is the guide."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.loader import instance, resolve
from stppcheck.reference_impl.scoring.arrays import numbers
from stppcheck.reference_impl.user_code import call_adapter
from stppcheck.spec.contract import Floats
from stppcheck.spec.errors import AdapterError, InputError
from stppcheck.spec.metric import metrics
from stppcheck.spec.requirement import requirements

BUILT_IN = {
    "reference": f"{__name__}.reference:Reference",
    "seahorse": f"{__name__}.seahorse_v1:SeahorseV1",
    "seahorse-legacy": f"{__name__}.seahorse_legacy:SeahorseLegacy",
    "scoringrules": f"{__name__}.scoringrules:ScoringRules",
    "properscoring": f"{__name__}.properscoring:ProperScoring",
    "scores": f"{__name__}.scores:Scores",
    "stagereg": f"{__name__}.stagereg:Stagereg",
}
# The functions that give one value a row. Each has the name of its entry in the spec.
ROW_FUNCTIONS = (
    "rank_pit",
    "crps_fair",
    "crps_grid",
    "energy_score",
    "crps_empirical",
    "energy_empirical",
)

# A function's arrays and numbers, in the order of its signature.
Arguments = Mapping[str, Any]


def functions() -> list[str]:
    """Every function that a scorer may have: those that some requirement needs."""
    needs = [each.needs for each in requirements().values() if each.subject == "scorer"]
    return list(dict.fromkeys(name for each in needs for one in each.alternatives for name in one))


def vector_arguments(vector: Mapping[str, Any]) -> Arguments:
    """A test vector's input as float64 arrays and floats."""
    return {
        name: np.array(value, dtype=np.float64) if isinstance(value, list) else float(value)
        for name, value in vector["input"].items()
    }


class Scorer:
    """`library` is any object or module with some of the scoring functions."""

    def __init__(self, library: Any, name: str) -> None:
        self.library, self.name = library, name
        self._has: dict[str, bool] = {}

    def has(self, function: str) -> bool:
        """Whether the function exists and does not raise `NotImplementedError`."""
        if function not in self._has:
            exists = callable(getattr(self.library, function, None))
            self._has[function] = exists and self._runs(function)
        return self._has[function]

    def call(self, function: str, arguments: Arguments, rng: Generator) -> Any:
        """What the library returns for these very arrays; a crash is an `AdapterError`."""
        extra = [rng] if function == "rank_pit" else []
        return call_adapter(function, getattr(self.library, function), *arguments.values(), *extra)

    def rows(self, function: str, arguments: Arguments, rng: Generator) -> Floats:
        """The (N,) values of a row function, which gets its own copy of the arguments."""
        result = self.call(function, copied(arguments), rng)
        try:
            values = numbers("the result", result).astype(np.float64)
        except InputError as error:
            raise AdapterError(f"{function} returned a {type(result).__name__}: {error}") from None
        expected = len(next(iter(arguments.values())))
        if values.shape != (expected,):
            raise AdapterError(
                f"{function} returned the shape {values.shape}; "
                f"expected one value a row: (N,), here ({expected},)"
            )
        return values

    def _runs(self, function: str) -> bool:
        arguments = vector_arguments(metrics()[function].vectors()[0])
        try:
            self.call(function, arguments, np.random.default_rng(0))
        except AdapterError as error:
            # Any other crash is a broken function, and the wiring check reports it.
            return not isinstance(error.__cause__, NotImplementedError)
        return True


def copied(arguments: Arguments) -> Arguments:
    return {name: each.copy() if np.ndim(each) else each for name, each in arguments.items()}


def load_scorer(scorer: Any) -> Scorer:
    """The scorer, named as `--scorer` names it or given as an object, class or module."""
    name = None
    if isinstance(scorer, str | PathLike):
        name = str(scorer)
        scorer = resolve(name, "scorer", BUILT_IN, functions())
    library = instance(scorer)
    return Scorer(library, name or getattr(library, "__name__", type(library).__name__))
