"""The cumulative hazard of each context, tabulated once for every section that needs it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stppcheck.reference_impl.evaluation.inversion import invert
from stppcheck.reference_impl.evaluation.model import Model, bad_value, checked
from stppcheck.reference_impl.quadrature import Antiderivative, integrate
from stppcheck.spec.contract import Contexts, Floats, Ints

CERTAIN = 30.0  # beyond this Λ, the chance of no event is below 1e-13
KNEE = 8.0
MAX_PANELS = 160
# A draw beyond the table makes it this many times longer, at most this often; then it is +inf.
REACH, EXTENSIONS = 64.0, 4


@dataclass(frozen=True, eq=False)
class Hazard:
    """Λ(τ) for R contexts, piecewise polynomial up to each row's own end."""

    model: Model
    contexts: Contexts
    table: Antiderivative
    extensions: int = EXTENSIONS

    @classmethod
    def up_to(cls, model: Model, contexts: Contexts, ends: Floats) -> Hazard:
        # An intensity gets more first panels, so that a narrow peak falls on a node.
        growth = 2 if model.has("ground_intensity") and not model.has("cumulative_hazard") else 8
        first = np.minimum(model.typical_wait * growth / 4, ends / 2)
        panels = int(np.ceil(np.log(np.max(ends / first)) / np.log(growth)))
        edges = np.pad(np.geomspace(first, ends, panels + 1, axis=1), [(0, 0), (1, 0)])
        return cls(model, contexts, _tabulate(model, contexts, edges, np.zeros((len(ends), 1))))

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

    def take(self, rows: Ints | slice) -> Hazard:
        return replace(self, contexts=self.contexts.take(rows), table=self.table.take(rows))

    @property
    def _is_squashed(self) -> bool:
        return self.model.has("cumulative_hazard")

    @cached_property
    def _at_end(self) -> Floats:
        return self(self.table.edges[:, -1:])

    def _inverse(self, areas: Floats) -> Floats:
        if (areas > self._at_end).any() and self._longer is not None:
            return self._longer._inverse(areas)
        return invert(self.table, _squash(areas) if self._is_squashed else areas)

    @cached_property
    def _longer(self) -> Hazard | None:
        """This table carried much further, unless Λ has stopped growing."""
        if not self.extensions:
            return None
        edges = self.table.edges[:, -1:] * np.geomspace(1, REACH, 3)
        more = _tabulate(self.model, self.contexts, edges, self._at_end)
        joined = Antiderivative(
            np.hstack([self.table.edges, more.edges[:, 1:]]),
            np.maximum.accumulate(np.hstack([self.table.totals, more.totals[:, 1:]]), axis=1),
            np.hstack([self.table.errors, more.errors[:, 1:]]),
            np.hstack([self.table.series, more.series]),
        )
        longer = replace(self, table=joined, extensions=self.extensions - 1)
        grew = longer._at_end > self._at_end * (1 + self.model.tolerance)
        open_rows = self._at_end < CERTAIN
        return longer if (open_rows & (grew | (self._at_end == 0))).any() else None


def _tabulate(model: Model, contexts: Contexts, edges: Floats, before: Floats) -> Antiderivative:
    """The integral of the ground intensity, or the squashed cumulative hazard if there is one.

    A cumulative hazard is preferred, since no narrow peak can slip between its nodes. `before`
    (R, 1) is Λ at the first edge.
    """
    tolerance, direct = model.hazard_tolerance(contexts), model.has("cumulative_hazard")
    method = model.preset.cumulative_hazard if direct else model.unchecked_ground_intensity
    first_nan = np.full((len(edges), 1), np.inf)

    def integrand(rows: Ints, tau: Floats) -> Floats:
        # Kept off zero and infinity, where a hazard may have a pole or overflow.
        values = method(contexts.take(rows), np.maximum(tau, 1e-18 * model.typical_wait))
        is_nan = np.isnan(values)
        if is_nan.any():
            found = tau.min(axis=1, where=is_nan, initial=np.inf, keepdims=True)
            first_nan[rows] = np.minimum(first_nan[rows], found)
            values[is_nan] = np.inf if direct else 0.0
        if direct:
            return _squash(values.clip(-1, 1e300))
        return checked("ground_intensity", values, low=0).clip(max=1e100)

    integral = integrate(integrand, edges, 0 if direct else tolerance, tolerance, MAX_PANELS)
    table = integral.integrand() if direct else replace(integral, totals=integral.totals + before)
    # A formula such as density / survival may break down, but only once an event is certain.
    broken = np.flatnonzero(np.isfinite(first_nan))
    reached = Hazard(model, contexts, table.take(broken))(0.99 * first_nan[broken])
    if (reached < CERTAIN).any():
        raise bad_value("cumulative_hazard" if direct else "ground_intensity", np.nan)
    scale = integral.totals[:, 1:] + (0 if direct else 1)
    model.record_error("cumulative_hazard", float(np.max(np.diff(integral.errors) / scale)))
    return table


def _squash(hazard: Floats) -> Floats:
    """1 + Λ, bending into a logarithm, so that an error relative to it is one relative to 1 + Λ."""
    return 1 + KNEE * np.log1p(hazard / KNEE)


def _unsquash(values: Floats) -> Floats:
    return KNEE * np.expm1((values - 1) / KNEE)
