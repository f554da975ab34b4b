"""Each planted fault fails the requirement that it names, for the reason that it names."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import kstest

from stppcheck.adapters import faults as zoo
from stppcheck.adapters.faults.parts import Fault, Scaled, only
from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.engine import Run
from stppcheck.spec.contract import METHODS, Contexts

FAULTS = zoo.faults(with_torch=True)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_its_requirement(name):
    fault = FAULTS[name]
    result = Run(load_preset(f"{fault.__module__}:{name}")).check(fault.caught_by)
    assert result.outcome == fault.outcome, str(result)
    assert str(result).startswith(fault.caught_by)
    diagnosis = " ".join(result.details.get(label, "") for label in ("likely cause", "only when"))
    assert fault.cause in diagnosis, str(result)


def test_no_fault_is_left_off_the_list():
    modules = [
        import_module(f"{zoo.__name__}.{path.stem}")
        for path in Path(zoo.__file__).parent.glob("[a-z]*.py")
    ]
    defined = {
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Fault)
    }
    assert defined - {Fault} == set(FAULTS.values())


def test_each_fault_says_in_one_line_what_is_wrong():
    assert [name for name, each in FAULTS.items() if len(each.__doc__.splitlines()) != 1] == []


def test_torch_is_imported_only_on_request():
    code = f"import sys, {zoo.__name__} as zoo; zoo.faults(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_only_hides_methods_and_leaves_the_class_as_it_was():
    assert list(filter(load_preset(only("log_prob")(Scaled)).has, METHODS)) == ["log_prob"]
    assert all(map(load_preset(Scaled).has, ["log_prob", "sample_next", "save"]))


def test_draws_that_invert_a_wrong_compensator_are_uniform_under_it():
    preset = load_preset(FAULTS["InvertsWrongCompensator"])
    contexts = Contexts.of(preset.examples)
    waits, _ = preset.sample_next(contexts, 10_000, np.random.default_rng(0))
    assert kstest(preset.cumulative_hazard(contexts, waits).ravel(), "expon").pvalue > 1e-3
    assert Run(preset).result("pit-is-uniform").outcome == "fail"


def test_prefix_differences_cannot_see_a_leaked_target():
    class Leaky(FAULTS["ScoredAfterUpdate"]):
        total_log_prob = Scaled.total_log_prob

    run = Run(load_preset(Leaky))
    assert run.result("nll-matches-prefix-differences").outcome == "pass"
    assert run.result("nll-integrates-to-one").outcome == "fail"
