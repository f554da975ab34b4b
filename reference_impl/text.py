"""Text that comes from a stranger, and text that goes to one."""

import re
from pathlib import Path
from typing import Any

_START = r"(?<![^\s'\"`(\[=,:])"
_NAME = r"[^\s'\"`/]+"
_FAR_PATH = re.compile(rf"{_START}(?:/{_NAME})+(?=/{_NAME}/{_NAME})")


def printable(text: str) -> str:
    """With nothing that would move a terminal's cursor or forge a line."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def without_home(text: str) -> str:
    """With `~` for the user's home, so that a path still leads to its file."""
    return _replace_folder(text, str(Path.home()), "~/")


def with_home(text: str) -> str:
    return re.sub(rf"{_START}~(?=/)", lambda _: str(Path.home()), text)


def shareable(value: Any) -> Any:
    """A JSON value whose paths say little of this machine.

    They start from the current folder, or else from `~`, or else keep their last two names.
    """
    if isinstance(value, dict):
        return {key: shareable(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(shareable, value))
    if not isinstance(value, str):
        return value
    here = without_home(f"{Path.cwd()}/").removesuffix("/")
    return _FAR_PATH.sub("...", _replace_folder(without_home(value), here, ""))


def _replace_folder(text: str, folder: str, by: str) -> str:
    return re.sub(rf"{_START}{re.escape(folder)}[/\\]", by, text) if folder else text
