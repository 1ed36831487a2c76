"""What has changed for users in one command: its arguments, and whether its code gets them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tftool.gate.judging.script_options import CommandArgument, ScriptCommand, ScriptOptions
from tftool.text import plural, shorten, some
from tftool.wheels.compare.api.sources import Sources

_MANY = 1000


@dataclass(frozen=True)
class ArgumentChange:
    """One change of an argument that is still there, or is new."""

    argument: CommandArgument
    message: str
    doubt: str = ""
    """Why it may hurt nobody."""


@dataclass(frozen=True)
class ReleaseCode:
    """The text of a release's modules, which is read only if a question needs it."""

    sources: Sources

    @cached_property
    def _texts(self) -> list[str]:
        return [self.sources.text(each.path) for each in self.sources.code.values()]

    @cached_property
    def attributes(self) -> set[str]:
        return {name for text in self._texts for name in re.findall(r"\.(\w+)", text)}

    def has(self, pattern: str) -> bool:
        """Return whether any module matches a regular expression."""
        return any(map(re.compile(pattern).search, self._texts))

    def quotes(self, name: str) -> bool:
        """Return whether a name is in a string, other than where an argument is defined."""
        return self.has(rf"""(?<!dest=)(?<!add_argument\()["']{re.escape(name)}["']""")

    def has_literal(self, value: str) -> bool:
        """Return whether the code gives something this value. A flag's default needs no code."""
        given = rf"""[=:,(\[] ?["']?{re.escape(value)}["']?[,)\]}}\s]"""
        return value in ("True", "False") or self.has(given)


def changed_arguments(
    old: ScriptCommand, new: ScriptCommand, before: ReleaseCode, after: ReleaseCode
) -> Iterator[ArgumentChange]:
    """Yield what makes a command line fail, or mean something else."""
    for now in new.arguments:
        was = old.counterpart(now)
        if now.spellings and now.is_required and not (was and was.is_required):
            yield ArgumentChange(now, "It is now required.")
    if fewer := _fewer(_counts_of(old.positionals), _counts_of(new.positionals), "argument"):
        added = [each for each in new.positionals if not old.counterpart(each)]
        yield ArgumentChange((added or old.positionals)[-1], f"The command {fewer}")
    for was in old.arguments:
        if kept := new.counterpart(was):
            yield from _other_values(was, kept)
            yield from _other_default(was, kept, before, after)
            for variable in was.variables:
                if variable not in kept.variables and not after.quotes(variable):
                    yield ArgumentChange(was, f"It no longer takes its value from {variable}.")
            if _is_no_longer_read(was, kept, before, after):
                message = "It is accepted, and no code reads its value any more."
                yield ArgumentChange(was, message, "That may be meant.")


def _counts_of(positionals: list[CommandArgument]) -> tuple[int, int]:
    most = sum(each.counts[1] for each in positionals)
    return sum(each.counts[0] for each in positionals), min(most, _MANY)


def _fewer(old: tuple[int, int], new: tuple[int, int], noun: str) -> str:
    """Say which numbers of values are no longer taken, or return ""."""
    if new[0] > old[0]:
        return f"now needs {plural(new[0], noun)}, and took {old[0] or 'none'}."
    if new[1] < old[1]:
        return f"now takes at most {plural(new[1], noun)}." if new[1] else f"now takes no {noun}."
    return ""


def _other_values(old: CommandArgument, new: CommandArgument) -> Iterator[ArgumentChange]:
    if old.spellings and (fewer := _fewer(old.counts, new.counts, "value")):
        yield ArgumentChange(old, f"It {fewer}")
    if (old.type, new.type) == ("float", "integer"):
        yield ArgumentChange(old, "It now takes only whole numbers.")
    took_any_text = old.type == "text" and old.counts[1] and not old.choices
    if took_any_text and (new.choices or new.type in ("integer", "float")):
        message = f"It took any text, and now takes only {some(new.choices) or 'a number'}."
        yield ArgumentChange(old, message, "The code may have refused the rest already.")
    if old.adds_up and new.adds_up is False:
        yield ArgumentChange(old, "If it is given twice, it now keeps only the last value.")
    if old.ignores_case and old.choices and new.choices and new.is_exact:
        yield ArgumentChange(old, "Its value must now have the right capitals.")


def _other_default(
    old: CommandArgument, new: CommandArgument, before: ReleaseCode, after: ReleaseCode
) -> Iterator[ArgumentChange]:
    """A default that is not in the source may be a path or a time, which differs in each run."""
    was, now = old.default, new.default
    if was is None or now is None or old.name != new.name:
        return  # under another name it may mean the opposite
    versions = (each.sources.wheel.version.public for each in (before, after))
    if now in (
        was,
        was.replace(next(versions), next(versions)),
        f"{was}.0",
        was.removesuffix(".0"),
    ):
        return
    message = f"Its default was `{shorten(was, 80)}`, and is now `{shorten(now, 80)}`."
    if before.has_literal(was) and after.has_literal(now):
        yield ArgumentChange(old, message)
    elif re.fullmatch(r"[\w.-]*", was + now):
        yield ArgumentChange(old, message, "It is computed, and may depend on the run.")


def _is_no_longer_read(
    old: CommandArgument, new: CommandArgument, before: ReleaseCode, after: ReleaseCode
) -> bool:
    """The command's function may show that. For argparse, so may the text of all the modules."""
    if new.is_ignored and not old.is_ignored and old.name == new.name:
        return True
    if not (old.is_an_attribute and new.is_an_attribute and old.name in before.attributes):
        return False
    is_read = new.name in after.attributes or after.quotes(new.name)
    return not (is_read or after.has(r"\bvars\(|__dict__|_get_kwargs"))


def new_crash(words: str, old: ScriptOptions, new: ScriptOptions, code: ReleaseCode) -> str:
    """Say why a command now raises although its parser accepts it, or return ""."""
    was, now = old.commands[words], new.commands[words]
    if now.wrong_call and not was.wrong_call:
        return f"Its function does not fit its options, and raises TypeError: {now.wrong_call}."
    # The script's own function may read an option only for the subcommand that has it.
    options = {each.name for command in new.commands.values() for each in command.arguments}
    lost = {*was.presets, *(each.name for each in was.arguments)} - new.stored_for(words)
    for name in sorted(lost & {*now.reads, *({*new.reads} - options)}):
        if not (code.has(rf"\.{name} *=[^=]") or code.quotes(name)):
            return f"The code reads `{name}` of the parsed arguments, which is no longer set."
    return ""
