"""Results of Poisson models with closed-form scores, for the tests of `compare`."""

import json
from pathlib import Path
from unittest.mock import patch

import numpy as np

from stppcheck import evaluate, load_sequences
from stppcheck.reference_impl.evaluation import audit
from stppcheck.reference_impl.evaluation.result import write_files

EXACT = {"nll_bias": 0.0, "nll_bias_error": 0.0, "weights": 1000, "parts": {}}


class Poisson:
    def __init__(self, name, rate, **declared):
        vars(self).update(name=name, rate=rate, **declared)

    def ground_intensity(self, contexts, tau):
        return np.full_like(tau, self.rate)

    def cumulative_hazard(self, contexts, tau):
        return self.rate * tau

    def spatial_log_density(self, contexts, tau, points):
        return -(points**2).sum(-1) / 2 - np.log(2 * np.pi)

    def sample_next(self, contexts, n, rng):
        shape = len(contexts), n
        return rng.exponential(1 / self.rate, shape), rng.normal(size=(*shape, 2))


def write_result(parent, adapter, test="test.jsonl", **options):
    """Without its page and with a stand-in audit, since both take longer than the scores."""
    folder = Path(parent, str(len(list(parent.iterdir()))))
    folder.mkdir()
    with patch.object(audit, "audited", return_value={"audit": EXACT, "void": None}):
        write_files(evaluate(adapter, test, **{"sections": "nll"} | options), folder)
    return folder


def edit_summary(folder, edit):
    summary = json.loads((folder / "summary.json").read_text())
    edit(summary)
    if {"void", "audit"} <= summary.keys():
        summary["audit_sha256"] = audit.seal(summary)
    (folder / "summary.json").write_text(json.dumps(summary))
    return folder


def with_audit(folder, **figures):
    return edit_summary(folder, lambda summary: summary.update(audit=EXACT | figures))


def as_seed(folder, seed):
    """As if the kit had fitted the model from this seed."""
    fit = {"fit_seed": seed, "fit_data_sha256": "a" * 64}
    return edit_summary(folder, lambda summary: summary["provenance"]["origin"].update(fit))


def without_hashes(folder, family="factorized", run_dir=None):
    """The folder as Seahorse would have written it."""

    def strip(summary):
        ours = ("format", "format_version", "data", "units", "sections", "complete")
        for key in (*ours, "audit", "void", "space"):
            summary.pop(key, None)
        del summary["provenance"]["origin"]
        summary["provenance"]["run_dir"] = run_dir
        summary["adapter"]["family"] = family
        nll = summary["nll"]
        nll.update(
            legacy_protocol_mean=nll["nll_defined_mean"], legacy_protocol_n=nll["nll_defined_n"]
        )

    return edit_summary(folder, strip)


def tables(comparison, metric):
    return [r for dataset in comparison.datasets for r in dataset.rankings if r.metric == metric]


def ranks(comparison, metric):
    return [{cell.preset: cell.rank for cell in each.cells} for each in tables(comparison, metric)]


def closed_form_nll(rate, first=1):
    rows = [
        rate * np.diff(each.times)[first - 1 :] + (each.locations[first:] ** 2).sum(1) / 2
        for each in load_sequences("test.jsonl")
    ]
    return np.concatenate(rows).mean() + np.log(2 * np.pi / rate)
