"""The most that the readers take. `docs/data.md` states the same figures."""

FILE_BYTES = 512 * 2**20  # on disk, and of an archive's arrays once unpacked to float64
SEQUENCES = 1_000_000
TABLE_LINE_CHARACTERS = 1_000_000
LINES_ABOVE_HEADER = 200
TABLE_COLUMNS = 2_000
