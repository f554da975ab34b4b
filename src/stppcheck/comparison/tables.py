"""A comparison as tables of text. The terminal, Markdown, LaTeX and HTML all show these."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from stppcheck.comparison.outcome import (
    PARTS,
    Cell,
    Comparison,
    DataSet,
    Difference,
    Likelihood,
    LikelihoodTable,
    Ranking,
    Targets,
)
from stppcheck.reference_impl.text import one_line, printable, share_text
from stppcheck.report.pages import number
from stppcheck.spec.metric import metrics

_UNAUDITED = "no audit"
_CONDITIONS = {
    "tier": ", {} tier",
    "forecast": ", of {}",
    "audit": ", {}",
    "c": ", c = {}",
    "h": ", h = {}",
}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, title: str, header: list[str], rows: list[list[str]]) -> "Table":
        """Without empty columns, and with nothing that a terminal would take for a command."""
        used = [index for index in range(len(header)) if any(row[index] for row in rows)]
        cells = [[one_line(row[index]) for index in used] for row in rows]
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
        f"in {dataset.n_sequences:,} sequence{'s' * (dataset.n_sequences != 1)}",
        ["preset", "tier", "audit", "certificate", "why", "note"],
        [
            [e.preset, e.tier, e.audit, e.certificate, e.reason or "", e.not_fitted or ""]
            for e in dataset.presets
        ],
    )
    for each in dataset.likelihoods:
        yield likelihood_table(dataset, each)
    header = ["rank", "preset", "mean ± sd", "n", "less the best [interval]", "resolved", "note"]
    unopposed = []
    for ranking in dataset.rankings:
        first, *others = ranking.cells
        scored = _scored(ranking.targets)
        if others or first.reason:
            yield Table.of(
                f"{dataset.name}: {_title(ranking)}" + (scored and f", on {scored}"),
                header,
                [_row(cell, ranking) for cell in ranking.cells],
            )
        else:
            cells = [first.preset, _value(first), str(first.n), scored, _notes(first.audited)]
            unopposed.append([_title(ranking), *cells])
    yield Table.of(
        f"{dataset.name}: scores that only one preset has",
        ["metric", "preset", "mean ± sd", "n", "on", "note"],
        unopposed,
    )


def likelihood_table(dataset: DataSet, table: LikelihoodTable) -> Table:
    is_mixed = len({row.forecasts for row in table.rows}) > 1

    not_fitted = {each.preset: each.not_fitted for each in dataset.presets}

    def cells(row: Likelihood) -> list[str]:
        parts = [getattr(row, each) for each in PARTS]
        gain = ["baseline" if row.preset == table.baseline else "", "", ""]
        if row.gain:
            resolved = "yes" if row.gain.resolved else "no"
            gain = [_interval(row.gain), (row.gain_on or "") * is_mixed, resolved]
        numbers = ["" if each is None else f"{each:.4f}" for each in parts]
        note = _notes(row.audited, [not_fitted[row.preset], row.gain.reason if row.gain else None])
        return [row.preset, row.forecasts * is_mixed, *numbers, *gain, note]

    return Table.of(
        f"{dataset.name}: Log-likelihood per event{_under(table.conditions)} (higher is better), "
        f"on {_scored(table.targets)}",
        ["preset", "forecasts", *PARTS, "information gain [interval]", "in", "resolved", "note"],
        list(map(cells, table.rows)),
    )


def _scored(targets: Targets | None) -> str:
    if targets is None:
        return ""
    return f"{share_text(targets.share)} of the events ({targets.n:,} from index {targets.first})"


def _under(conditions: Mapping[str, str]) -> str:
    return "".join(_CONDITIONS.get(key, "").format(each) for key, each in conditions.items())


def _title(ranking: Ranking) -> str:
    metric = metrics()[ranking.metric]
    return f"{metric.title}{_under(ranking.conditions)} ({metric.direction} is better)"


def _value(cell: Cell) -> str:
    return number(cell.mean) + ("" if cell.sd is None else f" ± {cell.sd:.2g}")


def _interval(gap: Difference) -> str:
    return f"{gap.difference:+.3g} [{gap.low:.3g}, {gap.high:.3g}]"


def _notes(audited: bool | None, reasons: Iterable[str | None] = ()) -> str:
    return "; ".join(dict.fromkeys(filter(None, [_UNAUDITED * (audited is False), *reasons])))


def _row(cell: Cell, ranking: Ranking) -> list[str]:
    ranks = {each.preset: each.rank for each in ranking.cells}
    behind = [each for each in ranking.differences if each.a == cell.preset]
    gap = resolved = ""
    if behind:
        gap = _interval(behind[0])
        beaten_by = ", ".join(str(ranks[each.b]) for each in behind if each.resolved)
        resolved = f"behind {beaten_by}" if beaten_by else "no"
    rank = f"{cell.rank}{'?' * (cell.audited is False)}" if cell.rank else "–"
    note = _notes(cell.audited, [cell.reason, *(each.reason for each in behind)])
    return [rank, cell.preset, _value(cell), str(cell.n), gap, resolved, note]
