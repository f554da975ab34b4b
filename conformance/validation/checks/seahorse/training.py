"""`run_result.json`: the test NLL of one fit, and its units."""

from collections.abc import Iterator

import numpy as np

from stppcheck.conformance.validation.agreement import agree, is_finite
from stppcheck.conformance.validation.findings import Finding
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.spec.tolerance import tolerance

_EXTRA = "extra_metrics"
_SAME_NUMBER = tolerance("routes", "exact", "float32")


def sums(run: File, folder: Folder) -> Outcomes:
    contexts = run.at("test_nll_scored_contexts") + run.at("test_nll_missing_contexts")
    message, involves = "is not scored + missing", [f"{run.root} contexts"]
    yield from run.expect(("test_nll_contexts",), contexts, message, involves=involves)
    native, raw = ("native_test_nll",), (_EXTRA, "raw_space_nll")
    for total, *parts in [
        (native, ("temporal_nll",), ("spatial_nll",)),
        (native, ("native_temporal_nll",), ("native_spatial_nll",)),
        (native, (_EXTRA, "native_temporal_nll"), (_EXTRA, "native_spatial_nll")),
        (native, (_EXTRA, "native_nll")),
        (raw, (_EXTRA, "raw_space_temporal_nll"), (_EXTRA, "raw_space_spatial_nll")),
        (raw, (_EXTRA, "orig_space_temporal_nll"), (_EXTRA, "orig_space_spatial_nll")),
        (raw, (_EXTRA, "orig_space_nll")),
    ]:
        terms = [run.at(*each) for each in parts]
        if all(map(is_finite, [run.at(*total), *terms])):
            message = f"is not {' + '.join(each[-1] for each in parts)}"
            involves = [f"{run.root} nll"]
            yield from run.expect(
                total, sum(terms), message, involves=involves, within=_SAME_NUMBER
            )


def units(run: File, folder: Folder, share: float, first_events: float) -> Outcomes:
    wrong = [*_conversion(run), *_label(run, share, first_events)]
    if all(each.severity == "warning" for each in wrong):
        wrong += _training_route(run, first_events)
    yield from (each.involving(f"{run.root} nll") for each in wrong)


def _log_jacobian(run: File) -> float | None:
    """What turns the model's own NLL into the raw one, if the file tells."""
    if is_finite(recorded := run.at(_EXTRA, "raw_reporting_correction")):
        return float(recorded)
    return _log_scales(run)


def _log_scales(run: File) -> float | None:
    """log(σ_t σ_x σ_y), unless the statistics are those that change nothing."""
    stats = run.at("norm_stats")
    if not stats.get("normalize"):
        return None
    return float(np.log([stats["time_std"], *stats["loc_std"]]).sum()) or None


def _conversion(run: File) -> Iterator[Finding]:
    native, raw = run.at("native_test_nll"), run.at(_EXTRA, "raw_space_nll")
    jacobian, scales = _log_jacobian(run), _log_scales(run)
    if jacobian is None or not (is_finite(native) and is_finite(raw)):
        return
    if scales and agree(jacobian, -scales, _SAME_NUMBER):
        jacobian = scales
    if not agree(raw, native + jacobian, _SAME_NUMBER):
        subtracted = agree(raw, native - jacobian, _SAME_NUMBER)
        message = (
            "has the wrong sign: the log Jacobian was subtracted, and must be added"
            if subtracted
            else "is not the native NLL plus the log Jacobian"
        )
        yield run.finding(
            "unit-conversion", (_EXTRA, "raw_space_nll"), message, raw, native + jacobian
        )


def _label(run: File, share: float, first_events: float) -> Iterator[Finding]:
    claimed, native, jacobian = run.at("test_nll"), run.at("native_test_nll"), _log_jacobian(run)
    if not is_finite(claimed):
        return
    if run.at("nll_report_space") == "native":
        raw = None if jacobian is None else claimed + jacobian
        message = "is in the model's normalised units" + (", not raw ones" if jacobian else "")
        yield run.finding("nll-not-raw", ("test_nll",), message, claimed, raw)
    elif jacobian and is_finite(native) and run.at("nll_kind") == "exact":
        if run.at(_EXTRA, "raw_space_nll") is None:  # no record of a conversion: the nearer one
            near = abs(jacobian) / 2
        else:
            near = share * abs(jacobian) if abs(jacobian) > first_events else _SAME_NUMBER.absolute
        near = min(near, abs(jacobian) / 2)
        if abs(claimed - native) < near:
            message = "is labelled raw, but the log Jacobian was never added"
            yield run.finding(
                "nll-claimed-raw", ("test_nll",), message, claimed, claimed + jacobian
            )
        elif abs(claimed - (native - jacobian)) < near:
            message = "has the wrong sign: the log Jacobian was subtracted, and must be added"
            yield run.finding(
                "unit-conversion", ("test_nll",), message, claimed, claimed + 2 * jacobian
            )


def _training_route(run: File, first_events: float) -> Iterator[Finding]:
    """A model that needs a window of history scores the same targets on both routes."""
    claimed, raw = run.at("test_nll"), run.at("nll_report_space") == "raw"
    other = run.at(_EXTRA, "raw_space_nll") if raw else run.at("native_test_nll")
    if not (is_finite(claimed) and is_finite(other) and run.at("nll_kind") == "exact"):
        return
    if run.at("test_nll_missing_contexts"):
        message = "differs from the training route's NLL, though both skip the same targets"
        involves = [f"{run.root} contexts"]
        yield from run.expect(
            ("test_nll",), other, message, "routes-disagree", involves, _SAME_NUMBER
        )
    elif abs(claimed - other) > first_events:
        message = "is further from the training route's NLL than first events usually explain"
        yield run.finding("implausible-nll", ("test_nll",), message, claimed, other)


def headline(run: File, folder: Folder) -> Outcomes:
    method, kind = run.at("test_nll_method"), run.at("nll_kind")
    estimated = any(word in method for word in ("approx", "kde", "quadrature"))
    if kind == "exact" and (estimated or run.at(_EXTRA, "native_nll_kind") == "approx"):
        message = "the run's method, or its model's own label, says that the NLL is approximate"
        yield run.finding("approximate-labelled-exact", ("nll_kind",), message, kind, "approx")
    if method.startswith("unavailable") and run.at("test_nll") is None:
        yield run.unchecked("the test NLL: the run has no test data, or its model no density")
    elif not is_finite(run.at("test_nll")):
        yield run.finding("nan-headline", ("test_nll",), "has no finite value")
    elif not folder.get("evaluation-summary"):
        yield run.unchecked("`test_nll` against its rows, which a training run does not store")


def data(run: File, folder: Folder) -> Outcomes:
    assert folder.test
    if run.at("test_nll") is not None:
        targets = int((folder.test.lengths - 1).sum())
        message, involves = "is not the number of targets in the test data", ["data"]
        yield from run.expect(("test_nll_contexts",), targets, message, "data-mismatch", involves)
