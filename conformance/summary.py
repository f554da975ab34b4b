"""A run's results as text: one line a requirement, then the verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from textwrap import fill
from typing import TYPE_CHECKING

from stppcheck.reference_impl.spent import slow_methods
from stppcheck.spec.capability import follows
from stppcheck.spec.contract import ABOUT, METHODS

if TYPE_CHECKING:
    from stppcheck.conformance.results import Result


def overview(results: Sequence[Result], capabilities: Sequence[str]) -> list[str]:
    """A line for each requirement that was checked, and a few for all that did not apply."""
    idle = [each for each in results if each.outcome == "not_applicable"]
    lines = table([each for each in results if each.outcome not in ("not_applicable", "blocked")])
    gains = {method: _gain(idle, capabilities, method) for method in METHODS}
    folded = {
        "not_applicable": [each.id for each in idle],
        "to check more": [f"{method} (+{gain})" for method, gain in gains.items() if gain],
    }
    wrap = partial(fill, width=100, subsequent_indent=" " * 15, break_on_hyphens=False)
    lines += [wrap(f"{label:<14} {', '.join(ids)}") for label, ids in folded.items() if ids]
    return lines + time_taken(results)


def time_taken(results: Sequence[Result]) -> list[str]:
    seconds = sum(each.seconds for each in results)
    return slow_methods([each.adapter_seconds for each in results], seconds)


def table(results: Sequence[Result]) -> list[str]:
    width = max((len(each.id) for each in results), default=0)
    return [f"{each.outcome:<14} {each.id:<{width}}  {_remark(each)}".rstrip() for each in results]


def verdict(
    name: str, results: Sequence[Result], complete: bool, declarations: Mapping[str, str]
) -> str:
    """`complete` is false for a filtered or quick run."""
    costs = "".join(f"; {declared}: {cost}" for declared, cost in declarations.items())
    return _outcome(name, results, complete) + costs


def _outcome(name: str, results: Sequence[Result], complete: bool) -> str:
    counts = Counter(each.outcome for each in results)
    tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    blocking = [each for each in results if each.blocks and each.outcome != "blocked"]
    if any(each.outcome != "inconclusive" for each in blocking) or counts["blocked"]:
        return f"{name} FAILS ({tally})"
    if blocking or not counts["pass"]:
        why = "a MUST is inconclusive" if blocking else "nothing was checked"
        return f"{name} has NO VERDICT: {why} ({tally})"
    if not complete:
        return f"{name} passes what was run; a filtered or quick run is no verdict ({tally})"
    return f"{name} PASSES ({tally})"


def _gain(idle: Sequence[Result], capabilities: Sequence[str], method: str) -> int:
    """How many of these requirements would apply if the subject had one more method."""
    has = partial(follows, given={*capabilities, method}.__contains__)
    if method in capabilities or not has(ABOUT.get(method, method)):
        return 0
    before = partial(follows, given=set(capabilities).__contains__)
    return sum(
        each.requirement.applies(has) and not each.requirement.applies(before) for each in idle
    )


def _remark(result: Result) -> str:
    if "reason" in result.details:
        reason = result.details["reason"]
        return reason if len(reason) < 60 else reason.partition(", or ")[0] + ", or the like"
    remarks = []
    if result.residual is not None:
        remarks.append(f"residual {result.residual:.1e} of {result.tolerance:.1e}")
    if result.detectable and result.outcome == "pass":
        remarks.append(f"would catch {result.detectable}")
    return "; ".join(remarks)
