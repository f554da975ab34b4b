"""The map of where a model expects too few events, and where too many.

If f is the density that a right model gave each of N places, the sum of 1/f over the events in a
cell has the mean N × the cell's area. That is Stoyan and Grabarnik's residual (Baddeley, Turner,
Møller and Hazelton 2005, Residual analysis for spatial point processes). It needs only the rows.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from stppcheck.reference_impl.batches import spread
from stppcheck.reference_impl.evaluation.summaries import Columns
from stppcheck.report.plots import GUIDE, MOST_POINTS, Axes, Plot, picture
from stppcheck.spec.contract import Floats
from stppcheck.spec.space import Space

COLUMNS = ("x", "y", "z", "nll_place")

_EVENTS_A_CELL, _FEWEST_CELLS, _MOST_CELLS = 8, 16, 900
_MARGIN = 0.025  # without a domain, the share of the events that is left off on each side
_DOUBLINGS = 3


def residual_plots(name: str, title: str, rows: Columns, summary: Mapping[str, Any]) -> list[Plot]:
    """`rows` are the scored ones. There is no map without places that differ."""
    space = Space.declared(**_region(summary))
    axes = "xyz"[: space.dimensions]
    if not axes or not all(each in rows for each in (*axes, "nll_place")):
        return []
    kept = np.isfinite(rows["nll_place"])
    places = np.column_stack([rows[each][kept] for each in axes])
    if len(places) < _FEWEST_CELLS:
        return []
    box = np.array(space.box or np.quantile(places, [_MARGIN, 1 - _MARGIN], axis=0).T)
    if not (np.diff(box) > 1e-9 * np.abs(box).max(axis=1, keepdims=True)).all():
        return []
    edges, ratio = residuals(places, rows["nll_place"][kept], box, space.polygon)
    return [(_line if len(axes) == 1 else _map)(name, title, edges, ratio, places, space.polygon)]


def _region(summary: Mapping[str, Any]) -> dict[str, Any]:
    """The data's region if it has one, or else the model's domain."""
    space = summary.get("space") or {"dimensions": 2, "domain": summary["adapter"].get("domain")}
    region = summary.get("data", {}).get("region") if space["dimensions"] == 2 else None
    return {"dimensions": space["dimensions"], "domain": region or space["domain"]}


def residuals(
    places: Floats, nll: Floats, box: Floats, polygon: Any
) -> tuple[list[Floats], Floats]:
    """The cells' edges along x and y, and in each cell Σ 1/f over its mean. A z is summed over.

    One typical event is added to both, so that a cell that can show little stays near 1.
    """
    inside = ((places >= box[:, 0]) & (places <= box[:, 1])).all(axis=1)
    weights = np.exp(np.clip(nll[inside] - np.log(np.diff(box)).sum(), -50, 50))
    effective_count = weights.sum() ** 2 / (weights @ weights or 1)
    # Where a few events carry most of the weight, the cells must be large.
    cells = np.clip(effective_count / _EVENTS_A_CELL, _FEWEST_CELLS, _MOST_CELLS)
    shown = min(len(box), 2)
    side = int(min(cells ** (1 / shown), 40))
    edges = [np.linspace(low, high, side + 1) for low, high in box[:shown]]
    observed = np.histogramdd(places[inside, :shown], edges, weights=weights)[0]
    share = np.full(observed.shape, 1 / observed.size)
    if polygon is not None:
        import shapely

        x, y = edges[0][:, None], edges[1][None, :]
        squares = shapely.box(x[:-1], y[:, :-1], x[1:], y[:, 1:])
        share = shapely.area(shapely.intersection(squares, polygon)) / np.diff(box).prod()
    one_event = len(places) / observed.size / _EVENTS_A_CELL
    return edges, (observed + one_event) / (len(places) * share + one_event)


_CAPTION = "Each event counts as one over the density that the model gave its place."
_LABEL = "observed / expected"


@picture
def _line(axes: Axes, edges: list[Floats], ratio: Floats, places: Floats, polygon: Any) -> str:
    axes.axhline(1, **GUIDE)
    axes.stairs(ratio, edges[0], baseline=None)
    axes.set(xlabel="x", ylabel=_LABEL, ylim=(0, None))
    return f"Above 1 the model expects too few events. {_CAPTION}"


@picture
def _map(axes: Axes, edges: list[Floats], ratio: Floats, places: Floats, polygon: Any) -> str:
    box = (*edges[0][[0, -1]], *edges[1][[0, -1]])
    image = axes.imshow(
        np.log2(ratio).T,
        "RdBu_r",
        aspect="auto",
        interpolation="none",
        vmin=-_DOUBLINGS,
        vmax=_DOUBLINGS,
        origin="lower",
        extent=box,
    )
    image.sticky_edges.x[:] = image.sticky_edges.y[:] = []
    if polygon is not None:
        from shapely import orient_polygons
        from shapely.plotting import patch_from_polygon

        outline = patch_from_polygon(orient_polygons(polygon), fill=False, linewidth=0.9)
        image.set_clip_path(axes.add_patch(outline))
        axes.set_aspect("equal", "datalim")
        axes.autoscale()
    x, y = places[spread(len(places), MOST_POINTS), :2].T
    axes.plot(x, y, ".", color="0.1", markersize=1.2, markeredgewidth=0, scalex=False, scaley=False)
    bar = axes.figure.colorbar(image, ax=axes, label=_LABEL, fraction=0.16, aspect=25)
    doublings = range(-_DOUBLINGS, _DOUBLINGS + 1)
    bar.set_ticks(list(doublings), labels=[f"1/{2**-k}" if k < 0 else str(2**k) for k in doublings])
    axes.set(xlabel="x", ylabel="y")
    return f"Red cells hold more events (dots) than the model expects, and blue fewer. {_CAPTION}"
