"""Lets `pytest conformance --adapter NAME` run the installed suite from any folder.

pytest loads this module in every run, so it imports nothing heavy and acts only when the word
`conformance` is given as a test path and nothing of that name exists, or when the suite is named
as `--pyargs stppcheck.conformance`.
"""

import shlex
import sys
from collections.abc import Generator
from pathlib import Path

import pytest

import stppcheck

_SUITE = Path(stppcheck.__path__[-1]) / "conformance"
_PACKAGE = "stppcheck.conformance"


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None]:
    options, here = early_config.known_args_namespace, early_config.invocation_params.dir
    found = [k for k in range(len(args)) if _names_the_suite(parser, args, k)]
    if options.pyargs and _PACKAGE in args:
        _swap_in(early_config, args, {args.index(_PACKAGE): _SUITE.name})
    elif found and not options.pyargs and not (here / _SUITE.name).exists():
        _swap_in(early_config, args, {k: args[k] for k in found})
    yield
    # The project's own conformance/ has been loaded, and does not know the suite's options.
    unknown = parser.parse_known_and_unknown_args(args)[1] if found else []
    if {"--adapter", "--scorer"} & {each.partition("=")[0] for each in unknown}:
        given = early_config.invocation_params.args
        rest = [each for each in given if each not in {args[k] for k in found}]
        raise pytest.UsageError(
            "conformance/ here is this project's own folder. To run stppcheck's suite, say:\n"
            f"  {shlex.join(['pytest', '--pyargs', _PACKAGE, *rest])}\n"
            "or use `stppcheck certify`, which runs the same checks."
        )


def _swap_in(early_config: pytest.Config, args: list[str], paths: dict[int, str]) -> None:
    """`paths` are the arguments that name the suite or a part of it, by their positions."""
    options, here = early_config.known_args_namespace, early_config.invocation_params.dir
    for k, path in paths.items():
        args[k] = str(_SUITE.parent / path)
    # pytest would put the suite's site-packages ahead of PYTHONPATH, and hide a working copy.
    options.importmode = "append"
    args.append("--import-mode=append")
    # The project's conftest.py and addopts serve its own tests, and may clash with the suite.
    options.file_or_dir, options.confcutdir = [str(_SUITE)], str(_SUITE)
    del args[: min(len(early_config.getini("addopts")), min(paths))]
    # No check uses `assert`, and rewriting those of the kit and of Hypothesis takes a second.
    rewriter: object = early_config.pluginmanager.rewrite_hook
    sys.meta_path[:] = [each for each in sys.meta_path if each is not rewriter]
    # pytest has taken the value of --data for a test path, and would put its cache beside it.
    if early_config.rootpath != here:
        for plugin in ("cacheprovider", "stepwise"):
            early_config.pluginmanager.set_blocked(plugin)


def _names_the_suite(parser: pytest.Parser, args: list[str], k: int) -> bool:
    """Whether argument k is the suite as a test path, and not the value of an option."""
    if Path(args[k]).parts[:1] != (_SUITE.name,):
        return False
    known, unknown = parser.parse_known_and_unknown_args([*args[:k], str(_SUITE), *args[k + 1 :]])
    # Options that a conftest.py adds are not known yet, so their values pass for paths.
    before = args[k - 1] if k else ""
    may_be_value = before in unknown and before.startswith("-") and "=" not in before
    return str(_SUITE) in [*known.file_or_dir, *unknown] and not may_be_value
