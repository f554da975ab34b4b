"""What every sampler must do, whether or not the preset has a density."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import draws
from stppcheck.conformance.inputs.scales import INPUTS, ROUNDING
from stppcheck.conformance.judges.agreement import assert_unchanged
from stppcheck.conformance.model import Model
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
        for fault, bad in _impossible(trial.subject, method, made):
            if bad.any():
                first = tuple(np.argwhere(bad)[0])
                values = zip(dict(draws.columns(trial.subject, method)), made[first], strict=True)
                trial.fail(
                    {
                        method: f"{bad.sum():,} of {bad.size:,} draws {fault}",
                        "one of them": ", ".join(f"{name} {value:.7g}" for name, value in values),
                        "case": trial.shared(draws.panel).name(first[0]),
                    }
                )


def _impossible(model: Model, method: str, made: Floats) -> Iterator[tuple[str, Bools]]:
    points, waits = np.split(made, [made.shape[-1] - (method != "sample_space")], axis=-1)
    ended = np.asarray((waits == np.inf).any(axis=-1))
    shortest = -ROUNDING["steps_below_zero"] * model.scales.step
    yield "have a negative or NaN wait", ~np.asarray((waits >= shortest).all(axis=-1))
    if not model.preset.defective:
        yield "are +inf, but the preset is not defective: does it give up at a horizon?", ended
    yield "have a finite wait and no finite point", ~ended & ~np.isfinite(points).all(axis=-1)
    yield "have a wait of +inf and a point that is not NaN", ended & ~np.isnan(points).all(axis=-1)
    yield "go on after a wait of +inf", np.logical_or.accumulate(ended, axis=2) & ~ended
    yield (
        "lie outside the domain, or have a mark that is not declared",
        ~ended & ~model.allows(points),
    )


@requirement("draws-have-no-atoms")
def test_draws_do_not_pile_up(trial: Trial[Model]) -> None:
    clamped = "draws are clamped to a cap or a boundary: redraw them instead"
    other = (
        "draws of one call repeat each other, or are clamped, snapped to a grid or to float32 "
        "steps, or replaced by a fallback"
    )
    for method, made in every_draw(trial):
        for (name, is_continuous), column in zip(
            draws.columns(trial.subject, method), np.moveaxis(made, -1, 0), strict=True
        ):
            if not is_continuous:
                continue
            ordered = np.sort(column[np.isfinite(column)])
            clock_step = trial.subject.scales.step if name == "wait" else 0.0
            value, ties = _largest_pile(ordered, clock_step)
            if ties >= trial.requirement.parameters["ties"]:
                seen = f"{ties:,} of {len(ordered):,} draws have {name} = {value:.12g} exactly"
                # A cap is met after every history; a reused draw is another value after each.
                rows = (column == value).any(axis=(1, 2)).sum()
                cause = clamped if value in (ordered[0], ordered[-1]) and rows > 1 else other
                trial.fail({method: seen, "likely cause": cause})


def _largest_pile(ordered: Floats, clock_step: float) -> tuple[float, int]:
    """The most repeated value that outnumbers all others within reach of rounding, and its count.

    The reach is that of float32, which a sampler may use without saying so.
    """
    values, ties = np.unique(ordered, return_counts=True)
    values, ties = values[ties > 1], ties[ties > 1]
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
        names, is_continuous = zip(*draws.columns(model, method), strict=True)
        repeated = (first == second)[events].sum(axis=0) / max(events.sum(), 1) * is_continuous
        if repeated.max() > trial.requirement.parameters["repeated_share"]:
            name = names[repeated.argmax()]
            seen = f"the next call repeats the {name} of {repeated.max():.0%} of the draws"
            cause = "it seeds a generator with a constant, or does not advance `rng`"
            trial.fail({method: seen, "likely cause": cause})
