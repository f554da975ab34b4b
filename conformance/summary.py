"""A run's results as text: one line a requirement, then the verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stppcheck.conformance.results import Result


def table(results: Sequence[Result]) -> list[str]:
    width = max((len(each.id) for each in results), default=0)
    return [f"{each.outcome:<14} {each.id:<{width}}  {_remark(each)}".rstrip() for each in results]


def verdict(name: str, results: Sequence[Result], complete: bool) -> str:
    """`complete` is false for a filtered or quick run."""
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
