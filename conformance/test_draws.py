"""What every sampler must do, whether or not the preset has a density."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.models import draws
from stppcheck.conformance.models.agreement import assert_unchanged
from stppcheck.conformance.models.draws import COLUMNS
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.scales import INPUTS
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Bools, Floats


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
        if box := trial.subject.rounded_box(inward=False):
            faults["lie outside the domain"] = ((places < box[0]) | (places > box[1])).any(axis=-1)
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
    model = trial.subject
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
