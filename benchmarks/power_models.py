"""Models for the studies: sound ones that are hard to check, and ones with a planted excess."""

from functools import cache

import numpy as np
from scipy.special import logsumexp

from stppcheck.adapters.faults.parts import Noisy, Scaled, only
from stppcheck.adapters.presets.process import simulate


def log_normal(offsets, scale):
    return -((offsets / scale) ** 2).sum(axis=-1) / 2 - np.log(2 * np.pi * scale**2)


@only("log_prob")
class ScoreAlone(Scaled):
    pass


@only("log_prob")
class Estimated(Noisy):
    """A Monte Carlo score, with noise of its own for each event."""

    nll_kind = "framework_approx"

    def score(self, state, waits, places):
        return self.noise.normal(super().score(state, waits, places), 0.2)


class SharedNoise(Estimated):
    """Its noise is one number a call, as with one trace probe for the whole batch."""

    def log_prob(self, sequences):
        shift = self.noise.normal(0, 0.1)
        return [each + shift for each in Scaled().log_prob(sequences)]


class NarrowModes:
    """A twentieth of the mass in each of two needles: on the last event, and far from the data."""

    shares, scales = np.array([0.9, 0.05, 0.05]), np.array([0.3, 1e-4, 1e-3])

    def centres(self, contexts):
        latest = contexts.events()[1]
        return np.stack([0 * latest + 0.5, latest, 0 * latest + 4], axis=1)

    def spatial_log_density(self, contexts, tau, points):
        offsets = points[:, :, None] - self.centres(contexts)[:, None]
        parts = log_normal(offsets / self.scales[:, None], 1) - 2 * np.log(self.scales)
        return logsumexp(parts, b=self.shares, axis=2)

    def sample_space(self, contexts, tau, n, rng):
        which = rng.choice(3, (len(tau), n), p=self.shares)
        centres = np.take_along_axis(self.centres(contexts), which[..., None], axis=1)
        places = centres + self.scales[which, None] * rng.normal(size=centres.shape)
        return places, self.spatial_log_density(contexts, tau, places)


@cache
def audited_data():
    """4,000 targets from the recurrent model itself."""
    return simulate(Scaled(), Scaled.centre, [401] * 10)


WHERE = {
    "on every target": lambda index: np.ones(len(index)),
    "on the last tenth of each sequence": lambda index: 10.0 * (index > 360),
    "on one target in a hundred": lambda index: 100.0 * (index % 100 == 50),
}


def with_excess(size, where, expensive):
    """`log_prob` alone, too high by `size` nats on average."""

    def log_prob(self, sequences):
        scores = Scaled().log_prob(sequences)
        return [each + size * WHERE[where](np.arange(len(each))) for each in scores]

    return type("Excess", (), {"log_prob": log_prob, "expensive": expensive})()


class Transformer:
    """A tiny causal transformer in float32, with mixture heads and random weights."""

    precision = "float32"

    def __init__(self):
        import torch

        torch.manual_seed(0)
        self.read, self.head = torch.nn.Linear(3, 16), torch.nn.Linear(16, 21)
        self.layer = torch.nn.TransformerEncoderLayer(16, 2, 32, 0.0, batch_first=True).eval()

    def log_prob(self, sequences):
        import torch
        from torch.distributions import Normal

        unit, rows = np.array([1.0, *Scaled.extent]), []
        for each in sequences:
            waits = np.diff(each.times, prepend=each.times[0] - Scaled.time_scale)
            events = np.column_stack(
                [np.log(waits / Scaled.time_scale), each.locations - Scaled.centre]
            )
            rows.append(torch.tensor(events / unit, dtype=torch.float32))
        x = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        mask = torch.nn.Transformer.generate_square_subsequent_mask(x.shape[1])
        with torch.no_grad():
            states = self.layer(self.read(x.tanh()), mask, is_causal=True)
            heads = self.head(states[:, :-1]).unflatten(-1, (3, 7))
            parts = Normal(heads[..., :3], (0.3 * heads[..., 3:6]).exp()).log_prob(x[:, 1:, None])
            scores = (parts.sum(-1) + heads[..., 6].log_softmax(-1)).logsumexp(-1).double().numpy()
        return [
            np.append(np.nan, score[: len(each) - 1] - np.log(np.diff(each.times) * unit.prod()))
            for score, each in zip(scores, sequences, strict=True)
        ]
