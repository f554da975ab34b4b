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
    for method, made in every_draw(trial):
        for fault, bad in _impossible(trial.subject, made):
            if bad.any():
                first = tuple(np.argwhere(bad)[0])
                values = zip(COLUMNS, made[first], strict=False)
                trial.fail(
                    {
                        method: f"{bad.sum():,} of {bad.size:,} draws {fault}",
                        "one of them": ", ".join(f"{name} {value:.7g}" for name, value in values),
                        "case": trial.shared(draws.panel).name(first[0]),
                    }
                )


def _impossible(model: Model, made: Floats) -> Iterator[tuple[str, Bools]]:
    places, waits = made[..., :2], made[..., 2:]
    ended = np.asarray((waits == np.inf).any(axis=-1))
    yield "have a negative or NaN wait", ~np.asarray((waits >= -2 * model.scales.step).all(axis=-1))
    if not model.preset.defective:
        yield "are +inf, but the preset is not defective: does it give up at a horizon?", ended
    yield "have a finite wait and no finite place", ~ended & ~np.isfinite(places).all(axis=-1)
    yield "have a wait of +inf and a place that is not NaN", ended & ~np.isnan(places).all(axis=-1)
    yield "go on after a wait of +inf", np.logical_or.accumulate(ended, axis=2) & ~ended
    if box := model.rounded_box(inward=False):
        yield (
            "lie outside the domain",
            np.asarray(((places < box[0]) | (places > box[1])).any(axis=-1)),
        )


@requirement("draws-have-no-atoms")
def test_draws_do_not_pile_up(trial: Trial[Model]) -> None:
    clamped = "draws are clamped to a cap or a boundary: redraw them instead"
    other = "draws are reused, snapped to a grid or to float32 steps, or replaced by a fallback"
    for method, made in every_draw(trial):
        for name, column in zip(COLUMNS, np.moveaxis(made, -1, 0), strict=False):
            ordered = np.sort(column[np.isfinite(column)])
            clock_step = trial.subject.scales.step if name == "wait" else 0.0
            value, ties = _largest_pile(ordered, clock_step)
            if ties >= trial.requirement.parameters["ties"]:
                seen = f"{ties:,} of {len(ordered):,} draws have {name} = {value:.12g} exactly"
                cause = clamped if value in (ordered[0], ordered[-1]) else other
                trial.fail({method: seen, "likely cause": cause})


def _largest_pile(ordered: Floats, clock_step: float) -> tuple[float, int]:
    """The most repeated value that outnumbers all others within reach of rounding, and its count.

    The reach is that of float32, which a sampler may use without saying so.
    """
    values, ties = np.unique(ordered, return_counts=True)
    if not len(values):
        return np.nan, 0
    size = np.maximum(np.abs(values), np.median(np.abs(ordered)))
    reach = INPUTS["clock_steps"] * (np.finfo(np.float32).eps * size + clock_step)
    start, end = ordered.searchsorted(values - reach), ordered.searchsorted(values + reach, "right")
    piles = np.where(2 * ties > end - start, ties, 0)
    return float(values[piles.argmax()]), int(piles.max())


@requirement("draws-follow-the-rng")
def test_the_rng_alone_decides_the_draws(trial: Trial[Model]) -> None:
    model = trial.subject
    for method, forecast in model.forecasts(densities=False).items():
        both = dict.fromkeys(("first call", "with the same rng"), partial(forecast, model.preset))
        cause = "it draws from a global or a stored generator: seed that from `rng` in every call"
        assert_unchanged(trial, model.small_case, method, both, cause, rounding=False)

        first, second = np.moveaxis(trial.shared(draws.calls, method)[:, :2], 1, 0)
        events = np.isfinite(first).all(axis=-1)
        repeated = (first == second)[events].sum(axis=0) / max(events.sum(), 1)
        if repeated.max() > trial.requirement.parameters["repeated_share"]:
            name = COLUMNS[repeated.argmax()]
            seen = f"the next call repeats the {name} of {repeated.max():.0%} of the draws"
            cause = "it seeds a generator with a constant, or does not advance `rng`"
            trial.fail({method: seen, "likely cause": cause})
