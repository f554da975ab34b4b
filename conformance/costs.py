"""What a failure does to the NLL, and what each declaration costs the verdict."""

from collections.abc import Callable, Mapping

from stppcheck.conformance.model import Model
from stppcheck.conformance.results import Result
from stppcheck.reference_impl.user_code import attribute
from stppcheck.spec.contract import Contexts
from stppcheck.spec.documents import document
from stppcheck.spec.requirement import requirements
from stppcheck.spec.tolerance import tolerance

BIAS, FUTURE = "nll-is-unbiased", "scored-targets-ignore-the-future"
_LABEL = "effect on the NLL"


def effect(
    failure: Result, check: Callable[[str], Result], has: Callable[[str], bool]
) -> dict[str, str]:
    """The line that says how far off the NLL of the typical data is, for all faults together."""
    if failure.requirement.chapter == "samplers":
        return {_LABEL: "none, as no draw enters it; the CRPS and the energy scores are affected"}
    if not requirements()[BIAS].applies(has):
        return {}
    found = check(BIAS).measured | check(FUTURE).measured
    if "nll_bias" not in found:
        return {_LABEL: "unknown: the data could not be scored"}
    bias = found["nll_bias"] + found.get("shift", 0.0)
    error = found["nll_bias_error"] + found.get("shift_error", 0.0)
    if abs(bias) <= error:
        return {
            _LABEL: f"none that shows on the data, to within {max(error + abs(bias), 1e-12):.1g} nats an event"
        }
    direction = "too low, which flatters the model" if bias < 0 else "too high"
    return {_LABEL: f"on the data it is {abs(bias):.3g} ± {error:.1g} nats an event {direction}"}


def declarations(model: Model, results: Mapping[str, Result]) -> dict[str, str]:
    """Each declaration that widens a tolerance or cuts the work, with what it cost."""
    preset, spec, found = model.preset, document("spec.yaml"), {}
    measured = results[BIAS].measured if BIAS in results else {}
    bias = ""
    if "nll_bias" in measured:
        bias = f", and the NLL's bias is {measured['nll_bias']:+.2g} ± {measured['nll_bias_error']:.1g}"

    def widened(name: str, what: str) -> str:
        plain = tolerance(name, "exact", "float64").absolute
        return f"{what} may be off by {max(model.tolerance(name).absolute, model.tolerance(name).relative):g}, not {plain:g}"

    if preset.precision != "float64":
        found[f"precision {preset.precision}"] = widened("routes", "a score")
    if preset.nll_kind != "exact":
        cost = widened("compensator", "the compensator")
        if model.has("approximate_tier"):
            how = (
                "is noisy, so only the data's targets were audited"
                if model.has("approximate_log_prob")
                else "may lack mass"
            )
            cost = f"the likelihood {how}"
        found[f"nll_kind {preset.nll_kind}"] = cost + bias
    if preset.expensive:
        found["expensive"] = f"the first look was {spec['expensive_factor']:.0%} of the work{bias}"
    if preset.defective:
        found["defective"] = "mass may be missing, as the chance of no further event"
    if preset.min_history > 1:
        every, kept = (
            len(Contexts.before_targets(model.data, first)) for first in (1, preset.min_history)
        )
        found[f"min_history {preset.min_history}"] = (
            f"{1 - kept / max(every, 1):.0%} of the data's targets are not scored"
        )
    if attribute(preset.adapter, "slow_sampler", False):
        found["slow_sampler"] = f"{spec['inputs']['slow_sampler']:.0%} of the draws were made"
    if isinstance(sampler := attribute(preset.adapter, "sampler"), str):
        found["sampler"] = f"the draws are those of {sampler}"
    return found
