"""Lets `pytest conformance --adapter NAME` run the installed suite from any folder.

pytest loads this module in every run, so it imports nothing heavy and acts only when the word
`conformance` is given as a test path and nothing of that name exists.
"""

import sys
from pathlib import Path

import pytest

_SUITE = Path(__file__).parent / "conformance"


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> None:
    options, here = early_config.known_args_namespace, early_config.invocation_params.dir
    found = [k for k in range(len(args)) if _names_the_suite(parser, args, k)]
    if not found or options.pyargs or (here / _SUITE.name).exists():
        return
    for k in found:
        args[k] = str(_SUITE.parent / args[k])
    # The project's conftest.py and addopts serve its own tests, and may clash with the suite.
    options.file_or_dir, options.confcutdir = [str(_SUITE)], str(_SUITE)
    del args[: min(len(early_config.getini("addopts")), found[0])]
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
