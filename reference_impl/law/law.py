"""The law of the next event, from whichever methods an adapter has.

With τ the wait and s the point, the joint intensity is λ(τ, s) = λ(τ) × f(place | τ) × f(marks |
τ, place). The compensator Λ(τ) is the integral of the ground intensity λ(τ) from 0 to τ, and the
next event has the density λ(τ, s) exp(−Λ(τ)).

`tau` is (R, G) where there are no points, and else (R,) with `points` (R, M, W).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.law import calculus
from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.reference_impl.law.facts import facts
from stppcheck.reference_impl.law.grids import BoxRule
from stppcheck.reference_impl.law.queries import POINTS_A_CALL, in_tiles, of_continuations
from stppcheck.reference_impl.law.totals import Totals
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.capability import follows, meaning
from stppcheck.spec.contract import SIGNATURES, Contexts, EventSequence, Floats, Ints
from stppcheck.spec.documents import Needs, document
from stppcheck.spec.errors import AdapterError
from stppcheck.spec.tolerance import Tolerance, tolerance

OfPoints = Callable[[Contexts, Floats, Floats], Estimate]
OWN_LIKELIHOODS = "log_prob", "total_log_prob", "window_log_prob"
SIZES = document("evaluation.yaml")


class Law:
    """`data` is packed. It sets the scale of the kit's own numerics, and nothing else."""

    def __init__(self, preset: Preset, data: Sequence[EventSequence]) -> None:
        self.preset, self.space, self.data = preset, preset.space, data
        # An adapter with a name of its own keeps it, so that its folder is no part of its seeds.
        name = getattr(preset.adapter, "name", None)
        self.name = name if isinstance(name, str) else preset.name
        accuracies = SIZES["compensator_accuracy"]
        self.accuracy: float = max(accuracies[preset.precision], accuracies[preset.nll_kind])
        self.errors: dict[str, float] = {}
        self.facts = facts(preset, data)
        self.hidden: frozenset[str] = frozenset()
        self.opening = False
        self._capabilities: dict[str, bool] = {}

    def has(self, capability: str) -> bool:
        """A method, or an entry of the spec's `capabilities.yaml`."""
        if capability not in self._capabilities:
            self._capabilities[capability] = follows(capability, self._is_given)
        return self._capabilities[capability]

    def _is_given(self, name: str) -> bool:
        if name in self.hidden:
            return False
        return self.facts[name] if name in self.facts else self.preset.has(name)

    def lacking(self, needs: Needs) -> str | None:
        """What the adapter would have to add, in words; `None` if the needs are met."""
        if needs.met_by(self.has):
            return None
        missing = [name for name in needs.alternatives[0] if not self.has(name)]
        # No method would help a model that forecasts another kind of event.
        missing = [name for name in missing if name in self.facts] or missing
        return "needs " + "; and ".join(map(meaning, missing))

    def without(self, *names: str) -> Self:
        """The law that the other methods give. Laws with no method in common are independent."""
        other = copy(self)
        other.hidden, other._capabilities = self.hidden.union(names), {}
        return other

    def only(self, *methods: str) -> Self:
        return self.without(*(each for each in SIGNATURES if each not in methods))

    def from_the_opening(self) -> Self:
        """The law of `window_log_prob`, with a history's first event as the window's start."""
        other = self.only("window_log_prob")
        other.opening = True
        return other

    def tolerance(self, name: str | None) -> Tolerance:
        return tolerance(name or "routes", self.preset.nll_kind, self.preset.precision)

    @cached_property
    def gap(self) -> float:
        """The data's mean wait."""
        return float(np.concatenate([np.diff(each.times) for each in self.data]).mean())

    @cached_property
    def clock_step(self) -> float:
        return float(np.spacing(max(np.abs(each.times).max(initial=0) for each in self.data)))

    def record_error(self, integral: str, error: float) -> None:
        """Keeps the largest estimated relative error of one of the kit's own integrals."""
        self.errors[integral] = max(self.errors.get(integral, 0.0), float(error))

    def ask(
        self, method: str, contexts: Contexts, tau: Floats, points: Floats | None = None
    ) -> Floats:
        """One of the adapter's intensities or densities, as it gives it."""
        return in_tiles(getattr(self.preset, method), contexts, tau, points)

    def totals(self, method: str) -> Totals:
        return Totals(self.preset, method, self.opening)

    # The wait.

    def ground(self, contexts: Contexts, tau: Floats) -> Estimate:
        """λ(τ): the adapter's, or the joint intensity's total, or the compensator's slope."""
        if self.has("ground_intensity"):
            return Estimate(self.ask("ground_intensity", contexts, tau))
        if not self.has("ground"):
            return self.slope(lambda waits: self.compensator(contexts, waits).value, tau)
        rows = contexts.take(np.repeat(np.arange(len(tau)), tau.shape[1]))
        if self.has("exact_ground"):
            total = self.over_marks(
                self.log_intensity, rows, tau.ravel(), np.empty((tau.size, 1, 0))
            )
            return total.exp().reshape(*tau.shape)
        value = self.box_rule.integral(self._place_intensity, rows, tau.ravel()).reshape(tau.shape)
        return Estimate(value, self.box_rule.error * value)

    def compensator(self, contexts: Contexts, tau: Floats) -> Estimate:
        """Λ(τ): the adapter's, or the integral of the ground intensity."""
        if self.has("cumulative_hazard"):
            return Estimate(self.ask("cumulative_hazard", contexts, tau))
        if self.has("window_log_prob"):
            return self.totals("window_log_prob").compensator(contexts, tau)
        return self.integrated_ground(contexts, tau.max(axis=1))(tau)

    def integrated_ground(self, contexts: Contexts, longest: Floats) -> calculus.WaitIntegral:
        """∫ λ(τ) dτ by the kit's own quadrature, up to each context's wait in `longest` (R,)."""

        def ground(rows: Ints, tau: Floats) -> Floats:
            return self.ground(contexts.take(rows), tau).value

        def claimed(tau: Floats) -> Floats:
            return self.compensator(contexts, tau).value

        # Without a compensator to point at narrow peaks, the first panels have to be finer.
        guide, panels = (claimed, 10) if self.has("own_compensator") else (None, 80)
        last = np.log(longest)[:, None]
        first = np.minimum(np.log(max(1e-12 * self.gap, 4 * self.clock_step)), last - 3)
        # Panels narrow towards the long waits, where most of the integral accrues.
        edges = last - (last - first) * np.linspace(1, 0, panels + 1) ** 1.7
        allowed = self.tolerance("compensator")
        # The kit's own error stays far below the tolerance, even where that is a loose one.
        aim = Tolerance(allowed.absolute / 50, min(allowed.relative / 50, allowed.absolute / 50))
        return calculus.over_waits(ground, edges, aim, allowed, self.clock_step, guide)

    def slope(self, compensator: calculus.OfWaits, tau: Floats) -> Estimate:
        noise = 16 * float(np.finfo(self.preset.precision).eps)
        if self.preset.nll_kind != "exact":
            noise = self.tolerance("compensator").absolute / 10
        elif not self.has("cumulative_hazard"):
            noise *= 100  # It is a difference of totals, which are about this much larger.
        return calculus.slope(compensator, tau, noise, self.clock_step)

    # The point.

    def log_intensity(self, contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
        """log λ(τ, s): the adapter's, or else from its factors."""
        if self.has("intensity_grid"):
            with np.errstate(divide="ignore", invalid="ignore"):
                return Estimate(np.log(self.ask("intensity_grid", contexts, tau, points)))
        if self.has("window_log_prob") and not (
            self.has("ground_intensity") and self.has("factors")
        ):
            return self.totals("window_log_prob").log_intensity(contexts, tau, points)
        ground = self.ground(contexts, tau[:, None]).log()
        return ground + self.log_point_density(contexts, tau, points)

    def log_point_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
        """log f(s | τ), of the place and the marks together."""
        if not self.has("factors"):
            return _given(
                self.log_intensity(contexts, tau, points), self.ground(contexts, tau[:, None]).log()
            )
        factors = filter(self.has, ("spatial_log_density", "mark_log_density"))
        start = np.zeros(points.shape[:2])
        return Estimate(sum((self.ask(each, contexts, tau, points) for each in factors), start))

    def log_place_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
        """log f(place | τ). The points' marks play no part, and may be left off."""
        if self.has("spatial_log_density"):
            return Estimate(self.ask("spatial_log_density", contexts, tau, points))
        joint = self.over_marks(self.log_intensity, contexts, tau, points)
        return _given(joint, self.ground(contexts, tau[:, None]).log())

    def log_mark_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
        """log f(marks | τ, place)."""
        if self.has("mark_log_density"):
            return Estimate(self.ask("mark_log_density", contexts, tau, points))
        joint = self.log_intensity if self.has("own_intensity") else self.own_log_density
        if self.has("countable_marks"):
            return _given(
                joint(contexts, tau, points), self.over_marks(joint, contexts, tau, points)
            )
        both = self.log_point_density(contexts, tau, points)
        return (
            _given(both, self.log_place_density(contexts, tau, points))
            if self.has("places")
            else both
        )

    def over_marks(
        self, function: OfPoints, contexts: Contexts, tau: Floats, points: Floats
    ) -> Estimate:
        """log Σ exp(function) over every category, at each point's place."""
        places = points[..., : self.space.dimensions]
        if self.has("no_marks"):
            return function(contexts, tau, places)
        # With no place, all of a row's points have one sum.
        places = places if self.has("places") else places[:, :1]
        value, error = np.empty((2, *places.shape[:2]))
        for rows in blocks(len(tau), places.shape[1] * len(self.space.categories), POINTS_A_CALL):
            every = self.space.with_each_category(places[rows])
            terms = function(
                contexts.take(rows), tau[rows], every.reshape(len(every), -1, self.space.width)
            )
            terms = terms.reshape(*every.shape[:3])
            with np.errstate(invalid="ignore"):
                value[rows], error[rows] = log_sum(terms.value), terms.error.max(axis=2)
        return Estimate(np.broadcast_to(value, points.shape[:2]), error)

    def _place_intensity(self, contexts: Contexts, tau: Floats, places: Floats) -> Floats:
        return np.exp(self.over_marks(self.log_intensity, contexts, tau, places).value)

    @cached_property
    def box_rule(self) -> BoxRule:
        assert self.space.box is not None
        contexts = Contexts.before_targets(self.data, self.preset.min_history)
        rule = BoxRule.chosen(self._place_intensity, contexts, self.space.box, self.accuracy)
        self.record_error("ground_intensity", rule.error)
        return rule

    # The whole event.

    @property
    def own_likelihood(self) -> str:
        return next(filter(self.has, OWN_LIKELIHOODS))

    def own_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
        """log f(τ, s), by the adapter's own likelihood of each history with the candidate added."""
        if self.own_likelihood != "log_prob":
            return self.totals(self.own_likelihood).log_density(contexts, tau, points)
        return Estimate(of_continuations(self.preset.last_log_prob, contexts, tau, points))

    def assembled_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
        """log f(τ, s) = log λ(τ, s) − Λ(τ)."""
        route = (
            self.without("intensity_grid")
            if self.has("factors") and self.has("ground_intensity")
            else self
        )
        return route.log_intensity(contexts, tau, points) - self.compensator(contexts, tau[:, None])

    def own_draws(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """Waits (R, n) and points (R, n, W). Without `sample_next`, a rollout's first step."""
        if self.has("sample_next"):
            return self.preset.sample_next(contexts, n, rng)
        waits, points = self.preset.rollout(contexts, n, 1, rng)
        return waits[:, :, 0], points[:, :, 0]


def log_sum(terms: Floats) -> Floats:
    """log Σ exp over the last axis."""
    top = np.nan_to_num(terms.max(axis=-1, keepdims=True), posinf=0.0, neginf=0.0)
    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(np.log(np.exp(terms - top).sum(axis=-1)) + top[..., 0])


def _given(joint: Estimate, condition: Estimate) -> Estimate:
    """A conditional log-density. Given something impossible, nothing is known of it."""
    impossible = condition.value == -np.inf
    with np.errstate(invalid="ignore"):
        value, error = joint - condition
    return Estimate(np.where(impossible, -np.inf, value), np.where(impossible, np.inf, error))


def checked(what: str, values: Floats, low: float = -np.inf) -> Floats:
    """The values, if none is NaN or below `low`. A score cannot be built on such a one."""
    if not (values >= low).all():
        raise bad_value(what, values[~(values >= low)][0])
    return values


def bad_value(what: str, value: float) -> AdapterError:
    return AdapterError(
        f"{what} returned {value} on the data. `pytest conformance` with --data finds the "
        "smallest such case."
    )
