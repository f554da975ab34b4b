"""Text that comes from a stranger, and text that goes to one."""

import codecs
import io
import re
import sys
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_START = r"(?<![^\s'\"`(\[=,:])"
_NAME = r"[^\s'\"`/]+"
_FAR_PATH = re.compile(rf"{_START}(?:/{_NAME})+(?=/{_NAME}/{_NAME})")
_SIGNS = {"±": "+/-", "−": "-", "–": "-", "×": "x", "≤": "<=", "≥": ">=", "∞": "inf", "∫": "int"}


def bias_text(bias: float, error: float | None) -> str:
    return f"{bias:+.2g}{'' if error is None else f' ± {error:.2g}'} nats an event"


def share_text(share: float) -> str:
    """A percentage that is 100% only if it is all."""
    return f"{min(share, 0.999):.1%}" if share < 1 else "100%"


def named_numbers(values: Mapping[str, float | None]) -> str:
    return ", ".join(f"{k} = {'-' if x is None else format(x, '.6g')}" for k, x in values.items())


def spell_out_what_cannot_be_printed() -> None:
    """From now on `λ` prints as `lambda` where the output's encoding lacks it, as cp1252 does."""

    def spelling(sign: str) -> str:
        name = unicodedata.name(sign, "").replace("LAMDA", "LAMBDA").split()
        if name[:1] == ["GREEK"]:
            return name[-1].title() if sign.isupper() else name[-1].lower()
        plain = unicodedata.normalize("NFKD", sign).encode("ascii", "ignore").decode()
        return _SIGNS.get(sign) or plain or ascii(sign)[1:-1]

    def spell(error: Any) -> tuple[str, int]:
        return "".join(map(spelling, error.object[error.start : error.end])), error.end

    codecs.register_error("stppcheck", spell)
    # click takes ASCII for a mistake and writes UTF-8 instead, so it goes by another name here.
    plain = codecs.lookup("ascii")
    renamed = codecs.CodecInfo(
        plain.encode, plain.decode, incrementalencoder=plain.incrementalencoder, name="sevenbit"
    )
    codecs.register({renamed.name: renamed}.get)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            is_ascii = codecs.lookup(stream.encoding).name == plain.name
            stream.reconfigure(encoding=renamed.name if is_ascii else None, errors="stppcheck")


def printable(text: str) -> str:
    """With nothing that would move a terminal's cursor or forge a line."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def one_line(text: str) -> str:
    """`printable`, for a message that may have several lines, as a crash's has."""
    return printable(re.sub(r"\s*\n\s*", "; ", text.strip("\n")))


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
