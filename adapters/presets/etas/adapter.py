"""ETAS under the adapter contract."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.etas.omori import MOST_P, Omori
from stppcheck.adapters.presets.etas.triggering import MOST_TAIL, Kernel, Triggering
from stppcheck.adapters.presets.events import Watched, flatten
from stppcheck.adapters.presets.magnitudes import GutenbergRichter
from stppcheck.adapters.presets.places import Distribution, log
from stppcheck.adapters.presets.process import PARAMETERS_FILE, simulate
from stppcheck.adapters.presets.regions import Plateau, UniformPolygon, recorded_region
from stppcheck.reference_impl.files import write_text
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints
from stppcheck.spec.errors import InputError
from stppcheck.spec.space import Space

# In days and degrees, until there is data.
DEFAULTS = {
    **{"rate": 1.2, "productivity": 0.55, "c": 1e-4, "p": 1.1, "taper": 1e3},
    **{"spread": 0.05, "tail": 0.8, "alpha": 0.0, "gamma": 0.0},
    **{"b": 1.0, "cut": None, "bin": 0.0, "below": 0.0},
    **{"region": None, "sides": ((135.0, 145.0, 0.5), (30.0, 42.0, 0.5))},
}
MAGNITUDE_LAW = [each.name for each in fields(GutenbergRichter)]
# A magnitude rarer than e^−25 triggers as one of that rarity does, so that no rate overflows.
RAREST = 25.0
NOT_GIVEN: Any = None


@dataclass
class Etas:
    """λ(t, s, m) = (rate · background(s) + Σ_j kernel(t − t_j, s − s_j | m_j)) · magnitudes(m).

    A parameter that is given is `held`, and `fit` finds the others. `Kernel` and
    `GutenbergRichter` define them; without a `cut` there are no magnitudes. The background is
    uniform on the GeoJSON `region`, or else a `Plateau` with these `sides`. Offspring fall
    anywhere, so the model has no `domain`.
    """

    rate: float = NOT_GIVEN
    productivity: float = NOT_GIVEN
    c: float = NOT_GIVEN
    p: float = NOT_GIVEN
    taper: float = NOT_GIVEN
    spread: float = NOT_GIVEN
    tail: float = NOT_GIVEN
    alpha: float = NOT_GIVEN
    gamma: float = NOT_GIVEN
    b: float = NOT_GIVEN
    cut: float | None = NOT_GIVEN
    bin: float = NOT_GIVEN
    below: float = NOT_GIVEN
    region: Mapping[str, Any] | None = NOT_GIVEN
    sides: tuple[tuple[float, ...], ...] = NOT_GIVEN
    held: Sequence[str] = NOT_GIVEN

    def __post_init__(self) -> None:
        given = {name: each for name in DEFAULTS if (each := getattr(self, name)) is not None}
        self.held = tuple(given if self.held is None else self.held)
        for name in given.keys() - {"region", "sides"}:
            given[name] = _checked(name, given[name])
        vars(self).update(DEFAULTS | given)
        self.sides = tuple(map(tuple, self.sides))
        self._unconfirmed: list[str] = []
        self._background: Distribution = Plateau(self.sides)
        if self.region is not None:
            self._background = UniformPolygon(Space.declared(2, self.region).polygon)

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> Self:
        """From a parameter file of EarthquakeNPP, or of the package `etas`: in days and km."""
        try:
            final = params["final_parameters"]
            mu, k0, c, taper, d = (10 ** final[f"log10_{x}"] for x in ("mu", "k0", "c", "tau", "d"))
            omori, gamma, tail = Omori(c, 1 + final["omega"], taper), final["gamma"], final["rho"]
            productivity = k0 * np.pi / (tail * d**tail) * c**-omori.p * omori.mass()
            kernel = Kernel(productivity, final["a"] - tail * gamma, *omori, d**0.5, gamma, tail)
            law = GutenbergRichter(params["beta"] / np.log(10), params["mc"], params["delta_m"])
            return cls(mu * params["area"], **kernel._asdict(), **asdict(law))
        except KeyError as error:
            raise InputError(f"the ETAS parameters lack {error}") from None

    @property
    def dimensions(self) -> int:
        return len(self.sides) if self.region is None else 2

    @property
    def marks(self) -> dict[str, tuple[float, float]]:
        return {"magnitude": law.interval} if (law := self._magnitudes) else {}

    @property
    def parameters(self) -> dict[str, float]:
        """Those that the model uses. `Etas(**parameters)` holds them all."""
        names = ["rate", "productivity", "c", "p", "taper"]
        names += ["spread", "tail"] * bool(self.dimensions)
        if self.marks:
            names += ["alpha", *["gamma"] * bool(self.dimensions), "b", "cut", "bin"]
        return {name: getattr(self, name) for name in names + ["below"] * bool(self.below)}

    @cached_property
    def examples(self) -> list[EventSequence] | None:
        """None if only the background is left to find, which examples must not decide."""
        if not self._free and not {"region", "sides"} & {*self.held}:
            return None
        model: Any = Etas(**{name: getattr(self, name) for name in DEFAULTS})
        place = model._background.draw(np.zeros(1, dtype=np.int64), np.random.default_rng(0))[0]
        return simulate(model, [*place, *[model.cut] * len(self.marks)])

    def declare(self, data: Sequence[EventSequence]) -> None:
        """Takes from the data its dimensions, its region and the law of its magnitudes."""
        if not any(map(len, data)):
            raise InputError("fitting needs at least one event")
        places = np.concatenate([each.locations for each in data if len(each)])
        found: dict[str, Any] = {"sides": Plateau.around(places).sides}
        is_flat = places.shape[1] == 2 and "sides" not in self.held
        found["region"] = recorded_region(data) if is_flat else None
        law = GutenbergRichter.fitted(data, self.cut if "cut" in self.held else None)
        found |= asdict(law) if law else {name: DEFAULTS[name] for name in MAGNITUDE_LAW}
        vars(self).update({name: each for name, each in found.items() if name not in self.held})
        self.__post_init__()
        # This may be the test data, so what was estimated counts only once `fit` has confirmed it.
        has_background = self.region or "sides" in self.held or not self.dimensions
        estimated = ["region"] * (not has_background) + ["b", "cut"] * bool(self.marks)
        self._unconfirmed = [name for name in estimated if name not in self.held]

    def fit(self, train: Sequence[EventSequence], rng: Generator) -> None:
        from stppcheck.adapters.presets.etas.fitting import Likelihood, maximise

        self.declare(train)
        self._unconfirmed = []
        if not self._free:
            return
        data = Watched.of(train, self.dimensions, self.marks)
        if not (data.scored.any() and data.duration > 0):
            raise InputError("fitting needs a sequence of two events, or a window that holds one")
        places = data.points[:, : self.dimensions]
        log_background = self._background.log_density(places[None])[0]
        likelihood = Likelihood(data, places, self._excess(data.points), log_background)
        vars(self).update(maximise(likelihood, self.b * np.log(10), vars(self), self._free))

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        events, first, last = self._histories(contexts)
        return self.rate + events.in_time(first, last, tau)[0]

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        events, first, last = self._histories(contexts)
        return self.rate * tau + events.in_time(first, last, tau)[1]

    def spatial_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        events, first, last = self._histories(contexts)
        ground = self.rate + events.in_time(first, last, tau[:, None])[0]
        return self._log_intensity(events.in_space(first, last, tau, points), points) - log(ground)

    def mark_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        return self._log_marks(points)

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        events, first, last = self._histories(contexts)
        return np.exp(self._log_joint(events, first, last, tau, points))

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        data = Watched.of(sequences, self.dimensions, self.marks)
        events, targets = self._events(data.times, data.points), data.followers
        waits = data.times[targets] - data.times[targets - 1]
        query = data.first[targets], targets - 1
        log_joint = self._log_joint(events, *query, waits, data.points[targets, None])
        triggered = events.in_time(*query, waits[:, None])[1]
        scores = np.full(len(data.times), np.nan)
        scores[targets] = (log_joint - triggered)[:, 0] - self.rate * waits
        return np.split(scores, np.cumsum([len(each) for each in sequences], dtype=np.int64))[:-1]

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        return self._total(Watched.of(sequences, self.dimensions, self.marks, windows=False))

    def window_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        return self._total(Watched.of(sequences, self.dimensions, self.marks))

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits, points = self._draw(contexts, None, n, 1, rng)
        return waits[:, :, 0], points[:, :, 0]

    def sample_space(
        self, contexts: Contexts, tau: Floats, n: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        places = self._draw(contexts, tau, n, 1, rng)[1][:, :, 0, : self.dimensions]
        return places, self.spatial_log_density(contexts, tau, places)

    def rollout(
        self, contexts: Contexts, n: int, horizon: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        return self._draw(contexts, None, n, horizon, rng)

    def save(self, directory: Path) -> None:
        write_text(Path(directory) / PARAMETERS_FILE, json.dumps(asdict(self)))

    def load(self, directory: Path) -> Self:
        return type(self)(**json.loads((Path(directory) / PARAMETERS_FILE).read_bytes()))

    @property
    def _free(self) -> set[str]:
        """What the search has to find."""
        return self.parameters.keys() - {*MAGNITUDE_LAW, *self.held}

    @property
    def _magnitudes(self) -> GutenbergRichter | None:
        if self.cut is None:
            return None
        return GutenbergRichter(self.b, self.cut, self.bin, self.below)

    def _excess(self, points: Floats) -> Floats:
        """m − cut, as the kernel reads it; 0 without magnitudes."""
        if not (law := self._magnitudes):
            return np.zeros(points.shape[:-1])
        return np.clip(points[..., -1] - law.cut, -law.bin / 2, RAREST / law.beta)

    def _events(self, times: Floats, points: Floats) -> Triggering:
        if self._unconfirmed:
            lacking = " and ".join(self._unconfirmed)
            raise InputError(f"ETAS lacks its {lacking}: give --train, or tell Etas(...) that too")
        kernel = Kernel(*(getattr(self, name) for name in Kernel._fields))
        return Triggering(kernel, times, points[:, : self.dimensions], self._excess(points))

    def _histories(self, contexts: Contexts) -> tuple[Triggering, Ints, Ints]:
        times, points, lengths = flatten(contexts.sequences, self.dimensions, self.marks)
        first = (np.cumsum(lengths) - lengths)[contexts.row]
        return self._events(times, points), first, first + contexts.last

    def _log_marks(self, points: Floats) -> Floats:
        law = self._magnitudes
        return law.log_density(points[..., -1:]) if law else np.zeros(points.shape[:-1])

    def _log_intensity(self, triggered: Floats, places: Floats) -> Floats:
        return np.logaddexp(log(self.rate) + self._background.log_density(places), log(triggered))

    def _log_joint(
        self, events: Triggering, first: Ints, last: Ints, tau: Floats, points: Floats
    ) -> Floats:
        places = points[..., : self.dimensions]
        triggered = events.in_space(first, last, tau, places)
        return self._log_intensity(triggered, places) + self._log_marks(points)

    def _total(self, data: Watched) -> Floats:
        """Σ log λ − ∫ λ for each sequence. A first event can only come from the background."""
        events, targets = self._events(data.times, data.points), data.followers
        waits, triggered = data.times[targets] - data.times[targets - 1], np.zeros(len(data.times))
        query = data.first[targets], targets - 1, waits, events.places[targets, None]
        triggered[targets] = events.in_space(*query)[:, 0]
        terms = self._log_intensity(triggered, events.places) + self._log_marks(data.points)
        expected = self.rate * (data.end - data.start) + events.expected(data)
        return data.sums(np.where(data.scored, terms, 0)) - expected

    def _draw(
        self, contexts: Contexts, tau: Floats | None, n: int, horizon: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        """Magnitudes, which depend on nothing; then waits and parents; then places, in order."""
        events, first, last = self._histories(contexts)
        shape, given, law = (len(last), n, horizon), len(events.times), self._magnitudes
        rows = np.zeros(np.prod(shape), dtype=np.int64)
        marks = law.draw(rows, rng) if law else np.empty((len(rows), 0))
        own = self._excess(marks)
        waits, parents = events.draw_parents(first, last, tau, self.rate, own.reshape(shape), rng)
        places = np.concatenate([events.places, self._background.draw(rows, rng)])
        excess, parents = np.append(events.excess, own), parents.reshape(-1, horizon)
        for step in range(horizon):
            paths = np.flatnonzero(parents[:, step] >= 0)
            chosen = parents[paths, step]
            offsets = events.kernel.offsets(excess[chosen], self.dimensions, rng)
            places[given + paths * horizon + step] = places[chosen] + offsets
        points = np.hstack([places[given:], marks])
        return waits, points.reshape(*shape, points.shape[1])


def _checked(name: str, value: Any) -> float:
    least = -np.inf if name in ("alpha", "gamma", "cut") else 0
    most = {"p": MOST_P, "tail": MOST_TAIL, "below": 0.5}.get(name, np.inf)
    is_number = isinstance(value, int | float | np.number) and np.isfinite(value)
    if not (is_number and (least < value <= most or (value == 0 and name in ("bin", "below")))):
        limits = f" above {least:g}" * (least == 0) + f" and at most {most:g}" * (most < np.inf)
        raise InputError(
            f"the ETAS parameter {name} is {value!r}; expected a finite number{limits}"
        )
    return float(value)
