"""A comparison as tables of text. The terminal, Markdown, LaTeX and HTML all show these."""

from collections.abc import Iterator
from dataclasses import dataclass

from stppcheck.comparison.outcome import Comparison, DataSet
from stppcheck.comparison.ranking import Cell, Ranking
from stppcheck.reference_impl.text import printable
from stppcheck.report.pages import number
from stppcheck.spec.metric import metrics


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, title: str, header: list[str], rows: list[list[str]]) -> "Table":
        """Without empty columns, and with nothing that a terminal would take for a command."""
        used = [index for index in range(len(header)) if any(row[index] for row in rows)]
        cells = [[printable(row[index]) for index in used] for row in rows]
        return cls(printable(title), [header[index] for index in used], cells)


def tables(comparison: Comparison) -> list[Table]:
    """What was left out comes first, so that no reader misses it."""
    left_out = [[each.what, each.reason] for each in comparison.left_out]
    found = [
        Table.of("Not ranked", ["what", "why"], left_out),
        Table.of("Notes", ["note"], [[each] for each in comparison.notes]),
        *(table for dataset in comparison.datasets for table in _dataset_tables(dataset)),
    ]
    return [each for each in found if each.rows]


def _dataset_tables(dataset: DataSet) -> Iterator[Table]:
    yield Table.of(
        f"{dataset.name}: {dataset.n_targets:,} targets from index {dataset.first_target}, "
        f"in {dataset.n_sequences:,} sequences",
        ["preset", "tier", "certificate", "why"],
        [[each.preset, each.tier, each.certificate, each.reason or ""] for each in dataset.presets],
    )
    header = ["rank", "preset", "mean ± sd", "n", "less the best [interval]", "resolved", "note"]
    unopposed = []
    for ranking in dataset.rankings:
        first, *others = ranking.cells
        if others or first.reason:
            yield Table.of(
                f"{dataset.name}: {_title(ranking)}",
                header,
                [_row(cell, ranking) for cell in ranking.cells],
            )
        else:
            unopposed.append([_title(ranking), first.preset, _value(first), str(first.n)])
    yield Table.of(
        f"{dataset.name}: scores that only one preset has",
        ["metric", "preset", "mean ± sd", "n"],
        unopposed,
    )


def _title(ranking: Ranking) -> str:
    metric = metrics()[ranking.metric]
    shown = {"tier": ", {} tier", "c": ", c = {}", "h": ", h = {}"}
    under = "".join(shown.get(key, "").format(each) for key, each in ranking.conditions.items())
    return f"{metric.title}{under} ({metric.direction} is better)"


def _value(cell: Cell) -> str:
    return number(cell.mean) + ("" if cell.sd is None else f" ± {cell.sd:.2g}")


def _row(cell: Cell, ranking: Ranking) -> list[str]:
    ranks = {each.preset: each.rank for each in ranking.cells}
    behind = [each for each in ranking.differences if each.a == cell.preset]
    gap = resolved = ""
    if behind:
        best = behind[0]
        gap = f"{best.difference:+.3g} [{best.low:.3g}, {best.high:.3g}]"
        beaten_by = ", ".join(str(ranks[each.b]) for each in behind if each.resolved)
        resolved = f"behind {beaten_by}" if beaten_by else "no"
    reasons = dict.fromkeys(filter(None, [cell.reason, *(each.reason for each in behind)]))
    return [
        str(cell.rank or "–"),
        cell.preset,
        _value(cell),
        str(cell.n),
        gap,
        resolved,
        "; ".join(reasons),
    ]
