"""The identity of a data set, which does not depend on how its file is spelt."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stppcheck.spec.contract import EventSequence


def fingerprint(sequences: Sequence[EventSequence]) -> str:
    """SHA-256 of the times and places. Certificates and results hold it, so it never changes."""
    digest = hashlib.sha256()
    for each in sequences:
        digest.update(len(each).to_bytes(8, "little"))
        digest.update(np.column_stack([each.times, each.locations]).astype("<f8").tobytes())
    return digest.hexdigest()


def content(sequences: Sequence[EventSequence], origin: str | None = None) -> dict[str, Any]:
    """A digest for each part of the data: the events, the windows, the region and each mark."""
    windows = [each.window for each in sequences]
    regions = {id(each.source.region): each.source.region for each in sequences}
    names = sorted({name for each in sequences for name in each.marks})
    return {
        "events": fingerprint(sequences),
        "origin": origin,
        "windows": _sha256(windows) if any(windows) else None,
        "region": _sha256(sorted({*map(_sha256, regions.values())}))
        if any(regions.values())
        else None,
        "marks": {
            name: _sha256([each.marks[name].tolist() for each in sequences if name in each.marks])
            for name in names
        },
    }


def same_data(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Whether two records from `Splits.describe` are of the same events, windows and marks.

    A mark that only one of them read makes no difference. A record of format version 1 has no
    `content`: it read no mark or window, so its `sha256` says all.
    """
    a, b = one.get("content"), other.get("content")
    if a and b:
        shared = a["marks"].keys() & b["marks"].keys()
        return (
            (a["events"], a["windows"]) == (b["events"], b["windows"])
            and all(a[key] == b[key] for key in ("origin", "region") if a[key] and b[key])
            and all(a["marks"][name] == b["marks"][name] for name in shared)
        )
    old, new = (other, one) if a else (one, other)
    return old["sha256"] in (new["sha256"], (a or b or {}).get("events", new["sha256"]))


def _sha256(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=list).encode()).hexdigest()
