"""`stppcheck compare`: validated results, grouped by data set and ranked metric by metric."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path, PurePath
from typing import get_args

import numpy as np

from stppcheck.comparison.outcome import Comparison, DataSet, Entrant, LeftOut
from stppcheck.comparison.ranking import Score, rankings
from stppcheck.comparison.submissions import Submission, read_contexts, read_submissions
from stppcheck.conformance.certificate.standing import Status
from stppcheck.reference_impl.text import without_home
from stppcheck.spec.documents import document
from stppcheck.spec.metric import metrics


def compare(
    *paths: str | PathLike[str],
    certificates: Iterable[str | PathLike[str]] = (),
    certified_only: bool = False,
    names: Mapping[Path, str] | None = None,
) -> Comparison:
    """Compares the evaluations in these folders and below them.

    Certificates are taken from there and from `certificates`. A preset whose certificate shows
    a failure is never ranked; with `certified_only`, nor is any other without a certificate.
    `names` gives the preset of a folder, in place of the name that its result records.
    """
    submissions, left_out, notes = read_submissions(
        [Path(each) for each in paths], [Path(each) for each in certificates]
    )
    if names:
        submissions = [each.named(names[each.folder]) for each in submissions]
    groups = _by_data(submissions)
    datasets = [
        _dataset(name, group if names else _with_distinct_names(group), certified_only)
        for name, group in zip(_names(groups), groups, strict=True)
    ]
    for group, dataset in zip(groups, datasets, strict=True):
        if not dataset.rankings:
            reason = f"no score on targets from index {dataset.first_target}"
            left_out += [LeftOut(str(each.folder), reason) for each in group]
        elif len(groups) > 1 and len(dataset.presets) == 1:
            reason = "every other preset was evaluated on other data or other target rows"
            left_out.append(LeftOut(f"{dataset.presets[0].preset} on {dataset.name}", reason))
        if len({each.train_sha256 for each in group} - {None}) > 1:
            notes.append(f"{dataset.name}: the results do not all have the same training data")
        files = set(map(_test_file, group))
        if len(files) > 1 and any(each.test_sha256 is None for each in group):
            named = ", ".join(sorted(files))
            notes.append(
                f"{dataset.name}: only their target rows show that {named} are one data set"
            )
    if len(groups) > 1:
        notes.append("results on other data or other target rows are not ranked with each other")
    left_out = [LeftOut(without_home(each.what), each.reason) for each in left_out]
    return Comparison(datasets, left_out, list(map(without_home, notes)))


def _by_data(submissions: Sequence[Submission]) -> list[list[Submission]]:
    """A result without a hash joins those with its target rows, if they are of one data set."""
    by_rows: dict[str, list[Submission]] = defaultdict(list)
    for each in submissions:
        by_rows[each.targets].append(each)
    groups: list[list[Submission]] = []
    for alike in by_rows.values():
        hashes = dict.fromkeys(each.test_sha256 for each in alike)
        if len(hashes.keys() - {None}) <= 1:
            groups.append(alike)
        else:
            groups += [[each for each in alike if each.test_sha256 == sha] for sha in hashes]
    return groups


def _test_file(submission: Submission) -> str:
    path = PurePath(submission.run.summary["provenance"].get("test_path") or "data")
    return "/".join(path.parts[-2:])


def _names(groups: Sequence[Sequence[Submission]]) -> list[str]:
    """Each group's test file, numbered where files share a name."""
    names = [_test_file(group[0]) for group in groups]
    return [
        f"{name} ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def _with_distinct_names(group: Sequence[Submission]) -> list[Submission]:
    """Two adapters that share a name are two presets, not two seeds of one."""
    sources = defaultdict(set)
    for each in group:
        sources[each.run.preset].add(each.adapter_sha256)

    def name(each: Submission) -> str:
        source = each.adapter_sha256[:8] if each.adapter_sha256 else "no hash"
        return each.run.preset + (f" ({source})" if len(sources[each.run.preset]) > 1 else "")

    return [each.named(name(each)) for each in group]


def _dataset(name: str, group: Sequence[Submission], certified_only: bool) -> DataSet:
    rows = read_contexts(group[0].folder)
    # The common set starts later if a preset needs more history, unless that leaves no target.
    starts = [each.run.summary["config"]["common_min_target"] for each in group]
    first = max((each for each in starts if each <= rows["target"].max()), default=min(starts))
    common = rows["target"] >= first
    presets = [
        _entrant([each for each in group if each.run.preset == preset])
        for preset in sorted({each.run.preset for each in group})
    ]
    barred = {
        each.preset: "its certificate shows a failure"
        if each.certificate == "failed"
        else "it is not certified"
        for each in presets
        if each.certificate == "failed" or (certified_only and each.certificate != "certified")
    }

    def admitted(found: Score) -> Score:
        return replace(found, refusal=barred.get(found.preset, found.refusal))

    by_result = [list(each.scores(first)) for each in group]
    ranked = []
    for entry, *scores in zip(document("comparison.yaml")["scores"], *by_result, strict=True):
        ranked += rankings(metrics()[entry["metric"]], map(admitted, filter(None, scores)))
    sha256 = next((each.test_sha256 for each in group if each.test_sha256), None)
    n_sequences = len(np.unique(rows["seq"][common]))
    return DataSet(name, sha256, n_sequences, int(common.sum()), first, presets, ranked)


def _entrant(seeds: Sequence[Submission]) -> Entrant:
    worst = min(seeds, key=lambda each: get_args(Status).index(each.standing.status))
    standing, reason = worst.standing, worst.standing.reason
    if (count := sum(each.standing.status == standing.status for each in seeds)) < len(seeds):
        reason = f"{count} of {len(seeds)} results: {reason}"
    tiers = " and ".join(sorted({each.run.tier for each in seeds}))
    return Entrant(worst.run.preset, tiers, standing.status, reason)
