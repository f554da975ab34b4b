"""What a comparison found. Every output format reads these, and the JSON has their fields."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

PARTS = {"temporal": "temporal_nll", "spatial": "spatial_nll", "mark": "mark_nll", "total": "nll"}
"""The metric behind each log-likelihood of a `Likelihood`."""


@dataclass(frozen=True)
class Targets:
    """`n` targets from index `first` on, which are this `share` of the test events."""

    first: int
    n: int
    n_sequences: int
    share: float


@dataclass(frozen=True)
class Cell:
    """A preset's mean and sample standard deviation over `n` seeds; `reason` says why no `rank`.

    `audited` is None for a score that is no likelihood.
    """

    preset: str
    mean: float
    sd: float | None
    n: int
    rank: int | None = None
    reason: str | None = None
    audited: bool | None = None


@dataclass(frozen=True)
class Difference:
    """a − b. `reason` says why it is unresolved, where the interval does not."""

    a: str
    b: str
    difference: float
    low: float
    high: float
    resolved: bool
    reason: str | None = None


@dataclass(frozen=True)
class Ranking:
    """The presets whose values of a metric were made under the same conditions, best first."""

    metric: str
    conditions: Mapping[str, str]
    cells: list[Cell]
    differences: list[Difference]
    targets: Targets | None


@dataclass(frozen=True)
class Likelihood:
    """A preset's mean log-likelihoods per event; a part that it does not give is None.

    `gain` is its log-likelihood less the baseline's, of what both forecast: `gain_on`.
    """

    preset: str
    forecasts: str
    dimensions: int
    audited: bool
    temporal: float | None = None
    spatial: float | None = None
    mark: float | None = None
    total: float | None = None
    gain: Difference | None = None
    gain_on: str | None = None


@dataclass(frozen=True)
class LikelihoodTable:
    """The table that papers print. `folders` holds each preset's seeds, for the pictures alone."""

    conditions: Mapping[str, str]
    targets: Targets
    baseline: str | None
    rows: list[Likelihood]
    folders: Mapping[str, Sequence[Path]] = field(compare=False, repr=False)


@dataclass(frozen=True)
class Entrant:
    """A preset on one data set. `certificate` and `audit` are the worst among its seeds."""

    preset: str
    tier: str
    certificate: str
    reason: str | None
    audit: str
    not_fitted: str | None


@dataclass(frozen=True)
class DataSet:
    """The results that share their test data. The counts are those of its first ranking."""

    name: str
    sha256: str | None
    n_sequences: int
    n_targets: int
    first_target: int
    share: float
    presets: list[Entrant]
    rankings: list[Ranking]
    likelihoods: list[LikelihoodTable]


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
        """These metrics' tables, and a note for each preset that is then in none."""
        datasets, notes = [], list(self.notes)
        for dataset in self.datasets:
            rankings = [each for each in dataset.rankings if each.metric in metric_ids]
            likelihoods = dataset.likelihoods if set(metric_ids) & set(PARTS.values()) else []
            datasets.append(replace(dataset, rankings=rankings, likelihoods=likelihoods))
            shown = {cell.preset for each in rankings for cell in each.cells}
            notes += [
                f"{dataset.name}: {each.preset} has no {' or '.join(metric_ids)}"
                for each in dataset.presets
                if each.preset not in shown
            ]
        return Comparison(datasets, self.left_out, notes)
