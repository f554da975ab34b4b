"""Which files in a folder stppcheck wrote, told by their content and never by a name alone.

What is recognised here may be replaced, so whatever an earlier release wrote must stay recognised.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

CELL = "cell.json"
CERTIFICATE = ("certificate.json", "report.html", "badge.svg")
PAGES = ("report.html", "evaluation.html")
SECTION_FILES = {
    "calibration": "per_target.npz",
    "intensity": "intensity_slice.npz",
    "rollout": "rollout_rows.json",
}

_MOST_BYTES = 2**28
# A table in text, Markdown or LaTeX: the whole file has the layout, and one of the titles.
_TABLE_LAYOUT = re.compile(
    r"(?:\S.*\n(?:  .*\n)++\n?)++"
    r"|(?:### .*\n\n(?:\|.*\n)++\n?)++"
    r"|(?:\\par\\medskip.*\n(?:(?:\\noindent|\\hline|.*\\\\$).*\n)++\\end\{tabular\}\n\n?)++",
    re.MULTILINE,
)
_TABLE_TITLE = re.compile(r"Not ranked\W[^w]*?what|Not ranked\}|[\d,]+ targets from index \d")


def evaluation(folder: Path) -> list[str]:
    """The files of the evaluation in a folder. Its summary and manifest vouch for the arrays."""
    names = evaluation_pages(folder) + figures(folder, "evaluation")
    if summary := document(folder / "summary.json", "stppcheck.evaluation"):
        names += ["summary.json", "per_context.npz"]
        names += [name for section, name in SECTION_FILES.items() if section in summary]
    if manifest := document(folder / "evaluation_manifest.json", "stppcheck.metrics"):
        names.append("evaluation_manifest.json")
        with suppress(KeyError, TypeError):
            listed = manifest["metrics"]
            arrays = [Path(each["path"]).name for each in listed["value_array_files"]]
            names += [name for name in arrays if name.endswith("_per_event.npy")]
            if set(json_object(folder / "metrics.json")) == set(listed["result_names"]):
                names.append("metrics.json")
    return [name for name in names if (folder / name).is_file()]


def evaluation_pages(folder: Path) -> list[str]:
    return [name for name in PAGES if _title(folder / name).startswith("Evaluation of ")]


def certificate(folder: Path) -> list[str]:
    is_own = (
        document(folder / "certificate.json", "stppcheck.certificate"),
        re.search(r" is (NOT )?certified", _title(folder / "report.html")),
        re.match(r'\s*<svg [^>]*aria-label="stppcheck: ', _text(folder / "badge.svg")),
    )
    return [name for name, own in zip(CERTIFICATE, is_own, strict=True) if own] + figures(
        folder, "certificate"
    )


def comparison(folder: Path, name: str) -> list[str]:
    """The comparison of this name, with its figures if it is a page or may become one."""
    path = folder / name
    is_page = path.suffix == ".html" or _title(path) == "Comparison"
    return [name] * is_comparison(path) + figures(folder, path.stem) * is_page


def figures(folder: Path, prefix: str) -> list[str]:
    """The PDF files that `signed_figure` wrote. A copy under another name is the user's."""
    return [
        path.name
        for path in sorted(folder.glob("*.pdf"))
        if path.name.startswith(f"{prefix}-")
        and _signature(path.name, prefix) in _text(path)[-999:]
    ]


def signed_figure(pdf: bytes, name: str, prefix: str) -> bytes:
    """With a comment before its last lines, which says that it is ours under this name."""
    body, mark, end = pdf.rpartition(b"startxref")
    return body + _signature(name, prefix).encode() + mark + end


def _signature(name: str, prefix: str) -> str:
    return f"% stppcheck figure {name!a} of {prefix!a}\n"


def is_comparison(path: Path) -> bool:
    """Whether a file is a comparison in any of its formats, or is empty."""
    text = _text(path)
    return bool(
        (path.is_file() and not path.stat().st_size)
        or document(path, "stppcheck.comparison")
        or _title(path) == "Comparison"
        or text.startswith("kind,dataset,metric,conditions,preset,")
        or (_TABLE_LAYOUT.fullmatch(text) and _TABLE_TITLE.search(text))
    )


def document(path: Path, format_name: str) -> dict[str, Any]:
    """The content of a JSON file that names this format, or else nothing."""
    content = json_object(path)
    return content if content.get("format") == format_name else {}


def json_object(path: Path) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(content := json.loads(_text(path)), dict):
            return content
    return {}


def _title(page: Path) -> str:
    found = re.match(r"(?s)<!doctype html>.{,999}?<title>(.*?) · stppcheck</title>", _text(page))
    return found[1] if found else ""


def _text(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > _MOST_BYTES:
        return ""
    return path.read_text(encoding="utf-8-sig", errors="replace")
