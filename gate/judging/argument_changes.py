"""What has changed for users in one command: its arguments, and whether its code gets them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from tftool.gate.judging.script_options import CommandArgument, ScriptCommand, ScriptOptions
from tftool.text import plural, shorten, some
from tftool.wheels.compare.api.sources import Sources

_MANY, _BOOLEANS = 1000, ("True", "False")


@dataclass(frozen=True)
class ArgumentChange:
    """One change of an argument that is still there, or is new."""

    argument: CommandArgument
    message: str
    doubt: str = ""
    """Why it may hurt nobody."""
    refused: str = ""
    """A word that argparse took before `--help`, and now refuses."""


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
        return value in _BOOLEANS or self.has(given)


def changed_arguments(
    words: str,
    scripts: tuple[ScriptOptions, ScriptOptions],
    before: ReleaseCode,
    after: ReleaseCode,
) -> Iterator[ArgumentChange]:
    """Yield what makes a line with one command fail, or mean something else."""
    old, new = (each.commands[words] for each in scripts)
    # Subcommands may take the place of a positional argument, whose choices are then compared.
    if scripts[0].has_subcommands(words) == scripts[1].has_subcommands(words):
        yield from _other_positionals(old, new)
    yield from _newly_exclusive(old, new)
    above = [each.commands.get(words.rpartition(" ")[0]) for each in scripts if words]
    for now in (each for each in new.arguments if each.spellings):
        was = old.counterpart(now)
        if now.is_required and not (was and was.is_required):
            yield ArgumentChange(now, "It is now required.")
        outer = [each and each.counterpart(now) for each in above]
        is_also_above = outer and outer[0] and outer[1] and outer[1].name == now.name
        if is_also_above and now.has_a_default and not was:
            message = "If it is given before the subcommand, its default here now overwrites it."
            yield ArgumentChange(now, message)
    for was in old.arguments:
        if kept := new.counterpart(was):
            yield from _other_values(was, kept)
            yield from _other_default(was, kept, before, after)
            if _are_plain_and_differ(was.meaning, kept.meaning) and was.name == kept.name:
                message = f"It stood for `{was.meaning}`, and now stands for `{kept.meaning}`."
                yield ArgumentChange(was, message, "The code may expect that.")
            for variable in (each for each in was.variables if each not in kept.variables):
                may_be_derived = variable.endswith(f"_{kept.name.upper()}")
                if not (after.quotes(variable) or (may_be_derived and after.has("auto_envvar"))):
                    yield ArgumentChange(was, f"It no longer takes its value from {variable}.")
            if _is_no_longer_read(was, kept, before, after):
                message = "It is accepted, and no code reads its value any more."
                yield ArgumentChange(was, message, "That may be meant.")


def _other_positionals(old: ScriptCommand, new: ScriptCommand) -> Iterator[ArgumentChange]:
    was, now = ([each.name for each in command.positionals] for command in (old, new))
    if fewer := _fewer(_counts_of(old.positionals), _counts_of(new.positionals), "argument"):
        added = [each for each in new.positionals if each.name not in was]
        yield ArgumentChange((added or old.positionals)[-1], f"The command {fewer}")
    elif was != now and sorted(was) == sorted(now):
        yield ArgumentChange(old.positionals[0], f"The order is now {' '.join(now).upper()}.")


def _newly_exclusive(old: ScriptCommand, new: ScriptCommand) -> Iterator[ArgumentChange]:
    kept = [(was, now) for was in old.arguments if new.exclusive and (now := new.counterpart(was))]
    for (first, first_now), (second, second_now) in combinations(kept, 2):
        is_one_value = first.name == second.name or first_now is second_now
        is_lost = old.may_have_both(first, second) and not new.may_have_both(first_now, second_now)
        if is_lost and not is_one_value:
            message = f"It can no longer be given with {second.label}."
            yield ArgumentChange(first, message, "The code may have refused that already.")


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
        was_a_flag = old.is_an_attribute and old.counts == (0, 0)
        yield ArgumentChange(old, f"It {fewer}", refused=old.label if was_a_flag else "")
    if (old.type, new.type) == ("float", "integer"):
        refused = f"{old.label}=1.5" if old.spellings and old.checks_before_help else ""
        yield ArgumentChange(old, "It now takes only whole numbers.", refused=refused)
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
    if old.name != new.name:
        return  # under another name it may mean the opposite
    if (was, now, new.counts) == ("True", None, (0, 0)):
        yield ArgumentChange(old, "It was on by default, and now is `None`.", "That may mean on.")
    if was is None or now is None or not _are_plain_and_differ(was, now):
        return
    old_version, new_version = (each.sources.wheel.version.public for each in (before, after))
    if now == was.replace(old_version, new_version) or (
        new.ignores_case and now.casefold() == was.casefold()
    ):
        return
    message = f"Its default was `{shorten(was, 80)}`, and is now `{shorten(now, 80)}`."
    if before.has_literal(was) and after.has_literal(now):
        yield ArgumentChange(old, message)
    elif re.fullmatch(r"[\w.-]*", was + now):
        yield ArgumentChange(old, message, "It is computed, and may depend on the run.")


def _are_plain_and_differ(was: str | None, now: str | None) -> bool:
    """A flag that now stores a count or a level, and not a boolean, cannot be compared."""
    if was is None or now is None or (was in _BOOLEANS) != (now in _BOOLEANS):
        return False
    return was.removesuffix(".0") != now.removesuffix(".0")


def _is_no_longer_read(
    old: CommandArgument, new: CommandArgument, before: ReleaseCode, after: ReleaseCode
) -> bool:
    """The command's function may show that. For argparse, so may the text of all the modules."""
    if new.is_ignored and not old.is_ignored and old.name == new.name:
        return True
    if not (old.is_an_attribute and new.is_an_attribute and old.name in before.attributes):
        return False
    is_read = new.name in after.attributes or after.quotes(new.name)
    return not (is_read or after.has(r"\bvars\(|__dict__|_get_kwargs|getattr\(\w+, \w"))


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
