"""A preset with the functions that follow from its methods, and checks on their values."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from stppcheck.reference_impl.batches import batches, spread
from stppcheck.reference_impl.evaluation.capabilities import SPEC, capable
from stppcheck.reference_impl.evaluation.grids import area, gauss_rule, tensor_points
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import Contexts, EventSequence, Floats
from stppcheck.spec.errors import AdapterError

# An adapter may broadcast each point against each event of the history.
POINTS_A_CALL = SPEC["blocks"]["draws"]
BOX_ORDERS = (6, 9, 12, 16, 24, 32, 48, 64, 96, 128)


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
        self.errors[integral] = max(self.errors.get(integral, 0.0), error)

    @cached_property
    def typical_wait(self) -> float:
        return float(np.concatenate([np.diff(each.times) for each in self.data]).mean())

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        if self.has("ground_intensity"):
            return checked("ground_intensity", self.preset.ground_intensity(contexts, tau), low=0)
        repeated = contexts.take(np.repeat(np.arange(len(tau)), tau.shape[1]))
        return self._over_box(repeated, tau.ravel(), self._box_order).reshape(tau.shape)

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
        groups = batches(np.full(len(tau), len(points)), POINTS_A_CALL)
        return np.concatenate(
            [self.intensity(contexts.take(rows), tau[rows], points) @ weights for rows in groups]
        )

    @cached_property
    def _box_order(self) -> int:
        """The first Gauss rule on the box that the next one confirms, just after some events."""
        contexts = Contexts.before_targets(self.data, self.preset.min_history)
        contexts = contexts.take(spread(len(contexts), 32))
        tau = contexts.targets()[0] / 4
        order, coarse = BOX_ORDERS[0], self._over_box(contexts, tau, BOX_ORDERS[0])
        for finer in BOX_ORDERS[1:]:
            fine = self._over_box(contexts, tau, finer)
            error = float(np.max(np.abs(fine - coarse) / np.where(fine > 0, fine, 1)))
            if error <= self.tolerance:
                break
            order, coarse = finer, fine
        self.record_error("ground_intensity", error)
        return order


def checked(method: str, values: Floats, low: float = -np.inf) -> Floats:
    if not (values >= low).all():
        wrong = values[~(values >= low)][0]
        raise AdapterError(
            f"{method} returned {wrong} on the data. `pytest conformance` with --data finds the "
            "smallest such case."
        )
    return values


def _in_batches(
    method: Callable[[Contexts, Floats, Floats], Floats],
    contexts: Contexts,
    tau: Floats,
    points: Floats,
) -> Floats:
    points = np.broadcast_to(points, (len(tau), *points.shape[-2:]))
    groups = batches(np.full(len(tau), points.shape[1]), POINTS_A_CALL)
    return np.concatenate([method(contexts.take(rows), tau[rows], points[rows]) for rows in groups])
