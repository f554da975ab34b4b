"""Reads a campaign's YAML into plain JSON types, within limits."""

import re
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from stppcheck.conformance.validation.schemas import schema_errors
from stppcheck.spec.errors import InputError
from stppcheck.spec.file_format import limit

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000  # counted with every alias written out

_NUMBER = re.compile(r"[-+]?(\d{1,18}(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)


def read_document(path: Path) -> dict[str, Any]:
    """The file's content, which meets the schema."""
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        root = yaml.compose(text, yaml.BaseLoader)
        content: dict[str, Any] = {} if root is None else _plain(root, count(), 0)
    except RecursionError:
        raise InputError(f"{path}: nested more than {limit('nesting')} levels deep") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        hint = ". The file holds non-breaking spaces." if "\xa0".encode() in text else ""
        raise InputError(f"{path}{line}: {problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not UTF-8 text: {str(error).splitlines()[0]}") from None
    if errors := [f"{path}: {at}: {message}" for at, message in schema_errors(content, "campaign")]:
        raise InputError("\n".join(errors[:10]))
    return content


def _plain(node: yaml.Node, values: "count[int]", depth: int) -> Any:
    """Keys are text, and so is every scalar but a number: `no`, `2014-01-01` and `1:30` stay."""
    if depth > limit("nesting"):
        raise RecursionError
    if next(values) > MAX_VALUES:
        raise _refusal(node, f"more than {MAX_VALUES:,} values, once aliases are written out")
    if isinstance(node, yaml.ScalarNode):
        if node.style or not _NUMBER.fullmatch(node.value):
            return node.value
        return int(node.value) if node.value.lstrip("+-").isdigit() else float(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(each, values, depth + 1) for each in node.value]
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _refusal(key, "a key must be text")
        if key.value in mapping:
            raise _refusal(key, f"{key.value!r} is given twice")
        mapping[key.value] = _plain(value, values, depth + 1)
    return {**mapping.pop("<<"), **mapping} if isinstance(mapping.get("<<"), dict) else mapping


def _refusal(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
