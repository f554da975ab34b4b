"""A certification run: `examine` works in the child process, and `collect` in its parent."""

import platform
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.certificate.process import Send
from stppcheck.conformance.certificate.record import (
    Record,
    adapter_requirements,
    capabilities,
    sealed,
    spec_sha256,
)
from stppcheck.conformance.results import Report, Result
from stppcheck.reference_impl.data import Splits, fingerprint, read_splits
from stppcheck.reference_impl.preset import Preset
from stppcheck.reference_impl.reading import Reading
from stppcheck.reference_impl.text import shareable, with_home, without_home
from stppcheck.spec import documents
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
        for note in splits.notes():
            print(note, file=sys.stderr)
        return splits


def examine(request: Request, send: Send, adapter: Any = None) -> tuple[Preset, Report]:
    """Fits and checks the adapter, sending the facts about it and then each result.

    `adapter` is the one that the request names, if that is open already.
    """
    from stppcheck.conformance.engine import run_suite
    from stppcheck.conformance.models.model import Model

    splits = request.splits()
    data = splits.get("data", splits.get("train"))
    adapter = request.adapter if adapter is None else adapter
    fitted = load_preset(adapter, splits.get("train", data), request.seed, request.device)
    origin = replace(fitted.origin, name=request.name or request.adapter)
    preset = Preset(fitted.adapter, data, origin)
    model = Model(preset)
    declared = ("nll_kind", "precision", "min_history", "domain", "defective")
    send(
        {
            "adapter": {
                **asdict(preset.origin),
                **{name: getattr(preset, name) for name in declared},
                "expensive": model.expensive,
                "capabilities": capabilities(model.has),
            },
            "data": None
            if data is None
            else {
                "sha256": fingerprint(data),
                "n_sequences": len(data),
                "n_events": sum(map(len, data)),
            },
        }
    )
    return preset, run_suite(preset, request.seed, request.effort, send)


def collect(
    request: Request, messages: Iterator[Any], on_result: Callable[[Result], None] | None = None
) -> Record:
    """The record of what `examine` sent, also if its process failed on the way."""
    expected = adapter_requirements()
    subject: Record = {"adapter": None, "data": None}
    results: list[Result] = []
    error = None
    try:
        subject = next(messages)
        for _ in expected:
            results.append(next(messages))
            if on_result:
                on_result(results[-1])
    except AdapterError as failure:
        step = expected[len(results)].id if subject["adapter"] else "loading and fitting"
        error = f"{step}: {failure}"
    reason = {"reason": "the run stopped"}
    results += [Result(each.id, "blocked", details=reason) for each in expected[len(results) :]]
    return sealed(
        {
            **shareable({"error": error, **subject}),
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
    del entry["seconds"]
    return entry
