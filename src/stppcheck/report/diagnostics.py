"""A certificate's pictures. They illustrate the checks, on few draws, and decide nothing."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.batches import spread
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.law.table import CompensatorTable
from stppcheck.reference_impl.preset import Preset
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.report.plots import GUIDE, Axes, Plot, ends, label, picture, pit_plots, surface_plot
from stppcheck.spec.contract import Contexts, Floats

_CONTEXTS, _DRAWS, _CELLS, _WAITS = 24, 80, 40, 8
_LONGEST_HISTORY = 100


def diagnostics(preset: Preset, seed: int) -> list[Plot]:
    """Whichever pictures the adapter can give."""
    rng = derive_rng(seed, "pictures")
    first = preset.min_history
    starts = [replace(each[: first + _LONGEST_HISTORY], window=None) for each in preset.examples]
    every = Contexts.before_targets(starts, first)
    if not len(every):
        return []
    law, contexts = Law(preset, preset.examples), every.take(spread(len(every), _CONTEXTS))
    plots: list[Plot] = []
    for draw in (_waits, _points):
        # A wrong model's numbers can break a picture in any way, and the checks report them.
        with suppress(Exception), np.errstate(all="ignore"):
            plots += draw(law, contexts, rng)
    return plots


def _waits(law: Law, contexts: Contexts, rng: Generator) -> Iterator[Plot]:
    if not law.has("compensator"):
        return
    observed = contexts.targets()[0][:, None]
    end = np.full(len(contexts), 4 * observed.mean())
    claimed, simulated = CompensatorTable.up_to(law, contexts, end), {}
    if law.has("own_compensator") and law.has("ground_intensity"):
        integral = CompensatorTable.up_to(law.only("ground_intensity"), contexts, end)
        waits = np.minimum(observed, end[:, None])
        both = integral(waits), law.compensator(contexts, waits).value
        yield _compensator("compensator", "Compensator and integral", *both)
        simulated["Waits from the intensity"] = integral.quantile(rng.random((len(end), _DRAWS)))
    if law.has("own_sampler"):
        simulated["Waits from the sampler"] = law.own_draws(contexts, _DRAWS, rng)[0]
    pits = {}
    for title, waits in simulated.items():
        # A wait past the end, or none at all, is spread over what is left of (0, 1).
        pit = -np.expm1(-claimed(np.fmax(np.fmin(waits, end[:, None]), 0)))
        late = waits > end[:, None]
        pits[title] = np.where(late, pit + (1 - pit) * rng.random(pit.shape), pit).ravel()
    yield from pit_plots(pits)


@picture
def _compensator(axes: Axes, integral: Floats, compensator: Floats) -> str:
    axes.axline((0, 0), slope=1, **GUIDE)
    axes.plot(integral, compensator, "o", markersize=3)
    axes.set(xlabel="integral of the intensity", ylabel="the model's compensator")
    gap = np.abs(compensator - integral).max()
    return f"At {integral.size} waits of the data. The largest gap is {gap:.2g}."


def _points(law: Law, contexts: Contexts, rng: Generator) -> Iterator[Plot]:
    """Draws over the density after one history: of the place or, with no place, of a lone mark."""
    space, context = law.space, contexts.take([len(contexts) // 2])
    width = space.dimensions or space.width
    if not 1 <= width <= (2 if space.dimensions else 1):
        return
    waits, draws = np.median(contexts.targets()[0], keepdims=True), np.empty((1, 0, width))
    if law.has("sample_space"):
        draws = law.preset.sample_space(context, waits, 5 * _DRAWS, rng)[0]
    elif law.has("own_sampler"):
        drawn, draws = law.own_draws(context, 5 * _DRAWS, rng)
        waits = drawn[np.isfinite(drawn) & (drawn > 0)][:_WAITS]
    draws = draws[np.isfinite(draws).all(axis=2), :width]
    typical = draws if len(draws) else np.vstack([x.locations[:, :width] for x in law.data])
    low, high = np.quantile(typical, [0.01, 0.99], axis=0)
    axes = list((low + (high - low) * np.linspace(-0.05, 1.05, _CELLS)[:, None]).T)
    if space.classes[0]:
        axes = [np.arange(float(space.classes[0]))]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    density = _density(law, context, waits, grid.reshape(1, -1, width)).reshape(grid.shape[:-1])
    shown = {"the density (blue)": density.any(), f"{len(draws)} draws (orange)": len(draws)}
    if parts := [text for text, present in shown.items() if present]:
        caption = f"After {context.last[0] + 1} events of the data: {' and '.join(parts)}."
        titled = "draws", "Draws over the density"
        if width == 1:
            yield _histogram(*titled, caption, space.names[0], axes[0], density, draws[:, 0])
        else:
            top = np.quantile(density, 0.99) or density.max()  # a peak would outshine the rest
            yield surface_plot(*titled, caption, axes[0], axes[1], density, top, draws)


def _density(law: Law, context: Contexts, waits: Floats, grid: Floats) -> Floats:
    """Each cell's share, averaged over the waits; zeros where the adapter has no density."""
    shares = np.zeros(grid.shape[1])
    space = law.space.of_places if law.has("places") else law.space
    known = law.has("spatial_density" if law.has("places") else "mark_density")
    log_density = law.log_place_density if law.has("places") else law.log_mark_density
    for wait in waits if known else ():
        values = np.exp(log_density(context, np.array([wait]), grid).value[0])
        values = np.where(space.contains(grid[0]), values, 0)
        shares += np.nan_to_num(values / values.sum()) / len(waits)
    return shares


@picture
def _histogram(
    axes: Axes, caption: str, name: str, centres: Floats, shares: Floats, draws: Floats
) -> str:
    edges = np.linspace(*ends(centres), len(centres) + 1)
    counts = np.histogram(draws, edges)[0]
    axes.stairs(shares, edges, fill=True, color="C0", alpha=0.4)
    if counts.any():
        axes.stairs(counts / counts.sum(), edges, color="C1")
    axes.locator_params("x", integer=bool((centres % 1 == 0).all()))
    axes.set(xlabel=label(name), ylabel="share")
    return caption
