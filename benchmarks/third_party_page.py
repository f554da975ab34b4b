"""docs/findings.md and docs/reproductions.md, from the findings and the kept verdicts.

Each reproduction is run, so the output on the page is what the installed versions print.
"""

import io
import warnings
from collections import defaultdict
from contextlib import redirect_stdout
from importlib.metadata import version

from stppcheck.spec.requirement import requirements

FINDINGS = """# Findings in other people's code

What the suite found in published libraries. Each fault links to a
[reproduction](reproductions.md) that calls the library alone, without this kit. An effect is the
one in that reproduction, which is built to show the fault: on your data it may be far smaller.

## Faults that change a published number

These change a number of the kind that papers print. No paper's own figure has been recomputed.

{changing}

## Other faults

{others}

## Verdicts

Each model is a tiny one, fitted on its adapter's examples. A fault that is small there can pass, so
check your own trained model too. A subject *fails* where a reproduction confirms a failed MUST. It
is *undecided* where the suite failed it, or could not tell, and nothing else has confirmed that.
A sampler that is not named in a row was not checked. Seahorse's `predict_next` raises for DeepSTPP,
AutoSTPP, NSMPP and the neural ODE presets. EasyTPP's sampler is asked for 1,000 draws a call, and
with `+single` for one, which is its default.

{verdicts}

The verdicts are under spec {spec}, with seed 0 and standard effort, on {versions}. Seconds are CPU
time on one core, and include the fit. `python benchmarks/third_party.py` runs them, and with
`--pages` writes this page.
"""
REPRODUCTIONS = """# Reproductions

Each [finding](findings.md) in code that calls the library alone, followed by its output. Run a
library's first block, which sets the seed, before each of its others.
`python benchmarks/third_party.py --pages` runs them all and writes this page."""


def findings_page(files, verdicts, spec):
    findings = [each for file in files for each in file["findings"]]
    subjects = [each for file in files for each in file["subjects"]]
    packages = [each for file in files for each in file["packages"]]
    changing = [
        [x["library"], link(x), x["changes"], x["effect"], x["own"]]
        for x in findings
        if x.get("changes")
    ]
    others = [
        [x["library"], link(x), x["effect"], x["own"]] for x in findings if not x.get("changes")
    ]
    own = "The library's own code"
    return FINDINGS.format(
        changing=table(["Library", "Fault", "Number", "Effect", own], changing),
        others=table(["Library", "Fault", "Effect", own], others),
        verdicts=verdict_table(subjects, findings, verdicts),
        spec=spec,
        versions=", ".join(f"{each} {version(each)}" for each in packages),
    )


def verdict_table(subjects, findings, verdicts):
    """Subjects with the same verdict, for the same reasons and on the same methods, share a row."""
    groups = defaultdict(list)
    for each in subjects:
        if verdict := verdicts.get(each["name"]):
            outcome = judged(each["name"], verdict["unmet"], findings)
            outcome = ". ".join(filter(None, [outcome, each.get("note")]))
            methods = each["own"], each.get("ours", "")
            groups[outcome, *methods].append((each["name"], verdict["seconds"]))
    rows = [
        [", ".join(f"`{name}`" for name, _ in group), *cells, span([x for _, x in group])]
        for cells, group in groups.items()
    ]
    head = ["Subject", "Verdict", "The library's own code", "Written by the adapter", "Seconds"]
    missing = [f"`{each['name']}`" for each in subjects if each["name"] not in verdicts]
    return table(head, rows) + (
        f"\n\nNot yet run under this spec: {', '.join(missing)}." if missing else ""
    )


def judged(name, unmet, findings):
    musts = {id: outcome for id, outcome in unmet.items() if requirements()[id].level == "MUST"}
    failed = {id for id, outcome in musts.items() if outcome in ("fail", "error")}
    confirming = [x for x in findings if name in x["subjects"] and failed & set(x["requirements"])]
    explained = failed & {id for each in confirming for id in each["requirements"]}
    open_ids = [id for id, outcome in musts.items() if outcome != "blocked" and id not in explained]
    reasons = {
        "fails": [f"[{each['id']}](reproductions.md#{each['id']})" for each in confirming],
        "undecided": [f"`{id}`" for id in open_ids],
    }
    parts = [f"**{word}**: {', '.join(each)}" for word, each in reasons.items() if each]
    return ". ".join(parts) or "passes"


def reproductions_page(files):
    parts = [REPRODUCTIONS]
    for file in files:
        for library in dict.fromkeys(each["library"] for each in file["findings"]):
            prelude = file["preludes"].get(library, "")
            parts += [f"## {library}", block("python", prelude)][: 1 + bool(prelude)]
            parts += [reproduced(x, prelude) for x in file["findings"] if x["library"] == library]
    return "\n\n".join(parts) + "\n"


def reproduced(finding, prelude):
    output = io.StringIO()
    with redirect_stdout(output), warnings.catch_warnings(action="ignore"):
        exec(prelude + finding["code"], {})
    text = f"**{finding['title']}.** {finding['text'].strip()}"
    blocks = block("python", finding["code"]), block("text", output.getvalue())
    return "\n\n".join([f"### {finding['id']}", text, *blocks])


def link(finding):
    return f"[{finding['title']}](reproductions.md#{finding['id']})"


def span(numbers):
    return " to ".join(map(str, sorted({min(numbers), max(numbers)})))


def block(language, text):
    return f"```{language}\n{text.rstrip()}\n```"


def table(head, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
