"""Writes docs/findings.md: the suite's verdicts on Seahorse's presets and on scoring libraries.

Run: python benchmarks/third_party.py [SUBJECT...] [--again] [--page-only]

Each subject's result is kept in results/third_party/, so a stopped run resumes. The page is
written from whatever results are there. A subject is a preset, a preset on altered data such as
`rmtpp_gmm@unix`, or `scorer@NAME`.
"""

import os

# Set before NumPy starts its thread pools.
os.environ |= {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")}

import argparse
import json
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
from seahorse.models.configs import ConfigRegistry

import stppcheck
from stppcheck.adapters.seahorse import open_adapter
from stppcheck.reference_impl.files import write_json, write_text
from stppcheck.spec.contract import EventSequence

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results" / "third_party"
# What becomes of the built-in examples' times, which are in days.
CLOCKS = {
    "unix": lambda times: 1.7e9 + 600 * times,
    "dead-time": lambda times: times + 0.1 * np.arange(1, len(times) + 1),
}
LIBRARIES = "seahorse", "seahorse-legacy", "scoringrules", "properscoring", "scores"
SUBJECTS = [
    *ConfigRegistry.canonical_preset_names(),
    *("rmtpp_gmm@unix", "deep_stpp@dead-time"),
    *(f"scorer@{name}" for name in LIBRARIES),
]


def check(subject):
    name, _, variant = subject.partition("@")
    if name == "scorer":
        return stppcheck.check(scorer=variant)
    data = None
    if variant:
        examples = open_adapter(name).examples
        data = [EventSequence(CLOCKS[variant](each.times), each.locations) for each in examples]
    return stppcheck.check(f"seahorse:{name}", data)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", default=SUBJECTS)
    parser.add_argument("--again", action="store_true", help="ignore the results that are kept")
    parser.add_argument("--page-only", action="store_true", help="check nothing")
    options = parser.parse_args()
    if strangers := set(options.subjects) - set(SUBJECTS):
        parser.error(f"unknown: {', '.join(strangers)}. Known: {', '.join(SUBJECTS)}")
    RESULTS.mkdir(parents=True, exist_ok=True)
    paths = {subject: RESULTS / f"{subject}.json" for subject in SUBJECTS}
    for subject in [] if options.page_only else options.subjects:
        if options.again or not paths[subject].exists():
            started = time.process_time()
            report = check(subject)
            seconds = time.process_time() - started
            write_json(paths[subject], asdict(report) | {"seconds": seconds})
            faults = [each.id for each in report.results if each.blocks]
            print(f"{subject}: {seconds:.0f} s, {', '.join(faults) or 'passed'}", flush=True)
    from third_party_page import page

    kept = {name: json.loads(path.read_text()) for name, path in paths.items() if path.exists()}
    write_text(ROOT / "docs" / "findings.md", page(kept, SUBJECTS))


if __name__ == "__main__":
    main()
