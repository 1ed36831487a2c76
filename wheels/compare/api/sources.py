"""A wheel's modules as outlines, each read when it is first needed."""

import re

from tftool.config import ModulesConfig
from tftool.wheels.archive.modules import Module, find_modules, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.outline import Outline
from tftool.wheels.source.roles import roles_of_wheel
from tftool.wheels.source.text import read_source

Outlines = dict[tuple[Module, str], Outline]
"""Outlines by module and text. The wheels share it, so an unchanged module is parsed once."""


class Sources:
    """The Python code and the stubs of one wheel."""

    def __init__(self, wheel: Wheel, config: ModulesConfig, outlines: Outlines) -> None:
        self.wheel, self._outlines = wheel, outlines
        self.roles = roles_of_wheel(wheel, config)
        paths = wheel.installed_paths
        self.code = find_modules(path for path in paths if path.endswith(".py"))
        stubs = {re.sub(r"^(\w+)-stubs/", r"\1/", p)[:-1]: p for p in paths if p.endswith(".pyi")}
        self._stubs = {name: (m, stubs[m.path]) for name, m in find_modules(stubs).items()}
        self.compiled = {name for name, module in wheel.modules.items() if module.is_extension}
        # A stub does not show that its module exists, unless the wheel holds only stubs.
        real = wheel.modules.keys() or self._stubs.keys()
        self.names = {each for name in real for each in (*parents(name), name)}
        self.children: dict[str, list[str]] = {}
        for name in sorted(self.names):
            self.children.setdefault(name.rpartition(".")[0], []).append(name)
        self.unparsed: list[str] = []
        self._by_path: dict[str, Outline] = {}

    def text(self, path: str) -> str:
        """Return the text of the Python file that is installed at `path`."""
        return read_source(self.wheel, path)

    def outline(self, name: str) -> Outline | None:
        """Return the outline of a module's code, or None if it has no `.py` file."""
        module = self.code.get(name)
        return self._parse(module, module.path) if module else None

    def stub(self, name: str) -> Outline | None:
        """Return the outline of a module's `.pyi` file, if it has one."""
        return self._parse(*self._stubs[name]) if name in self._stubs else None

    def is_stub(self, outline: Outline | None) -> bool:
        """Return whether an outline is that of a `.pyi` file."""
        return outline is not None and outline is self.stub(outline.name)

    def _parse(self, module: Module, path: str) -> Outline:
        if path not in self._by_path:
            key = module, self.text(path)
            if key not in self._outlines:
                self._outlines[key] = Outline(*key)
            self._by_path[path] = self._outlines[key]
            if not self._outlines[key].is_readable:
                self.unparsed.append(module.name)
        return self._by_path[path]
