"""What to ask the two installed releases."""

from collections.abc import Iterator
from dataclasses import replace

from tftool.smoke.probes.names import NameQuestion
from tftool.wheels.archive.modules import parents
from tftool.wheels.compare.api.public import Exposure
from tftool.wheels.compare.change import Break, BreakKind, PublicName
from tftool.wheels.compare.rule import WheelPair


def question_for(broken: Break, api: PublicName, pair: WheelPair) -> NameQuestion:
    if api.is_whole_module:
        return NameQuestion(api.paths[0])
    return replace(_split(api.paths[0], pair), condition=broken.condition)


def _split(path: str, pair: WheelPair) -> NameQuestion:
    module = next(filter(pair.old_api.sources.names.__contains__, reversed(parents(path))), path)
    return NameQuestion(module, path[len(module) + 1 :])


def compiled_questions(pair: WheelPair) -> Iterator[NameQuestion]:
    """Yield a question for each public module or name whose compiled code has changed."""
    old, changes = pair.old_api, pair.api_changes

    def has_changed(module: str) -> bool:
        wheels = [wheel for wheel in (pair.old, pair.new) if module in wheel.modules]
        checksums = {wheel.installed_paths[wheel.modules[module].path].CRC for wheel in wheels}
        return module in old.sources.compiled and len(checksums) == len(wheels)

    for module in dict.fromkeys(changes.modules):
        outline = old.sources.outline(module)
        for source in filter(has_changed, [module, *(outline.scope.stars if outline else ())]):
            yield NameQuestion(module, explore=source)
    for path, source in changes.from_compiled.items():
        if has_changed(source):
            yield replace(_split(path, pair), explore=source)


def questions_inside(
    broken: Break, question: NameQuestion, pair: WheelPair
) -> Iterator[NameQuestion]:
    """Yield the names in a removed module or class. A stand-in for it has to have them too."""
    old = pair.old_api
    if broken.kind is not BreakKind.REMOVED:
        return
    if not question.attributes:
        names = old.surface.names(question.module)
        offered = (name for name in names if names[name] > Exposure.MAYBE)
        yield from (NameQuestion(question.module, name) for name in offered)
        submodules = old.surface.submodules(question.module)
        yield from (NameQuestion(f"{question.module}.{name}") for name in submodules)
    elif (
        found := old.namespace.lookup(question.module, question.attributes)
    ) and found.kind == "class":
        members = (name for name in sorted(old.classes[found].own) if name[0] != "_")
        yield from (
            NameQuestion(question.module, f"{question.attributes}.{name}") for name in members
        )
