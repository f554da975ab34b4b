"""The few numbers that a person reads first."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from stppcheck.reference_impl.evaluation.result import Evaluation
from stppcheck.reference_impl.evaluation.settings import ROLLOUTS
from stppcheck.reference_impl.evaluation.summaries import row_set


class Headline(NamedTuple):
    label: str
    value: float | None
    n: int | None
    remark: str


def headlines(result: Evaluation) -> list[Headline]:
    """The metrics of the profile, or with no profile the main number of each score."""
    lines = [
        Headline(name, each["value"], each.get("n"), each.get("detail") or _units(each))
        for name, each in result.metrics.items()
    ]
    return lines or list(_of_sections(result))


def _units(entry: Mapping[str, Any]) -> str:
    return "" if entry["units"] == "none" else str(entry["units"]).partition(",")[0]


def _of_sections(result: Evaluation) -> Iterator[Headline]:
    summary = result.summary
    common = row_set("common", result.per_context, summary["config"]["common_min_target"]).any()
    rows, sampled = ("common", "common") if common else ("defined", "all_sampled")
    likelihood, cells = summary.get("nll", {}), summary.get("calibration", {})
    exact = summary.get("temporal", {}).get(rows, {})
    drawn = summary.get("samples", {}).get(sampled, {})
    surface, paths = summary.get("intensity", {}), summary.get("rollout", {})
    last = max(h for h in ROLLOUTS["horizons"] if h <= summary["config"]["rollout"]["H"])
    kind, c = summary["adapter"]["nll_kind"], summary["config"]["c"]
    nodes = summary["config"]["tau_grid_n"]
    rule = f"on {nodes} nodes" if nodes else "exact"
    table = [
        (f"NLL, {rows} set", likelihood, f"nll_{rows}_mean", f"nats per event, {kind}"),
        ("sample-KDE NLL", drawn, "kde_nll_mean", "nats per event, approximate"),
        ("CRPS of the wait", exact, "crps_exact_mean", f"{rule}, c = {c}"),
        ("CRPS of the wait", drawn, "t_crps_fair_mean", f"from draws, c = {c}"),
        ("PIT of the wait, KS", exact or drawn, "pit_ks" if exact else "t_pit_rand_ks", ""),
        ("energy score of the place", drawn, "s_es_marg_mean", "over all times"),
        ("HPD-PIT of the place, KS", drawn, "s_hpd_cond_ks", ""),
        ("cell HPD-PIT, KS", cells.get("spatial", {}), "hpd_pit_ks", ""),
        ("80% interval covers", cells.get("point_forecast", {}), "central80_coverage", "of waits"),
        ("slice Pearson", surface, "slice_pearson_mean", "against the truth"),
        ("mass ratio", surface, "mass_ratio_model_over_true", "model over truth"),
        ("rollout energy score, time", paths, f"es_time_h{last}", f"{last} events ahead"),
        ("rollout energy score, space", paths, f"es_space_h{last}", f"{last} events ahead"),
    ]
    for label, block, key, remark in table:
        if isinstance(value := block.get(key), Mapping):
            yield Headline(label, value["ks"], value["n"], f"p = {value['p_value']:.2g}")
        elif key in block:
            count = block.get(f"{key.removesuffix('_mean')}_n", block.get("n"))
            yield Headline(label, value, count, remark)
