"""Hypothesis shrinks a failing case: to fewer events, with round times, waits and points.

The verdict is settled before this starts. Shrinking only chooses the case that is shown.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

import hypothesis
import numpy as np
from hypothesis import strategies

from stppcheck.conformance.inputs.cases import SHOWN_EVENTS, Case
from stppcheck.conformance.inputs.scales import Scales
from stppcheck.spec.contract import Bools, Contexts, Floats

# A number has its first `level` significant digits, up to this level, at which it has all.
_AS_FOUND = 7
_SETTINGS = hypothesis.settings(
    max_examples=100,
    deadline=None,
    database=None,
    phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
    verbosity=hypothesis.Verbosity.quiet,
)


def smallest(
    case: Case,
    fails: Callable[[Case], bool],
    scales: Scales,
    least: int,
    waits: tuple[float, float],
) -> Case:
    """The simplest relative of a case of one row that still `fails`.

    It has at least `least` events, its points lie in the space, and its waits in this range.
    """
    columns = np.argsort(np.abs(np.log(case.waits[0] / scales.gap)))
    alone = (replace(case, waits=case.waits[:, [k]], points=case.points[:, [k]]) for k in columns)
    found = _Found(next(filter(fails, alone), case), scales, least, waits)
    with suppress(hypothesis.errors.NoSuchExample):
        return hypothesis.find(_relatives(found), fails, settings=_SETTINGS, random=Random(0))
    return found.case


@dataclass(frozen=True, repr=False)
class _Found:
    case: Case
    scales: Scales
    least: int
    waits: tuple[float, float]


@strategies.composite
def _relatives(draw: strategies.DrawFn, found: _Found) -> Case:
    """The last events of the history, and its candidates, with each number rounded.

    Hypothesis shrinks only what it has generated, so half of the time this is the case as found.
    """
    case, scales, is_pinned = found.case, found.scales, draw(strategies.booleans())
    (history,) = case.contexts

    def up_to(most: int, least: int = 0) -> int:
        return draw(strategies.integers(most if is_pinned else least, most))

    def levels(count: int) -> Floats:
        """One level for all the events that a message leaves out, and one for each other."""
        older, *shown = (up_to(_AS_FOUND) for _ in range(1 + SHOWN_EVENTS))
        return np.array([older] * count + shown)[-count:]

    history = history[-up_to(len(history), found.least) :]
    start = _start(history.times[0], history.window, up_to(_AS_FOUND), scales)
    gaps = np.diff(history.times, prepend=history.times[0])
    gaps = _durations(gaps, levels(len(history)), scales, scales.shortest_wait, np.inf)[1:]
    times = np.cumsum([start, *gaps])
    if start == history.times[0] and np.array_equal(gaps, np.diff(history.times)):
        times = history.times
    history = history.with_events(times, _points(history.locations, levels(len(history)), scales))
    waits = _durations(case.waits, up_to(_AS_FOUND), scales, *found.waits)
    points = _points(case.points, up_to(_AS_FOUND), scales)
    return Case(Contexts.of([history]), (times[-1] + waits) - times[-1], points, case.variant)


def _rounded(
    values: Floats, sizes: Floats | float, levels: Floats | int, allowed: Callable[[Floats], Bools]
) -> Floats:
    """At level 1 the last digit is the first of `sizes`, and each further level adds one.

    Where the result is not `allowed`, it gets as many more digits as it needs.
    """
    result = values
    for level in range(_AS_FOUND - 1, int(np.min(levels)) - 1, -1):
        decimals = level - 1 - np.floor(np.log10(sizes))
        up, down = 10 ** np.maximum(decimals, 0), 10 ** np.maximum(-decimals, 0)
        rounded = np.rint(values * up / down) * down / up
        result = np.where((level >= levels) & allowed(rounded), rounded, result)
    return result


def _durations(
    values: Floats, levels: Floats | int, scales: Scales, least: float, most: float
) -> Floats:
    """The simplest duration is the data's mean gap, to one digit."""
    simple = np.where(np.equal(levels, 0), np.clip(scales.gap, least, most), values)
    sizes = np.fmax(simple, scales.step)
    return _rounded(simple, sizes, np.maximum(levels, 1), lambda x: (x >= least) & (x <= most))


def _points(points: Floats, levels: Floats | int, scales: Scales) -> Floats:
    """No point is moved onto an edge or over it, and a category stays as it is."""
    is_category = scales.space.classes > 0

    def allowed(rounded: Floats) -> Bools:
        moved = np.where(is_category, points, rounded)
        return np.asarray((scales.inside(moved) == moved).all(axis=-1)[..., None] & ~is_category)

    return _rounded(points, scales.spread, np.expand_dims(levels, -1), allowed)


def _start(time: float, window: tuple[float, float] | None, level: int, scales: Scales) -> float:
    """The simplest start is about the data's own, as a model may be tied to that clock."""
    first, last = (window[0], time + scales.gap) if window else (-np.inf, np.inf)
    start = time if level else max(min(each.times[0] for each in scales.openings), first)
    return float(_rounded(np.array(start), scales.gap, level, lambda x: (x >= first) & (x <= last)))
