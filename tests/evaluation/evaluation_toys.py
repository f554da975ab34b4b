"""Small models with closed forms, written as a user would, and data from them."""

import numpy as np

from stppcheck.reference_impl.preset import Origin, Preset

UNIT = ((0.0, 1.0), (0.0, 1.0))


class Decay:
    """The hazard rate × exp(−decay × τ), with places uniform on a box."""

    def __init__(self, rate=2.0, decay=0.0, box=UNIT, min_history=1):
        self.rate, self.decay, self.domain, self.min_history = rate, decay, box, min_history
        self.defective = decay > 0
        self.area = np.prod(np.diff(box))

    def ground_intensity(self, contexts, tau):
        return self.rate * np.exp(-self.decay * tau)

    def cumulative_hazard(self, contexts, tau):
        return self.rate * (-np.expm1(-self.decay * tau) / self.decay if self.decay else tau)

    def spatial_log_density(self, contexts, tau, points):
        return np.full(points.shape[:2], -np.log(self.area))


class Drift:
    """Weibull waits, and a Gaussian step from the last place whose mean moves with the wait."""

    def __init__(self, scale=1.0, shape=2.0, spread=0.3, shift=0.0, memory=0):
        self.scale, self.shape, self.spread = scale, shape, spread
        self.shift, self.memory = shift, memory

    def _centres(self, contexts, tau):
        last = np.array([each.locations[max(len(each) - 1 - self.memory, 0)] for each in contexts])
        return 0.8 * last[:, None] + tau[..., None] * [0.3, -0.2] + self.shift

    def _log_density(self, offsets):
        squares = (offsets**2).sum(axis=-1) / self.spread**2
        return -squares / 2 - np.log(2 * np.pi * self.spread**2)

    def ground_intensity(self, contexts, tau):
        return self.shape / self.scale * (tau / self.scale) ** (self.shape - 1)

    def cumulative_hazard(self, contexts, tau):
        return (tau / self.scale) ** self.shape

    def spatial_log_density(self, contexts, tau, points):
        return self._log_density(points - self._centres(contexts, tau[:, None]))

    def intensity_grid(self, contexts, tau, points):
        density = np.exp(Drift.spatial_log_density(self, contexts, tau, points))
        return Drift.ground_intensity(self, contexts, tau[:, None]) * density

    def log_prob(self, sequences):
        return [np.append(np.nan, self._scores(each)) for each in sequences]

    def total_log_prob(self, sequences):
        return [self._scores(each).sum() for each in sequences]

    def _scores(self, sequence):
        waits = np.diff(sequence.times)
        if not len(waits):
            return waits
        histories = [sequence[: k + 1] for k in range(len(waits))]
        offsets = sequence.locations[1:] - self._centres(histories, waits[:, None])[:, 0]
        rate = Drift.ground_intensity(self, None, waits)
        return np.log(rate) - (waits / self.scale) ** self.shape + self._log_density(offsets)

    def sample_next(self, contexts, n, rng):
        waits = self.scale * rng.weibull(self.shape, (len(contexts), n))
        return waits, rng.normal(self._centres(contexts, waits), self.spread)

    def sample_space(self, contexts, tau, n, rng):
        offsets = rng.normal(0, self.spread, (len(contexts), n, 2))
        return self._centres(contexts, tau[:, None]) + offsets, self._log_density(offsets)


def only(model, *methods, **attributes):
    """An adapter with just these methods of the model."""
    members = {name: staticmethod(getattr(model, name)) for name in methods}
    return type("Partial", (), members | attributes)()


def unprobed(adapter):
    """A preset that already has its identity, so that only the scores call it."""
    return Preset(adapter, origin=Origin(type(adapter).__name__, model_sha256="0"))


def drift_data(lengths=(70, 45, 90), seed=0):
    """Drawn from `Drift()`, without the kit."""
    rng, sequences = np.random.default_rng(seed), []
    for length in lengths:
        waits, places = rng.weibull(2.0, length), [np.array([1.3, -0.9])]
        for wait in waits[1:]:
            places.append(rng.normal(0.8 * places[-1] + wait * np.array([0.3, -0.2]), 0.3))
        sequences.append({"times": np.cumsum(waits), "locations": np.array(places)})
    return sequences


def with_waits(waits, place=(0.5, 0.5)):
    times = np.append(0.0, np.cumsum(waits))
    return [{"times": times, "locations": np.tile(place, (len(times), 1))}]


class Marked:
    """Unit rate, no place, and independent marks: a type, or a magnitude that is exponential."""

    dimensions = 0

    def __init__(self, chances=None, low=None, scale=1.0):
        self.chances, self.low, self.scale = chances, low, scale
        self.marks = {"type": len(chances)} if chances else {}
        self.marks |= {} if low is None else {"magnitude": (low, np.inf)}

    def ground_intensity(self, contexts, tau):
        return np.ones(tau.shape)

    def cumulative_hazard(self, contexts, tau):
        return tau

    def mark_log_density(self, contexts, tau, points):
        found = np.log(self.chances)[points[..., 0].astype(int)] if self.chances else 0.0
        if self.low is not None:
            found = found + (self.low - points[..., -1]) / self.scale - np.log(self.scale)
        return found

    def intensity_grid(self, contexts, tau, points):
        return np.exp(Marked.mark_log_density(self, contexts, tau, points))

    def log_prob(self, sequences):
        points = [np.column_stack(list(each.marks.values())) for each in sequences]
        return [
            Marked.mark_log_density(self, None, None, own) - np.diff(each.times, prepend=0)
            for own, each in zip(points, sequences, strict=True)
        ]


class Excited:
    """λ(t) = rate + Σ_j jump × exp(−(t − t_j)), by the textbook's likelihood of a window."""

    dimensions = 0

    def __init__(self, rate=0.5, jump=0.5):
        self.rate, self.jump = rate, jump

    def log_intensities(self, times):
        lags = times[:, None] - times
        return np.log(self.rate + self.jump * (np.exp(-np.abs(lags)) * (lags > 0)).sum(axis=1))

    def compensator(self, times, start, end):
        return self.rate * (end - start) - self.jump * np.expm1(times - end).sum()

    def window_log_prob(self, sequences):
        return [
            self.log_intensities(each.times).sum() - self.compensator(each.times, *each.window)
            for each in sequences
        ]


def excited_data(count, length, seed=0):
    """Windows from 0 to `length` of `Excited()`, drawn as clusters."""
    rng, windows = np.random.default_rng(seed), []
    for _ in range(count):
        times, parents = [], rng.uniform(0, length, rng.poisson(0.5 * length))
        while len(parents):
            times += list(parents)
            parents = np.repeat(parents, rng.poisson(0.5, len(parents)))
            parents = parents + rng.exponential(size=len(parents))
            parents = parents[parents < length]
        windows.append({"times": sorted(times), "t0": 0.0, "t1": float(length)})
    return windows
