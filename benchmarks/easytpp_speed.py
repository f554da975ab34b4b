"""Times `stppcheck.evaluate` beside EasyTPP's own evaluation with predictions, on one thread.

Run: python benchmarks/easytpp_speed.py [MODEL...] [--sequences N]

EasyTPP's runner trains each model for one epoch on simulated sequences of 16 events and 7 types.
Both programs then open the saved run and score the test file; imports are not timed. EasyTPP gives
the likelihood and, from `num_sample` draws a target, an RMSE and an accuracy. The kit gives every
section and the audit. The script exits with status 1 if the two likelihoods differ.
"""

import os

# Set before NumPy starts its thread pools.
os.environ |= {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")}

import argparse
import json
import logging
import pickle
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from easy_tpp.config_factory import RunnerConfig
from easy_tpp.runner import Runner
from easy_tpp.utils import RunnerPhase, logger

import stppcheck

TYPES, EVENTS = 7, 16
# EasyTPP's default, and the kit's.
DRAWS = 1, 200


def write_split(split, sequences, rng):
    """As EasyTPP's pickle and as the kit's JSONL."""
    waits = rng.exponential(rng.choice([0.2, 1.4], (sequences, EVENTS), p=[1 / 3, 2 / 3]))
    waits[:, 0] = 0
    columns = waits.cumsum(axis=1), waits, rng.integers(TYPES, size=waits.shape)
    rows = list(zip(*(each.tolist() for each in columns), strict=True))
    names = "time_since_start", "time_since_last_event", "type_event"
    events = [[dict(zip(names, x, strict=True)) for x in zip(*row, strict=True)] for row in rows]
    Path(f"{split}.pkl").write_bytes(pickle.dumps({"dim_process": TYPES, split: events}))
    lines = [json.dumps({"times": times, "marks": {"type": types}}) for times, _, types in rows]
    Path(f"{split}.jsonl").write_text("\n".join(lines))


def runner(model, stage, batch_size=256, **settings):
    data = {"train_dir": "train.pkl", "valid_dir": "dev.pkl", "test_dir": "test.pkl"}
    specs = {"num_event_types": TYPES, "pad_token_id": TYPES, "padding_side": "right"}
    base = {"stage": stage, "backend": "torch", "runner_id": "std_tpp", "base_dir": stage}
    config = {
        "data_config": data | {"data_specs": specs},
        "base_config": base | {"model_id": model},
        "trainer_config": {"max_epoch": 1, "batch_size": batch_size, "learning_rate": 0.01},
        "model_config": settings,
    }
    return Runner.build_from_config(RunnerConfig.parse_from_yaml_config(config, direct_parse=True))


def timed(job):
    started = time.process_time()
    return job(), time.process_time() - started


def against_easytpp(model="NHP", sequences=900):
    """The kit's CPU seconds, EasyTPP's for each number of `DRAWS`, and the gap between the NLLs."""
    logger.handlers = [logging.NullHandler()]
    with TemporaryDirectory() as folder, chdir(folder):
        rng = np.random.default_rng(0)
        for split, count in {"train": sequences, "dev": sequences // 2, "test": sequences}.items():
            write_split(split, count, rng)
        trained = runner(model, "train")
        trained.run()

        def theirs(draws):
            # A batch holds 500 uniform numbers for each draw, in several arrays.
            settings = {"thinning": {"num_sample": draws}, "batch_size": min(256, 1600 // draws)}
            scorer = runner(model, "eval", pretrained_model_dir=trained.get_model_dir(), **settings)
            return scorer.run_one_epoch(scorer._data_loader.test_loader(), RunnerPhase.VALIDATE)

        def ours(**options):
            return stppcheck.evaluate("easytpp:train", "test.jsonl", "train.jsonl", **options)

        ours(max_seqs=1)  # imports and compiles
        result, seconds = timed(ours)
        own = {draws: timed(lambda draws=draws: theirs(draws)) for draws in DRAWS}
    gap = abs(result.summary["nll"]["nll_defined_mean"] + own[1][0]["loglike"])
    return seconds, {draws: each for draws, (_, each) in own.items()}, gap


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=["NHP", "THP"], metavar="MODEL")
    parser.add_argument("--sequences", type=int, default=900, help="in the test set")
    options = parser.parse_args()
    print(
        "| Model | stppcheck | EasyTPP, 1 draw | EasyTPP, 200 draws | NLL gap |\n"
        + "|---" * 5
        + "|"
    )
    for model in options.models:
        seconds, own, gap = against_easytpp(model, options.sequences)
        cells = " | ".join(f"{each:.1f} s, {each / seconds:.1f}x" for each in own.values())
        print(f"| {model} | {seconds:.1f} s | {cells} | {gap:.0e} |", flush=True)
        if not gap < 1e-5:
            sys.exit(f"the NLLs of {model} differ by {gap}")


if __name__ == "__main__":
    main()
