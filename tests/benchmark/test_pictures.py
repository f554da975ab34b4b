"""What the pictures show, and that awkward numbers never cost a result its page."""

import subprocess
import sys

import numpy as np
import pytest
import shapely
from compared_results import Poisson, closed_form_nll

from stppcheck import compare
from stppcheck.adapters.loader import load_preset
from stppcheck.comparison.pictures import cumulative_gain
from stppcheck.reference_impl.preset import Preset
from stppcheck.report.diagnostics import diagnostics
from stppcheck.report.plots import pit_plots, surface_plot, transformed_time_plot
from stppcheck.report.residuals import residual_plots, residuals

ELL = shapely.Polygon([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)])


def test_residuals_are_flat_for_the_true_density_and_show_a_wrong_one():
    """On an L, the density is 1/2 in the upper arm and 1/4 elsewhere."""
    rng = np.random.default_rng(0)
    corners = np.array([(0, 0), (1, 0), (0, 1), (0, 1)])[rng.integers(4, size=200_000)]
    places = corners + rng.random(corners.shape)
    box, upper = np.array([(0.0, 2.0), (0.0, 2.0)]), places[:, 1] > 1
    _, right = residuals(places, np.log(np.where(upper, 2, 4)), box, ELL)
    _, wrong = residuals(places, np.full(len(places), np.log(3)), box, ELL)
    assert np.abs(right - 1).max() < 0.3
    assert (wrong[:15, 15:].mean(), wrong[:, :15].mean()) == pytest.approx((1.45, 0.77), abs=0.03)
    assert (wrong[15:, 15:] == 1).all()


@pytest.mark.parametrize(
    ("dimensions", "domain"),
    [(0, None), (1, None), (2, shapely.MultiPolygon([ELL]).__geo_interface__), (3, [(0, 1)] * 3)],
)
def test_there_is_a_map_wherever_there_are_places(dimensions, domain):
    rng = np.random.default_rng(0)
    rows = dict(zip("xyz"[:dimensions], rng.random((dimensions, 50)), strict=True))
    rows["nll_place"] = np.append([np.inf, np.nan, 1e300, -1e300], np.zeros(46))
    summary = {"space": {"dimensions": dimensions, "domain": domain}}
    assert len(residual_plots("map", "Map", rows, summary)) == bool(dimensions)


def test_awkward_numbers_are_drawn():
    ones = np.ones(1)
    for values in (np.array([np.inf, 1e308]), 0 * ones):
        assert transformed_time_plot("a", "A", {"_$a$": values, "模型": values}).pdf
    assert surface_plot("a", "A", "", ones, ones, np.array([[np.nan]]), 0.0).svg
    assert not pit_plots({"lost": np.nan * ones})


def test_the_cumulative_gain_ends_at_the_tables(run):
    [table] = compare(run("a", 1.0), run("b", 3.0), from_index=20).datasets[0].likelihoods
    gain = cumulative_gain(table, *table.rows)
    assert gain[-1] == pytest.approx(120 * (closed_form_nll(3.0, 20) - closed_form_nll(1.0, 20)))


def test_a_certificates_pictures_show_a_wrong_compensator():
    class Wrong(Poisson):
        def cumulative_hazard(self, contexts, tau):
            return 1.3 * tau

    right, wrong = (diagnostics(Preset(each("a", 1.0)), 0) for each in (Poisson, Wrong))
    assert [each.name for each in right] == ["compensator", "pit", "draws"]
    assert (right[1].caption.count("leaves"), wrong[1].caption.count("leaves")) == (0, 2)


def test_a_marked_model_has_its_draws_over_its_chances():
    plot = diagnostics(load_preset("multivariate"), 0)[-1]
    assert "the density (blue) and 400 draws" in plot.caption


def test_matplotlib_loads_only_to_draw(run):
    code = (
        "import sys; from stppcheck import compare;"
        "from stppcheck.comparison.formats import as_text;"
        f"as_text(compare({str(run('a', 1.0))!r})); sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
