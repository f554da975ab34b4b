"""The entries of the spec's `capabilities.yaml` that follow from an adapter's declarations."""

from collections.abc import Sequence
from math import prod

from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import EventSequence, NllKind
from stppcheck.spec.documents import document
from stppcheck.spec.space import Space

_SUMS = document("spec.yaml")["sums"]


def facts(preset: Preset, data: Sequence[EventSequence]) -> dict[str, bool]:
    declared = declared_facts(preset.space, preset.nll_kind, max(map(len, data), default=0))
    return declared | {"place_mixture": callable(getattr(preset.adapter, "place_mixture", None))}


def declared_facts(space: Space, nll_kind: NllKind, longest: int = 0) -> dict[str, bool]:
    """`longest` is the number of events in the longest sequence of the data."""
    classes = [each.classes for each in space.marks]
    countable = 0 < prod(classes) <= _SUMS["categories"]
    return {
        "exact_tier": nll_kind != "framework_approx",
        "approximate_tier": nll_kind == "framework_approx",
        "closed_form": nll_kind == "exact",
        "places": space.dimensions > 0,
        "no_places": space.dimensions == 0,
        "marks": bool(classes),
        "no_marks": not classes,
        "unscored_marks": bool(space.unscored),
        "no_unscored_marks": not space.unscored,
        "categories": any(classes),
        "interval_marks": not all(classes),
        "box": space.box is not None,
        "gauss_box": space.box is not None and space.polygon is None and space.dimensions < 3,
        "place_mixture": False,
        "points": space.width > 0,
        "countable_marks": countable,
        "few_categories": countable and prod(classes) * longest <= _SUMS["categories_by_events"],
    }
