"""Points that form a grid, on which work can be done an axis at a time."""

import numpy as np

from stppcheck.spec.contract import Floats

# A term this far below the largest adds nothing, and `exp` is slow where it underflows.
FLOOR = -200.0


def grids(points: Floats) -> tuple[Floats, Floats]:
    """Points (R, M, 2) as P grids: x (R, P, A) and y (R, P, B), with M = P · A · B.

    Scattered points are M grids of one point. Work on a real grid separates by axis.
    """
    height = int(np.argmax(points[0, :, 0] != points[0, 0, 0]))
    if height > 1 and points.shape[1] % height == 0:
        x, y = np.moveaxis(points.reshape(len(points), -1, height, 2), -1, 0)
        if (x == x[:, :, :1]).all() and (y == y[:, :1]).all():
            return x[:, None, :, 0], y[:, :1]
    return points[:, :, :1], points[:, :, 1:]


def gaussians_on_grid(
    peaks: Floats, means: Floats, scales: Floats, points: Floats
) -> Floats | None:
    """The log (R, M) of a sum of Gaussians of log-height `peaks` (R, C), as a matrix product.

    `means` and `scales` are (R, C, 2). `None` if the points are no grid, or reach the far tails.
    """
    x, y = grids(points)
    if y.shape[2] == 1:
        return None
    across, up = (
        -(((each[:, 0, :, None] - means[:, None, :, axis]) / scales[:, None, :, axis]) ** 2) / 2
        for axis, each in enumerate((x, y))
    )
    across, up = (np.exp(np.maximum(each, 1.5 * FLOOR)) for each in (across + peaks[:, None], up))
    density: Floats = np.log(across @ up.mT).reshape(len(x), -1)
    return density if density.min() > FLOOR else None
