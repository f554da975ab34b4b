"""Coordinates in which to integrate, and the points at which to start looking for mass."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.inputs.scales import Scales
from stppcheck.conformance.judges.cubature import Cubature, Masses
from stppcheck.spec.contract import EventSequence, Floats, Ints

_OUTWARD = np.array([1, 2, 3.5, 5.5, 8, 11, 14, 18, 22, 26, 30, 35, 40])
# With four axes or more there would be millions of first cells, so these edges alone are kept.
_FEWER = {4: [0, 1, 3, 6, -2, -1], 5: [0, 1, 3, -2, -1]}
_FEWEST = [0, 2, -1]
_LOG_WAITS = np.array(
    [-26, -20, -15, -11, -8, -5.5, -3.5, -2, -1, 0, 1, 2, 3, 4.5, 6.5, 9, 12, 16, 21, 27]
)
_CATEGORY_CELLS, _EDGE_POINTS = 32, 2000


@dataclass(frozen=True)
class Chart:
    """Coordinates z for some `columns` of a point, in which the tails are short.

    A column with an open end has x = centre + stride × sinh z, and any other keeps x = z. With
    `log_waits`, the edges of the wait, there is a last axis with τ = gap × exp z.
    """

    scales: Scales
    latest: Floats
    columns: Ints
    log_waits: Floats | None = None

    def with_waits(self, cuts: Sequence[float] | Floats = (), end: float = np.inf) -> Chart:
        """With the wait as a last axis, that has further edges at `cuts` and stops near `end`."""
        gap = self.scales.gap
        first = np.log(max(4 * self.scales.step / gap, np.exp(_LOG_WAITS[0])))
        edges = np.union1d(_LOG_WAITS, np.log(np.asarray(cuts) / gap))
        edges = np.array([first, first + 0.5, *edges[edges > first + 1]])
        count = max(int(np.searchsorted(edges, np.log(end / gap))), 3) + 1
        return replace(self, log_waits=edges[:count])

    @cached_property
    def _bounds(self) -> Floats:
        return self.scales.space.bounds[:, self.columns]

    @cached_property
    def stretched(self) -> Ints:
        """The axes with an open end."""
        return np.flatnonzero(np.isinf(self._bounds).any(axis=0))

    @cached_property
    def _centre_and_stride(self) -> tuple[Floats, Floats]:
        low, high = self._bounds
        centre = np.where(
            np.isfinite(low), low, np.where(np.isfinite(high), high, self.latest[self.columns])
        )
        return centre[self.stretched], self.scales.stride[self.columns][self.stretched]

    @cached_property
    def edges(self) -> list[Floats]:
        axes = len(self.columns) + (self.log_waits is not None)
        outward = _OUTWARD if axes < 4 else _OUTWARD[_FEWER.get(axes, _FEWEST)]
        found = []
        for (low, high), classes in zip(
            self._bounds.T, self.scales.space.classes[self.columns], strict=True
        ):
            if classes:
                found.append(np.linspace(0, classes, min(classes, _CATEGORY_CELLS) + 1).round())
            elif np.isfinite(high - low):
                found.append(np.linspace(low, high, 4))
            else:
                found.append(
                    np.array(
                        [
                            *(-outward[::-1] if np.isinf(low) else ()),
                            0.0,
                            *(outward if np.isinf(high) else ()),
                        ]
                    )
                )
        return found if self.log_waits is None else [*found, self.log_waits]

    def raw(self, z: Floats) -> tuple[Floats, Floats]:
        """The points in raw units, and log |dx/dz| at each."""
        x, log_stretch = z.copy(), np.zeros(z.shape[:-1])
        for k, centre, stride in zip(self.stretched, *self._centre_and_stride, strict=True):
            x[..., k] = centre + stride * np.sinh(z[..., k])
            log_stretch += np.log(stride * np.cosh(z[..., k]))
        categories = np.flatnonzero(self.scales.space.classes[self.columns])
        x[..., categories] = np.floor(z[..., categories])
        if self.log_waits is not None:
            x[..., -1] = self.scales.gap * np.exp(z[..., -1])
            log_stretch += np.log(x[..., -1])
        return x, log_stretch

    def charted(self, x: Floats, rng: Generator) -> Floats:
        """A category goes to a random place in its cell."""
        (centre, stride), z = self._centre_and_stride, x.copy()
        z[..., self.stretched] = np.arcsinh((x[..., self.stretched] - centre) / stride)
        categories = np.flatnonzero(self.scales.space.classes[self.columns])
        z[..., categories] += rng.random(z[..., categories].shape)
        if self.log_waits is not None:
            z[..., -1] = np.log(x[..., -1] / self.scales.gap)
        return z

    def cubature(
        self, log_density: Callable[[Floats], Floats], hints: Floats, rng: Generator
    ) -> Cubature:
        """`log_density` and `hints` are in raw units."""

        def in_chart(z: Floats) -> Floats:
            x, log_stretch = self.raw(z)
            return log_density(x) + log_stretch

        z = self.charted(hints, rng)
        return Cubature(in_chart, self.edges, z[np.isfinite(z).all(axis=1)], rng)

    def below_the_clock(self, cubature: Cubature) -> float:
        """A generous guess at the share of the mass at waits too short for the clock to hold."""
        if self.log_waits is None:
            return 0.0
        return 10 * float(
            cubature.bounds()[0][cubature.cells.high[:, -1] <= self.log_waits[1]].sum()
        )

    def cut_off(self, masses: Masses) -> tuple[float, float]:
        """Guesses at the mass beyond the open ends of the columns, and of the wait."""
        first, last = np.array([each[[1, -2]] for each in self.edges]).T
        is_open = np.isinf(self._bounds)
        d, below, above = len(self.columns), masses.high <= first, masses.low >= last
        far = ((below[:, :d] & is_open[0]) | (above[:, :d] & is_open[1])).any(axis=1)
        late = (below | above)[:, d:].any(axis=1)
        return 10 * float(masses.mass[far].sum()), 10 * float(masses.mass[late].sum())


def likely_points(scales: Scales, history: EventSequence, n: int, rng: Generator) -> Floats:
    """Where a narrow mode may be: at past events, at the data, one usual step on, or anywhere."""
    count, (low, high) = min(n // 8, 4096), scales.space.bounds
    data = rng.permutation(len(scales.points))[:count]
    moves = np.diff(scales.points, axis=0, append=scales.points[:1])
    points = [
        history.locations,
        scales.near(rng.choice(history.locations[-8:], 2 * count), rng),
        scales.points[data],
        history.locations[-1] + moves[data],
    ]
    first, last = np.quantile(scales.points, [0.01, 0.99], axis=0)
    closed, width = np.isfinite(high - low), scales.space.width
    for share, widen in (0.45, 0.2), (0.2, 1.5), (0.1, 8.0):
        # A jittered grid leaves smaller holes than random points do.
        side = max(int((share * n) ** (1 / width)), 1)
        unit = (
            np.indices([side] * width).reshape(width, -1).T + rng.random((side**width, width))
        ) / side
        around = first + (last - first) * (unit * (1 + 2 * widen) - widen)
        points.append(np.where(closed, low + (high - low) * unit, around))
    if (polygon := scales.space.polygon) is not None:
        from shapely import get_coordinates

        # Just inside the edge, so that no cell is taken for empty that holds a sliver of it.
        step = polygon.length / _EDGE_POINTS
        edge = get_coordinates(polygon.buffer(-step / 100, join_style="mitre").segmentize(step))
        points.append(np.hstack([edge, np.resize(scales.points, (len(edge), width))[:, 2:]]))
    return scales.inside(np.vstack(points))
