"""Which of the modules that look like tests or examples the rest of a package really imports."""

from collections.abc import Callable, Collection, Mapping
from functools import cache

from tftool.wheels.archive.modules import Module, parents
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.text import short_strings


def modules_in_use(
    modules: Mapping[str, Module],
    read: Callable[[str], str],
    *,
    candidates: set[str],
    tests: set[str],
    entry_modules: Collection[str],
) -> set[str]:
    """Return the candidates that an entry point or an ordinary module leads to.

    An import inside a function counts, and so does a package that names its submodule in a string,
    as in `__all__`. Neither counts for `tests`, since many packages have a function that runs them.
    """
    in_use: set[str] = set()
    pending = list(modules.keys() - candidates) if candidates else []
    packages_of_candidates = {name.rpartition(".")[0] for name in candidates} - candidates

    @cache
    def loaded_by(path: str) -> set[str]:
        return candidates.intersection([*parents(path), path])

    def use(path: str, *, is_certain: bool) -> None:
        if is_certain or not loaded_by(path) & tests:
            pending.extend(loaded_by(path) - in_use)
            in_use.update(loaded_by(path))

    for entry in entry_modules:
        use(entry, is_certain=True)
    while pending:
        module = modules[pending.pop()]
        source = "" if module.is_extension else read(module.path)
        for each in read_imports(source, module, lambda each: bool(loaded_by(each.path))):
            if not each.is_guarded:
                use(each.path, is_certain=each.runs_on_import)
        if module.name in packages_of_candidates:
            for text in short_strings(source):
                use(f"{module.name}.{text}", is_certain=False)
    return in_use
