"""Runs each check as a pytest item, and prints the summary by requirement."""

import gc
import os
import shlex
from collections.abc import Generator, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pytest

from stppcheck.conformance import summary
from stppcheck.conformance.engine import Run, checks
from stppcheck.conformance.results import Result
from stppcheck.conformance.subjects import load_subject
from stppcheck.reference_impl.reading import Reading
from stppcheck.reference_impl.text import spell_out_what_cannot_be_printed
from stppcheck.spec.documents import document
from stppcheck.spec.errors import InputError

PACKAGE = "stppcheck.conformance"
_SUITE = pytest.StashKey["Suite"]()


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
    spell_out_what_cannot_be_printed()
    gc.set_threshold(100_000)  # As for the command: torch and the suite make many small objects.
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
    config.stash[_SUITE] = Suite(config, run)
    config.pluginmanager.register(config.stash[_SUITE])


class Suite:
    """The hooks of one run. Under pytest-xdist, results reach the summary inside the reports."""

    def __init__(self, config: pytest.Config, run: Run) -> None:
        self.config, self.run = config, run
        self.order = [each.id for each in run.requirements]
        self.files = {key: Path(check.__code__.co_filename).name for key, check in checks().items()}
        self.results: dict[str, Result] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_collect_directory(self, path: Path, parent: pytest.Collector) -> "Folder | None":
        if path != Path(__file__).parent:
            return None
        # pytest takes the value of --data for a test path, so its root may be anywhere. It shows
        # an id as a path from that root, and this one as a path that can be typed back.
        here = self.config.invocation_params.dir
        shown = path if (here / path.name).exists() else here / path.name
        nodeid = Path(os.path.relpath(shown, self.config.rootpath)).as_posix()
        return Folder.from_parent(parent, path=path, nodeid=nodeid)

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

    # The outermost wrapper, so that the verdict comes after pytest's own summaries.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, Any, Any]:
        outcome = yield
        if results := [self.results[each] for each in self.order if each in self.results]:
            self.summarise(terminalreporter, results)
        return outcome

    def summarise(self, terminal: Any, results: list[Result]) -> None:
        terminal.section("stppcheck")
        blocked = [each.requirement for each in results if each.outcome == "blocked"]
        if blocked and not any(each.outcome in ("fail", "error") for each in results):
            terminal.line(str(self.run.blocker(blocked[0])), red=True)  # It was not selected.
        for line in summary.overview(results, self.run.capabilities()):
            is_bad = line.startswith(("fail", "error", "inconclusive"))
            terminal.line(line, red=is_bad, green=line.startswith("pass"))
        complete = len(results) == len(self.order) and self.run.effort != "quick"
        terminal.line("")
        name, declarations = self.run.subject.name, self.run.declarations()
        terminal.line(summary.verdict(name, results, complete, declarations), bold=True)

    def replay(self, check: str) -> str:
        by_package = PACKAGE in self.config.invocation_params.args
        words = ["pytest", *(["--pyargs", PACKAGE] if by_package else ["conformance"])]
        defaults = {"--seed": 0, "--effort": "standard"}
        flags = ("--adapter", "--scorer", "--data", "--device", "--seed", "--effort")
        for flag in flags:
            if (value := self.config.getoption(flag)) != defaults.get(flag):
                words += [flag, str(value)]
        return shlex.join([*words, *Reading.of(self.config.getoption).words(), "-k", check])


class Folder(pytest.Directory):
    """Collects from the spec, so that a project's `python_files` or import mode plays no part."""

    def collect(self) -> Iterator["Chapter"]:
        suite = self.config.stash[_SUITE]
        for name in dict.fromkeys(suite.files[each] for each in suite.order):
            yield Chapter.from_parent(self, path=self.path / name, nodeid=f"{self.nodeid}/{name}")


class Chapter(pytest.File):
    def collect(self) -> Iterator["Check"]:
        suite = self.config.stash[_SUITE]
        for each in suite.run.requirements:
            if suite.files[each.id] == self.path.name:
                yield Check.from_parent(self, name=each.check, requirement=each.id)


class Check(pytest.Item):
    def __init__(self, *, requirement: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.suite, self.requirement = self.config.stash[_SUITE], requirement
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
