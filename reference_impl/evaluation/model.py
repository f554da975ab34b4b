"""A preset with the functions that follow from its methods, and checks on their values."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from stppcheck.reference_impl.batches import blocks, spread
from stppcheck.reference_impl.evaluation.capabilities import SPEC, capable
from stppcheck.reference_impl.evaluation.grids import area, gauss_rule, tensor_points
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import Contexts, EventSequence, Floats
from stppcheck.spec.errors import AdapterError

# An adapter may broadcast each point against each event of the history.
POINTS_A_CALL = SPEC["blocks"]["draws"]
BOX_ORDERS = (6, 9, 12, 16, 24, 32, 48, 64, 96, 128, 192)


class Model:
    """`data` sets the scale of the kit's own numerics, and never changes what is computed."""

    def __init__(self, preset: Preset, data: Sequence[EventSequence]) -> None:
        self.preset, self.data = preset, data
        tolerances = SPEC["hazard_tolerance"]
        self.tolerance: float = max(tolerances[preset.precision], tolerances[preset.nll_kind])
        # An adapter with a name of its own keeps it, so that its folder is no part of its seeds.
        name = getattr(preset.adapter, "name", None)
        self.name = name if isinstance(name, str) else preset.name
        self.errors: dict[str, float] = {}

    def has(self, capability: str) -> bool:
        return capable(self.preset, capability)

    def record_error(self, integral: str, error: float) -> None:
        """Keeps the largest estimated relative error of one of the kit's own integrals."""
        self.errors[integral] = max(self.errors.get(integral, 0.0), float(error))

    @cached_property
    def typical_wait(self) -> float:
        return float(np.concatenate([np.diff(each.times) for each in self.data]).mean())

    def hazard_tolerance(self, contexts: Contexts) -> float:
        """How closely the hazard is worth tabulating: no closer than it can be read."""
        # An adapter that adds τ to the clock cannot be smoother than the clock's own steps.
        latest = max(np.abs(each.times[[0, -1]]).max() for each in contexts.sequences)
        noise = 4 * np.spacing(latest) / self.typical_wait
        over_box = not (self.has("cumulative_hazard") or self.has("ground_intensity"))
        return float(self.tolerance + noise + (self._box_rule[1] / 4 if over_box else 0))

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        return checked("ground_intensity", self.unchecked_ground_intensity(contexts, tau), low=0)

    def unchecked_ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        if self.has("ground_intensity"):
            return self.preset.ground_intensity(contexts, tau)
        repeated = contexts.take(np.repeat(np.arange(len(tau)), tau.shape[1]))
        return self._over_box(repeated, tau.ravel(), self._box_rule[0]).reshape(tau.shape)

    def intensity(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        """tau (R,) and points (R, M, D) or, shared by all rows, (M, D) -> (R, M)."""
        if self.has("intensity_grid"):
            values = _in_batches(self.preset.intensity_grid, contexts, tau, points)
            return checked("intensity_grid", values, low=0)
        ground = self.ground_intensity(contexts, tau[:, None])
        return ground * np.exp(self.spatial_log_density(contexts, tau, points))

    def spatial_log_density(
        self, contexts: Contexts, tau: Floats, points: Floats, ground: Floats | None = None
    ) -> Floats:
        """Shapes as `intensity`. `ground` (R, 1) is the ground intensity, if already known."""
        if self.has("spatial_log_density"):
            values = _in_batches(self.preset.spatial_log_density, contexts, tau, points)
            return checked("spatial_log_density", values)
        ground = self.ground_intensity(contexts, tau[:, None]) if ground is None else ground
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(np.where(ground > 0, self.intensity(contexts, tau, points) / ground, 0))

    def _over_box(self, contexts: Contexts, tau: Floats, order: int) -> Floats:
        box = self.preset.domain
        assert box is not None
        nodes, weights = gauss_rule(order)
        points = tensor_points(box, nodes)
        weights = area(box) * tensor_points(((0, 1),) * len(box), weights).prod(axis=1)
        groups = blocks(len(tau), len(points), POINTS_A_CALL)
        return np.concatenate(
            [self.intensity(contexts.take(rows), tau[rows], points) @ weights for rows in groups]
        )

    @cached_property
    def _box_rule(self) -> tuple[int, float]:
        """The order and error of the first Gauss rule on the box that every finer one confirms.

        Where none does, as for a histogram, it is the first that is nearly as good as the best.
        """
        contexts = Contexts.before_targets(self.data, self.preset.min_history)
        contexts = contexts.take(spread(len(contexts), 32))
        # Soon after an event, where a triggering kernel is at its sharpest.
        tau = contexts.targets()[0] / 4
        rules = np.array([self._over_box(contexts, tau, order) for order in BOX_ORDERS])
        rules /= np.where(rules.any(axis=0), rules.max(axis=0), 1)
        errors = np.array(
            [np.abs(rules[i + 1 :] - rule).max() for i, rule in enumerate(rules[:-1])]
        )
        chosen = int(np.argmax(errors <= max(self.tolerance, 3 * errors.min())))
        self.record_error("ground_intensity", errors[chosen])
        return BOX_ORDERS[chosen], errors[chosen]


def checked(method: str, values: Floats, low: float = -np.inf) -> Floats:
    if not (values >= low).all():
        raise bad_value(method, values[~(values >= low)][0])
    return values


def bad_value(method: str, value: float) -> AdapterError:
    return AdapterError(
        f"{method} returned {value} on the data. `pytest conformance` with --data finds the "
        "smallest such case."
    )


def _in_batches(
    method: Callable[[Contexts, Floats, Floats], Floats],
    contexts: Contexts,
    tau: Floats,
    points: Floats,
) -> Floats:
    points = np.broadcast_to(points, (len(tau), *points.shape[-2:]))
    groups = blocks(len(tau), points.shape[1], POINTS_A_CALL)
    return np.concatenate([method(contexts.take(rows), tau[rows], points[rows]) for rows in groups])
