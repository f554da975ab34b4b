"""An EasyTPP model behind the contract: its own likelihood, intensity and thinning sampler."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from stppcheck.adapters.easytpp.intensity import gathered, queried
from stppcheck.adapters.easytpp.network import CELLS, Network
from stppcheck.adapters.libraries.typed import Typed
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints

Intensity = Callable[[Tensor], Tensor]  # waits (R, 1, G) to intensities by type (R, 1, G, K)
CLOSED_FORM = ("FullyNN", "IntensityFree")
MAY_DIE_OUT = ("RMTPP", "THP", "WSMTHP", "ODETPP", "S2P2", "FullyNN")


class EasyTPP(Typed):
    """Subclasses train or read a network, and then `adopt` it."""

    precision = "float32"
    # Thinning takes 500 proposals for each draw.
    slow_sampler = True

    def adopt(self, network: Network, typical: Sequence[EventSequence]) -> None:
        self.network = network
        self.sampler = f"thinning with num_sample {network.model.event_sampler.num_sample}"
        # What the library calls Monte Carlo is a fixed rule on even nodes.
        self.nll_kind = "exact" if network.name in CLOSED_FORM else "numerical_quadrature"
        # AttNHP's likelihood runs its whole transformer for each node of the integral.
        self.expensive = network.name == "AttNHP"
        self.defective = network.name in MAY_DIE_OUT and self._dies_out(typical)

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        network, scores = self.network, []
        size = network.cells(max(map(len, sequences)))
        for block in blocks(len(sequences), size, CELLS):
            batch = network.batch(sequences[block])
            batch["seq_non_pad_mask"] = batch["seq_non_pad_mask"].as_subclass(_Unsummed)
            terms = -network.loss(batch).as_subclass(Tensor).double().numpy() - network.log_scale
            for each, row in zip(sequences[block], terms, strict=True):
                scores.append(np.append(np.nan, row[: len(each) - 1]))
        return scores

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        intensities = np.empty(tau.shape)
        for rows, intensity, last in self._encoded(contexts, tau.shape[1] * self.network.width):
            intensities[rows] = intensity(self._as_scored(tau[rows], last)).sum(-1)[:, 0].numpy()
        return intensities / self.network.time_scale

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        intensities = np.empty(points.shape[:2])
        # Without marks a point has no column, and its type is 0.
        types = points.sum(-1).astype(np.int64)
        for rows, intensity, last in self._encoded(contexts, self.network.width):
            by_type = intensity(self._as_scored(tau[rows, None], last))[:, 0, 0].numpy()
            intensities[rows] = np.take_along_axis(by_type, types[rows], axis=1)
        return intensities / self.network.time_scale

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """Waits from the thinning sampler, up to `num_sample` of them for each row of a batch.

        The library draws no type, so it is drawn here from the intensities at the drawn wait.
        """
        network = self.network
        sampler = copy(network.model.event_sampler)
        sampler.num_sample = min(n, sampler.num_sample)
        repeats = -(-n // sampler.num_sample)
        row, last = contexts.row.repeat(repeats), contexts.last.repeat(repeats)
        waits, types = np.empty((2, len(row), sampler.num_sample))
        size = sampler.num_exp * max(sampler.num_sample, network.width)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**63)))
            for rows, intensity, last_event in self._encoded(
                Contexts(contexts.sequences, row, last), size
            ):
                drawn, _ = sampler.draw_next_time_one_step(
                    *last_event, None, partial(_as_intensity_fn, intensity)
                )
                by_type = intensity(drawn)[:, 0, :, : network.types].log().numpy()
                waits[rows] = drawn[:, 0].numpy()
                types[rows] = np.argmax(by_type + rng.gumbel(size=by_type.shape), axis=-1)
        waits, types = (each.reshape(len(contexts), -1)[:, :n] for each in (waits, types))
        return waits * network.time_scale, self.points(types)

    def _dies_out(self, typical: Sequence[EventSequence]) -> bool:
        """Whether the compensator levels off after one of these histories, short of 14."""
        contexts = Contexts.before_targets([each[:64] for each in typical[:16]])
        waits = self.network.time_scale * np.geomspace(1e-6, 1e9, 200)
        intensity = self.ground_intensity(contexts, np.tile(waits, (len(contexts), 1)))
        return bool((np.trapezoid(intensity, waits) < 14).any())

    def _as_scored(self, tau: Floats, last_event: list[Tensor]) -> Tensor:
        """Waits as the likelihood passes them to the intensity: for AttNHP, as absolute times."""
        waits = torch.tensor(tau[:, None] / self.network.time_scale, dtype=torch.float32)
        return waits + last_event[0][..., None] if self.network.name == "AttNHP" else waits

    def _encoded(
        self, contexts: Contexts, size: int
    ) -> Iterator[tuple[Ints, Intensity, list[Tensor]]]:
        """Blocks of contexts of `size` numbers each: their rows, intensity and last event."""
        network = self.network
        if network.name == "ANHN":
            raise NotImplementedError("ANHN's intensity reads an attribute that does not exist")
        ends = np.zeros(len(contexts.sequences), dtype=np.int64)
        np.maximum.at(ends, contexts.row, contexts.last + 1)
        used = np.flatnonzero(ends)
        for block in blocks(len(used), network.cells(ends.max(initial=0)), CELLS):
            batch = network.batch([contexts.sequences[k][: ends[k]] for k in used[block]])
            events = [batch[name] for name in ("time_seqs", "time_delta_seqs", "type_seqs")]
            rows = np.flatnonzero(np.isin(contexts.row, used[block]))
            sequence, last = np.searchsorted(used[block], contexts.row[rows]), contexts.last[rows]
            at = (queried if network.name == "AttNHP" else gathered)(network, events)
            for part in blocks(len(rows), size, CELLS):
                where = sequence[part], last[part]
                yield rows[part], partial(at, where), [each[where][:, None] for each in events]


class _Unsummed(Tensor):
    """Spreads from the mask to each event's term, and skips the sum that ends `loglike_loss`."""

    def sum(self, *axes: Any, **options: Any) -> Tensor:
        is_final = self.is_floating_point() and not (axes or options)
        return self if is_final else super().sum(*axes, **options)


def _as_intensity_fn(intensity: Intensity, *history_and_waits: Tensor, **_: Any) -> Tensor:
    return intensity(history_and_waits[-1])
