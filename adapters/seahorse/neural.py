"""Neural STPP: a hidden state that follows an ODE between events and jumps at each of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from stppcheck.adapters.seahorse.formulas import REMEMBERED, Formulas
from stppcheck.adapters.seahorse.next_event import CERTAIN, NextEvent
from stppcheck.adapters.seahorse.ode import levels_off, states_at
from stppcheck.adapters.seahorse.run import INPUTS, SavedRun, Units, array
from stppcheck.adapters.seahorse.shortcuts import inspect_layers_once
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints


@dataclass(frozen=True)
class Dynamics(NextEvent):
    """`hidden` (R, H) is the state just after the last event, which came at `now` (R,)."""

    run: SavedRun
    now: Floats
    hidden: Floats

    def derivative(self, tau: Floats, state: Floats) -> Floats:
        """Of (Λ, hidden state)."""
        time, hidden = self.run.tensor(self.now + tau), self.run.tensor(state[:, 1:])
        ground, drift = self._core.ode_solver.func(time, (None, hidden))
        return array(torch.cat([ground[:, None], drift], dim=1))

    def hidden_at(self, tau: Floats) -> Floats:
        return states_at(self, self.initial, tau, slice(1, None))

    def ground(self, tau: Floats) -> Floats:
        return array(self._core.get_intensity(self.run.tensor(self.hidden_at(tau))))[:, :, 0]

    def compensator(self, tau: Floats) -> Floats:
        return states_at(self, self.initial, tau, slice(1))[:, :, 0]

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
    def initial(self) -> Floats:
        return np.column_stack([np.zeros(len(self.now)), self.hidden])


@dataclass(frozen=True)
class NjsdeEvent(Dynamics):
    """Given the hidden state at the wait, each coordinate is a mixture of Gaussians."""

    def mixture(self, tau: Floats) -> tuple[Floats, Floats, Floats]:
        """Each of x's Gaussians with each of y's."""
        columns = slice(-self._decoder.aux_hidden_dim, None)
        hidden = self.run.tensor(states_at(self, self.initial, tau, columns))
        parts = torch.split(hidden.flatten(0, 1), INPUTS)
        outputs = array(torch.cat([self._decoder.gmm_params(each) for each in parts]))
        logits, means, log_scales = np.moveaxis(outputs.reshape(*tau.shape, 2, 3, -1), -2, 0)
        pairs = np.s_[..., [0, 1], np.argwhere(np.ones(logits.shape[-1:] * 2))]
        return logits[pairs].sum(axis=-1), means[pairs], np.exp(log_scales)[pairs]


@dataclass(frozen=True)
class FlowEvent(Dynamics):
    """The density is that of `run_eval`, whose flows go through the whole history."""

    sequences: Any
    row: Ints
    last: Ints

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        from seahorse.evaluation.v1.families import neural, neural_flows
        from torchdiffeq import odeint

        def solve(*problem: Any, options: dict[str, Any], **settings: Any) -> Any:
            """One step between two events mostly meets the tolerance, in half the evaluations."""
            return odeint(*problem, options=options | {"first_step": 1.0}, **settings)

        # It is set to work in the model's units.
        flows = neural.NeuralAdapter(self.run, self.run.device)
        flows.loc_mean, flows.loc_std, flows.log_jac_s = 0.0, 1.0, 0.0
        query = self.row, self.last, self.now + tau, points
        with patch.object(neural_flows, "_odeint", lambda: solve):
            return np.asarray(flows.spatial_logpdf(self.sequences, *query))


@dataclass(frozen=True)
class RadialEvent(FlowEvent):
    """Each past event, the first one first, moves the place by radial flows towards N(0, I)."""

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        row, last = (each.repeat(points.shape[1]) for each in (self.row, self.last))
        hidden = self.run.tensor(self.hidden_at(tau[:, None])[:, 0].repeat(points.shape[1], 0))
        places, log_det = self.run.tensor(points.reshape(-1, 2)), np.zeros(len(row))
        for j in range(last.max() + 1):
            past, known = np.flatnonzero(last >= j), self.sequences.cache
            event = known["t_raw"][row[past], j, None], known["s_norm"][row[past], j]
            places[past], change = self._decoder.jump_flow(places[past], *event, hidden[past])
            log_det[past] += array(change)
        log_base = -(array(places) ** 2).sum(axis=1) / 2 - np.log(2 * np.pi)
        return np.reshape(log_base + log_det, points.shape[:2])


@dataclass(slots=True)
class _Encoded:
    """The hidden states around an event, and the events that have been seen to follow it."""

    time: float
    before: Floats
    after: Floats
    following: dict[tuple[float, ...], _Encoded] = field(default_factory=dict)


class Neural(Formulas):
    """With a spatial decoder that only scores whole sequences, unless a subclass knows more."""

    nll_kind = "exact_ode"
    expensive = True
    spatial_sampler = "none"
    breadth = 32
    event = Dynamics
    # Its loss is the sum of the very terms that `log_prob` gives, and so is no second route.
    total_log_prob: Any = None

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        states = self.model.state_model
        if states._input_transform_spec:
            self.units = Units.standardised(states._input_transform_spec)
        self.units = replace(self.units, epoch=0.0, duration=1.0)
        inspect_layers_once(self.model)
        self._forget()
        # Only the weights can tell whether the compensator levels off after some history.
        dynamics = Neural.next_event(self, Contexts.before_targets(self.examples[:2]))
        self.defective = levels_off(dynamics, dynamics.initial, CERTAIN)

    def clock(self) -> tuple[float, float, float]:
        core = self.model.state_model.temporal_core
        return 0.0, 0.0, 1 / float(core.get_intensity(core._init_state))

    def next_event(self, contexts: Contexts) -> Dynamics:
        return self.event(self.run, *_latest(self.encode(contexts.sequences), contexts))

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

    def prepared(self, sequences: Sequence[EventSequence]) -> Any:
        """As `run_eval` holds encoded sequences. Its own encoding takes a second each time."""
        from seahorse.evaluation.v1.families.base import Prepared

        index = np.arange(max(map(len, sequences)))
        padded = [each[index.clip(max=len(each) - 1)] for each in sequences]
        paths = [path + path[-1:] * (len(index) - len(path)) for path in self.encode(sequences)]
        times, places = np.array([x.times for x in padded]), np.array([x.locations for x in padded])
        cache = {"t_raw": times, "s_norm": self.units.native(places)}
        for key, state in {"h_pre": "before", "h_post": "after"}.items():
            cache[key] = np.array([[getattr(each, state) for each in path] for path in paths])
        return Prepared(times, places, {key: self.run.tensor(each) for key, each in cache.items()})

    def _forget(self) -> None:
        initial = array(self.model.state_model.temporal_core._init_state)
        self._start, self._remembered = _Encoded(0.0, initial, initial), 0


class Njsde(Neural):
    event = NjsdeEvent
    spatial_sampler = "exact_gmm"
    gaussian = True
    samplers = ("run_eval",)


class NeuralFlow(Neural):
    spatial_sampler = "exact_inverse_flow"
    breadth = 128
    flow = FlowEvent
    samplers = ("run_eval",)

    def next_event(self, contexts: Contexts) -> Dynamics:
        latest = _latest(self.encode(contexts.sequences), contexts)
        sequences = self.prepared(contexts.sequences)
        return self.flow(self.run, *latest, sequences, contexts.row, contexts.last)


class RadialFlow(NeuralFlow):
    flow = RadialEvent
    spatial_sampler = "none"


def _follow(path: list[_Encoded], events: list[tuple[float, ...]]) -> bool:
    """Extends the path through the events that are known; says whether any are left."""
    while len(path) <= len(events) and (known := path[-1].following.get(events[len(path) - 1])):
        path.append(known)
    return len(path) <= len(events)


def _latest(paths: list[list[_Encoded]], contexts: Contexts) -> tuple[Floats, Floats]:
    events = [paths[row][last] for row, last in zip(contexts.row, contexts.last, strict=True)]
    return np.array([each.time for each in events]), np.array([each.after for each in events])
