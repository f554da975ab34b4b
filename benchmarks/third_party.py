"""The suite's verdicts on other people's code, and the pages that report them.

Run: python benchmarks/third_party.py [SUBJECT...] [--again] [--pages]

Each findings_NAME.yaml lists subjects, and findings with their reproductions. Its verdicts are
kept in verdicts_NAME.json, so a stopped run resumes, and whole reports in results/third_party/.
With --pages, nothing is checked, and docs/findings.md and docs/reproductions.md are written;
`--pages findings` writes the first alone, and runs no reproduction.
"""

import os

# Set before NumPy starts its thread pools.
os.environ |= {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")}

import argparse
import json
import time
from pathlib import Path

import numpy as np
import yaml
from third_party_page import findings_page, reproductions_page

import stppcheck
from stppcheck.adapters.loader import open_adapter
from stppcheck.spec.documents import document

HERE = Path(__file__).parent
REPORTS = HERE.parent / "results" / "third_party"
SPEC = document("spec.yaml")["version"]
# What becomes of the times of an adapter's examples, which are in days.
CLOCKS = {
    "unix": lambda times: 1.7e9 + 600 * times,
    "dead-time": lambda times: times + 0.1 * np.arange(1, len(times) + 1),
}


def check(subject):
    if "scorer" in subject:
        return stppcheck.check(scorer=subject["scorer"])
    name, data = subject.get("adapter", subject["name"]), None
    if clock := CLOCKS.get(subject.get("clock")):
        data = [x.with_events(clock(x.times), x.locations) for x in open_adapter(name).examples]
    return stppcheck.check(name, data)


def verdict(subject):
    started = time.process_time()
    report = check(subject)
    seconds = round(time.process_time() - started)
    REPORTS.mkdir(parents=True, exist_ok=True)
    timings = {each.id: round(each.seconds) for each in report.results if each.seconds > 1}
    name = subject["name"].replace(":", "-")
    (REPORTS / f"{name}.txt").write_text(f"{report!r}\n{timings}\n", encoding="utf-8")
    applied = [each for each in report.results if each.outcome != "not_applicable"]
    unmet = {each.id: each.outcome for each in applied if each.outcome != "pass"}
    return {"spec": SPEC, "seconds": seconds, "applied": len(applied), "unmet": unmet}


def kept(path):
    """Verdicts under another version of the spec do not count."""
    verdicts = json.loads(path.read_bytes()) if path.exists() else {}
    return {name: each for name, each in verdicts.items() if each["spec"] == SPEC}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT")
    parser.add_argument("--again", action="store_true", help="ignore the verdicts that are kept")
    parser.add_argument("--pages", nargs="?", const="both", choices=["both", "findings"])
    options = parser.parse_args()
    files = {
        HERE / f"{path.stem.replace('findings', 'verdicts')}.json": yaml.safe_load(
            path.read_bytes()
        )
        for path in sorted(HERE.glob("findings_*.yaml"), reverse=True)
    }
    if options.pages:
        verdicts = {name: each for path in files for name, each in kept(path).items()}
        pages = {"findings": findings_page(files.values(), verdicts, SPEC)}
        if options.pages == "both":
            pages["reproductions"] = reproductions_page(files.values())
        for name, text in pages.items():
            (HERE.parent / "docs" / f"{name}.md").write_text(text, encoding="utf-8")
        return
    known = {x["name"]: (x, path) for path, file in files.items() for x in file["subjects"]}
    if strangers := set(options.subjects) - set(known):
        parser.error(f"unknown: {', '.join(strangers)}. Known: {', '.join(known)}")
    for name in options.subjects or known:
        subject, path = known[name]
        if options.again or name not in kept(path):
            found = verdict(subject)
            path.write_text(json.dumps(kept(path) | {name: found}, indent=1, sort_keys=True) + "\n")
            print(f"{name}: {found['seconds']} s, {found['unmet'] or 'passed'}", flush=True)


if __name__ == "__main__":
    main()
