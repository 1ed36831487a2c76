"""The rules. A function under `@rule` in one of these modules is all that a new one takes."""

from typing import Any

from tftool.wheels.audit.rule import Rule
from tftool.wheels.audit.rules import (
    archive,
    contents,
    extensions,
    imports,
    libraries,
    metadata,
    platforms,
    pypi,
    syntax,
)
from tftool.wheels.audit.rules.release import release

WHEEL_RULES: tuple[Rule[Any], ...] = tuple(
    value
    for module in (
        archive,
        metadata,
        pypi,
        contents,
        imports,
        syntax,
        platforms,
        libraries,
        extensions,
    )
    for value in vars(module).values()
    if isinstance(value, Rule)
)
RULES = {rule.id: rule for rule in (*WHEEL_RULES, release)}
