"""Seahorse's models as adapters: `seahorse:RUN_DIR` and `seahorse:PRESET`, with any `+SAMPLER`.

Units and shapes are converted; a model is never repaired. `docs/seahorse.md` is the guide.
"""

from pathlib import Path

import seahorse

from stppcheck.adapters.seahorse.families import adapt
from stppcheck.adapters.seahorse.fitting import Untrained
from stppcheck.adapters.seahorse.run import REGISTER, SavedRun, config_file, usable_device
from stppcheck.adapters.seahorse.samplers import SAMPLERS
from stppcheck.spec.errors import InputError, unknown

# The routes to its models are internal, so they hold for one minor version.
SUPPORTED = "1.0."


def open_adapter(target: str, device: str | None = None) -> object:
    """The adapter of a run directory, or of a preset that is still to be fitted."""
    version = getattr(seahorse, "__version__", "unknown")
    if not version.startswith(SUPPORTED):
        raise InputError(
            f"seahorse:{target} needs seahorse-stpp {SUPPORTED}x, but {version} is installed. "
            f"Run: pip install 'seahorse-stpp=={SUPPORTED}*'"
        )
    from seahorse.models.configs import ConfigRegistry

    sampler = next((each for each in SAMPLERS if target.endswith(f"+{each}")), None)
    target = target.removesuffix(f"+{sampler}")
    presets, path = ConfigRegistry.accepted_preset_names(), Path(target).expanduser()
    if target in presets and config_file(path):
        raise InputError(
            f"{target!r} is both a Seahorse preset and a run directory. "
            f"Say seahorse:./{target} for the run, or rename it to fit the preset."
        )
    if target in presets:
        return Untrained(target, sampler, usable_device(device))
    if target and path.is_dir():
        return adapt(SavedRun.read(_only_run(path), usable_device(device)), sampler)
    if path.name != target or path.exists():
        raise InputError(f"seahorse:{target} is not a directory. Name a run directory or a preset.")
    if "+" in target:
        raise unknown("Seahorse sampler", target.rpartition("+")[2], SAMPLERS)
    raise InputError(f"{unknown('Seahorse preset or run directory', target, presets)} {REGISTER}")


def _only_run(directory: Path) -> Path:
    """The directory itself, or the one run below it, where `seahorse fit --out` leaves it."""
    if config_file(directory):
        return directory
    below = [each for depth in ("*", "*/*", "fit/*/*") for each in directory.glob(depth)]
    runs = sorted({each.resolve() for each in below if config_file(each)})
    if len(runs) == 1:
        return runs[0]
    if runs:
        raise InputError(f"{directory} holds {len(runs)} runs. Name one, such as {runs[-1]}")
    raise InputError(f"{directory} is not a Seahorse run: it has no config.yaml")
