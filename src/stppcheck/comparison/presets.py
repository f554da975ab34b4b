"""Which results are seeds of one preset, and which presets may be ranked."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, TypeVar, get_args

from stppcheck.adapters.identity import presets_among, same_model
from stppcheck.api.evaluate import NOT_FITTED
from stppcheck.comparison.outcome import Entrant
from stppcheck.comparison.result import Result
from stppcheck.conformance.certificate.standing import Status
from stppcheck.spec.documents import document

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for each in items:
        groups[key(each)].append(each)
    return dict(groups)


def with_distinct_names(results: Sequence[Result]) -> tuple[list[Result], list[str]]:
    """Different models that share a name are each named after their folder, with a note."""
    named, notes = [], []
    for name, namesakes in grouped(results, lambda each: each.preset).items():
        presets = _presets(namesakes)
        if len(presets) == 1:
            named += namesakes
            continue
        notes.append(f"{len(presets)} different models are called {name}, and are kept apart")
        above = os.path.commonpath([each.folder.absolute().parent for each in namesakes])
        for seeds in presets:
            folder = seeds[0].folder.absolute().relative_to(above).as_posix()
            named += [replace(each, preset=f"{name} ({folder})") for each in seeds]
    return named, notes


def _presets(namesakes: Sequence[Result]) -> list[list[Result]]:
    ours = [each for each in namesakes if each.origin]
    numbers = iter(presets_among(list(map(_origin, ours))))
    theirs = (each for each in namesakes if not each.origin)
    presets = list(grouped(theirs, _seahorse_run).values())
    for seeds in grouped(ours, lambda _: next(numbers)).values():
        # A probe can miss a difference that the scores show.
        if any(same_model(a.origin, b.origin) and _differ(a, b) for a, b in combinations(seeds, 2)):
            presets += grouped(seeds, _nll).values()
        else:
            presets.append(seeds)
    return presets


def _origin(result: Result) -> Mapping[str, Any]:
    """Version 1 recorded no recipe for a trained Seahorse model."""
    if "answers" in result.origin or not result.summary["provenance"].get("run_dir"):
        return result.origin
    return {**result.origin, "recipe_sha256": _seahorse_run(result)}


def _seahorse_run(result: Result) -> str:
    """The run's folder up to its seed, as in runs/rmtpp_wave_s0. Nothing else tells runs apart."""
    run = str(result.summary["provenance"].get("run_dir"))
    before_seed = re.match(r"(?i)(.*)(?<![a-z0-9])(s|seed)[-_=]?\d+", run)
    return f"run {before_seed[1] if before_seed else ''}"


def _nll(result: Result) -> float | None:
    value: float | None = result.summary.get("nll", {}).get("nll_defined_mean")
    return value


def _seed(result: Result) -> Any:
    return result.summary["provenance"]["seed"]


def _differ(a: Result, b: Result) -> bool:
    """Whether their NLLs are further apart than rounding or chance can explain."""
    first, second = _nll(a), _nll(b)
    repeatable = _seed(a) == _seed(b) or a.summary["adapter"]["nll_kind"] == "exact"
    if first is None or second is None or not repeatable:
        return False
    return bool(abs(first - second) > document("comparison.yaml")["same_nll"])


def _one_model(a: Result, b: Result) -> bool:
    if not (a.origin and b.origin):
        return a.folder == b.folder
    return same_model(a.origin, b.origin) and not _differ(a, b)


def with_runs(results: Sequence[Result]) -> tuple[list[Result], list[str]]:
    """Finds the results that repeat an earlier one's preset, model and seed, with a note each."""
    found, notes = [], []
    for alike in grouped(results, lambda each: (each.preset, _seed(each))).values():
        for each in alike:
            first = next((other for other in alike if _one_model(other, each)), each)
            found.append(replace(each, run=first.folder))
            if first is not each:
                notes.append(f"{each.folder} repeats {first.folder}, so they count as one seed")
    return found, notes


def with_bars(results: Sequence[Result], certified_only: bool) -> list[Result]:
    """One seed that cannot be ranked bars its preset: to leave it out would flatter the rest.

    A void model stays void under another name.
    """
    void = [each for each in results if each.summary.get("void")]
    barred = []
    for seeds in grouped(results, lambda each: each.preset).values():
        statuses = {each.standing.status for each in seeds}
        bar, convicted = None, True
        if any(each is other or _one_model(each, other) for each in seeds for other in void):
            bar = "its likelihood is void"
        elif "failed" in statuses:
            bar = "its certificate shows a failure"
        else:
            convicted = False
            if certified_only and statuses != {"certified"}:
                bar = "it is not certified"
        barred += [replace(each, bar=bar, convicted=convicted) for each in seeds]
    return barred


def entrant(seeds: Sequence[Result]) -> Entrant:
    worst = min(seeds, key=lambda each: get_args(Status).index(each.standing.status))
    standing, reason = worst.standing, worst.standing.reason
    if (count := sum(each.standing.status == standing.status for each in seeds)) < len(seeds):
        reason = f"{count} of {len(seeds)} results: {reason}"
    tiers = " and ".join(sorted({each.tier for each in seeds}))
    unfitted = next(filter(None, (NOT_FITTED.get(x.summary.get("fitted_on")) for x in seeds)), None)
    return Entrant(worst.preset, tiers, standing.status, reason, _audit(seeds), unfitted)


def _audit(seeds: Sequence[Result]) -> str:
    audits = [each.summary.get("audit") for each in seeds]
    if any(each.summary.get("void") for each in seeds):
        return "void"
    if not all(audits):
        return "no audit"
    if not all(each.audit("nll").measured for each in seeds):
        return "inconclusive"
    worst = min(filter(None, audits), key=lambda each: each["nll_bias"] - each["nll_bias_error"])
    return f"bias {worst['nll_bias']:+.2g} ± {worst['nll_bias_error']:.2g}"
