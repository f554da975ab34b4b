"""Numbers that catalogues write for 'unknown'. One counts only if it is far from the others."""

import numpy as np
import pyarrow.compute as pc

from stppcheck.reference_impl.data.numbers import as_numbers
from stppcheck.reference_impl.data.table import Cells, matches, values
from stppcheck.spec.contract import Bools, Floats

_UNKNOWN = r"[-−]?(0+([.,]0*)?|9+[.,]9+0*|99+([.,]0*)?)|[-−][19]([.,]0*)?"
_LEAST_ROWS = 10


def magnitudes(cells: Cells) -> tuple[Bools, Bools]:
    """The cells that are placeholders, such as 0 or 99.9, and those that are no number."""
    coded = cells.dictionary_encode()
    numbers = as_numbers(pc.replace_substring(coded.dictionary, ",", "."), "point")
    found = matches(coded.dictionary, _UNKNOWN) & ((len(cells) >= _LEAST_ROWS) | (abs(numbers) > 5))
    rows = values(coded.indices)
    others = numbers[rows[(~found & ~np.isnan(numbers))[rows]]]
    if len(others):
        margin = max(1, others.std())  # More than 1 where they are, say, speeds of wind.
        found &= (numbers < others.min() - margin) | (numbers > others.max() + margin)
    return found[rows], np.isnan(numbers)[rows]


def places(locations: Floats, degrees: bool) -> Bools:
    """The rows at (0, 0) or (-1, -1), if no other is near."""
    if locations.shape[1] < 2:
        return np.zeros(len(locations), bool)
    x, y = locations.T[:2]
    found: Bools = (x == y) & ((x == 0) | (x == -1))
    if found.any():
        radii = np.hypot(x, y)[~found]
        found &= len(radii) >= _LEAST_ROWS and radii.min() > (2 if degrees else 10 * radii.std())
    return found
