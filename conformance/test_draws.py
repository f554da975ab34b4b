"""What every sampler must do, whether or not the preset has a density."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from stppcheck.conformance import draws, statistics
from stppcheck.conformance.agreement import assert_unchanged
from stppcheck.conformance.draws import COLUMNS
from stppcheck.conformance.engine import requirement
from stppcheck.conformance.model import Model
from stppcheck.conformance.scales import INPUTS
from stppcheck.conformance.statistics import Evidence, independent, same_law, strongest
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Bools, Contexts, Floats


def every_draw(trial: Trial[Model]) -> Iterator[tuple[str, Floats]]:
    """Each sampler's shared draws, as (R, n, H, C)."""
    for method in draws.samplers(trial.subject):
        yield method, draws.sample(trial, method)[:, :, None]
        if method == "rollout":
            yield method, trial.shared(draws.paths)


@requirement("draws-are-valid")
def test_draws_are_possible_events(trial: Trial[Model]) -> None:
    preset = trial.subject.preset
    for method, made in every_draw(trial):
        places, waits = (
            made[..., :2],
            made[..., 2] if made.shape[-1] > 2 else np.ones(made.shape[:-1]),
        )
        ended = waits == np.inf
        faults: dict[str, Bools] = {
            "have a wait that is negative or NaN": ~(waits >= -2 * trial.subject.scales.step),
            "are +inf, but the preset is not declared defective: does it give up at a horizon?": ended
            & (not preset.defective),
            "have a finite wait and no finite place": ~ended & ~np.isfinite(places).all(axis=-1),
            "have a wait of +inf and a place that is not NaN": ended
            & ~np.isnan(places).all(axis=-1),
            "go on after a wait of +inf": np.logical_or.accumulate(ended, axis=2) & ~ended,
        }
        if preset.domain:
            low, high = np.transpose(preset.domain)
            rounding = 4 * np.finfo(preset.precision).eps * np.maximum(abs(low), abs(high))
            faults["lie outside the domain"] = (
                (places < low - rounding) | (places > high + rounding)
            ).any(axis=-1)
        for fault, bad in faults.items():
            if bad.any():
                first = tuple(np.argwhere(bad)[0])
                example = ", ".join(
                    f"{name} {value:.7g}" for name, value in zip(COLUMNS, made[first], strict=False)
                )
                case = trial.shared(draws.panel).name(first[0])
                trial.fail(
                    {
                        method: f"{bad.sum():,} of {bad.size:,} draws {fault}",
                        "one of them": example,
                        "case": case,
                    }
                )


@requirement("draws-have-no-atoms")
def test_draws_do_not_pile_up(trial: Trial[Model]) -> None:
    scales = trial.subject.scales
    for method, made in every_draw(trial):
        for name, column in zip(COLUMNS, np.moveaxis(made, -1, 0), strict=False):
            ordered = np.sort(column[np.isfinite(column)])
            values, ties = np.unique(ordered, return_counts=True)
            if not len(values):
                continue
            # Even an undeclared float32 sampler, or a wait read off the clock, may tie this closely.
            size = np.maximum(np.abs(values), np.median(np.abs(ordered)))
            reach = INPUTS["clock_steps"] * (
                np.finfo(np.float32).eps * size + scales.step * (name == "wait")
            )
            around = np.searchsorted(ordered, values + reach, "right") - np.searchsorted(
                ordered, values - reach
            )
            piled = np.where(2 * ties > around, ties, 0)
            k = int(np.argmax(piled))
            if piled[k] >= trial.requirement.parameters["ties"]:
                at_end = k in (0, len(values) - 1)
                trial.fail(
                    {
                        method: f"{ties[k]:,} of {len(ordered):,} draws have {name} = {values[k]:.12g} exactly",
                        "likely cause": "draws are clamped to a cap or a boundary: redraw them instead"
                        if at_end
                        else "draws are reused, snapped to a grid or to the clock's float32 steps, or replaced by a fallback value",
                    }
                )


@requirement("draws-follow-the-rng")
def test_the_rng_alone_decides_the_draws(trial: Trial[Model]) -> None:
    model, panel = trial.subject, trial.shared(draws.panel)
    for method, forecast in model.forecasts(densities=False).items():
        both = dict.fromkeys(
            ("first call", "with the same rng again"), partial(forecast, model.preset)
        )
        cause = "it draws from a global or a stored generator: seed that from `rng` in every call"
        assert_unchanged(trial, model.small_case, method, both, cause, rounding=False)
        first, second = np.moveaxis(trial.shared(draws.calls, method)[:, :2], 1, 0)
        for name, same in zip(COLUMNS, np.moveaxis(first == second, -1, 0), strict=False):
            if (same & np.isfinite(first[..., 0])).sum() > 0.2 * np.isfinite(first[..., 0]).sum():
                cause = "it seeds a generator with a constant, or does not advance `rng`"
                trial.fail(
                    {
                        method: f"the next call repeats the {name} of {same.mean():.0%} of the draws",
                        "likely cause": cause,
                    }
                )


@requirement("draws-are-independent")
def test_draws_are_independent(trial: Trial[Model]) -> None:
    model, panel, tests = trial.subject, trial.shared(draws.panel), {}
    rows = trial.budget("rows", 16) // 2 * 2
    for method in draws.samplers(model):
        calls = np.moveaxis(trial.shared(draws.calls, method), -1, 0)
        copies = draws.draw(model, method, panel.take([0] * rows), 4, trial.rng, horizon=2)[
            :, :, -1
        ]
        tests[method] = strongest(
            evidence.about(f"{name} of {which}")
            for name, large, small in zip(COLUMNS, calls, np.moveaxis(copies, -1, 0), strict=False)
            for which, evidence in _dependences(large, small)
        )
    trial.detectable = (
        f"a correlation of {1.9 * statistics.detectable_shift(trial.alpha / 100, rows):.2f}"
    )
    cause = "random numbers are shared, stratified, sorted or chained between draws"
    statistics.judge(trial, tests, dict.fromkeys(tests, cause))


def _dependences(calls: Floats, copies: Floats) -> Iterator[tuple[str, Evidence]]:
    """`calls` is (R, calls, n); `copies` (rows, 4) are draws for one context in many rows."""
    for k in (1, 2, 3):
        yield f"draws 0 and {k} of one context", independent(copies[:, 0], copies[:, k])
    yield "neighbouring rows", independent(copies[::2].ravel(), copies[1::2].ravel())
    yield "two contexts in one call", independent(calls[0].ravel(), calls[1].ravel())
    for own in calls[[0, -1]]:
        yield "successive draws", independent(own[:, ::2].ravel(), own[:, 1::2].ravel())
        early, late = np.hsplit(own, 2)
        yield "early and late draws of a call", same_law(early.ravel(), late.ravel())
        yield (
            "different calls",
            strongest(same_law(own[k], own[k + 1]) for k in range(min(len(own) - 1, 3))),
        )
        repeats = np.isin(np.append(late[0], late[1]), early[0][np.isfinite(early[0])])
        within = np.arange(len(repeats)) < len(late[0])
        seen = f"{repeats[within].sum()} values recur within a call, {repeats[~within].sum()} between calls"
        yield "one call", Evidence(statistics.associated(repeats, within), seen)


@requirement("draws-ignore-the-batch")
def test_draws_have_one_law_alone_and_in_a_batch(trial: Trial[Model]) -> None:
    model, panel, n, tests = trial.subject, trial.shared(draws.panel), trial.budget("draws", 16), {}
    for method in draws.samplers(model):
        together, found = draws.sample(trial, method), []
        for row, history in enumerate(panel.contexts):
            one = replace(panel.take([row]), contexts=Contexts.of([history]))
            others = {"alone": draws.draw(model, method, one, n, trial.rng)[0, :, 0]}
            if row == 0:
                others["one at a time"] = draws.draw(
                    model, method, one.take([0] * n), 1, trial.rng
                )[:, 0, 0]
            found += [
                same_law(column, reference).about(
                    f"{name} {how} against in a batch, after {panel.name(row)}"
                )
                for how, made in others.items()
                for name, column, reference in zip(COLUMNS, made.T, together[row].T, strict=False)
            ]
        tests[method] = strongest(found)
    trial.detectable = f"a shift of {1.3 * statistics.detectable_shift(trial.alpha / 500, n):.2f} standard deviations"
    cause = "the sampler mixes up rows, reads padding or later events, or depends on n"
    statistics.judge(trial, tests, dict.fromkeys(tests, cause))
