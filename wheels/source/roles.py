"""What each module of a wheel is for: for users, for the package itself, or for its developers.

A name alone decides only where the whole name is a firm convention, as with a `tests` folder or a
leading underscore. A name such as `t_test.py` or `email_templates.py` is merely a reason to read
the file. And what the package itself imports is not left out.
"""

import posixpath
from collections.abc import Callable, Collection, Iterable
from fnmatch import fnmatchcase
from functools import cache, cached_property, lru_cache, partial

from tftool import known_packages
from tftool.checks import define
from tftool.config import ModulesConfig
from tftool.results import Result
from tftool.text import plural, some
from tftool.wheels.archive.modules import Module, find_modules, module_at, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.folders import FolderRoles
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.role import (
    MAYBE_EXAMPLES,
    MAYBE_TESTS,
    Role,
    has_placeholders,
    is_build_script,
    is_example,
    is_test_code,
)
from tftool.wheels.source.text import read_source, short_strings

_LEFT_OUT = define(
    "STAGE.left-out",
    """The report lists the modules that a stage did not check.

    Tests, examples, templates and build scripts often cannot be imported, and users do not miss
    them. So the audit, the smoke tests and the comparison leave them out. The smoke tests and the
    comparison also leave out vendored code. This result never fails or warns.

    Fix: If a listed module is for users, add it to `include` under [tool.tftool.modules].
    """,
)


_INTERNAL_NAMES = {"src", "internal", "internals", "impl"}
_CODE = (".py", ".so", ".pyd")


class Roles:
    """The roles of the modules and files in one wheel or source tree."""

    def __init__(
        self,
        paths: Iterable[str],
        read: Callable[[str], str],
        *,
        project: str,
        config: ModulesConfig,
        entry_modules: Collection[str] = (),
    ) -> None:
        """`paths` are as in site-packages. `read` gives the text of a Python file among them."""
        all_paths, self._read = list(paths), read
        self._own_name = project.lower().replace("-", "_")
        self._config, self._entry_modules = config, entry_modules
        self._modules = find_modules(path for path in all_paths if path.endswith(_CODE))
        self._folders = FolderRoles(all_paths, self._modules, read, own_name=self._own_name)
        self._module_roles: dict[str, Role] = {}

    def of_module(self, name: str) -> Role:
        """Return a module's role. One that is not in the wheel is judged by its folders alone."""
        role = self._by_itself(name)
        if role.is_left_out and role is not Role.EXCLUDED and name in self._needed:
            return Role.PRIVATE
        return role

    def is_api(self, name: str) -> bool:
        """Return whether a module's role is PUBLIC. This reads far less than `of_module` may."""
        return self._by_itself(name) is Role.PUBLIC

    def is_test(self, name: str) -> bool:
        """Return whether a module's role is TEST. This reads less than `of_module` may."""
        return self._by_itself(name) is Role.TEST and name not in self._needed

    def is_api_of_parent(self, name: str) -> bool:
        """Return whether a submodule would be public if the package that holds it were."""
        parent, _, last = name.rpartition(".")
        role = self._by_itself(name)
        is_set_apart = role.is_left_out or role is Role.VENDORED
        has_public_name = _by_visibility(f"package.{last}") is Role.PUBLIC
        is_suspect = MAYBE_TESTS.fullmatch(last) or MAYBE_EXAMPLES.fullmatch(last)
        is_so_by_its_parent = role is self._by_itself(parent) and not is_suspect
        return has_public_name and (not is_set_apart or is_so_by_its_parent)

    def of_file(self, path: str) -> Role:
        """Return the role of any file, such as data or a library, by its path in site-packages."""
        if (module := module_at(path)) and module.name in self._modules:
            return self.of_module(module.name)
        folder = posixpath.dirname(path)
        return (
            self._configured(folder.replace("/", "."))
            or self._folders.of_folder(folder)
            or Role.PUBLIC
        )

    def report_left_out(self, stage: str, *, with_vendored: bool = False) -> list[Result]:
        """Return the result that lists what a stage leaves out, if it leaves out anything."""
        left_out = {
            name: role
            for name in self._modules
            if (role := self.of_module(name)).is_left_out
            or (with_vendored and role is Role.VENDORED)
        }
        if not left_out:
            return []
        # A package is listed once, not once for each module in it.
        listed = [
            f"{name} ({role.value})"
            for name, role in left_out.items()
            if not any(parent in left_out for parent in parents(name))
        ]
        message = f"{plural(len(left_out), 'module')} not checked: {some(listed)}."
        return [_LEFT_OUT.for_stage(stage).skipped("modules", message, detail="\n".join(listed))]

    def _by_itself(self, name: str) -> Role:
        """Return a module's role, without asking whether the package imports it."""
        if name not in self._module_roles:
            self._module_roles[name] = self._configured(name) or self._decide(name)
        return self._module_roles[name]

    def _configured(self, name: str) -> Role | None:
        def is_matched(patterns: Iterable[str]) -> bool:
            names = (*parents(name), name)
            return any(fnmatchcase(each, pattern) for pattern in patterns for each in names)

        if self._config.include and is_matched(self._config.include):
            return Role.PUBLIC if _by_visibility(name) is Role.PUBLIC else Role.INTERNAL
        return Role.EXCLUDED if self._config.exclude and is_matched(self._config.exclude) else None

    def _decide(self, name: str) -> Role:
        module = self._modules.get(name)
        folder = posixpath.dirname(module.path) if module else name.replace(".", "/")
        by_folder = self._folders.of_folder(folder)
        if by_folder and by_folder.is_left_out:
            return by_folder
        by_content = self._by_content(module) if module else None
        return by_content or by_folder or _by_visibility(name)

    def _by_content(self, module: Module) -> Role | None:
        """Read a module whose name suggests that it is not ordinary code."""
        name = module.name.rpartition(".")[2]
        if module.name.lower() == self._own_name or module.name in self._entry_modules:
            return None
        if module.is_extension:  # it cannot be read, but a private one is only there to be imported
            return Role.TEST if name.startswith("_") and MAYBE_TESTS.fullmatch(name) else None
        if "template" in module.name.lower() and has_placeholders(self._read(module.path)):
            return Role.TEMPLATE
        if module.is_package:
            return None
        source = partial(self._read, module.path)
        if name == "conftest":
            return Role.TEST
        if name == "setup" and is_build_script(source(), module):
            return Role.BUILD_SCRIPT
        if MAYBE_TESTS.fullmatch(name) and is_test_code(source(), module):
            return Role.TEST
        if MAYBE_EXAMPLES.fullmatch(name) and is_example(source(), module):
            return Role.EXAMPLE
        return None

    @cached_property
    def _needed(self) -> set[str]:
        """The modules that would be left out, but that an entry point or other code leads to.

        An import inside a function counts, and so does a package that names its submodule in a
        string, as in `__all__`. Neither counts for tests: many packages can run their own.
        """
        roles = {name: self._by_itself(name) for name in self._modules}
        candidates = {name for name, role in roles.items() if role.is_left_out}
        tests = {name for name, role in roles.items() if role is Role.TEST}
        in_use: set[str] = set()
        pending = list(self._modules.keys() - candidates) if candidates else []
        packages_of_candidates = {name.rpartition(".")[0] for name in candidates} - candidates

        @cache
        def loaded_by(path: str) -> set[str]:
            return candidates.intersection([*parents(path), path])

        def use(path: str, *, is_certain: bool) -> None:
            if is_certain or not loaded_by(path) & tests:
                pending.extend(loaded_by(path) - in_use)
                in_use.update(loaded_by(path))

        for entry in self._entry_modules:
            use(entry, is_certain=True)
        while pending:
            module = self._modules[pending.pop()]
            source = "" if module.is_extension else self._read(module.path)
            for each in read_imports(source, module, lambda each: bool(loaded_by(each.path))):
                if not each.is_guarded:
                    use(each.path, is_certain=each.runs_on_import)
            if module.name in packages_of_candidates:
                for text in short_strings(source):
                    use(f"{module.name}.{text}", is_certain=False)
        return in_use


@lru_cache(maxsize=4)  # several stages ask, and an answer may take reading every module
def roles_of_wheel(wheel: Wheel, config: ModulesConfig) -> Roles:
    """Return the roles in a wheel."""
    return roles_of_unpacked(wheel, config, partial(read_source, wheel))


def roles_of_unpacked(wheel: Wheel, config: ModulesConfig, read: Callable[[str], str]) -> Roles:
    """Return the roles in a wheel whose files `read` gives."""
    return Roles(
        wheel.installed_paths,
        read,
        project=wheel.name,
        config=config,
        entry_modules=[entry.module for entry in wheel.entry_points],
    )


def _by_visibility(name: str) -> Role:
    parts = name.split(".")
    if any(
        part.startswith("_") or part.endswith(known_packages.RUNTIME_MODULE_ENDINGS)
        for part in parts
    ):
        return Role.PRIVATE
    return Role.PUBLIC if _INTERNAL_NAMES.isdisjoint(parts[1:]) else Role.INTERNAL
