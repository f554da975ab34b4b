"""docs/power.md, from the studies' results. Each section takes its study's results by job."""

import os
import platform
from collections import Counter

import numpy as np
import power_studies as studies
from power_ladders import LADDERS

HEAD = """# Power and false alarms

What the suite catches, and how often it accuses a sound model. This page is written by
`python benchmarks/power.py`, which takes about 45 minutes of one core. It accepts the names of
single studies and `--jobs N`, and resumes from `results/power/`. [Speed](speed.md) has the time
that a verdict takes.

Machine: {machine}. The effort is `standard`."""

AUDIT = """## A likelihood that flatters

A small recurrent model with `log_prob` alone is scored on 4,000 targets in ten sequences. Its
scores are raised by so many nats on average, and the [audit](verdict.md#the-audit) is run with
{seeds} seeds."""

AUDIT_COST = """On the same data, the audit of a sound tiny transformer in float32 gave biases of
{biases} nats an event, with a 95% error of at most {error:.4f}, in at most {seconds:.1f} s
of CPU time."""

ERRORS = """## Small errors

Each error is planted in a sound preset, and only the requirement named is run. Sizes are relative;
for a class they are a chance, and for tails a share of all draws. The samplers have a compensator
and a density to be held against. With `log_prob` as their only density the sampler checks are
weaker, and each run says by how much.

Without a sampler, missing mass is `inconclusive`: the preset does not pass, but a
[narrow mode](verdict.md#integrals) could hold that mass, so it is not convicted either."""

ALARMS = """## False alarms

Whole runs of sound models, each with its own seed. Any outcome that keeps a model from passing
counts, an inconclusive one too. The names with capitals are in `benchmarks/power_models.py`: two
noisy likelihoods, a density with needles, and `log_prob` alone. No study of this size can confirm
a rate of 10⁻⁶; that rests on [the inequalities](verdict.md#the-chance-of-a-false-alarm)."""

DECLARATIONS = """## Planted faults under the loosest declarations

A planted fault is a sound preset with one mistake, and the tests show that the requirement which
it names stops it. To see one:

```sh
pytest conformance --adapter stppcheck.adapters.faults.mass:JacobianMissing
```

Here each also declares `float32`, `expensive` and an `nll_kind`. That widens tolerances and leaves
2% of the draws for a first look, so small faults get through, most of them in samplers. For those,
the last column gives the most by which any one lowers the NLL of its own data, as the full audit
measures it."""


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def amount(size):
    return f"{100 * size:g}%" if size >= 5e-4 else f"{size:.0e}".replace("e-0", "e-")


def audit(results):
    runs = Counter(job[:3] for job in results)
    caught = Counter(job[:3] for job, outcome in results.items() if outcome == "fail")
    rows = [
        [size, where, "yes" if slow else "no", f"{caught[size, where, slow]} of {count}"]
        for (size, where, slow), count in runs.items()
    ]
    return [
        AUDIT.format(seeds=studies.SEEDS),
        table(("Mean excess", "Lying", "`expensive`", "Convicted"), rows),
    ]


def audit_cost(results):
    found = list(results.values())
    assert all(each["passed"] for each in found)
    biases = ", ".join(f"{each['nll_bias']:+.4f}" for each in found)
    error, seconds = (
        max((each[key] for each in found), default=np.nan) for key in ("nll_bias_error", "seconds")
    )
    return [AUDIT_COST.format(biases=biases, error=error, seconds=seconds)]


def errors(results):
    rows = []
    for title, ladder in LADDERS.items():
        outcomes = Counter(outcome for job, outcome in results.items() if job[0] == title)
        tally = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        rows.append([title, amount(abs(ladder.size)), f"`{ladder.requirement}`", tally])
    return [ERRORS, table(("Error", "Size", "Requirement", "Outcomes, by seed"), rows)]


def alarms(results):
    runs = Counter(name for name, _ in results)
    raised = Counter(name for (name, _), messages in results.items() if messages)
    rows = [[f"`{name}`", count, raised[name]] for name, count in runs.items()]
    rows.append(["All", runs.total(), raised.total()])
    messages = [
        f"`{name}`, seed {seed}:\n\n```text\n{message}\n```"
        for (name, seed), each in results.items()
        for message in each
    ]
    return [ALARMS, table(("Model", "Runs", "False alarms"), rows), *messages]


def declarations(results):
    rows = []
    for kind in studies.DECLARATIONS:
        own = {name: each for (name, its_kind), each in results.items() if its_kind == kind}
        through = {name: each for name, each in own.items() if not each["stopped_by"]}
        worst = max(through, key=lambda name: through[name]["gain"], default=None)
        gain = worst and f"{through[worst]['gain']:.3f} ± {through[worst]['error']:.3f} (`{worst}`)"
        rows.append([f"`{kind}`", len(own), len(own) - len(through), gain or ""])
    return [
        DECLARATIONS,
        table(("`nll_kind`", "Faults", "Stopped", "Largest gain of the rest, in nats"), rows),
    ]


SECTIONS = {
    studies.audit: audit,
    studies.audit_cost: audit_cost,
    studies.smallest_error: errors,
    studies.false_alarms: alarms,
    studies.declarations: declarations,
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
