"""The scoring functions of `spec/metrics/scoring.yaml`. Each returns one float64 score a row.

A NaN draw is invalid: it is left out, and its row uses its own K. A `+inf` draw is valid, and
later than every finite observation. A row that has no score, because its observation is NaN or
too few draws are valid, is NaN. Shapes that do not match raise `InputError`.
"""

from stppcheck.reference_impl.scoring.crps import crps_empirical, crps_fair
from stppcheck.reference_impl.scoring.energy import energy_score
from stppcheck.reference_impl.scoring.grid import crps_grid
from stppcheck.reference_impl.scoring.kolmogorov import ks_distance, ks_p_value
from stppcheck.reference_impl.scoring.pit import rank_pit, time_rescaling_pit

__all__ = [
    "crps_empirical",
    "crps_fair",
    "crps_grid",
    "energy_score",
    "ks_distance",
    "ks_p_value",
    "rank_pit",
    "time_rescaling_pit",
]
