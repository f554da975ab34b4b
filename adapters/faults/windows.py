"""Mistakes in the likelihood of a whole window."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stppcheck.adapters.faults.parts import Fault, only
from stppcheck.adapters.presets.events import Watched
from stppcheck.adapters.presets.multivariate import Multivariate
from stppcheck.adapters.presets.toys import Window
from stppcheck.spec.contract import EventSequence, Floats


def _until_last_event(data: Watched) -> Watched:
    end = data.start.copy()
    np.maximum.at(end, data.owner, data.times)
    return replace(data, end=end)


class QuietStretchMissing(Fault, Window):
    """The compensator stops at the last event."""

    caught_by = "window-integrates-to-one"
    cause = "quiet stretch"

    def compensator(self, data: Watched) -> Floats:
        return super().compensator(_until_last_event(data))


class QuietStretchWithoutOffspring(Fault, Window):
    """After the last event only the background is integrated."""

    caught_by = "window-integrates-to-one"
    cause = "lacks a term"

    def compensator(self, data: Watched) -> Floats:
        short = _until_last_event(data)
        return super().compensator(short) + self.rate * (data.end - short.end)


class KernelsIntegratedForEver(Fault, Window):
    """Each event is charged all its offspring, those after the window's end included."""

    caught_by = "window-integrates-to-one"

    def compensator(self, data: Watched) -> Floats:
        return self.rate * (data.end - data.start) + self.branching * data.sums(
            np.ones_like(data.times)
        )


class FirstEventNotScored(Fault, Window):
    """The sum of log intensities begins with the second event."""

    caught_by = "window-integrates-to-one"
    cause = "first event"

    def log_intensities(self, data: Watched) -> Floats:
        logs = super().log_intensities(data)
        logs[data.first] = 0
        return logs


class WindowOpensAtFirstEvent(Fault, Window):
    """The wait for the first event costs nothing."""

    caught_by = "window-integrates-to-one"
    cause = "first event"

    def compensator(self, data: Watched) -> Floats:
        start = data.end.copy()
        np.minimum.at(start, data.owner, data.times)
        return super().compensator(replace(data, start=start))


class WindowOpensAtZero(Fault, Window):
    """The background is integrated from time 0, wherever the window opens."""

    caught_by = "window-integrates-to-one"
    cause = "starts at time 0"

    def compensator(self, data: Watched) -> Floats:
        return super().compensator(data) + self.rate * data.start


class UnitRateWindow(Fault, Window):
    """The likelihood is relative to a unit-rate Poisson process: the window's length is added."""

    caught_by = "window-integrates-to-one"
    cause = "unit-rate"

    def compensator(self, data: Watched) -> Floats:
        return super().compensator(data) - (data.end - data.start)


class EmptyWindowIsFree(Fault, Window):
    """A window without events returns 0 at once."""

    caught_by = "window-integrates-to-one"

    def window_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        return np.where(list(map(len, sequences)), super().window_log_prob(sequences), 0)


class EventExcitesItself(Fault, Window):
    """The sum over earlier events includes the event itself."""

    caught_by = "window-integrates-to-one"

    def excitations(self, data: Watched) -> Floats:
        return super().excitations(data) + 1


class KernelConstantRounded(Fault, Window):
    """The compensator's branching ratio is 0.1% smaller than the intensity's."""

    caught_by = "window-integrates-to-one"

    def compensator(self, data: Watched) -> Floats:
        return Window(self.rate, 0.999 * self.branching, self.decay).compensator(data)


@only("window_log_prob")
class AbsentTypesAreFree(Fault, Multivariate):
    """The background is integrated only for the types that occur in the window."""

    caught_by = "window-integrates-to-one"
    cause = "a type"

    def log_likelihood(self, data: Watched) -> Floats:
        absent = np.ones((len(data.start), len(self.rates)))
        absent[data.owner, self.types(data.points)] = 0
        return np.asarray(
            super().log_likelihood(data) + absent @ self.rates * (data.end - data.start)
        )


class WindowStopsShortOfEvents(Fault, Multivariate):
    """Every method is sound but `window_log_prob`, which leaves out the quiet stretch."""

    caught_by = "window-matches-events"
    cause = "quiet stretch"

    def log_likelihood(self, data: Watched) -> Floats:
        return super().log_likelihood(_until_last_event(data))


class WindowOfAnotherModel(Fault, Multivariate):
    """`window_log_prob` is a sound likelihood, but of parameters from before the last update."""

    caught_by = "window-matches-events"

    def window_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        return Multivariate(decays=(1.001 * self.decays[0],)).window_log_prob(sequences)
