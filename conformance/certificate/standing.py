"""Whether a certificate counts for an evaluation's result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from stppcheck.adapters.identity import same_making, same_model
from stppcheck.conformance.certificate.record import FILE, Record, blocking, caveat
from stppcheck.conformance.certificate.verify import read
from stppcheck.reference_impl.data import same_data

Status = Literal["failed", "uncertified", "unverified", "certified"]
"""From worst to best. A result without hashes is `unverified`."""

_ANOTHER_MODEL = "the certificate is of another model (other weights, training data or seed)"


@dataclass(frozen=True)
class Standing:
    status: Status
    reason: str | None = None
    nll_bias: float = 0.0
    nll_bias_error: float = 0.0


class Certificates:
    """The intact certificates among some JSON files; `rejected` has a line for each other one."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.records: list[Record] = []
        self.rejected: list[str] = []
        for path in dict.fromkeys(paths):
            record, found = read(path)
            if path.name != FILE and not (isinstance(record, dict) and "verdict" in record):
                continue
            if found:
                self.rejected.append(f"{path} fails verification and does not count: {found[0]}")
            elif record["adapter"]:
                self.records.append(record)

    def standing(
        self, origin: Mapping[str, Any] | None, data: Sequence[Mapping[str, Any] | None]
    ) -> Standing:
        """`data` describes the result's test and training data; a certificate may be of either."""
        if origin is None:
            return Standing("unverified", "the result records no hashes")
        if origin.get("adapter_sha256") is None:
            return Standing("unverified", "the adapter was defined in no file")
        conditions = {
            "no certificate of this adapter's source": lambda record: (
                record["adapter"]["adapter_sha256"] == origin["adapter_sha256"]
            ),
            "the certificate was made on the adapter's own examples": lambda record: record["data"],
            _ANOTHER_MODEL: lambda record: same_making(record["adapter"], origin),
            "the certificate was made on other data": lambda record: any(
                same_data(record["data"], each) for each in data if each
            ),
            f"{_ANOTHER_MODEL}: it answers differently": lambda record: same_model(
                record["adapter"], origin
            ),
        }
        matching = self.records
        for reason, holds in conditions.items():
            if not (matching := list(filter(holds, matching))):
                return Standing("uncertified", reason + self._of_another_release(origin))
        # One failure outweighs any number of passes: a right model does not fail on some seed.
        for each in (entry for record in matching for entry in blocking(record)):
            if each["outcome"] != "inconclusive":
                return Standing("failed", f"{each['id']}: {each['outcome']}")
        if not (passed := [record for record in matching if record["certified"]]):
            return Standing("uncertified", matching[0]["reasons"][0])
        # A pass under the present spec outweighs one that checked less.
        passed = [each for each in passed if not caveat(each)] or passed
        bias, error = (
            max(abs(each.get(key) or 0) for each in passed)
            for key in ("nll_bias", "nll_bias_error")
        )
        return Standing("certified", caveat(passed[0]), bias, error)

    def _of_another_release(self, origin: Mapping[str, Any]) -> str:
        """Spec 1.0 told models apart in another way, so its hashes match only its own."""
        named = [x["adapter"] for x in self.records if x["adapter"]["name"] == origin.get("name")]
        if not named or any(("answers" in each) == ("answers" in origin) for each in named):
            return ""
        redo = "certify" if "answers" in origin else "evaluate"
        return f" (a spec 1.0 record matches only another: {redo} it again)"
