"""Each family against its formula, written out plainly."""

import copy
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from stppcheck.adapters.presets.hawkes import Hawkes
from stppcheck.adapters.presets.quadrature import Quadrature
from stppcheck.adapters.presets.rmtpp import Rmtpp
from stppcheck.adapters.presets.sampler import Sampler
from stppcheck.adapters.presets.wave import Wave
from stppcheck.adapters.presets.windowed import Windowed
from stppcheck.spec.contract import Contexts, EventSequence
from stppcheck.spec.errors import InputError

HISTORY = EventSequence(np.array([0.0, 0.2, 0.5]), np.array([[0.1, 0.9], [0.4, 0.5], [0.95, 0.2]]))
CONTEXT = Contexts.of([HISTORY])
PARAMS = {
    "background": {"type": "constant", "rate": 2},
    "adjacency": 5.0,
    "kernel": {
        "type": "traveling_wave",
        "v": 0.5,
        "theta_wave": 2.0,
        "sigma": 0.1,
        "temporal_scale": 0.4,
        "tau_max": 0.9,
    },
    "x_range": [-1, 1.1],
    "y_range": [0, 1.5],
}


def intensity(model, tau, point):
    return model.intensity_grid(CONTEXT, np.array([tau]), np.array([[point]])).item()


def test_hawkes_intensity():
    ages, point = 0.6 - HISTORY.times, [0.45, 0.4]
    bumps = stats.norm.pdf(point, HISTORY.locations, [0.08, 0.12]).prod(axis=1)
    expected = 0.4 * stats.norm.pdf(point, 0.5, 0.3).prod() + 1.5 * np.exp(-2.5 * ages) @ bumps
    assert intensity(Hawkes(), 0.1, point) == pytest.approx(expected, rel=1e-12)


def test_wave_intensity_forgets_beyond_tau_max_and_ends_at_the_box():
    wave, ages, point = Wave.from_params(PARAMS), 1.0 - HISTORY.times[1:], [0.2, 0.9]
    centres = HISTORY.locations[1:] + 0.5 * np.outer(ages, [np.cos(2), np.sin(2)])
    expected = 2 + 5 * np.exp(-ages / 0.4 - ((centres - point) ** 2).sum(axis=1) / 0.02).sum()
    assert intensity(wave, 0.5, point) == pytest.approx(expected, rel=1e-12)
    assert intensity(wave, 0.5, [1.11, 0.2]) == 0


@pytest.mark.parametrize(
    "wave",
    [Wave(), Wave.from_params(PARAMS), Wave(v=0), Wave(tau_max=np.inf), Wave(v=1, sigma=0.02)],
)
def test_wave_compensator_to_ten_digits(wave):
    def rate(tau):
        return wave.ground_intensity(CONTEXT, np.array([[tau]])).item()

    jumps = wave.reach - 0.5 + HISTORY.times
    for tau in (0.01, 0.6, 8.0):
        area = integrate.quad(rate, 0, tau, points=jumps[jumps < tau], epsabs=1e-12, epsrel=1e-13)
        hazard = wave.cumulative_hazard(CONTEXT, np.array([[tau]])).item()
        assert hazard == pytest.approx(area[0], abs=1e-10)


@pytest.mark.parametrize(
    "key, value",
    [
        ("background", 3),
        ("background.type", "hotspot"),
        ("background.rate", 0),
        ("adjacency", [[1, 2], [3, 4]]),
        ("adjacency", -1),
        ("kernel.type", "separable"),
        ("kernel.sigma", None),
        ("kernel.theta_wave", float("nan")),
        ("kernel.v", True),
        ("kernel.v", 1e6),
        ("kernel.tau_max", "5"),
        ("x_range", [1, 0]),
        ("y_range", [0]),
    ],
)
def test_wave_names_the_key_that_it_refuses(key, value):
    params = copy.deepcopy(PARAMS)
    section, _, name = key.rpartition(".")
    holder = params.get(section, params)
    holder[name] = value
    if value is None:
        del holder[name]
    with pytest.raises(InputError, match=re.escape(key)):
        Wave.from_params(params)


def test_wave_optional_keys():
    params = copy.deepcopy(PARAMS)
    del params["x_range"], params["y_range"], params["kernel"]["tau_max"]
    expected = replace(Wave.from_params(PARAMS), tau_max=np.inf, domain=((0, 1), (0, 1)))
    assert Wave.from_params(params) == expected


def test_rmtpp_often_has_no_further_event_and_its_places_depend_on_the_wait():
    model = Rmtpp()
    contexts = Contexts.before_targets(model.examples)
    survival = np.exp(-model.cumulative_hazard(contexts, np.full((len(contexts), 1), 1e15)))
    assert 0.05 < survival.mean() < 0.3
    points = contexts.targets()[1][:, None]
    early, late = (
        model.spatial_log_density(contexts, np.full(len(contexts), tau), points) for tau in (1, 1e5)
    )
    assert np.abs(early - late).mean() > 0.3


def test_quadrature_is_inexact_but_within_its_stated_error_at_any_wait():
    model, x = Quadrature(), np.geomspace(1e-9, 1e12, 500)[None]
    level = model.ground_intensity(CONTEXT, np.zeros((1, 1))) * model.time_scale / 2
    exact = level * (0.5 * x + 1.5 * x / (1 + x))
    error = np.abs(model.cumulative_hazard(CONTEXT, x * model.time_scale) / exact - 1)
    assert 0.005 < error.max() < 0.0062


def test_windowed_sees_exactly_20_events_in_float32_on_any_clock():
    model = Windowed()
    sequence = model.examples[-1][:60]
    sequence = EventSequence(sequence.times / 10, sequence.locations)

    def hazard(history):
        return model.cumulative_hazard(Contexts.of([history]), np.array([[123.4]])).item()

    assert hazard(sequence) == hazard(sequence[-20:]) != hazard(sequence[-19:])
    assert hazard(sequence) == float(np.float32(hazard(sequence)))
    shifted = EventSequence(sequence.times + 1.7e9, sequence.locations)
    assert hazard(shifted) == pytest.approx(hazard(sequence), rel=1e-6)


def test_sampler_depends_on_the_history():
    model = Sampler()
    contexts = Contexts.before_targets(model.examples[:1])
    waits, _ = model.sample_next(contexts, 2000, np.random.default_rng(0))
    assert stats.f_oneway(*waits).pvalue < 1e-20


def test_flow_is_far_from_the_identity_and_its_trace_is_exact():
    torch = pytest.importorskip("torch")
    from stppcheck.adapters.presets.flow import Flow

    before, flow, rng = torch.get_rng_state(), Flow(), np.random.default_rng(0)
    z, conditions = rng.standard_normal((500, 2)), rng.uniform(-1, 1, (500, 4))
    moved, log_determinant = flow.transport(z, conditions, 0, 1)
    jacobian = [
        (flow.transport(z + step, conditions, 0, 1)[0] - moved) / 1e-6 for step in 1e-6 * np.eye(2)
    ]
    np.testing.assert_allclose(
        log_determinant, np.log(np.linalg.det(np.stack(jacobian, 1))), atol=1e-4
    )
    assert np.linalg.norm(moved - z, axis=1).mean() > 1 and np.ptp(log_determinant) > 1
    assert torch.equal(before, torch.get_rng_state())
