"""What is gone from a release while its code still imports it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from packaging.utils import canonicalize_name

from tftool.results import Result, Status
from tftool.text import some
from tftool.wheels.archive.modules import is_for_users, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.walk import Api
from tftool.wheels.compare.change import Change
from tftool.wheels.source.imports import Import, unguarded_imports
from tftool.wheels.source.text import without_text


def compare_imports(old: Wheel, new: Api) -> Iterator[Change]:
    """No release note excuses these, so they come without one."""
    modules, projects = _lost_modules(old, new), _lost_dependencies(old, new.sources.wheel)
    # Only a module that has one of these words is looked at.
    words = {name.rpartition(".")[2] for name in modules}
    names_project = re.compile(rf"(?im)^[ \t]*(?:import|from) +({'|'.join(projects)})\b")

    def is_lost(wanted: Import) -> bool:
        return wanted.path in modules and not (wanted.name and new.namespace.lookup(*wanted))

    users: dict[str, list[str]] = defaultdict(list)
    for module in new.sources.code.values() if modules or projects else ():
        source = new.sources.text(module.path) if is_for_users(module.name) else ""
        if len(words) > 20 or any(word in source for word in words):
            for path in {e.path for e in unguarded_imports(source.encode(), module, is_lost)}:
                users[path].append(module.name)
        if any(name in source.lower() for name in projects) and names_project.search(source):
            for name in set(map(str.lower, names_project.findall(without_text(source)))):
                users[name].append(module.name)
    for name, importers in sorted(users.items()):
        rest = f"and is still imported by {some(importers)}."
        if name in modules:
            hint = "Have the build include it again, or remove the import."
            result = Result("diff.import", name, Status.FAIL, f"The module is gone, {rest}", hint)
        else:
            hint = "Declare it again, unless the code works without it."
            message = f"It is no longer required, {rest}"
            result = Result("diff.import", projects[name], Status.WARN, message, hint)
        yield Change(result)


def _lost_modules(old: Wheel, new: Api) -> set[str]:
    """Only below a package of this wheel that could not supply them in some other way."""

    def is_certain(name: str) -> bool:
        owners = [parent for parent in parents(name) if parent in new.sources.wheel.modules]
        texts = (outline.source for each in owners if (outline := new.sources.outline(each)))
        return bool(owners) and not any(
            re.search(r"sys\.modules\[.*\] *=[^=]|meta_path|__path__", text) for text in texts
        )

    return set(filter(is_certain, old.modules.keys() - new.sources.names))


def _lost_dependencies(old: Wheel, new: Wheel) -> dict[str, str]:
    """By the names under which they are most likely imported, in lower case."""
    was = {canonicalize_name(each.name) for each in old.requirements if not each.marker}
    lost = was - {canonicalize_name(each.name) for each in new.requirements}
    return {
        name.replace("-", "_"): project
        for project in sorted(lost)
        for name in (project, re.sub(r"^(python-|py(?=\w{3}))|-python$", "", project))
        if name.replace("-", "_") not in new.modules
    }
