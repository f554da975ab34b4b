"""A failure is shown on few events with round numbers, and that case really fails."""

import ast
import re
import subprocess
import sys
import time

import numpy as np
import pytest

from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.engine import Run
from stppcheck.reference_impl.law.queries import of_continuations
from stppcheck.spec.contract import Contexts, EventSequence

IDENTITY = "compensator-integrates-intensity"


class Steady:
    """Rate 0.5. The compensator is 10% high wherever `is_wrong`."""

    def __init__(self):
        rng = np.random.default_rng(0)
        times, places = rng.exponential(2.1, 80).cumsum(), rng.normal([131, 35], 3, (80, 2))
        self.examples = [{"times": times - times[0] + 0.123, "locations": places}]

    @staticmethod
    def is_wrong(history, tau):
        return tau > 0

    def ground_intensity(self, contexts, tau):
        return np.full(tau.shape, 0.5)

    def cumulative_hazard(self, contexts, tau):
        wrong = [self.is_wrong(*each) for each in zip(contexts, tau, strict=True)]
        return tau * np.where(wrong, 0.55, 0.5)


def failure(is_wrong=Steady.is_wrong):
    adapter = type("Wrong", (Steady,), {"is_wrong": staticmethod(is_wrong)})
    result = Run(load_preset(adapter)).check(IDENTITY)
    assert result.outcome == "fail"
    return result.details


def parsed(details):
    found = re.fullmatch(r"history (\[.*\]), wait (\S+)", details["smallest case"])
    return ast.literal_eval(found[1]), float(found[2])


def test_a_fault_that_is_everywhere_is_shown_on_one_round_event():
    details = failure()
    [(start, place)], wait = parsed(details)
    assert (start, wait) == (0, 2)
    assert [each % 10 for each in place] == [0, 0]
    assert float(details["cumulative_hazard"]) == pytest.approx(0.55 * wait)


class AfterBursts(Steady):
    @staticmethod
    def is_wrong(history, tau):
        return (tau > 30) & (len(history) > 1 and history.times[-1] - history.times[-2] < 0.01)


def test_what_the_fault_needs_is_kept():
    [(first, _), (second, _)], wait = parsed(failure(AfterBursts.is_wrong))
    assert 0 < second - first < 0.01
    assert wait > 30
    assert (first, second, wait) == (0, float(f"{second:.2g}"), float(f"{wait:.2g}"))


def test_a_fault_of_long_histories_is_shown_at_its_first_length():
    details = failure(lambda history, tau: (tau > 0) & (len(history) >= 77))
    assert details["smallest case"].startswith("history of 77 events")
    assert "up to 76 events" in details["only when"]


def test_a_slow_model_is_shrunk_too():
    def is_wrong(history, tau):
        time.sleep(0.3 if history.times[0] == 0 else 0)
        return tau > 0

    assert failure(is_wrong)["smallest case"].startswith("history [(0.0, (")


def test_the_case_does_not_depend_on_which_modules_are_loaded():
    """Hypothesis draws on the constants of every loaded module."""
    code = (
        "from stppcheck.adapters.loader import load_preset\n"
        "from stppcheck.conformance.engine import Run\n"
        f"preset = load_preset({__file__ + ':AfterBursts'!r})\n"
        f"print(Run(preset).check({IDENTITY!r}).details['smallest case'])"
    )
    alone = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert alone.stdout.strip() == failure(AfterBursts.is_wrong)["smallest case"]


def test_an_adapter_that_spoils_a_candidates_sequence_spoils_no_other():
    history = EventSequence(np.array([1.0, 2.0]), np.ones((2, 1)), {"depth": np.array([5.0, 6.0])})

    def spoil(sequences):
        totals = []
        for each in sequences:
            arrays = each.times, each.locations, each.marks.pop("depth")
            totals.append(sum(array.sum() for array in arrays))
            for array in arrays:
                array[:] = np.nan
        return totals

    contexts = Contexts([history], np.zeros(3, dtype=np.int64), np.array([1, 1, 0]))
    points = np.arange(6.0).reshape(3, 2, 1)
    totals = of_continuations(spoil, contexts, np.array([10.0, 20.0, 30.0]), points)
    # Times 1 + 2 + 12, places 1 + 1 + 0, depths 5 + 6 + 6; and so on.
    assert totals.tolist() == [[34, 35], [46, 47], [47, 48]]
    assert history.times.tolist() == [1, 2]
