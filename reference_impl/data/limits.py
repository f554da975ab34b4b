"""The most that the readers take. `docs/data.md` states the same figures."""

from stppcheck.spec.errors import InputError

FILE_BYTES = 512 * 2**20  # on disk, and once unpacked
SEQUENCES = 1_000_000  # arrays of an npz, or windows to cut
MARKS = 100
LABEL_CHARACTERS = 100
LINES_ABOVE_HEADER = 200
TABLE_COLUMNS = 2_000
TABLE_ROWS = 20_000_000
TABLE_CELLS = 100_000_000


def refuse_swollen(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(f"{name}: it unpacks to more than the limit of {FILE_BYTES >> 20} MiB")
