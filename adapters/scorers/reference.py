"""The kit's own scoring functions."""

from stppcheck.adapters.scorers.epoch import EpochScorer
from stppcheck.reference_impl import scoring


class Reference(EpochScorer):
    rank_pit = staticmethod(scoring.rank_pit)
    crps_fair = staticmethod(scoring.crps_fair)
    crps_empirical = staticmethod(scoring.crps_empirical)
    crps_grid = staticmethod(scoring.crps_grid)
    energy_score = staticmethod(scoring.energy_score)
