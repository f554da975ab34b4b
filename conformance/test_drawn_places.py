"""Drawn places follow the preset's own law, given their wait."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stppcheck.conformance import draws, ranks, routes, statistics
from stppcheck.conformance.agreement import assert_agree
from stppcheck.conformance.cases import Case
from stppcheck.conformance.engine import requirement
from stppcheck.conformance.model import Model
from stppcheck.conformance.properties import for_all_cases
from stppcheck.conformance.routes import Estimate
from stppcheck.conformance.statistics import Evidence, strongest
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Contexts, EventSequence, Floats

Pits = dict[str, Floats]


@requirement("places-follow-the-density")
def test_drawn_places_follow_the_density_given_the_wait(trial: Trial[Model]) -> None:
    model, panel = trial.subject, trial.shared(draws.panel)
    method, groups, short, long = draws.next_method(model), {}, [], []
    for row, (history, made) in enumerate(
        zip(panel.contexts, draws.sample(trial, method), strict=True)
    ):
        events = made[np.isfinite(made).all(axis=1) & (made[:, -1] > model.scales.step)]
        pilot, events = draws.split_pilot(events)
        events = events[: _count(trial, history)]
        if len(events):
            groups[f"after {panel.name(row)}"] = pits = _given_their_waits(
                trial, history, pilot, events
            )
            early, late = np.quantile(pilot[:, -1], [0.3, 0.7])
            short.append({key: each[events[:, -1] < early] for key, each in pits.items()})
            long.append({key: each[events[:, -1] > late] for key, each in pits.items()})
    by_wait = {"after short waits": _pooled(short), "after long waits": _pooled(long)}
    cause = "places have the wrong spread, centre or mixture weights, or are drawn for another wait"
    _judge(trial, method, groups, by_wait, cause)


def _given_their_waits(
    trial: Trial[Model], history: EventSequence, pilot: Floats, events: Floats
) -> Pits:
    model, rng, tau = trial.subject, trial.rng, events[:, -1]
    contexts = Contexts.of([history]).take(np.zeros(len(events), dtype=np.int64))
    if not model.has("place_law"):
        rivals, _ = model.preset.sample_space(contexts, tau, _rivals(trial), rng)
        members = np.hstack([events[:, None, :-1], rivals])
        keys = ranks.place_keys(members, history.locations[-1], model.scales.spread)
        return {
            name: ranks.weighted_rank(each, np.ones_like(each), rng) for name, each in keys.items()
        }
    proposal = ranks.Proposal(
        model, history, np.quantile(pilot[:, -1], [0.15, 0.5, 0.85]), pilot[:, :-1], rng
    )
    return ranks.place_pits(
        model,
        history,
        events[:, :-1],
        proposal,
        lambda points: routes.log_place_weight(model, contexts, tau, points),
        _rivals(trial),
        rng,
    )


@requirement("conditional-places-follow-the-density")
def test_sample_space_follows_the_density(trial: Trial[Model]) -> None:
    model, panel, groups = trial.subject, trial.shared(draws.panel), {}

    def pits(history: EventSequence, tau: Floats, made: Floats) -> Pits:
        def log_weight(points: Floats) -> Floats:
            in_one_row = points.reshape(1, -1, points.shape[-1])
            return routes.log_place_weight(model, Contexts.of([history]), tau, in_one_row).reshape(
                points.shape[:2]
            )

        pilot, places = draws.split_pilot(made[np.isfinite(made).all(axis=1)])
        proposal = ranks.Proposal(model, history, tau, pilot, trial.rng)
        count = None if model.has("place_density") else _count(trial, history)
        return ranks.place_pits(
            model, history, places[:count], proposal, log_weight, _rivals(trial), trial.rng
        )

    for row, (history, made) in enumerate(
        zip(panel.contexts, draws.sample(trial, "sample_space"), strict=True)
    ):
        if np.isfinite(made).all(axis=1).mean() > 0.5:
            groups[f"at wait {panel.tau[row]:.4g} after {panel.name(row)}"] = pits(
                history, panel.tau[[row]], made
            )
    cause = "places have the wrong spread, centre or mixture weights, or ignore the given wait"
    _judge(trial, "sample_space", groups, {}, cause)


def _count(trial: Trial[Model], history: EventSequence) -> int:
    """How many draws to rank. Each costs a row, or with log_prob alone several whole sequences."""
    share = 1.0 if trial.subject.has("place_density") else 0.4
    return max(round(trial.budget("draws") * share * draws.affordable(history)), 32)


def _rivals(trial: Trial[Model]) -> int:
    return int(
        trial.requirement.parameters[
            "rivals" if trial.subject.has("place_density") else "log_prob_rivals"
        ]
    )


def _pooled(groups: Sequence[Pits]) -> Pits:
    return {
        key: np.concatenate([each[key] for each in groups]) for key in (groups[0] if groups else ())
    }


def _judge(
    trial: Trial[Model], method: str, groups: dict[str, Pits], subsets: dict[str, Pits], cause: str
) -> None:
    """A third of the false-alarm rate each: all draws by density, by other keys, and each part."""
    tolerance = trial.subject.tolerance(trial.requirement.tolerance).absolute

    def test(key: str, u: Floats) -> Evidence:
        # Weights that are off by the tolerance move the odds of a rank by as much.
        room = tolerance * (u * (1 - u) + 0.01)
        return statistics.uniform((u - room).clip(0), (u + room).clip(max=1)).about(
            f"ranked by {key}"
        )

    everything = _pooled(list(groups.values()))
    overall = [test(key, each) for key, each in everything.items()]
    parts = [
        test(key, each).about(name)
        for name, pits in (groups | subsets).items()
        for key, each in pits.items()
    ]
    evidence = strongest([*overall[:1], strongest(overall[1:]), strongest(parts)])
    n, rivals = len(everything.get("x", ())), _rivals(trial)
    # A Gaussian's −log(rank by density) is Exp(1) and scales with the variance.
    spread = (
        statistics.detectable_shift(trial.alpha / 200, n * rivals / (rivals + 4)) / 2
        + tolerance / 4
    )
    trial.detectable = f"about {spread:.1%} in the spread of the place"
    statistics.judge(trial, {method: evidence}, {method: cause})


@requirement("tracked-density-matches-forward")
def test_tracked_log_density_is_the_forward_density(trial: Trial[Model]) -> None:
    model = trial.subject
    normalised = model.has("spatial_log_density") or model.has("hazard")

    def check(case: Case) -> None:
        tau, n = case.waits[:, 0], case.waits.shape[1]
        places, tracked = model.preset.sample_space(case.contexts, tau, n, case.rng())
        case = replace(case, waits=np.repeat(tau[:, None], n, axis=1), places=places)

        def forward(case: Case) -> Estimate:
            query = model, case.contexts, case.waits[:, 0], case.places
            if normalised:
                value, error = routes.log_place_density(*query)
            else:
                value, error = routes.log_place_weight(*query), 0.0
                value = value + np.median(tracked - value, axis=1, keepdims=True)
            # After a wait that is impossible, the place has no law to compare with.
            return Estimate(
                value, error + np.where(np.isfinite(value).any(axis=1, keepdims=True), 0, np.inf)
            )

        hint = (
            "the log-determinant has the wrong sign on one route, a random trace is not exact, "
            "or the tracked value is that of one mixture component"
        )
        assert_agree(
            trial, case, {"tracked": lambda _: tracked, "forward density": forward}, fallback=hint
        )

    for_all_cases(trial, check, own_range=not model.has("spatial_log_density"))
