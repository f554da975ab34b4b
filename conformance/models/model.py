"""A preset as the checks see it: its capabilities, its scales, and its own forecasts."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.models import forecasts
from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.clock import rounding_cost
from stppcheck.conformance.models.scales import INPUTS, Scales
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.law.facts import facts
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import Contexts, Floats
from stppcheck.spec.documents import Needs, document
from stppcheck.spec.tolerance import Tolerance, tolerance

# Pairs of a history event and a query in one call: vectorised adapters hold them all at once.
_PAIRS = 1_000_000


class Model:
    def __init__(self, preset: Preset) -> None:
        self.preset, self.name = preset, preset.name
        self.expensive = bool(getattr(preset.adapter, "expensive", False))
        self.data_scales = Scales.of(preset.examples, preset.domain)
        self._repeatable: dict[str, bool] = {}

    def has(self, capability: str) -> bool:
        """A method, or an entry of the spec's `capabilities.yaml`."""
        preset = self.preset
        approximate = preset.nll_kind == "framework_approx"
        if needs := document("capabilities.yaml").get(capability, {}).get("from"):
            return Needs.parse(needs).met_by(self.has)
        if capability in (known := facts(preset, preset.examples)):
            return known[capability]
        if capability == "approximate_log_prob":
            return approximate and preset.has("log_prob")
        return preset.has(capability) and not (approximate and self._is_estimate(capability))

    def _is_estimate(self, method: str) -> bool:
        if method in ("log_prob", "total_log_prob"):
            return True
        if method not in forecasts.DENSITIES:
            return False
        if method == "cumulative_hazard" and self.has("ground_intensity"):
            return True
        if method not in self._repeatable:
            ask = partial(forecasts.DENSITIES[method], self.preset, self.small_case)
            self._repeatable[method] = np.allclose(ask(), ask(), rtol=1e-6, equal_nan=True)
        return not self._repeatable[method]

    def tolerance(self, name: str | None) -> Tolerance:
        return tolerance(name or "routes", self.preset.nll_kind, self.preset.precision)

    @cached_property
    def small_case(self) -> Case:
        """Three typical histories of uneven lengths, with typical waits."""
        rng, scales, least = np.random.default_rng(0), self.data_scales, self.preset.min_history
        histories = [scales.history(least + extra, "typical", rng) for extra in (24, 22, 27)]
        case = Case.around(histories, scales, rng, 5, (scales.gap / 4, scales.gap))
        return replace(case, places=scales.typical_places(15, rng).reshape(3, 5, -1))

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

    @property
    def longest_history(self) -> int:
        longest = INPUTS["expensive_history"] if self.expensive else self.scales.longest
        return int(max(longest, self.preset.min_history + 40))

    def wait_range(self, own: bool = False) -> tuple[float, float]:
        """The waits to try. With `own`, a numerical_quadrature preset gets only its data's."""
        scales = self.scales
        if own and self.preset.nll_kind == "numerical_quadrature":
            gaps = scales.gaps.clip(scales.shortest_wait)
            return gaps.min(), gaps.max()
        return scales.shortest_wait, INPUTS["longest_wait"] * scales.gap

    def style(self, style: str, own: bool = False) -> str:
        """With `own`, a numerical_quadrature preset gets only histories like its data's."""
        return "typical" if own and self.preset.nll_kind == "numerical_quadrature" else style

    def rounded_box(self, inward: bool) -> tuple[Floats, Floats] | None:
        """The domain's lower and upper corners, moved by a few rounding steps."""
        if self.preset.domain is None:
            return None
        low, high = np.transpose(self.preset.domain)
        step = (4 if inward else -4) * np.finfo(self.preset.precision).eps * np.maximum(-low, high)
        return low + step, high - step

    def forecasts(
        self, densities: bool = True, draws: bool = True
    ) -> dict[str, Callable[[Preset, Case], Floats]]:
        """By method, a function from a case to that method's answers, one row a context."""
        offered = (forecasts.DENSITIES if densities else {}) | (forecasts.DRAWS if draws else {})
        return {method: each for method, each in offered.items() if self.has(method)}

    def next_draws(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        if self.has("sample_next"):
            return self.preset.sample_next(contexts, n, rng)
        waits, places = self.preset.rollout(contexts, n, 1, rng)
        return waits[:, :, 0], places[:, :, 0]

    def log_prob_of(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        """log_prob (R, M) of each candidate (tau[r], points[r, m]) as the next event."""
        histories, columns = list(contexts), points.shape[1]
        waits, places = np.repeat(tau, columns), points.reshape(-1, points.shape[-1])
        size = max(4 * _PAIRS // (int(contexts.last.max()) + 8) ** 2, 1)
        scores = []
        for start in range(0, len(waits), size):
            candidates = range(start, min(start + size, len(waits)))
            sequences = [histories[k // columns].then(waits[k], places[k]) for k in candidates]
            scores += [each[-1] for each in self.preset.log_prob(sequences)]
        return np.reshape(scores, points.shape[:2])


def fresh_twin(trial: Trial[Model]) -> Preset:
    """A copy of the preset, taken early, that remembers none of the suite's later calls."""
    twin = copy(trial.subject.preset)
    # An adapter may hold something that cannot be copied; then it is its own twin.
    with suppress(Exception):
        twin.adapter = deepcopy(twin.adapter)
    return twin


def blocks(contexts: Contexts, columns: int) -> Iterator[tuple[slice, slice]]:
    """Rows and columns of a large query, in parts that an adapter can hold in memory."""
    size = max(_PAIRS // (int(contexts.last.max()) + 8), 1)
    height = max(size // columns, 1)
    for row in range(0, len(contexts), height):
        for column in range(0, columns, size):
            yield slice(row, row + height), slice(column, column + size)
