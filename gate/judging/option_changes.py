"""How the options of a script differ in two releases, once both have been asked."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from tftool.checks import define
from tftool.gate.judging.argument_changes import ReleaseCode, changed_arguments, new_crash
from tftool.gate.judging.script_options import CommandArgument, ScriptOptions
from tftool.policy import NEW, WARN
from tftool.results import Result
from tftool.wheels.compare.change import Break, BreakKind

_ONLY_IN_HELP = "only the text of `--help` shows it, so the option may just be hidden"
_MAY_BE_HARMLESS = (
    "the code may make up for it, as when nothing reads a value or fewer texts are taken"
)
OPTION = define(
    "diff.option",
    """Each command line that worked is still accepted, and means what it did.

    Users write them into their scripts and CI jobs. The gate asks argparse, click or Typer for the
    subcommands and the arguments of both releases. It compares their choices, defaults, numbers of
    values, types and variables, and whether they are required. It also checks that the code still
    gets and reads each value. For other parsers it compares the long options in `--help`.

    The subject is `SCRIPT [SUBCOMMAND] --option`. An option that is now hidden is still there.

    Fix: Keep the old spelling as an alias, or tell users in the release notes.
    """,
    {_ONLY_IN_HELP: WARN, _MAY_BE_HARMLESS: WARN},
)
_OPTION_IN_HELP = re.compile(r"(?m)^\W*?(?:-\w, )?(--[\w-]+)")
_RESTORE_IT = "Restore it, or tell users in the release notes."
OptionFinding = tuple[Result, Break | None]


@dataclass(frozen=True)
class ScriptPair:
    """One script in both releases."""

    name: str
    old: ScriptOptions
    new: ScriptOptions
    code: tuple[ReleaseCode, ReleaseCode]
    """That of the old release, and that of the new one."""
    help_of: Callable[[str], str]
    """Gives the help of a subcommand in the new release."""

    def findings(self) -> list[OptionFinding]:
        """Return what has changed for users, or one result that passes."""
        is_exact = self.old.is_exact and self.new.is_exact
        shown = [words for words, is_shown in self.old.words.items() if is_shown]
        if not is_exact:
            shown = [words for words in shown if words.startswith("--") and words != "--help"]
        lost = self._lost_words(shown)
        found = [self._removed(words, lost, is_exact=is_exact) for words in lost]
        for words, command in self.old.commands.items():
            if words in self.new.commands and not command.is_alias:
                found += self._compare(words)
        kept = OPTION.passed(self.name, f"It keeps its {len(shown):,} options and subcommands.")
        return found or [(kept, None)]

    def _lost_words(self, shown: list[str]) -> list[str]:
        """Return what is gone, without what has gone with its subcommand."""
        # A command may add the options of a subcommand only once that is named.
        in_help = cache(lambda above: _OPTION_IN_HELP.findall(self.help_of(above)))
        absent = (words.rpartition(" ") for words in shown if words not in self.new.words)
        lost = [
            f"{above} {last}".strip()
            for above, _, last in absent
            if not above or last not in in_help(above)
        ]
        return [words for words in lost if not any(words.startswith(f"{each} ") for each in lost)]

    def _removed(self, words: str, lost: list[str], *, is_exact: bool) -> OptionFinding:
        above, _, last = words.rpartition(" ")
        command, old = f"{self.name} {above}".strip(), self.old.commands.get(above)
        noun = "option" if last.startswith("-") else "subcommand"
        # The notes need only one spelling of an option that is gone in all of them.
        spellings = (each.spellings for each in (old.arguments if old else ()))
        same = next((each for each in spellings if last in each), [])
        also = [each for each in same if f"{above} {each}".strip() in lost]
        note = f"Removed the `{last}` {noun} of `{command}`."
        why = "" if is_exact else "It may only be hidden."
        message = f"The {noun} was removed." if is_exact else "The help no longer has it."
        facts, witness = {NEW: True, _ONLY_IN_HELP: not is_exact}, _help_has(command, last)
        return (
            OPTION.found(f"{command} {last}", message, facts, witness=witness),
            self._break(BreakKind.OPTION_REMOVED, above, note, (last, *also), why),
        )

    def _break(
        self, kind: BreakKind, words: str, note: str, names: tuple[str, ...], why_harmless: str = ""
    ) -> Break:
        own = tuple(words.split()[-1:])
        others = {e.split()[-1] for e in self.old.commands if own and e} - {*words.split()}
        return Break(
            kind=kind,
            note=note,
            names=names,
            related=own,
            unrelated=tuple(sorted(others)),
            why_harmless=why_harmless,
        )

    def _compare(self, words: str) -> Iterator[OptionFinding]:
        command = f"{self.name} {words}".strip()
        old, new = self.old.commands[words], self.new.commands[words]
        if crash := new_crash(words, self.old, self.new, self.code[1]):
            hint = "Use the same names in the parser and in the function."
            yield OPTION.found(command, crash, {NEW: True}, hint=hint), None
        for was in old.arguments:
            if now := new.counterpart(was):
                yield from self._lost_choices(words, was, now)
        for each in changed_arguments(words, (self.old, self.new), *self.code):
            if not (crash and each.doubt):
                subject = f"{command} {each.argument.label}"
                names = tuple(each.argument.spellings) or (each.argument.name, command.split()[-1])
                note, facts = (
                    f"`{subject}`: {each.message}",
                    {NEW: True, _MAY_BE_HARMLESS: each.doubt},
                )
                yield (
                    OPTION.found(
                        subject,
                        each.message,
                        facts,
                        hint=_RESTORE_IT,
                        witness=each.refused and _takes(command, each.refused),
                    ),
                    self._break(BreakKind.OPTION_CHANGED, words, note, names, each.doubt),
                )

    def _lost_choices(
        self, words: str, old: CommandArgument, new: CommandArgument
    ) -> Iterator[OptionFinding]:
        command, option = f"{self.name} {words}".strip(), old.label
        spelt = str if new.is_exact else str.casefold
        kept = set(map(spelt, new.choices))
        for choice in (each for each in old.choices if kept and spelt(each) not in kept):
            note = f"Removed the choice `{choice}` from `{command} {option}`."
            witness = _help_has(command, choice) if old.lists_choices and choice.isalnum() else ""
            if old.checks_before_help and old.spellings:
                witness = _takes(command, f"{option}={choice}")
            subject, message = f"{command} {option} {choice}", "It no longer takes this value."
            names = choice, f"{option} {choice}", f"{option}={choice}"
            yield (
                OPTION.found(subject, message, {NEW: True}, witness=witness),
                self._break(BreakKind.OPTION_REMOVED, words, note, names),
            )


def _takes(command: str, word: str) -> str:
    return f"import subprocess; subprocess.check_output({[*command.split(), word, '--help']!r})"


def _help_has(command: str, word: str) -> str:
    output = f"subprocess.getoutput({f'{command} --help'!r})"
    return f"import re, subprocess; assert {word!r} in re.findall(r'[\\w-]+', {output})"
