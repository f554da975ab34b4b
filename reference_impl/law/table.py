"""The compensator of many contexts as a table, to be read and inverted millions of times."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stppcheck.reference_impl.law.inversion import invert
from stppcheck.reference_impl.law.law import Law, bad_value, checked
from stppcheck.reference_impl.quadrature import Antiderivative, integrate
from stppcheck.spec.contract import Contexts, Floats, Ints

CERTAIN = 30.0  # beyond this Λ, the chance of no event is below 1e-13
KNEE = 8.0
MAX_PANELS = 160
# A draw beyond the table makes it this many times longer, at most this often; then it is +inf.
REACH, EXTENSIONS = 64.0, 4


@dataclass(frozen=True, eq=False)
class CompensatorTable:
    """Λ(τ) for R contexts, piecewise polynomial up to each row's own end."""

    law: Law
    contexts: Contexts
    table: Antiderivative
    extensions: int = EXTENSIONS

    @classmethod
    def up_to(cls, law: Law, contexts: Contexts, ends: Floats) -> CompensatorTable:
        # An intensity gets more first panels, so that a narrow peak falls on a node.
        growth = 2 if law.has("exact_ground") and not law.has("own_compensator") else 8
        first = np.minimum(law.gap * growth / 4, ends / 2)
        panels = int(np.ceil(np.log(np.max(ends / first)) / np.log(growth)))
        edges = np.pad(np.geomspace(first, ends, panels + 1, axis=1), [(0, 0), (1, 0)])
        return cls(law, contexts, _tabulate(law, contexts, edges, np.zeros((len(ends), 1))))

    def __call__(self, tau: Floats) -> Floats:
        """Λ (R, G) at waits (R, G) within the table."""
        values = self.table(tau)
        return np.maximum(_unsquash(values) if self._is_squashed else values, 0.0)

    def quantile(self, levels: Floats) -> Floats:
        """The waits (R, G) at which F = 1 − exp(−Λ) reaches `levels`; +inf if it never does."""
        return self._inverse(-np.log1p(-levels))

    @cached_property
    def event_chance(self) -> Floats:
        """F(∞), (R, 1)."""
        if (self._at_end < CERTAIN).any() and self._longer is not None:
            return self._longer.event_chance
        return -np.expm1(-self._at_end)

    def take(self, rows: Ints | slice) -> CompensatorTable:
        return replace(self, contexts=self.contexts.take(rows), table=self.table.take(rows))

    @property
    def _is_squashed(self) -> bool:
        return self.law.has("own_compensator")

    @cached_property
    def _at_end(self) -> Floats:
        return self(self.table.edges[:, -1:])

    def _inverse(self, areas: Floats) -> Floats:
        if (areas > self._at_end).any() and self._longer is not None:
            return self._longer._inverse(areas)
        return invert(self.table, _squash(areas) if self._is_squashed else areas)

    @cached_property
    def _longer(self) -> CompensatorTable | None:
        """This table carried much further, unless Λ has stopped growing."""
        if not self.extensions:
            return None
        edges = self.table.edges[:, -1:] * np.geomspace(1, REACH, 3)
        more = _tabulate(self.law, self.contexts, edges, self._at_end)
        joined = Antiderivative(
            np.hstack([self.table.edges, more.edges[:, 1:]]),
            np.maximum.accumulate(np.hstack([self.table.totals, more.totals[:, 1:]]), axis=1),
            np.hstack([self.table.errors, more.errors[:, 1:]]),
            np.hstack([self.table.series, more.series]),
        )
        longer = replace(self, table=joined, extensions=self.extensions - 1)
        grew = longer._at_end > self._at_end * (1 + self.law.accuracy)
        open_rows = self._at_end < CERTAIN
        return longer if (open_rows & (grew | (self._at_end == 0))).any() else None


def _tabulate(law: Law, contexts: Contexts, edges: Floats, before: Floats) -> Antiderivative:
    """The integral of the ground intensity, or the squashed compensator if there is one.

    A compensator is preferred, since no narrow peak can slip between its nodes. `before`
    (R, 1) is Λ at the first edge.
    """
    tolerance, direct = _accuracy(law, contexts), law.has("own_compensator")
    method = law.compensator if direct else law.ground
    first_nan = np.full((len(edges), 1), np.inf)

    def integrand(rows: Ints, tau: Floats) -> Floats:
        # Kept off zero and infinity, where an intensity may have a pole or overflow.
        values = method(contexts.take(rows), np.maximum(tau, 1e-18 * law.gap)).value
        is_nan = np.isnan(values)
        if is_nan.any():
            found = tau.min(axis=1, where=is_nan, initial=np.inf, keepdims=True)
            first_nan[rows] = np.minimum(first_nan[rows], found)
            values[is_nan] = np.inf if direct else 0.0
        if direct:
            return _squash(values.clip(-1, 1e300))
        return checked("ground_intensity", values, low=0).clip(max=1e100)

    integral = integrate(integrand, edges, 0 if direct else tolerance, tolerance, MAX_PANELS, _cut)
    table = integral.integrand() if direct else replace(integral, totals=integral.totals + before)
    # A formula such as density / survival may break down, but only once an event is certain.
    broken = np.flatnonzero(np.isfinite(first_nan))
    reached = CompensatorTable(law, contexts, table.take(broken))(0.99 * first_nan[broken])
    if (reached < CERTAIN).any():
        raise bad_value("cumulative_hazard" if direct else "ground_intensity", np.nan)
    scale = integral.totals[:, 1:] + (0 if direct else 1)
    law.record_error("cumulative_hazard", float(np.max(np.diff(integral.errors) / scale)))
    return table


def _cut(low: Floats, high: Floats) -> Floats:
    """Evenly in log τ, since laws such as Omori's and Weibull's change fastest near 0."""
    return np.where(low > 0, np.sqrt(low) * np.sqrt(high), high / 3)


def _accuracy(law: Law, contexts: Contexts) -> float:
    """How closely the compensator is worth tabulating: no closer than it can be read."""
    # An adapter that adds τ to the clock cannot be smoother than the clock's own steps.
    latest = max(max(-each.times[0], each.times[-1]) for each in contexts.sequences)
    noise = 4 * np.spacing(latest) / law.gap
    over_box = not (law.has("own_compensator") or law.has("exact_ground"))
    return float(law.accuracy + noise + (law.box_rule.error / 4 if over_box else 0))


def _squash(compensator: Floats) -> Floats:
    """1 + Λ, bending into a logarithm, so that an error relative to it is one relative to 1 + Λ."""
    return 1 + KNEE * np.log1p(compensator / KNEE)


def _unsquash(values: Floats) -> Floats:
    return KNEE * np.expm1((values - 1) / KNEE)
