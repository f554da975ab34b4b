"""Times `stppcheck evaluate` beside Seahorse's run_eval, from process start to end, on one thread.

Run: python benchmarks/whole_evaluation.py [PRESET...] [--work DIR] [--events N]
     python benchmarks/whole_evaluation.py --shapes [WORD...]

The first form trains a tiny model of each preset on simulated data, gives both programs the same
run, sections and sample sizes, and exits with status 1 if their values differ. The second times
the kit alone on inputs of unusual shapes. Both print a Markdown table.
"""

import os

# Set before NumPy starts its thread pools; the programs that are timed inherit them.
os.environ |= {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")}

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

# Preset: its test sequences, and the events in each. run_eval takes seconds a target on auto_stpp.
PRESETS = {"rmtpp_gmm": (10, 411), "deep_stpp": (10, 411), "njsde": (10, 411), "auto_stpp": (1, 70)}
SECTIONS = "nll,temporal,samples,rollout"
# Title: sequences, events in each, and options.
SHAPES = {
    "one sequence of 30 events": (1, 30, ""),
    "10 sequences of 411": (10, 411, ""),
    "the same, profile core": (10, 411, "--profile core"),
    "the same, profile full": (10, 411, "--profile full"),
    "the same, K = 8": (10, 411, "--K 8"),
    "the same, K = 5,000": (10, 411, "--K 5000"),
    "100 sequences of 411": (100, 411, ""),
    "one sequence of 100,000": (1, 100_000, ""),
    "10,000 sequences of 25": (10_000, 25, ""),
    "1,000,000 events in 2,500 sequences": (2500, 400, ""),
}


def timed(*arguments):
    """The CPU seconds and peak megabytes of `python -m ARGUMENTS`."""
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, "-m", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            output.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{output.read()[-2000:]}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write_events(path, sequences):
    with path.open("w") as file:
        for each, where in sequences:
            print(json.dumps({"times": each.tolist(), "locations": where.tolist()}), file=file)


def prepare(work, presets, events):
    """Simulates the travelling wave and trains the presets on it, unless `work` has them."""
    import torch

    from stppcheck.adapters.presets.process import simulate
    from stppcheck.adapters.presets.wave import Wave
    from stppcheck.adapters.seahorse.fitting import train_tiny

    sequences = simulate(Wave(), (0.5, 0.5), [events] * 10 + [120] * 20)
    test, train = sequences[:10], sequences[10:]
    # The corners put every test event inside the box that a preset takes from its training data.
    train[0].locations[:2] = [[0, 0], [1, 1]]
    write_events(work / "train.jsonl", [(each.times, each.locations) for each in train])
    for preset in presets:
        count, length = PRESETS[preset]
        part = [(each.times[:length], each.locations[:length]) for each in test[:count]]
        write_events(work / f"{preset}.jsonl", part)
        if not (work / preset).exists():
            train_tiny(preset, train, 0, torch.device("cpu"), work / preset)


def differences(ours, theirs):
    """The largest gap in a deterministic mean, and in standard errors that of a sampled one."""
    a, b = (np.load(each / "per_context.npz") for each in (ours, theirs))
    gaps = {
        name: (a[name] - b[name])[a["defined"]]
        for name in b
        if name in a and a[name].dtype == float
    }
    exact = max(abs(gaps[name].mean()) for name in ("nll_v1", "crps_exact", "pit_exact"))
    sampled = [gaps[f"smp_{name}"] for name in ("t_crps_fair", "s_es_marg", "s_es_cond")]
    a, b = (json.loads((each / "rollout_rows.json").read_text()) for each in (ours, theirs))
    for key in "es_time_h10", "es_space_h10":
        sampled.append(np.array([x[key] - y[key] for x, y in zip(a, b, strict=True)]))
    sampled = [each for each in sampled if len(each) >= 8]
    return exact, max(abs(each.mean()) / each.std(ddof=1) * len(each) ** 0.5 for each in sampled)


def beside_seahorse(work, presets, events):
    # In a process of its own, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(prepare, work, presets, events).result()
    print("| Preset | Targets | Ours | run_eval | Ratio | With calibration | Exact | Sampled |")
    print("|---" * 8 + "|")
    ratios, agree = [], True
    for preset in presets:
        ours, theirs = work / f"{preset}-ours", work / f"{preset}-theirs"
        common = "--run", work / preset, "--test", work / f"{preset}.jsonl"
        common += "--train", work / "train.jsonl", "--device", "cpu"
        command = "stppcheck", "evaluate", *common, "--force", "--out", ours
        everything, _ = timed(*command)
        seconds, memory = timed(*command, "--sections", SECTIONS)
        peer, peer_memory = timed(
            "seahorse.evaluation.v1.run_eval", *common, "--sections", SECTIONS, "--out", theirs
        )
        exact, sampled = differences(ours, theirs)
        agree &= exact < 2e-3 and sampled < 6
        ratios.append(peer / seconds)
        print(
            f"| {preset} | {np.load(ours / 'per_context.npz')['defined'].sum():,} "
            f"| {seconds:.1f} s, {memory:.0f} MB | {peer:.1f} s, {peer_memory:.0f} MB "
            f"| {ratios[-1]:.1f}x | {everything:.1f} s, {peer / everything:.1f}x "
            f"| {exact:.0e} | {sampled:.1f} s.e. |",
            flush=True,
        )
    print(f"\nGeometric mean: {np.exp(np.mean(np.log(ratios))):.1f}x")
    return 0 if agree else 1


def shapes(work, words, adapter):
    print("| Input | Time | Peak memory |\n|---|---|---|")
    rng, events = np.random.default_rng(0), work / "events.jsonl"
    for title, (count, length, options) in SHAPES.items():
        if words and not any(word in title for word in words):
            continue
        times = np.cumsum(rng.exponential(size=(count, length)), axis=1)
        write_events(events, zip(times, rng.random((count, length, 2)), strict=True))
        seconds, memory = timed(
            *("stppcheck", "evaluate", "--adapter", adapter, "--test", events, "--c", 10),
            *("--out", work / "result", "--force", *options.split()),
        )
        print(f"| {title} | {seconds:.1f} s | {memory:.0f} MB |", flush=True)
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", help="presets, or with --shapes words of the titles")
    parser.add_argument("--shapes", action="store_true")
    parser.add_argument("--adapter", default="poisson", help="the model for --shapes")
    parser.add_argument("--events", type=int, default=411, help="the most in a test sequence")
    parser.add_argument("--work", type=Path, help="keeps the data and trained runs for next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        if options.shapes:
            return shapes(work, options.names, options.adapter)
        return beside_seahorse(work, options.names or list(PRESETS), options.events)


if __name__ == "__main__":
    sys.exit(main())
