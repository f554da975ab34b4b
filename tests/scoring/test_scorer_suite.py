"""The scorer checks pass right scorers, however they compute, and fail wrong ones."""

import itertools
import math
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from stppcheck.adapters.scorers import ROW_FUNCTIONS, load_scorer
from stppcheck.adapters.scorers.faults import FAULTS
from stppcheck.conformance.engine import Run, run_suite
from stppcheck.reference_impl.scoring import crps_fair, crps_grid, energy_score, rank_pit
from stppcheck.spec.errors import InputError
from stppcheck.spec.requirement import requirements

INF = math.inf


def valid_rows(samples, observed):
    if samples.shape[:1] + samples.shape[2:] != observed.shape:
        raise ValueError("shapes")
    return [
        (x[~np.isnan(x).reshape(len(x), -1).any(axis=1)], y)
        for x, y in zip(samples, observed, strict=True)
    ]


class Loops:
    """Plain Python. Ties are broken by a random integer, and the result is a list."""

    def rank_pit(self, samples, observed, rng):
        return [
            (sum(x < y) + rng.integers(sum(x == y) + 1) + 1 - rng.uniform()) / (len(x) + 1)
            for x, y in valid_rows(samples, observed)
        ]

    def crps_fair(self, samples, observed, threshold=INF):
        x, y = np.minimum(samples, threshold), np.minimum(observed, threshold)
        return self.energy_score(x[..., None], y[..., None])

    def energy_score(self, samples, observed):
        return [
            sum(math.dist(a, y) for a in x) / len(x)
            - sum(math.dist(*pair) for pair in itertools.combinations(x.tolist(), 2))
            / (len(x) * (len(x) - 1))
            for x, y in valid_rows(samples, observed)
        ]

    def crps_grid(self, cdf, grid, observed, threshold):
        """Two Gauss nodes a cell; the CDF is held level beyond the grid."""
        scores = []
        for f, y in valid_rows(cdf, observed):
            knots = sorted({min(each, threshold) for each in (*grid, y, threshold)})
            scores.append(
                sum(
                    (b - a) / 2 * (np.interp(a + (b - a) * t, grid, f) - (a >= y)) ** 2
                    for a, b in itertools.pairwise(knots)
                    for t in (0.5 - 12**-0.5, 0.5 + 12**-0.5)
                )
            )
        return scores


class Algebra:
    """Probability-weighted moments of the raw draws, and a PIT from a spawned generator."""

    def crps_fair(self, samples, observed, threshold=INF):
        scores = []
        for x, y in valid_rows(np.minimum(samples, threshold), np.minimum(observed, threshold)):
            k = len(x)
            moment = sum(i * each for i, each in enumerate(sorted(x))) / (k * (k - 1))
            scores.append(np.abs(x - y).mean() + x.mean() - 2 * moment)
        return np.array(scores)

    def rank_pit(self, samples, observed, rng):
        return rank_pit(samples, observed, rng.spawn(1)[0])

    def crps_grid(self, *arguments):
        raise NotImplementedError


def gram(samples, observed):
    squares = (samples**2).sum(-1)
    between = squares[:, None] + squares[..., None] - 2 * samples @ samples.swapaxes(1, 2)
    spread = np.sqrt(np.triu(between, 1).clip(0)).sum((1, 2)) / math.perm(samples.shape[1], 2)
    return np.linalg.norm(samples - observed[:, None], axis=-1).mean(1) - spread


def shared_v(samples, observed, rng):
    seed = rng.integers(2**32)
    return [rank_pit([x], [y], seed)[0] for x, y in zip(samples, observed, strict=True)]


def near_ties(samples, observed, rng):
    tied = np.isclose(samples, observed[:, None])
    return rank_pit(np.where(tied, observed[:, None], samples), observed, rng)


SUBTLE = {
    "a small factor": ("crps_fair", "definition", lambda *a: crps_fair(*a) * (1 + 1e-7)),
    "a floor": ("crps_fair", "definition", lambda *a: np.maximum(crps_fair(*a), 1e-8)),
    "a default threshold": ("crps_fair", "definition", lambda x, y, c=1e6: crps_fair(x, y, c)),
    "negative draws": ("crps_fair", "definition", lambda x, *a: crps_fair(x.clip(0), *a)),
    "inf as 1e300": (
        "crps_fair",
        "infinite-draws",
        lambda x, *a: crps_fair(x.clip(max=1e300), *a),
    ),
    "nan censored": (
        "crps_fair",
        "invalid-draws",
        lambda x, y, c=INF: crps_fair(np.fmin(x, c) if c < INF else x, y, c),
    ),
    "two coordinates": (
        "energy_score",
        "definition",
        lambda x, y: energy_score(x[..., :2], y[:, :2]),
    ),
    "nan in y only": (
        "energy_score",
        "invalid-draws",
        lambda x, y: energy_score(np.where(np.isnan(x[..., :1]), np.nan, np.nan_to_num(x)), y),
    ),
    "expanded squares": ("energy_score", "shift", gram),
    "c at a node": (
        "crps_grid",
        "censoring",
        lambda f, g, y, c: crps_grid(f, g, y, g[np.searchsorted(g, c)]),
    ),
    "renormalised": ("crps_grid", "definition", lambda f, *a: crps_grid(f / f[:, -1:], *a)),
    "one V": ("rank_pit", "pit-uniform", shared_v),
    "rounded": ("rank_pit", "pit-uniform", lambda *a: rank_pit(*a).round(3)),
    "near ties": ("rank_pit", "definition", near_ties),
    "unseeded": ("rank_pit", "pit-seeded", lambda x, y, rng: rank_pit(x, y, None)),
}


def blocking(report):
    return {each.id.removeprefix("scorer-") for each in report.results if each.blocks}


def test_the_reference_passes_everything():
    report = run_suite(load_scorer("reference"))
    assert {each.outcome for each in report.results if each.id.startswith("scorer-")} == {"pass"}


@pytest.mark.parametrize("scorer", [Loops, Algebra])
def test_a_right_scorer_passes(scorer):
    assert not blocking(run_suite(load_scorer(scorer)))


def refuses(samples, observed, threshold=INF):
    return crps_fair(np.asarray_chkfinite(samples), np.asarray_chkfinite(observed), threshold)


def passes_on(samples, observed, threshold=INF):
    scores = crps_fair(samples, observed, threshold)
    return np.where(np.isfinite(samples).all(axis=1), scores, np.nan)


@pytest.mark.parametrize("function", [refuses, passes_on])
def test_declining_nan_and_infinity_is_no_fault(function):
    report = run_suite(load_scorer(SimpleNamespace(crps_fair=function)), effort="quick")
    assert {each.outcome for each in report.results} == {"pass", "not_applicable"}


def test_a_missing_function_is_not_applicable():
    assert Run(load_scorer(Algebra)).result("scorer-grid-reach").outcome == "not_applicable"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_trips_its_requirement(fault):
    assert Run(load_scorer(fault)).result(fault.caught_by).outcome in ("fail", "error")


def test_every_requirement_has_a_planted_fault():
    listed = {each.id for each in requirements().values() if each.chapter == "scorers"}
    assert listed == {each.caught_by for each in FAULTS}


@pytest.mark.parametrize(("function", "caught_by", "wrong"), SUBTLE.values(), ids=SUBTLE)
def test_a_subtle_fault_fails(function, caught_by, wrong):
    run = Run(load_scorer(SimpleNamespace(**{function: wrong})))
    assert run.result(f"scorer-{caught_by}").outcome == "fail"


@pytest.mark.parametrize(
    ("fault", "words"),
    [("SelfPairs", "this is crps_empirical"), ("DoubledScore", "twice")],
)
def test_the_failure_names_the_mistake(fault, words):
    result = Run(load_scorer(f"stppcheck.adapters.scorers.faults:{fault}")).result("scorer-vectors")
    assert words in result.details["likely cause"]


def test_a_scorer_with_nothing_to_check_fails():
    result = run_suite(load_scorer(SimpleNamespace(crps_fare=crps_fair)))["scorer-wiring"]
    assert result.outcome == "fail"
    assert all(each in str(result) for each in ROW_FUNCTIONS)


def test_a_misspelt_name_lists_the_near_ones():
    with pytest.raises(InputError, match="Did you mean scoringrules"):
        load_scorer("scoringrule")


@pytest.mark.parametrize(("factor", "status"), [(1, 0), (2, 1)])
def test_a_file_of_functions_through_pytest(tmp_path, factor, status):
    source = f"import stppcheck\ndef crps_fair(*a): return {factor} * stppcheck.crps_fair(*a)\n"
    (tmp_path / "mylib.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "conformance", "--scorer", "mylib"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == status, run.stdout + run.stderr
    assert ("scorer-vectors (MUST)" in run.stdout) == bool(status)
