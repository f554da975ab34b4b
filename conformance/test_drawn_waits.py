"""Drawn waits follow the preset's own law."""

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import draws
from stppcheck.conformance.inputs.scales import affordable
from stppcheck.conformance.judges import statistics
from stppcheck.conformance.judges.integrals import RULES
from stppcheck.conformance.judges.statistics import STATISTICS, Evidence, strongest, uniform
from stppcheck.conformance.judges.wait_law import WaitLaw, integrated_law, is_read, read_law
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Failure, Inconclusive, Trial
from stppcheck.spec.contract import Floats


@requirement("waits-follow-the-density")
def test_drawn_waits_follow_the_density(trial: Trial[Model]) -> None:
    model, panel = trial.subject, trial.shared(draws.panel)
    pilots = [draws.split_pilot(each)[0] for each in draws.sample(trial, draws.next_method(model))]
    cases = list(zip(panel.contexts, pilots, strict=True))
    if is_read(model):
        return _judge_waits(trial, [read_law(model, *each) for each in cases], trial.alpha)

    # The law is the kit's own integral. Standard errors can raise a suspicion, and only bounds that
    # hold with a known chance can confirm it.
    for points in trial.budget("points") * np.array(RULES["finer_laws"]):
        laws = [
            integrated_law(model, history, pilot, points * affordable(history), trial.rng)
            for history, pilot in cases
        ]
        try:
            return _judge_waits(trial, [law(None) for law in laws], trial.alpha)
        except Failure as suspicion:
            details = suspicion.details
        try:
            _judge_waits(trial, [law(trial.spend() / len(laws)) for law in laws], trial.spend())
        except Failure as proof:
            # The first look is the sharper one, and so tells more about the cause.
            trial.fail(proof.details | {"likely cause": details["likely cause"]})
    raise Inconclusive(
        "the draws do not seem to fit, but the law of the wait is too rough to prove it", details
    )


def _judge_waits(trial: Trial[Model], laws: list[WaitLaw], alpha: float) -> None:
    model, panel, rng = trial.subject, trial.shared(draws.panel), trial.rng
    # One loosely known law would blur the pooled test, so it is tested only on its own.
    widths = np.array([(law.high - law.low).mean() for law in laws])
    rule = STATISTICS["pooled_law"]
    sharp = np.flatnonzero(widths <= rule["factor"] * np.median(widths) + rule["width"])
    tests, causes, methods = {}, {}, list(filter(model.has, ("rollout", "sample_next")))
    for method in methods:
        waits = [draws.split_pilot(each)[1][:, -1] for each in draws.sample(trial, method)]
        pits = [law.pit(each, rng.random(len(each))) for law, each in zip(laws, waits, strict=True)]
        each_context = [
            strongest([uniform(*pit), _ends(law, each)]).about(f"after {panel.name(row)}")
            for row, (law, each, pit) in enumerate(zip(laws, waits, pits, strict=True))
        ]
        singles = trial.shared(draws.singles, method)[:, -1]
        one_at_a_time = uniform(*laws[0].pit(singles, rng.random(len(singles)))).about("with n = 1")
        tests[method] = strongest(
            [
                uniform(*np.hstack([pits[k] for k in sharp])),
                strongest([*each_context, one_at_a_time]),
            ]
        )
        causes[method] = _likely_cause(laws, waits, model.preset.defective)
    # The last method has the most draws, and its pooled test has half of its share of alpha.
    pooled = [laws[k] for k in sharp], [waits[k] for k in sharp]
    smallest = _detectable_scale(trial, *pooled, alpha / len(methods) / 2)
    trial.detectable = f"{smallest:.1%} in the scale of the wait"
    statistics.judge(trial, tests, causes, alpha)


def _ends(law: WaitLaw, waits: Floats) -> Evidence:
    """+inf is no more common than waits beyond the grid, and late events are as common as due."""
    n, finite = len(waits), np.sort(waits[waits != np.inf])
    _, ended = statistics.counts_match(
        np.array([n - len(finite)]), np.zeros(1), n * (1 - law.low[-1:]), n
    )
    if law.later is None:
        return ended.about("no event")
    later = len(finite) - np.searchsorted(finite, law.grid)
    k, late = statistics.counts_match(later, n * law.later, n * (1 - law.low), n)
    return strongest(
        [ended.about("no event"), late.about(f"events after a wait of {law.grid[k]:.4g}")]
    )


def _likely_cause(laws: list[WaitLaw], waits: list[Floats], defective: bool) -> str:
    """Compares the draws with the law: beyond its grid, in its upper tail, and at its quartiles."""
    advice = (
        "In thinning, check that the bound holds everywhere and that rejected gaps add up; in "
        "inversion, check the grid and its end"
    )
    pairs = list(zip(laws, waits, strict=True))
    if defective and np.isfinite(np.hstack(waits)).all():
        return 'the law is defective, but "no further event" is never drawn: return +inf for it'
    ratios = np.array(
        [
            np.quantile(each, levels, method="lower") / np.interp(levels, law.high, law.grid)
            for law, each in pairs
            if (levels := law.low[-1] * np.array([0.3, 0.55, 0.8])).all()
        ]
    )
    ratio = np.median(ratios)
    if abs(np.log(ratio)) > max(0.015, 1.5 * np.log(ratios).std()):
        scaled = f"drawn waits are about {ratio:.3g} times the density's"
        return f"{scaled}: is a time unit or a rate off? {advice}"
    too_few, too_many = np.sum([_odd_tail(law, each) for law, each in pairs], axis=0)
    if too_few or too_many:
        seen = "too heavy" if too_many > too_few else "cut off or redrawn"
        return f"the upper tail is {seen}. {advice}"
    return f"the sampler of the wait follows another law than the density. {advice}"


def _odd_tail(law: WaitLaw, waits: Floats) -> tuple[bool, bool]:
    """Whether, beyond some late wait, the draws are under half, or over twice, of what is due."""
    finite, late = np.sort(waits[waits < np.inf]), law.high > 0.95 * law.high[-1]
    drawn = len(finite) - np.searchsorted(finite, law.grid, side="right")
    least = len(waits) * (law.low[-1] - law.high if law.later is None else law.later)
    most = len(waits) * (1 - law.low)
    # Ten draws more keep chance out of it.
    return (drawn + 10 < least / 2)[late].any(), (drawn - 10 > 2 * most)[late].any()


def _detectable_scale(
    trial: Trial[Model], laws: list[WaitLaw], waits: list[Floats], alpha: float
) -> float:
    """The change of scale that moves the PIT's sums far enough to be caught."""
    nudge, rng = 0.05, trial.stream("nudge")
    noise = [rng.random(len(each)) for each in waits]
    plain, moved = (
        np.hstack(
            [law.pit(factor * each, v) for law, each, v in zip(laws, waits, noise, strict=True)]
        )
        for factor in (1, 1 + nudge)
    )
    needed = statistics.detectable_by_sums(alpha, plain.shape[1])
    scales = []
    for before, after in ((plain, moved), (1 - plain, 1 - moved)):
        before, after = (
            statistics.exponential_terms(each).mean(axis=1) for each in (before, after)
        )
        scales.append((needed + np.ptp(before) / 2) * nudge / abs(after.mean() - before.mean()))
    return float(np.fmin(min(scales), 1))
