"""The law q from which the audit draws events: q(wait) × q(place | wait) × q(each mark).

Any q gives a valid audit, and one near the model's own law gives a precise one. So q starts from
the data, learns from the weights of earlier rounds, and may read the observed target as a hint.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.audit.places import PlaceMixture
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.law.law import Law
from stppcheck.spec.contract import Floats, Ints
from stppcheck.spec.documents import document
from stppcheck.spec.space import Mark

TAIL = document("audit.yaml")["mass"]["tail"]
_BINS, _PACES, _WAIT_CLASSES = 20, 5, 3
# With more categories than this, a table by the category before would be mostly noise.
_CLASSES_TOLD_APART = 16


@dataclass
class Histogram:
    """A density that is constant between `edges`, with its own `counts` (C, bins) in C classes."""

    edges: Floats
    counts: Floats

    @classmethod
    def of(cls, edges: Floats, classes: Ints, values: Floats) -> Histogram:
        """The data count for little beside the first weights, and no bin is left empty."""
        table = cls(edges, np.zeros((classes.max() + 1, len(edges) - 1)))
        table.learn(classes, values, np.ones(len(values)))
        shares = table.counts / table.counts.sum(axis=1, keepdims=True).clip(1)
        table.counts = 60 * shares + 30 * shares.mean(axis=0) + 10 / len(edges)
        return table

    def draw(self, classes: Ints, rng: Generator) -> Floats:
        # All classes in one search: class c's cumulative chances run from c to c + 1.
        totals = np.cumsum(self._chances, axis=1) + np.arange(len(self.counts))[:, None]
        found = np.searchsorted(totals.ravel(), classes + rng.random(len(classes)))
        bins = (found - classes * totals.shape[1]).clip(0, totals.shape[1] - 1)
        return np.asarray(rng.uniform(self.edges[bins], self.edges[bins + 1]))

    def log_density(self, classes: Ints, values: Floats) -> Floats:
        return np.asarray(np.log(self._chances / np.diff(self.edges))[classes, self._bin(values)])

    def learn(self, classes: Ints, values: Floats, weights: Floats) -> None:
        cell = classes * self.counts.shape[1] + self._bin(values)
        self.counts += np.bincount(cell, weights, self.counts.size).reshape(self.counts.shape)

    def extend(self, steps: Floats) -> None:
        """More bins, which end so far above the last edge. Each has a chance of about 3%."""
        self.edges = np.append(self.edges, self.edges[-1] + steps)
        more = np.outer(self.counts.sum(axis=1), np.full(len(steps), 0.03))
        self.counts = np.hstack([self.counts, more])

    @property
    def _chances(self) -> Floats:
        """A bin that a class has not drawn yet may hold much of its mass, so none dies out."""
        own = self.counts / self.counts.sum(axis=1, keepdims=True)
        return np.asarray(0.93 * own + 0.06 * own.mean(axis=0) + 0.01 / own.shape[1])

    def _bin(self, values: Floats) -> Ints:
        return np.searchsorted(self.edges[1:-1], values, side="right")


class Proposal:
    """`chosen` (n,) are indices of targets, and `recent` (n, lags, W) the points before each."""

    def __init__(self, law: Law, targets: Targets) -> None:
        self.space, self.targets = law.space, targets
        log_waits, points = np.log(targets.waits), targets.points[targets.index]
        # The pace of events around each target: its own log wait, and those of the three before.
        nearby = np.convolve(np.pad(log_waits, (3, 0), mode="edge"), [2, 1, 1, 1], "valid")
        self.pace = np.searchsorted(np.quantile(nearby, np.arange(1, _PACES) / _PACES), nearby)
        self.waits = Histogram.of(_log_wait_edges(law, targets), self.pace, log_waits)
        self._further = TAIL["further"][: None if law.has("closed_form") else TAIL["if_inexact"]]
        self.marks: dict[int, tuple[Histogram, Ints]] = {}
        for column, mark in enumerate(law.space.marks, law.space.dimensions):
            before = targets.points[targets.index - 1, column].astype(np.int64)
            classes = before if 0 < mark.classes <= _CLASSES_TOLD_APART else 0 * before
            edges = _mark_edges(mark, points[:, column])
            self.marks[column] = Histogram.of(edges, classes, points[:, column]), classes
        self.places = PlaceMixture(law.space, targets, _WAIT_CLASSES) if law.has("places") else None
        self._wait_cuts = np.quantile(targets.waits, np.arange(1, _WAIT_CLASSES) / _WAIT_CLASSES)

    def draw_waits(self, chosen: Ints, rng: Generator) -> Floats:
        return np.exp(self.waits.draw(self.pace[chosen], rng))

    def reach_further(self, waits: Floats, weights: Floats) -> bool:
        """Adds longer waits if the longest so far hold a share of the mass found, and says so.

        So a model is asked only about waits that its own law leads up to.
        """
        late = weights[np.log(waits) > self.waits.edges[-1] - 2].sum()
        if late <= TAIL["heavy"] * weights.sum() or not self._further:
            return False
        self.waits.extend(np.array(self._further.pop(0)))
        return True

    def at_the_ends(self, waits: Floats, weights: Floats) -> float:
        """The share of the mass found within a factor of e² of q's shortest or longest wait."""
        low, high = self.waits.edges[[0, -1]]
        near = (np.log(waits) < low + 2) | (np.log(waits) > high - 2)
        return float(weights[near].sum() / (weights.sum() or 1.0))

    def draw_points(self, chosen: Ints, waits: Floats, rng: Generator) -> tuple[Ints, Floats]:
        """Points (n, W), whose place is an offset from the event so many back, or for 0 itself."""
        lags, points = np.zeros_like(chosen), np.empty((len(chosen), self.space.width))
        if self.places:
            classes = np.searchsorted(self._wait_cuts, waits)
            lags, points[:, : self.space.dimensions] = self.places.draw(chosen, classes, rng)
        for column, (table, classes) in self.marks.items():
            values = table.draw(classes[chosen], rng)
            points[:, column] = np.floor(values) if self.space.classes[column] else values
        return lags, points

    def log_wait(self, chosen: Ints, waits: Floats) -> Floats:
        return np.asarray(self.waits.log_density(self.pace[chosen], np.log(waits)) - np.log(waits))

    def log_densities(
        self, chosen: Ints, waits: Floats, points: Floats, recent: Floats
    ) -> dict[str, Floats]:
        """log q of the `place` and the `mark`, where the space has them, given the waits."""
        found = {}
        if self.places:
            classes = np.searchsorted(self._wait_cuts, waits)
            found["place"] = self.places.log_density(chosen, classes, points, recent)
        if self.marks:
            tables = self.marks.items()
            logs = [
                table.log_density(classes[chosen], points[:, k]) for k, (table, classes) in tables
            ]
            found["mark"] = np.sum(logs, axis=0)
        return found

    def learn(
        self,
        drawn_waits: Floats,
        chosen: Ints,
        waits: Floats,
        points: Floats,
        recent: Floats,
        weights: dict[str, Floats],
    ) -> None:
        """Moves each factor towards the model, by the `weights` of its name."""
        for name, raw in weights.items():
            # A few huge weights would teach noise.
            tamed = np.minimum(raw, np.sqrt(len(raw)) * raw.mean())
            tamed = tamed / (tamed.mean() or 1.0)
            if name == "time":
                self.waits.learn(self.pace[chosen], np.log(drawn_waits), tamed)
            elif name == "place" and self.places:
                classes = np.searchsorted(self._wait_cuts, waits)
                self.places.learn(chosen, classes, points, recent, tamed)
            elif name == "mark":
                for column, (table, classes) in self.marks.items():
                    table.learn(classes[chosen], points[:, column], tamed)


def _log_wait_edges(law: Law, targets: Targets) -> Floats:
    """The data's quantiles, with tails down to what the clock resolves and up to the reach."""
    waits, latest = targets.waits, np.abs(targets.times).max()
    resolved = 4 * float(np.spacing(latest.astype(law.preset.precision)))
    least = max(
        min(resolved, waits.min()), 64 * np.spacing(latest), 1e-7 * min(waits.min(), law.gap)
    )
    body = np.log(np.quantile(waits, np.linspace(0.02, 0.98, _BINS)))
    below = body[0] - np.array([0.1, 0.5, 1, 2, 3, 5, 7, 10, 14])
    above = np.linspace(0, 1, 13) ** 1.5 * (np.log(targets.reach) - body[-1]) + body[-1]
    edges = np.concatenate([below, body, above]).clip(np.log(least))
    return np.unique(np.append(edges, np.log(least)).round(3))


def _mark_edges(mark: Mark, values: Floats) -> Floats:
    if mark.classes:
        return np.arange(mark.classes + 1.0)
    body = np.quantile(values, np.linspace(0, 1, _BINS))
    steps = (values.std() or 1.0) * np.array([0.1, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 9])
    ends = np.quantile(values, [0.05, 0.95])
    return np.unique(
        np.concatenate([ends[0] - steps, body, ends[1] + steps]).clip(mark.low, mark.high)
    )
