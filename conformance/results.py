"""What a run of the suite found. Every view (terminal, certificate, report) reads these."""

from dataclasses import dataclass, field
from typing import Literal

from stppcheck.conformance.summary import overview, verdict
from stppcheck.spec.requirement import Requirement, requirements

Outcome = Literal["pass", "fail", "error", "not_applicable", "blocked", "inconclusive"]


@dataclass(frozen=True)
class Result:
    """One requirement's outcome, in plain JSON types.

    `residual` and `tolerance` belong to the case that came closest to failing. `detectable` is
    the smallest error that a statistical check would have caught. `details` are the labelled
    lines of a failure, or the reason why the check did not run. `measured` holds named figures,
    such as `nll_bias`. `p_values` are a statistical check's, by statistic. `adapter_seconds`
    says how much of the `seconds` each of the adapter's methods took.
    """

    id: str
    outcome: Outcome
    residual: float | None = None
    tolerance: float | None = None
    detectable: str | None = None
    details: dict[str, str] = field(default_factory=dict)
    measured: dict[str, float] = field(default_factory=dict)
    p_values: dict[str, float] = field(default_factory=dict)
    seconds: float = field(default=0.0, compare=False)
    adapter_seconds: dict[str, float] = field(default_factory=dict, compare=False)

    @property
    def requirement(self) -> Requirement:
        return requirements()[self.id]

    @property
    def blocks(self) -> bool:
        """Whether this outcome stands between the subject and a pass."""
        return self.requirement.level == "MUST" and self.outcome not in ("pass", "not_applicable")

    def __str__(self) -> str:
        width = max([22, *map(len, self.details)]) + 2
        lines = [
            f"  {label:<{width}} {text}".replace("\n", "\n" + " " * (width + 3))
            for label, text in self.details.items()
        ]
        return "\n".join([f"{self.id} ({self.requirement.level})", *lines])


@dataclass(frozen=True, repr=False)
class Report:
    """A run's results, in the spec's order. It is true when the subject passed.

    `capabilities` are those of the subject that decide which requirements apply, and
    `declarations` say what each of its declarations cost.
    """

    subject: str
    seed: int
    effort: str
    results: list[Result]
    capabilities: list[str] = field(default_factory=list)
    declarations: dict[str, str] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not any(each.blocks for each in self.results)

    def __bool__(self) -> bool:
        return self.passed

    def __getitem__(self, requirement_id: str) -> Result:
        return {each.id: each for each in self.results}[requirement_id]

    def __repr__(self) -> str:
        failures = [
            f"{each}\n" for each in self.results if each.blocks and each.outcome != "blocked"
        ]
        return "\n".join(
            [
                *failures,
                *overview(self.results, self.capabilities),
                "",
                verdict(self.subject, self.results, self.effort != "quick", self.declarations),
            ]
        )
