"""The names that functions take from the wheel's other modules, as in `settings.LIMIT`."""

import re
from collections.abc import Iterator
from functools import cache

from tftool.wheels.archive.modules import module_at
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.text import read_source, surely_lacks
from tftool.wheels.source.uses import uses_of


def absent_from_own_modules(wheel: Wheel, files: list[str]) -> Iterator[tuple[str, str, str, int]]:
    """Yield the module, the name, the file and the line of each use that the source cannot meet."""
    text = cache(lambda path: read_source(wheel, path))

    def lacks(module: str, name: str) -> bool:
        found = wheel.modules.get(module)
        is_readable = found and not found.is_extension and not name.startswith("__")
        is_a_module = f"{module}.{name}" in wheel.modules
        return bool(
            found and is_readable and not is_a_module and surely_lacks(text(found.path), name)
        )

    def is_set_elsewhere(name: str) -> bool:
        setting = re.compile(rf"""\.{name} *=[^=]|["']{name}["']""")
        return any(
            setting.search(text(e.path)) for e in wheel.modules.values() if not e.is_extension
        )

    for user in filter(None, map(module_at, files)):
        source = text(user.path)
        imported = {each.path for each in read_imports(source, user)} & wheel.modules.keys()
        # Parsing is slow, so the text first shows whether any name is suspect.
        written = set(re.findall(r"\b(\w+)\.(?=(\w+))", source))
        last_names = {each.rpartition(".")[2]: each for each in imported}
        if not any(lacks(last_names.get(owner, ""), name) for owner, name in written):
            continue
        for use in uses_of(imported, source, user):
            module = max((e for e in imported if use.path.startswith(f"{e}.")), key=len, default="")
            name = use.path.removeprefix(f"{module}.").partition(".")[0]
            is_needed = use.is_in_function and not (use.is_guarded or use.is_import)
            if (
                is_needed
                and not use.is_inherited
                and lacks(module, name)
                and not is_set_elsewhere(name)
            ):
                yield module, name, user.path, use.line
