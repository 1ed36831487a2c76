"""What is gone from a release while its code still imports it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from packaging.utils import canonicalize_name

from tftool.results import Status
from tftool.text import some
from tftool.wheels.archive.modules import parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.walk import Api
from tftool.wheels.compare.change import Change
from tftool.wheels.compare.rule import WheelPair, rule
from tftool.wheels.source.imports import Import, read_imports


@rule("diff.import")
def imports(pair: WheelPair) -> Iterator[Change]:
    """The code imports no module and no dependency that this release has lost.

    A lost module that is still imported outside `try` and `if` fails, and no release note excuses
    that. A dropped requirement warns if the code still imports a package of its name.

    Fix: Have the build include it again, or remove the import.
    """
    new = pair.new_api
    modules, projects = _lost_modules(pair.old, new), _lost_dependencies(pair.old, pair.new)
    if not (modules or projects):
        return

    def lost_module(each: Import) -> str:
        if each.module in modules:
            return each.module
        # `from package import name` still works if the name is now an attribute.
        is_lost = each.path in modules and not new.namespace.lookup(each.module, each.name)
        return each.path if is_lost else ""

    def is_suspect(each: Import) -> bool:
        return bool(lost_module(each)) or each.package.lower() in projects

    module_users, project_users = defaultdict(set), defaultdict(set)
    for name, module in new.sources.code.items():
        suspects = read_imports(new.sources.text(module.path), module, is_suspect)
        if suspects and not new.sources.roles.of_module(name).is_left_out:
            for each in suspects:
                if not lost_module(each):
                    project_users[projects[each.package.lower()]].add(name)
                elif not each.is_guarded:
                    module_users[lost_module(each)].add(name)
    for name, users in sorted(module_users.items()):
        yield Change(name, f"The module is gone, and is still imported by {some(sorted(users))}.")
    for name, users in sorted(project_users.items()):
        message = f"It is no longer required, and is still imported by {some(sorted(users))}."
        hint = "Declare it again, unless the code works without it."
        yield Change(name, message, Status.WARN, hint=hint)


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
