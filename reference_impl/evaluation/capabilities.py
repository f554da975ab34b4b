"""What an adapter's methods add up to, as `spec/evaluation.yaml` defines it."""

from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.documents import Needs, document

SPEC = document("evaluation.yaml")


def capable(preset: Preset, name: str) -> bool:
    """Whether the preset has a method of the contract, or a capability derived from them."""
    if name in SPEC["capabilities"]:
        return meets(preset, Needs.parse(SPEC["capabilities"][name]["from"]))
    if name == "box":
        return preset.domain is not None
    if name == "exact_tier":
        return preset.nll_kind != "framework_approx"
    return preset.has(name)


def meets(preset: Preset, needs: Needs) -> bool:
    return needs.met_by(lambda name: capable(preset, name))


def lacking(preset: Preset, needs: Needs) -> str | None:
    """What the adapter would have to add, in words; `None` if the needs are met."""
    if meets(preset, needs):
        return None
    missing = [name for name in needs.alternatives[0] if not capable(preset, name)]
    return "needs " + "; and ".join(SPEC["capabilities"][name]["means"] for name in missing)


def is_flow(preset: Preset) -> bool:
    """Whether every density and draw costs an ODE solve, which calls for the smaller sizes."""
    sampler = getattr(preset.adapter, "spatial_sampler", None)
    if sampler is None:
        return bool(getattr(preset.adapter, "expensive", False))
    return str(sampler).startswith(SPEC["samples"]["flow_prefix"])
