"""Neural STPP: a hidden state that follows an ODE between events and jumps at each of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.random import Generator

from stppcheck.adapters.seahorse.conditional import REMEMBERED, Conditional
from stppcheck.adapters.seahorse.law import Law, Timing, choose
from stppcheck.adapters.seahorse.marching import first_passage, states_at
from stppcheck.adapters.seahorse.run import INPUTS, Run, Units, array, seeded
from stppcheck.adapters.seahorse.shortcuts import inspect_layers_once
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints


@dataclass(frozen=True)
class Dynamics(Timing):
    """`hidden` (R, H) is the state just after the last event, which came at `now` (R,)."""

    run: Run
    now: Floats
    hidden: Floats

    def derivative(self, tau: Floats, state: Floats) -> Floats:
        """Of (Λ, hidden state)."""
        time, hidden = self.run.tensor(self.now + tau), self.run.tensor(state[:, 1:])
        rate, drift = self._core.ode_solver.func(time, (None, hidden))
        return array(torch.cat([rate[:, None], drift], dim=1))

    def hidden_at(self, tau: Floats) -> Floats:
        return states_at(self, self._initial, tau, slice(1, None))

    def rate(self, tau: Floats) -> Floats:
        return array(self._core.get_intensity(self.run.tensor(self.hidden_at(tau))))[:, :, 0]

    def hazard(self, tau: Floats) -> Floats:
        return states_at(self, self._initial, tau, slice(1))[:, :, 0]

    def waits(self, levels: Floats) -> Floats:
        return first_passage(self, self._initial, levels)

    def jump(self, waits: Floats, places: Floats) -> tuple[Floats, Floats]:
        """The hidden state just before and just after one more event."""
        before = self.hidden_at(waits[:, None])[:, 0]
        time, state, place = map(self.run.tensor, (self.now + waits, before, places))
        dynamics = self._core.hidden_state_dynamics
        return before, array(dynamics.update_state(time, state, place if self._core.cond else None))

    @property
    def _core(self) -> Any:
        return self.run.model.state_model.temporal_core

    @property
    def _decoder(self) -> Any:
        return self.run.model.event_model.spatial_decoder

    @property
    def _initial(self) -> Floats:
        return np.column_stack([np.zeros(len(self.now)), self.hidden])


@dataclass(frozen=True)
class Placeless(Dynamics, Law):
    def log_density(self, tau: Floats, points: Floats) -> Floats:
        raise NotImplementedError

    def places(self, tau: Floats, n: int, rng: Generator) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True)
class NjsdeLaw(Dynamics, Law):
    """Given the hidden state at the wait, each coordinate is a mixture of Gaussians."""

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        logits, means, log_scales = self._mixtures(tau[:, None])
        scores = (torch.from_numpy(points)[..., None] - means) / log_scales.exp()
        terms = logits.log_softmax(-1) - log_scales - scores**2 / 2
        return array(terms.logsumexp(-1).sum(-1)) - float(np.log(2 * np.pi))

    def places(self, tau: Floats, n: int, rng: Generator) -> Floats:
        logits, means, log_scales = self._mixtures(tau)
        chosen = torch.from_numpy(choose(logits.softmax(-1).numpy(), n, rng))
        noise = torch.from_numpy(rng.standard_normal(chosen.shape))
        return array(means.gather(-1, chosen) + log_scales.gather(-1, chosen).exp() * noise).mT

    def then(self, waits: Floats, places: Floats) -> Self:
        return replace(self, now=self.now + waits, hidden=self.jump(waits, places)[1])

    def _mixtures(self, tau: Floats) -> tuple[torch.Tensor, ...]:
        """Logits, means and log scales, each (R, G, 2, components)."""
        columns = slice(-self._decoder.aux_hidden_dim, None)
        hidden = self.run.tensor(states_at(self, self._initial, tau, columns))
        parts = torch.split(hidden.flatten(0, 1), INPUTS)
        outputs = torch.cat([self._decoder.gmm_params(each) for each in parts])
        return tuple(outputs.cpu().double().view(*tau.shape, 2, 3, -1).unbind(-2))


@dataclass(frozen=True)
class FlowLaw(Dynamics, Law):
    """Places come from Seahorse's own inverse flows, which go through the whole history.

    `events` (R, T, 3 + H) holds each event's time, place and the hidden state just before it.
    A row's last event is repeated to its end.
    """

    events: Floats
    last: Ints

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        flows, history = self._seahorse()
        with seeded(self.run.device):
            density: Floats = flows.spatial_logpdf(
                history, np.arange(len(tau)), self.last, self.now + tau, points
            )
        return density

    def places(self, tau: Floats, n: int, rng: Generator) -> Floats:
        return np.reshape(self._invert(tau, n, rng)[0], (*tau.shape, n, 2))

    def tracked_places(self, tau: Floats, n: int, rng: Generator) -> tuple[Floats, Floats]:
        places, density = self._invert(tau[:, None], n, rng)
        return places.reshape(-1, n, 2), density.reshape(-1, n)

    def _invert(self, tau: Floats, n: int, rng: Generator) -> Any:
        flows, history = self._seahorse()
        rows, times = np.indices(tau.shape)[0].repeat(n), (self.now[:, None] + tau).repeat(n)
        with seeded(self.run.device):
            return flows.sample_space(history, rows, self.last[rows], times, rng)

    def _seahorse(self) -> tuple[Any, Any]:
        """Its evaluator of flows, set to work in the model's units, and our history in its form."""
        from seahorse.evaluation.v1.families.base import Prepared
        from seahorse.evaluation.v1.families.neural import NeuralAdapter

        flows = NeuralAdapter(self.run, self.run.device)
        flows.loc_mean, flows.loc_std, flows.log_jac_s = 0.0, 1.0, 0.0
        events = self.run.tensor(self.events[:, : self.last.max() + 1])
        cache = {"t_raw": events[..., 0], "s_norm": events[..., 1:3], "h_pre": events[..., 3:]}
        cache["h_post"] = self.run.tensor(self.hidden)[:, None].expand_as(cache["h_pre"])
        return flows, Prepared(array(cache["t_raw"]), array(cache["s_norm"]), cache)


@dataclass(slots=True)
class _Encoded:
    """The hidden states around an event, and the events that have been seen to follow it."""

    time: float
    before: Floats
    after: Floats
    following: dict[tuple[float, ...], _Encoded] = field(default_factory=dict)


class Neural(Conditional):
    nll_kind = "exact_ode"
    expensive = True
    own_intensity = False
    breadth = 32

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        states = self.model.state_model
        if states._input_transform_spec:
            self.units = Units.standardised(states._input_transform_spec)
        self.units = replace(self.units, epoch=0.0, duration=1.0)
        inspect_layers_once(self.model)
        self._forget()
        self.defective = self.dies_out()

    def clock(self) -> tuple[float, float, float]:
        core = self.model.state_model.temporal_core
        return 0.0, 0.0, 1 / float(core.get_intensity(core._init_state))

    def encode(self, sequences: Sequence[EventSequence]) -> list[list[_Encoded]]:
        """Each event's states. Only events with a history not seen before cost any work."""
        if min(each.times[0] for each in sequences) <= 0:
            raise ValueError("this model's clock starts at 0, and its events must come later")
        if self._remembered > REMEMBERED:
            self._forget()
        events = [
            list(zip(x.times, *self.units.native(x.locations).T, strict=True)) for x in sequences
        ]
        paths = [[self._start] for _ in sequences]
        pending = list(zip(paths, events, strict=True))
        while pending := [(path, each) for path, each in pending if _follow(path, each)]:
            latest, coming = [path[-1] for path, _ in pending], [x[len(p) - 1] for p, x in pending]
            now, new = np.array([each.time for each in latest]), np.array(coming)
            dynamics = Dynamics(self.run, now, np.array([each.after for each in latest]))
            states = dynamics.jump(new[:, 0] - now, new[:, 1:])
            for parent, event, before, after in zip(latest, coming, *states, strict=True):
                parent.following[event] = _Encoded(event[0], before, after)
            self._remembered += len(pending)
        return [path[1:] for path in paths]

    def _forget(self) -> None:
        initial = array(self.model.state_model.temporal_core._init_state)
        self._start, self._remembered = _Encoded(0.0, initial, initial), 0


class NeuralClock(Neural):
    """With a spatial decoder that only scores whole sequences."""

    def law(self, contexts: Contexts) -> Law:
        return Placeless(self.run, *_latest(self.encode(contexts.sequences), contexts))


class Njsde(Neural):
    def law(self, contexts: Contexts) -> Law:
        return NjsdeLaw(self.run, *_latest(self.encode(contexts.sequences), contexts))


class NeuralFlow(Neural):
    spatial_sampler = "exact_inverse_flow"
    breadth = 128
    flow = FlowLaw

    def rollout(
        self, contexts: Contexts, n: int, horizon: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        raise NotImplementedError("each draw goes through the whole history, so nothing is carried")

    def law(self, contexts: Contexts) -> Law:
        paths = self.encode(contexts.sequences)
        events = np.concatenate(
            [
                np.column_stack([x.times, self.units.native(x.locations), [e.before for e in path]])
                for x, path in zip(contexts.sequences, paths, strict=True)
            ]
        )
        starts = np.cumsum([0, *map(len, paths)])[contexts.row, None]
        index = starts + np.minimum(np.arange(contexts.last.max() + 1), contexts.last[:, None])
        return self.flow(self.run, *_latest(paths, contexts), events[index], contexts.last)


def _follow(path: list[_Encoded], events: list[tuple[float, ...]]) -> bool:
    """Extends the path through the events that are known; says whether any are left."""
    while len(path) <= len(events) and (known := path[-1].following.get(events[len(path) - 1])):
        path.append(known)
    return len(path) <= len(events)


def _latest(paths: list[list[_Encoded]], contexts: Contexts) -> tuple[Floats, Floats]:
    events = [paths[row][last] for row, last in zip(contexts.row, contexts.last, strict=True)]
    return np.array([each.time for each in events]), np.array([each.after for each in events])
