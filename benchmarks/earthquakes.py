"""EarthquakeNPP's San Jacinto table through the commands, with their CPU time and memory.

python benchmarks/earthquakes.py SanJac_10_catalog.csv parameters_0.json [--jobs core default]
python benchmarks/earthquakes.py --simulated 200000
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyproj
import shapely

from stppcheck.adapters.presets.etas import Etas
from stppcheck.spec.contract import Contexts, EventSequence

SIMULATOR = runpy.run_path(str(Path(__file__).parents[1] / "examples/earthquakes/simulate.py"))
SAN_JACINTO = shapely.box(-117, 33, -116, 34)
# Mean log-likelihoods of time and place, from the benchmark's score files.
PUBLISHED = {"Poisson": (0.7939168, -9.2404877), "ETAS": (1.1325267, -5.3981182)}
ADAPTER = """from stppcheck.adapters.presets.etas import Etas
adapter = Etas.from_params({!r})
"""


def run(label: str, folder: Path, command: str, *paths: Path) -> None:
    words = [sys.executable, "-m", "stppcheck", *command.split(), *paths]
    child = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{label} failed")
    print(
        f"{label:<36} {usage.ru_utime + usage.ru_stime:7.1f} CPU s {usage.ru_maxrss / 1024:6.0f} MB"
    )


def evaluate(folder: Path, adapter: str, options: str = "--profile core") -> dict:
    data = "--train data/train.jsonl --test data/test.jsonl --out result --force"
    run(f"{adapter} {options}", folder, f"evaluate --adapter {adapter} {data} {options}")
    rows = np.load(folder / "result/per_context.npz")
    show(f"{len(rows['nll_time']):,} targets", -rows["nll_time"].mean(), -rows["nll_place"].mean())
    return json.loads((folder / "result/summary.json").read_text())


def show(label: str, time: float, place: float) -> None:
    print(f"  {label:<44} time {time:8.5f}  place {place:8.5f}  together {time + place:8.5f}")


def conventions(catalogue: Path, params: dict) -> None:
    """The published parameters' scores, as the benchmark's conventions are adopted one by one."""
    table = pd.read_csv(catalogue, parse_dates=["time"])
    table = table[shapely.intersects_xy(SAN_JACINTO, table.longitude, table.latitude)]
    days = ((table.time - pd.Timestamp("2016-01-01")) / pd.Timedelta(days=1)).to_numpy()
    exact = table.magnitude.to_numpy()
    rounded = np.floor(exact / 0.1 + 0.5) * 0.1
    for label, magnitudes, earth, first_is_free in [
        ("ours", exact, {"ellps": "WGS84"}, False),
        ("magnitudes rounded to 0.1", rounded, {"ellps": "WGS84"}, False),
        ("and distances on their sphere", rounded, {"R": 6378100}, False),
        ("and only background before the first target", rounded, {"R": 6378100}, True),
    ]:
        project = pyproj.Proj(proj="laea", lon_0=-116.5, lat_0=33.5, units="km", **earth)
        places = np.column_stack(project(table.longitude, table.latitude))
        region = shapely.transform(SAN_JACINTO.segmentize(0.1), project, interleaved=False)
        model = replace(Etas.from_params(params), region=region.__geo_interface__)
        events = EventSequence(days, places, {"magnitude": magnitudes}, (0, days[-1]))
        contexts = Contexts.before_targets([events])
        waits, targets = contexts.targets()
        compensators = model.cumulative_hazard(contexts, waits[:, None])
        if first_is_free:
            compensators[0] = model.rate * days[events.before_window]
        ground = np.log(model.ground_intensity(contexts, waits[:, None]))
        if "R" in earth:  # The background per km² is the stored one, whatever the sphere's area.
            model = replace(model, rate=model.rate * region.area / params["area"])
        joint = np.log(model.ground_intensity(contexts, waits[:, None]))
        joint += model.spatial_log_density(contexts, waits, targets[:, None])
        show(label, (ground - compensators).mean(), (joint - ground).mean())


def san_jacinto(folder: Path, catalogue: Path, params: dict, jobs: list[str]) -> None:
    for label, scores in PUBLISHED.items():
        show(f"published {label}", *scores)
    if "conventions" in jobs:
        conventions(catalogue, params)
    (folder / "region.geojson").write_text(shapely.to_geojson(SAN_JACINTO))
    (folder / "published.py").write_text(ADAPTER.format(params))
    dates = "--from 2008-01-01 --split-at 2016-01-01 --to 2018-01-01"
    filters = "--region region.geojson --min-magnitude 1 --project km"
    run("convert", folder, f"convert --out data {dates} {filters}", catalogue.resolve())
    for adapter in ("uniform", "published.py", "etas") if "core" in jobs else ():
        evaluate(folder, adapter)
    if "default" in jobs:
        evaluate(folder, "etas", "")
    if "certify" in jobs:
        data = "--train data/train.jsonl --data data/test.jsonl"
        run("certify etas", folder, f"certify --adapter etas {data} --out certificate")


def simulated(folder: Path, events: int) -> None:
    """Eight years to fit and two to score. The taper is so long that no event is forgotten."""
    truth = SIMULATOR["EARTHQUAKES"] | {"rate": events / 3653 / 2.4}
    SIMULATOR["write"](folder, truth, 3653)
    print(f"{(folder / 'catalogue.csv').read_text().count(chr(10)) - 1:,} events")
    dates = "--from 2010-01-01 --split-at 2018-01-01 --to 2020-01-01"
    filters = "--region region.geojson --min-magnitude 2.5 --project km"
    run("convert", folder, f"convert catalogue.csv --out data {dates} {filters}")
    for name, value in evaluate(folder, "etas")["parameters"].items():
        print(f"  {name:<14} {value:10.4g}  simulated with {truth[name]:.4g}")


def main() -> None:
    jobs = ["conventions", "core", "default", "certify"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="the catalogue and its parameters")
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    parser.add_argument("--simulated", type=int, metavar="EVENTS")
    arguments = parser.parse_args()
    if len(arguments.files) != (0 if arguments.simulated else 2):
        parser.error("give the catalogue and its parameters, or --simulated")
    with tempfile.TemporaryDirectory() as name:
        if arguments.simulated:
            simulated(Path(name), arguments.simulated)
        else:
            catalogue, params = arguments.files
            san_jacinto(Path(name), catalogue, json.loads(params.read_text()), arguments.jobs)


if __name__ == "__main__":
    main()
