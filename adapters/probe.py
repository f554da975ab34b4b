"""A model's answers on a fixed probe of the data, in a few numbers for each of its methods."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from stppcheck.reference_impl.batches import spread
from stppcheck.reference_impl.preset import Preset
from stppcheck.reference_impl.seeds import global_streams_kept, seed_global_streams
from stppcheck.spec.contract import SIGNATURES, Contexts, EventSequence, Floats
from stppcheck.spec.documents import document
from stppcheck.spec.errors import AdapterError, InputError

Answers = dict[str, dict[str, Any]]
"""By method: its `values`, how far each may move (`within`), and whether they are `noisy`."""

_RULES = document("certificate.yaml")["probe"]
_POSITIVE = ("intensities", "compensators", "waits")


@global_streams_kept()
def answers(preset: Preset, data: Sequence[EventSequence], dated: bool = False) -> Answers:
    """A method that crashes gives no answer; the checks report that."""
    size = _RULES["expensive" if preset.expensive else "size"]
    try:
        [sequence] = preset.space.pack([max(data, key=len)[: preset.min_history + size["events"]]])
    except InputError:  # Training data that is only there for its waits need not suit the model.
        return {}
    if len(sequence) <= preset.min_history:
        return {}
    # Day zero depends on which other files are read, and the probe must not.
    start = sequence.times[0] if dated else 0.0
    sequence = replace(sequence, times=sequence.times - start, window=None)
    found = {}
    # Beside a likelihood, a slow sampler would add only time.
    is_slow = getattr(preset.adapter, "slow_sampler", False) and preset.has("log_prob")
    methods = [name for name, each in SIGNATURES.items() if not (is_slow and each.draws)]
    for method in list(filter(preset.has, methods))[: size["methods"]]:
        with suppress(AdapterError):
            calls = [_ask(preset, method, sequence, size) for _ in range(2)]
            if noisy := bool((np.ptp(calls, axis=0) > _RULES["within"][preset.precision]).any()):
                calls += [
                    _ask(preset, method, sequence, size) for _ in range(_RULES["repeats"] - 2)
                ]
            noise = _RULES["noise"] * np.std(calls, axis=0, ddof=1)
            within = _RULES["within"][preset.precision] + noise
            values = np.mean(calls, axis=0).tolist()
            found[method] = {"values": values, "within": within.tolist(), "noisy": noisy}
    return found


def agree(a: Mapping[str, Any], b: Mapping[str, Any]) -> bool:
    if a.keys() != b.keys():
        return False
    for method in a:
        rows = [each[method][key] for each in (a, b) for key in ("values", "within")]
        if len(set(map(len, rows))) > 1 or any(
            abs(x - y) > dx + dy for x, dx, y, dy in zip(*rows, strict=True)
        ):
            return False
    return True


def _ask(preset: Preset, method: str, sequence: EventSequence, size: Mapping[str, int]) -> Floats:
    """One call's results, each put on a scale without units and averaged in a few blocks."""
    signature, first = SIGNATURES[method], preset.min_history
    targets = len(sequence) - first
    if "sequences" in signature.arguments:
        last = np.unique(np.geomspace(1, targets, 4).round().astype(int)) + first - 2
    else:
        last = spread(targets, size["contexts"]) + first - 1
    contexts = Contexts([sequence], np.zeros_like(last), last)
    wait, point = contexts.targets()
    waits = np.column_stack([wait, np.full(len(last), np.diff(sequence.times).mean())])
    points = np.stack([point, contexts.events()[1]], axis=1)
    with global_streams_kept():
        seed_global_streams(0)
        arguments = preset.arguments(method, contexts, waits, points, np.random.default_rng(0))
        if method == "log_prob":
            results = [np.concatenate([each[first:] for each in preset.log_prob(*arguments)])]
        else:
            results = preset.call(method, *arguments)
    means = []
    for name, values in zip(signature.results, results, strict=True):
        with np.errstate(all="ignore"):
            if name in ("points", "locations"):
                seen = sequence.locations[:, : values.shape[-1]]
                values = (values - seen.mean(0)) / np.where(seen.std(0) > 0, seen.std(0), 1)
            scaled = np.arcsinh(np.log(values) if name in _POSITIVE else values).ravel()
        finite = np.nan_to_num(scaled, nan=0, posinf=100, neginf=-100)
        means += [each.mean() for each in np.array_split(finite, _RULES["blocks"]) if each.size]
    return np.array(means)
