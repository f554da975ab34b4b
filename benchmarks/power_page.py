"""docs/power.md, from the studies' results. Each section takes its study's results by job."""

import os
import platform
from collections import Counter

import numpy as np
import power_studies as studies
from power_ladders import LADDERS
from scipy.stats import ks_1samp, uniform

from stppcheck.adapters.faults import faults
from stppcheck.spec.requirement import requirements

CAUGHT_SHARE = 19 / 20
LEVELS = 0.001, 0.01, 0.05, 0.5
# The chance that sound p-values are flagged in some row of their table.
FLAG_RATE = 0.01

HEAD = """# Power, false alarms and cost

What the suite catches, how often it accuses a sound model, and what a verdict costs. This page is
written by `python benchmarks/power.py`, which takes about 45 minutes of one core. It accepts the
names of single studies and `--jobs N`, and resumes from `results/power/`.

Machine: {machine}. The effort is `standard` unless a section says otherwise."""

ERRORS = """## Smallest error caught

An error of each size is planted in a Hawkes process at fixed parameters (`windowed` for float32),
and only the requirement named is run. A size counts as caught if it and every larger size fail
the requirement in at least 19 seeds of 20; an inconclusive outcome is a miss. Statistical checks
get {statistical} seeds and the others {exact}. Sizes are relative, and for tails they are shares
of all draws. The samplers have a compensator and a spatial density to be held against. With
`log_prob` as their only density the sampler checks are weaker, and each run says by how much.

Without a sampler, a small shortfall of mass is `inconclusive`: the preset does not pass, but a
[narrow mode](verdict.md#integrals) could hold that mass, so it is not convicted either."""

ALARMS = """## False alarms

Whole runs of the sound presets, each with its own seed. Any outcome that keeps a preset from
passing counts, an inconclusive one too. The target is none."""

P_VALUES = """## P-values of sound models

A statistical check fails at a p-value near 1e-7, which no simulation can reach, so its p-values
are held against the uniform law instead. The effort is `{effort}`. The seeds take turns over
{presets}. The approximate likelihood is an exact one with noise added, and the scorer is
`reference`. The checks use bounds, so shares well under each level are expected. The last columns
are a one-sided Kolmogorov-Smirnov test for p-values that are too small, and whether it passes at
{rate} over all rows."""

COST = """## Time and memory

`pytest conformance --adapter NAME` outside the checkout, on one thread, start-up included.
`loop_hawkes` is the adapter in `benchmarks/loop_hawkes.py`, which loops in Python over histories
and events."""

MATRIX = """## Faults by requirement

Each planted fault is a sound preset with one mistake. They were written with the kit, so they show
that each check can fail, and not how often an unseen mistake is caught. To see a failure:

```sh
pytest conformance --adapter stppcheck.adapters.faults.mass:JacobianMissing
```

A fault's own requirement is run at the standard effort and the others at `{effort}`, so a standard
run may fail more of them. The numbers stand for the requirements in the first table."""


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def met(condition):
    return "met" if condition else "**missed**"


def amount(size):
    return f"{100 * size:g}%" if size >= 5e-4 else f"{size:.0e}".replace("e-0", "e-")


def ladder_row(ladder, results):
    seeds, smallest = studies.ladder_seeds(ladder), np.inf
    caught = {
        size: sum(results[ladder.title, size, seed] == "fail" for seed in range(seeds))
        for size in ladder.sizes
    }
    for size in sorted(caught, reverse=True):
        if caught[size] < CAUGHT_SHARE * seeds:
            break
        smallest = size
    return [
        ladder.title,
        f"`{ladder.requirement}`",
        amount(smallest) if smallest in caught else f"over {amount(max(caught))}",
        f"{amount(ladder.target)}, {met(smallest <= ladder.target)}",
        ", ".join(f"{amount(size)}: {count}/{seeds}" for size, count in caught.items()),
    ]


def errors(results):
    waiting = {job[0] for job in studies.jobs(studies.smallest_error) if job not in results}
    rows = [ladder_row(each, results) for title, each in LADDERS.items() if title not in waiting]
    header = "Error", "Requirement", "Smallest caught", "Target", "Seeds caught, by size"
    return [ERRORS.format(**studies.LADDER_SEEDS), table(header, rows)]


def alarms(results):
    runs = Counter(preset for preset, _ in results)
    raised = Counter(preset for (preset, _), messages in results.items() if messages)
    rows = [[f"`{preset}`", count, raised[preset]] for preset, count in runs.items()]
    rows.append(["All", runs.total(), raised.total()])
    messages = [
        f"`{preset}`, seed {seed}:\n\n```\n{message}\n```"
        for (preset, seed), each in results.items()
        for message in each
    ]
    return [ALARMS, table(("Preset", "Runs", "False alarms"), rows), *messages]


def p_values(results):
    checks, rows = [key for key, each in requirements().items() if each.method == "statistical"], []
    for key in checks:
        values = np.array([each[key] for each in results.values() if key in each])
        if len(values):
            excess = ks_1samp(values, uniform.cdf, alternative="greater").pvalue
            shares = [f"{np.mean(values <= level):.3f}" for level in LEVELS]
            verdict = met(excess > FLAG_RATE / len(checks))
            rows.append([f"`{key}`", len(values), *shares, f"{excess:.2g}", verdict])
    presets = ", ".join(f"`{each}`" for each in studies.P_VALUE_PRESETS)
    header = "Requirement", "Seeds", *(f"Share ≤ {level}" for level in LEVELS), "KS p", "Target"
    text = P_VALUES.format(effort=studies.LOW_EFFORT, presets=presets, rate=FLAG_RATE)
    return [text, table(header, rows)]


def cost(results):
    rows = [
        [
            f"`{adapter}`",
            "passes" if each["passed"] else "**fails**",
            f"{each['seconds']:.1f} s",
            f"{each['cpu_seconds']:.1f} s",
            f"{(limit := studies.TARGET_SECONDS[adapter])} s, {met(each['seconds'] <= limit)}",
            f"{each['megabytes']:.0f} MB",
            f"{studies.TARGET_MEGABYTES} MB, {met(each['megabytes'] < studies.TARGET_MEGABYTES)}",
        ]
        for (adapter,), each in results.items()
    ]
    header = "Adapter", "Verdict", "Wall time", "CPU time", "Target", "Peak memory", "Target"
    return [COST, table(header, rows)]


def matrix(results):
    zoo = faults(with_torch=True)
    keys = [key for key, each in requirements().items() if each.subject == "adapter"]
    numbers = {key: number for number, key in enumerate(keys, 1)}
    failed = {
        name: [key for key in keys if outcomes[key] == "fail"]
        for (name,), outcomes in results.items()
    }
    by_requirement = [
        [
            numbers[key],
            f"`{key}`",
            sum(key in each for each in failed.values()),
            sum(each == [key] for each in failed.values()),
        ]
        for key in keys
    ]
    by_fault = [
        [
            f"`{zoo[name].__module__.rpartition('.')[2]}:{name}`",
            zoo[name].__doc__,
            f"{numbers[own]}" if (own := zoo[name].caught_by) in each else f"**{own} missed it**",
            ", ".join(str(numbers[key]) for key in each if key != own),
        ]
        for name, each in failed.items()
    ]
    caught = sum(zoo[name].caught_by in each for name, each in failed.items())
    return [
        MATRIX.format(effort=studies.LOW_EFFORT),
        f"{caught} of {len(failed)} faults fail the requirement that they name.",
        table(("No.", "Requirement", "Faults that fail it", "Caught by it alone"), by_requirement),
        table(("Fault", "Mistake", "Names", "Also fails"), by_fault),
    ]


SECTIONS = {
    studies.smallest_error: errors,
    studies.false_alarms: alarms,
    studies.p_values: p_values,
    studies.cost: cost,
    studies.matrix: matrix,
}


def page(results):
    machine = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
    parts = [HEAD.format(machine=machine)]
    for study, section in SECTIONS.items():
        text, *tables = section(results[study])
        done, due = len(results[study]), len(studies.jobs(study))
        unfinished = [f"**Unfinished: {done} of {due} jobs have run.**"] if done < due else []
        parts += [text, *unfinished, *(tables if done else [])]
    return "\n\n".join(parts) + "\n"
