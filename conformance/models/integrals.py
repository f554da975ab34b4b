"""Integrals over places, or over waits and places, and the rule by which one convicts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.models.cubature import Cubature, Masses
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.scales import Scales, affordable
from stppcheck.conformance.trial import Inconclusive
from stppcheck.spec.contract import Contexts, EventSequence, Floats
from stppcheck.spec.documents import document

# (contexts, tau (R,), points (R, M, 2)) -> (R, M)
LogDensity = Callable[[Contexts, Floats, Floats], Floats]

RULES = document("spec.yaml")["integrals"]
_OUTWARD = np.array([1, 2, 3.5, 5.5, 8, 11, 14, 18, 22, 26, 30, 35, 40])
_LOG_WAITS = np.array(
    [-26, -20, -15, -11, -8, -5.5, -3.5, -2, -1, 0, 1, 2, 3, 4.5, 6.5, 9, 12, 16, 21, 27]
)


@dataclass(frozen=True)
class Chart:
    """Coordinates z in which tails are short: x = centre + stride × sinh z, and τ = gap × exp z.

    A box keeps its own coordinates. With `log_waits`, the edges of the wait, that axis is last.
    """

    scales: Scales
    centre: Floats
    log_waits: Floats | None = None

    def with_waits(self, cuts: Sequence[float] | Floats = (), end: float = np.inf) -> "Chart":
        """With the wait as a last axis, that has further edges at `cuts` and stops near `end`."""
        gap = self.scales.gap
        first = np.log(max(4 * self.scales.step / gap, np.exp(_LOG_WAITS[0])))
        edges = np.union1d(_LOG_WAITS, np.log(np.asarray(cuts) / gap))
        edges = np.array([first, first + 0.5, *edges[edges > first + 1]])
        count = max(int(np.searchsorted(edges, np.log(end / gap))), 3) + 1
        return replace(self, log_waits=edges[:count])

    @property
    def edges(self) -> list[Floats]:
        plane = [np.concatenate([-_OUTWARD[::-1], [0], _OUTWARD])] * len(self.centre)
        space = [np.linspace(*side, 4) for side in self.scales.domain or ()] or plane
        return space if self.log_waits is None else [*space, self.log_waits]

    def raw(self, z: Floats) -> tuple[Floats, Floats]:
        """The points in raw units, and log |dx/dz| at each."""
        d, scales = len(self.centre), self.scales
        x, log_stretch = z.copy(), np.zeros(z.shape[:-1])
        if scales.domain is None:
            x[..., :d] = self.centre + scales.stride * np.sinh(z[..., :d])
            log_stretch += np.log(scales.stride * np.cosh(z[..., :d])).sum(axis=-1)
        if self.log_waits is not None:
            x[..., d] = scales.gap * np.exp(z[..., d])
            log_stretch += np.log(x[..., d])
        return x, log_stretch

    def charted(self, x: Floats) -> Floats:
        d, scales, z = len(self.centre), self.scales, x.copy()
        if scales.domain is None:
            z[..., :d] = np.arcsinh((x[..., :d] - self.centre) / scales.stride)
        if self.log_waits is not None:
            z[..., d] = np.log(x[..., d] / scales.gap)
        return z

    def cubature(
        self, log_density: Callable[[Floats], Floats], hints: Floats, rng: Generator
    ) -> Cubature:
        """`log_density` and `hints` are in raw units."""

        def in_chart(z: Floats) -> Floats:
            x, log_stretch = self.raw(z)
            return log_density(x) + log_stretch

        z = self.charted(hints)
        return Cubature(in_chart, self.edges, z[np.isfinite(z).all(axis=1)], rng)

    def share_at_clock(self, cubature: Cubature) -> float:
        """Roughly, the share of the mass at the shortest waits that the clock can hold."""
        if self.log_waits is None:
            return 0.0
        return float(cubature.bounds()[0][cubature.cells.high[:, -1] <= self.log_waits[1]].sum())

    def cut_off(self, masses: Masses) -> float:
        """A bound on the mass beyond the chart's open ends, from the mass next to them."""
        is_open = [self.scales.domain is None] * len(self.centre) + [True]
        first, last = np.array([each[[1, -2]] for each in self.edges]).T
        outermost = ((masses.high <= first) | (masses.low >= last)) & is_open[: len(first)]
        return 10 * float(masses.mass[outermost.any(axis=1)].sum())


def likely_places(scales: Scales, history: EventSequence, n: int, rng: Generator) -> Floats:
    """Where a narrow mode may be: at past events, at the data, one usual step on, or anywhere."""
    data = rng.permutation(len(scales.places))[: _witnesses(n)]
    moves = np.diff(scales.places, axis=0, append=scales.places[:1])
    places = [
        history.locations,
        scales.near(rng.choice(history.locations[-8:], 2 * _witnesses(n)), rng),
        scales.places[data],
        history.locations[-1] + moves[data],
    ]
    low, high = (
        np.transpose(scales.domain)
        if scales.domain
        else np.quantile(scales.places, [0.01, 0.99], axis=0)
    )
    for share, widen in [(0.75, 0.0)] if scales.domain else [(0.45, 0.2), (0.2, 1.5), (0.1, 8.0)]:
        # A jittered grid leaves smaller holes than random points do.
        side = int((share * n) ** 0.5)
        unit = (np.indices((side, side)).reshape(2, -1).T + rng.random((side**2, 2))) / side
        places.append(low + (high - low) * (unit * (1 + 2 * widen) - widen))
    return scales.inside(np.vstack(places))


def over_places(
    model: Model, history: EventSequence, wait: float, log_density: Callable[[Floats], Floats]
) -> "Integrand":
    contexts, tau = Contexts.of([history]), np.array([wait])

    def hints(n: int, rng: Generator) -> Floats:
        places = [likely_places(model.scales, history, n, rng)]
        if model.has("sample_space"):
            places.append(model.preset.sample_space(contexts, tau, 4 * _witnesses(n), rng)[0][0])
        elif model.has("next_draws"):
            places.append(model.next_draws(contexts, 4 * _witnesses(n), rng)[1][0])
        return np.vstack(places)

    thrift = affordable(history) ** 0.5 if model.has("place_density") else affordable(history) / 3
    return Integrand(
        Chart(model.scales, history.locations[-1]), log_density, hints, model.has("draws"), thrift
    )


def over_waits_and_places(model: Model, history: EventSequence, method: LogDensity) -> "Integrand":
    scales, contexts = model.scales, Contexts.of([history])

    def log_density(events: Floats) -> Floats:
        repeated = Contexts.repeated(history, len(events))
        return method(repeated, events[:, -1], events[:, None, :-1])[:, 0]

    def hints(n: int, rng: Generator) -> Floats:
        places = likely_places(scales, history, n, rng)
        waits = rng.choice(scales.gaps, len(places))
        waits[::3] = scales.gap * 10 ** rng.uniform(-4, 1.3, len(waits[::3]))
        events = [np.column_stack([places, waits])]
        if model.has("next_draws"):
            waits, places = model.next_draws(contexts, 4 * _witnesses(n), rng)
            events.append(np.column_stack([places[0], waits[0]]))
        return np.vstack(events)

    chart = Chart(scales, history.locations[-1]).with_waits()
    return Integrand(chart, log_density, hints, model.has("next_draws"), affordable(history) / 3)


def _witnesses(n: int) -> int:
    """How many of the data's events a search from about n points starts at."""
    return min(n // 8, 4096)


@dataclass(frozen=True)
class Mass:
    """An integral and its standard error.

    It is either `wrong`, surely outside the allowed range, or surely within `margin` of it. It is
    `unbounded` if it is still growing at the far ends of the chart.
    """

    value: float
    error: float
    margin: float
    wrong: bool = False
    unbounded: bool = False


@dataclass(frozen=True)
class Integrand:
    """`hints(n, rng)` gives about n points at which to start looking for mass.

    `thrift` scales the budgets of points, where points are dear.
    """

    chart: Chart
    log_density: Callable[[Floats], Floats]
    hints: Callable[[int, Generator], Floats]
    has_draws: bool
    thrift: float

    def mass(self, allowed: tuple[float, float], margin: float, rng: Generator) -> Mass:
        return self._settle(RULES["first_search"], allowed, margin, rng)

    def confirmed(
        self, first: Mass, allowed: tuple[float, float], work: float, rng: Generator
    ) -> Mass:
        """A wrong mass, found again from nothing. This second answer stands.

        An integral can miss a narrow mode. So where mass is missing, this search is far denser,
        and starts at many of the data's events and of the preset's own draws.
        """
        search = self._second_search(work if first.value < allowed[0] else 0)
        return self._settle(search, allowed, first.margin, rng)

    def excuse(self, mass: Mass, work: float) -> str | None:
        """Why a shortfall proves nothing: a mode of that mass could escape all those events."""
        events = _witnesses(self._second_search(work))
        witnesses = min(events, len(self.chart.scales.places)) + 4 * events * self.has_draws
        if mass.value >= 1 or mass.value**witnesses < document("spec.yaml")["false_alarm_rate"]:
            return None
        return (
            "the missing mass could lie in a very narrow mode that no event of the data visits. "
            "A sampler, or more data, would settle it"
        )

    def _second_search(self, work: float) -> int:
        return int(
            max(RULES["second_search"] * self.thrift * min(work, 1), 4 * RULES["first_search"])
        )

    def _settle(
        self, search: int, allowed: tuple[float, float], margin: float, rng: Generator
    ) -> Mass:
        cubature = self.chart.cubature(self.log_density, self.hints(search, rng), rng)
        (low, high), share = allowed, 0.01 if self.thrift > 0.1 else 0.025
        limit = search + int(RULES["most_points"] * max(self.thrift, 0.25))
        while cubature.refine(share, limit):
            masses = cubature.estimate(share)
            value, error = float(masses.mass.sum()), float(np.sqrt(masses.variance.sum()))
            # Cells too light to sample, and the space beyond the chart, hold a little mass too.
            missed = self.chart.cut_off(masses) + masses.left_out * value
            beyond_clock = 10 * self.chart.share_at_clock(cubature)
            if beyond_clock > 2 * margin and low - beyond_clock < value < high:
                # The rest lies at waits that no sequence can express, so a shortfall says nothing.
                return Mass(max(value, 1.0), error, margin=1.0)
            outside = max(low - value - missed, value - high)
            if outside > RULES["errors_to_convict"] * np.sqrt(masses.cautious.sum()):
                return Mass(value, error, margin, wrong=True, unbounded=missed > value)
            reach = max(low - value, value + missed - high) + RULES["errors_to_acquit"] * error
            spent = (len(cubature.points) - search) / (RULES["patience"] * self.thrift)
            if reach < margin * (np.clip(spent, 1, 4) if outside < 2 * error else 1):
                return Mass(value, error, max(reach, margin))
            share /= 2.5
        raise Inconclusive(f"an integral did not converge within {limit:,} points")
