"""What a user can ask of an evaluation."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real

from stppcheck.reference_impl.reading import flag
from stppcheck.spec.documents import document
from stppcheck.spec.errors import InputError, unknown
from stppcheck.spec.metric import Metric, metrics

ROLLOUTS = metrics()["rollout_time_energy_score"].parameters
LEAST = {
    **dict.fromkeys(("K", "K_flow", "roll_M", "tau_grid_n"), 2),
    **dict.fromkeys(("ctx_stride", "ctx_stride_flow", "roll_H", "roll_stride", "max_seqs"), 1),
    "seed": -math.inf,
}
# One context's draws, paths or grid must fit in a block.
MOST = {
    **dict.fromkeys(("K", "K_flow"), document("evaluation.yaml")["blocks"]["draws"]),
    **dict.fromkeys(
        ("roll_M", "tau_grid_n"), document("evaluation.yaml")["blocks"]["rollout_draws"]
    ),
}


@dataclass(frozen=True)
class Settings:
    """Each field is the option of `stppcheck evaluate` with the same name.

    `sections` and `metrics` are lists of names, or one text with commas between the names.
    """

    profile: str | None = None
    sections: str | Iterable[str] | None = None
    metrics: str | Iterable[str] | None = None
    seed: int = 0
    c: float | None = None
    K: int | None = None
    K_flow: int | None = None
    ctx_stride: int | None = None
    ctx_stride_flow: int | None = None
    tau_grid_n: int | None = None
    roll_M: int = ROLLOUTS["M"]
    roll_H: int = ROLLOUTS["H"]
    roll_stride: int = ROLLOUTS["stride"]
    max_seqs: int | None = None

    def __post_init__(self) -> None:
        for name, least in LEAST.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                bound = f" of at least {least}" if least > 0 else ""
                raise InputError(f"{flag(name)} must be a whole number{bound}; got {value!r}")
            if value is not None and value > MOST.get(name, math.inf):
                raise InputError(f"{flag(name)} may be at most {MOST[name]:,}; got {value:,}")
        if self.c is not None and not (isinstance(self.c, Real) and 0 < self.c < math.inf):
            raise InputError(f"--c must be a finite time above 0; got {self.c!r}")
        profiles = {name for each in reported().values() for name in each.profiles}
        if self.profile is not None and self.profile not in profiles:
            raise unknown("profile", self.profile, profiles)
        self.named_sections()
        self.named_metrics()

    def named_sections(self) -> list[str]:
        return _names("section", self.sections, document("evaluation.yaml")["sections"])

    def named_metrics(self) -> list[str]:
        return _names("metric", self.metrics, reported())


def reported() -> dict[str, Metric]:
    """The metrics that `metrics.json` can hold."""
    return {name: each for name, each in metrics().items() if each.section and each.profiles}


def _names(kind: str, given: str | Iterable[str] | None, known: Iterable[str]) -> list[str]:
    if given is None:
        return []
    text = given if isinstance(given, str) else ",".join(given)
    names = list(dict.fromkeys(text.replace(",", " ").split()))
    if not names:
        raise InputError(f"--{kind}s names nothing. Known: {', '.join(known)}.")
    for name in names:
        if name not in known:
            raise unknown(kind, name, known)
    return names
