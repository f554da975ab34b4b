"""docs/findings.md, from the suite's results and the reproductions in third_party_findings.yaml.

Each reproduction is run, so the output on the page is what the installed versions print.
"""

import io
import warnings
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path

import yaml

from stppcheck.spec.requirement import requirements

NOTES = yaml.safe_load(Path(__file__).with_name("third_party_findings.yaml").read_text())
PACKAGES = "stppcheck", "seahorse-stpp", "torch", "numpy", "scoringrules", "properscoring", "scores"
MARKS = {"pass": "✓", "not_applicable": "", "blocked": "–", "inconclusive": "?"}
# Subjects side by side in one table.
COLUMNS = 8

HEAD = """# Findings in other people's code

The suite's verdicts on Seahorse's presets, and on the scoring functions of four libraries.
This page is written by `python benchmarks/third_party.py`, with seed 0 and standard effort.

Versions: {versions}.

Each preset is a tiny model fitted on the [built-in examples](seahorse.md). `@unix` moves those to
a clock in Unix seconds, and `@dead-time` adds 0.1 days to every gap. A fault that is small on this
data can pass, and a pass does not certify a model trained otherwise.

In the tables ✓ is a pass, a number links to the finding behind a failure, ✗ is a failure that no
second route has confirmed, ? is inconclusive, – is blocked by another failure, and an empty cell
does not apply."""


def page(results, subjects):
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    scorers = [name for name in results if name.startswith("scorer@")]
    presets = [name for name in results if name not in scorers]
    parts = [HEAD.format(versions=versions), "## Verdicts", verdicts(results)]
    if missing := [name for name in subjects if name not in results]:
        parts.append(f"Not run: {', '.join(missing)}.")
    parts += ["## Findings", NOTES["introduction"], block("python", NOTES["prelude"])]
    parts += [finding(number, each) for number, each in enumerate(NOTES["findings"], 1)]
    for title, names in (("Presets", presets), ("Scoring libraries", scorers)):
        parts.append(f"## {title} by requirement")
        parts += [matrix(results, names[i : i + COLUMNS]) for i in range(0, len(names), COLUMNS)]
    return "\n\n".join(each.strip() for each in parts) + "\n"


def mark(subject, result):
    if result["outcome"] in MARKS:
        return MARKS[result["outcome"]]
    numbers = [
        f"[{number}](#finding-{number})"
        for number, each in enumerate(NOTES["findings"], 1)
        if subject in each["subjects"] and result["id"] in each["requirements"]
    ]
    return " ".join(numbers) or "✗"


def verdicts(results):
    rows = []
    for subject, report in results.items():
        applied = [each for each in report["results"] if each["outcome"] != "not_applicable"]
        unmet = [each for each in applied if each["outcome"] != "pass"]
        musts = {each["outcome"] for each in unmet if requirements()[each["id"]].level == "MUST"}
        verdict = "fails" if musts & {"fail", "error"} else "inconclusive" if musts else "passes"
        links = {link for each in unmet for link in mark(subject, each).split()}
        reasons = sorted(links, key=lambda link: (len(link), link))
        passed = f"{len(applied) - len(unmet)} of {len(applied)}"
        rows.append(
            [label(subject), verdict, passed, " ".join(reasons), f"{report['seconds']:.0f}"]
        )
    return table(["Subject", "Verdict", "Requirements met", "Findings", "CPU seconds"], rows)


def matrix(results, subjects):
    cells = [{x["id"]: mark(name, x) for x in results[name]["results"]} for name in subjects]
    rows = [[f"`{id}`", *(each.get(id, "") for each in cells)] for id in requirements()]
    return table(["Requirement", *map(label, subjects)], [row for row in rows if any(row[1:])])


def finding(number, entry):
    output = io.StringIO()
    with redirect_stdout(output), warnings.catch_warnings(action="ignore"):
        exec(NOTES["prelude"] + entry["code"], {})
    subjects = ", ".join(map(label, entry["subjects"]))
    text = f"**{entry['title']}** ({subjects}). {entry['text']}"
    blocks = block("python", entry["code"]), block("text", output.getvalue())
    return "\n\n".join([f"### Finding {number}", text.strip(), *blocks])


def label(subject):
    return subject.removeprefix("scorer@")


def block(language, text):
    return f"```{language}\n{text.rstrip()}\n```"


def table(head, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
