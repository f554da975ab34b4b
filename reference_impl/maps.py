"""Whether the training and test data give their places on one map.

The `conversion.json` beside a converted file names its projection, and a column of longitudes
shows degrees. Of any other data the map is not known.
"""

from pathlib import Path

import numpy as np

from stppcheck.reference_impl.data import Splits
from stppcheck.reference_impl.data.events import Events
from stppcheck.reference_impl.data.names import is_longitude
from stppcheck.reference_impl.own_files import json_object
from stppcheck.reference_impl.text import printable
from stppcheck.spec.errors import InputError

_DEGREES = "degrees"


def refuse_different_maps(splits: Splits) -> None:
    known = [(each, found) for each in splits.events.values() if (found := _map(each))]
    maps = {found for _, found in known}
    if len(maps) > 1:
        problem = "; ".join(f"{each.name} is in {found}" for each, found in known)
    elif maps == {_DEGREES} and np.ptp(np.hstack([x.locations[:, 0] for x, _ in known])) > 360:
        problem = "; ".join(
            f"{each.name} has longitudes from {x.min():g} to {x.max():g}"
            for each, x in ((each, each.locations[:, 0]) for each, _ in known)
        )
    else:
        return
    raise InputError(
        f"the training and test data are on different maps: {printable(problem)}. Take both from "
        "one run of `stppcheck convert CATALOGUE --split-at DATE --out DIR`, or convert each "
        "with the same --region and --project, which fix the map."
    )


def _map(events: Events) -> str | None:
    if not events.locations.size:
        return None
    if "x" in events.columns:
        return _DEGREES if is_longitude(events.columns["x"]) else None
    # Sequences that were loaded before keep their file's name too.
    path = Path(events.sources[0].name.rpartition(", line ")[0])
    about = json_object(path.resolve().parent / "conversion.json") if path.name else {}
    match about:
        case {"splits": dict(written)} if path.resolve().stem not in written:
            return None
        case {"projection": {"proj": str(definition)}}:
            return f"km ({definition})"
        case {"reading": {"columns": {"source": {"x": str(column)}}}} if is_longitude(column):
            return _DEGREES
    return None
