"""A certificate's pictures. They illustrate the checks, on few draws, and decide nothing."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.preset import Preset
from stppcheck.reference_impl.quadrature import integrate
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.report.plots import GUIDE, Axes, Plot, picture, pit_plots, surface_plot
from stppcheck.spec.contract import Contexts, Floats

_CONTEXTS, _DRAWS, _CELLS = 24, 80, 40
_LONGEST_HISTORY = 100


def diagnostics(preset: Preset, seed: int) -> list[Plot]:
    """Whichever pictures the adapter can give."""
    rng = derive_rng(seed, "pictures")
    first = preset.min_history
    every = Contexts.before_targets([s[: first + _LONGEST_HISTORY] for s in preset.examples], first)
    if not len(every):
        return []
    contexts = every.take(np.unique(np.linspace(0, len(every) - 1, _CONTEXTS).astype(int)))
    plots: list[Plot] = []
    for draw in (_waits, _places):
        # A wrong model's numbers can break a picture in any way, and the checks report them.
        with suppress(Exception), np.errstate(all="ignore"):
            plots += draw(preset, contexts, rng)
    return plots


def _waits(preset: Preset, contexts: Contexts, rng: Generator) -> Iterator[Plot]:
    observed = contexts.targets()[0][:, None]
    end = np.full_like(observed, 4 * observed.mean())
    area, simulated = None, {}
    if preset.has("ground_intensity"):
        edges = end * np.append(0, np.geomspace(1e-6, 1, 7))
        area = integrate(
            lambda rows, tau: preset.ground_intensity(contexts.take(rows), tau),
            edges,
            absolute=1e-6,
            relative=1e-4,
            max_panels=24,
        )
    hazard = (
        partial(preset.cumulative_hazard, contexts) if preset.has("cumulative_hazard") else area
    )
    if hazard is None:
        return
    if area and hazard is not area:
        waits = np.minimum(observed, end)
        yield _compensator("compensator", "Compensator and integral", area(waits), hazard(waits))
        levels = rng.exponential(size=(len(contexts), _DRAWS))
        simulated["Waits from the intensity"] = area.inverse(levels)
    if preset.has("sample_next"):
        simulated["Waits from the sampler"] = preset.sample_next(contexts, _DRAWS, rng)[0]
    pits = {}
    for title, waits in simulated.items():
        # A wait past the end, or none at all, is spread over what is left of (0, 1).
        pit = -np.expm1(-hazard(np.fmax(np.fmin(waits, end), 0)))
        pits[title] = np.where(waits > end, pit + (1 - pit) * rng.random(pit.shape), pit).ravel()
    yield from pit_plots(pits)


@picture
def _compensator(axes: Axes, integral: Floats, compensator: Floats) -> str:
    axes.axline((0, 0), slope=1, **GUIDE)
    axes.plot(integral, compensator, "o", markersize=3)
    axes.set(xlabel="integral of the intensity", ylabel="cumulative_hazard")
    gap = np.abs(compensator - integral).max()
    return f"At {integral.size} waits of the data. The largest gap is {gap:.2g}."


def _places(preset: Preset, contexts: Contexts, rng: Generator) -> Iterator[Plot]:
    context = contexts.take([len(contexts) // 2])
    count = 5 * _DRAWS
    waits, places = np.median(contexts.targets()[0], keepdims=True), np.empty((1, 0, 2))
    if preset.has("sample_space"):
        places = preset.sample_space(context, waits, count, rng)[0]
    elif preset.has("sample_next"):
        drawn, places = preset.sample_next(context, count, rng)
        waits = drawn[np.isfinite(drawn) & (drawn > 0)][:8]
    places = places[np.isfinite(places).all(axis=2)]
    typical = places if len(places) else np.vstack([each.locations for each in contexts.sequences])
    low, high = np.quantile(typical, [0.01, 0.99], axis=0)
    x, y = (low + (high - low) * np.linspace(-0.05, 1.05, _CELLS)[:, None]).T
    grid = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(1, -1, 2)
    density = sum((_density(preset, context, wait, grid) for wait in waits), np.zeros(_CELLS**2))
    shown = {
        "the spatial density (blue)": density.any(),
        f"{len(places)} draws (orange)": len(places),
    }
    if parts := [text for text, present in shown.items() if present]:
        caption = f"After {context.last[0] + 1} events of the data: {' and '.join(parts)}."
        surface = density.reshape(_CELLS, _CELLS)
        top = np.quantile(surface, 0.99) or surface.max()  # a narrow peak would outshine the rest
        yield surface_plot("draws", "Draws over the density", caption, x, y, surface, top, places)


def _density(preset: Preset, context: Contexts, wait: float, grid: Floats) -> Floats:
    """The share of each cell, or zeros where the adapter has no density."""
    values = np.zeros(grid.shape[:2])
    if preset.has("spatial_log_density"):
        values = np.exp(preset.spatial_log_density(context, np.array([wait]), grid))
    elif preset.has("intensity_grid"):
        values = preset.intensity_grid(context, np.array([wait]), grid)
    shares: Floats = np.nan_to_num(values[0] / values.sum())
    return shares
