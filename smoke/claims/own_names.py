"""The names that functions take from the wheel's other modules, as in `settings.LIMIT`."""

import re
from collections.abc import Iterator
from functools import cache, partial

from tftool.wheels.archive.modules import Module, module_at, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.text import read_source, surely_lacks
from tftool.wheels.source.uses import uses_of


class OwnNames:
    """Reads one wheel. Given an `earlier` one, it passes over what that had in the same form."""

    def __init__(self, wheel: Wheel, earlier: "OwnNames | None" = None) -> None:
        self._earlier = earlier
        self._modules, self._text = wheel.modules, cache(partial(read_source, wheel))

    def absent(self, files: list[str]) -> Iterator[tuple[str, str, str, int]]:
        """Yield the module, the name, the file and the line of each use that nothing can meet."""
        for user in filter(None, map(module_at, files)):
            source = self._text(user.path)
            imported = self._with_a_suspect_name(source, user)
            for use in uses_of(imported, source, user) if imported else ():
                owners = (each for each in parents(use.path) if each in self._modules)
                module = max(owners, key=len, default="")
                name = use.path.removeprefix(f"{module}.").partition(".")[0]
                is_needed = use.is_in_function and not (use.is_guarded or use.is_import)
                if is_needed and self._lacks(module, name) and not self._may_get(module, name):
                    yield module, name, user.path, use.line

    def _with_a_suspect_name(self, source: str, user: Module) -> set[str]:
        """Parsing is slow, so the text first shows which imported modules may lack a name."""
        imported = {each.path for each in read_imports(source, user)} & self._modules.keys()
        known_as = {each.rpartition(".")[2]: each for each in imported}
        known_as |= {
            alias: known_as[name] for name, alias in _aliases_in(source) if name in known_as
        }
        # A pattern that starts with plain text is far quicker than one that starts with `\b`.
        written = {
            (key, name)
            for key in known_as
            for name in set(re.findall(rf"{key}\.(?<!\w{key}\.)(\w+)", source))
        }
        return {
            module
            for key, name in written
            if self._lacks(module := known_as[key], name)
            if not (self._earlier and self._earlier.had_it_so(user, f"{key}.{name}", module))
        }

    def had_it_so(self, user: Module, expression: str, module: str) -> bool:
        """Return whether a module has an expression for a name that another module lacks."""
        same = self._modules.get(user.name)
        is_written = bool(same and expression in self._text(same.path))
        return is_written and self._lacks(module, expression.rpartition(".")[2])

    def _lacks(self, module: str, name: str) -> bool:
        if not (found := self._modules.get(module)) or found.is_extension:
            return False
        is_given = name.startswith("__") or f"{module}.{name}" in self._modules
        return not is_given and surely_lacks(self._text(found.path), name)

    def _may_get(self, module: str, name: str) -> bool:
        """Return whether some code sets such an attribute, or any attribute of that module."""
        last = module.rpartition(".")[2]
        texts = (self._text(each.path) for each in self._modules.values() if not each.is_extension)
        for text in (each for each in texts if name in each or last in each):
            owner = "|".join([last, *(alias for each, alias in _aliases_in(text) if each == last)])
            any_name = rf"(?:setattr|vars)\([\w.]*\b(?:{owner})\b|\b(?:{owner})\.__dict__"
            if re.search(rf"""\.{name} *=[^=]|["']{name}["']|{any_name}""", text):
                return True
        return False


def _aliases_in(source: str) -> list[tuple[str, str]]:
    lines = (each for each in source.split("\n") if " as " in each)
    return [found for line in lines for found in re.findall(r"\b(\w+) as (\w+)", line)]
