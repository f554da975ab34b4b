"""The jobs' data and tiny trained models. `python inputs.py WORK NAME...` makes them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

EXAMPLES = Path(__file__).parents[2] / "examples"
# Beyond this many events, the data are a Poisson process's, which is quicker to simulate.
MOST_OF_THE_WAVE = 10_000
MODELS = f"""
import runpy
from types import SimpleNamespace

def only(adapter, *names):
    return SimpleNamespace(**{{name: getattr(adapter, name) for name in names}})

def gru():
    adapter = runpy.run_path({str(EXAMPLES / "gru.py")!r})["Adapter"]()
    return only(adapter, "precision", "examples", "fit", "log_prob", "sample_next")

def deep_stpp():
    from stppcheck.adapters.seahorse import open_adapter

    adapter = open_adapter("../deep_stpp.run")
    return only(adapter, "precision", "examples", "min_history", "defective", "log_prob")
"""


def need(work, command):
    """Makes the inputs that a command names as `../NAME`, unless they are there."""
    names = re.findall(r"\.\./([\w.-]+)", command.replace(":deep_stpp", " ../deep_stpp.run"))
    if missing := [name for name in names if not (work / name).exists()]:
        # In another process, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, work, *missing], check=True, stdout=sys.stderr)


def wave(lengths, skipped):
    from stppcheck.adapters.presets.process import simulate
    from stppcheck.adapters.presets.wave import Wave

    return simulate(Wave(), (0.5, 0.5), [1] * skipped + lengths)[skipped:]


def write_events(path, count, length, marked=False):
    rng = np.random.default_rng([count, length])
    if count * length > MOST_OF_THE_WAVE or marked:
        times = rng.exponential(size=(count, length)).cumsum(axis=1)
        places = rng.random((count, length, 2))
    else:
        sequences = wave([length] * count, 20 * (path.name != "train.jsonl"))
        times, places = ([getattr(x, name) for x in sequences] for name in ("times", "locations"))
    if path.name == "train.jsonl":
        # The corners put every test event inside the box that a model takes from its training data.
        places[0][:2] = [[0, 0], [1, 1]]
    with path.open("w") as file:
        for each, where in zip(times, places, strict=True):
            record = {"times": each.tolist(), "locations": where.tolist()}
            if marked:
                types, sizes = rng.integers(7, size=length), 2 + rng.exponential(0.4, length)
                marks = {"type": types.tolist(), "magnitude": sizes.tolist()}
                record |= {"marks": marks, "t0": 0, "t1": each[-1] + 1}
            print(json.dumps(record), file=file)


def write_catalogue(path, rows):
    rng = np.random.default_rng(0)
    times = np.datetime64("2000-01-01", "ms") + rng.integers(1, 600_000, rows).cumsum()
    numbers = rng.uniform((30, 130, 0, 1), (40, 140, 40, 5), (rows, 4))
    with path.open("w") as file:
        file.write("time,latitude,longitude,depth,mag\n")
        for time, row in zip(times.astype(str).tolist(), numbers.tolist(), strict=True):
            file.write("{}Z,{:.4f},{:.4f},{:.1f},{:.2f}\n".format(time, *row))


def write_truth(path):
    from stppcheck.adapters.presets.wave import Wave

    truth, names = Wave(), ("v", "theta_wave", "sigma", "temporal_scale", "tau_max")
    kernel = {"type": "traveling_wave"} | {name: getattr(truth, name) for name in names}
    background = {"type": "constant", "rate": truth.mu}
    ranges = dict(zip(("x_range", "y_range"), truth.domain, strict=True))
    parts = {"background": background, "adjacency": truth.adjacency, "kernel": kernel}
    path.write_text(json.dumps(parts | ranges))


def train(path, work):
    import torch

    from stppcheck import load_sequences
    from stppcheck.adapters.seahorse.fitting import train_tiny

    need(work, "../train.jsonl")
    train_tiny(path.stem, load_sequences(work / "train.jsonl"), 0, torch.device("cpu"), path)


def make(path, work):
    if shape := re.fullmatch(r"(\d+)x(\d+)(-marked)?\.jsonl", path.name):
        return write_events(path, int(shape[1]), int(shape[2]), bool(shape[3]))
    if path.suffix == ".run":
        return train(path, work)
    return {
        "train.jsonl": lambda: write_events(path, 20, 120),
        "truth.json": lambda: write_truth(path),
        "catalogue.csv": lambda: write_catalogue(path, 100_000),
        "million.csv": lambda: write_catalogue(path, 1_000_000),
        "models.py": lambda: path.write_text(MODELS),
        "campaign": lambda: shutil.copytree(EXAMPLES / "campaign", path),
    }[path.name]()


if __name__ == "__main__":
    work = Path(sys.argv[1])
    for name in sys.argv[2:]:
        # So that an input which was cut short is never taken for whole.
        with TemporaryDirectory(dir=work) as folder:
            make(Path(folder, name), work)
            Path(folder, name).replace(work / name)
