"""Fills the templates. Every value is escaped."""

import math
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def number(value: float | None, digits: int = 4) -> str:
    return "–" if value is None or math.isnan(value) else f"{value:#.{digits}g}".rstrip(".")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("stppcheck.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)
