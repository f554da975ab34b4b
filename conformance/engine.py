"""Runs checks and turns what happens into results. pytest, `check` and `certify` all use it."""

import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from stppcheck.conformance.costs import declarations, effect
from stppcheck.conformance.model import Model
from stppcheck.conformance.results import Outcome, Report, Result
from stppcheck.conformance.subjects import Unloadable
from stppcheck.conformance.trial import Failure, Inconclusive, Subject, Trial
from stppcheck.reference_impl.law.estimate import Unsettled
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.capability import in_words
from stppcheck.spec.contract import METHODS
from stppcheck.spec.documents import document
from stppcheck.spec.errors import AdapterError, unknown
from stppcheck.spec.requirement import Requirement, requirements

Check = TypeVar("Check", bound=Callable[[Trial[Any]], None])
_CHECKS: dict[str, Callable[[Trial[Any]], None]] = {}
_FOLLOWS = "it follows from"


def requirement(requirement_id: str) -> Callable[[Check], Check]:
    """Marks a function as the check of a requirement."""

    def register(check: Check) -> Check:
        _CHECKS[requirements()[requirement_id].id] = check
        return check

    return register


def checks() -> dict[str, Callable[[Trial[Any]], None]]:
    """Every check, by the id of its requirement."""
    for path in sorted(Path(__file__).parent.glob("test_*.py")):
        import_module(f"stppcheck.conformance.{path.stem}")
    return _CHECKS


class Run:
    """The suite applied to one preset or scorer. Results do not depend on the order asked for."""

    def __init__(self, subject: Subject, seed: int = 0, effort: str = "standard") -> None:
        spec = document("spec.yaml")
        if effort not in spec["efforts"]:
            raise unknown("effort", effort, spec["efforts"])
        kind = "adapter" if isinstance(subject, Preset) else "scorer"
        self.kind = subject.kind if isinstance(subject, Unloadable) else kind
        self.subject: Subject = Model(subject) if isinstance(subject, Preset) else subject
        self.seed, self.effort = seed, effort
        is_expensive = isinstance(self.subject, Model) and self.subject.expensive
        shares = (spec["expensive_factor"], *spec["later_looks"]) if is_expensive else (1.0,)
        self.looks = [float(spec["efforts"][effort]) * each for each in shares]
        self.requirements = [each for each in requirements().values() if each.subject == self.kind]
        self._checks = checks()
        self._cache: dict[Any, Any] = {}
        self._checked: dict[str, Result] = {}
        self._results: dict[str, Result] = {}

    def result(self, requirement_id: str) -> Result:
        if requirement_id not in self._results:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                self._results[requirement_id] = self._decide(requirements()[requirement_id])
        return self._results[requirement_id]

    def capabilities(self) -> list[str]:
        """The subject's methods, and what follows from them; none if the wiring is at fault."""
        if self.result(self.requirements[0].id).blocks:
            return []
        if isinstance(self.subject, Model):
            # The methods are listed as the adapter has them, so that none is advised that it has.
            given = filter(self.subject.has, document("capabilities.yaml"))
            return sorted([*given, *filter(self.subject.preset.has, METHODS)])
        named = {
            name
            for each in self.requirements
            for names in each.needs.alternatives
            for name in names
        }
        return sorted(filter(self.subject.has, named))

    def blocker(self, requirement: Requirement) -> Result | None:
        """The earlier failure that makes a check pointless: one wrong shape is one message."""
        wiring = self.requirements[0]
        if requirement is not wiring and self.result(wiring.id).blocks:
            return self.result(wiring.id)
        if requirement.method == "exact" or not requirement.applies(self.subject.has):
            return None
        halting = (self.result(each) for each in requirement.rests_on if requirements()[each].halts)
        return next((each for each in halting if each.outcome == "fail"), None)

    def _decide(self, requirement: Requirement) -> Result:
        if blocker := self.blocker(requirement):
            return Result(requirement.id, "blocked", details={"reason": f"{blocker.id} failed"})
        if requirement.applies(self.subject.has):
            return self._in_context(self.check(requirement.id))
        covered = requirement.needs.met_by(self.subject.has)
        reason = (
            "a sharper requirement covers it"
            if covered
            else f"needs {in_words(requirement.needs, self.subject.has)}"
        )
        return Result(requirement.id, "not_applicable", details={"reason": reason})

    def _in_context(self, result: Result) -> Result:
        """A failure, with the earlier one that explains it and with what it does to the NLL."""
        if (
            result.outcome not in ("fail", "inconclusive")
            or not isinstance(self.subject, Model)
            or result.id == self.requirements[0].id
        ):
            return result
        details = dict(result.details)
        earlier = [self.result(each) for each in result.requirement.rests_on]
        roots = [each for each in earlier if "likely cause" in each.details]
        for root in sorted(roots, key=lambda each: each.outcome != "fail")[:1]:
            cause = root.details["likely cause"]
            details["likely cause"] = (
                cause if cause.startswith(_FOLLOWS) else f"{_FOLLOWS} {root.id}: {cause}"
            )
        return replace(result, details=details | effect(result, self.check, self.subject.has))

    def declarations(self) -> dict[str, str]:
        """What each of the preset's declarations has cost, in the results so far."""
        if not isinstance(self.subject, Model) or self.result(self.requirements[0].id).blocks:
            return {}
        return declarations(self.subject, self._checked)

    def check(self, requirement_id: str) -> Result:
        """One check on its own, with no other to explain it."""
        if requirement_id not in self._checked:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                self._checked[requirement_id] = self._check(requirements()[requirement_id])
        return self._checked[requirement_id]

    def _check(self, requirement: Requirement) -> Result:
        """Looks again, with more work, while a p-value is suspicious."""
        for work in self.looks:
            result = self._look(requirement, work)
            least = min(result.p_values.values(), default=1.0)
            if result.outcome != "pass" or least > document("spec.yaml")["suspicious_p_value"]:
                break
        return result

    def _look(self, requirement: Requirement, work: float) -> Result:
        trial = Trial(self.subject, requirement, self.seed, work, self._cache, len(self.looks))
        started = time.perf_counter()
        outcome: Outcome
        try:
            if isinstance(self.subject, Unloadable):
                raise self.subject.error
            self._checks[requirement.id](trial)
            if trial.compared == 0:
                raise Inconclusive(
                    "no two numbers could be compared: each was NaN, or of unknown error"
                )
            outcome, details = "pass", {}
        except Failure as failure:
            outcome, details = "fail", failure.details
            with suppress(Exception):  # A diagnosis that breaks down must not undo the verdict.
                details = details | dict(failure.explained())
        except Unsettled as reason:
            outcome, details = "inconclusive", {"inconclusive": str(reason)}
        except Inconclusive as reason:
            outcome, details = "inconclusive", reason.details
        except AdapterError as error:
            outcome, details = "error", {"error": str(error)}
        except Exception as error:
            # The kit's own fault must neither convict nor acquit, nor stop the other checks.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(frame.filename).name}, line {frame.lineno}"
            outcome = "inconclusive"
            details = {"inconclusive": f"the check itself broke down: {error!r} ({where})"}
        return Result(
            requirement.id,
            outcome,
            trial.residual,
            trial.tolerance,
            trial.detectable,
            details,
            trial.measured,
            trial.p_values,
            time.perf_counter() - started,
            self.subject.preset.spent.taken() if isinstance(self.subject, Model) else {},
        )


def run_suite(
    subject: Subject,
    seed: int = 0,
    effort: str = "standard",
    on_result: Callable[[Result], None] | None = None,
) -> Report:
    """Every requirement of a preset or scorer, in the spec's order."""
    run = Run(subject, seed, effort)
    results = []
    for each in run.requirements:
        results.append(run.result(each.id))
        if on_result:
            on_result(results[-1])
    return Report(subject.name, seed, effort, results, run.capabilities(), run.declarations())
