"""JSON documents against their schemas."""

from collections.abc import Iterator
from functools import cache
from textwrap import shorten
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from stppcheck.spec.file_format import file_formats


def schema_errors(value: Any, format_id: str, root: str = "$") -> Iterator[tuple[str, str]]:
    """The JSON path and the message of each way in which `value` breaks the format's schema."""
    for error in _validator(format_id).iter_errors(value):
        cause = best_match([error])
        # The message starts with the offending value, which may be a whole document.
        shown = repr(cause.instance)
        yield root + cause.json_path[1:], cause.message.replace(shown, shorten(shown[:200], 60), 1)


def too_new(value: Any, format_id: str) -> str | None:
    """Why this release cannot read the document, if its format is of a later one."""
    schema: Any = _validator(format_id).schema
    versions = schema.get("properties", {}).get("format_version", {})
    known = versions.get("const") or max(versions.get("enum", [0]))
    given = value.get("format_version") if isinstance(value, dict) else None
    if known and isinstance(given, int) and given > known:
        return f"its format version is {given}, and this release of stppcheck reads up to {known}"
    return None


@cache
def _validator(format_id: str) -> Draft202012Validator:
    return Draft202012Validator(file_formats()[format_id].json_schema())
