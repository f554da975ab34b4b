"""What the `summary.json` of an evaluation says about its run: state, settings and labels."""

import numpy as np

from stppcheck.conformance.validation.checks.sections import is_ours
from stppcheck.conformance.validation.findings import EVERYTHING
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.evaluation.summaries import PARAMETERS
from stppcheck.spec.metric import metrics
from stppcheck.spec.tolerance import tolerance

# Each section that summarises per_context.npz, and an array that only it writes.
_SIGN_OF = {"nll": "nll_v1", "temporal": "crps_exact", "samples": "sampled"}
_SECTIONS = [*_SIGN_OF, "window", "marks", "intensity", "rollout", "calibration"]
_APPROXIMATE = ("framework_approx", "approx")


def finished(summary: File, folder: Folder) -> Outcomes:
    yield from folder.require("per-context")
    if summary.at("rollout", "n_starts"):
        yield from folder.require("rollout-rows")
    if "calibration" in summary.content:
        yield from folder.require("per-target")
    if summary.at("complete") is False:
        yield summary.finding(
            "unfinished-run", ("complete",), "the run says that it did not finish"
        )
    present = [name for name in _SECTIONS if name in summary.content]
    begun = _begun(summary, folder)
    for name in sorted(begun.intersection(_SECTIONS).difference(present)):
        message = "the section was begun, and has no summary"
        yield summary.finding("unfinished-run", (name,), message, involves=["sections"])
    if is_ours(summary):
        return
    # Seahorse saves after each section and has no flag, so only its last section marks the end.
    last = "nll" if summary.at("adapter", "family") == "nll_only" else "rollout"
    if not present:
        yield summary.finding("unfinished-run", (), "no section ran", involves=["sections"])
    elif last not in {*present, *begun}:
        yield summary.finding("possibly-unfinished", (), f"it ends after `{present[-1]}`")
    if last == "nll" and not folder.has("run-result"):
        yield summary.unchecked(
            "the NLL's units, which may be normalised: put the run's run_result.json beside it"
        )


def _begun(summary: File, folder: Folder) -> set[str]:
    """The sections that the run's own records, or its rows, show to have started."""
    begun = {"rollout"} if folder.has("rollout-rows") else set()
    columns = rows.content if (rows := folder.get("per-context")) else {}
    if is_ours(summary):
        sections = summary.at("sections")
        begun |= {*sections["run"], *sections["requested"]} - set(sections["unavailable"])
        has_common_set = (
            columns.get("target", np.zeros(0)) >= summary.at("config", "common_min_target")
        ).any()
        return begun if has_common_set else begun - {"calibration"}
    with_rows = {name for name, array in _SIGN_OF.items() if array in columns}
    return begun | with_rows | set(summary.at("timings_sec"))


def audit(summary: File, folder: Folder) -> Outcomes:
    if not is_ours(summary):
        return
    if summary.at("format_version") == 1:
        rows = folder.get("per-context")
        if summary.at("spec_version") != "1.0" or (rows and "event" in rows.content):
            message = "is 1, but this was written by a later release, which records an audit"
            yield summary.finding(
                "records-disagree", ("format_version",), message, involves=EVERYTHING
            )
        else:
            yield summary.unchecked(
                "whether its NLL is a likelihood: format version 1 has no audit"
            )
        return
    from stppcheck.reference_impl.evaluation.audit import seal

    record, reason = summary.at("audit"), summary.at("void")
    if reason:
        yield summary.finding("void-result", ("void",), reason)
    bias, error = summary.at("audit", "nll_bias"), summary.at("audit", "nll_bias_error")
    allowed = tolerance("scored_mass", "framework_approx", "float32").absolute
    contradictions = {
        "`void` or `audit` is not what the run recorded": seal(summary.content)
        != summary.at("audit_sha256"),
        "there is an NLL, and no audit of it": not record and summary.at("nll", "nll_defined_n"),
        "the audit shows that the NLL is too low, and the result is not void": not reason
        and None not in (bias, error)
        and bias + 3 * error < -allowed,
    }
    for message in filter(contradictions.__getitem__, contradictions):
        yield summary.finding("records-disagree", ("audit",), message, involves=["audit"])


def settings(summary: File, folder: Folder) -> Outcomes:
    config, adapter = summary.at("config"), summary.at("adapter")
    copies = {
        ("provenance", "preset"): adapter["preset"],
        ("samples", "K"): config["K"],
        ("samples", "ctx_stride"): config["ctx_stride"],
        ("rollout", "H"): config["rollout"]["H"],
        ("rollout", "M"): config["rollout"]["M"],
    }
    if "attncnf" not in adapter.get("spatial_sampler", ""):  # Seahorse gives it a coarser grid
        copies |= {("intensity", name): config["intensity"][name] for name in ("grid", "slices")}
    for place, value in copies.items():
        if place[0] in summary.content:
            message = "differs from the same setting elsewhere"
            yield from summary.expect(place, value, message, involves=place[:1])
    end = config["c"] and metrics()["crps_grid"].parameters["span"] * config["c"]
    yield from summary.expect(("config", "tau_max"), end, "does not follow from c", involves=["c"])
    if "calibration" in summary.content:
        yield from summary.expect(("calibration", "c_raw"), config["c"], "is not c", involves=["c"])
    first = max(PARAMETERS["common_min_target"], adapter["min_history"] * is_ours(summary))
    message = "is not where the common set starts"
    place = ("config", "common_min_target")
    yield from summary.expect(place, first, message, "broken-index", EVERYTHING)


def nll_label(summary: File, folder: Folder) -> Outcomes:
    places = [("adapter", "nll_kind"), ("nll", "nll_kind_preset"), ("nll", "capabilities_nll_kind")]
    kinds = {place: summary.at(*place) for place in places if summary.at(*place)}
    sampler_only = summary.at("adapter", "family") == "native_sampler" and not is_ours(summary)
    if sampler_only or any(kind in _APPROXIMATE for kind in kinds.values()):
        for place, kind in kinds.items():
            if kind not in (*_APPROXIMATE, "none"):
                message = "the file's other labels say that the NLL is approximate"
                yield summary.finding(
                    "approximate-labelled-exact", place, message, kind, None, ["kind"]
                )
    elif places[1] in kinds:
        message = "differs from the adapter's kind"
        yield from summary.expect(places[1], kinds[places[0]], message, involves=["kind"])


def deprecated(summary: File, folder: Folder) -> Outcomes:
    for name in summary.content.get("nll", ()):
        if name in metrics() and (successor := metrics()[name].successor):
            yield summary.finding(
                "deprecated-metric", ("nll", name), f"is replaced by `{successor}`"
            )
