"""`stppcheck.compare`: validated results, grouped by data set and ranked metric by metric."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path, PurePath

from stppcheck.comparison.dataset import dataset
from stppcheck.comparison.outcome import Comparison, LeftOut
from stppcheck.comparison.presets import grouped, with_bars, with_distinct_names, with_runs
from stppcheck.comparison.result import Result
from stppcheck.comparison.scores import scores
from stppcheck.comparison.submissions import read_submissions
from stppcheck.reference_impl.data import same_data
from stppcheck.reference_impl.text import without_home
from stppcheck.spec.documents import document
from stppcheck.spec.errors import InputError, unknown

BASELINE: str = document("comparison.yaml")["baseline"]


def compare(
    *paths: str | PathLike[str],
    certificates: Iterable[str | PathLike[str]] = (),
    certified_only: bool = False,
    from_index: int = 1,
    baseline: str | None = None,
    names: Mapping[Path, str] | None = None,
) -> Comparison:
    """Compares the evaluations in these folders and below them.

    Certificates are taken from there and from `certificates`. A void preset is never ranked, nor
    one whose certificate shows a failure; with `certified_only`, nor is any without a certificate.
    No event before `from_index` (counted from 0) is scored. Information gains are over the preset
    `baseline`, by default `uniform`. `names` gives the preset of a folder in place of the name
    that its result records, and folders that it gives one name are taken for seeds.
    """
    if from_index < 0:
        raise InputError(f"from_index is {from_index}; events are counted from 0")
    results, left_out, notes = read_submissions(
        [Path(each) for each in paths], [Path(each) for each in certificates]
    )
    if names:
        results = [replace(each, preset=names.get(each.folder, each.preset)) for each in results]
    groups, datasets = _by_data(results), []
    for name, group in zip(_names(groups), groups, strict=True):
        if not names:
            group, renamed = with_distinct_names(group)
            notes += [f"{name}: {each}" for each in renamed]
        group, repeats = with_runs(group)
        group = with_bars(group, certified_only)
        offered = [score for each in group for score in scores(each, from_index, certified_only)]
        found, own_tables = dataset(name, group, offered, baseline or BASELINE)
        datasets.append(found)
        notes += [*own_tables, *repeats, *(f"{name}: {each}" for each in _doubts(group))]
        scored = {each.result.folder for each in offered}
        for each in group:
            if void := each.summary.get("void"):
                left_out.append(LeftOut(str(each.folder), f"it is void: {void}"))
            elif each.folder not in scored:
                reason = f"it has no score that is compared on targets from index {from_index}"
                left_out.append(LeftOut(str(each.folder), reason))
        if len(groups) > 1 and len(found.presets) == 1:
            reason = "every other preset was evaluated on other data or other target rows"
            left_out.append(LeftOut(f"{found.presets[0].preset} on {name}", reason))
        if baseline and not any(each.baseline for each in found.likelihoods):
            notes.append(f"{name}: the baseline {baseline} has no likelihood that may be ranked")
    known = {each.preset for found in datasets for each in found.presets}
    if baseline and baseline not in known and not left_out:
        raise unknown("baseline", baseline, known)
    if len(groups) > 1:
        notes.append("results on other data or other target rows are not ranked with each other")
    left_out = [LeftOut(without_home(each.what), each.reason) for each in left_out]
    return Comparison(datasets, left_out, list(map(without_home, notes)))


def _by_data(results: Sequence[Result]) -> list[list[Result]]:
    """A result without a hash joins those with its target rows, if they are of one data set."""
    groups: list[list[Result]] = []
    for alike in grouped(results, lambda each: each.rows).values():
        found: list[list[Result]] = []
        recorded = [each for each in alike if each.data("test")]
        # Those that say most about their data come first, so that they decide the groups.
        for each in sorted(recorded, key=lambda each: -len(str(each.data("test")))):
            home = next((group for group in found if _same_data([each], group, "test")), [])
            if not home:
                found.append(home)
            home.append(each)
        unrecorded = [each for each in alike if not each.data("test")]
        groups += [alike] if len(found) <= 1 else filter(None, [*found, unrecorded])
    return groups


def _same_data(some: Sequence[Result], others: Sequence[Result], split: str) -> bool:
    return all(same_data(a.data(split), b.data(split)) for a in some for b in others)


def _doubts(group: Sequence[Result]) -> Iterator[str]:
    trained = [each for each in group if each.data("train")]
    if not _same_data(trained[:1], trained, "train"):
        yield "the results do not all have the same training data"
    files = set(map(_test_file, group))
    if len(files) > 1 and not all(each.data("test") for each in group):
        yield f"only their target rows show that {', '.join(sorted(files))} are one data set"


def _test_file(result: Result) -> str:
    path = PurePath(result.summary["provenance"].get("test_path") or "data")
    return "/".join(path.parts[-2:])


def _names(groups: Sequence[Sequence[Result]]) -> list[str]:
    """Each group's test file, numbered where files share a name."""
    names = [_test_file(group[0]) for group in groups]
    return [
        f"{name} ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]
