"""Writes a simulated catalogue and its region: python simulate.py earthquakes|crimes FOLDER

Events are drawn generation by generation, with no code of stppcheck's. Units are days and km.
"""

import sys
from pathlib import Path

import numpy as np
import shapely

EARTHQUAKES = {
    "region": shapely.Polygon([(-90, -60), (60, -80), (100, 40), (-40, 90)]),
    **{"rate": 0.25, "productivity": 0.25, "c": 0.005, "p": 1.1, "taper": 200.0},
    **{"spread": 0.5, "tail": 1.0, "alpha": 1.4, "gamma": 0.8, "b": 1.0, "cut": 2.5, "bin": 0.1},
}
# A city around a bay, with a lake and an island. Offences repeat nearby, within days.
CRIMES = {
    "region": shapely.box(-8, -6, 8, 6) - shapely.box(-2, -6, 3, 2) - shapely.box(-6, 1, -4, 3)
    | shapely.box(-1, -5, 2, -3),
    **{"rate": 0.3, "productivity": 0.4, "c": 1.0, "p": 1.5, "taper": 30.0},
    **{"spread": 0.15, "tail": 2.0},
}


def simulate(
    rng, days, region, rate, productivity, c, p, taper, spread, tail,
    alpha=0.0, gamma=0.0, b=1.0, cut=0.0, bin=0.0,
):  # fmt: skip
    """Times (n,), places (n, 2) and magnitudes (n,). Offspring may fall outside the region."""
    corners = np.reshape(region.bounds, (2, 2))
    places = rng.uniform(
        *corners, (rng.poisson(rate * days * region.envelope.area / region.area), 2)
    )
    places = places[shapely.contains_xy(region, *places.T)]
    times, generations = rng.uniform(0, days, len(places)), []
    while len(times):
        excess = rng.exponential(1 / (b * np.log(10)), len(times))
        excess = bin * np.floor(excess / bin) if bin else excess
        generations.append((times, places, cut + excess))
        parents = np.repeat(
            np.arange(len(times)), rng.poisson(productivity * np.exp(alpha * excess))
        )
        widths = spread * np.exp(gamma * excess[parents] / 2)
        distances = widths * np.sqrt(rng.pareto(tail, len(parents)))
        angles = rng.uniform(0, 2 * np.pi, len(parents))
        times = times[parents] + delays(rng, len(parents), c, p, taper)
        places = places[parents] + (distances * [np.cos(angles), np.sin(angles)]).T
        times, places = times[times < days], places[times < days]
    times, places, magnitudes = map(np.concatenate, zip(*generations, strict=True))
    order = np.argsort(times)
    return times[order], places[order], magnitudes[order]


def delays(rng, count, c, p, taper):
    """From the power law up to 40 tapers (p ≠ 1), each kept with chance exp(−delay / taper)."""
    kept = np.empty(0)
    while len(kept) < count:
        levels = 1 + rng.random(count) * ((1 + 40 * taper / c) ** (1 - p) - 1)
        drawn = c * (levels ** (1 / (1 - p)) - 1)
        kept = np.append(kept, drawn[drawn < rng.exponential(taper, count)])
    return kept[:count]


def degrees(places):
    return places / [111.32 * np.cos(np.radians(40)), 111.03] + [20, 40]


def write(folder, model, days=1826):
    """catalogue.csv from 2010 on, with magnitudes if the model has them, and region.geojson."""
    times, places, magnitudes = simulate(np.random.default_rng(0), days, **model)
    dates = np.datetime64("2010-01-01") + (times * 86_400e6).astype("timedelta64[us]")
    longitudes, latitudes = degrees(places).round(6).T
    columns = {"time": dates, "longitude": longitudes, "latitude": latitudes}
    if "cut" in model:
        columns["magnitude"] = magnitudes.round(2)
    rows = [columns, *zip(*columns.values(), strict=True)]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "catalogue.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    outline = shapely.transform(model["region"], degrees)
    (folder / "region.geojson").write_text(shapely.to_geojson(outline))


if __name__ == "__main__":
    kind, folder = sys.argv[1:]
    write(Path(folder), {"earthquakes": EARTHQUAKES, "crimes": CRIMES}[kind])
