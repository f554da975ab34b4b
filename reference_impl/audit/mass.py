"""The mass of the scored densities, pooled over the targets.

If Mᵢ is the mass after history i, the NLL is too low by the mean of log Mᵢ, which is at most the
logarithm of the mean of Mᵢ. For an event drawn from a known law q, the weight w = exp(score) / q
has the mean Mᵢ, or less if q misses some of the mass. So the mean weight measures the gain, and a
lower confidence bound on it that lies above 1 convicts. A shortfall proves nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.audit import quiet, weights
from stppcheck.reference_impl.audit.bias import TWO_SIDED_95, Bias
from stppcheck.reference_impl.audit.proposal import Proposal
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.audit.weights import Round
from stppcheck.reference_impl.batches import spread
from stppcheck.reference_impl.bounds import lower_bound
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import Law
from stppcheck.spec.contract import Bools, Floats, Ints
from stppcheck.spec.documents import document

RULES = document("audit.yaml")["mass"]
# Of an own likelihood's weights, this share also gets its parts, which cost a row each.
_WITH_PARTS = 0.125
_WITH_QUIET = 0.25
_WORDS = {
    "total": "the next event",
    "time": "the wait",
    "place": "the place",
    "mark": "the marks",
    "point": "the point",
} | quiet.WORDS


@dataclass(frozen=True)
class MassAudit:
    """`convicted` and `open` say in words what was proved, or what could not be settled.

    `where` is the part at fault, and `band` the targets that hold the excess, if only some do.
    `quiet` is the bias of one quiet stretch or the event that ends it, if that was audited.
    """

    bias: Bias
    parts: dict[str, Bias]
    weights: int
    repeats: int
    convicted: str | None = None
    open: str | None = None
    where: str | None = None
    band: str | None = None
    quiet: Bias | None = None


@dataclass
class _Weights:
    """One score's weights, and their targets. Averaging noise can make a weight negative."""

    values: Floats = field(default_factory=lambda: np.empty(0))
    chosen: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    shared_variance: float = 0.0

    def __getitem__(self, band: Bools) -> _Weights:
        kept = band[self.chosen]
        share = kept.sum() / len(kept)
        return _Weights(self.values[kept], self.chosen[kept], self.shared_variance * share)

    @property
    def log_mass(self) -> float:
        return float(np.log(max(self.values.mean(), 1e-300)))

    @property
    def error(self) -> float:
        """The standard error of `log_mass`."""
        variance = self.values.var() * len(self.values) + self.shared_variance
        return float(np.sqrt(variance) / max(self.values.sum(), 1e-300))

    def least_log_mass(self, alpha: float) -> float:
        """A lower confidence bound. The noise's allowance is 0 for a score that repeats."""
        noise = 2 * -self.values.clip(max=0).sum()
        noise += RULES["shared_noise_errors"] * np.sqrt(self.shared_variance)
        total = lower_bound(self.values.clip(0), 1.0, alpha) - noise
        return float(np.log(max(total / len(self.values), 1e-300)))


def audit_mass(
    law: Law,
    targets: Targets,
    alpha: float,
    work: float,
    rng: Generator,
    stretches: Floats | None = None,
) -> MassAudit:
    """A right model is convicted with chance at most `alpha`. `work` scales the first look.

    With `stretches`, the chances of quiet stretches of these lengths are audited too.
    """
    proposal, budgets = Proposal(law, targets), _budgets(law, targets, work, 1)
    least = min(RULES["round"]["least"], max(budgets["undecided"], 16))
    size = int(max(RULES["round"]["share"] * budgets["first_look"], least))
    ledger, repeats = _Ledger(law, targets, alpha), 2
    for number, drawn in enumerate(weights.rounds(law, targets, proposal, size, rng)):
        given = targets.waits[drawn.chosen] if weights.by_parts(law) else drawn.waits
        query = drawn.chosen, given, drawn.points, drawn.recent
        log_q = proposal.log_densities(*query) | {
            "time": proposal.log_wait(drawn.chosen, drawn.waits)
        }
        log_weights = _log_weights(law, targets, drawn, log_q, repeats)
        if not log_weights:
            return MassAudit(Bias(0.0, law.accuracy), {}, 0, 1)
        if number == 0:
            repeats = _repeats(log_weights)
            budgets = _budgets(law, targets, work, repeats)
        if number < RULES["round"]["learning"]:
            means = {name: np.exp(each.mean(axis=0)) for name, each in log_weights.items()}
            whole = means.get("total", means.get("point"))
            taught = {name: means.get(name, whole) for name in log_q}
            proposal.learn(drawn.waits, *query, {k: v for k, v in taught.items() if v is not None})
        if number < RULES["round"]["uncounted"]:
            continue
        ledger.add(drawn.chosen, log_weights)
        if "total" in log_weights:
            ledger.add(
                *_parts_of_total(law, drawn, log_weights["total"], log_q, targets.waits.max())
            )
        of_events = log_weights.get("total", log_weights.get("time"))
        if stretches is not None and of_events is not None:
            rows = spread(len(drawn.chosen), int(_WITH_QUIET * len(drawn.chosen)))
            some = drawn.take(rows)
            ledger.add(
                some.chosen, quiet.log_weights(law, some, of_events[:, rows], stretches, rng)
            )
        if found := ledger.verdict(budgets, repeats):
            each = ledger.scores.get("quiet")
            return replace(found, quiet=each and Bias(-each.log_mass, TWO_SIDED_95 * each.error))
    raise AssertionError("the rounds have no end")


def _budgets(law: Law, targets: Targets, work: float, repeats: int) -> dict[str, float]:
    """The most weights at each stage."""
    by_rule = likelihood.is_assembled(law) and law.has("ground") and not law.has("exact_ground")
    effort = repeats * (law.box_rule.order**law.space.dimensions / 16 if by_rule else 1)
    history = targets.contexts.last.mean() + 1
    # With totals alone a weight takes a whole sequence, and not a few events of one.
    by_totals = likelihood.is_own(law) and law.own_likelihood != "log_prob"
    return {
        name: min(
            stage["weights"],
            stage["a_target"] * len(targets),
            stage["events_of_totals" if by_totals else "events"] / history,
        )
        * (work if name == "first_look" else 1)
        / (1 if name == "suspicious" else effort)
        for name, stage in RULES["stages"].items()
    }


def _log_weights(
    law: Law, targets: Targets, drawn: Round, log_q: dict[str, Floats], repeats: int
) -> dict[str, Floats]:
    """log w (repeats, n) of each score. What is no number, or lies outside, has the weight 0."""
    log_q = log_q | {"total": np.sum(list(log_q.values()), axis=0)}
    # The `point` is what is left of it beside the parts that can be read.
    rest = [
        name
        for name, has in (("place", "spatial_density"), ("mark", "mark_density"))
        if name in log_q and not law.has(has)
    ]
    log_q["point"] = np.sum([log_q[name] for name in rest], axis=0)
    found: dict[str, Floats] = defaultdict(lambda: np.empty((repeats, len(drawn.chosen))))
    for k in range(repeats):
        again, order = weights.reordered(drawn, k) if k else (drawn, np.arange(len(drawn.chosen)))
        for name, scores in weights.log_scores(law, targets, again).items():
            found[name][k, order] = scores
    return {
        name: _tamed(each - log_q[name], drawn.inside | (name == "time"))
        for name, each in found.items()
    }


def _parts_of_total(
    law: Law, drawn: Round, log_weights: Floats, log_q: dict[str, Floats], longest: float
) -> tuple[Ints, dict[str, Floats]]:
    """The parts are ranked too, so each must be a density, the remainder among them."""
    rows = spread(len(drawn.chosen), int(_WITH_PARTS * len(drawn.chosen)))
    if len(log_q) == 1 or not likelihood.remainder(law) or law.has("approximate_tier"):
        return rows[:0], {}
    some, total = (
        drawn.take(rows),
        log_weights.mean(axis=0)[rows] + sum(each[rows] for each in log_q.values()),
    )
    total[log_weights.min(axis=0)[rows] <= -700] = -np.inf
    parts = likelihood.parts(law, some.contexts, some.waits, some.points, total)
    found = {
        name: _tamed(each - log_q[name][rows], some.inside)[None] for name, each in parts.items()
    }
    if (rest := likelihood.remainder(law)) in ("place", "mark"):
        # It holds the error of the model's compensator, and is scored at no wait beyond the longest.
        found[rest][:, some.waits > longest] = 0.0
    return some.chosen, found


def _tamed(log_weights: Floats, inside: Bools) -> Floats:
    return np.where(inside & (log_weights < np.inf), log_weights, -np.inf).clip(-700, 100)


def _repeats(log_weights: dict[str, Floats]) -> int:
    """From two calls: how many it takes to average the noise away, where the mass is."""
    variance = sum(
        np.average(
            (first - second) ** 2 / 2, weights=np.exp(np.minimum(first, second)).clip(max=10)
        )
        for first, second in log_weights.values()
    )
    if variance < 1e-6:
        return 1
    return 2 * int(
        np.clip(
            np.ceil(variance / RULES["repeats"]["variance"] / 2), 1, RULES["repeats"]["most"] / 2
        )
    )


def _averaged(log_weights: Floats) -> tuple[Floats, float]:
    """Weights whose mean is at most exp(E log w), and the variance of their sum from shared noise.

    What is ranked is the mean score, but the mean of exp(score) lies above exp(mean score). The
    tangent exp(a)(1 + b − a) lies below it, where a and b are averages of separate calls.
    """
    if len(log_weights) == 1:
        return np.exp(log_weights[0]), 0.0
    a, b = (each.mean(axis=0) for each in np.split(log_weights, 2))
    lost = log_weights.min(axis=0) <= -700
    values = np.where(lost, 0.0, (np.exp(a) * (1 + b - a) + np.exp(b) * (1 + a - b)) / 2)
    by_call = (log_weights - (a + b) / 2) @ np.where(lost, 0.0, np.exp(np.minimum(a, b)))
    return values, float(by_call.var(ddof=1) / len(by_call))


class _Ledger:
    """The weights so far, and what they prove."""

    def __init__(self, law: Law, targets: Targets, alpha: float) -> None:
        self.law, self.targets = law, targets
        self.scores: dict[str, _Weights] = defaultdict(_Weights)
        self.bands = dict(_bands(targets))
        # The whole, each part and each band of each, the whole having half.
        self.alpha, self.minor_alpha = (
            alpha / 2 / len(_WORDS),
            alpha / 2 / len(_WORDS) / max(len(self.bands), 1),
        )
        self.tolerance = law.tolerance("scored_mass").absolute
        self.band_tolerance = max(self.tolerance, law.tolerance("derived_mass").absolute)

    def add(self, chosen: Ints, log_weights: dict[str, Floats]) -> None:
        for name, each in log_weights.items():
            (values, variance), old = _averaged(each), self.scores[name]
            self.scores[name] = _Weights(
                np.append(old.values, values),
                np.append(old.chosen, chosen),
                old.shared_variance + variance,
            )

    def verdict(self, budgets: dict[str, float], repeats: int) -> MassAudit | None:
        """`None` while the work has to go on."""
        whole = self._whole()
        gain, error = (
            sum(each.log_mass for each in whole),
            np.hypot.reduce([0.0, *(each.error for each in whole)]),
        )
        count, suspicion = len(whole[0].values), RULES["suspicion"]
        parts = {
            name: Bias(-each.log_mass, TWO_SIDED_95 * each.error)
            for name, each in self.scores.items()
            if name in likelihood.PARTS
        }
        facts = Bias(-gain, TWO_SIDED_95 * error), parts, count, repeats
        scores: dict[float, tuple[str, str | None]] = {
            (gain - self.tolerance) / max(error, 1e-12) - suspicion["whole"]: ("total", None)
        }
        if (
            gain > self.tolerance
            and sum(each.least_log_mass(self.alpha) for each in whole) > self.tolerance
        ):
            return self._conviction(facts, "total", None)
        for name, band, some, tolerance in self._minor():
            score = (some.log_mass - tolerance) / max(some.error, 1e-12)
            scores[score - suspicion["band"]] = name, band
            if (
                score > 0
                and some.least_log_mass(self.minor_alpha if band else self.alpha) > tolerance
            ):
                return self._conviction(facts, name, band)
        limit = RULES["ruled_out"]["expensive" if self.law.preset.expensive else "usual"]
        going_on = {
            "first_look": TWO_SIDED_95 * error > RULES["precision"],
            "undecided": gain + RULES["ruled_out"]["errors"] * error > limit,
            "suspicious": max(scores) > 0,
        }
        if count < len(self.targets) or any(
            going_on[stage] and count < most for stage, most in budgets.items()
        ):
            return None
        if max(scores) > suspicion["left_open"] - suspicion["band"]:
            return MassAudit(
                *facts, open=f"{self._seen(*scores[max(scores)])}, but that is not proved"
            )
        if gain + TWO_SIDED_95 * error > RULES["widest_error"]:
            return MassAudit(*facts, open="the weights vary too much to measure the mass")
        return MassAudit(*facts)

    def _whole(self) -> list[_Weights]:
        names = ["total"] if "total" in self.scores else self.scores
        return [self.scores[name] for name in names if name not in quiet.WORDS]

    def _minor(self) -> Iterator[tuple[str, str | None, _Weights, float]]:
        """Errors of both signs cancel in the whole, so parts and bands are tested too."""
        for name, each in self.scores.items():
            if name != "total":
                yield name, None, each, self.band_tolerance
            for band, members in self.bands.items():
                if len((some := each[members]).values) > 1:
                    yield name, band, some, self.band_tolerance

    def _conviction(
        self, facts: tuple[Bias, dict[str, Bias], int, int], name: str, band: str | None
    ) -> MassAudit:
        heavy = [
            part for part, bias in facts[1].items() if -bias.value > 2 * bias.error + self.tolerance
        ]
        where = name if name in facts[1] else heavy[0] if len(heavy) == 1 else None
        culprit = name if name in self.scores else where or next(iter(self.scores))
        return MassAudit(
            *facts, self._seen(name, band), None, where, band or self._only_band(culprit)
        )

    def _seen(self, name: str, band: str | None) -> str:
        chosen = [self.scores[name]] if name in self.scores else self._whole()
        mass = np.exp(sum((each[self.bands[band]] if band else each).log_mass for each in chosen))
        if name in quiet.WORDS:
            return (
                f"the compensator of a quiet stretch is too {quiet.FAULTS[name]}: the chances of "
                f"{_WORDS[name]} add up to {mass:.4g}, not 1, on {band or 'the scored targets'}"
            )
        return f"the density of {_WORDS[name]} has a mean mass of {mass:.4g}, not 1, on {band or 'the scored targets'}"

    def _only_band(self, name: str) -> str | None:
        """The band, if any, outside which the mass is clearly smaller and no longer too large."""
        each, contrasts = self.scores[name], {}
        for band, members in self.bands.items():
            inner, outer = each[members], each[~members]
            if (
                min(len(inner.values), len(outer.values)) > 30
                and outer.log_mass < 3 * outer.error + self.tolerance
            ):
                contrasts[band] = (inner.log_mass - outer.log_mass) / np.hypot(
                    inner.error, outer.error
                )
        best = max(contrasts, key=contrasts.__getitem__, default=None)
        return best if best and contrasts[best] > 4 else None


def _bands(targets: Targets) -> Iterator[tuple[str, Bools]]:
    """Sets of targets, by the length of the history and by the place in the data."""
    history, position = targets.contexts.last + 1, np.arange(len(targets))
    for cut in np.unique(
        np.append(np.quantile(history, [0.25, 0.5, 0.75, 0.9]).astype(int), [5, 20])
    ):
        if history.min() < cut <= history.max():
            yield f"the targets with fewer than {cut} events of history", history < cut
            yield f"the targets with {cut} or more events of history", history >= cut
    for k, quarter in enumerate(("first", "second", "third", "last")):
        yield f"the {quarter} quarter of the targets", 4 * position // len(targets) == k
