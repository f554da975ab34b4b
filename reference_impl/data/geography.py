"""A catalogue's region, and its map in kilometres."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from stppcheck.reference_impl.data.events import Events
from stppcheck.reference_impl.data.json_records import json_records
from stppcheck.reference_impl.data.sources import read_text
from stppcheck.spec.contract import Bools, Floats
from stppcheck.spec.errors import AdapterError, InputError
from stppcheck.spec.space import Space

# An edge is straight in degrees, and bends on the map. Pieces this long follow it within 10 m.
_PIECE_DEGREES = 0.25


def read_region(path: Path) -> Any:
    """The union of a GeoJSON file's polygons."""
    features: list[Any] = []
    for _, each in json_records(read_text(path), str(path)):
        features += each["features"] if isinstance(each, dict) and "features" in each else [each]
    return _polygon({"features": features}, str(path))


def within(events: Events, region: Any, degrees: bool) -> tuple[Events, Bools]:
    """The events with this region recorded, and which of them lie in it or on its edge."""
    if events.locations.shape[1] != 2:
        found = events.locations.shape[1]
        raise InputError(f"--region needs two coordinates, and {events.name} has {found}")
    x, y = events.locations.T.copy()
    shapely.prepare(region)
    inside = shapely.intersects_xy(region, x, y)
    for turn in (-360, 360) if degrees else ():
        turned = ~inside & shapely.intersects_xy(region, x + turn, y)
        x[turned] += turn
        inside |= turned
    if len(x) and not inside.any():
        data = shapely.multipoints(events.locations)
        raise InputError(
            f"no event of {events.name} is in --region: the region spans {_extent(region)}, and "
            f"the events {_extent(data)}. GeoJSON gives the longitude first."
        )
    if (before := _region(events)) is not None:
        region = region & before
    return _with_region(events, np.column_stack([x, y]), region), inside


def in_kilometres(events: Events) -> tuple[Events, dict[str, Any]]:
    """On Lambert's azimuthal equal-area map about their centre, and a record of that map."""
    from pyproj import Proj

    region = _region(events)
    outline = events.locations[:, :2]
    if region is not None:
        region = shapely.segmentize(region, _PIECE_DEGREES)
        outline = shapely.get_coordinates(shapely.extract_unique_points(region))
    if outline.shape[1] < 2 or (np.abs(outline) > (360, 90)).any():
        raise InputError(f"--project needs longitudes and latitudes, which {events.name} has not")
    longitude, latitude = _centre(outline)
    definition = f"+proj=laea +lon_0={longitude:.4f} +lat_0={latitude:.4f} +ellps=WGS84 +units=km"
    project = Proj(definition)
    locations = events.locations.copy()
    locations[:, 0], locations[:, 1] = project(locations[:, 0], locations[:, 1])
    if region is None:
        return replace(events, locations=locations), {"proj": definition, "area_km2": None}
    region = shapely.transform(region, lambda points: np.column_stack(project(*points.T)))
    region = shapely.make_valid(region, method="structure", keep_collapsed=False)
    # An event on an edge may now be metres outside. The region grows to hold it.
    shapely.prepare(region)
    outside = locations[~shapely.intersects_xy(region, *locations[:, :2].T), :2]
    if len(outside):
        gap = shapely.distance(region, shapely.points(outside)).max()
        region = region.buffer(1.01 * gap + 1e-9, join_style="mitre")
    return _with_region(events, locations, region), {"proj": definition, "area_km2": region.area}


def _centre(degrees: Floats) -> Floats:
    """The direction of the points' mean, which is right across the 180th meridian too."""
    lon, lat = np.radians(degrees).T
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    x, y, z = mean = points.mean(axis=0)
    if (points @ mean <= 1e-9).any():
        raise InputError(
            "--project: the places span more than a hemisphere, where no flat map keeps "
            "distances. Give a smaller --region, or stay in degrees."
        )
    return np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])


def _region(events: Events) -> Any:
    """The one region that the source records, if it does."""
    first = events.sources[0].region
    if any(each.region is not first and each.region != first for each in events.sources):
        raise InputError(f"{events.name}: the sequences have different regions")
    return first and _polygon(first, events.name)


def _with_region(events: Events, locations: Floats, region: Any) -> Events:
    geometry = region.__geo_interface__
    sources = [replace(each, region=geometry) for each in events.sources]
    return replace(events, locations=locations, sources=sources)


def _polygon(geometry: Any, name: str) -> Any:
    try:
        return shapely.force_2d(Space.declared(2, geometry).polygon)
    except AdapterError as error:
        reason = str(error).replace("domain", "region").removesuffix(", and needs dimensions = 2")
        raise InputError(f"{name}: {reason}") from None


def _extent(shape: Any) -> str:
    return "x {0:.6g} to {2:.6g} and y {1:.6g} to {3:.6g}".format(*shape.bounds)
