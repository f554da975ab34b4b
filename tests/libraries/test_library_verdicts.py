"""The verdict is about the library's own code: it finds its faults, and changes if it is broken."""

import pytest

import stppcheck
from stppcheck.adapters.libraries.typed import clustered_examples
from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.engine import Run
from stppcheck.reference_impl.preset import Preset

hawkesbook = pytest.importorskip("hawkesbook")
tick = pytest.importorskip("tick.hawkes")
easy_tpp = pytest.importorskip("easy_tpp.model")

LIKELIHOOD, SAMPLER = "window-integrates-to-one", "waits-follow-the-density"
SHORT = [each[:8] for each in clustered_examples(types=2, mean_wait=0.25)]


def outcome(preset, requirement):
    return Run(preset, effort="quick").check(requirement).outcome


def distort(monkeypatch, owner, name, change):
    own = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **options: change(own(*args, **options)))


def rmtpp(level, slope, num_sample=1, nodes=20):
    """EasyTPP's RMTPP, where each type has the intensity exp(level + slope × wait)."""
    from stppcheck.adapters.easytpp.model import EasyTPP
    from stppcheck.adapters.easytpp.network import Network

    settings = {"num_event_types": 3, "num_event_types_pad": 4, "event_pad_index": 3}
    settings |= {"loss_integral_num_sample_per_step": nodes, "use_mc_samples": nodes == 20}
    settings |= {"model_id": "RMTPP", "hidden_size": 2, "thinning": {"num_sample": num_sample}}
    network, adapter = Network.built(settings), EasyTPP()
    for name, weights in network.model.named_parameters():
        weights.data.fill_({"b_t": level, "w_t": slope}.get(name, 0))
    adapter.marks = {"type": 3}
    adapter.adopt(network, adapter.examples)
    return Preset(adapter)


def test_hawkesbook_passes_until_it_is_broken(monkeypatch):
    preset = load_preset("hawkesbook", SHORT)
    assert [outcome(preset, each) for each in (LIKELIHOOD, SAMPLER)] == ["pass", "pass"]

    def late(events):
        return [(1.5 * time, kind) for time, kind in events]

    distort(monkeypatch, hawkesbook, "mutual_exp_simulate_by_thinning", late)
    assert outcome(preset, SAMPLER) == "fail"
    distort(monkeypatch, hawkesbook, "mutual_exp_log_likelihood", lambda total: total + 0.05)
    assert outcome(preset, LIKELIHOOD) == "fail"


def test_tick_fails_on_its_first_wait_and_on_a_broken_likelihood(monkeypatch):
    preset = load_preset("tick", SHORT)
    assert [outcome(preset, each) for each in (LIKELIHOOD, SAMPLER)] == ["pass", "fail"]
    distort(monkeypatch, tick.ModelHawkesExpKernLogLik, "loss", lambda loss: loss - 0.05)
    assert outcome(preset, LIKELIHOOD) == "fail"


def test_ticks_simulator_passes_without_excitation_until_it_is_broken(monkeypatch):
    preset = load_preset("tick", SHORT)
    preset.adapter.branching *= 1e-9
    assert outcome(preset, SAMPLER) == "pass"
    own = tick.SimuHawkesExpKernels.simulate

    def skips_an_event(simulator):
        simulator.max_jumps += 1
        own(simulator)
        simulator.max_jumps -= 1

    monkeypatch.setattr(tick.SimuHawkesExpKernels, "simulate", skips_an_event)
    assert outcome(preset, SAMPLER) == "fail"


def test_easytpp_passes_with_a_constant_intensity_until_it_is_broken(monkeypatch):
    preset = rmtpp(level=0.3, slope=0)
    report = stppcheck.check(preset.adapter, effort="quick")
    assert report.passed, report
    distort(monkeypatch, easy_tpp.EventSampler, "sample_accept", lambda waits: 1.5 * waits)
    assert outcome(preset, SAMPLER) == "fail"
    distort(monkeypatch, easy_tpp.RMTPP, "loglike_loss", lambda both: (0.9 * both[0], both[1]))
    assert outcome(preset, "nll-matches-intensity") == "fail"


@pytest.mark.parametrize(
    ("settings", "requirement"),
    [
        pytest.param((0.3, 0, 1000), "draws-are-independent", id="shared proposals"),
        pytest.param((-5, 2), SAMPLER, id="a thinning bound that is too low"),
        pytest.param((-1, -1), "draws-have-no-atoms", id="no event returned as dtime_max"),
        pytest.param((2, -8), "nll-is-unbiased", id="the default integral"),
    ],
)
def test_a_fault_that_easytpps_models_share_is_found(settings, requirement):
    assert outcome(rmtpp(*settings), requirement) == "fail"


def test_the_constant_in_easytpps_logarithm_is_found_where_the_data_has_long_waits():
    adapter = rmtpp(level=0, slope=-1, nodes=400).adapter
    assert outcome(Preset(adapter), "nll-matches-intensity") == "pass"
    adapter.examples[0].times[-1] += 30
    assert outcome(Preset(adapter), "nll-matches-intensity") == "fail"


def test_anhns_leak_is_found(monkeypatch):
    monkeypatch.setattr("stppcheck.adapters.easytpp.tiny.STEPS", 2)
    assert outcome(load_preset("easytpp:ANHN"), "future-is-ignored") == "fail"
