"""The few numbers that a person reads first. They use every target that the model defines."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from stppcheck.reference_impl.evaluation.result import Evaluation
from stppcheck.reference_impl.evaluation.settings import ROLLOUTS
from stppcheck.reference_impl.text import share_text
from stppcheck.spec.metric import metrics

_PARTS = {"time": "time", "place": "place", "mark": "marks"}


class Headline(NamedTuple):
    label: str
    value: float | None
    n: int | None
    remark: str


def headlines(result: Evaluation) -> list[Headline]:
    """The metrics of the profile, or with no profile the main number of each score."""
    summary = result.summary
    if result.metrics:
        return [_of_metric(summary, *each) for each in result.metrics.items()]
    return [*(_with_share(summary, each) for each in _of_events(summary)), *_of_others(summary)]


def _of_metric(summary: Mapping[str, Any], name: str, entry: Mapping[str, Any]) -> Headline:
    units = "" if entry["units"] == "none" else str(entry["units"]).partition(",")[0]
    line = Headline(name, entry["value"], entry.get("n"), entry.get("detail") or units)
    counts_events = (
        metrics()[name].section not in ("intensity", "rollout") and name != "mean_seq_nll"
    )
    return _with_share(summary, line) if counts_events else line


def _with_share(summary: Mapping[str, Any], line: Headline) -> Headline:
    if line.n is None:
        return line
    share = f"{share_text(line.n / summary['events']['watched'])} of the events"
    if (most := summary["data"]["max_seqs"]) and most < summary["data"]["test"]["n_sequences"]:
        share += f" of the first {most} sequences"
    return line._replace(remark="; ".join(filter(None, [line.remark, share])))


def _of_events(summary: Mapping[str, Any]) -> Iterator[Headline]:
    likelihood, exact = summary.get("nll", {}), summary.get("temporal", {}).get("defined", {})
    drawn = summary.get("samples", {}).get("all_sampled", {})
    kind, config = summary["adapter"]["nll_kind"], summary["config"]
    rule = f"on {config['tau_grid_n']} nodes" if config["tau_grid_n"] else "exact"
    yield from _line("NLL", likelihood, "nll_defined_mean", f"nats per event, {kind}")
    if (
        summary["space"]["dimensions"]
        or summary["space"]["marks"]
        or "nll_defined_n" not in likelihood
    ):
        for part, word in _PARTS.items():
            yield from _line(f"NLL of the {word}", likelihood, f"nll_{part}_mean")
    if window := summary.get("window"):
        yield Headline("NLL of the windows", window["nll"], window["n_events"], "nats per event")
    yield from _line("sample-KDE NLL", drawn, "kde_nll_mean", "nats per event, approximate")
    yield from _line("CRPS of the wait", exact, "crps_exact_mean", f"{rule}, c = {config['c']}")
    yield from _line(
        "CRPS of the wait", drawn, "t_crps_fair_mean", f"from draws, c = {config['c']}"
    )
    yield from _line("PIT of the wait, KS", exact or drawn, "pit_ks" if exact else "t_pit_rand_ks")
    if counts := exact.get("pit_hist"):
        tenth = len(counts["counts"]) // 10
        covered = sum(counts["counts"][tenth:-tenth]) / (counts["n"] or float("nan"))
        yield Headline("80% interval of the wait covers", covered, counts["n"], "")
    yield from _line("energy score of the place", drawn, "s_es_marg_mean", "over all times")
    yield from _line("HPD-PIT of the place, KS", drawn, "s_hpd_cond_ks")
    if "s_hpd_cond_ks" not in drawn:
        cells = summary.get("calibration", {}).get("spatial", {})
        yield from _line("cell HPD-PIT, KS", cells, "hpd_pit_ks")
    for name, block in summary.get("marks", {}).items():
        yield from _line(f"accuracy of {name}", block, "accuracy")
        yield from _line(f"Brier score of {name}", block, "brier")
        yield from _line(f"calibration error of {name}", block, "calibration_error")
        yield from _line(f"PIT of {name}, KS", block, "pit_ks")


def _of_others(summary: Mapping[str, Any]) -> Iterator[Headline]:
    surface, paths = summary.get("intensity", {}), summary.get("rollout", {})
    last = max(h for h in ROLLOUTS["horizons"] if h <= summary["config"]["rollout"]["H"])
    yield from _line("slice Pearson", surface, "slice_pearson_mean", "against the truth")
    yield from _line("mass ratio", surface, "mass_ratio_model_over_true", "model over truth")
    for part in "time", "space":
        label = f"rollout energy score, {part}"
        yield from _line(label, paths, f"es_{part}_h{last}", f"{last} events ahead")


def _line(label: str, block: Mapping[str, Any], key: str, remark: str = "") -> Iterator[Headline]:
    """None, if the block lacks the key."""
    if isinstance(value := block.get(key), Mapping):
        yield Headline(label, value["ks"], value["n"], f"p = {value['p_value']:.2g}")
    elif key in block:
        yield Headline(
            label, value, block.get(f"{key.removesuffix('_mean')}_n", block.get("n")), remark
        )
