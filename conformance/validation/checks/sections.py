"""A section of a summary against its rows, as `spec/summaries.yaml` declares it."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import filterfalse
from typing import Any

import numpy as np

from stppcheck.conformance.validation.agreement import Key, agree, is_finite, leaves
from stppcheck.conformance.validation.findings import EVERYTHING, Finding
from stppcheck.conformance.validation.folder import File
from stppcheck.reference_impl.evaluation.summaries import Columns, columns_of
from stppcheck.spec.contract import Floats
from stppcheck.spec.documents import document

Keys = tuple[Key, ...]

# Seahorse gives most means no count.
_NOT_FROM_SEAHORSE = re.compile(
    r"_n(_lost|_infinite|_same_contexts)?$|tails\.n$|model_over_events|n_undefined_targets"
)
# If one of these is off, rows were added or removed, and every other value follows.
_SIZES = {"nll_defined_n", "n_contexts_sampled", "n_starts", "n_selected"}
# More arrays than this at odds with the summary are one mistake: the rows of another run.
_MOST_SEPARATE_ARRAYS = 3


def is_ours(summary: File) -> bool:
    return "format" in summary.content


@cache
def _declared(section: str) -> dict[str, dict[str, list[str]]]:
    """block -> key -> the arrays that it is computed from."""
    blocks: dict[str, dict[str, list[str]]] = {}
    for group in document("summaries.yaml")["sections"][section]:
        keys = {key: arrays for key, (_, *arrays) in group["keys"].items()}
        blocks.setdefault(group["block"], {}).update(keys)
    return blocks


@lru_cache(maxsize=1024)
def sources(section: str, keys: Keys) -> list[str]:
    """The arrays behind the value at `keys` in a section; none if the spec does not declare it."""
    blocks = _declared(section)
    block, key = keys[:2] if keys[0] in blocks and len(keys) > 1 else (".", keys[0])
    declared = blocks.get(str(block), {})
    stem = re.sub(r"_(mean|n|n_lost|n_infinite)$", "", str(key))
    return declared.get(str(key)) or declared.get(stem, [])


def _block_arrays(section: str, keys: Keys) -> list[str]:
    """For a value that only Seahorse writes: every array of its block, or else of its section."""
    blocks = _declared(section)
    chosen = [blocks[str(keys[0])]] if keys[0] in blocks else blocks.values()
    return [str(keys[0]), *(name for block in chosen for each in block.values() for name in each)]


def table(rows: list[dict[str, Any]], section: str, *more: str) -> dict[str, Floats]:
    """The columns that a section rests on, of rows that may have any other keys too."""
    names = {name for each in _declared(section)["."].values() for name in each}.union(more)
    return columns_of([{name: row[name] for name in names.intersection(row)} for row in rows])


def mismatches(
    summary: File, place: Keys, section: str, expected: dict[str, Any], columns: Columns
) -> Iterator[Finding]:
    """Each value of the section at `place` that is wrong, absent, or without rows behind it."""
    claimed, recomputed = dict(leaves(summary.at(*place))), dict(leaves(expected))
    for keys, value in recomputed.items():
        arrays = sources(section, keys)
        involves = [*(arrays or _block_arrays(section, keys)), *EVERYTHING * (keys[-1] in _SIZES)]
        stored = summary.at(*place, *keys)
        if stored is not None or keys in claimed:
            if not agree(stored, value, key=keys[-1]):
                message = "is not what the rows give"
                yield summary.finding(
                    "summary-mismatch", place + keys, message, stored, value, involves
                )
        elif _is_due(summary, keys, [columns[name] for name in arrays if name in columns]):
            message = "is absent, though the rows give it"
            yield summary.finding("summary-mismatch", place + keys, message, None, value, involves)
    for keys in filterfalse(recomputed.__contains__, claimed):
        for name in filterfalse(columns.__contains__, sources(section, keys) if keys else ()):
            message = f"rests on `{name}`, which is not among the rows"
            yield summary.finding("schema-violation", place + keys, message, involves=[name])


def _is_due(summary: File, keys: Keys, arrays: list[Any]) -> bool:
    """Whether the file's writer writes this value. An array that is all NaN does not apply."""
    if not is_ours(summary) and _NOT_FROM_SEAHORSE.search(".".join(map(str, keys))):
        return False
    return not any(np.isnan(each).all() for each in arrays)


def as_one_if_many(findings: list[Finding]) -> list[Finding]:
    """The findings, tied together if so many arrays are at fault that the whole file must be."""
    if len({each.involves for each in findings}) <= _MOST_SEPARATE_ARRAYS:
        return findings
    return [each.involving(*EVERYTHING) for each in findings]


def silent_losses(summary: File, section: str, expected: dict[str, Any]) -> Iterator[Finding]:
    """Each mean that has no value, or leaves rows out, with no count beside it that says so."""
    recomputed = dict(leaves(expected))
    for (*block, key), lost in recomputed.items():
        stem = str(key).removesuffix("_n_lost")
        stored = summary.at(section, *block)
        if stem == key or not isinstance(stored, dict) or key in stored:
            continue
        name = stem if stem in stored else f"{stem}_mean"
        if name not in stored:
            continue
        place, kept = (section, *block, name), recomputed[*block, f"{stem}_n"]
        involves = ["missing values", *sources(section, (*block, name))]
        if not is_finite(stored[name]):
            infinite = recomputed[*block, f"{stem}_n_infinite"]
            why = f"of its {kept + lost} rows, {lost} are NaN and {infinite} infinite"
            message = (
                f"has no finite value: {why if kept + lost else 'its set of targets is empty'}"
            )
            yield summary.finding("nan-headline", place, message, stored[name], None, involves)
        elif lost:
            message = f"is the mean of {kept} of its {kept + lost} rows; the others are NaN"
            yield summary.finding("rows-lost", place, message, stored[name], None, involves)
