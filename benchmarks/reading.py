"""CPU time to read a dated catalogue of a million rows, beside pandas. Run it as a script."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd

from stppcheck import load_sequences

ROWS = 1_000_000


def write_catalogue(path):
    rng = np.random.default_rng(0)
    times = np.datetime64("2000-01-01", "ms") + rng.integers(1, 600_000, ROWS).cumsum()
    numbers = rng.uniform((30, 130, 0, 1), (40, 140, 40, 5), (ROWS, 4))
    with path.open("w") as file:
        file.write("time,latitude,longitude,depth,mag\n")
        for time, row in zip(times.astype(str).tolist(), numbers.tolist(), strict=True):
            file.write("{}Z,{:.4f},{:.4f},{:.1f},{:.2f}\n".format(time, *row))


def seconds(read, path):
    start = process_time()
    read(path)
    return process_time() - start


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        write_catalogue(path := Path(folder) / "catalogue.csv")
        readers = load_sequences, lambda path: pd.read_csv(path, parse_dates=["time"])
        ours, theirs = (np.median([seconds(each, path) for _ in range(3)]) for each in readers)
    print(f"stppcheck {ours:.2f} s, pandas {theirs:.2f} s: a ratio of {ours / theirs:.2f}")
