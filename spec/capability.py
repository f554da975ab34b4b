"""Capabilities: what an adapter's methods and declarations add up to, by `capabilities.yaml`."""

from collections.abc import Callable
from functools import cache

from stppcheck.spec.documents import Needs, document


def follows(name: str, given: Callable[[str], bool]) -> bool:
    """`given` answers for the methods, and for the entries that are not derived from others."""
    needs = derivations().get(name)
    return given(name) if needs is None else needs.met_by(lambda each: follows(each, given))


def in_words(needs: Needs, has: Callable[[str], bool]) -> str:
    """What is missing from the alternative that is nearest to being met."""
    missing = [[name for name in each if not has(name)] for each in needs.alternatives]
    nearest: list[str] = min(missing, key=len)
    return "; and ".join(map(meaning, nearest))


def meaning(name: str) -> str:
    return str(document("capabilities.yaml").get(name, {}).get("means", name))


@cache
def derivations() -> dict[str, Needs]:
    listed = document("capabilities.yaml").items()
    return {name: Needs.parse(each["from"]) for name, each in listed if "from" in each}
