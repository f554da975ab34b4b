"""The identity of a data set."""

import hashlib
from collections.abc import Sequence

import numpy as np

from stppcheck.spec.contract import EventSequence


def fingerprint(sequences: Sequence[EventSequence]) -> str:
    """SHA-256 of the events themselves, so that the way a file is spelt does not matter."""
    digest = hashlib.sha256()
    for each in sequences:
        digest.update(len(each).to_bytes(8, "little"))
        digest.update(np.column_stack([each.times, each.locations]).astype("<f8").tobytes())
    return digest.hexdigest()
