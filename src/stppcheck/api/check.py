"""The conformance suite as a function."""

from typing import Any

from stppcheck.conformance.engine import run_suite
from stppcheck.conformance.results import Report
from stppcheck.conformance.subjects import load_subject
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError


def check(
    adapter: Any = None,
    data: Any = None,
    *,
    scorer: Any = None,
    seed: int = 0,
    effort: str = "standard",
    device: str | None = None,
    reading: Reading | None = None,
) -> Report:
    """What `pytest conformance` does, for an adapter or a scorer, named or given.

    `data` is a path or a list of sequences. The report is true if the subject passed, prints as
    the summary, and gives a requirement's result by its id.
    """
    if (adapter is None) == (scorer is None):
        raise InputError("say what to check: either an adapter or a scorer")
    return run_suite(load_subject(adapter, scorer, data, seed, device, reading), seed, effort)
