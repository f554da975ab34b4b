"""The kit's own scoring functions."""

from stppcheck.reference_impl import scoring


class Reference:
    rank_pit = staticmethod(scoring.rank_pit)
    crps_fair = staticmethod(scoring.crps_fair)
    crps_empirical = staticmethod(scoring.crps_empirical)
    crps_grid = staticmethod(scoring.crps_grid)
    energy_score = staticmethod(scoring.energy_score)
