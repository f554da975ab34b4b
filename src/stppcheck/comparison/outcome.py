"""What a comparison found. Every output format reads these."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from stppcheck.comparison.ranking import Ranking


@dataclass(frozen=True)
class Entrant:
    """A preset on one data set. `certificate` is the worst status among its seeds."""

    preset: str
    tier: str
    certificate: str
    reason: str | None


@dataclass(frozen=True)
class DataSet:
    """The results that share their test data and its target rows."""

    name: str
    sha256: str | None
    n_sequences: int
    n_targets: int
    first_target: int
    presets: list[Entrant]
    rankings: list[Ranking]


@dataclass(frozen=True)
class LeftOut:
    what: str
    reason: str


@dataclass(frozen=True)
class Comparison:
    """It is true when presets were ranked, or when it only sums up one preset's seeds."""

    datasets: list[DataSet]
    left_out: list[LeftOut]
    notes: list[str]

    def __bool__(self) -> bool:
        rankings = [each for dataset in self.datasets for each in dataset.rankings]
        alone = sum(len(each.presets) for each in self.datasets) == 1 and not self.left_out
        cells = [cell for each in rankings for cell in each.cells]
        return any(cell.rank or (alone and not cell.reason) for cell in cells)

    def only(self, metric_ids: Collection[str]) -> "Comparison":
        datasets = [
            replace(
                dataset, rankings=[each for each in dataset.rankings if each.metric in metric_ids]
            )
            for dataset in self.datasets
        ]
        return replace(self, datasets=datasets)
