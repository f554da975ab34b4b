"""The temporal halves of Seahorse's factorised models. Times start at a sequence's first event."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch.nn.functional import softplus

from stppcheck.adapters.seahorse.law import Timing, append
from stppcheck.adapters.seahorse.run import Run, array
from stppcheck.adapters.seahorse.trained import batches
from stppcheck.spec.contract import Contexts, Floats, Ints


def positive(parameter: torch.Tensor) -> float:
    return float(softplus(parameter))


def decayed(decay: Any, tau: Floats) -> Floats:
    """The integral of exp(−decay · u) from 0 to tau."""
    return np.asarray(-np.expm1(-decay * tau) / decay)


@dataclass(frozen=True)
class Exponential(Timing):
    """λ(τ) = base + height · exp(−decay · τ), with height and decay (R, 1)."""

    base: float
    height: Floats
    decay: Floats

    def rate(self, tau: Floats) -> Floats:
        return self.base + self.height * np.exp(-self.decay * tau)

    def hazard(self, tau: Floats) -> Floats:
        return self.base * tau + self.height * decayed(self.decay, tau)

    def waits(self, levels: Floats) -> Floats:
        if self.base:
            return super().waits(levels)
        share = np.minimum(levels * self.decay / self.height, 1)
        return np.asarray(-np.log1p(-share) / self.decay)


@dataclass(frozen=True)
class Hawkes(Exponential):
    """Each event adds `jump` to the height. Without a jump, this is the Poisson process."""

    jump: float

    @classmethod
    def of(cls, base: float, jump: float, decay: float, ages: Floats) -> Self:
        height = jump * np.exp(-decay * ages).sum(axis=1, keepdims=True)
        return cls(base, height, np.full_like(height, decay), jump)

    def then(self, waits: Floats, places: Floats) -> Self:
        return replace(self, height=self.height * np.exp(-self.decay * waits[:, None]) + self.jump)


@dataclass(frozen=True)
class SelfCorrecting(Timing):
    """λ(τ) = exp(level + growth · τ), and each event lowers the level (R, 1) by `drop`."""

    level: Floats
    growth: float
    drop: float

    def rate(self, tau: Floats) -> Floats:
        return np.exp(self.level + self.growth * tau)

    def hazard(self, tau: Floats) -> Floats:
        return self.rate(tau) * decayed(self.growth, tau)

    def waits(self, levels: Floats) -> Floats:
        return np.logaddexp(0, np.log(self.growth * levels) - self.level) / self.growth

    def then(self, waits: Floats, places: Floats) -> Self:
        return replace(self, level=self.level + self.growth * waits[:, None] - self.drop)


@dataclass(frozen=True)
class Rmtpp(Exponential):
    run: Run
    hidden: Floats

    @classmethod
    def of(cls, run: Run, hidden: torch.Tensor) -> Self:
        height, decay = array(softplus(run.model.event_model.temporal_model.mlp(hidden))).T
        return cls(0.0, height[:, None], np.maximum(decay, 1e-6)[:, None], run, array(hidden))

    def then(self, waits: Floats, places: Floats) -> Self:
        gru = self.run.model.event_model.temporal_model.gru
        _, hidden = gru(self.run.tensor(waits[:, None, None]), self.run.tensor(self.hidden[None]))
        return self.of(self.run, hidden[0])


@dataclass(frozen=True)
class Thp(Timing):
    """λ(τ) = softplus(level + slope · τ). Attention needs the whole history again at each event."""

    run: Run
    level: Floats
    times: Floats
    last: Ints

    @property
    def process(self) -> Any:
        return self.run.model.event_model.temporal_model

    def rate(self, tau: Floats) -> Floats:
        return np.logaddexp(0, self.level + float(self.process.beta) * tau)

    def hazard(self, tau: Floats) -> Floats:
        nodes = self.process.MC_SAMPLES
        rates = [self.rate(tau * (k + 0.5) / nodes) for k in range(nodes)]
        return np.asarray(tau * np.mean(rates, axis=0))

    def then(self, waits: Floats, places: Floats) -> Self:
        rows, last = np.arange(len(waits)), self.last + 1
        times = append(self.times, waits)[:, : last.max() + 1]
        times[rows, last] = times[rows, self.last] + waits
        level = array(self.process.f(encode(self.run, times, rows, last)))
        return replace(self, level=level, times=times, last=last)


def encode(run: Run, times: Floats, row: Ints, last: Ints) -> torch.Tensor:
    """A neural process's hidden state after event `last` of each `row` of the times (B, T)."""
    process = run.model.event_model.temporal_model
    lengths = np.zeros(len(times), dtype=np.int64)
    np.maximum.at(lengths, row, last + 1)
    hidden = torch.empty(len(row), process.hidden_size, device=run.device)
    for batch in batches(lengths):
        padded = run.tensor(times[batch, : lengths[batch[0]]])
        states, _ = process._encode(padded, torch.tensor(lengths[batch], device=run.device))
        place = np.full(len(times), -1)
        place[batch] = np.arange(len(batch))
        here = np.flatnonzero(place[row] >= 0)
        hidden[here] = states[place[row[here]], last[here] + 1]
    return hidden


def ages_of(times: Floats, contexts: Contexts) -> Floats:
    """(R, T): how long before a context's last event each event came, and +inf for padding."""
    ages = times[contexts.row, contexts.last][:, None] - times[contexts.row]
    return np.where(np.arange(times.shape[1]) <= contexts.last[:, None], ages, np.inf)
