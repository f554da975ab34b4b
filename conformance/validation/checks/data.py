"""Files that go into an evaluation: event sequences and ground-truth parameters."""

from stppcheck.conformance.validation.agreement import is_finite, is_number, leaves
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.data import load_sequences
from stppcheck.spec.errors import InputError


def sequences(file: File, folder: Folder) -> Outcomes:
    try:
        load_sequences(file.path)
    except InputError as error:
        reason = str(error).removeprefix(str(file.path)).lstrip(":, ")
        yield file.finding("schema-violation", "", reason)


def ground_truth(file: File, folder: Folder) -> Outcomes:
    parameters = {name: file.at(name) for name in ("background", "adjacency", "kernel")}
    for place, value in leaves(parameters):
        if is_number(value) and not is_finite(value) and place != ("kernel", "tau_max"):
            yield file.finding("impossible-value", place, "is not finite", value)
    for name in ("x_range", "y_range"):
        ends = file.at(name)
        if ends and not (all(map(is_finite, ends)) and ends[0] < ends[1]):
            yield file.finding("impossible-value", (name,), "does not run upwards", ends)
