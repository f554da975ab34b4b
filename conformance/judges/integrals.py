"""A density after one history, as a function to be integrated."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.inputs.scales import affordable
from stppcheck.conformance.model import Model
from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.reference_impl.law.law import OfPoints
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints
from stppcheck.spec.documents import document

RULES = document("spec.yaml")["integrals"]


@dataclass(frozen=True)
class Integrand:
    """A log-density over some `columns` of the next event, and over the wait if that is `None`.

    The other columns stay at `base`. `dear` says that each point costs a whole sequence.
    """

    model: Model
    history: EventSequence
    log_density: OfPoints
    columns: Ints
    base: Floats
    wait: float | None = None
    dear: bool = False

    @cached_property
    def summed(self) -> int:
        """How many categories are summed at each point; 0 if they are axes of the cubature."""
        space, marks = self.model.space, self.columns[self.columns >= self.model.space.dimensions]
        if not (len(marks) and self.model.has("countable_marks")):
            return 0
        alone = len(marks) == len(self.columns)
        return len(space.categories) * (
            alone or len(space.categories) <= RULES["summed_categories"]
        )

    @cached_property
    def axes(self) -> Ints:
        return (
            self.columns[self.columns < self.model.space.dimensions]
            if self.summed
            else self.columns
        )

    @property
    def share(self) -> float:
        """The share of a budget of points that it gets."""
        share = (
            affordable(self.history)
            if self.dear or self.wait is None
            else affordable(self.history) ** 0.5
        )
        return share / RULES["dear_points"] / max(self.summed, 1) if self.dear else share

    def at(self, waits: Floats, points: Floats) -> Estimate:
        """The log-density (n,) of events (n,) and (n, W), with categories summed and 0 outside."""
        model, inside = self.model, self.model.space.contains(points)
        points = np.where(inside[:, None], points, self.base)
        if len(waits) and (waits == waits[0]).all():
            query = Contexts.of([self.history]), waits[:1], points[None]
        else:
            query = Contexts.repeated(self.history, len(waits)), waits, points[:, None]
        found = (
            model.over_marks(self.log_density, *query) if self.summed else self.log_density(*query)
        )
        value, error = found.reshape(-1)
        return Estimate(np.where(inside, value, -np.inf), error)

    def on_axes(self, x: Floats) -> Floats:
        """The same at rows of the `axes`, followed by the wait if that is integrated."""
        points = np.tile(self.base, (len(x), 1))
        points[:, self.axes] = x[:, : len(self.axes)]
        return self.at(x[:, -1] if self.wait is None else np.full(len(x), self.wait), points).value

    def to_axes(self, waits: Floats, points: Floats) -> Floats:
        return np.column_stack([points[:, self.axes], *([waits] * (self.wait is None))])

    @property
    def has_draws(self) -> bool:
        return self._by_sample_space or self.model.has("own_sampler")

    def draws(self, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """The model's own events (n,) and (n, W), at this wait if it can draw there."""
        model, contexts = self.model, Contexts.of([self.history])
        if not self._by_sample_space:
            waits, points = model.own_draws(contexts, n, rng)
            return waits[0], points[0]
        points = np.tile(self.base, (n, 1))
        points[:, self.columns] = model.preset.sample_space(
            contexts, np.array([self.wait]), n, rng
        )[0][0]
        return np.full(n, self.wait), points

    @property
    def _by_sample_space(self) -> bool:
        is_place = (
            self.wait is not None and self.columns.max(initial=0) < self.model.space.dimensions
        )
        return is_place and self.model.has("sample_space")


def whole_event(
    model: Model, history: EventSequence, log_density: OfPoints, dear: bool
) -> Integrand:
    """Over the wait and every column."""
    return Integrand(
        model, history, log_density, np.arange(model.space.width), history.locations[-1], None, dear
    )
