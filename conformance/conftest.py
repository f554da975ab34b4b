"""Runs each check as a pytest item, and prints the summary by requirement."""

import shlex
from collections.abc import Generator
from dataclasses import asdict, replace
from typing import Any

import pytest

from stppcheck.conformance import summary
from stppcheck.conformance.engine import Run
from stppcheck.conformance.results import Result
from stppcheck.conformance.subjects import load_subject
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.documents import document
from stppcheck.spec.errors import InputError
from stppcheck.spec.requirement import requirements


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("stppcheck").addoption
    add("--adapter", help="the model to check: a name, module:Name, file.py:Name or seahorse:RUN")
    add("--scorer", help="the scoring library to check, named in the same ways")
    add("--data", help="typical event data; an adapter with `fit` is fitted on it")
    add("--seed", type=int, default=0, help="the seed of every random stream (default 0)")
    add("--effort", choices=list(document("spec.yaml")["efforts"]), default="standard")
    add("--device", help="the torch device of a Seahorse model")
    for flag, settings in Reading.options().items():
        add(flag, **settings)


def pytest_configure(config: pytest.Config) -> None:
    if config.option.help:
        return
    option = config.option
    if (option.adapter is None) == (option.scorer is None):
        raise pytest.UsageError("say what to check: either --adapter NAME or --scorer NAME")
    try:
        reading = Reading.of(config.getoption)
        subject = load_subject(
            option.adapter, option.scorer, option.data, option.seed, option.device, reading
        )
        run = Run(subject, option.seed, option.effort)
    except (InputError, OSError) as error:
        raise pytest.UsageError(str(error)) from None
    config.pluginmanager.register(Suite(config, run))


class Suite:
    """The hooks of one run. Under pytest-xdist, results reach the summary inside the reports."""

    def __init__(self, config: pytest.Config, run: Run) -> None:
        self.config, self.run = config, run
        self.order = [each.id for each in run.requirements]
        self.results: dict[str, Result] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[Any] | None:
        for each in requirements().values():
            if each.check == name:
                if each.id not in self.order:
                    return []
                return [Check.from_parent(collector, name=name, suite=self, requirement=each.id)]
        return None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items.sort(
            key=lambda item: self.order.index(item.requirement) if isinstance(item, Check) else -1
        )

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "call" and isinstance(item, Check) and item.result:
            report.stppcheck = asdict(item.result)  # type: ignore[attr-defined]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "stppcheck"):
            self.results[report.stppcheck["id"]] = Result(**report.stppcheck)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        outcomes = {each.outcome for each in self.results.values()}
        if (
            session.exitstatus == 0
            and outcomes
            and ("pass" not in outcomes or "blocked" in outcomes)
        ):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        results = [self.results[each] for each in self.order if each in self.results]
        if not results:
            return
        terminalreporter.section("stppcheck")
        for result, line in zip(results, summary.table(results), strict=True):
            terminalreporter.line(line, red=result.blocks, green=result.outcome == "pass")
        complete = len(results) == len(self.order) and self.run.effort != "quick"
        terminalreporter.line("")
        terminalreporter.line(summary.verdict(self.run.subject.name, results, complete), bold=True)

    def replay(self, check: str) -> str:
        words = ["pytest", "conformance"]
        defaults = {"--seed": 0, "--effort": "standard"}
        flags = ("--adapter", "--scorer", "--data", "--device", "--seed", "--effort")
        for flag in (*flags, *Reading.options()):
            if (value := self.config.getoption(flag)) != defaults.get(flag):
                words += [flag, str(value)]
        return shlex.join([*words, "-k", check])


class Check(pytest.Item):
    def __init__(self, *, suite: Suite, requirement: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.suite, self.requirement = suite, requirement
        self.extra_keyword_matches.add(requirement)
        self.result: Result | None = None

    def runtest(self) -> None:
        result = self.result = self.suite.run.result(self.requirement)
        if "reason" in result.details:
            pytest.skip(result.details["reason"])
        if result.outcome == "pass":
            return
        footer = {
            "requirement": " ".join(result.requirement.statement.split()),
            "replay": self.suite.replay(self.name),
        }
        message = str(replace(result, details=result.details | footer))
        if not result.blocks:
            pytest.xfail(message)
        pytest.fail(message, pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.requirement
