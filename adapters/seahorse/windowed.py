"""DeepSTPP and AutoSTPP, which see a window of recent events in min-max scaled units.

Both measure a wait from the shortest gap of their training data, so their compensators are not
zero at τ = 0. The formulas here follow the likelihood in that.
"""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch

from stppcheck.adapters.seahorse import shortcuts
from stppcheck.adapters.seahorse.formulas import Formulas, OwnIntensity
from stppcheck.adapters.seahorse.next_event import CERTAIN, NextEvent
from stppcheck.adapters.seahorse.run import INPUTS, SavedRun, Units, array
from stppcheck.adapters.separable import grids
from stppcheck.spec.contract import Box, Contexts, Floats, Ints


@dataclass(frozen=True)
class Window(NextEvent):
    """`events` (R, L, 3) holds x, y and the gap before each event, less the `shortest` gap."""

    run: SavedRun
    shortest: float
    events: Floats

    @classmethod
    @abstractmethod
    def of(cls, run: SavedRun, shortest: float, events: Floats) -> Self: ...


def _ages(events: Floats) -> Floats:
    times = np.cumsum(events[:, :, 2], axis=1)
    return times[:, -1:] - times


@dataclass(frozen=True)
class DeepEvent(Window):
    """λ(τ, s) = Σ_c weight_c · exp(−decay_c · (age_c + τ)) · N(s; centre_c, scale_c)."""

    log_weights: Floats
    decays: Floats
    ages: Floats
    centres: Floats
    scales: Floats

    @classmethod
    def of(cls, run: SavedRun, shortest: float, events: Floats) -> Self:
        decoder, encoder = run.model.event_model.hawkes_decoder, run.model.state_model.encoder
        window = events.shape[1]

        def encode(new: Ints) -> Floats:
            parts = torch.split(run.tensor(events[new]), INPUTS // window)
            latent = torch.cat([encoder(each)[0] for each in parts])
            weights, decays, variances, _ = decoder.decode(latent)
            columns = weights.log(), decoder._safe_decay(decays), variances.sqrt()
            return array(torch.dstack(columns))

        outputs = run.encoded(events, encode)
        log_weights, decays, scales = outputs[..., 0], outputs[..., 1], outputs[..., 2:]
        ages, centres = np.zeros(decays.shape), np.empty(scales.shape)
        ages[:, :window], centres[:, :window] = _ages(events), events[:, :, :2]
        if decoder.background is not None:
            centres[:, window:] = array(decoder.background)
        return cls(run, shortest, events, log_weights, decays, ages, centres, scales)

    def ground(self, tau: Floats) -> Floats:
        return np.asarray(np.exp(self._log_rates(tau)).sum(axis=-1))

    def compensator(self, tau: Floats) -> Floats:
        start = np.maximum(self.ages, 0)
        heights = np.exp(self.log_weights - self.decays * start)
        # Σ_c height_c (1 − exp(−decay_c (lag_c − start_c))) / decay_c, in one array (R, G, C).
        terms = self._lags(tau)
        terms -= start[:, None]
        terms *= -self.decays[:, None]
        return np.asarray(
            (np.expm1(terms, out=terms) @ (-heights / self.decays)[..., None])[..., 0]
        )

    def mixture(self, tau: Floats) -> tuple[Floats, Floats, Floats]:
        return self._log_rates(tau), self.centres[:, None], self.scales[:, None]

    def _lags(self, tau: Floats) -> Floats:
        lags = self.ages[:, None] + (tau - self.shortest)[:, :, None]
        return np.maximum(lags, 1e-6, out=lags)

    def _log_rates(self, tau: Floats) -> Floats:
        return self.log_weights[:, None] - self.decays[:, None] * self._lags(tau)


@dataclass(frozen=True)
class AutoEvent(Window):
    """λ(τ, s) = μ + Σ_jk c_k · X_k′(x − x_j) · Y_k′(y − y_j) · T_k′(age_j + τ) on the unit square.

    `masses` (R, L, K) are the integrals of c · X′ · Y′ over the square.
    """

    ages: Floats
    masses: Floats

    @classmethod
    def of(cls, run: SavedRun, shortest: float, events: Floats) -> Self:
        # Neighbouring windows share all their events but one.
        places, index = np.unique(events[..., 0] + 1j * events[..., 1], return_inverse=True)
        edges = np.array([[0.0], [1.0]])
        x, _ = _networks(run, "x_net", edges - places.real)
        y, _ = _networks(run, "y_net", edges - places.imag)
        masses = _factors(run) * (x[1] - x[0]) * (y[1] - y[0])
        return cls(run, shortest, events, _ages(events), masses[index])

    def ground(self, tau: Floats) -> Floats:
        _, slopes = self._in_time(tau)
        return np.asarray(self._background + np.einsum("rglk,rlk->rg", slopes, self.masses))

    def compensator(self, tau: Floats) -> Floats:
        start, _ = _networks(self.run, "t_net", self.ages[:, None])
        end, _ = self._in_time(tau)
        triggered: Floats = np.einsum("rglk,rlk->rg", end - start, self.masses)
        return self._background * (tau - self.shortest) + triggered

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        x, y = grids(points)
        _, x = _networks(self.run, "x_net", x[..., None] - self.events[:, None, None, :, 0])
        _, y = _networks(self.run, "y_net", y[..., None] - self.events[:, None, None, :, 1])
        x *= _factors(self.run) * self._in_time(tau[:, None])[1][:, None]
        sums = x.reshape(*x.shape[:3], -1) @ y.reshape(*y.shape[:3], -1).mT
        joint = self._background + sums.reshape(points.shape[:2])
        return np.asarray(np.log(joint / self.ground(tau[:, None])))

    @property
    def _background(self) -> float:
        return float(self.run.model.event_model.background.exp())

    def _in_time(self, tau: Floats) -> tuple[Floats, Floats]:
        return _networks(self.run, "t_net", self.ages[:, None] + (tau - self.shortest)[:, :, None])


def _products(run: SavedRun) -> list[Any]:
    kernel = run.model.event_model.kernel
    return [*kernel.M.nets, *kernel.L.nets]


def _factors(run: SavedRun) -> Floats:
    return np.array([-3.0 if each.t_net.neg else 3.0 for each in _products(run)])


def _networks(run: SavedRun, axis: str, inputs: Floats) -> tuple[Floats, Floats]:
    """Values and slopes (..., K) of every product's network for one axis."""
    given = run.tensor(inputs.ravel())
    outputs = [array(shortcuts.in_pieces(getattr(each, axis), given)) for each in _products(run)]
    values, slopes = np.stack(outputs, axis=-1).reshape(2, *inputs.shape, -1)
    return values, slopes


class Windowed(Formulas, OwnIntensity):
    event: type[Window]
    samplers = ("run_eval",)

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        states = self.model.state_model
        self.shortest = float(states.paper_dt_min)
        box = array(states.paper_loc_min), array(states.paper_loc_range)
        self.units = Units(0.0, float(states.paper_dt_range), *box)
        shortcuts.pad_at_once(self.model.event_model)

    def clock(self) -> tuple[float, float, float]:
        # The longest of a few thousand exponential gaps is about eight times their mean.
        return 0.0, self.shortest, self.shortest + self.units.duration / 8

    def region(self) -> Box:
        return self.units.box([0, 0], [1, 1])

    def next_event(self, contexts: Contexts) -> NextEvent:
        if contexts.last.min() + 1 < self.min_history:
            raise ValueError(f"this model needs a history of {self.min_history} events")
        # Each sequence is cut to its windows, and the event that their first gap starts from.
        first = np.array([len(each) for each in contexts.sequences])
        np.minimum.at(first, contexts.row, (contexts.last - self.min_history).clip(0))
        recent = [each[k:] for each, k in zip(contexts.sequences, first.tolist(), strict=True)]
        states, batch = self.model.state_model, self.run.batch(recent)
        gaps = np.diff(array(states._restore_raw_times(batch["times"])), prepend=0.0)
        places = self.units.native(array(states._restore_raw_locations(batch["locations"])))
        events = np.dstack([places, (gaps - self.shortest) / self.units.duration])
        last = contexts.last - first[contexts.row]
        index = contexts.row[:, None], last[:, None] + np.arange(1 - self.min_history, 1)
        return self.event.of(self.run, self.shortest / self.units.duration, events[index])


class Deep(Windowed):
    event = DeepEvent
    gaussian = True

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        self.min_history = self.model.event_model.seq_len
        self.breadth = self.min_history + self.model.event_model.num_points
        # Only the weights can tell whether the compensator levels off after some history.
        contexts = Contexts.before_targets(self.examples[:2], self.min_history)
        with np.errstate(all="ignore"):
            total = self.next_event(contexts).compensator(np.full((len(contexts), 1), 1e9))
        self.defective = bool((total < CERTAIN).any())


class Auto(Windowed):
    event = AutoEvent
    expensive = True
    spatial_sampler = "fine_grid"

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        self.min_history = self.model.event_model.lookback
        self.breadth = self.min_history * len(_products(run))
        self.domain = self.region()
        for each in _products(run):
            for network in (each.x_net, each.y_net, each.t_net):
                shortcuts.run_distinct_inputs_once(network)
