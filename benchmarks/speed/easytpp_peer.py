"""EasyTPP's runner trains a model for one epoch. It and the kit then score the saved run."""

import json
import logging
import pickle
from pathlib import Path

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


def contenders(rng, model, sequences):
    """Calls that return the NLL. EasyTPP adds an RMSE and an accuracy, the kit all its sections."""
    logger.handlers = [logging.NullHandler()]
    for split, count in {"train": sequences, "dev": sequences // 2, "test": sequences}.items():
        write_split(split, count, rng)
    trained = runner(model, "train")
    trained.run()

    def theirs(draws):
        # A batch holds 500 uniform numbers for each draw, in several arrays.
        settings = {"thinning": {"num_sample": draws}, "batch_size": min(256, 1600 // draws)}
        scorer = runner(model, "eval", pretrained_model_dir=trained.get_model_dir(), **settings)
        scores = scorer.run_one_epoch(scorer._data_loader.test_loader(), RunnerPhase.VALIDATE)
        return -scores["loglike"]

    def ours(**options):
        result = stppcheck.evaluate("easytpp:train", "test.jsonl", "train.jsonl", **options)
        return result.summary["nll"]["nll_defined_mean"]

    ours(max_seqs=1)  # imports and compiles
    return ours, {f"EasyTPP, K = {draws}": lambda draws=draws: theirs(draws) for draws in DRAWS}
