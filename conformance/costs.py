"""What a failure does to the NLL, and what each declaration costs the verdict."""

from collections.abc import Callable, Mapping
from math import log

from stppcheck.conformance.model import Model
from stppcheck.conformance.results import Result
from stppcheck.reference_impl.audit.bias import Bias
from stppcheck.reference_impl.user_code import attribute
from stppcheck.spec.contract import Contexts
from stppcheck.spec.documents import document
from stppcheck.spec.requirement import requirements
from stppcheck.spec.tolerance import tolerance

BIAS, FUTURE, REPEATS = (
    "nll-is-unbiased",
    "scored-targets-ignore-the-future",
    "calls-are-repeatable",
)
_LABEL = "effect on the NLL"


def effect(
    failure: Result, check: Callable[[str], Result], has: Callable[[str], bool]
) -> dict[str, str]:
    """The line that says how far off the NLL of the typical data is, for all faults together."""
    if failure.requirement.chapter == "samplers":
        return {_LABEL: "none, as no draw enters it; the CRPS and the energy scores are affected"}
    if failure.id.startswith("window") and failure.residual:
        return {_LABEL: "the NLL of a whole window is wrong by what is shown above"}
    if not requirements()[BIAS].applies(has):
        return {}
    if requirements()[REPEATS].applies(has) and check(REPEATS).outcome == "fail":
        return {_LABEL: "unknown while the answers change from call to call"}
    found = check(BIAS).measured | check(FUTURE).measured
    if "nll_bias" not in found:
        return {_LABEL: "unknown: the data could not be scored"}
    bias, error = found["nll_bias"], found["nll_bias_error"]
    if "mass" in failure.measured:  # A second route through the same densities would not see it.
        bias, error = found.get("audited_bias", bias), found.get("audited_error", error)
    bias, error = bias + found.get("shift", 0.0), error + found.get("shift_error", 0.0)
    words = [f"on the data it is {_nats(bias, f' ± {error:.1g}')}"]
    # One and a half times the 95% error is three standard errors.
    if abs(bias) <= 1.5 * error:
        words = [
            f"none shows on the data, to within {max(error + abs(bias), 1e-12):.1g} nats an event"
        ]
    if failure.measured.get("mass", 0) > 0:
        words.append(f"in the case shown it is {_nats(-log(failure.measured['mass']))}")
    if abs(found.get("own_less_scored", 0.0)) > 1e-12 and failure.requirement.chapter in (
        "likelihood",
        "mass",
    ):
        own = _nats(found["own_less_scored"])
        words = [
            f"the adapter's own NLL is {own}; `evaluate` scores the parts, and there {words[0]}"
        ]
    return {_LABEL: "; ".join(words)}


def _nats(bias: float, error: str = "") -> str:
    side = "low, which flatters the model" if bias < 0 else "high"
    return f"{abs(bias):.3g}{error} nats an event too {side}"


def declarations(model: Model, results: Mapping[str, Result]) -> dict[str, str]:
    """Each declaration that widens a tolerance or cuts the work, with what it cost."""
    preset, spec, found = model.preset, document("spec.yaml"), {}
    measured, bias = results[BIAS].measured if BIAS in results else {}, ""
    if "nll_bias" in measured:
        bias = f", and the NLL's bias is {Bias(measured['nll_bias'], measured['nll_bias_error'])}"

    def widened(name: str, what: str) -> str:
        own, plain = model.tolerance(name), tolerance(name, "exact", "float64")
        return f"{what} may be off by {max(own.absolute, own.relative):g}, not {plain.absolute:g}"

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
    if not model.has("draws"):
        return found
    if attribute(preset.adapter, "slow_sampler", False) and not preset.expensive:
        found["slow_sampler"] = f"{spec['inputs']['slow_sampler']:.0%} of the draws were made"
    if isinstance(sampler := attribute(preset.adapter, "sampler"), str):
        found["sampler"] = f"the draws are those of {sampler}"
    return found
