"""Runs an identity under Hypothesis: seeded, with no deadline or database, and shrinking."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from math import inf
from typing import Any, TypeVar

import hypothesis
import numpy as np
from hypothesis import strategies

from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.scales import INPUTS, STYLES
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Failure, Trial
from stppcheck.reference_impl.seeds import derive_seed
from stppcheck.spec.errors import AdapterError

T = TypeVar("T", bound=Hashable)
_SHRINKS = 30
# Events beyond min_history: more than the usual window of 20.
_MIDDLING = 24


def _below(count: int) -> strategies.SearchStrategy[int]:
    """A whole number from 0 to count − 1.

    It is made of booleans because Hypothesis mixes into its integers the constants of whatever
    modules are loaded, and then the same seed would not give the same verdict everywhere.
    """
    bits = (count - 1).bit_length()
    digits = strategies.tuples(*[strategies.booleans()] * bits)
    return digits.map(
        lambda each: sum(bit << k for k, bit in enumerate(each[::-1])) * count >> bits
    )


def _falsify(
    trial: Trial[Any],
    strategy: strategies.SearchStrategy[T],
    body: Callable[[T], None],
    cases: int,
) -> None:
    """Calls `body` on generated values, and raises what it raised on the smallest bad one.

    Outcomes are remembered, so that a subject that is not repeatable cannot upset the shrinker.
    """
    tried: set[T] = set()
    failures: dict[T, Exception] = {}
    limit, smallest = cases + round(_SHRINKS * min(trial.work, 1)), None

    @hypothesis.seed(derive_seed(trial.seed, trial.requirement.id))
    @hypothesis.settings(
        max_examples=cases,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        report_multiple_bugs=False,
    )
    @hypothesis.given(strategy)
    def search(value: T) -> None:
        nonlocal smallest
        if value not in tried and len(tried) < limit:
            tried.add(value)
            try:
                body(value)
            except (Failure, AdapterError) as failure:
                failures[value] = failure
        if value in failures:
            smallest = failures[value]
            raise _Falsified

    with suppress(_Falsified):
        search()
    if smallest is not None:
        raise smallest


class _Falsified(Exception):
    pass


def for_all_cases(
    trial: Trial[Model],
    body: Callable[[Case], None],
    own_range: bool = False,
    light: bool = False,
    short: bool = False,
) -> None:
    """Checks an identity on histories of every style, the short ones first, then of every length.

    With `own_range`, a rough preset gets its data's histories and waits alone.
    A `light` check takes one case from each band of lengths, and a `short` one no long ones.
    """
    model, scales = trial.subject, trial.subject.scales
    styles, waits = [model.style(each, own_range) for each in STYLES], model.wait_range(own_range)
    longest = model.preset.min_history + _MIDDLING if short or (light and model.expensive) else inf
    bands, passed = [each for each in _length_bands(model) if each.start <= longest], []

    def attempt(band: range, drawn: tuple[int, int]) -> None:
        length, rng = band[drawn[0]], trial.stream(trial.requirement.id, band, drawn[1])
        histories = [scales.history(length, style, rng) for style in styles]
        if model.expensive:
            histories = [histories[rng.integers(len(histories))]]
        columns = 8 if band in bands[:2] and not model.expensive else 4
        body(Case.around(histories, scales, rng, columns, waits))
        passed.append(length)

    cases = 1 if light else max(round(INPUTS["cases"] * trial.work / len(bands)), 1)
    for band in bands:
        try:
            drawn = strategies.tuples(_below(len(band)), _below(64))
            _falsify(trial, drawn, partial(attempt, band), cases)
        except Failure as failure:
            shorter = [each for each in passed if each < failure.length]
            if shorter and band not in bands[:2]:
                failure.details["only when"] = (
                    f"the history is long: those of up to {max(shorter)} events that were tried "
                    "pass. Is there a window, buffer or truncation?"
                )
            raise
    if trial.work >= 1 and not light:
        whole = scales.history(model.longest_history, "typical", trial.rng)
        prefixes = [whole[:length] for length in range(bands[0].start + 1, len(whole) + 1)]
        body(Case.around(prefixes, scales, trial.rng, 1, waits))
        for column in np.flatnonzero(model.space.classes).tolist():
            body(_of_every_category(trial, column, waits))


def _of_every_category(trial: Trial[Model], column: int, waits: tuple[float, float]) -> Case:
    """Each category as a history's last one, and as a candidate after itself and after another."""
    scales, classes = trial.subject.scales, np.arange(trial.subject.space.classes[column])
    history = scales.history(trial.subject.preset.min_history + 1, "typical", trial.rng)
    histories = [history.copy() for _ in classes]
    for each, category in zip(histories, classes, strict=True):
        each.locations[-1, column] = category
    case = Case.around(histories, scales, trial.rng, 2, waits)
    case.points[..., column] = np.column_stack([classes, trial.rng.permutation(classes)])
    return case


def _length_bands(model: Model) -> list[range]:
    least, most = model.preset.min_history, model.longest_history
    edges = {least, least + 3, least + _MIDDLING, max(most - 56, least), most - 8, most + 1}
    bands = [range(start, stop) for start, stop in pairwise(sorted(edges))]
    return [bands[0], bands[2], bands[-1]] if model.expensive else bands
