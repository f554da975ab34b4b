"""From what was asked and what the model can do, to what will be computed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from stppcheck.reference_impl.evaluation import temporal
from stppcheck.reference_impl.evaluation.capabilities import SPEC, capable, is_flow, lacking
from stppcheck.reference_impl.evaluation.settings import Settings, reported
from stppcheck.reference_impl.evaluation.summaries import PARAMETERS
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.documents import Needs
from stppcheck.spec.errors import AdapterError, InputError
from stppcheck.spec.metric import metrics

SECTIONS = SPEC["sections"]
NEEDS_THRESHOLD = "needs the threshold c: give --train or --c"
NEEDS_TRUTH = "needs the true process: give --truth or --gt-params"


@dataclass(frozen=True)
class Plan:
    """`metrics` are those of `metrics.json`. `unavailable` says why each thing is left out."""

    settings: Settings
    profile: str | None
    requested: list[str]
    sections: list[str]
    metrics: list[str]
    unavailable: dict[str, str]
    c: float | None
    draws: int
    stride: int
    common_min_target: int

    @property
    def horizon(self) -> float:
        """How far every hazard is tabulated, or 0 if no section reads it beyond the wait."""
        return temporal.GRID["span"] * self.c if self.c and "temporal" in self.sections else 0.0


def make_plan(
    preset: Preset, truth: Preset | None, train: Sequence[EventSequence] | None, settings: Settings
) -> Plan:
    profile = settings.profile or ("core" if settings.metrics else None)
    in_profile = [name for name, each in reported().items() if profile in each.profiles]
    wanted = settings.named_metrics() or in_profile
    planned = {reported()[name].section for name in wanted if name in in_profile}
    by_default = not (profile or settings.sections)
    named = {*settings.named_sections(), *planned}
    requested = [name for name in SECTIONS if name in named or by_default]
    c = settings.c or (temporal.threshold(train) if train else None)
    if truth is not None and "intensity" in requested:
        _require_intensity(truth)

    unavailable = {}
    for name in requested:
        reason = _lacking(preset, name)
        if not reason and SECTIONS[name].get("threshold") and c is None:
            if not by_default:
                raise InputError(f"the section {name} {NEEDS_THRESHOLD}")
            reason = NEEDS_THRESHOLD
        if not reason and name == "intensity" and truth is None:
            reason = None if "mass_ratio_model_over_events" in wanted else NEEDS_TRUTH
        if reason:
            unavailable[name] = reason
    possible = [name for name in requested if name not in unavailable]
    if by_default and not possible:
        _refuse(preset, unavailable)
    before = {each for name in possible for each in SECTIONS[name]["after"]}
    sections = [
        name
        for name in SECTIONS
        if name in possible or (name in before and not _lacking(preset, name))
    ]
    for name, metric in metrics().items():
        if metric.section in sections and (reason := lacking(preset, metric.needs)):
            unavailable[f"{metric.section}.{name}"] = reason

    flow = is_flow(preset)
    sizes = SPEC["samples"]["flow" if flow else "default"]
    return Plan(
        settings,
        profile,
        requested,
        sections,
        wanted,
        unavailable,
        c,
        (flow and settings.K_flow) or settings.K or sizes["K"],
        (flow and settings.ctx_stride_flow) or settings.ctx_stride or sizes["ctx_stride"],
        max(PARAMETERS["common_min_target"], preset.min_history),
    )


def _lacking(preset: Preset, section: str) -> str | None:
    return lacking(preset, Needs.parse(SECTIONS[section]["needs"]))


def _require_intensity(truth: Preset) -> None:
    if not capable(truth, "intensity"):
        raise InputError(f"the truth {truth.name} {_lacking(truth, 'intensity')}")


def _refuse(preset: Preset, unavailable: dict[str, str]) -> None:
    reasons = "".join(f"\n  {name} {reason}" for name, reason in unavailable.items())
    of_inputs = {NEEDS_THRESHOLD, NEEDS_TRUTH} & set(unavailable.values())
    error = InputError if of_inputs else AdapterError
    raise error(f"nothing can be evaluated for {preset.name}:{reasons}")
