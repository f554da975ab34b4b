"""Validation of result files: schemas first, then every number recomputed from its rows.

`engine` runs the identities of `spec/formats`, each of which names a function in `checks`.
"""

from stppcheck.conformance.validation.engine import validate
from stppcheck.conformance.validation.findings import Finding, Unchecked, Validation

__all__ = ["Finding", "Unchecked", "Validation", "validate"]
