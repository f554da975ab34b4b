"""The loops over earlier events, for `compiled`. Importing this module imports numba.

History r is events `first[r]..last[r]` of flat arrays, and `tau` is the wait after its last.
Event j has offspring at the rate `heights[j]` · g(age). Their density in time and space is
exp(`log_peaks[j]`) · g(age) · (1 + r² · `sharpness[j]`)^−`falloff`. `places` is (3, N).
"""

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.etas.elementary import (
    exp,
    exp_and_expm1,
    inlined,
    log,
    power,
    power_tables,
)
from stppcheck.adapters.presets.etas.omori import REACH, Omori
from stppcheck.spec.contract import Floats, Ints

BACKGROUND = -1
# So many events stay in a core's first cache. Several short loops run faster than one long one.
TILE = 256


@inlined
def age(now: float, then: float, wait: float) -> float:
    """A helper, so that no reordering adds a short wait to a large clock."""
    return (now - then) + wait


@inlined
def log_g(age: float, omori: Omori) -> float:
    return -omori.p * log(1 + age * (1 / omori.c)) - age * (1 / omori.taper)


@inlined
def within_reach(times: Floats, first: int, last: int, omori: Omori) -> int:
    """The oldest event of a history that is not forgotten, by bisection."""
    high = last
    while first < high:
        middle = (first + high) // 2
        if times[last] - times[middle] > REACH * omori.taper:
            first = middle + 1
        else:
            high = middle
    return first


def time_sums(
    times: Floats, heights: Floats, first: Ints, last: Ints, order: Ints, tau: Floats,
    omori: Omori, weights: Floats, decays: Floats, rates: Floats, compensators: Floats,
) -> None:  # fmt: skip
    """The triggered rate and its integral at the waits (R, G). `order` sorts by `last`.

    `state[k]` is Σ_j heights[j] · exp(−decays[k] · age_j), and is carried from event to event.
    """
    state, masses, done = np.zeros(len(decays)), weights / decays, 0
    for r in order:
        start = within_reach(times, first[r], last[r], omori)
        for j in range(max(start, done), last[r] + 1):
            gap = times[j] - times[j - 1] if j > start else np.inf
            for k in range(len(decays)):
                state[k] = state[k] * exp(-decays[k] * gap) + heights[j]
        done = last[r] + 1
        for column in range(tau.shape[1]):
            rate = compensator = 0.0
            for k in range(len(decays)):
                left, change = exp_and_expm1(-decays[k] * tau[r, column])
                rate += state[k] * weights[k] * left
                compensator -= state[k] * masses[k] * change
            rates[r, column], compensators[r, column] = rate, compensator


def pair_sums(
    times: Floats, places: Floats, log_peaks: Floats, sharpness: Floats, first: Ints, last: Ints,
    tau: Floats, points: Floats, omori: Omori, falloff: float, totals: Floats,
) -> None:  # fmt: skip
    """Adds the triggered intensity at `points` (R, M, 3) to `totals` (R, M)."""
    of_two, of_m, series = power_tables(-falloff)
    weights, bases = np.empty(TILE), np.empty(TILE)
    for r in range(len(last)):
        now, wait = times[last[r]], tau[r]
        for start in range(within_reach(times, first[r], last[r], omori), last[r] + 1, TILE):
            stop = min(start + TILE, last[r] + 1)
            t, peak, sharp = times[start:stop], log_peaks[start:stop], sharpness[start:stop]
            x, y, z = places[0, start:stop], places[1, start:stop], places[2, start:stop]
            for j in range(len(t)):
                bases[j] = peak[j] + log_g(age(now, t[j], wait), omori)
            for j in range(len(t)):
                weights[j] = exp(bases[j])
            for m in range(points.shape[1]):
                u, v, w = points[r, m, 0], points[r, m, 1], points[r, m, 2]
                for j in range(len(t)):
                    square = (x[j] - u) ** 2 + (y[j] - v) ** 2 + (z[j] - w) ** 2
                    bases[j] = min(1 + square * sharp[j], 1e300)
                total = 0.0
                for j in range(len(t)):
                    total += weights[j] * power(bases[j], of_two, of_m, series)
                totals[r, m] += total


def pair_moments(
    times: Floats, places: Floats, log_peaks: Floats, sharpness: Floats, excess: Floats,
    first: Ints, targets: Ints, omori: Omori, falloff: float, totals: Floats,
) -> None:  # fmt: skip
    """For a fit's gradient, (R, 8): the parents' terms at each target, summed with eight weights.

    With a = age, m = excess magnitude and s = r² · sharpness, the weights are
    1, m, a, a / (a + c), log(1 + a / c), log(1 + s), s / (1 + s) and m s / (1 + s).
    """
    delay, square = np.empty(len(times)), np.empty(len(times))
    distance, terms = np.empty(len(times)), np.empty(len(times))
    for r, i in enumerate(targets):
        start = within_reach(times, first[r], i, omori)
        t, peak, sharp, m = times[start:i], log_peaks[start:i], sharpness[start:i], excess[start:i]
        x, y, z = places[0, start:i], places[1, start:i], places[2, start:i]
        now, u, v, w = times[i], places[0, i], places[1, i], places[2, i]
        for j in range(len(t)):
            delay[j] = log(1 + age(now, t[j], 0.0) * (1 / omori.c))
        for j in range(len(t)):
            square[j] = ((x[j] - u) ** 2 + (y[j] - v) ** 2 + (z[j] - w) ** 2) * sharp[j]
        for j in range(len(t)):
            distance[j] = log(1 + square[j])
        for j in range(len(t)):
            taper = age(now, t[j], 0.0) * (1 / omori.taper)
            terms[j] = exp(peak[j] - omori.p * delay[j] - taper - falloff * distance[j])
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = 0.0
        for j in range(len(t)):
            term, a, far = terms[j], age(now, t[j], 0.0), square[j] / (1 + square[j])
            s0 += term
            s1 += term * m[j]
            s2 += term * a
            s3 += term * a / (a + omori.c)
            s4 += term * delay[j]
            s5 += term * distance[j]
            s6 += term * far
            s7 += term * far * m[j]
        for column, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
            totals[r, column] = total


def draw_parents(
    times: Floats, heights: Floats, first: Ints, last: Ints, tau: Floats, is_timed: bool,
    rate: float, omori: Omori, rng: Generator, waits: Floats, parents: Ints,
) -> None:  # fmt: skip
    """The waits and parents (R, n, H) of n paths from each history, by Ogata's thinning.

    The paths' own events follow the N given ones in `heights`, in the order of `waits`. If the
    event `is_timed` to come at `tau`, only its parent is drawn.

    A history is cut into bands of age over which g falls by at most e². A band's rate is bounded
    by taking all its events to be as young as its newest, so a trial costs one term a band.
    """
    _, n, horizon = waits.shape
    room = len(times) + horizon
    newest, oldest = np.empty(room, np.int64), np.empty(room, np.int64)
    ages, masses, bounds, running = np.empty(room), np.empty(room), np.empty(room), np.empty(room)
    for r in range(len(last)):
        start, j, given = within_reach(times, first[r], last[r], omori), last[r], 0
        while j >= start:
            newest[given], masses[given] = j, 0.0
            span = (age(times[last[r]], times[j], tau[r]) + omori.c) / omori.p
            while j >= start and times[newest[given]] - times[j] <= min(span, omori.taper):
                masses[given] += heights[j]
                running[j], j = masses[given], j - 1
            oldest[given], given = j + 1, given + 1
        for path in range(n):
            for band in range(given):
                ages[band] = age(times[last[r]], times[newest[band]], tau[r])
            step, wait = 0, 0.0
            while step < horizon:
                bands, total = given + step, rate
                for band in range(bands):
                    bounds[band] = masses[band] * exp(log_g(ages[band], omori))
                    total += bounds[band]
                gap = 0.0 if is_timed else rng.standard_exponential() / total
                wait += gap
                for band in range(bands):
                    ages[band] += gap
                band, level, parent = 0, rng.random() * total, BACKGROUND
                while band < bands and level >= bounds[band]:
                    band, level = band + 1, level - bounds[band]
                if band < bands:
                    parent, low, level = newest[band], oldest[band], rng.random() * masses[band]
                    while low < parent:
                        middle = (low + parent + 1) // 2
                        if running[middle] > level:
                            low = middle
                        else:
                            parent = middle - 1
                    older = times[newest[band]] - times[parent] if band < given else 0.0
                    chance = masses[band] * exp(log_g(ages[band] + older, omori)) / bounds[band]
                    if rng.random() >= chance:
                        continue
                waits[r, path, step], parents[r, path, step] = wait, parent
                newest[bands] = oldest[bands] = len(times) + (r * n + path) * horizon + step
                ages[bands], masses[bands] = 0.0, heights[newest[bands]]
                step, wait = step + 1, 0.0
