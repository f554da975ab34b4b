"""A comparison in each output format. In every one, a preset's name stays text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from stppcheck.comparison.outcome import Comparison
from stppcheck.comparison.tables import tables
from stppcheck.reference_impl.files import strict
from stppcheck.reference_impl.text import printable
from stppcheck.report.pages import render

_CSV_COLUMNS = [
    *("kind", "dataset", "metric", "conditions", "preset", "tier", "certificate"),
    *("rank", "mean", "sd", "n", "against", "difference", "low", "high", "resolved", "reason"),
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
    content = {"format": "stppcheck.comparison", "format_version": 1, **asdict(comparison)}
    return json.dumps(strict(content), indent=2) + "\n"


def as_csv(comparison: Comparison) -> str:
    def inert(value: Any) -> Any:
        """A spreadsheet takes text that starts with one of = + - @ for a formula."""
        return (
            re.sub(r"^(?=\s*[=+\-@])", "'", printable(value)) if isinstance(value, str) else value
        )

    text = io.StringIO()
    writer = csv.DictWriter(text, _CSV_COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: inert(row[key]) for key in row} for row in _csv_rows(comparison))
    return text.getvalue()


def _csv_rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    for dataset in comparison.datasets:
        presets = {each.preset: each for each in dataset.presets}
        for ranking in dataset.rankings:
            conditions = "; ".join(f"{key} {value}" for key, value in ranking.conditions.items())
            where = {"dataset": dataset.name, "metric": ranking.metric, "conditions": conditions}
            for cell in ranking.cells:
                yield {"kind": "cell", **where, **asdict(presets[cell.preset]), **asdict(cell)}
            for pair in map(asdict, ranking.differences):
                names = {"preset": pair.pop("a"), "against": pair.pop("b")}
                yield {"kind": "difference", **where, **names, **pair}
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
    return render("comparison.html", comparison=comparison, tables=tables(comparison))


FORMATS: dict[str, Callable[[Comparison], str]] = {
    "text": as_text,
    "json": as_json,
    "csv": as_csv,
    "markdown": as_markdown,
    "latex": as_latex,
    "html": as_html,
}
BY_SUFFIX = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex", ".html": "html"}
