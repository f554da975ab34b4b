"""What every trained Seahorse model offers, and the likelihood of a preset that we do not know."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partialmethod
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.adapters.seahorse.run import (
    SavedRun,
    Units,
    array,
    longest_first,
    quietly,
    record,
)
from stppcheck.adapters.seahorse.samplers import SAMPLERS
from stppcheck.reference_impl.data import unit_examples
from stppcheck.spec.contract import Box, EventSequence, Floats, Ints, NllKind, Precision
from stppcheck.spec.errors import InputError
from stppcheck.spec.space import Space

# Uniform values lie within this many standard deviations of their mean.
SPREAD = 3**0.5
_OF_ONE_RUN = {
    "data": {"seed", "num_workers", "splits_dir", "train_path", "val_path", "test_path"},
    "training": {"seed", "device", "devices", "resume_from_checkpoint", "test_nll_space"},
    "logging": True,
}


class Trained:
    """`units` are the coordinates in which the model's intensities and likelihoods come out."""

    nll_kind: NllKind = "exact"
    precision: Precision = "float32"
    min_history = 1
    domain: Box | None = None
    defective = False
    expensive = False
    marks: Mapping[str, Any] = {}
    slow_sampler = True
    # Those that are tried, in this order, unless one is named.
    samplers: tuple[str, ...] = ()

    def __init__(self, run: SavedRun) -> None:
        self.run = run
        self.model = run.model
        self.model_files = run.files
        self.name = run.config.model.preset
        self.units: Units = run.units

    @cached_property
    def examples(self) -> list[EventSequence]:
        """Uniform events at the scales of the training data, as far as the run records them."""
        start, shortest, mean = self.clock()
        space = Space.declared(domain=self.domain or self.region(), marks=self.marks)
        return [
            each.with_events(
                start + np.cumsum(shortest + (mean - shortest) * np.diff(each.times, prepend=0)),
                each.locations,
            )
            for each in space.unpack(unit_examples(space))
        ]

    @cached_property
    def recipe(self) -> str:
        """The run's settings, without those in which its seeds differ."""
        settings = self.run.config.model_dump(mode="json", exclude=_OF_ONE_RUN)
        return json.dumps(settings, sort_keys=True)

    def clock(self) -> tuple[float, float, float]:
        """When a typical sequence starts, and its shortest and its mean gap."""
        if self.units.duration == 1:
            return 0.0, 0.0, 1.0
        reach = SPREAD * self.units.duration
        return max(self.units.epoch - reach, 0.0), 0.0, 2 * reach / 100

    def region(self) -> Box:
        return self.units.box([-SPREAD] * 2, [SPREAD] * 2)

    def draw_with(self, sampler: str) -> None:
        """Uses the sampler of this name, which must serve the model."""
        self.samplers = (sampler,)
        if isinstance(self._sampler, str):
            raise InputError(f"Seahorse's {sampler} cannot draw from {self.name}: {self._sampler}")

    @property
    def sampler(self) -> str | None:
        return None if isinstance(self._sampler, str) else self._sampler.name

    @cached_property
    def _sampler(self) -> Any:
        """The first that serves, or else why not. Looking takes seconds: it imports Lightning."""
        refusal = "it has none"
        for name in self.samplers:
            try:
                return SAMPLERS[name](self)
            except NotImplementedError as error:
                refusal = str(error)
        return refusal

    def _draw(self, method: str, *arguments: Any) -> Any:
        if not hasattr(self._sampler, method):
            raise NotImplementedError
        return getattr(self._sampler, method)(*arguments)

    sample_next: Any = partialmethod(_draw, "sample_next")
    sample_space = partialmethod(_draw, "sample_space")
    rollout = partialmethod(_draw, "rollout")

    def save(self, directory: Path) -> None:
        from seahorse.runner import STPPRunner

        with quietly(self.run.device):
            STPPRunner.load(self.model_files[0].parent).save(directory)

    def load(self, directory: Path) -> Trained:
        loaded = type(self)(SavedRun.read(Path(directory), self.run.device))
        loaded.samplers = self.samplers
        return loaded


class Unknown(Trained):
    """Any other preset: the next-event likelihood that Seahorse reports, one sequence at a time."""

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        events = self.model.event_model
        capabilities = events.capabilities
        if capabilities.nll_kind != "exact":
            raise InputError(
                f"Seahorse has no exact likelihood for {self.name}, and cannot scale its draws. "
                "Write an adapter around its sampler: `stppcheck new NAME`"
            )
        kinds: dict[str, NllKind] = {"ode": "exact_ode", "quadrature": "numerical_quadrature"}
        self.nll_kind = kinds.get(capabilities.nll_path, "exact")
        self.expensive = self.nll_kind != "exact"
        run.config.training.test_nll_space = "raw"

    @cached_property
    def min_history(self) -> int:  # type: ignore[override]
        """The index of the first event that the model scores."""
        scored = self._report(max(self.examples, key=len))["per_context_scored_mask"]
        return 1 + int(np.argmax(scored))

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        scores = []
        for each in sequences:
            report = self._report(each)
            shift = 0.0 if report["report_space"] == "raw" else np.log(self.units.volume)
            scores.append(np.append(np.nan, -report["per_context_nll"].astype(float) - shift))
        return scores

    def _report(self, sequence: EventSequence) -> Any:
        from seahorse.evaluation.likelihood import compute_next_event_test_nll

        return compute_next_event_test_nll(self.run, [record(sequence)], device=self.run.device)


class Forward(Trained):
    """A family whose forward pass scores each event, and whose loss ends at the last event."""

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        scores = [np.full(len(each), np.nan) for each in sequences]
        for rows, output in self._passes(self.model.eval_forward, sequences):
            terms = -array(output["nll_matrix"]) - np.log(self.units.volume)
            for row, values, scored in zip(rows, terms, array(output["mask"]) > 0, strict=True):
                # The events that a model leaves out are a sequence's first ones.
                scores[row][len(scores[row]) - scored.sum() :] = values[scored]
        return scores

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        totals = np.empty(len(sequences))
        for rows, output in self._passes(self.model, sequences):
            mean = -array(output["nll_per_event"]) - np.log(self.units.volume)
            totals[rows] = mean * array(output["mask"]).sum(axis=1)
        return totals

    def _passes(
        self, forward: Any, sequences: Sequence[EventSequence]
    ) -> Iterator[tuple[Ints, dict[str, Any]]]:
        for rows in longest_first(np.array([len(each) for each in sequences])):
            yield rows, forward(**self.run.batch([sequences[row] for row in rows]))
