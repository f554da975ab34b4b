"""A preset as the checks see it: its law, and the scales at which to question it."""

from __future__ import annotations

from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import replace
from functools import cached_property

import numpy as np

from stppcheck.conformance.inputs import forecasts
from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.clock import rounding_cost
from stppcheck.conformance.inputs.scales import INPUTS, ROUNDING, Scales
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.reference_impl.law.law import OWN_LIKELIHOODS, Law
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import Bools, Contexts, Floats
from stppcheck.spec.errors import AdapterError


class Model(Law):
    """It differs from the law that `evaluate` scores in two ways.

    A Gauss rule on a box is too rough to convict by, so it is not used. And under
    `framework_approx` a method that proves noisy is left out of the identities, and left to the
    audit of the scored targets.
    """

    def __init__(self, preset: Preset) -> None:
        super().__init__(preset, preset.examples)
        self.name, self.expensive = preset.name, preset.expensive
        self.facts["gauss_box"] = False
        self.data_scales = Scales.of(preset.examples, preset.space)
        self._noisy: dict[str, bool] = {}

    def _is_given(self, name: str) -> bool:
        if name == "approximate_log_prob":
            return any(self.preset.has(each) and self._is_noisy(each) for each in OWN_LIKELIHOODS)
        return super()._is_given(name) and not self._is_noisy(name)

    def _is_noisy(self, method: str) -> bool:
        """Whether its answers change with the call, or with its shape as a fixed seed's do."""
        if self.facts["exact_tier"] or method not in forecasts.DENSITIES:
            return False
        if method not in self._noisy:
            self._noisy[method], case = False, self.small_case
            longer = self.data_scales.continued(case.contexts, 2, case.rng())
            other = case.with_sequences(longer).rows([1, 2, 0, 1])
            with suppress(AdapterError):  # The wiring check reports it.
                first, second = (
                    forecasts.DENSITIES[method](self.preset, each) for each in (case, other)
                )
                room = ROUNDING["noise"] * self.tolerance("routes").at(first)
                self._noisy[method] = bool((np.abs(second[[2, 3, 1]] - first) > room).any())
        return self._noisy[method]

    @property
    def direct(self) -> Model:
        """The law without `window_log_prob`, which has requirements of its own."""
        return self.without("window_log_prob")

    @property
    def factored(self) -> Model:
        """The law without `intensity_grid`, if its factors give the joint intensity too."""
        other = self.without("intensity_grid")
        return other if other.has("factors") and other.has("compensator") else self

    def scored_compensator(self, contexts: Contexts, tau: Floats) -> Estimate:
        """The compensator, with the room that the one inside a likelihood has to differ from it."""
        value, error = self.compensator(contexts, tau)
        if self.preset.nll_kind == "exact" and self.has("cumulative_hazard"):
            return Estimate(value, error)
        return Estimate(value, error + self.tolerance("compensator").at(value))

    def log_wait_density(self, contexts: Contexts, tau: Floats) -> Estimate:
        return self.ground(contexts, tau).log() - self.scored_compensator(contexts, tau)

    @property
    def clock_step(self) -> float:
        return self.scales.step

    @cached_property
    def small_case(self) -> Case:
        """Three typical histories of uneven lengths, with typical waits."""
        rng, scales, least = np.random.default_rng(0), self.data_scales, self.preset.min_history
        histories = [scales.history(least + extra, "typical", rng) for extra in (24, 22, 27)]
        case = Case.around(histories, scales, rng, 5, (scales.gap / 4, scales.gap))
        return replace(case, points=scales.typical_points((3, 5), rng))

    @cached_property
    def rounding_costs(self) -> dict[str, float]:
        """By method, what the preset loses by rounding its clock to float32."""
        offered = self.forecasts().items()
        return {
            method: rounding_cost(self.preset, self.data_scales, each) for method, each in offered
        }

    @cached_property
    def scales(self) -> Scales:
        """The data's scales, with the resolution that the preset's clock really has."""
        scales = self.data_scales
        if self.preset.precision == "float64":
            return scales
        casts = scales.clock < 2 * scales.span or any(self.rounding_costs.values())
        step = np.spacing(np.float32(scales.clock if casts else scales.span))
        return replace(scales, step=min(max(float(step), scales.step), scales.gap / 10))

    def without(self, *names: str) -> Model:
        _ = self.scales  # Found once, for the copies too.
        return super().without(*names)

    @property
    def longest_history(self) -> int:
        longest = INPUTS["expensive_history"] if self.expensive else self.scales.longest
        return int(max(longest, self.preset.min_history + 40))

    @property
    def horizon(self) -> float:
        """The longest wait, in mean gaps, at which to look for the end of the law."""
        return float(INPUTS["ode_horizon" if self.preset.nll_kind == "exact_ode" else "horizon"])

    @property
    def is_rough(self) -> bool:
        """Whether its kind allows a rule that is good only for data like its own."""
        return self.preset.nll_kind in ("numerical_quadrature", "framework_approx")

    def wait_range(self, own: bool = False) -> tuple[float, float]:
        """The waits to try. With `own`, a rough preset gets only its data's."""
        scales = self.scales
        if own and self.is_rough:
            gaps = scales.gaps.clip(scales.shortest_wait)
            return gaps.min(), gaps.max()
        return scales.shortest_wait, INPUTS["longest_wait"] * scales.gap

    def style(self, style: str, own: bool = False) -> str:
        """With `own`, a rough preset gets only histories like its data's."""
        return "typical" if own and self.is_rough else style

    def rounded_bounds(self, inward: bool) -> Floats:
        """The space's `bounds`, with those of continuous columns moved by a few rounding steps."""
        bounds = self.space.bounds
        size = np.abs(np.where(np.isfinite(bounds), bounds, 0)).max(axis=0) * (
            self.space.classes == 0
        )
        room = ROUNDING["steps_outside"] * np.finfo(self.preset.precision).eps * size
        return bounds + np.outer([1, -1], room if inward else -room)

    def allows(self, points: Floats) -> Bools:
        """Which points (..., W) or places (..., D) lie in the space, to within rounding."""
        space, width = self.space, points.shape[-1]
        low, high = self.rounded_bounds(inward=False)[:, :width]
        inside = np.ones(points.shape[:-1], dtype=bool)
        for k, column in enumerate(np.moveaxis(points, -1, 0)):
            inside &= (column >= low[k]) & (column <= high[k])
            if space.classes[k]:
                inside &= (column == np.floor(column)) & (column < high[k])
        if space.polygon is not None:
            wider = space.polygon.buffer(np.max((space.bounds[0, :width] - low)[:2]))
            inside &= replace(space.of_places, box=None, polygon=wider).contains(points)
        return np.asarray(inside)

    def forecasts(
        self, densities: bool = True, draws: bool = True
    ) -> dict[str, forecasts.Forecast]:
        """By method, a function from a case to that method's answers, one row a context."""
        offered = (forecasts.DENSITIES if densities else {}) | (forecasts.DRAWS if draws else {})
        return {method: each for method, each in offered.items() if self.has(method)}


def fresh_twin(trial: Trial[Model]) -> Preset:
    """A copy of the preset, taken early, that remembers none of the suite's later calls."""
    twin = copy(trial.subject.preset)
    # An adapter may hold something that cannot be copied; then it is its own twin.
    with suppress(Exception):
        twin.adapter = deepcopy(twin.adapter)
    return twin
