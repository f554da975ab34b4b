"""EasyTPP's models as adapters: `easytpp:MODEL` and `easytpp:RUN_DIR`.

Units and shapes are converted; a model is never repaired. `docs/libraries.md` is the guide.
"""

from pathlib import Path

import easy_tpp

from stppcheck.spec.errors import InputError, unknown

# Module paths and the batch's layout change between its minor versions.
SUPPORTED = "0.3."


def open_adapter(target: str, device: str | None = None) -> object:
    """The adapter of a run directory, or of a model that is still to be fitted."""
    if device not in (None, "cpu"):
        raise InputError(f"easytpp:{target} runs on the CPU only; leave out --device {device}")
    if not (version := getattr(easy_tpp, "__version__", "unknown")).startswith(SUPPORTED):
        raise InputError(
            f"easytpp:{target} needs easy-tpp {SUPPORTED}x, but {version} is installed. "
            f"Run: pip install 'easy-tpp=={SUPPORTED}*'"
        )
    from stppcheck.adapters.easytpp.network import MODELS
    from stppcheck.adapters.easytpp.run import Run, runs_in
    from stppcheck.adapters.easytpp.tiny import Tiny

    path = Path(target).expanduser()
    runs = runs_in(path) if target else []
    if target in MODELS and runs:
        raise InputError(
            f"{target!r} is both an EasyTPP model and a folder with a run. Say easytpp:./{target} "
            "for the run, or work in another folder to train the model."
        )
    if (model := target.removesuffix("+single")) in MODELS:
        return Tiny(model, num_sample=1000 if model == target else 1)
    if len(runs) == 1:
        return Run(runs[0])
    if runs:
        raise InputError(f"{path} holds {len(runs)} runs. Name one, such as {runs[-1]}")
    if target and (path.name != target or path.exists()):
        raise InputError(
            f"{path} is not an EasyTPP run: a folder with NAME_output.yaml and models/saved_model"
        )
    raise unknown("EasyTPP model or run directory", target, MODELS)
