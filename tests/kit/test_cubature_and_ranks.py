"""Adaptive cubature against known masses, and weighted ranks against their exact law."""

import numpy as np
import pytest
from scipy import stats

from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.judges.cubature import Cubature, Partition
from stppcheck.conformance.judges.ranks import Grid, Lineup, Rivals
from stppcheck.conformance.judges.statistics import counts_match
from stppcheck.conformance.model import Model
from stppcheck.spec.space import PLANE

RIDGE = [[0.01, 0.0099], [0.0099, 0.01]]
# A log-density on the cube from −1 to 1, a point near its mass, and that mass.
DENSITIES = {
    "needle": (stats.multivariate_normal([0.3, 0.5], 1e-8).logpdf, [0.3002, 0.4999], 1),
    "ridge": (stats.multivariate_normal([0, 0], RIDGE).logpdf, [0.1, 0.1], 1),
    "disc": (lambda z: np.where(np.hypot(*z.T) < 0.3, 0, -np.inf), [0.1, 0], np.pi * 0.3**2),
    "heavy tails": (
        lambda z: stats.cauchy.logpdf(z, scale=0.01).sum(axis=1),
        [0, 0],
        (2 / np.pi * np.arctan(100)) ** 2,
    ),
    "three axes": (stats.multivariate_normal([0, 0, 0], [1e-2, 1e-4, 1e-6]).logpdf, [0, 0, 0], 1),
}


@pytest.mark.parametrize("name", DENSITIES)
def test_cubature_finds_the_mass_within_its_own_error(name):
    log_density, hint, mass = DENSITIES[name]
    edges, rng = [np.linspace(-1, 1, 5)] * len(hint), np.random.default_rng(0)
    cubature = Cubature(lambda z: np.atleast_1d(log_density(z)), edges, np.array([hint]), rng)
    assert cubature.refine(1e-3, limit=200_000)
    found = cubature.estimate(1e-3)
    error = 5 * np.sqrt(found.cautious.sum()) + found.left_out * mass
    assert abs(found.mass.sum() - mass) <= error < 0.05 * mass


def test_cubature_says_when_it_ran_out_of_points():
    log_density, hint, _ = DENSITIES["needle"]
    edges, rng = [np.linspace(-1, 1, 5)] * 2, np.random.default_rng(0)
    cubature = Cubature(lambda z: np.atleast_1d(log_density(z)), edges, np.array([hint]), rng)
    assert not cubature.refine(1e-3, limit=50)


def test_cut_cells_tile_the_box_and_hold_their_points():
    rng, cells = np.random.default_rng(0), Partition([np.array([0.0, 1, 4]), np.array([0.0, 2, 3])])
    for _ in range(6):
        chosen = rng.choice(np.flatnonzero(cells.child == 0), 3, replace=False)
        cells.halve(chosen, np.array([[True, False], [False, True], [True, True]]))
    assert cells.volume[cells.child == 0].sum() == pytest.approx(12)
    points = rng.uniform(0, [4, 3], (500, 2))
    homes = cells.locate(points)
    assert not cells.child[homes].any()
    assert ((cells.low[homes] <= points) & (points < cells.high[homes])).all()


def lineup(rng, spread, n=5000):
    """Normal draws of this spread among Cauchy rivals, weighted as if the spread were 1."""
    places = np.hstack([rng.normal(0, spread, (n, 1, 2)), rng.standard_cauchy((n, 7, 2))])
    log_density = stats.norm.logpdf(places).sum(axis=-1)
    weights = np.exp(log_density - stats.cauchy.logpdf(places).sum(axis=-1))
    return Lineup(
        PLANE, np.arange(2), places, weights / weights.sum(axis=1, keepdims=True), log_density
    )


@pytest.mark.parametrize(("spread", "right"), [(1, True), (1.3, False)])
def test_ranks_and_regions_tell_right_draws_from_wrong(spread, right):
    rng = np.random.default_rng(0)
    drawn = lineup(rng, spread)
    pits = drawn.pits(np.zeros(2), np.ones(2), rng)
    ranks = min(stats.kstest(each, "uniform").pvalue for each in pits.values())
    grids = Grid.laid_out(PLANE, np.arange(2), rng.normal(size=(2000, 2)))
    counted = [drawn.counts(grid) for grid in grids]
    regions = min(counts_match(seen, due, due, 5000)[1].p for seen, due in counted)
    assert min(ranks, regions) > 1e-4 if right else max(ranks, regions) < 1e-7


def test_tied_ranks_are_uniform_and_nan_comes_last():
    rng = np.random.default_rng(0)
    equals = Lineup.of_equals(PLANE, np.zeros((5000, 4, 2)))
    tied = equals.rank(rng.integers(2, size=(5000, 4)) * 1.0, rng)
    assert stats.kstest(tied, "uniform").pvalue > 1e-4
    assert (equals.rank(np.tile([np.nan, 1, 2, 3], (5000, 1)), rng) >= 0.75).all()


def test_rivals_give_a_draw_of_a_known_law_a_uniform_rank():
    preset, rng = load_preset("rmtpp"), np.random.default_rng(0)
    known = stats.multivariate_normal([0.4, 0.6], [[0.02, 0.01], [0.01, 0.03]])
    drawn, history = known.rvs(20_000, rng), preset.examples[0]
    rivals = Rivals(
        Model(preset),
        history,
        np.arange(2),
        lambda *query: np.atleast_2d(known.logpdf(query[2])),
        np.ones(1),
        drawn[:200],
        rng,
    )
    pits = rivals.lineup(drawn[200:], known.logpdf, 5, rng).pits(np.zeros(2), np.ones(2), rng)
    assert min(stats.kstest(each, "uniform").pvalue for each in pits.values()) > 1e-4
