"""Lets `pytest conformance --adapter NAME` run the installed suite from any folder.

pytest loads this module in every run, so it imports nothing heavy and acts only when the word
`conformance` is given as a test path and nothing of that name exists.
"""

from pathlib import Path

import pytest

_OPTIONS = ("--adapter", "--scorer", "--data", "--train")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    options = early_config.known_args_namespace
    if options.pyargs or (early_config.invocation_params.dir / "conformance").exists():
        return
    for index, word in enumerate(args):
        is_path = word in options.file_or_dir and (index == 0 or args[index - 1] not in _OPTIONS)
        if is_path and Path(word).parts[:1] == ("conformance",):
            args[index] = str(Path(__file__).parent / word)
            # Values of the suite's options are taken for paths until its conftest adds them.
            options.file_or_dir = [args[index]]
