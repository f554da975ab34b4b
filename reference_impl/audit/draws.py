"""Whether a sampler is blind to the future and to its batch, on the data's own targets."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator, default_rng

from stppcheck.reference_impl.audit.blindness import FUTURE, RULES, Blindness, gap, sign_test
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.batches import spread
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.user_code import attribute
from stppcheck.spec.contract import SIGNATURES, Contexts, Floats, Ints


def audit_draws(law: Law, targets: Targets, n: int, alpha: float, rng: Generator) -> Blindness:
    """With one rng, another future must give the same draws; another batch, the same law."""
    sizes = RULES["draws"]
    is_slow = law.preset.expensive or bool(attribute(law.preset.adapter, "slow_sampler", False))
    affordable = max(RULES["targets"]["events"] // targets.lengths.max(), RULES["targets"]["least"])
    count = int(min(sizes["contexts"], affordable))
    looks = [_neighbours(targets, each) for each in (sizes["first_if_slow"],) * is_slow + (count,)]
    n = min(n, sizes["each_if_slow" if is_slow else "each"])
    methods = [name for name, each in SIGNATURES.items() if each.draws and law.has(name)]
    checked = len(looks[0])
    for method in methods:
        if seen := _Sampler(law, method, targets, looks[0], n).with_another_future(rng):
            return Blindness(checked, None, seen, FUTURE)
        for chosen in looks:
            p = _Sampler(law, method, targets, chosen, n).in_another_batch(rng)
            if p > sizes["suspicious"]:
                break
        if p < alpha / len(methods):
            seen = (
                f"the draws of {method} lie at another distance from their targets without the "
                f"future and the batch (p = {p:.1g})"
            )
            return Blindness(len(chosen), None, seen, f"{FUTURE} or batch")
    return Blindness(checked)


def _neighbours(targets: Targets, count: int) -> Ints:
    """In pairs, as `evaluate` asks: each one's history ends in the target of the one before."""
    ends = np.append(spread(len(targets), count // 2), targets.contexts.last.argmax())
    return np.union1d(ends, (ends - 1).clip(0))


@dataclass(frozen=True)
class _Sampler:
    """One method, asked for `n` draws of each of the `chosen` targets."""

    law: Law
    method: str
    targets: Targets
    chosen: Ints
    n: int

    def with_another_future(self, rng: Generator) -> str | None:
        # An adaptive solver lets later events move a draw within its tolerance, and one changed
        # acceptance changes all that follow.
        if self.law.preset.nll_kind == "exact_ode":
            return None
        targets, rows, seed = self.targets, np.arange(len(self.chosen)), int(rng.integers(2**32))
        last = targets.contexts.last[self.chosen]
        real = [targets.contexts.sequences[row] for row in targets.contexts.row[self.chosen]]
        edited = [
            targets.with_other_future(k, i + 1, rng) for k, i in zip(self.chosen, last, strict=True)
        ]
        first, other = (
            self._draw(Contexts(each, rows, last), rows, default_rng(seed))
            for each in (real, edited)
        )
        unit = np.append(targets.points.std(axis=0), 1.0).clip(1e-300)
        moved = (
            np.abs(gap(first, other, -np.inf) / unit) > self.law.tolerance("scored_rows").absolute
        )
        if not moved.any():
            return None
        again = self._draw(Contexts(real, rows, last), rows, default_rng(seed))
        if not np.array_equal(first, again, equal_nan=True):
            return None  # It does not follow the rng, which is another requirement's to say.
        where = targets.describe(self.chosen[np.argmax(moved.any(axis=(1, 2)))])
        return f"with one rng, {self.method} draws {where} differently if the future is changed"

    def in_another_batch(self, rng: Generator) -> float:
        """The p-value of sign tests on each column's median distance from the target."""
        contexts, order = self.targets.contexts.take(self.chosen), rng.permutation(len(self.chosen))
        waits, points = contexts.targets()
        observed = np.column_stack([points, np.log(waits)])[:, None]
        together = self._draw(contexts, np.sort(order), rng)
        apart = self._draw(Contexts.of(contexts.take(order)), order, rng)[np.argsort(order)]
        near, far = (
            np.median(np.nan_to_num(np.abs(each - observed), nan=np.inf), axis=1)
            for each in (together, apart)
        )
        tests = [sign_test(np.sign(each)) for each in gap(near, far).T]
        return len(tests) * min(tests)

    def _draw(self, contexts: Contexts, rows: Ints, rng: Generator) -> Floats:
        """(R, n, W + 1): the point and the log wait, and 0 for what the method does not draw."""
        law = self.law
        made = np.zeros((len(contexts), self.n, law.space.width + 1))
        if self.method == "sample_space":
            waits = self.targets.waits[self.chosen[rows]]
            made[..., : law.space.dimensions] = law.preset.sample_space(
                contexts, waits, self.n, rng
            )[0]
        else:
            waits, made[..., :-1] = law.only(self.method).own_draws(contexts, self.n, rng)
            made[..., -1] = np.log(waits)
        return made
