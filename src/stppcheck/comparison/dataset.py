"""The tables of one data set: who meets whom, and on which targets."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from stppcheck.comparison.likelihoods import likelihood_table
from stppcheck.comparison.outcome import DataSet, LikelihoodTable, Ranking, Targets
from stppcheck.comparison.presets import entrant, grouped
from stppcheck.comparison.ranking import ranking, with_contrasts
from stppcheck.comparison.result import Result
from stppcheck.comparison.scores import ENTRIES, Score, Value, sample, value
from stppcheck.spec.documents import document

_FORECAST = ("forecast", "dimension")


def dataset(
    name: str, results: Sequence[Result], offered: Sequence[Score], baseline: str
) -> tuple[DataSet, list[str]]:
    """The tables of these results' scores, and notes on the presets that have their own."""
    found: list[tuple[int, bool, Ranking]] = []
    likelihoods, notes = [], []
    for pool in grouped(_refused_together(offered), _pool).values():
        firsts = _first_targets(pool)
        main = min(firsts.values())
        for first in sorted(set(firsts.values())):
            present = [
                each
                for each in pool
                if (first == main if each.refusal else firsts[each.result.preset] <= first)
            ]
            new = {preset for preset in firsts if firsts[preset] == first}
            for entry, table in _tables(present, first, baseline):
                if isinstance(table, LikelihoodTable):
                    likelihoods.append(table)
                elif first == main or any(cell.preset in new for cell in table.cells):
                    found.append((entry, first != main, table))
            notes += [
                f"{name}: {preset} needs {first} events of history, so it has tables of its own"
                for preset in sorted(new)
                if first != main
            ]

    def order(item: tuple[int, bool, Ranking]) -> tuple[int, bool, int, list[str]]:
        entry, is_own, table = item
        admitted = sum(not cell.reason for cell in table.cells)
        return entry, is_own, -admitted, list(table.conditions.values())

    by_entry = grouped(sorted(found, key=order), lambda item: item[0]).values()
    rankings = [each for items in by_entry for each in with_contrasts([i[2] for i in items])]
    likelihoods.sort(key=lambda each: each.conditions["tier"] != "exact")
    targets = next((each.targets for each in rankings if each.targets), Targets(0, 0, 0, 0.0))
    presets = grouped(sorted(results, key=lambda each: each.preset), lambda each: each.preset)
    return DataSet(
        name,
        next(filter(None, (each.data("test").get("sha256") for each in results)), None),
        targets.n_sequences,
        targets.n,
        targets.first,
        targets.share,
        list(map(entrant, presets.values())),
        rankings,
        likelihoods,
    ), list(dict.fromkeys(notes))


def _table(score: Score) -> tuple[int, Hashable]:
    """Equal for scores that are ranked with each other."""
    return ENTRIES.index(score.entry), tuple(score.conditions.items())


def _pool(score: Score) -> Hashable:
    """Equal for scores that are taken on the same targets: the NLL's parts must add up to it."""
    if not _is_part(score):
        return _table(score)
    return tuple(each for each in score.conditions.items() if each[0] not in _FORECAST)


def _is_part(score: Score) -> bool:
    return bool(score.entry.get("likelihood")) and score.entry.get("rows") == "defined"


def _refused_together(offered: Sequence[Score]) -> Iterator[Score]:
    """One seed that cannot be ranked refuses the cell: to leave it out would flatter the rest."""
    for seeds in grouped(offered, lambda each: (each.result.preset, _table(each))).values():
        refusal = next((each.refusal for each in seeds if each.refusal), None)
        yield from (replace(each, refusal=refusal) for each in seeds)


def _first_targets(pool: Sequence[Score]) -> dict[str, int]:
    """The index at which each preset's first table starts.

    The main table starts as early as the presets allow that meet another in it. A preset that is
    refused, has no rival or needs a long history does not move it.
    """
    if not (admitted := [each for each in pool if not each.refusal]):
        return {each.result.preset: min(other.first for other in pool) for each in pool}
    needs = {
        preset: max(each.first for each in own)
        for preset, own in grouped(admitted, lambda each: each.result.preset).items()
    }
    main = min(needs.values())
    for table in grouped(admitted, _table).values():
        presets = {each.result.preset for each in table}
        short = [
            needs[p] for p in presets if needs[p] <= document("comparison.yaml")["most_history"]
        ]
        if len(short) > 1:
            main = max(main, *short)
    return {preset: max(main, need) for preset, need in needs.items()}


def _tables(
    present: Sequence[Score], first: int, baseline: str
) -> Iterator[tuple[int, Ranking | LikelihoodTable]]:
    """A pool's tables on the targets from index `first` on, each with the number of its entry."""
    if not present:
        return
    rows = sample(present, first)
    start = {"first target": str(rows.targets.first)} if rows else {}
    admitted: dict[str, dict[str, Value]] = {}
    for (entry, _), table in grouped(present, _table).items():
        metric = table[0].entry["metric"]
        values = [value(own, rows) for own in grouped(table, lambda s: s.result.preset).values()]
        yield entry, ranking(metric, {**table[0].conditions, **start}, values, rows)
        for each in values:
            if not each.cell.reason:
                admitted.setdefault(each.cell.preset, {})[metric] = each
    if rows and admitted and _is_part(present[0]):
        conditions = {k: v for k, v in present[0].conditions.items() if k not in _FORECAST}
        runs = {(each.result.preset, each.result.run): each.result for each in present}
        seeds = grouped(runs.values(), lambda each: each.preset)
        yield 0, likelihood_table(conditions | start, admitted, seeds, rows, baseline)
