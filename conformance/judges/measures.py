"""The value of an integral: by a sum, by quadrature over the wait, or by cubature."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.judges.chart import Chart, likely_points
from stppcheck.conformance.judges.cubature import Masses
from stppcheck.conformance.judges.integrals import RULES, Integrand
from stppcheck.reference_impl.law import calculus
from stppcheck.spec.contract import Floats, Ints
from stppcheck.spec.tolerance import Tolerance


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


def measures(
    integrand: Integrand,
    search: int,
    rng: Generator,
    cuts: Sequence[float] | Floats = (),
    end: float = np.inf,
) -> Iterator[Measure]:
    """Ever finer measures, starting from about `search` points, until the budget runs out.

    The wait's axis has edges at `cuts`, and stops near `end`.
    """
    chart = Chart(integrand.model.scales, integrand.history.locations[-1], integrand.axes)
    chart = chart.with_waits(cuts, end) if integrand.wait is None else chart
    if len(integrand.axes):
        yield from _by_cubature(integrand, chart, search, rng)
    else:
        yield (
            _by_sum(integrand)
            if chart.log_waits is None
            else _by_quadrature(integrand, chart.log_waits, search, rng)
        )


def _by_sum(integrand: Integrand) -> Measure:
    waits = np.array([integrand.wait])
    weights, errors = integrand.at(waits, integrand.base[None]).exp()
    value, error = float(weights[0]), float(errors[0])
    return Measure(
        value,
        error,
        exact=True,
        least=lambda alpha, excess, cuts: (np.full(len(cuts), value - error), np.zeros(len(cuts))),
        log_shape=lambda x: np.zeros(len(x)),
        waits=waits,
        weights=weights,
    )


def _by_quadrature(integrand: Integrand, log_waits: Floats, search: int, rng: Generator) -> Measure:
    model, gap = integrand.model, integrand.model.scales.gap
    allowed = model.tolerance("summed_mass")
    # First panels are finest among the data's waits. Longer ones are added while mass is
    # missing.
    edges = np.union1d(
        log_waits, np.linspace(-12, 6, max(int(search / 13 / max(integrand.summed, 1)), 13))
    )
    edges = np.union1d(edges, np.log(_drawn_waits(integrand, rng) / gap))
    edges = edges[(edges >= log_waits[0]) & (edges <= log_waits[-1])] + np.log(gap)

    def density(_: Ints, tau: Floats) -> Floats:
        logs = np.nan_to_num(integrand.on_axes(tau.T), nan=-np.inf, neginf=-np.inf)
        return np.asarray(np.exp(logs.clip(max=300))[None])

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
        low, high = np.exp(x[[0, -1]])
        before = integral(cuts[None].clip(low, high)).value[0] * (cuts > low)
        after = value - np.maximum(before, integral.head.value[0])
        return (before - error).clip(0), (after - error).clip(0)

    late, head = float(weights[x[1:] > x[-1] - 2].sum()), float(integral.head.value[0, 0])
    is_cut = head > allowed.absolute
    return Measure(
        value - head * is_cut,
        error - float(np.max(integral.head.error)) * is_cut,
        exact=True,
        least=least,
        log_shape=log_shape,
        waits=waits,
        weights=weights,
        missed=10 * late,
        below_the_clock=10 * head * is_cut,
        unbounded="wait" if late > value / 10 else None,
    )


def _drawn_waits(integrand: Integrand, rng: Generator) -> Floats:
    """Some of the model's own, since a narrow mode of any weight holds some of them."""
    waits = integrand.draws(1024, rng)[0] if integrand.has_draws else np.empty(0)
    return np.sort(waits[(waits > 0) & (waits < np.inf)])[16::32]


def _by_cubature(
    integrand: Integrand, chart: Chart, search: int, rng: Generator
) -> Iterator[Measure]:
    cubature = chart.cubature(integrand.on_axes, _hints(integrand, search, rng), rng)
    share, searched = RULES["first_cells"], len(cubature.points)
    while cubature.refine(share, searched + int(RULES["most_points"] * max(integrand.share, 0.25))):
        masses = cubature.estimate(share)
        value, (far, late) = float(masses.mass.sum()), chart.cut_off(masses)
        waits = (
            chart.raw(masses.points)[0][:, -1]
            if integrand.wait is None
            else np.full(len(masses.points), integrand.wait)
        )

        def least(
            alpha: float, excess: float, cuts: Floats, masses: Masses = masses
        ) -> tuple[Floats, Floats]:
            fresh = cubature.fresh(
                masses, int(min(RULES["proof_points"] / excess, RULES["most_points"]))
            )
            middle = (masses.low + masses.high)[fresh.cell] / 2
            wait = chart.raw(middle)[0][:, -1] if integrand.wait is None else np.zeros(len(middle))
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
            exact=False,
            least=least,
            log_shape=log_shape,
            waits=waits,
            weights=masses.weights,
            points=len(cubature.points) - searched,
            cautious_error=float(np.sqrt(masses.cautious.sum())),
            missed=far + late + masses.left_out * value,
            below_the_clock=chart.below_the_clock(cubature),
            unbounded=None if far + late < value else "wait" if late > far else "point",
            variances=np.tile(masses.cautious, 4) / 4,
            edges=integrand.model.scales.gap * np.exp(chart.edges[-1][1:]),
        )
        share /= RULES["refinement"]


def _hints(integrand: Integrand, n: int, rng: Generator) -> Floats:
    scales = integrand.model.scales
    points = likely_points(scales, integrand.history, n, rng)
    waits = rng.choice(scales.gaps, len(points))
    waits[::3] = scales.gap * 10 ** rng.uniform(-4, 1.3, len(waits[::3]))
    own = (
        [integrand.to_axes(*integrand.draws(min(n // 2, 16384), rng))]
        if integrand.has_draws
        else []
    )
    return np.vstack([integrand.to_axes(waits, points), *own])
