"""The spec, the checks and the planted faults name one another, in both directions."""

import json
from importlib import import_module
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from stppcheck import conformance
from stppcheck.adapters.faults import faults
from stppcheck.adapters.scorers import epoch_faults
from stppcheck.adapters.scorers import faults as scorer_faults
from stppcheck.conformance.engine import checks
from stppcheck.spec.contract import METHODS
from stppcheck.spec.documents import ROOT, Needs, document, entries
from stppcheck.spec.metric import metrics
from stppcheck.spec.requirement import requirements

REQUIREMENTS = requirements().values()
SCORER_FAULTS = [*scorer_faults.FAULTS, *epoch_faults.FAULTS]
CHAPTERS = sorted(path.relative_to(ROOT) for path in ROOT.glob("*/*.yaml"))


def named(*gates):
    return {name for gate in gates if gate for names in gate.alternatives for name in names}


def in_the_source(name):
    """Whether a check or the audit asks for this entry of the spec by its name."""
    files = [
        *ROOT.parent.glob("conformance/**/*.py"),
        *ROOT.parent.glob("reference_impl/audit/*.py"),
    ]
    return any(f'"{name}"' in each.read_text(encoding="utf-8") for each in files)


def test_each_requirement_names_the_function_that_checks_it():
    registered = {key: check.__name__ for key, check in checks().items()}
    assert registered == {each.id: each.check for each in REQUIREMENTS}


def test_each_test_function_of_the_suite_cites_a_requirement():
    functions = {
        value
        for path in Path(conformance.__file__).parent.glob("test_*.py")
        for name, value in vars(import_module(f"{conformance.__name__}.{path.stem}")).items()
        if name.startswith("test")
    }
    assert functions == set(checks().values())


@pytest.mark.parametrize("subject", ["adapter", "scorer"])
def test_each_must_has_a_fault_and_each_fault_a_requirement(subject):
    planted = faults(with_torch=True).values() if subject == "adapter" else SCORER_FAULTS
    levels = {each.id: each.level for each in REQUIREMENTS if each.subject == subject}
    tripped = {each.caught_by for each in planted}
    assert tripped <= set(levels)
    assert [key for key in levels.keys() - tripped if levels[key] == "MUST"] == []


@pytest.mark.parametrize("subject", ["adapter", "scorer"])
def test_each_capability_that_is_needed_exists(subject):
    derived = document("capabilities.yaml")
    own = [each for each in REQUIREMENTS if each.subject == subject]
    needed = named(*(gate for each in own for gate in (each.needs, each.unless)))
    if subject == "scorer":
        assert needed <= set(metrics())
    else:
        needed |= named(*(Needs.parse(each.get("from")) for each in derived.values()))
        sections = document("evaluation.yaml")["sections"].values()
        needed |= named(*(Needs.parse(each["needs"]) for each in sections))
        needed |= named(*(each.needs for each in metrics().values() if each.section))
        assert needed <= {*METHODS, *derived}
        assert {each for each in {*METHODS, *derived} - needed if not in_the_source(each)} == set()


def test_each_tolerance_that_is_named_exists_and_each_is_named():
    cited = {each.tolerance for each in REQUIREMENTS if each.tolerance}
    assert cited <= set(document("tolerances.yaml"))
    assert [
        each for each in document("tolerances.yaml").keys() - cited if not in_the_source(each)
    ] == []


@pytest.mark.parametrize("chapter", CHAPTERS, ids=str)
def test_each_chapter_passes_its_metaschema(chapter):
    schema = json.loads((ROOT / "metaschemas" / f"{chapter.parent}.json").read_bytes())
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(document(str(chapter)))


@pytest.mark.parametrize("folder", sorted({str(each.parent) for each in CHAPTERS}))
def test_no_id_is_used_twice(folder):
    ids = [entry["id"] for _, entry in entries(folder)]
    assert len(ids) == len(set(ids))
