"""Edits of one value in a result's files."""

import json
from functools import reduce
from operator import getitem

import numpy as np

from stppcheck import validate

DELETE = object()


def edit_json(path, keys, value):
    """`value` is the new value, a function of the old one, or `DELETE`."""
    document = json.loads(path.read_text())
    parent = reduce(getitem, keys[:-1], document)
    if value is DELETE:
        del parent[keys[-1]]
    else:
        parent[keys[-1]] = value(parent[keys[-1]]) if callable(value) else value
    path.write_text(json.dumps(document))


def edit_arrays(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **change(arrays))


def edit_row(path, name, row, change):
    def changed(arrays):
        arrays[name][row] = change(arrays[name][row])
        return arrays

    edit_arrays(path, changed)


def places(value, keys=()):
    """The keys and the value of everything in a JSON document, containers included."""
    if keys:
        yield keys, value
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(each, (*keys, key))


def the_error(*paths, **options):
    """The one error that validation finds."""
    errors = validate(*paths, **options).errors
    assert len(errors) == 1, "\n".join(map(str, errors))
    return errors[0]
