"""The two ways a job can stop, each with a message meant for the user."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The call or its input is wrong. Commands exit with status 2."""


class AdapterError(Exception):
    """The adapter crashed or broke the contract. Commands exit with status 1."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, listing the near ones."""
    names = sorted(known)
    near = get_close_matches(name, names, n=4) or [each for each in names if name in each][:8]
    hint = f"Did you mean {', '.join(near)}?" if near else f"Known: {', '.join(names)}."
    return InputError(f"no {kind} is called {name!r}. {hint}")
