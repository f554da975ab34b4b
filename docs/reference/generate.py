"""Writes the reference pages from the spec: python docs/reference/generate.py"""

import re
from itertools import chain, groupby
from pathlib import Path

from stppcheck.explanations import KINDS, Explanation

PAGES = {
    "requirements": ("requirements", "capabilities"),
    "metrics": ("metrics",),
    "files": ("file formats", "findings"),
}

LEGENDS = {
    "requirements": "A failed MUST fails the run. **Needs** names methods of the "
    "[contract](../adapters.md), [capabilities](#capabilities) or a [scorer](../scorers.md)'s "
    "functions. **Unless** names those with which a sharper requirement takes over. Of the "
    "**tolerances**, a preset gets the larger of its `precision`'s and its `nll_kind`'s. "
    "**Check** is the test function in `conformance/`.",
    "metrics": "The *defined* targets have at least `min_history` events of history; the *common "
    "set* and the threshold c are those of [evaluate](../evaluate.md). Each metric's worked "
    "examples are in `spec/vectors/ID.json`.",
    "files": "The files that [validate](../validate.md) recognises, and the findings that it "
    "reports. The **identities** are what it recomputes.",
}


def plain(text: str) -> str:
    """Escapes what Markdown would take for markup, outside code spans."""
    span_or_mark = r"(`[^`]*`)|[*<|]|(?<!\w)_|_(?!\w)"
    return re.sub(span_or_mark, lambda found: found[1] or f"\\{found[0]}", " ".join(text.split()))


def section(entry: Explanation) -> str:
    lines = [f"### `{entry.id}` ({entry.kind})", "", plain(entry.summary), ""]
    for label, items in entry.listed():
        if len(items) == 1:
            lines.append(f"- **{label}:** {plain(items[0])}")
        else:
            lines += [f"- **{label}:**", *(f"  - {plain(item)}" for item in items)]
    return "\n".join(lines).rstrip()


def page(name: str) -> str:
    parts = [
        f"# {name.capitalize()}",
        "Written from `spec/` by `python docs/reference/generate.py`. "
        "`stppcheck explain ID` prints one entry.",
        LEGENDS[name],
    ]
    entries = chain.from_iterable(KINDS[kind]() for kind in PAGES[name])
    for chapter, members in groupby(entries, lambda each: each.chapter):
        parts += [f"## {chapter.replace('-', ' ').capitalize()}", *map(section, members)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    for each in PAGES:
        Path(__file__).with_name(f"{each}.md").write_text(page(each), encoding="utf-8")
