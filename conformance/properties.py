"""Runs an identity under Hypothesis: seeded, with no deadline or database, and shrinking."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import hypothesis
from hypothesis import strategies

from stppcheck.conformance.cases import Case
from stppcheck.conformance.model import Model
from stppcheck.conformance.scales import INPUTS, STYLES
from stppcheck.conformance.trial import Failure, Trial
from stppcheck.reference_impl.seeds import derive_seed
from stppcheck.spec.errors import AdapterError

T = TypeVar("T", bound=Hashable)
_SHRINKS = 30


def below(count: int) -> strategies.SearchStrategy[int]:
    """A whole number from 0 to count − 1.

    It is made of booleans because Hypothesis mixes into its integers the constants of whatever
    modules are loaded, and then the same seed would not give the same verdict everywhere.
    """
    bits = (count - 1).bit_length()
    digits = strategies.tuples(*[strategies.booleans()] * bits)
    return digits.map(
        lambda each: sum(bit << k for k, bit in enumerate(each[::-1])) * count >> bits
    )


def falsify(
    trial: Trial[Any],
    strategy: strategies.SearchStrategy[T],
    body: Callable[[T], None],
    cases: int,
) -> None:
    """Calls `body` on generated values, and raises what it raised on the smallest bad one.

    Outcomes are remembered, so that a subject that is not repeatable cannot upset the shrinker.
    """
    outcomes: dict[T, Exception | None] = {}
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
        if value not in outcomes and len(outcomes) < limit:
            outcomes[value] = None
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
    trial: Trial[Model], body: Callable[[Case], None], own_range: bool = False, light: bool = False
) -> None:
    """Checks an identity on histories of every length and style, the short ones first.

    With `own_range`, a numerical_quadrature preset gets its data's histories and waits alone.
    A `light` check takes a third of the cases.
    """
    model, scales = trial.subject, trial.subject.scales
    styles: Sequence[str] = STYLES
    waits = None
    if own_range and model.preset.nll_kind == "numerical_quadrature":
        styles, waits = ["typical"] * len(STYLES), model.data_waits
    passed = [0]

    def attempt(band: range, drawn: tuple[int, int]) -> None:
        length, rng = band[drawn[0]], trial.stream(trial.requirement.id, band, drawn[1])
        histories = [scales.history(length, style, rng) for style in styles]
        columns = 8
        if model.expensive:
            histories, columns = [histories[rng.integers(len(histories))]], 4
        body(Case.around(histories, scales, rng, columns, waits))
        passed.append(length)

    bands = _length_bands(model)
    for band in bands:
        drawn = strategies.tuples(below(len(band)), below(64))
        cases = max(round(INPUTS["cases"] * trial.work / len(bands) / (3 if light else 1)), 1)
        try:
            falsify(trial, drawn, partial(attempt, band), cases)
        except Failure as failure:
            if band is not bands[0] and failure.length:
                shorter = max(each for each in passed if each < failure.length)
                failure.details["only when"] = (
                    f"the history is long: those of up to {shorter} events that were tried pass. "
                    "Is there a window, buffer or truncation?"
                )
            raise


def _length_bands(model: Model) -> list[range]:
    least, most = model.preset.min_history, model.longest_history
    edges = {least, least + 3, least + 24, max(most - 56, least), most - 8, most + 1}
    return [range(start, stop) for start, stop in pairwise(sorted(edges))]
