"""Drawn places follow the preset's own law, given their wait."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from stppcheck.conformance import statistics
from stppcheck.conformance.engine import requirement
from stppcheck.conformance.models import draws, routes
from stppcheck.conformance.models.agreement import Routes, assert_agree
from stppcheck.conformance.models.cases import Case, describe
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.properties import for_all_cases
from stppcheck.conformance.models.ranks import Lineup, Proposal
from stppcheck.conformance.models.routes import Estimate
from stppcheck.conformance.models.scales import INPUTS, affordable
from stppcheck.conformance.statistics import Evidence, strongest
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Contexts, EventSequence, Floats

Pits = dict[str, Floats]


class Ranked(NamedTuple):
    """One context's draws: their PITs by ordering, and the test of their counts by region."""

    case: str
    pits: Pits
    regions: Evidence


@requirement("places-follow-the-density")
def test_drawn_places_follow_the_density_given_the_wait(trial: Trial[Model]) -> None:
    model, rng, method = trial.subject, trial.rng, draws.next_method(trial.subject)
    resolved = min(INPUTS["clock_steps"] * model.scales.step, model.scales.shortest_wait)
    ranked, short, long = [], [], []
    for history, made in zip(
        trial.shared(draws.panel).contexts, draws.sample(trial, method), strict=True
    ):
        pilot, events = draws.split_pilot(
            made[np.isfinite(made).all(axis=1) & (made[:, -1] > resolved)]
        )
        if not len(events := events[: _count(trial, history)]):
            continue
        places, tau = events[:, :-1], events[:, -1]
        contexts = Contexts.repeated(history, len(tau))
        early, middle, late = np.quantile(pilot[:, -1], [0.2, 0.5, 0.8])
        if model.has("place_law"):
            proposal = Proposal(model, history, np.array([early, middle, late]), pilot[:, :-1], rng)
            log_weight = partial(routes.log_place_weight, model, contexts, tau)
            lineup = proposal.lineup(places, log_weight, _rivals(trial), rng)
        else:
            rivals, _ = model.preset.sample_space(contexts, tau, _rivals(trial), rng)
            lineup = Lineup.of_equals(np.hstack([places[:, None], rivals]))
        ranked.append(_ranked(trial, f"after {describe(history)}", history, lineup, pilot[:, :-1]))
        short.append({key: each[tau < early] for key, each in ranked[-1].pits.items()})
        long.append({key: each[tau > late] for key, each in ranked[-1].pits.items()})
    by_wait = {"after short waits": _pooled(short), "after long waits": _pooled(long)}
    cause = "places have the wrong spread, centre or mixture weights, or are drawn for another wait"
    _judge(trial, method, ranked, by_wait, cause)


@requirement("conditional-places-follow-the-density")
def test_sample_space_follows_the_density(trial: Trial[Model]) -> None:
    model, panel, ranked = trial.subject, trial.shared(draws.panel), []

    def log_weight(history: EventSequence, tau: Floats, points: Floats) -> Floats:
        in_one_row = points.reshape(1, -1, points.shape[-1])
        return routes.log_place_weight(model, Contexts.of([history]), tau, in_one_row).reshape(
            points.shape[:2]
        )

    for history, tau, made in zip(
        panel.contexts, panel.tau[:, None], draws.sample(trial, "sample_space"), strict=True
    ):
        pilot, places = draws.split_pilot(made[np.isfinite(made).all(axis=1)])
        if not len(
            places := places[: None if model.has("place_density") else _count(trial, history)]
        ):
            continue
        proposal = Proposal(model, history, tau, pilot, trial.rng)
        lineup = proposal.lineup(
            places, partial(log_weight, history, tau), _rivals(trial), trial.rng
        )
        ranked.append(
            _ranked(
                trial, f"at wait {tau[0]:.4g} after {describe(history)}", history, lineup, pilot
            )
        )
    cause = "places have the wrong spread, centre or mixture weights, or ignore the given wait"
    _judge(trial, "sample_space", ranked, {}, cause)


@requirement("tracked-density-matches-forward")
def test_tracked_log_density_is_the_forward_density(trial: Trial[Model]) -> None:
    model = trial.subject
    hint = (
        "the log-determinant has the wrong sign on one route, a random trace is not exact, "
        "or the tracked value is that of one mixture component"
    )

    def forward(tracked: Floats, case: Case) -> Estimate:
        query = model, case.contexts, case.waits[:, 0], case.places
        if model.has("spatial_log_density") or model.has("hazard"):
            value, error = routes.log_place_density(*query)
        else:
            value, error = routes.log_place_weight(*query), 0.0
            value = value + np.median(tracked - value, axis=1, keepdims=True)
        # After a wait that is impossible, the place has no law to compare with.
        possible = np.isfinite(value).any(axis=1, keepdims=True)
        return Estimate(value, error + np.where(possible, 0, np.inf))

    def check(case: Case) -> None:
        case = case.at_one_wait()
        places, tracked = model.preset.sample_space(
            case.contexts, case.waits[:, 0], case.waits.shape[1], case.rng()
        )
        both: Routes = {"tracked": lambda _: tracked, "forward density": partial(forward, tracked)}
        assert_agree(trial, replace(case, places=places), both, fallback=hint)

    for_all_cases(trial, check, own_range=not model.has("spatial_log_density"))


def _count(trial: Trial[Model], history: EventSequence) -> int:
    """How many draws to rank. Each costs a row, or with log_prob alone several whole sequences."""
    budget = trial.budget("draws" if trial.subject.has("place_density") else "log_prob_draws")
    return max(round(budget * affordable(history)), 32)


def _rivals(trial: Trial[Model]) -> int:
    parameter = "rivals" if trial.subject.has("place_density") else "log_prob_rivals"
    return int(trial.requirement.parameters[parameter])


def _ranked(
    trial: Trial[Model], case: str, history: EventSequence, lineup: Lineup, pilot: Floats
) -> Ranked:
    model = trial.subject
    pits = lineup.pits(history.locations[-1], model.scales.spread, trial.rng)
    return Ranked(
        case, pits, lineup.regions(pilot, model.tolerance(trial.requirement.tolerance).absolute)
    )


def _pooled(groups: Iterable[Pits]) -> Pits:
    listed = list(groups) or [{}]
    return {key: np.concatenate([each[key] for each in listed]) for key in listed[0]}


def _judge(
    trial: Trial[Model], method: str, ranked: list[Ranked], subsets: dict[str, Pits], cause: str
) -> None:
    """Equal shares of the false-alarm rate: all draws by density; by other keys; parts; regions."""
    tolerance = trial.subject.tolerance(trial.requirement.tolerance).absolute

    def test(key: str, u: Floats) -> Evidence:
        # Weights that are off by the tolerance move the odds of a rank by as much.
        room = tolerance * (u * (1 - u) + 0.01)
        return statistics.uniform((u - room).clip(0), (u + room).clip(max=1)).about(
            f"ranked by {key}"
        )

    everything = _pooled(each.pits for each in ranked)
    overall = [test(*each) for each in everything.items()]
    parts = {each.case: each.pits for each in ranked} | subsets
    by_part = strongest(
        test(*each).about(name) for name, pits in parts.items() for each in pits.items()
    )
    by_region = strongest(each.regions.about(each.case) for each in ranked)
    evidence = strongest([*overall[:1], strongest(overall[1:]), by_part, by_region])
    # For a Gaussian, −log(rank by density) is Exp(1) and scales with the variance. Rivals blur it.
    effective = len(everything.get("x", ())) * _rivals(trial) / (_rivals(trial) + 8)
    spread = statistics.detectable_shift(trial.alpha / 200, effective) / 2 + tolerance / 4
    trial.detectable = f"about {spread:.1%} in the spread of the place"
    statistics.judge(trial, {method: evidence}, {method: cause})
