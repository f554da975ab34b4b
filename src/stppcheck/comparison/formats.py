"""A comparison in each output format. In every one, a preset's name stays text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stppcheck.comparison.outcome import PARTS, Comparison, Targets
from stppcheck.comparison.pictures import pictures
from stppcheck.comparison.tables import likelihood_table, tables
from stppcheck.reference_impl.files import strict, write_text
from stppcheck.reference_impl.text import one_line
from stppcheck.report.pages import render
from stppcheck.report.plots import Plot, save_figures

_CSV_COLUMNS = [
    *("kind", "dataset", "metric", "conditions", "preset", "tier", "certificate"),
    *("rank", "mean", "sd", "n", "against", "difference", "low", "high", "resolved", "reason"),
    *("audit", "first_target", "n_targets", "share", "forecasts", *PARTS, "gain_on"),
    "not_fitted",
]
_LATEX = str.maketrans(
    {each: f"\\{each}" for each in "#$%&_{}"}
    | {each: f"{{{each}}}" for each in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--"}
    # The signs in the kit's own messages, which pdfLaTeX does not take as text.
    | {"±": r"$\pm$", "−": "$-$", "∞": r"$\infty$", "≤": r"$\le$", "≥": r"$\ge$", "‖": r"$\|$"}
    | {"Δ": r"$\Delta$", "Λ": r"$\Lambda$", "λ": r"$\lambda$", "σ": r"$\sigma$"}
)


def as_text(comparison: Comparison) -> str:
    blocks = []
    for table in tables(comparison):
        rows = [table.header, *table.rows] if len(table.header) > 1 else table.rows
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        blocks.append("\n".join([table.title, *lines]))
    return "\n\n".join(blocks) + "\n"


def as_json(comparison: Comparison) -> str:
    found = asdict(
        comparison, dict_factory=lambda items: {k: v for k, v in items if k != "folders"}
    )
    content = {"format": "stppcheck.comparison", "format_version": 1, **found}
    return json.dumps(strict(content), indent=2) + "\n"


def as_csv(comparison: Comparison) -> str:
    def inert(value: Any) -> Any:
        """A spreadsheet takes text that starts with one of = + - @ for a formula."""
        return re.sub(r"^(?=\s*[=+\-@])", "'", one_line(value)) if isinstance(value, str) else value

    text = io.StringIO()
    writer = csv.DictWriter(text, _CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: inert(row[key]) for key in row} for row in _csv_rows(comparison))
    return text.getvalue()


def _csv_rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    def under(conditions: Mapping[str, str], targets: Targets | None) -> dict[str, Any]:
        row = {"conditions": "; ".join(f"{key} {value}" for key, value in conditions.items())}
        if targets is None:
            return row
        return row | {"first_target": targets.first, "n_targets": targets.n, "share": targets.share}

    for dataset in comparison.datasets:
        presets = {each.preset: asdict(each) for each in dataset.presets}
        for ranking in dataset.rankings:
            where = {"dataset": dataset.name, "metric": ranking.metric}
            where |= under(ranking.conditions, ranking.targets)
            for cell in ranking.cells:
                yield {"kind": "cell", **where, **presets[cell.preset], **asdict(cell)}
            for pair in map(asdict, ranking.differences):
                names = {"preset": pair["a"], "against": pair["b"]}
                yield {"kind": "difference", **where, **names, **pair}
        for table in dataset.likelihoods:
            where = {"dataset": dataset.name, **under(table.conditions, table.targets)}
            for row in map(asdict, table.rows):
                own = presets[row["preset"]] | {"reason": None} | row
                gain = {"against": table.baseline, **row["gain"]} if row["gain"] else {}
                yield {"kind": "likelihood", **where, **own, **gain}
    for each in comparison.left_out:
        yield {"kind": "left_out", "preset": each.what, "reason": each.reason}
    for note in comparison.notes:
        yield {"kind": "note", "reason": note}


def as_markdown(comparison: Comparison) -> str:
    def escape(text: str) -> str:
        # An underscore inside a word is plain text already.
        marks = r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\."
        text = re.sub(marks, r"\\\g<0>", text)
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

    blocks = []
    for table in tables(comparison):
        rows = [table.header, ["---"] * len(table.header), *table.rows]
        lines = ["| " + " | ".join(map(escape, row)) + " |" for row in rows]
        blocks.append("\n".join([f"### {escape(table.title)}", "", *lines]))
    return "\n\n".join(blocks) + "\n"


def as_latex(comparison: Comparison) -> str:
    blocks = []
    for table in tables(comparison):
        header, *rows = [
            " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"
            for row in (table.header, *table.rows)
        ]
        longest = [max(map(len, column)) for column in zip(*table.rows, strict=True)]
        columns = "".join("l" if each < 40 else r"p{0.4\linewidth}" for each in longest)
        lines = [
            rf"\par\medskip\noindent\textbf{{{table.title.translate(_LATEX)}}}\par\nopagebreak",
            rf"\noindent\begin{{tabular}}{{{columns}}}",
            *(r"\hline", header, r"\hline", *rows, r"\hline"),
            r"\end{tabular}",
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def as_html(comparison: Comparison) -> str:
    return _page(comparison, _pictures(comparison))


def _pictures(comparison: Comparison) -> dict[str, list[Plot]]:
    """By the title of the table that they follow."""
    shown = [(dataset, each) for dataset in comparison.datasets for each in dataset.likelihoods]
    return {
        likelihood_table(dataset, each).title: list(
            pictures(each, f"-table-{n}" * (len(shown) > 1))
        )
        for n, (dataset, each) in enumerate(shown, 1)
    }


def _page(comparison: Comparison, plots: Mapping[str, list[Plot]]) -> str:
    return render("comparison.html", comparison=comparison, tables=tables(comparison), plots=plots)


def write_comparison(comparison: Comparison, path: Path, format_name: str) -> None:
    """Beside a page go its pictures, as PDF files whose names start with the page's."""
    if format_name != "html":
        write_text(path, FORMATS[format_name](comparison))
        return
    plots = _pictures(comparison)
    write_text(path, _page(comparison, plots))
    save_figures((plot for each in plots.values() for plot in each), path.parent, path.stem)


FORMATS: dict[str, Callable[[Comparison], str]] = {
    "text": as_text,
    "json": as_json,
    "csv": as_csv,
    "markdown": as_markdown,
    "latex": as_latex,
    "html": as_html,
}
BY_SUFFIX = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex", ".html": "html"}
