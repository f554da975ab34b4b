"""The table that papers print: each part's log-likelihood, and the gain over a baseline."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from stppcheck.comparison.outcome import PARTS, Difference, Likelihood, LikelihoodTable
from stppcheck.comparison.ranking import differences
from stppcheck.comparison.result import Audit, Result, time_and_place
from stppcheck.comparison.scores import Sample, Value


def likelihood_table(
    conditions: Mapping[str, str],
    values: Mapping[str, Mapping[str, Value]],
    seeds: Mapping[str, Sequence[Result]],
    sample: Sample,
    wanted_baseline: str,
) -> LikelihoodTable:
    """`values` are NLLs that may be ranked, by preset and then by metric."""
    rows = {
        preset: Likelihood(
            preset,
            seeds[preset][0].forecasts,
            seeds[preset][0].dimensions,
            all(each.audit.measured for each in own.values()),
            *(-own[metric].cell.mean if metric in own else None for metric in PARTS.values()),  # type: ignore[arg-type]
        )
        for preset, own in values.items()
    }
    baseline = wanted_baseline if wanted_baseline in rows else None
    for preset, row in rows.items():
        if baseline and preset != baseline and (shared := shared_terms(row, rows[baseline])):
            forecast, own, others = shared
            pair = _sum(values[baseline], others), _sum(values[preset], own)
            rows[preset] = replace(row, gain=_gain(*pair, sample), gain_on=forecast)

    def order(row: Likelihood) -> tuple[int, str, float, str]:
        """Presets that forecast the same stand together, the best first."""
        best = next(each for each in (row.total, row.temporal, -math.inf) if each is not None)
        return -row.forecasts.count(","), row.forecasts, -best, row.preset

    folders = {preset: [each.folder for each in seeds[preset]] for preset in rows}
    ordered = sorted(rows.values(), key=order)
    return LikelihoodTable(conditions, sample.targets, baseline, ordered, folders)


def shared_terms(a: Likelihood, b: Likelihood) -> tuple[str, list[str], list[str]] | None:
    """The most that both forecast, and for each the metrics that add up to its NLL of that.

    The place is forecast given the time, and the marks given both, so only a beginning of that
    chain is a forecast by itself.
    """
    for forecast in (a.forecasts, time_and_place(a.dimensions), time_and_place(0)):
        if (own := _terms(a, forecast)) and (others := _terms(b, forecast)):
            return forecast, own, others
    return None


def _terms(row: Likelihood, forecast: str) -> list[str] | None:
    choices = [
        (row.forecasts, ["total"]),
        (time_and_place(0), ["temporal"]),
        (time_and_place(row.dimensions), ["temporal", "spatial"]),
    ]
    for what, parts in choices:
        if what == forecast and all(getattr(row, each) is not None for each in parts):
            return [PARTS[each] for each in parts]
    return None


def _sum(values: Mapping[str, Value], metric_ids: Sequence[str]) -> Value:
    terms = [values[each] for each in metric_ids]
    audits = [each.audit for each in terms]
    totals = [each.totals for each in terms if each.totals is not None]
    return Value(
        replace(terms[0].cell, mean=sum(each.cell.mean for each in terms)),
        np.sum(totals, axis=0) if len(totals) == len(terms) else None,
        Audit(
            sum(each.flattery for each in audits),
            sum(each.error for each in audits),
            all(each.measured for each in audits),
        ),
    )


def _gain(baseline: Value, own: Value, sample: Sample) -> Difference:
    if baseline.totals is not None and own.totals is not None:
        return differences("nll", [(baseline, own)], sample)[0]
    gain, reason = baseline.cell.mean - own.cell.mean, "an event was given no chance"
    return Difference(
        baseline.cell.preset, own.cell.preset, gain, -math.inf, math.inf, False, reason
    )
