"""Paths of several events from a model that draws one event at a time."""

from typing import Protocol

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.batches import batches
from stppcheck.spec.contract import Bools, Contexts, Floats

# Each path needs its own copy of its history, so memory is bounded in events and not in paths.
EVENTS_AT_ONCE = 2**21


class Sampler(Protocol):
    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]: ...


def chain(
    preset: Sampler, contexts: Contexts, n: int, horizon: int, rng: Generator
) -> tuple[Floats, Floats]:
    """Waits (R, n, H) and points (R, n, H, W), each event drawn given all before it.

    A path stops at a draw that is not an event; `+inf` waits and NaN points follow it.
    """
    first_waits, first_places = preset.sample_next(contexts, n, rng)
    waits = np.full((first_waits.size, horizon), np.inf)
    places = np.full((*waits.shape, first_places.shape[-1]), np.nan)
    waits[:, 0], places[:, 0] = first_waits.ravel(), first_places.reshape(places[:, 0].shape)
    paths = contexts.take(np.repeat(np.arange(len(contexts)), n))
    if horizon > 1:
        for rows in batches(paths.last + horizon, EVENTS_AT_ONCE):
            _continue(preset, paths.take(rows), waits[rows], places[rows], rng)
    return waits.reshape(-1, n, horizon), places.reshape(len(contexts), n, *places.shape[1:])


def is_event(waits: Floats, places: Floats) -> Bools:
    """Which draws can join a history: a finite wait above zero, at a finite place."""
    return np.asarray((waits > 0) & np.isfinite(waits) & np.isfinite(places).all(axis=-1))


def _continue(
    preset: Sampler, paths: Contexts, waits: Floats, places: Floats, rng: Generator
) -> None:
    """Fills in every step after the first. All paths lie in one array, each with room to grow."""
    histories, horizon = list(paths), waits.shape[1]
    times = np.concatenate([part for each in histories for part in (each.times, waits[0])])
    locations = np.concatenate([part for each in histories for part in (each.locations, places[0])])
    sizes = paths.last + 1 + horizon
    begin = np.cumsum(sizes) - sizes
    live = np.arange(len(paths))
    for step in range(horizon - 1):
        live = live[is_event(waits[live, step], places[live, step])]
        if not len(live):
            return
        new = begin[live] + paths.last[live] + 1 + step
        # A wait below the clock's resolution must not tie two events.
        before = times[new - 1]
        times[new] = np.maximum(before + waits[live, step], np.nextafter(before, np.inf))
        locations[new] = places[live, step]
        spans = map(slice, begin[live].tolist(), (new + 1).tolist())
        grown = [
            histories[path].with_events(times[span], locations[span])
            for path, span in zip(live.tolist(), spans, strict=True)
        ]
        contexts = Contexts(grown, np.arange(len(live)), new - begin[live])
        next_waits, next_places = preset.sample_next(contexts, 1, rng)
        waits[live, step + 1], places[live, step + 1] = next_waits[:, 0], next_places[:, 0]
