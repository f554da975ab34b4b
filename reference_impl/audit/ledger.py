"""The audit's weights so far, and what they prove."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from stppcheck.reference_impl.audit import quiet
from stppcheck.reference_impl.audit.bias import TWO_SIDED_95, Bias
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.bounds import lower_bound
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.law.likelihood import PARTS, Terms
from stppcheck.spec.contract import Bools, Floats, Ints
from stppcheck.spec.documents import document

RULES = document("audit.yaml")["mass"]
IMPOSSIBLE = -700.0  # the logarithm that stands for a weight of 0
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
    parts: dict[str, Bias] = field(default_factory=dict)
    weights: int = 0
    quiet: Bias | None = None
    convicted: str | None = None
    open: str | None = None
    where: str | None = None
    band: str | None = None


@dataclass(frozen=True)
class Weights:
    """One score's weights, and their targets. Averaging noise can make a weight negative."""

    values: Floats = field(default_factory=lambda: np.empty(0))
    chosen: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    shared_variance: float = 0.0

    @classmethod
    def averaged(cls, log_weights: Floats, chosen: Ints) -> Weights:
        """From log w (calls, n): weights whose mean is at most exp(E log w).

        What is ranked is the mean score, but the mean of exp(score) lies above exp(mean score).
        The tangent exp(a)(1 + b − a) lies below it, where a and b are averages of separate calls.
        Noise that a whole call shares does not average out, so its variance is kept.
        """
        if len(log_weights) == 1:
            return cls(np.exp(log_weights[0]), chosen)
        a, b = (each.mean(axis=0) for each in np.split(log_weights, 2))
        possible = log_weights.min(axis=0) > IMPOSSIBLE
        values = possible * (np.exp(a) * (1 + b - a) + np.exp(b) * (1 + a - b)) / 2
        by_call = (log_weights - (a + b) / 2) @ (possible * np.exp(np.minimum(a, b)))
        return cls(values, chosen, float(by_call.var(ddof=1) / len(by_call)))

    def __add__(self, other: Weights) -> Weights:
        values, chosen = np.append(self.values, other.values), np.append(self.chosen, other.chosen)
        return Weights(values, chosen, self.shared_variance + other.shared_variance)

    def __getitem__(self, band: Bools) -> Weights:
        kept = band[self.chosen]
        return Weights(self.values[kept], self.chosen[kept], self.shared_variance * kept.mean())

    @property
    def bias(self) -> Bias:
        total = max(self.values.sum(), 1e-300)
        variance = self.values.var() * len(self.values) + self.shared_variance
        return Bias(
            float(-np.log(total / len(self.values))),
            float(TWO_SIDED_95 * np.sqrt(variance) / total),
        )

    def least_log_mass(self, alpha: float) -> float:
        """A lower confidence bound. The allowance for noise is 0 for a score that repeats."""
        noise = 2 * -self.values.clip(max=0).sum()
        noise += RULES["shared_noise_errors"] * np.sqrt(self.shared_variance)
        total = lower_bound(self.values.clip(0), 1.0, alpha) - noise
        return float(np.log(max(total / len(self.values), 1e-300)))


class _Test(NamedTuple):
    """That the product of some scores' masses, on a band of the targets, is within a tolerance."""

    name: str
    band: str | None
    factors: list[Weights]
    tolerance: float
    alpha: float
    suspicious_from: float

    @property
    def bias(self) -> Bias:
        return sum((each.bias for each in self.factors), Bias(0.0, 0.0))

    @property
    def excess(self) -> float:
        """Beyond the tolerance, in standard errors."""
        bias = self.bias
        return (-bias.value - self.tolerance) / max(bias.error / TWO_SIDED_95, 1e-12)

    def rejects(self) -> bool:
        share = self.alpha / len(self.factors)
        return sum(each.least_log_mass(share) for each in self.factors) > self.tolerance

    def __str__(self) -> str:
        mass, where = f"{np.exp(-self.bias.value):.4g}, not 1", self.band or "the scored targets"
        if self.name in quiet.WORDS:
            fault = f"the compensator of a quiet stretch is too {quiet.FAULTS[self.name]}"
            return f"{fault}: the chances of {_WORDS[self.name]} add up to {mass}, on {where}"
        return f"the density of {_WORDS[self.name]} has a mean mass of {mass}, on {where}"


class Ledger:
    def __init__(self, law: Law, targets: Targets, alpha: float) -> None:
        self.scores: dict[str, Weights] = defaultdict(Weights)
        self.bands, self.alpha = dict(_bands(targets)), alpha
        self.tolerance = law.tolerance("scored_mass").absolute
        self.band_tolerance = max(self.tolerance, law.tolerance("derived_mass").absolute)
        self.ruled_out = RULES["ruled_out"]["expensive" if law.preset.expensive else "usual"]

    @property
    def count(self) -> int:
        return max((len(each.values) for each in self.scores.values()), default=0)

    def add(self, chosen: Ints, log_weights: Terms) -> None:
        for name, each in log_weights.items():
            self.scores[name] += Weights.averaged(each, chosen)

    def verdict(self, budgets: dict[str, float], least: int) -> MassAudit | None:
        """`None` while the work has to go on. It takes `least` weights to try every target."""
        tests = [(test.excess, test) for test in self._tests()]
        bias = tests[0][1].bias
        parts = {name: self.scores[name].bias for name in PARTS if name in self.scores}
        of_quiet = self.scores["quiet"].bias if "quiet" in self.scores else None
        found = MassAudit(bias, parts, self.count, of_quiet)
        for excess, test in tests:
            if excess > 0 and test.rejects():
                return self._convicted(found, test)
        excess, worst = max(tests, key=lambda each: each[0] - each[1].suspicious_from)
        most_gain = RULES["ruled_out"]["errors"] * bias.error / TWO_SIDED_95 - bias.value
        too_wide = bias.error - bias.value > RULES["widest_error"]
        going_on = {
            "first_look": bias.error > RULES["precision"],
            "undecided": most_gain > self.ruled_out,
            "suspicious": excess > worst.suspicious_from or too_wide,
        }
        if self.count < least or any(
            going_on[each] and self.count < budgets[each] for each in budgets
        ):
            return None
        if excess > RULES["suspicion"]["left_open"]:
            return replace(found, open=f"{worst}, but that is not proved")
        if too_wide:
            return replace(found, open="the weights vary too much to measure the mass")
        return found

    def _tests(self) -> Iterator[_Test]:
        """The whole first, with half of α. Errors of both signs cancel in it, so then its parts."""
        names = (
            ["total"]
            if "total" in self.scores
            else [each for each in self.scores if each not in quiet.WORDS]
        )
        whole, suspicion = [self.scores[name] for name in names], RULES["suspicion"]
        yield _Test("total", None, whole, self.tolerance, self.alpha / 2, suspicion["whole"])
        alpha = self.alpha / 2 / len(_WORDS) / (len(self.bands) + 1)
        for name, weights in self.scores.items():
            parts = {None: weights} if name != "total" else {}
            for band, some in (
                parts | {band: weights[each] for band, each in self.bands.items()}
            ).items():
                if len(some.values) > 1:
                    yield _Test(name, band, [some], self.band_tolerance, alpha, suspicion["band"])

    def _convicted(self, found: MassAudit, test: _Test) -> MassAudit:
        heavy = [
            name
            for name, each in found.parts.items()
            if -each.value > 2 * each.error + self.tolerance
        ]
        where = test.name if test.name in PARTS else heavy[0] if len(heavy) == 1 else None
        culprit = test.factors[0] if len(test.factors) == 1 or not where else self.scores[where]
        band = test.band or self._only_band(culprit)
        return replace(found, convicted=str(test), where=where, band=band)

    def _only_band(self, weights: Weights) -> str | None:
        """The band, if any, outside which the mass is clearly smaller and no longer too large."""
        contrasts = {}
        for band, members in self.bands.items():
            if min(members[weights.chosen].sum(), (~members)[weights.chosen].sum()) > 30:
                inner, outer = weights[members].bias, weights[~members].bias
                if -outer.value < 1.5 * outer.error + self.tolerance:
                    contrasts[band] = (outer.value - inner.value) / (inner + outer).error
        best = max(contrasts, key=contrasts.__getitem__, default=None)
        return best if best and contrasts[best] > 2 else None


def _bands(targets: Targets) -> Iterator[tuple[str, Bools]]:
    """Sets of targets, by the length of the history and by the place in the data."""
    history, position = targets.contexts.last + 1, np.arange(len(targets))
    for cut in np.union1d(np.quantile(history, [0.25, 0.5, 0.75, 0.9]).astype(int), [5, 20]):
        if history.min() < cut <= history.max():
            yield f"the targets with fewer than {cut} events of history", history < cut
            yield f"the targets with {cut} or more events of history", history >= cut
    for k, quarter in enumerate(("first", "second", "third", "last")):
        yield f"the {quarter} quarter of the targets", 4 * position // len(targets) == k
