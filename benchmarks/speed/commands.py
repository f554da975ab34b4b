"""The jobs that are commands, timed from the start of the process to its end.

Each program runs in a folder of its own, and `../NAME` is an input that inputs.py makes.
"""

import json
from dataclasses import dataclass
from functools import partial

import numpy as np


@dataclass(frozen=True)
class Command:
    """`peer` is a name, a command, and a function of the folder that says if the values agree."""

    title: str
    command: str
    before: tuple = ()
    peer: tuple | None = None
    released: bool = True
    full: bool = False


def agrees_with_run_eval(out, folder):
    """The exact means to 2e-3, and the sampled ones to six standard errors."""
    folders = folder / out, folder / f"{out}-peer"
    a, b = (np.load(each / "per_context.npz") for each in folders)
    exact = [(a[key] - b[key])[a["defined"]] for key in ("nll_v1", "crps_exact", "pit_exact")]
    drawn = "smp_t_crps_fair", "smp_s_es_marg", "smp_s_es_cond"
    sampled = [(a[key] - b[key])[a["defined"]] for key in drawn]
    a, b = (json.loads((each / "rollout_rows.json").read_text()) for each in folders)
    for key in "es_time_h10", "es_space_h10":
        sampled.append(np.array([x[key] - y[key] for x, y in zip(a, b, strict=True)]))
    a, b = (json.loads((each / "summary.json").read_text())["intensity"] for each in folders)
    exact.append(np.array(a["slice_pearson_mean"] - b["slice_pearson_mean"]))
    return all(abs(each.mean()) < 2e-3 for each in exact) and all(
        abs(each.mean()) * len(each) ** 0.5 < 6 * each.std(ddof=1)
        for each in sampled
        if len(each) >= 8
    )


def beside_run_eval(preset, shape, **options):
    out = f"{preset}-{shape}"
    words = f"--run ../{preset}.run --test ../{shape}.jsonl --train ../train.jsonl"
    words += f" --gt-params ../truth.json --device cpu --out {out}"
    peer = f"seahorse.evaluation.v1.run_eval {words}-peer"
    return Command(
        f"`evaluate` beside `run_eval`, `{preset}`, {in_words(shape)}",
        f"stppcheck evaluate {words}",
        peer=("Seahorse", peer, partial(agrees_with_run_eval, out)),
        **options,
    )


def evaluation(adapter, shape, words="", **options):
    out = "".join(filter(str.isalnum, f"{adapter}{shape}{words}"))
    test, shown = (
        f"../{shape}.jsonl",
        f"evaluate --adapter {adapter} {words}".partition("--train")[0],
    )
    return Command(
        f"`{shown.strip()}`, {in_words(shape)}",
        f"stppcheck evaluate --adapter {adapter} --test {test} --c 1 --out {out} {words}",
        **options,
    )


def verdict(title, adapter, **options):
    return Command(f"Verdict on {title}", f"pytest conformance --adapter {adapter}", **options)


def in_words(shape):
    sequences, events, *kind = shape.replace("-", "x").split("x")
    return " ".join([f"{int(sequences):,} × {int(events):,}", *kind])


# They fill the caches of bytecode, compiled loops and fonts.
WARM_UPS = (
    "stppcheck evaluate --adapter poisson --test ../1x30.jsonl --c 1 --out warm",
    "pytest conformance --adapter poisson -k wiring",
)
RESULTS = tuple(
    f"stppcheck evaluate --adapter {name} --test ../10x411.jsonl --c 1 --out results/{name}"
    for name in ("poisson", "wave")
)
CERTIFY = "stppcheck certify --adapter poisson --out certified"

COMMANDS = [
    beside_run_eval("rmtpp_gmm", "40x120"),
    beside_run_eval("deep_stpp", "40x120"),
    beside_run_eval("rmtpp_gmm", "10x411", full=True),
    beside_run_eval("deep_stpp", "10x411"),
    beside_run_eval("njsde", "10x110", full=True),
    beside_run_eval("auto_stpp", "1x70", full=True),
    evaluation("poisson", "1x30"),
    evaluation("poisson", "10x411", "--profile core"),
    evaluation("poisson", "10x411", "--profile full"),
    evaluation("poisson", "10x411", "--K 5000", full=True),
    evaluation("poisson", "10000x25"),
    evaluation("poisson", "1x100000", full=True),
    evaluation("poisson", "2500x400", full=True),
    evaluation("uniform", "40x120-marked", "--train ../20x120-marked.jsonl", released=False),
    Command("`--help`", "stppcheck --help"),
    Command("`explain`", "stppcheck explain wiring"),
    Command("`new`", "stppcheck new mine"),
    Command("`convert`, 100,000 rows", "stppcheck convert ../catalogue.csv --window 7 --out cut"),
    Command("`validate`, two results of 4,100 targets", "stppcheck validate results", RESULTS),
    Command("`compare`, the same", "stppcheck compare results", RESULTS),
    Command("`certify --adapter poisson`", CERTIFY, full=True),
    Command("`verify`, the same", "stppcheck verify certified", (CERTIFY,), full=True),
    Command(
        "`campaign`, the example",
        "stppcheck campaign ../campaign/campaign.yaml --out all",
        full=True,
    ),
    verdict("`hawkes`", "hawkes"),
    verdict("a GRU with `log_prob` and `sample_next`", "../models.py:gru"),
    verdict("`deep_stpp` with `log_prob` alone", "../models.py:deep_stpp", full=True),
    verdict("`neural_jumpcnf`", "seahorse:../neural_jumpcnf.run", full=True),
]
