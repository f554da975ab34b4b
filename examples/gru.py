"""A small GRU that works in standardised units, and the adapter that converts them.

    pytest conformance --adapter examples/gru.py

The GRU's state sets a constant rate until the next event, and a Gaussian step to its place.
Delete `- self.log_area` below to see what the suite says of a forgotten Jacobian.
"""

import numpy as np
import torch
from torch.distributions import Exponential, Normal
from torch.nn.utils.rnn import pad_sequence


def simulate(rng, n=60):
    """Runs of short and long waits, in hours, and a random walk near (140°, 36°)."""
    waits = rng.exponential(np.repeat(rng.choice([2.0, 20.0], n // 10), 10))
    walk = rng.normal(0, 1, (n, 2)).cumsum(axis=0)
    return {"times": waits.cumsum(), "locations": np.array([140, 36]) + walk}


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = torch.nn.GRU(3, 8, batch_first=True)
        self.head = torch.nn.Linear(8, 5)

    def forward(self, events):
        """After each of the events (B, n, 3): the next one's rate, centre and spread."""
        waits, places = events[..., :1], events[..., 1:]
        states, _ = self.gru(torch.cat([waits.log1p(), places], dim=-1))
        log_rate, step, log_spread = self.head(states).split([1, 2, 2], dim=-1)
        return log_rate.exp(), places + step, log_spread.exp()

    def log_prob(self, events):
        """(B, n - 1), in standardised units: each event after the first, given those before."""
        rate, centre, spread = (each[:, :-1] for each in self(events))
        wait = Exponential(rate, validate_args=False).log_prob(events[:, 1:, :1])
        place = Normal(centre, spread, validate_args=False).log_prob(events[:, 1:, 1:])
        return wait.sum(-1) + place.sum(-1)


class Adapter:
    precision = "float32"

    def __init__(self):
        rng = np.random.default_rng(0)
        self.examples = [simulate(rng) for _ in range(8)]

    def fit(self, train, rng):
        """A model that is already trained loads its weights in `__init__`, and has no `fit`."""
        places = np.vstack([each.locations for each in train])
        self.origin, self.scale = places.mean(axis=0), places.std(axis=0)
        self.gap = np.concatenate([np.diff(each.times) for each in train]).mean()
        self.log_area = np.log(self.scale).sum()

        torch.manual_seed(int(rng.integers(2**63)))
        self.network = Network()
        optimiser = torch.optim.Adam(self.network.parameters(), lr=0.03)
        events = self.standardise(train)
        is_target = torch.arange(1, events.shape[1]) < torch.tensor([[len(s.times)] for s in train])
        for _ in range(40):
            optimiser.zero_grad()
            (-self.network.log_prob(events)[is_target].mean()).backward()
            optimiser.step()
        self.network.eval().requires_grad_(False)

    def standardise(self, sequences):
        """(B, n, 3), padded. Times are differenced before they are rounded to float32."""
        events = []
        for each in sequences:
            waits = np.diff(each.times, prepend=each.times[0]) / self.gap
            places = (each.locations - self.origin) / self.scale
            events.append(torch.tensor(np.column_stack([waits, places]), dtype=torch.float32))
        return pad_sequence(events, batch_first=True)

    def log_prob(self, sequences):
        standardised = self.network.log_prob(self.standardise(sequences)).numpy()
        # The Jacobian: a density per raw unit is the standardised one divided by each scale.
        raw = standardised - np.log(self.gap) - self.log_area
        return [
            np.append(np.nan, row[: len(each.times) - 1])
            for row, each in zip(raw, sequences, strict=True)
        ]

    def forecast(self, contexts):
        """The rate (R, 1), centre (R, 2) and spread (R, 2) after each history, in raw units."""
        outputs = self.network(self.standardise(contexts.sequences))
        rate, centre, spread = (each.numpy()[contexts.row, contexts.last] for each in outputs)
        return rate / self.gap, self.origin + self.scale * centre, self.scale * spread

    def ground_intensity(self, contexts, tau):
        rate, _, _ = self.forecast(contexts)
        return rate * np.ones_like(tau)

    def cumulative_hazard(self, contexts, tau):
        return self.ground_intensity(contexts, tau) * tau

    def spatial_log_density(self, contexts, tau, points):
        _, centre, spread = self.forecast(contexts)
        z = (points - centre[:, None]) / spread[:, None]
        return (-(z**2) / 2 - np.log(spread[:, None] * np.sqrt(2 * np.pi))).sum(axis=-1)

    def sample_next(self, contexts, n, rng):
        rate, centre, spread = self.forecast(contexts)
        waits = rng.exponential(1 / rate, (len(contexts), n))
        return waits, rng.normal(centre[:, None], spread[:, None], (len(contexts), n, 2))


# Both classes have a `log_prob`, so the file says which one to check.
adapter = Adapter
