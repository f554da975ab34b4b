"""What a picture shows, in the coordinates of its frame. `templates/plots.html` draws it as SVG."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.spec.contract import Floats

SIDE = 240
_SHADES = 16
_BAND_LEVEL = 0.95


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float

    @classmethod
    def over(cls, label: str, *values: ArrayLike) -> "Axis":
        """An axis that holds the finite values, with a margin."""
        every = np.concatenate([np.ravel(each) for each in values]).astype(float)
        finite = every[np.abs(every) < 1e100]
        low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
        margin = 0.05 * (high - low if high - low > 1e-9 * abs(high) + 1e-100 else abs(high) + 1)
        return cls(label, low - margin, high + margin)

    def place(self, values: ArrayLike) -> Floats:
        share: Floats = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.round(SIDE * share, 1)

    def ticks(self) -> list[tuple[float, str]]:
        """The place and text of up to six round values."""
        power = 10.0 ** math.floor(math.log10((self.high - self.low) / 5))
        step = next(m * power for m in (1, 2, 5, 10) if self.high - self.low <= 5.5 * m * power)
        values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(float(self.place(each)), f"{each:.6g}") for each in values]


@dataclass
class Plot:
    """`marks` are a CSS class and an SVG path each, drawn in order."""

    title: str
    caption: str
    x: Axis
    y: Axis
    marks: list[tuple[str, str]] = field(default_factory=list)

    def line(self, x: ArrayLike, y: ArrayLike, style: str = "line") -> "Plot":
        self.marks.append((style, "M" + "L".join(self._points(x, y))))
        return self

    def dots(self, x: ArrayLike, y: ArrayLike, style: str = "dots") -> "Plot":
        self.marks.append((style, "".join(f"M{point}h0" for point in self._points(x, y))))
        return self

    def shade(self, values: Floats, top: float) -> "Plot":
        """Fills the frame with cells indexed [x, y], darker with the square root of the value."""
        share = np.sqrt(np.clip(np.nan_to_num(values / (top or 1)), 0, 1))
        shades = np.round(share * (_SHADES - 1))
        w, h = SIDE / np.array(values.shape)
        for shade in range(1, _SHADES):
            cells = np.argwhere(shades == shade) * (w, h)
            path = "".join(f"M{x:.4g},{y:.4g}h{w:.4g}v{h:.4g}h{-w:.4g}z" for x, y in cells)
            self.marks.append((f"shade s{shade}", path))
        return self

    def _points(self, x: ArrayLike, y: ArrayLike) -> Iterator[str]:
        points = np.column_stack([self.x.place(x).ravel(), self.y.place(y).ravel()])
        return (f"{a:g},{b:g}" for a, b in points[np.isfinite(points).all(axis=1)].tolist())


def pit_plot(title: str, pit: Floats) -> Plot:
    """The ECDF less the diagonal, in the Dvoretzky–Kiefer–Wolfowitz simultaneous band."""
    pit = np.sort(pit[np.isfinite(pit)])
    u = np.linspace(0, 1, SIDE + 1)
    excess = np.searchsorted(pit, u, side="right") / len(pit) - u
    band = math.sqrt(math.log(2 / (1 - _BAND_LEVEL)) / (2 * len(pit)))
    reach = max(1.5 * band, np.abs(excess).max())
    where = "stays inside" if np.abs(excess).max() <= band else "leaves"
    caption = f"{len(pit):,} values. The curve {where} the {_BAND_LEVEL:.0%} simultaneous band."
    plot = Plot(title, caption, Axis("PIT", 0, 1), Axis.over("ECDF − PIT", -reach, reach))
    plot.line([0, 1, 1, 0], [-band, -band, band, band], "band")
    return plot.line([0, 1], [0, 0], "guide").line(u, excess)


def pit_plots(titled: Mapping[str, Floats]) -> list[Plot]:
    return [pit_plot(title, pit) for title, pit in titled.items() if np.isfinite(pit).any()]


def surface_plot(
    title: str, caption: str, x: Floats, y: Floats, values: Floats, top: float
) -> Plot:
    """`values` [x, y] at the cell centres `x` and `y`."""
    return Plot(title, caption, _cells("x", x), _cells("y", y)).shade(values, top)


def _cells(label: str, centres: Floats) -> Axis:
    half = np.ptp(centres) / (len(centres) - 1) / 2 if len(centres) > 1 else 0.5
    return Axis(label, centres[0] - half, centres[-1] + half)
