"""HawkesNest's travelling wave: offspring fall around a centre that drifts, within a box."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.polynomial import chebyshev
from numpy.random import Generator
from scipy.special import ndtr, ndtri

from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.exciting import SelfExciting
from stppcheck.adapters.presets.places import Gaussians, UniformBox, choose, inside, log
from stppcheck.adapters.presets.process import arguments, simulate
from stppcheck.adapters.separable import gaussians_on_grid
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Box, EventSequence, Floats, Ints
from stppcheck.spec.errors import InputError

# The compensator's series grows with the distance that a wave travels, in units of sigma.
MAX_TRAVEL = 300


def share_inside(box: Box, centres: Floats, spread: float) -> Floats:
    """The mass in the box of a round Gaussian at each of `centres` (..., 2); never quite 0."""
    x, y = (
        # Mirrored to the near side of the box, so that a far centre loses no digits.
        ndtr((half - distance) / spread) - ndtr((-half - distance) / spread)
        for axis, (low, high) in enumerate(box)
        for half, distance in [((high - low) / 2, abs(centres[..., axis] - (low + high) / 2))]
    )
    return np.asarray(np.maximum(x * y, np.finfo(np.float64).tiny))


@dataclass
class BoxedGaussians(Gaussians):
    """Components cut to a box, which holds the share `kept` (R, K) of each."""

    box: Box
    kept: Floats

    def log_terms(self, points: Floats) -> Floats:
        return super().log_terms(points) - np.log(self.kept)[..., None]

    def log_density(self, points: Floats) -> Floats:
        peaks = self.log_shares - np.log(2 * np.pi * self.spreads.prod(axis=-1) * self.kept)
        spreads = np.broadcast_to(self.spreads, self.centres.shape)
        density = gaussians_on_grid(peaks, self.centres, spreads, points) if points.size else None
        density = super().log_density(points) if density is None else density
        return np.where(inside(self.box, points), density, -np.inf)

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        centres, spreads = self.pick(rows, rng)
        low, high = (ndtr((edge - centres) / spreads) for edge in np.transpose(self.box))
        return np.asarray(centres + spreads * ndtri(rng.uniform(low, high)))


@dataclass
class Wave(SelfExciting):
    """λ = μ + adjacency · Σ_j exp(−age / temporal_scale − |s − s_j − velocity · age|² / 2σ²)."""

    mu: float = 8.0
    adjacency: float = 9.43140457999812
    v: float = 0.3
    theta_wave: float = math.pi / 4
    sigma: float = 0.15
    temporal_scale: float = 0.3
    tau_max: float = 5.0
    domain: Box = ((0.0, 1.0), (0.0, 1.0))

    def __post_init__(self) -> None:
        self.rate = self.mu * float(np.diff(self.domain).prod())
        self.decay = 1 / self.temporal_scale
        self.branching = self.adjacency * 2 * math.pi * self.sigma**2 * self.temporal_scale

    @classmethod
    def from_params(cls, params: Any) -> Self:
        """The process that a HawkesNest ground-truth file describes."""
        for key, kind in (("background.type", "constant"), ("kernel.type", "traveling_wave")):
            if (found := _entry(params, key)) != kind:
                raise InputError(f"{key} is {found!r}; only {kind!r} is supported")
        wave = cls(
            mu=_positive(params, "background.rate"),
            adjacency=_number(params, "adjacency", least=0),
            v=_number(params, "kernel.v"),
            theta_wave=_number(params, "kernel.theta_wave"),
            sigma=_positive(params, "kernel.sigma"),
            temporal_scale=_positive(params, "kernel.temporal_scale"),
            tau_max=math.inf
            if params["kernel"].get("tau_max") in (None, math.inf)
            else _positive(params, "kernel.tau_max"),
            domain=(_range(params, "x_range"), _range(params, "y_range")),
        )
        if wave.travel > MAX_TRAVEL:
            raise InputError(
                f"kernel.v carries a wave {wave.travel:.3g} times kernel.sigma before it fades; "
                f"at most {MAX_TRAVEL} is supported"
            )
        return wave

    @cached_property
    def examples(self) -> list[EventSequence]:
        return simulate(Wave(**arguments(self, Wave)), np.mean(self.domain, axis=1).tolist())

    @property
    def reach(self) -> float:
        return min(self.tau_max, super().reach)

    @property
    def travel(self) -> float:
        return abs(self.v) * self.reach / self.sigma

    def centres(self, parents: Floats, ages: Floats) -> Floats:
        """Where the waves that left `parents` (..., 2) are at these ages."""
        x = parents[..., 0] + self.v * math.cos(self.theta_wave) * ages
        y = parents[..., 1] + self.v * math.sin(self.theta_wave) * ages
        return np.stack([x, y], axis=-1)

    def background(self) -> UniformBox:
        return UniformBox(self.domain)

    def scatter(self, log_weights: Floats, parents: Floats, ages: Floats) -> Gaussians:
        return Gaussians(log_weights, self.centres(parents, ages), np.full(2, self.sigma))

    def offspring(self, parents: Floats, ages: Floats) -> Gaussians:
        free = super().offspring(parents, ages)
        kept = share_inside(self.domain, free.centres, self.sigma)
        log_weights = free.log_weights + log(kept)
        return BoxedGaussians(log_weights, free.centres, free.spreads, self.domain, kept)

    def triggered_rate(self, state: Past, tau: Floats) -> Floats:
        offspring = self.offspring(state.locations[:, None], state.ages[:, None] + tau[..., None])
        return np.asarray(np.exp(offspring.log_weights).sum(axis=-1))

    def triggered_compensator(self, state: Past, tau: Floats) -> Floats:
        """Each parent's rate is smooth in its age: its Chebyshev series is integrated exactly."""
        events, parent = np.unique(state.index, return_inverse=True)
        nodes, to_integral = self._chebyshev
        series = np.empty((len(to_integral), len(events)))
        for part in blocks(len(events), len(nodes)):
            offspring = self.offspring(state.points[events[part], None], nodes[None])
            series[:, part] = to_integral @ np.exp(offspring.log_weights).T
        ages = state.ages[:, None] + np.column_stack([np.zeros(len(tau)), tau])[..., None]
        x = 2 * np.minimum(ages / self.reach, 1) - 1
        integral = _clenshaw(series, parent[:, None], x)
        return np.asarray(np.maximum((integral[:, 1:] - integral[:, :1]).sum(axis=-1), 0))

    def draw_next(self, state: Past, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """The earliest of a background event and the history's offspring in the box.

        Offspring are drawn on the whole plane, span by span, each span expecting at most two,
        until every draw has an event before the span's end.
        """
        waits = rng.exponential(1 / self.rate, (len(state), n))
        places = self.background().draw(np.zeros(waits.size, dtype=np.int64), rng)
        flat, clock = waits.reshape(-1), np.zeros(len(state))
        while len(active := np.flatnonzero(waits.max(axis=1) > clock)):
            ages = state.ages[active] + clock[active, None]
            spans = 2 / (self.rate + np.exp(self.log_kernel(ages)).sum(axis=1))
            rows, columns = np.nonzero(waits[active] > clock[active, None])
            owner, parent, delays = self._births(ages, spans, rows, rng)
            rows, columns = rows[owner], columns[owner]
            centres = self.centres(
                state.locations[active[rows], parent], ages[rows, parent] + delays
            )
            born = rng.normal(centres, self.sigma)
            draws = active[rows] * n + columns
            times = np.where(inside(self.domain, born), clock[active[rows]] + delays, np.inf)
            np.minimum.at(flat, draws, times)
            won = np.flatnonzero(flat[draws] == times)
            places[draws[won]] = born[won]
            clock[active] += spans
        return waits, places.reshape(len(state), n, 2)

    def _births(
        self, ages: Floats, spans: Floats, rows: Ints, rng: Generator
    ) -> tuple[Ints, Ints, Floats]:
        """Offspring within the span of each of `rows`: its position in `rows`, parent and delay."""
        # The share of each parent's remaining offspring that come within the span.
        spent = -np.expm1(-self.decay * np.clip(self.reach - ages, 0, spans[:, None]))
        masses = self.branching * np.exp(-self.decay * ages) * spent
        owner = np.repeat(np.arange(len(rows)), rng.poisson(masses.sum(axis=1)[rows]))
        parent = choose(masses, rows[owner], rng)
        shares = (1 - rng.random(len(owner))) * spent[rows[owner], parent]
        return owner, parent, -np.log1p(-shares) / self.decay

    @cached_property
    def _chebyshev(self) -> tuple[Floats, Floats]:
        """Ages in [0, reach], and the matrix from a function's values there to its integral's."""
        count = math.ceil(14 + 4 * math.sqrt(self.decay * self.reach) + 2.5 * self.travel)
        x = chebyshev.chebpts1(count)
        to_series = np.linalg.inv(chebyshev.chebvander(x, count - 1))
        return (x + 1) * self.reach / 2, chebyshev.chebint(to_series, scl=self.reach / 2)


def _clenshaw(series: Floats, which: Ints, x: Floats) -> Floats:
    """Σ_k series[k, which] T_k(x), without gathering every coefficient at once."""
    twice, latest, earlier = 2 * x, np.zeros_like(x), np.zeros_like(x)
    for coefficients in series[:0:-1]:
        latest, earlier = twice * latest - earlier + coefficients.take(which), latest
    return np.asarray(x * latest - earlier + series[0].take(which))


def _entry(params: Any, key: str) -> Any:
    for name in key.split("."):
        if not isinstance(params, Mapping) or name not in params:
            raise InputError(f"{key} is missing")
        params = params[name]
    return params


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e100


def _number(params: Any, key: str, least: float = -math.inf) -> float:
    value = _entry(params, key)
    if not _is_number(value):
        raise InputError(f"{key} is {value!r}; expected one finite number")
    if value < least:
        raise InputError(f"{key} is {value!r}; expected at least {least}")
    return float(value)


def _positive(params: Any, key: str) -> float:
    value = _number(params, key)
    if value <= 0:
        raise InputError(f"{key} is {value!r}; expected a number above 0")
    return value


def _range(params: Any, key: str) -> tuple[float, float]:
    match params.get(key, (0.0, 1.0)):
        case [low, high] if _is_number(low) and _is_number(high) and low < high:
            return float(low), float(high)
        case other:
            raise InputError(f"{key} is {other!r}; expected [low, high]")
