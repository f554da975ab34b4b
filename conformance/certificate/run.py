"""A certification run: `examine` works in the child process, and `collect` in its parent."""

import platform
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from stppcheck.adapters.identity import identify
from stppcheck.adapters.loader import load_preset
from stppcheck.adapters.local_files import Opened, watching
from stppcheck.conformance.certificate.process import Send
from stppcheck.conformance.certificate.record import (
    Record,
    adapter_requirements,
    capabilities,
    sealed,
    spec_sha256,
)
from stppcheck.conformance.results import Result
from stppcheck.reference_impl.data import Splits, read_splits
from stppcheck.reference_impl.maps import refuse_different_maps
from stppcheck.reference_impl.preset import Preset
from stppcheck.reference_impl.reading import Reading
from stppcheck.reference_impl.text import shareable, with_home, without_home
from stppcheck.spec import documents
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import AdapterError

_PATHS = ("adapter", "data", "train", "name")


@dataclass(frozen=True)
class Request:
    """What to certify. Either of `data` and `train` stands in for the other.

    `name` is the preset's name in results, where that is not `adapter`.
    """

    adapter: str
    data: str | None = None
    train: str | None = None
    seed: int = 0
    effort: str = "standard"
    device: str | None = None
    reading: Reading = field(default_factory=Reading)
    name: str | None = None

    @classmethod
    def recorded(cls, run: Mapping[str, Any]) -> "Request":
        paths = {key: with_home(run[key]) for key in _PATHS if run.get(key)}
        return cls(**{**run, **paths, "reading": Reading(**run["reading"])})

    def record(self) -> Record:
        """The paths stay whole, since a re-run needs them, but do not name the user's home."""
        run = asdict(self)
        return run | {key: without_home(run[key]) for key in _PATHS if run[key]}

    def splits(self) -> Splits:
        splits = read_splits({"data": self.data, "train": self.train}, self.reading)
        refuse_different_maps(splits)
        for note in splits.notes():
            print(note, file=sys.stderr)
        return splits


def examine(request: Request, send: Send) -> Preset:
    """Fits and checks the adapter, sending the facts about it and then each result."""
    splits = request.splits()
    with watching() as opened:
        preset = prepare(request, splits, opened)
    check(request, splits, preset, send)
    return preset


def prepare(
    request: Request,
    splits: Splits,
    opened: Opened,
    adapter: Any = None,
    scored: Sequence[EventSequence] = (),
) -> Preset:
    """The fitted preset with its origin. `adapter` is the request's, if that is open already."""
    data = splits.get("data", splits.get("train"))
    adapter = request.adapter if adapter is None else adapter
    preset = load_preset(adapter, splits.get("train", data), request.seed, request.device, scored)
    preset.data = data  # It keeps the space, and the numbering of labels, of its training data.
    preset.origin = replace(identify(preset, splits, opened), name=request.name or request.adapter)
    return preset


def check(request: Request, splits: Splits, preset: Preset, send: Send) -> bool:
    """Whether the preset passes."""
    from stppcheck.conformance.engine import run_suite
    from stppcheck.conformance.model import Model

    model = Model(preset)
    declared = ("nll_kind", "precision", "min_history", "domain", "defective")
    send(
        {
            "adapter": {
                **asdict(preset.origin),
                **{name: getattr(preset, name) for name in declared},
                "expensive": model.expensive,
                "space": preset.space.describe(),
                "capabilities": capabilities(model.has),
            },
            "data": next(map(splits.describe, splits), None),
        }
    )
    report = run_suite(preset, request.seed, request.effort, send)
    send(report.declarations)
    return report.passed


def collect(
    request: Request, messages: Iterator[Any], on_result: Callable[[Result], None] | None = None
) -> Record:
    """The record of what `examine` sent, also if its process failed on the way."""
    expected = adapter_requirements()
    subject: Record = {"adapter": None, "data": None}
    results: list[Result] = []
    error, declarations = None, {}
    try:
        subject = next(messages)
        for _ in expected:
            results.append(next(messages))
            if on_result:
                on_result(results[-1])
        declarations = next(messages)
    except AdapterError as failure:
        step = expected[min(len(results), len(expected) - 1)].id
        step = step if subject["adapter"] else "loading and fitting"
        error = f"{step}: {failure}"
    reason = {"reason": "the run stopped"}
    results += [Result(each.id, "blocked", details=reason) for each in expected[len(results) :]]
    return sealed(
        {
            **shareable({"error": error, **subject, "declarations": declarations}),
            "run": request.record(),
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "spec": {"version": documents.version(), "sha256": spec_sha256()},
            "versions": {
                "python": platform.python_version(),
                **{name: version(name) for name in ("stppcheck", "numpy", "scipy", "hypothesis")},
            },
            "requirements": [shareable(_entry(each)) for each in results],
        }
    )


def _entry(result: Result) -> Record:
    entry = {"id": result.id, "level": result.requirement.level, **asdict(result)}
    del entry["seconds"], entry["adapter_seconds"]
    return entry
