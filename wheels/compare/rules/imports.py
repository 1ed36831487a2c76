"""What is gone from a release while its code still imports it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from packaging.utils import canonicalize_name

from tftool.policy import WARN
from tftool.text import some
from tftool.wheels.archive.modules import Module, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.walk import Api
from tftool.wheels.compare.change import Change
from tftool.wheels.compare.rule import WheelPair, rule
from tftool.wheels.source.computed_imports import IMPORTERS, computed_imports
from tftool.wheels.source.imports import Import, read_imports
from tftool.wheels.source.text import surely_lacks

_DEPENDENCY = "the code imports a package that is named like a dropped requirement"
_SOME_LEFT = "only some of the modules that a computed name fits are gone"


@rule("diff.import", {_DEPENDENCY: WARN, _SOME_LEFT: WARN})
def imports(pair: WheelPair) -> Iterator[Change]:
    """The code imports no module, name or dependency that this release has lost.

    A lost module that is still imported outside `try` and `if` fails. So does a lost name that a
    function imports. No release note excuses that.

    The same holds for modules that the code loads by a computed name, such as `f".table{n}"`.

    Fix: Bring it back, or correct the import.
    """
    new = pair.new_api
    modules, projects = _lost_modules(pair.old, new), _lost_dependencies(pair.old, pair.new)
    changed = _changed_modules(pair)
    if not (modules or projects or changed):
        return

    text_of = cache(new.sources.text)

    @cache
    def is_lost_name(module: str, name: str) -> bool:
        if module not in changed or f"{module}.{name}" in new.sources.names or name in ("", "*"):
            return False
        is_gone = surely_lacks(text_of(new.sources.code[module].path), name)
        return bool(is_gone and pair.old_api.namespace.lookup(module, name))

    def lost_path(each: Import) -> str:
        if each.module in modules:
            return each.module
        # `from package import name` still works if the name is now an attribute.
        is_lost = each.path in modules and not new.namespace.lookup(each.module, each.name)
        # A lost name that is imported at once fails the smoke tests.
        is_lost = is_lost or (not each.runs_on_import and is_lost_name(each.module, each.name))
        return each.path if is_lost else ""

    def is_suspect(each: Import) -> bool:
        is_lost = lost_path(each) or is_lost_name(each.module, each.name)
        return bool(is_lost) or each.package.lower() in projects

    module_users, project_users = defaultdict(set), defaultdict(set)
    files: dict[str, str] = {}
    for name, module in new.sources.code.items():
        source = new.sources.text(module.path)
        if modules and any(word in source for word in IMPORTERS):
            yield from _loaded_by_name(module, source, modules, pair)
        suspects = read_imports(source, module, is_suspect)
        if suspects and not new.sources.roles.of_module(name).is_left_out:
            for each in suspects:
                if each.package.lower() in projects and not lost_path(each):
                    project_users[projects[each.package.lower()]].add(name)
                elif lost_path(each) and not each.is_guarded:
                    module_users[lost_path(each)].add(name)
                    files.setdefault(lost_path(each), module.path)
    for name, users in sorted(module_users.items()):
        noun = "module" if name in modules else "name"
        message = f"The {noun} is gone, and is still imported by {some(sorted(users))}."
        yield Change(name, message, file=files[name])
    for name, users in sorted(project_users.items()):
        message = f"It is no longer required, and is still imported by {some(sorted(users))}."
        hint = "Declare it again, unless the code works without it."
        yield Change(name, message, facts={_DEPENDENCY: True}, hint=hint)


def _loaded_by_name(
    module: Module, source: str, lost: set[str], pair: WheelPair
) -> Iterator[Change]:
    was, now = pair.old_api.sources, pair.new_api.sources
    for each in computed_imports(source, module):
        gone = [name for name in sorted(lost) if each.matches(name)]
        gone = [name for name in gone if not was.roles.of_module(name).is_for_developers]
        if not gone or now.roles.of_module(module.name).is_left_out:
            continue
        left = [name for name in now.names if each.matches(name) and name != module.name]
        # A lazy loader such as `f".{name}"` fits every submodule, and any may be removed.
        if not (left and each.pattern.endswith(".*")):
            how_many = "some" if left else "all"
            message = f"{module.name} loads these by name, and {how_many} are gone: {some(gone)}."
            facts = {_SOME_LEFT: left}
            yield Change(each.pattern, message, facts=facts, file=module.path, line=each.line)


def _changed_modules(pair: WheelPair) -> set[str]:
    was, now = pair.old.installed_paths, pair.new.installed_paths
    code = pair.new_api.sources.code.values()
    return {m.name for m in code if m.path in was and was[m.path].CRC != now[m.path].CRC}


def _lost_modules(old: Wheel, new: Api) -> set[str]:
    """Return the modules that are gone, unless their package may supply them in another way."""

    def is_certain(name: str) -> bool:
        owners = [parent for parent in parents(name) if parent in new.sources.wheel.modules]
        texts = (outline.source for each in owners if (outline := new.sources.outline(each)))
        return bool(owners) and not any(
            re.search(r"sys\.modules\[.*\] *=[^=]|meta_path|__path__", text) for text in texts
        )

    return set(filter(is_certain, old.modules.keys() - new.sources.names))


def _lost_dependencies(old: Wheel, new: Wheel) -> dict[str, str]:
    """Return the dropped requirements, by their likely import names in lower case."""
    was = {canonicalize_name(each.name) for each in old.requirements if not each.marker}
    lost = was - {canonicalize_name(each.name) for each in new.requirements}
    return {
        name.replace("-", "_"): project
        for project in sorted(lost)
        for name in (project, re.sub(r"^(python-|py(?=\w{3}))|-python$", "", project))
        if name.replace("-", "_") not in new.modules
    }
