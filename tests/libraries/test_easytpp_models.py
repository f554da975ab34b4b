"""`easytpp:MODEL` returns what the library returns when it is called in its usual way."""

import numpy as np
import pytest

from stppcheck.adapters.loader import load_preset, open_adapter
from stppcheck.spec.contract import Contexts, EventSequence
from stppcheck.spec.errors import InputError

pytest.importorskip("easy_tpp")

import torch
from easy_tpp.config_factory import DataSpecConfig
from easy_tpp.preprocess import EventTokenizer

from stppcheck.adapters.easytpp import tiny
from stppcheck.adapters.easytpp.network import MODELS


@pytest.fixture(scope="module", params=MODELS)
def adapter(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiny, "STEPS", 2)
        return load_preset(f"easytpp:{request.param}").adapter


def tokenized(adapter, sequences):
    times = [(each.times - each.times[0]) / adapter.network.time_scale for each in sequences]
    columns = {
        "time_seqs": [each.tolist() for each in times],
        "time_delta_seqs": [np.diff(each, prepend=0).tolist() for each in times],
        "type_seqs": [each.marks["type"].tolist() for each in sequences],
    }
    specs = DataSpecConfig(num_event_types=3, pad_token_id=3, padding_side="right")
    return EventTokenizer(specs).pad(columns, return_tensors="pt")


def test_the_scores_add_up_to_the_librarys_loss(adapter):
    sequences = adapter.examples[:3]
    loss, events = adapter.network.model.loglike_loss(**tokenized(adapter, sequences))
    expected = -loss.item() - events * np.log(adapter.network.time_scale)
    assert np.nansum(np.concatenate(adapter.log_prob(sequences))) == pytest.approx(expected, 1e-5)


def test_intensities_are_those_of_the_librarys_call_for_every_position(adapter):
    sequences = [each[:6] for each in adapter.examples[:2]]
    contexts = Contexts(sequences, np.array([1, 0, 1, 1]), np.array([5, 0, 2, 2]))
    tau = np.random.default_rng(0).exponential(size=(4, 3))
    events, scale = list(tokenized(adapter, sequences).values())[:3], adapter.network.time_scale
    if adapter.model == "ANHN":
        with pytest.raises(AttributeError, match="softplus"):
            adapter.network.model.compute_intensities_at_sample_times(*events, torch.ones(2, 6, 1))
        with pytest.raises(NotImplementedError):
            adapter.ground_intensity(contexts, tau)
        return
    ground = adapter.ground_intensity(contexts, tau)
    by_type = adapter.intensity_grid(contexts, tau[:, 0], np.tile([[2.0], [0.0]], (4, 1, 1)))
    for r, where in enumerate(zip(contexts.row, contexts.last, strict=True)):
        waits = torch.tensor(tau[r] / scale, dtype=torch.float32).repeat(2, 6, 1)
        if adapter.model == "AttNHP":
            waits += events[0][..., None]
        expected = adapter.network.model.compute_intensities_at_sample_times(*events, waits)
        expected = expected[where].detach().numpy() / scale
        assert ground[r] == pytest.approx(expected.sum(axis=1), 1e-4)
        assert by_type[r] == pytest.approx(expected[0, [2, 0]], 1e-4)


def test_draws_leave_the_global_stream_alone(fitted):
    preset, before = fitted("easytpp:RMTPP"), torch.get_rng_state()
    contexts = Contexts.of(preset.examples[:2])
    first, again = (preset.sample_next(contexts, 3, np.random.default_rng(1))[0] for _ in range(2))
    assert (first == again).all() and torch.equal(before, torch.get_rng_state())


def test_data_without_types_on_a_distant_clock():
    times = 1.7e9 + 3600 * np.cumsum(np.random.default_rng(0).exponential(size=(8, 24)), axis=1)
    preset = load_preset(
        "easytpp:RMTPP", [EventSequence(each, np.zeros((24, 2))) for each in times]
    )
    poisson = -np.log(np.diff(times).mean()) - 1
    assert preset.space.width == 0
    assert np.nanmean(preset.log_prob(preset.examples)) == pytest.approx(poisson, abs=0.15)


def test_a_sequence_too_long_for_attention_is_refused(fitted):
    long = EventSequence(np.arange(1e5), np.empty((100_000, 0)), {"type": np.zeros(100_000, int)})
    with pytest.raises(InputError, match="100,000 events"):
        fitted("easytpp:THP").adapter.log_prob([long])


def test_a_misspelt_model_is_named():
    with pytest.raises(InputError, match="Did you mean RMTPP"):
        open_adapter("easytpp:RMTP")
