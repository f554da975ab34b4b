"""The declarations themselves: metaschema, schemas, examples and the checks that they name."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from jsonschema import Draft202012Validator

from stppcheck import validate
from stppcheck.conformance import validation
from stppcheck.conformance.validation.engine import check_named
from stppcheck.conformance.validation.folder import File
from stppcheck.conformance.validation.loading import conforming
from stppcheck.spec.documents import ROOT, document
from stppcheck.spec.file_format import file_formats, finding_codes

FORMATS = file_formats().values()


def each_format(chosen):
    return pytest.mark.parametrize("spec", list(filter(chosen, FORMATS)), ids=lambda each: each.id)


@pytest.mark.parametrize("path", sorted((ROOT / "formats").glob("*.yaml")), ids=lambda p: p.stem)
def test_a_chapter_meets_the_metaschema(path):
    metaschema = json.loads((ROOT / "metaschemas/formats.json").read_text())
    Draft202012Validator(metaschema).validate(document(f"formats/{path.name}"))


@each_format(lambda spec: spec.schema)
def test_a_schema_stands_alone_and_sorts_its_examples(spec):
    schema = spec.json_schema()
    Draft202012Validator.check_schema(schema)
    assert not re.search(r'"\$ref": "[^#]', json.dumps(schema))
    assert {case["valid"] for case in spec.examples()} == {True, False}
    for case in spec.examples():
        assert Draft202012Validator(schema).is_valid(case["data"]) == case["valid"], case


@each_format(lambda spec: spec.arrays)
def test_array_specs_sort_their_examples(spec):
    assert {case["valid"] for case in spec.examples()} == {True, False}
    for case in spec.examples():
        arrays = {name: np.array(values) for name, values in case["data"].items()}
        arrays |= {
            name: each.astype(float) for name, each in arrays.items() if each.dtype == object
        }
        _, faults = conforming(File(Path(spec.file), spec, arrays))
        assert (not faults) == case["valid"], case


@pytest.mark.parametrize("case", file_formats()["sequences"].examples())
def test_the_schema_of_a_sequence_agrees_with_the_data_reader(case, tmp_path):
    (tmp_path / "events.jsonl").write_text(json.dumps(case["data"]))
    assert validate(tmp_path).passed == case["valid"]


@each_format(lambda spec: spec.identities or spec.part_of)
def test_every_name_in_a_format_exists(spec):
    needs = {need for identity in spec.identities for need in identity.needs}
    assert needs.union(spec.part_of) <= {"test", *file_formats()}
    for identity in spec.identities:
        assert callable(check_named(identity.check))


def test_every_finding_code_is_given_somewhere():
    source = "".join(each.read_text() for each in Path(validation.__file__).parent.rglob("*.py"))
    assert [code for code in finding_codes() if f'"{code}"' not in source] == []


@pytest.mark.parametrize("format_id", ["per-context", "per-target"])
def test_every_array_that_evaluate_writes_has_a_spec(originals, format_id):
    spec = file_formats()[format_id]
    with np.load(originals / "ours" / spec.file) as archive:
        assert set(archive) <= {each.name for each in spec.arrays}
