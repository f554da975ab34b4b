"""Pictures, drawn with matplotlib: as SVG for a page, and as PDF for a paper."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

import numpy as np

from stppcheck.reference_impl.batches import spread
from stppcheck.reference_impl.own_files import signed_figure
from stppcheck.reference_impl.text import printable
from stppcheck.spec.contract import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any

P = ParamSpec("P")

MOST_POINTS = 1000
"""A curve or a cloud is thinned to this many, so that a page stays small."""
BAND_LEVEL = 0.95
GUIDE: dict[str, Any] = {"color": "0.45", "linewidth": 0.7, "linestyle": "--"}
BAND: dict[str, Any] = {"color": "0.9", "linewidth": 0}

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888"]
_STYLE = {
    "figure.figsize": (3.5, 2.8),  # inches: one column of a paper
    "figure.subplot.left": 0.18,
    "figure.subplot.right": 0.95,
    "figure.subplot.bottom": 0.16,
    "figure.subplot.top": 0.94,
    "font.size": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "axes.formatter.limits": (-3, 5),
    "axes.prop_cycle": f"cycler(color={_COLOURS})",
    "text.parse_math": False,  # a name with dollar signs stays text
    "svg.fonttype": "none",
    "svg.hashsalt": "stppcheck",
}


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    svg: bytes
    pdf: bytes

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


def picture(draw: Callable[Concatenate[Axes, P], str]) -> Callable[Concatenate[str, str, P], Plot]:
    """Makes `draw(axes, ...)`, which returns a caption, into `draw(name, title, ...) -> Plot`."""

    def plot(name: str, title: str, /, *args: P.args, **options: P.kwargs) -> Plot:
        from matplotlib import patheffects, style
        from matplotlib.figure import Figure
        from matplotlib.text import Text

        svg, pdf = io.BytesIO(), io.BytesIO()
        with style.context(_STYLE, after_reset=True), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure()
            axes = figure.subplots()
            axes.locator_params("x", nbins=5)
            caption = draw(axes, *args, **options)
            figure.savefig(svg, format="svg", metadata={"Date": None})
            # Letters as outlines: publishers refuse Type 3 fonts, and Type 42 triples the time.
            for text in figure.findobj(Text):
                text.set_path_effects([patheffects.Normal()])
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return Plot(name, printable(title), printable(caption), svg.getvalue(), pdf.getvalue())

    return plot


def save_figures(plots: Iterable[Plot], folder: Path, prefix: str) -> None:
    for each in plots:
        name = f"{prefix}-{each.name}.pdf"
        (folder / name).write_bytes(signed_figure(each.pdf, name, prefix))


def label(text: str) -> str:
    """A user's text, short enough for a legend."""
    text = printable(text)
    return text if len(text) <= 32 else f"{text[:15]}…{text[-16:]}"


def curves(axes: Axes, named: Mapping[str, tuple[Floats, Floats]]) -> None:
    """Lines through (x, y), with a legend if there are several."""
    lines = []
    for x, y in named.values():
        kept = np.append(spread(len(x), MOST_POINTS), -1)
        lines += axes.plot(x[kept], y[kept])
    if len(lines) > 1:
        axes.legend(lines, list(map(label, named)), loc="best")


def band(count: int) -> float:
    """How far the ECDF of independent uniform values strays, by Dvoretzky, Kiefer and Wolfowitz."""
    return math.sqrt(math.log(2 / (1 - BAND_LEVEL)) / (2 * count))


@picture
def pit_plot(axes: Axes, pits: Mapping[str, Floats]) -> str:
    """Each ECDF less the diagonal, scaled by √n so that one band serves them all."""
    u, lines, said = np.linspace(0, 1, 241), {}, []
    for name, pit in pits.items():
        pit = np.sort(pit[np.isfinite(pit)])
        excess = np.searchsorted(pit, u, side="right") / len(pit) - u
        lines[name] = u, math.sqrt(len(pit)) * excess
        where = "stays inside" if np.abs(excess).max() <= band(len(pit)) else "leaves"
        said.append(f"{name} ({len(pit):,} values): {where} the {BAND_LEVEL:.0%} band.")
    reach = 1.1 * max(1.6 * band(1), *(np.abs(y).max() for _, y in lines.values()))
    axes.axhspan(-band(1), band(1), **BAND)
    axes.axhline(0, **GUIDE)
    curves(axes, lines)
    axes.set(xlabel="PIT", ylabel="√n (ECDF − PIT)", xlim=(0, 1), ylim=(-reach, reach))
    return " ".join(said)


def pit_plots(pits: Mapping[str, Floats]) -> list[Plot]:
    pits = {name: pit for name, pit in pits.items() if np.isfinite(pit).any()}
    return [pit_plot("pit", "Probability integral transforms", pits)] if pits else []


@picture
def transformed_time_plot(axes: Axes, compensators: Mapping[str, Floats]) -> str:
    """Ogata's plot. Each array holds the compensator over the wait before each of n targets."""
    count = len(next(iter(compensators.values())))
    events = np.arange(1.0, count + 1)
    # Under a right model the sums are a random walk about the diagonal, with unit variance a step.
    reach = 2.241 * math.sqrt(count)  # the 95% quantile of the largest |W(t)| on [0, 1]
    axes.fill_betweenx([0, count], [-reach, count - reach], [reach, count + reach], **BAND)
    axes.plot([0, count], [0, count], **GUIDE)
    sums = {name: np.cumsum(np.fmin(each, 1e9)) for name, each in compensators.items()}
    curves(axes, {name: (each, events) for name, each in sums.items()})
    end = 1.03 * np.clip(max(each[-1] for each in sums.values()), count, 3 * count)
    axes.set(xlabel="transformed time (events expected)", ylabel="events observed")
    axes.set(xlim=(0, end), ylim=(0, 1.03 * count))
    return (
        "The count of events against the compensator. Above the diagonal a model expects too few "
        f"events; a right one stays in the band {BAND_LEVEL:.0%} of the time. The quiet stretch "
        "that ends a window is not counted, which moves the curve left by about 1 a sequence."
    )


@picture
def surface_plot(
    axes: Axes,
    caption: str,
    x: Floats,
    y: Floats,
    values: Floats,
    top: float,
    draws: Floats | None = None,
) -> str:
    """`values` [x, y] at the cell centres `x` and `y`, under the places (n, 2) of any `draws`."""
    from matplotlib.colors import PowerNorm

    if draws is not None:
        axes.plot(*draws.T, ".", color=_COLOURS[1], markersize=1.5, scalex=False, scaley=False)
    box = (*ends(x), *ends(y))
    norm = PowerNorm(0.5, 0, top or 1)
    image = axes.imshow(
        values.T, "Blues", norm, aspect="auto", interpolation="none", origin="lower", extent=box
    )
    axes.figure.colorbar(image, ax=axes, fraction=0.2, aspect=25)
    axes.set(xlabel="x", ylabel="y", xlim=box[:2], ylim=box[2:])
    return caption


def ends(centres: Floats) -> tuple[float, float]:
    """Of a row of equal cells."""
    half = np.ptp(centres) / (len(centres) - 1) / 2 if len(centres) > 1 else 0
    return centres[0] - (half or 0.5), centres[-1] + (half or 0.5)
