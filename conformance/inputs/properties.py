"""Tries an identity on seeded cases of every style and length, and shrinks the first that fails."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise, product
from math import inf

import numpy as np

from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.scales import INPUTS, STYLES
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Failure, Trial
from stppcheck.reference_impl.law.estimate import Unsettled
from stppcheck.spec.errors import AdapterError

_BANDS = INPUTS["length_bands"]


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
    passed: list[int] = []
    for case in _cases(trial, own_range, light, short):
        try:
            body(case)
        except Failure as failure:
            _shrink(trial, body, case, failure, trial.subject.wait_range(own_range), passed)
            raise
        passed.append(int(case.contexts.last.max()) + 1)


def _cases(trial: Trial[Model], own_range: bool, light: bool, short: bool) -> Iterator[Case]:
    model, scales, least = trial.subject, trial.subject.scales, trial.subject.preset.min_history
    styles, waits = [model.style(each, own_range) for each in STYLES], model.wait_range(own_range)
    longest = least + _BANDS["above_least"][-1] if short or (light and model.expensive) else inf
    bands = [each for each in _length_bands(model) if each.start <= longest]
    count = 1 if light else max(round(INPUTS["cases"] * trial.work / len(bands)), 1)
    for band in bands:
        columns = 8 if band in bands[:2] and not model.expensive else 4
        for k in range(count):
            rng = trial.stream(trial.requirement.id, band, k)
            length = int(rng.choice(band)) if k else band.start
            histories = [scales.history(length, style, rng) for style in styles]
            if model.expensive:
                histories = [histories[rng.integers(len(histories))]]
            yield Case.around(histories, scales, rng, columns, waits)
    if trial.work >= 1 and not light:
        whole = scales.history(model.longest_history, "typical", trial.rng)
        prefixes = [whole[:length] for length in range(least + 1, len(whole) + 1)]
        yield Case.around(prefixes, scales, trial.rng, 1, waits)
        for column in np.flatnonzero(model.space.classes).tolist():
            yield _of_every_category(trial, column, waits)


def _shrink(
    trial: Trial[Model],
    body: Callable[[Case], None],
    case: Case,
    failure: Failure,
    waits: tuple[float, float],
    passed: list[int],
) -> None:
    """Gives the failure the lines of its smallest case. Its cause is still sought in the whole.

    `passed` holds the lengths of the histories that have passed.
    """
    # Hypothesis is slow to import, and a model that passes never needs it.
    from stppcheck.conformance.inputs.shrinking import smallest

    model, least = trial.subject, trial.subject.preset.min_history
    budget = max(round(INPUTS["shrinks"] * min(trial.work, 1)), INPUTS["fewest_shrinks"])
    # Outcomes are remembered, so that a model that is not repeatable cannot upset the shrinker.
    tried: dict[Hashable, tuple[Failure, float | None, float | None] | None] = {}
    shown = failure, trial.residual, trial.tolerance

    def fails(other: Case) -> bool:
        if other.key not in tried and len(tried) < budget:
            tried[other.key] = None
            with suppress(AdapterError, Unsettled):
                try:
                    body(other)
                    passed.append(int(other.contexts.last[0]) + 1)
                except Failure as again:
                    if _is_alike(again, failure):
                        tried[other.key] = again, trial.residual, trial.tolerance
        return tried.get(other.key) is not None

    with suppress(Exception):  # Shrinking that breaks down must not undo the verdict.
        for one in islice(filter(fails, islice(_rows_alone(case, failure), budget // 2)), 1):
            shown = tried[smallest(one, fails, model.scales, least, waits).key] or shown
    small, trial.residual, trial.tolerance = shown
    failure.details = small.details
    shorter = [each for each in passed if small.length / 4 < each < small.length]
    if shorter and small.length > least + _BANDS["above_least"][-1] // 2:
        failure.details["only when"] = (
            f"the history is long: those of up to {max(shorter)} events that were tried pass. "
            "Is there a window, buffer or truncation?"
        )


def _rows_alone(case: Case, failure: Failure) -> Iterator[Case]:
    """Each row that may be the failing one, again and again with other random additions."""
    rows = np.flatnonzero(case.contexts.last + 1 == failure.length).tolist()
    for shift, row in product(range(INPUTS["shrinks"]), rows):
        yield replace(case.rows([row]), variant=case.variant + shift)


def _is_alike(a: Failure, b: Failure) -> bool:
    """Whether the same routes or the same method are at fault."""
    return list(a.details) == list(b.details) and all(
        a.details.get(label) == b.details.get(label) for label in ("forecast", "likely cause")
    )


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
    edges = {least + each for each in _BANDS["above_least"]}
    edges |= {max(most - each, least) for each in _BANDS["below_most"]} | {most + 1}
    bands = [range(start, stop) for start, stop in pairwise(sorted(edges))]
    return [bands[0], bands[2], bands[-1]] if model.expensive else bands
