"""Reads a campaign's YAML into plain JSON types, within limits."""

import json
import re
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from stppcheck.conformance.validation.schemas import schema_errors
from stppcheck.spec.errors import InputError

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000

_TOO_MANY = f"more than {MAX_VALUES:,} values, once aliases are written out"


class _Loader(yaml.SafeLoader):
    """`safe_load`, but `no`, `2014-01-01`, `1:30` and keys stay text, and a key stands once."""

    yaml_implicit_resolvers = {}

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if key.id == "scalar" and key.value != "<<":
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = self.DEFAULT_SCALAR_TAG
        return node

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        super().flatten_mapping(node)
        if len(node.value) > MAX_VALUES:
            raise ValueError(_TOO_MANY)


for _tag, _pattern in {
    "merge": "<<",
    "bool": "true|false|True|False",
    "int": r"[-+]?\d{1,18}",
    "float": r"[-+]?(\d{1,18}(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None)
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))  # 010 is ten


def read_document(path: Path) -> dict[str, Any]:
    """The file's content, which meets the schema."""
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        content: dict[str, Any] = yaml.load(text, _Loader) or {}
        # JSON takes at most four pieces for a value, with its key and punctuation.
        pieces = json.JSONEncoder(check_circular=False).iterencode(content)
        if next(islice(pieces, 4 * MAX_VALUES, None), None):
            raise ValueError(_TOO_MANY)
    except RecursionError:
        raise InputError(f"{path}: nested more than can be read") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        hint = ". The file holds non-breaking spaces." if "\xa0".encode() in text else ""
        raise InputError(f"{path}{line}: {problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not UTF-8 text: {str(error).splitlines()[0]}") from None
    except (ValueError, TypeError, LookupError, AttributeError) as error:  # as from `!!bool x`
        raise InputError(f"{path}: {error}") from None
    if errors := [f"{path}: {at}: {message}" for at, message in schema_errors(content, "campaign")]:
        raise InputError("\n".join(errors[:10]))
    return content
