"""The integral of a density after one history: by a sum, by quadrature, or by cubature."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.inputs.scales import affordable
from stppcheck.conformance.judges.chart import Chart, likely_points
from stppcheck.conformance.judges.cubature import Masses
from stppcheck.conformance.model import Model
from stppcheck.reference_impl.law import calculus
from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.reference_impl.law.law import OfPoints
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints
from stppcheck.spec.documents import document
from stppcheck.spec.tolerance import Tolerance

RULES = document("spec.yaml")["integrals"]


@dataclass(frozen=True)
class Measure:
    """An integral, with a standard error or, if it is `exact`, a bound on its error.

    `missed` guesses at mass that lies out of reach, and `unbounded` says along what, if anything,
    it is still growing there. `waits`, `weights` and `variances` are a sample of the mass, from
    cells that lie between the waits of `edges`.

    `least(alpha, excess, cuts)` gives lower confidence bounds, sharp enough to prove an excess of
    that size: on the mass up to each wait of `cuts`, and on the mass after it. `log_shape` is a
    density on the `Integrand`'s axes that integrates to 1, and is near the normalised integrand.
    """

    value: float
    error: float
    exact: bool
    least: Callable[[float, float, Floats], tuple[Floats, Floats]]
    log_shape: Callable[[Floats], Floats]
    waits: Floats
    weights: Floats
    points: int = 0
    cautious_error: float = 0.0
    missed: float = 0.0
    below_the_clock: float = 0.0
    unbounded: str | None = None
    variances: Floats = field(default_factory=lambda: np.empty(0))
    edges: Floats = field(default_factory=lambda: np.empty(0))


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

    def measures(
        self, search: int, rng: Generator, cuts: Sequence[float] | Floats = (), end: float = np.inf
    ) -> Iterator[Measure]:
        """Ever finer measures, starting from about `search` points, until the budget runs out.

        The wait's axis has edges at `cuts`, and stops near `end`.
        """
        chart = Chart(self.model.scales, self.history.locations[-1], self.axes)
        chart = chart.with_waits(cuts, end) if self.wait is None else chart
        if len(self.axes):
            yield from self._by_cubature(chart, search, rng)
        else:
            yield (
                self._by_sum()
                if chart.log_waits is None
                else self._by_quadrature(chart.log_waits, search, rng)
            )

    def _by_sum(self) -> Measure:
        value, error = (
            float(each[0]) for each in self.at(np.array([self.wait]), self.base[None]).exp()
        )
        waits, weights = np.array([self.wait]), np.array([value])
        return Measure(
            value,
            error,
            True,
            _exact_bounds(waits, weights, error),
            lambda x: np.zeros(len(x)),
            waits,
            weights,
        )

    def _by_quadrature(self, log_waits: Floats, search: int, rng: Generator) -> Measure:
        model, gap = self.model, self.model.scales.gap
        allowed = model.tolerance("summed_mass")
        # First panels are finest among the data's waits. Longer ones are added while mass is
        # missing.
        edges = np.union1d(
            log_waits, np.linspace(-12, 6, max(int(search / 13 / max(self.summed, 1)), 13))
        )
        edges = np.union1d(edges, np.log(self._drawn_waits(rng) / gap))
        edges = edges[(edges >= log_waits[0]) & (edges <= log_waits[-1])] + np.log(gap)

        def density(_: Ints, tau: Floats) -> Floats:
            return np.exp(
                np.nan_to_num(self.on_axes(tau.T), nan=-np.inf, neginf=-np.inf).clip(max=300)
            )[None]

        aim = Tolerance(allowed.absolute / 50, allowed.absolute / 50)
        for reach in RULES["reach"], model.horizon:
            some = edges[None, edges <= np.log(reach * gap)]
            integral = calculus.over_waits(density, some, aim, allowed, model.clock_step)
            value, error = (float(each[0, 0]) for each in integral(np.exp(some[:, -1:])))
            if abs(value - 1) < allowed.absolute:
                break
        panels = integral.body.edges[0]
        x = np.interp(
            np.linspace(0, len(panels) - 1, 256 * len(panels)), np.arange(len(panels)), panels
        )
        weights, waits = np.diff(integral.body(x[None])[0]).clip(0), np.exp((x[1:] + x[:-1]) / 2)
        log_heights = np.log(weights / weights.sum() / np.diff(x))

        def log_shape(tau: Floats) -> Floats:
            cell = np.searchsorted(x, np.log(tau[:, 0])) - 1
            known = (cell >= 0) & (cell < len(weights))
            return np.where(
                known, log_heights[cell.clip(0, len(weights) - 1)] - np.log(tau[:, 0]), -np.inf
            )

        def least(alpha: float, excess: float, cuts: Floats) -> tuple[Floats, Floats]:
            before = integral(cuts[None].clip(np.exp(x[0]), np.exp(x[-1]))).value[0] * (
                cuts > np.exp(x[0])
            )
            return (before - error).clip(0), (
                value - np.maximum(before, integral.head.value[0]) - error
            ).clip(0)

        late, head = float(weights[x[1:] > x[-1] - 2].sum()), float(integral.head.value[0, 0])
        is_cut = head > allowed.absolute
        return Measure(
            value - head * is_cut,
            error - float(np.max(integral.head.error)) * is_cut,
            True,
            least,
            log_shape,
            waits,
            weights,
            missed=10 * late,
            below_the_clock=10 * head * is_cut,
            unbounded="wait" if late > value / 10 else None,
        )

    def _drawn_waits(self, rng: Generator) -> Floats:
        """Some of the model's own, since a narrow mode of any weight holds some of them."""
        waits = self.draws(1024, rng)[0] if self.has_draws else np.empty(0)
        return np.sort(waits[(waits > 0) & (waits < np.inf)])[16::32]

    def _by_cubature(self, chart: Chart, search: int, rng: Generator) -> Iterator[Measure]:
        cubature = chart.cubature(self.on_axes, self._hints(search, rng), rng)
        share, searched = RULES["first_cells"], len(cubature.points)
        while cubature.refine(share, searched + int(RULES["most_points"] * max(self.share, 0.25))):
            masses = cubature.estimate(share)
            value, (far, late) = float(masses.mass.sum()), chart.cut_off(masses)
            waits = (
                chart.raw(masses.points)[0][:, -1]
                if self.wait is None
                else np.full(len(masses.points), self.wait)
            )

            def least(
                alpha: float, excess: float, cuts: Floats, masses: Masses = masses
            ) -> tuple[Floats, Floats]:
                fresh = cubature.fresh(
                    masses, int(min(RULES["proof_points"] / excess, RULES["most_points"]))
                )
                middle = (masses.low + masses.high)[fresh.cell] / 2
                wait = chart.raw(middle)[0][:, -1] if self.wait is None else np.zeros(len(middle))
                bounds = [
                    [fresh.least(side, alpha) for side in (wait <= cut, wait > cut)] for cut in cuts
                ]
                return np.transpose(bounds)[0], np.transpose(bounds)[1]

            def log_shape(x: Floats, masses: Masses = masses) -> Floats:
                z = chart.charted(x, rng)
                return cubature.log_shape(masses, z) - chart.raw(z)[1]

            yield Measure(
                value,
                float(np.sqrt(masses.variance.sum())),
                False,
                least,
                log_shape,
                waits,
                masses.weights,
                len(cubature.points) - searched,
                float(np.sqrt(masses.cautious.sum())),
                far + late + masses.left_out * value,
                chart.below_the_clock(cubature),
                None if far + late < value else "wait" if late > far else "point",
                np.tile(masses.cautious, 4) / 4,
                self.model.scales.gap * np.exp(chart.edges[-1][1:]),
            )
            share /= RULES["refinement"]

    def _hints(self, n: int, rng: Generator) -> Floats:
        scales = self.model.scales
        points = likely_points(scales, self.history, n, rng)
        waits = rng.choice(scales.gaps, len(points))
        waits[::3] = scales.gap * 10 ** rng.uniform(-4, 1.3, len(waits[::3]))
        own = [self.to_axes(*self.draws(min(n // 2, 16384), rng))] if self.has_draws else []
        return np.vstack([self.to_axes(waits, points), *own])


def _exact_bounds(
    waits: Floats, weights: Floats, error: float
) -> Callable[[float, float, Floats], tuple[Floats, Floats]]:
    return lambda alpha, excess, cuts: (
        np.full(len(cuts), weights.sum() - error),
        np.zeros(len(cuts)),
    )


def whole_event(
    model: Model, history: EventSequence, log_density: OfPoints, dear: bool
) -> Integrand:
    """Over the wait and every column."""
    return Integrand(
        model, history, log_density, np.arange(model.space.width), history.locations[-1], None, dear
    )
