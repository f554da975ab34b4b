"""A draw depends on its own context, and on no other draw or row."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import draws
from stppcheck.conformance.judges import statistics
from stppcheck.conformance.judges.statistics import Evidence, independent, same_law, strongest
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Contexts, Floats

# Each draw is set against this many of the shared ones.
_REFERENCES = 4


@requirement("draws-are-independent")
def test_draws_are_independent(trial: Trial[Model]) -> None:
    model, panel, tests = trial.subject, trial.shared(draws.panel), {}
    rows, most = trial.budget("rows", 16) // 2 * 2, 0
    for method in draws.samplers(model):
        calls = np.moveaxis(trial.shared(draws.calls, method), -1, 0)
        second_steps = draws.draw(model, method, panel.take([0] * rows), 4, trial.rng, horizon=2)
        copies = np.moveaxis(second_steps[:, :, -1], -1, 0)
        each = [
            evidence.about(f"{name} of {which}")
            for name, large, small in zip(
                dict(draws.columns(model, method)), calls, copies, strict=True
            )
            for which, evidence in (*_within_calls(large), *_within_rows(small))
        ]
        tests[method], most = strongest(each), max(most, len(each))
    smallest = statistics.detectable_correlation(trial.alpha / len(tests) / most, rows)
    trial.detectable = f"a correlation of {smallest:.2f}"
    cause = "random numbers are shared, stratified, sorted or chained between draws"
    statistics.judge(trial, tests, dict.fromkeys(tests, cause))


def _within_rows(copies: Floats) -> Iterator[tuple[str, Evidence]]:
    """`copies` (rows, 4) are draws for one context, given in many rows."""
    for k in (1, 2, 3):
        yield f"draws 0 and {k} of one context", independent(copies[:, 0], copies[:, k])
    yield "neighbouring rows", independent(copies[::2].ravel(), copies[1::2].ravel())


def _within_calls(calls: Floats) -> Iterator[tuple[str, Evidence]]:
    """`calls` (R, calls, n) are draws for different contexts."""
    yield "two contexts in one call", independent(calls[0].ravel(), calls[1].ravel())
    pairs = [pair for own in calls for pair in zip(own[::2], own[1::2], strict=False)]
    yield "whole calls", statistics.vary_by_chance(pairs)
    for own in calls[[0, -1]]:
        early, late = np.hsplit(own, 2)
        yield "successive draws", independent(own[:, ::2].ravel(), own[:, 1::2].ravel())
        count = len(own) // 2 * 2
        yield "successive calls", independent(own[:count:2].ravel(), own[1:count:2].ravel())
        yield "early and late draws of a call", same_law(early.ravel(), late.ravel())
        recurs = np.isin(np.append(late[0], late[1]), early[0][np.isfinite(early[0])])
        within = np.arange(len(recurs)) < len(late[0])
        seen = f"{recurs[within].sum()} values recur within it, {recurs[~within].sum()} in the next"
        yield "one call", Evidence(statistics.associated(recurs, within), seen)


@requirement("draws-ignore-the-batch")
def test_draws_have_one_law_alone_and_in_a_batch(trial: Trial[Model]) -> None:
    panel, tests, most = trial.shared(draws.panel), {}, 0
    for method in draws.samplers(trial.subject):
        usual = draws.sample(trial, method)
        each = [
            same_law(column, reference[: _REFERENCES * len(column)]).about(
                f"{name} {how} against in a small batch, after {panel.name(row)}"
            )
            for how, row, made in _in_other_batches(trial, method)
            for name, column, reference in zip(
                dict(draws.columns(trial.subject, method)), made.T, usual[row].T, strict=True
            )
        ]
        tests[method], most = strongest(each), max(most, len(each))
    n = trial.budget("draws", 16)
    smallest = statistics.detectable_difference(trial.alpha / len(tests) / most, n, _REFERENCES * n)
    trial.detectable = f"a shift of {smallest:.2f} standard deviations"
    cause = "the sampler mixes up rows, reads padding or later events, or depends on n"
    statistics.judge(trial, tests, dict.fromkeys(tests, cause))


def _in_other_batches(trial: Trial[Model], method: str) -> Iterator[tuple[str, int, Floats]]:
    """How they were asked for, the panel's row, and the draws (n, C)."""
    model, panel, n = trial.subject, trial.shared(draws.panel), trial.budget("draws", 16)
    for row, history in enumerate(panel.contexts):
        alone = replace(panel.take([row]), contexts=Contexts.of([history]))
        yield "alone", row, draws.draw(model, method, alone, n, trial.rng)[0, :, 0]
    yield "one at a time", 0, trial.shared(draws.singles, method)
    if draws.work(trial) >= 1:
        rows = np.arange(int(trial.requirement.parameters["rows"])) % len(panel.tau)
        made = draws.draw(model, method, panel.take(rows), n // 12, trial.rng)[:, :, 0]
        for position, each in enumerate(made):
            yield f"in row {position} of {len(rows)}", int(rows[position]), each
