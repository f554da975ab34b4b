"""Whether a certificate counts for an evaluation's result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from stppcheck.conformance.certificate.record import FILE, Record, blocking
from stppcheck.conformance.certificate.verify import read

Status = Literal["failed", "uncertified", "unverified", "certified"]
"""From worst to best. A result without hashes is `unverified`."""


@dataclass(frozen=True)
class Standing:
    status: Status
    reason: str | None = None
    nll_bias: float = 0.0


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
        self, origin: Mapping[str, Any] | None, data_hashes: Sequence[str | None]
    ) -> Standing:
        """`data_hashes` are the result's test and training data; a certificate may be of either."""
        if origin is None:
            return Standing("unverified", "the result records no hashes")
        if origin.get("adapter_sha256") is None:
            return Standing("unverified", "the adapter was defined in no file")
        conditions = {
            "no certificate of this adapter's source": lambda record: (
                record["adapter"]["adapter_sha256"] == origin["adapter_sha256"]
            ),
            "the certificate was made on the adapter's own examples": lambda record: record["data"],
            "the certificate is of another model (other weights, training data or seed)": (
                lambda record: record["adapter"]["model_sha256"] == origin.get("model_sha256")
            ),
            "the certificate was made on other data": lambda record: (
                record["data"]["sha256"] in data_hashes
            ),
        }
        matching = self.records
        for reason, holds in conditions.items():
            if not (matching := list(filter(holds, matching))):
                return Standing("uncertified", reason)
        # One failure outweighs any number of passes: a right model does not fail on some seed.
        for each in (entry for record in matching for entry in blocking(record)):
            if each["outcome"] != "inconclusive":
                return Standing("failed", f"{each['id']}: {each['outcome']}")
        if not (passed := [record for record in matching if record["certified"]]):
            return Standing("uncertified", matching[0]["reasons"][0])
        return Standing("certified", nll_bias=max(abs(each["nll_bias"] or 0) for each in passed))
