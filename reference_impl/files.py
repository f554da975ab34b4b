"""How every command writes: it replaces only its own files, all at once or not at all.

New files are written to a hidden scratch folder beside their places. Several names cannot be
renamed in one step, so for a moment each is a link through one link, `current`, and a single
rename turns that from the old files to the new. A run that is killed at any step thus leaves one
whole result, and the next run tidies up.
"""

import errno
import json
import math
import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from stppcheck.spec.errors import InputError

SCRATCH = ".stppcheck-"
"""How the name of a scratch folder starts."""


@contextmanager
def replacing(
    folder: Path,
    names: Iterable[str],
    earlier: Callable[[Path], Collection[str]] = lambda _: (),
    job: str = "result",
) -> Iterator[Path]:
    """An empty folder to write in. When the block ends, its files replace the earlier result.

    `names` are the files that may be written, and `earlier(folder)` names those that the command
    knows for its own. Before the block starts, the folder is refused if it cannot be written, if
    another run of this `job` is writing there, or if any other file has one of the `names`.
    A block that raises, or writes nothing, changes nothing.
    """
    scratch = folder / f"{SCRATCH}{job[:50]}"
    with ExitStack() as stack:
        try:
            stack.enter_context(_locked(scratch))
            (new := scratch / "new").mkdir()
        except OSError as error:
            raise InputError(f"{folder} cannot be written to: {error.strerror}") from None
        _refuse_others(folder, names, earlier(folder))
        yield new
        old = [name for name in earlier(folder) if (folder / name).is_file()]
        # A figure's name is not known beforehand, and its page holds it too: it gives way.
        for figure in list(new.glob("*.pdf")):
            if figure.name not in old and os.path.lexists(folder / figure.name):
                print(f"{folder / figure.name} is yours, and was left as it is", file=sys.stderr)
                figure.unlink()
        if written := [each.name for each in new.iterdir()]:
            _refuse_others(folder, written, old)
            _swap(scratch, old, written)


@contextmanager
def replacing_file(path: Path, is_own: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """As `replacing`, for one file: the block writes to the path that it is given."""
    path = path.resolve() if path.is_symlink() and path.exists() else path
    name = path.name
    with replacing(path.parent, [name], lambda _: [name] if is_own(path) else [], name) as new:
        yield new / name


def is_vacant(path: Path) -> bool:
    """Whether this is a link of an interrupted write, for a file that the result does not have."""
    return _is_swapping(path) and not path.exists()


def strict(value: Any) -> Any:
    """The value in plain JSON types, with `None` for numbers that JSON cannot spell."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [strict(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_text(path: Path, text: str) -> None:
    path.write_bytes(text.encode(errors="backslashreplace"))


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(strict(value), indent=2, allow_nan=False) + "\n")


def _refuse_others(folder: Path, names: Iterable[str], own: Collection[str]) -> None:
    for name in names:
        if name not in own and os.path.lexists(folder / name):
            raise InputError(
                f"{folder / name} already exists, and this command cannot tell that it is its "
                "own to replace. It was left as it is: move it away, or write elsewhere."
            )


@contextmanager
def _locked(scratch: Path) -> Iterator[None]:
    """Holds an empty scratch folder. The system frees the lock of a run that is killed."""
    from filelock import FileLock, Timeout

    if scratch.is_symlink():
        raise InputError(f"{scratch} is a link, and not stppcheck's scratch folder")
    made = [scratch, *(each for each in scratch.parents if not each.exists())]
    with ExitStack() as stack:
        stack.callback(_remove_if_empty, made)
        scratch.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(scratch / "lock", blocking=False))
        except Timeout:
            raise InputError(f"{scratch.parent} is busy: another run is writing there") from None
        _settle(scratch)
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                reason = f"{os.strerror(error.errno)}. The result in {scratch.parent} is as it was."
                raise OSError(error.errno, reason) from error
            raise
        finally:
            with suppress(OSError):  # The result is whole, and the next run settles it.
                _settle(scratch)
                (scratch / "lock").unlink()


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for each in folders:
        with suppress(OSError):
            each.rmdir()


def _swap(scratch: Path, old: Collection[str], written: Collection[str]) -> None:
    folder, names = scratch.parent, sorted({*old, *written})
    for name in written:
        with (scratch / "new" / name).open("rb+") as file:
            os.fsync(file.fileno())
    if len(names) == 1:
        (scratch / "new" / names[0]).replace(folder / names[0])
        return
    (scratch / "old").mkdir()
    try:
        _point(scratch / "current", "old", scratch)
    except OSError:
        _swap_without_links(scratch, old, written)
        return
    for name in old:
        shutil.copy2(folder / name, scratch / "old" / name)
    for name in names:
        _point(folder / name, Path(scratch.name, "current", name), scratch)
    _point(scratch / "current", "new", scratch)


def _point(link: Path, target: Path | str, scratch: Path) -> None:
    (scratch / "link").symlink_to(target)
    (scratch / "link").replace(link)


def _swap_without_links(scratch: Path, old: Collection[str], written: Collection[str]) -> None:
    """As on Windows. Until `undo` is renamed, `_settle` puts the earlier result back."""
    folder, undo = scratch.parent, scratch / "undo"
    for part in ("added", "removed"):
        (undo / part).mkdir(parents=True)
    for name in old:
        (folder / name).replace(undo / "removed" / name)
    for name in written:
        if name not in old:
            (undo / "added" / name).touch()
        (scratch / "new" / name).replace(folder / name)
    undo.rename(scratch / "done")


def _settle(scratch: Path) -> None:
    """Leaves one result as plain files, and nothing but the lock in the scratch folder."""
    folder = scratch.parent
    for link in list(filter(_is_swapping, folder.iterdir())):
        if link.readlink().parts[0] == scratch.name:
            if link.exists() and _is_inside(link, scratch):
                link.resolve().replace(link)
            else:
                link.unlink()
    for each in list(scratch.glob("undo/added/*")):
        if _is_inside(each, scratch):
            (folder / each.name).unlink(missing_ok=True)
    for each in list(scratch.glob("undo/removed/*")):
        if _is_inside(each.parent, scratch):
            each.replace(folder / each.name)
    for each in list(scratch.iterdir()):
        if each.is_dir() and not each.is_symlink():
            shutil.rmtree(each)
        elif each.name != "lock":
            each.unlink()


def _is_swapping(path: Path) -> bool:
    return path.is_symlink() and str(path.readlink()).startswith(SCRATCH)


def _is_inside(path: Path, scratch: Path) -> bool:
    """A folder may come from a stranger, whose links must not move files that are elsewhere."""
    return path.resolve().is_relative_to(scratch.resolve())
