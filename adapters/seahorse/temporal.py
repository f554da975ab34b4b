"""The temporal halves of Seahorse's factorised models. Times start at a sequence's first event."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import softplus

from stppcheck.adapters.seahorse.next_event import NextWait
from stppcheck.adapters.seahorse.run import SavedRun, array, longest_first
from stppcheck.spec.contract import Contexts, Floats, Ints


def positive(parameter: torch.Tensor) -> float:
    return float(softplus(parameter))


def decayed(decay: Any, tau: Floats) -> Floats:
    """The integral of exp(−decay · u) from 0 to tau."""
    return np.asarray(-np.expm1(-decay * tau) / decay)


@dataclass(frozen=True)
class Exponential(NextWait):
    """λ(τ) = base + exp(level − decay · τ). The level, and perhaps the decay, are (R, 1)."""

    base: float
    level: Floats
    decay: Any

    def ground(self, tau: Floats) -> Floats:
        return np.asarray(self.base + np.exp(self.level - self.decay * tau))

    def compensator(self, tau: Floats) -> Floats:
        # Taken from the higher end, so that a rising intensity does not overflow on the way.
        highest = self.level + np.maximum(-self.decay * tau, 0)
        return np.asarray(self.base * tau + np.exp(highest) * decayed(abs(self.decay), tau))


def hawkes(base: float, jump: float, decay: float, ages: Floats) -> Exponential:
    """λ(τ) = base + Σ_j jump · exp(−decay · (age_j + τ))."""
    height = jump * np.exp(-decay * ages).sum(axis=1, keepdims=True)
    return Exponential(base, np.log(height), decay)


@dataclass(frozen=True)
class Softplus(NextWait):
    """λ(τ) = softplus(level + slope · τ), integrated by the midpoint rule."""

    level: Floats
    slope: float
    nodes: int

    def ground(self, tau: Floats) -> Floats:
        return np.logaddexp(0, self.level + self.slope * tau)

    def compensator(self, tau: Floats) -> Floats:
        total = sum(self.ground(tau * (k + 0.5) / self.nodes) for k in range(self.nodes))
        return np.asarray(tau * total / self.nodes)


def next_wait(run: SavedRun, times: Floats, contexts: Contexts) -> NextWait:
    """By the run's temporal process, from the times (B, T) of the contexts' sequences."""
    process, row, last = run.model.event_model.temporal_model, contexts.row, contexts.last
    match type(process).__name__:
        case "HomogeneousPoissonProcess":
            return Exponential(positive(process.log_lambda), np.full((len(row), 1), -np.inf), 1.0)
        case "HawkesProcess":
            base, jump, decay = map(positive, (process.log_mu, process.log_alpha, process.log_beta))
            return hawkes(base, jump, decay, ages_of(times, contexts))
        case "SelfCorrectingProcess":
            growth, drop = positive(process.log_mu), positive(process.log_beta)
            level = growth * times[row, last] - drop * (last + 1)
            return Exponential(0.0, level[:, None], -growth)
        case "RMTPPTemporalProcess":
            outputs = array(softplus(process.mlp(_hidden(run, times, contexts))))
            return Exponential(0.0, np.log(outputs[:, :1]), np.maximum(outputs[:, 1:], 1e-6))
    level = array(process.f(_hidden(run, times, contexts)))
    return Softplus(level, float(process.beta), process.MC_SAMPLES)


def ages_of(times: Floats, contexts: Contexts) -> Floats:
    """(R, T): how long before a context's last event each event came, and +inf for padding."""
    ages = times[contexts.row, contexts.last][:, None] - times[contexts.row]
    return np.where(np.arange(times.shape[1]) <= contexts.last[:, None], ages, np.inf)


def _hidden(run: SavedRun, times: Floats, contexts: Contexts) -> torch.Tensor:
    """A neural process's state after each context."""
    process = run.model.event_model.temporal_model
    ends = zip(contexts.row.tolist(), contexts.last.tolist(), strict=True)
    histories = [times[row, : last + 1] for row, last in ends]

    def encode(new: Ints) -> Floats:
        before = [run.recalled(histories[k][:-1]) for k in new] if hasattr(process, "gru") else []
        if before and all(each is not None for each in before):
            # As in a rollout: the network takes one step from a state that is known.
            gaps = run.tensor([histories[k][-1] - histories[k][-2] for k in new])
            return array(process.gru(gaps[:, None, None], run.tensor([before]))[1][0])
        used, row = np.unique(contexts.row[new], return_inverse=True)
        last, lengths = contexts.last[new], np.zeros(len(used), dtype=np.int64)
        np.maximum.at(lengths, row, last + 1)
        hidden = torch.empty(len(new), process.hidden_size, device=run.device)
        for batch in longest_first(lengths, attention=not hasattr(process, "gru")):
            padded = run.tensor(times[used[batch], : lengths[batch[0]]])
            states, _ = process._encode(padded, torch.tensor(lengths[batch], device=run.device))
            position = np.full(len(used), -1)
            position[batch] = np.arange(len(batch))
            here = np.flatnonzero(position[row] >= 0)
            hidden[here] = states[position[row[here]], last[here] + 1]
        return array(hidden)

    return run.tensor(run.encoded(histories, encode))
