"""Drawn places and marks follow the preset's own law, given their wait."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import draws
from stppcheck.conformance.inputs.cases import Case, describe
from stppcheck.conformance.inputs.properties import for_all_cases
from stppcheck.conformance.inputs.scales import INPUTS, affordable
from stppcheck.conformance.judges import statistics
from stppcheck.conformance.judges.agreement import Routes, assert_agree
from stppcheck.conformance.judges.integrals import RULES, whole_event
from stppcheck.conformance.judges.measures import measures
from stppcheck.conformance.judges.ranks import Grid, Lineup, Rivals, among_all_categories
from stppcheck.conformance.judges.statistics import STATISTICS, Evidence, counts_match, strongest
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.reference_impl.law.law import OfPoints
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints

Pits = dict[str, Floats]


class Factor(NamedTuple):
    """Some columns of the point, and their law given the earlier ones, up to a constant.

    It is `dear` if it comes from a whole likelihood. With no `law`, `sample_space` stands for it.
    """

    name: str
    columns: Ints
    law: OfPoints | None
    dear: bool = False

    def log_weight(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        assert self.law is not None
        return self.law(contexts, tau, points).value


class Ranked(NamedTuple):
    """One context's draws, their PITs by ordering, and the share that may follow another law."""

    case: str
    lineup: Lineup
    pilot: Floats
    pits: Pits
    slack: float


def factors(model: Model) -> Iterator[Factor]:
    """Each by its most direct route."""
    d, columns = model.space.dimensions, np.arange(model.space.width)
    is_direct = model.has("intensity_grid")
    joint = (
        model.log_intensity
        if is_direct
        else model.own_log_density
        if model.has("own_likelihood")
        else None
    )
    if model.has("spatial_log_density"):
        yield Factor("place", columns[:d], model.log_place_density)
    elif joint and d:
        yield Factor("place" if model.has("no_marks") else "point", columns, joint, not is_direct)
    elif model.has("sample_space"):
        yield Factor("place", columns[:d], None)
    if model.has("mark_log_density"):
        yield Factor("marks", columns[d:], model.log_mark_density)
    elif joint and model.has("marks") and (model.has("spatial_log_density") or not d):
        yield Factor("marks", columns[d:], joint, not is_direct)


@requirement("places-follow-the-density")
def test_drawn_places_follow_the_density_given_the_wait(trial: Trial[Model]) -> None:
    model, method = trial.subject, draws.next_method(trial.subject)
    resolved = min(INPUTS["clock_steps"] * model.scales.step, model.scales.shortest_wait)
    tests = {}
    for factor in factors(model):
        ranked, short, long = [], [], []
        for history, made in zip(
            trial.shared(draws.panel).contexts, draws.sample(trial, method), strict=True
        ):
            pilot, events = draws.split_pilot(
                made[model.allows(made[:, :-1]) & (made[:, -1] > resolved) & (made[:, -1] < np.inf)]
            )
            if not len(events := events[: _count(trial, factor, history)]):
                continue
            tau, quantiles = events[:, -1], np.quantile(pilot[:, -1], [0.2, 0.5, 0.8])
            ranked.append(
                _ranked(
                    trial, factor, f"after {describe(history)}", history, events, pilot, quantiles
                )
            )
            short.append({key: each[tau < quantiles[0]] for key, each in ranked[-1].pits.items()})
            long.append({key: each[tau > quantiles[-1]] for key, each in ranked[-1].pits.items()})
        by_wait = {"after short waits": _pooled(short), "after long waits": _pooled(long)}
        tests[f"{method}: {factor.name}"] = _evidence(trial, factor, ranked, by_wait)
    causes = {
        "place": "places have the wrong spread, centre or mixture weights, or are drawn for "
        "another wait",
        "marks": "marks are drawn with other chances or another scale, or for another wait or "
        "place, such as the mean wait",
        "point": "the place or the marks are drawn from another law, or for another wait",
    }
    statistics.judge(
        trial, tests, {f"{method}: {name}": each for name, each in causes.items()}, trial.alpha / 2
    )


@requirement("conditional-places-follow-the-density")
def test_sample_space_follows_the_density(trial: Trial[Model]) -> None:
    model, panel, ranked = trial.subject, trial.shared(draws.panel), []
    factor = _place_factor(model)
    for history, tau, made in zip(
        panel.contexts, panel.tau, draws.sample(trial, "sample_space"), strict=True
    ):
        rest = np.append(history.locations[-1, made.shape[1] :], tau)
        places = made[model.allows(made)]
        pilot, events = draws.split_pilot(
            np.column_stack([places, np.tile(rest, (len(places), 1))])
        )
        if len(events := events[: _count(trial, factor, history) if factor.dear else None]):
            case = f"at wait {tau:.4g} after {describe(history)}"
            ranked.append(_ranked(trial, factor, case, history, events, pilot, np.array([tau])))
    cause = "places have the wrong spread, centre or mixture weights, or ignore the given wait"
    statistics.judge(
        trial,
        {"sample_space": _evidence(trial, factor, ranked, {})},
        {"sample_space": cause},
        trial.alpha / 2,
    )


def _place_factor(model: Model) -> Factor:
    """The law of the place alone, with any categories summed out."""
    first, places = next(factors(model)), np.arange(model.space.dimensions)
    if first.name == "place":
        return first
    assert first.law is not None
    return Factor("place", places, partial(model.over_marks, first.law), first.dear)


@requirement("tracked-density-matches-forward")
def test_tracked_log_density_is_the_forward_density(trial: Trial[Model]) -> None:
    model, factor = trial.subject, _place_factor(trial.subject)
    hint = (
        "a log-determinant with the wrong sign on one route, a random trace that is not exact, "
        "or the tracked value being that of one mixture component"
    )

    def forward(tracked: Floats, case: Case) -> Estimate:
        assert factor.law is not None
        found, tau = factor.law(case.contexts, case.waits[:, 0], case.points), case.waits[:, :1]
        if not model.has("spatial_log_density") and model.has("compensator"):
            found -= (
                model.log_wait_density(case.contexts, tau)
                if factor.dear
                else model.ground(case.contexts, tau).log()
            )
        elif not model.has("spatial_log_density"):
            found += Estimate(np.median(tracked - found.value, axis=1, keepdims=True))
        # After a wait that is impossible, the place has no law to compare with.
        possible = np.isfinite(found.value).any(axis=1, keepdims=True)
        return Estimate(found.value, found.error + np.where(possible, 0, np.inf))

    def check(case: Case) -> None:
        case, points = case.at_one_wait(), case.points.copy()
        points[..., factor.columns], tracked = model.preset.sample_space(
            case.contexts, case.waits[:, 0], case.waits.shape[1], case.rng()
        )
        both: Routes = {"tracked": lambda _: tracked, "forward density": partial(forward, tracked)}
        assert_agree(trial, replace(case, points=points), both, fallback=hint)

    for_all_cases(trial, check, own_range=not model.has("spatial_log_density"))


def _is_summed(trial: Trial[Model], factor: Factor) -> bool:
    """Whether every category is a rival, which leaves no noise but that of the draws."""
    model = trial.subject
    most = trial.requirement.parameters["log_prob_categories" if factor.dear else "categories"]
    return (
        factor.name == "marks"
        and model.has("countable_marks")
        and len(model.space.categories) <= most
    )


def _count(trial: Trial[Model], factor: Factor, history: EventSequence) -> int:
    """How many draws to rank. Each costs a row, or with a likelihood alone several sequences."""
    if factor.dear:
        return max(round(trial.budget("log_prob_draws") * affordable(history)), 32)
    # Marks have few axes, so they are cheap to rank.
    return max(
        round(
            trial.budget("draws") * affordable(history) ** (0.25 if factor.name == "marks" else 1)
        ),
        32,
    )


def _rivals(trial: Trial[Model], factor: Factor) -> int:
    name = (
        "log_prob_rivals" if factor.dear else "mark_rivals" if factor.name == "marks" else "rivals"
    )
    return int(trial.requirement.parameters[name])


def _ranked(
    trial: Trial[Model],
    factor: Factor,
    case: str,
    history: EventSequence,
    events: Floats,
    pilot: Floats,
    waits: Floats,
) -> Ranked:
    """`events` and `pilot` are (n, W + 1), and `waits` are typical of their last column."""
    model, rng, (points, tau) = trial.subject, trial.rng, (events[:, :-1], events[:, -1])
    contexts, count = Contexts.repeated(history, len(tau)), _rivals(trial, factor)

    def log_weight(each: Floats) -> Floats:
        if len(waits) > 1:
            return factor.log_weight(contexts, tau, each)
        in_one_row = each.reshape(1, -1, each.shape[-1])
        return factor.log_weight(Contexts.of([history]), waits, in_one_row).reshape(each.shape[:2])

    if factor.law is None:
        rivals, _ = model.preset.sample_space(contexts, tau, count, rng)
        lineup = Lineup.of_equals(model.space, np.hstack([points[:, None, factor.columns], rivals]))
    elif _is_summed(trial, factor):
        lineup = among_all_categories(model, points, log_weight)
    else:
        proposal = Rivals(
            model, history, factor.columns, factor.log_weight, waits, pilot[:, :-1], rng
        )
        lineup = proposal.lineup(points, log_weight, count, rng)
    slack = _lacking(trial, history) if factor.dear and model.has("approximate_tier") else 0.0
    return Ranked(
        case, lineup, pilot, lineup.pits(history.locations[-1], model.scales.spread, rng), slack
    )


def _lacking(trial: Trial[Model], history: EventSequence) -> float:
    """The most mass that a bound lacks. That share of the draws may lie anywhere."""
    model = trial.subject
    integrand = whole_event(model, history, model.own_log_density, dear=True)
    for found in measures(integrand, RULES["first_search"], trial.rng):
        if found.error < RULES["rough_law"] or found.points > RULES["first_look"] * integrand.share:
            break
    least = found.least(trial.spend(), RULES["rough_law"] / min(trial.work, 1), np.array([np.inf]))[
        0
    ][0]
    return float(np.clip(1 - least, 0, 1)) + model.tolerance("derived_mass").absolute


def _pooled(groups: Iterable[Pits]) -> Pits:
    listed = list(groups) or [{}]
    return {key: np.concatenate([each[key] for each in listed]) for key in listed[0]}


def _evidence(
    trial: Trial[Model], factor: Factor, ranked: list[Ranked], subsets: dict[str, Pits]
) -> Evidence:
    """Equal shares of the false-alarm rate: all draws by density; by other keys; parts; regions."""
    model = trial.subject
    tolerance = model.tolerance(trial.requirement.tolerance).absolute

    def by_rank(key: str, u: Floats) -> Evidence:
        # Weights that are off by the tolerance move the odds of a rank by as much.
        room = tolerance * (u * (1 - u) + STATISTICS["rank_room"])
        return statistics.uniform((u - room).clip(0), (u + room).clip(max=1)).about(
            f"ranked by {key}"
        )

    def by_region(grid: Grid, group: list[Ranked]) -> Evidence:
        drawn, expected = np.sum([each.lineup.counts(grid) for each in group], axis=0)
        count, loose = int(drawn.sum()), sum(each.slack * len(each.lineup.points) for each in group)
        least, most = expected * (1 - tolerance) - loose, expected * (1 + tolerance) + 1 + loose
        worst, evidence = counts_match(drawn.astype(np.int64), least, most, count)
        return evidence.about(grid.describe(worst))

    # The same category means the same after each history, so those counts are also pooled.
    groups = {each.case: [each] for each in ranked}
    if ranked and model.space.classes[factor.columns].any():
        groups["after all histories"] = ranked
    regions = strongest(
        by_region(grid, group).about(case)
        for case, group in groups.items()
        for grid in Grid.laid_out(model.space, factor.columns, group[0].pilot)
    )
    everything = _pooled(each.pits for each in ranked)
    count, slack = (
        sum(len(each.lineup.points) for each in ranked),
        max((each.slack for each in ranked), default=0),
    )
    rivals = np.inf if _is_summed(trial, factor) else _rivals(trial, factor)
    # The check has half of alpha, its factors share that, and this test has a quarter of a share.
    alpha = trial.alpha / 2 / len(list(factors(model))) / 4
    shift = statistics.detectable_by_sums(
        alpha, count / (1 + STATISTICS["blur"]["weighted"] / rivals)
    )
    # For a Gaussian, −log(rank by density) is Exp(1) and scales with the variance.
    smallest = f"about {shift / 2 + tolerance / 4 + slack:.1%} in the " + (
        "chance of a class"
        if model.space.classes[factor.columns].all()
        else f"spread of the {factor.name}"
    )
    trial.detectable = " and ".join(filter(None, [trial.detectable, smallest]))
    if slack:
        # Only a large set can hold more than the slack, so the ranks are cut at their quartiles.
        levels, loose = (
            np.arange(1, 4) / 4,
            sum(each.slack * len(each.lineup.points) for each in ranked),
        )
        below = {key: np.sort(u).searchsorted(levels) for key, u in everything.items()}
        bounds = count * levels - loose, count * levels + loose, count
        quartiles = [
            counts_match(each, *bounds)[1].about(f"below a quartile of {key}")
            for key, each in below.items()
        ]
        return strongest([regions, *quartiles])
    overall = [by_rank(*each) for each in everything.items()]
    parts = {each.case: each.pits for each in ranked} | subsets
    by_part = strongest(
        by_rank(*each).about(name) for name, pits in parts.items() for each in pits.items()
    )
    return strongest([*overall[:1], strongest(overall[1:]), by_part, regions])
