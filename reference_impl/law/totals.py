"""The next event's law from likelihoods of whole sequences, as differences between two of them.

With L(h, t) the log-likelihood of the events h in a window that ends at t, and t₀ the last time,

    log f(τ, s) = L(h + (t₀ + τ, s), t₀ + τ) − L(h, t₀)
    Λ(τ)        = L(h, t₀) − L(h, t₀ + τ)
    log λ(τ, s) = L(h + (t₀ + τ, s), t₀ + τ) − L(h, t₀ + τ).

`total_log_prob` always ends at its last event, and so gives the first line alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.reference_impl.law.queries import calls_of, of_continuations
from stppcheck.reference_impl.preset import Preset, closed
from stppcheck.spec.contract import Contexts, EventSequence, Floats
from stppcheck.spec.tolerance import tolerance


@dataclass(frozen=True)
class Totals:
    """With `opening`, each sequence's first event only marks where its window opens.

    A history of that one event is then the empty history, and its target the first event.
    """

    preset: Preset
    method: str
    opening: bool = False

    def log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
        after = of_continuations(self._to_the_last_event, contexts, tau, points)
        return self._less(after, self.after(contexts, np.zeros((len(tau), 1))), -np.inf)

    def compensator(self, contexts: Contexts, tau: Floats) -> Estimate:
        before = self.after(contexts, np.zeros((len(tau), 1)))
        value, error = self._less(self.after(contexts, tau), before, 0.0)
        return Estimate(-value, error)

    def log_intensity(self, contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
        after = of_continuations(self._to_the_last_event, contexts, tau, points)
        return self._less(after, self.after(contexts, tau[:, None]), -np.inf)

    def scores(self, contexts: Contexts) -> Floats:
        """log f (R,) of the event after each context. After an impossible event it is NaN."""
        # Neighbouring targets share a prefix, which is asked for once.
        ends = np.column_stack(
            [np.tile(contexts.row, 2), np.append(contexts.last, contexts.last + 1)]
        )
        (row, last), which = (each.T for each in np.unique(ends, axis=0, return_inverse=True))
        totals = self.after(Contexts(contexts.sequences, row, last), np.zeros((len(row), 1)))
        before, after = totals[which.ravel(), 0].reshape(2, -1)
        with np.errstate(invalid="ignore"):
            return np.asarray(after - before)

    def after(self, contexts: Contexts, tau: Floats) -> Floats:
        """L (R, G) of each history, in a window that runs on for `tau`."""
        histories, row = list(contexts), np.repeat(np.arange(len(tau)), tau.shape[1])
        ends, totals = (contexts.events()[0][:, None] + tau).ravel(), np.empty(tau.size)
        for call in calls_of(contexts.last[row] + 1):
            totals[call] = self._until([histories[r] for r in row[call]], ends[call])
        return totals.reshape(tau.shape)

    def _to_the_last_event(self, sequences: list[EventSequence]) -> Floats:
        return self._until(sequences, [each.times[-1] for each in sequences])

    def _until(self, sequences: list[EventSequence], ends: Sequence[float] | Floats) -> Floats:
        if self.method == "total_log_prob":
            return self.preset.total_log_prob(sequences)
        if not self.opening:
            return self.preset.window_log_prob(list(map(closed, sequences, ends)))
        # Nothing happens in no time, so that window has L = 0 whatever the model.
        totals = np.zeros(len(sequences))
        spans = [
            (float(each.times[0]), float(end)) for each, end in zip(sequences, ends, strict=True)
        ]
        if asked := [
            k for k, (start, end) in enumerate(spans) if end > start or len(sequences[k]) > 1
        ]:
            windows = [replace(sequences[k][1:], window=spans[k]) for k in asked]
            totals[asked] = self.preset.window_log_prob(windows)
        return totals

    def _less(self, after: Floats, before: Floats, unknown: float) -> Estimate:
        """Rounding grows with the totals, and an impossible history says nothing of what
        follows."""
        rounding = tolerance("prefix", "exact", self.preset.precision).relative
        with np.errstate(invalid="ignore"):
            value = np.where(before == -np.inf, unknown, after - before)
        return Estimate(value, rounding * np.abs(before))
