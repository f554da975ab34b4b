"""A specification and conformance kit for point-process models.

Names load on first use, because pytest imports this package in every run.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stppcheck.api.check import check as check
    from stppcheck.api.evaluate import evaluate as evaluate
    from stppcheck.comparison.run import compare as compare
    from stppcheck.conformance.validation import validate as validate
    from stppcheck.reference_impl.data import load_sequences as load_sequences
    from stppcheck.reference_impl.paired import paired_comparison as paired_comparison
    from stppcheck.reference_impl.reading import Reading as Reading
    from stppcheck.reference_impl.scoring import crps_fair as crps_fair
    from stppcheck.reference_impl.scoring import crps_grid as crps_grid
    from stppcheck.reference_impl.scoring import energy_score as energy_score
    from stppcheck.reference_impl.scoring import rank_pit as rank_pit
    from stppcheck.spec.errors import AdapterError as AdapterError
    from stppcheck.spec.errors import InputError as InputError

# A wheel holds the four layers inside this package. In a clone they lie beside src/.
if not Path(__file__).with_name("spec").is_dir():
    __path__.append(str(Path(__file__).parents[2]))

_HOMES = {
    "check": "api.check",
    "compare": "comparison.run",
    "evaluate": "api.evaluate",
    "validate": "conformance.validation",
    "paired_comparison": "reference_impl.paired",
    "load_sequences": "reference_impl.data",
    "Reading": "reference_impl.reading",
    "crps_fair": "reference_impl.scoring",
    "crps_grid": "reference_impl.scoring",
    "energy_score": "reference_impl.scoring",
    "rank_pit": "reference_impl.scoring",
    "AdapterError": "spec.errors",
    "InputError": "spec.errors",
}


def __getattr__(name: str) -> Any:
    if name == "epoch":
        return import_module("stppcheck.epoch")
    if name not in _HOMES:
        raise AttributeError(f"module 'stppcheck' has no attribute {name!r}")
    return getattr(import_module(f"stppcheck.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "epoch"]
