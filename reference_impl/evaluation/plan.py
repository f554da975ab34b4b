"""From what was asked and what the model can do, to what will be computed."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

from stppcheck.reference_impl.evaluation import temporal, windows
from stppcheck.reference_impl.evaluation.settings import Settings, reported
from stppcheck.reference_impl.evaluation.summaries import PARAMETERS
from stppcheck.reference_impl.law.law import SIZES, Law
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.documents import Needs
from stppcheck.spec.errors import AdapterError, InputError
from stppcheck.spec.metric import metrics

SECTIONS = SIZES["sections"]
NEEDS_THRESHOLD = "needs the threshold c: give --train or --c"
NEEDS_TRUTH = "needs the true process: give --truth or --gt-params"


@dataclass(frozen=True)
class Plan:
    """`metrics` are those of `metrics.json`. `unavailable` says why each thing is left out.

    `cell_targets` is the most targets that get the cell HPD-PIT.
    """

    settings: Settings
    profile: str | None
    metrics: list[str]
    requested: list[str]
    sections: list[str]
    unavailable: dict[str, str]
    c: float | None
    draws: int
    stride: int
    cell_targets: int
    common_min_target: int

    @property
    def horizon(self) -> float:
        """How far every compensator is tabulated, or 0 if no section reads it beyond the wait."""
        return temporal.GRID["span"] * self.c if self.c and "temporal" in self.sections else 0.0


def make_plan(
    law: Law, truth: Law | None, train: Sequence[EventSequence] | None, settings: Settings
) -> Plan:
    profile = settings.profile or ("core" if settings.metrics else None)
    in_profile = [name for name, each in reported().items() if profile in each.profiles]
    wanted = settings.named_metrics() or in_profile
    planned = {reported()[name].section for name in wanted if name in in_profile}
    named, by_default = settings.named_sections(), not (profile or settings.sections)
    requested = [name for name in SECTIONS if by_default or name in planned or name in named]
    c = settings.c or (temporal.threshold(train) if train else None)
    with_truth = truth is not None and "intensity" in requested and law.has("places")
    if truth and with_truth and (reason := _lacking(truth, "intensity")):
        raise InputError(f"the truth {truth.preset.name} {reason}")
    if truth and with_truth and truth.space.dimensions != law.space.dimensions:
        raise InputError(f"the truth {truth.preset.name} has other coordinates than the model")

    missing_inputs = {name: NEEDS_THRESHOLD for name in SECTIONS if not c and _is_censored(name)}
    if reason := windows.lacking(law):
        missing_inputs["window"] = reason
    if truth is None and "mass_ratio_model_over_events" not in wanted:
        missing_inputs["intensity"] = NEEDS_TRUTH
    reasons = {name: _lacking(law, name) or missing_inputs.get(name) for name in requested}
    unavailable = {name: reason for name, reason in reasons.items() if reason}
    _refuse_if_pointless(law, unavailable, by_default)
    if not profile and all(reasons.values()) and unavailable.get("intensity") == NEEDS_TRUTH:
        raise InputError(f"the section intensity {NEEDS_TRUTH}")
    sections = _with_prerequisites(law, [name for name in requested if not reasons[name]])
    for name, metric in metrics().items():
        if metric.section in sections and (reason := law.lacking(metric.needs)):
            unavailable[f"{metric.section}.{name}"] = reason

    flow, cell_targets = _is_flow(law), 0
    if "calibration" in sections and law.has("spatial_density"):
        if "calibration" in named:
            cell_targets = sys.maxsize
        elif flow:
            unavailable["calibration.hpd_cell_pit"] = "slow for a flow: give --sections calibration"
        else:
            cell_targets = metrics()["hpd_cell_pit"].parameters["default_targets"]
    sizes = SIZES["samples"]["flow" if flow else "default"]
    return Plan(
        settings,
        profile,
        wanted,
        requested,
        sections,
        unavailable,
        c,
        draws=(flow and settings.K_flow) or settings.K or sizes["K"],
        stride=(flow and settings.ctx_stride_flow) or settings.ctx_stride or sizes["ctx_stride"],
        cell_targets=cell_targets,
        common_min_target=max(PARAMETERS["common_min_target"], law.preset.min_history),
    )


def _is_flow(law: Law) -> bool:
    """Whether every density and draw costs an ODE solve, which calls for the smaller sizes."""
    sampler = getattr(law.preset.adapter, "spatial_sampler", None)
    if sampler is None:
        return law.preset.expensive
    return str(sampler).startswith(SIZES["samples"]["flow_prefix"])


def _is_censored(section: str) -> bool:
    return bool(SECTIONS[section].get("threshold"))


def _with_prerequisites(law: Law, sections: list[str]) -> list[str]:
    before = [each for name in sections for each in SECTIONS[name]["after"]]
    return [name for name in SECTIONS if name in sections + before and not _lacking(law, name)]


def _lacking(law: Law, section: str) -> str | None:
    return law.lacking(Needs.parse(SECTIONS[section]["needs"]))


def _refuse_if_pointless(law: Law, unavailable: dict[str, str], by_default: bool) -> None:
    """A section that was asked for must have its threshold, and a default run something to do."""
    for name, reason in unavailable.items():
        if reason == NEEDS_THRESHOLD and not by_default:
            raise InputError(f"the section {name} {reason}")
    if by_default and len(unavailable) == len(SECTIONS):
        reasons = "".join(f"\n  {name} {reason}" for name, reason in unavailable.items())
        of_inputs = {NEEDS_THRESHOLD, NEEDS_TRUTH} & set(unavailable.values())
        error = InputError if of_inputs else AdapterError
        raise error(f"nothing can be evaluated for {law.preset.name}:{reasons}")
