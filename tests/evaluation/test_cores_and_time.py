"""Several cores give the same numbers, and a slow method is named."""

import subprocess
import sys
import threading
from itertools import count

import numpy as np
import pytest
from click.testing import CliRunner

import stppcheck
from stppcheck.adapters.presets.hawkes import Hawkes
from stppcheck.adapters.presets.wave import Wave
from stppcheck.cli import main
from stppcheck.reference_impl import cores, spent


class WithoutSampler:
    """It keeps the threads that it is called on, and leaves its waits to the kit's inversion."""

    def __init__(self):
        self.model, self.threads = Hawkes(), set()

    def __getattr__(self, name):
        if name not in (
            "cumulative_hazard",
            "ground_intensity",
            "spatial_log_density",
            "sample_space",
        ):
            raise AttributeError(name)

        def method(*arguments):
            self.threads.add(threading.current_thread())
            return getattr(self.model, name)(*arguments)

        return method


def test_the_numbers_do_not_depend_on_the_cores_and_the_adapter_keeps_its_thread(monkeypatch):
    results = []
    for threads in "1", "3":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        adapter, test = WithoutSampler(), Wave().examples[:3]
        results.append(stppcheck.evaluate(adapter, test, c=5, K=600, sections="samples"))
        assert adapter.threads == {threading.current_thread()}
    one, three = (each.per_context for each in results)
    assert np.isfinite(one["smp_s_es_cond"]).sum() > 65536 / 600
    np.testing.assert_equal(one, three)


def test_scores_can_be_taken_after_the_main_thread_has_ended(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    code = "import atexit, numpy, stppcheck; crps, x = stppcheck.crps_fair, numpy.ones((999, 999));"
    code += "atexit.register(lambda: print(crps(x, 0 * x[0]).mean()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "1.0"


def test_parts_run_side_by_side_with_the_callers_error_state_and_leave_no_thread(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    before, both = threading.active_count(), threading.Barrier(2, timeout=60)

    def part(number):
        both.wait()
        return number, np.geterr()["under"]

    with np.errstate(under="raise"):
        assert cores.on_cores(part, [0, 1]) == [(0, "raise"), (1, "raise")]
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("asked", "allowed", "expected"),
    [("", 3, 3), ("", 64, 8), ("0", 3, 3), ("many", 3, 3), ("1", 3, 1), ("12,2", 64, 12)],
)
def test_how_many_threads(monkeypatch, asked, allowed, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(allowed), raising=False)
    assert cores.threads() == expected


SLOW = """
import numpy as np
from stppcheck.reference_impl import spent

class Slow:
    dimensions = 0
    def ground_intensity(self, contexts, tau):
        return np.ones(tau.shape)
    def cumulative_hazard(self, contexts, tau):
        for _ in range({ticks}):
            spent.perf_counter()
        return tau
"""


@pytest.mark.parametrize("ticks", [1000, 0])
def test_the_method_that_took_the_time_is_named(monkeypatch, tmp_path, ticks):
    """On a clock that advances by 0.01 s whenever it is read, or for the quick adapter hardly."""
    clock = count(step=0.01 if ticks else 1e-9)
    for module in spent, "stppcheck.conformance.engine.time":
        name = getattr(module, "__name__", module)
        monkeypatch.setattr(f"{name}.perf_counter", lambda: next(clock))
    (model := tmp_path / f"slow_{ticks}.py").write_text(SLOW.format(ticks=ticks))
    (test := tmp_path / "test.jsonl").write_text('{"times": [0, 1, 1.5, 4, 4.2]}')
    words = "evaluate", "--adapter", f"{model}:Slow", "--test", test, "--out", tmp_path / "out"
    printed = CliRunner().invoke(main, [*map(str, words), "--sections", "nll"]).output
    assert "Written to" in printed
    result = stppcheck.evaluate(f"{model}:Slow", test, sections="nll")
    for text in printed, repr(result), repr(stppcheck.check(f"{model}:Slow", effort="quick")):
        told = [line for line in text.splitlines() if line.startswith("The adapter took")]
        assert len(told) == bool(ticks)
        assert all("s: cumulative_hazard" in each and "ground" not in each for each in told)
