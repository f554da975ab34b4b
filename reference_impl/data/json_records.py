"""The records of a JSON file: one a line, one after another, or in one array."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from stppcheck.reference_impl.data.events import quoted
from stppcheck.spec.errors import InputError

# Between records: white space, commas, and lines of comment or code fence.
_GAP = re.compile(r"(?:[\s,\ufeff]++|(?://|#|```).*+)*+")


def looks_like_json(text: str) -> bool:
    return bool(re.compile(r"\{|\[\s*[][{]").match(text, _skip_gap(text, 0)))


def json_records(text: str, name: str) -> Iterator[tuple[str, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=without_repeated_keys)
    previous, start, line = 0, _skip_gap(text, 0), 1
    while start < len(text):
        line += text.count("\n", previous, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, line {line}: not valid JSON: {_fault(error)}") from None
        except RecursionError:
            raise InputError(f"{name}, line {line}: the JSON is nested too deeply") from None
        except ValueError as error:
            raise InputError(f"{name}, line {line}: {error}") from None
        if isinstance(value, list) and not _is_one_sequence(value):
            yield from ((f"line {line}, sequence {i}", each) for i, each in enumerate(value, 1))
        else:
            yield f"line {line}", value
        previous, start = start, _skip_gap(text, end)


def _fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[max(error.pos - 20, 0) : error.pos], error.doc[error.pos :][:20]
    trailing = before.rstrip().endswith(",") and after.startswith(("]", "}"))
    cause = "trailing comma" if trailing else error.msg.removesuffix(" at")
    return f"{cause} at line {error.lineno}, column {error.colno}, near {quoted(before + after)}"


def _skip_gap(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def _is_one_sequence(items: list[Any]) -> bool:
    """Whether a list holds times, or rows of a time and a place, as opposed to sequences."""
    first = items[0] if items else None
    if not isinstance(first, list):
        return not isinstance(first, dict)
    widest = max(len(each) for each in items if isinstance(each, list))
    return bool(first) and not isinstance(first[0], list | dict) and widest <= 4


def without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers differ on which of two equal keys wins, so such an object is refused."""
    result = dict(pairs)
    if len(result) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(key)} is given twice")
    return result
