"""The names that functions take from the wheel's other modules, as in `settings.LIMIT`."""

import re
from collections.abc import Iterator
from functools import cache, partial

from tftool.wheels.archive.modules import Module, module_at
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.text import read_source, surely_lacks
from tftool.wheels.source.uses import uses_of


class OwnNames:
    """Reads one wheel."""

    def __init__(self, wheel: Wheel) -> None:
        self._modules, self._text = wheel.modules, cache(partial(read_source, wheel))

    def absent(self, files: list[str]) -> Iterator[tuple[str, str, str, int]]:
        """Yield the module, the name, the file and the line of each use that nothing can meet."""
        for user in filter(None, map(module_at, files)):
            source = self._text(user.path)
            imported = self._with_a_suspect_name(source, user)
            for use in uses_of(imported, source, user) if imported else ():
                owners = (each for each in self._modules if use.path.startswith(f"{each}."))
                module = max(owners, key=len, default="")
                name = use.path.removeprefix(f"{module}.").partition(".")[0]
                is_needed = use.is_in_function and not (use.is_guarded or use.is_import)
                if is_needed and self._lacks(module, name) and not self._may_get(module, name):
                    yield module, name, user.path, use.line

    def _with_a_suspect_name(self, source: str, user: Module) -> set[str]:
        """Parsing is slow, so the text first shows which imported modules may lack a name."""
        imported = {each.path for each in read_imports(source, user)} & self._modules.keys()
        known_as = {each.rpartition(".")[2]: each for each in imported}
        known_as |= {alias: known_as.get(name, "") for name, alias in _aliases_in(source)}
        written = set(re.findall(r"\b(\w+)\.(?=(\w+))", source))
        return {known_as[key] for key, name in written if self._lacks(known_as.get(key, ""), name)}

    def _lacks(self, module: str, name: str) -> bool:
        if not (found := self._modules.get(module)) or found.is_extension:
            return False
        is_given = name.startswith("__") or f"{module}.{name}" in self._modules
        return not is_given and surely_lacks(self._text(found.path), name)

    def _may_get(self, module: str, name: str) -> bool:
        """Return whether some code sets such an attribute, or any attribute of that module."""
        last = module.rpartition(".")[2]
        for text in (self._text(e.path) for e in self._modules.values() if not e.is_extension):
            owner = "|".join([last, *(alias for each, alias in _aliases_in(text) if each == last)])
            any_name = rf"(?:setattr|vars)\([\w.]*\b(?:{owner})\b|\b(?:{owner})\.__dict__"
            if re.search(rf"""\.{name} *=[^=]|["']{name}["']|{any_name}""", text):
                return True
        return False


def _aliases_in(source: str) -> list[tuple[str, str]]:
    return re.findall(r"\b(\w+) as (\w+)", source)
