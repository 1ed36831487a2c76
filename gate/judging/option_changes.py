"""How the options of a script differ in two releases, once both have been asked."""

import re
from collections.abc import Callable, Iterator
from functools import cache

import msgspec

from tftool.checks import define
from tftool.policy import NEW, WARN
from tftool.results import Result
from tftool.wheels.compare.change import Break, BreakKind
from tftool.wheels.compare.rule import WheelPair

_ONLY_IN_HELP = "only the text of `--help` shows it, so the option may just be hidden"
_STILL_ACCEPTED = "it has another default, or the code no longer reads its value"
OPTION = define(
    "diff.option",
    """Each command keeps its subcommands and its options, with their choices and defaults.

    Users write them into their scripts and CI jobs. The gate asks argparse, click or Typer for
    them in both releases, and otherwise compares the long options in `--help`. The subject is
    `SCRIPT [SUBCOMMAND] --option`. An option that is now hidden still counts as there.

    Fix: Keep the old spelling as an alias, or tell users in the release notes.
    """,
    {_ONLY_IN_HELP: WARN, _STILL_ACCEPTED: WARN},
)
_READS_ANY_ATTRIBUTE = re.compile(r"\bvars\(|__dict__|_get_kwargs")
OptionFinding = tuple[Result, Break | None]


class OptionValues(msgspec.Struct):
    """What one option takes."""

    choices: list[str]
    default: str
    """Its `repr`, or "" if it has none that is the same in each run."""
    is_exact: bool
    """If not, a word is converted before it is looked up among the choices."""
    checks_before_help: bool = False
    """Whether a wrong choice is refused even if `--help` follows, as argparse does."""
    lists_choices: bool = False
    attribute: str = ""
    """The name under which argparse stores it."""
    is_ignored: bool = False
    """Whether the function of click's command takes it, and never reads it."""


class ScriptOptions(msgspec.Struct):
    """What `smoke/guest/options.py` has found in one release."""

    words: dict[str, bool]
    """Each subcommand and option, such as `sub --option`, and whether the help shows it."""
    is_exact: bool
    """Whether the parser gave them, and not the text of the help."""
    values: dict[str, OptionValues]


def compare_options(
    script: str,
    old: ScriptOptions,
    new: ScriptOptions,
    pair: WheelPair,
    help_of: Callable[[str], str],
) -> list[OptionFinding]:
    """Compare one script. `help_of` gives the help of a subcommand in the new release."""
    is_exact = old.is_exact and new.is_exact
    shown = [words for words, is_shown in old.words.items() if is_shown]
    if not is_exact:
        shown = [words for words in shown if words.startswith("--") and words != "--help"]
    lost = _lost_words(shown, new, cache(help_of))
    found = [_removed(f"{script} {words}", is_exact=is_exact) for words in lost]
    for words in sorted(old.values.keys() & new.values.keys()):
        subject, was, now = f"{script} {words}", old.values[words], new.values[words]
        found += _lost_choices(subject, was, now)
        if was.default and now.default not in ("", was.default):
            found.append(
                _changed(subject, f"Its default was {was.default}, and is now {now.default}.")
            )
        if (now.is_ignored and not was.is_ignored) or _is_no_longer_read(was, now, pair):
            found.append(_changed(subject, "It is accepted, and no code reads its value any more."))
    kept = OPTION.passed(script, f"It keeps its {len(shown):,} options and subcommands.")
    return found or [(kept, None)]


def _lost_words(shown: list[str], new: ScriptOptions, help_of: Callable[[str], str]) -> list[str]:
    """Return what is gone, without what has gone with its subcommand."""
    # A command may add the options of a subcommand only once that is named.
    absent = (words.rpartition(" ") for words in shown if words not in new.words)
    lost = [
        f"{above} {last}".strip()
        for above, _, last in absent
        if not above or last not in re.findall(r"(?m)^\W*?(?:-\w, )?(--[\w-]+)", help_of(above))
    ]
    return [words for words in lost if not any(words.startswith(f"{each} ") for each in lost)]


def _removed(subject: str, *, is_exact: bool) -> OptionFinding:
    command, _, last = subject.rpartition(" ")
    noun = "option" if last.startswith("-") else "subcommand"
    broken = Break(
        kind=BreakKind.OPTION_REMOVED,
        note=f"Removed the `{last}` {noun} of `{command}`.",
        names=(last,),
        why_harmless="" if is_exact else "It may only be hidden.",
    )
    message = f"The {noun} was removed." if is_exact else "The help no longer has it."
    facts = {NEW: True, _ONLY_IN_HELP: not is_exact}
    return OPTION.found(subject, message, facts, witness=_help_has(command, last)), broken


def _lost_choices(subject: str, old: OptionValues, new: OptionValues) -> Iterator[OptionFinding]:
    command, _, option = subject.rpartition(" ")
    spelt = str if new.is_exact else str.casefold
    kept = set(map(spelt, new.choices))
    for choice in (each for each in old.choices if kept and spelt(each) not in kept):
        note = f"Removed the choice `{choice}` from the `{option}` option of `{command}`."
        witness = _help_has(command, choice) if old.lists_choices and choice.isalnum() else ""
        if old.checks_before_help:
            words = [*command.split(), f"{option}={choice}", "--help"]
            witness = f"import subprocess; subprocess.check_output({words!r})"
        message = "The option no longer takes this value."
        yield (
            OPTION.found(f"{subject} {choice}", message, {NEW: True}, witness=witness),
            Break(kind=BreakKind.OPTION_REMOVED, note=note, names=(choice,)),
        )


def _changed(subject: str, message: str) -> OptionFinding:
    broken = Break(
        kind=BreakKind.OPTION_CHANGED,
        note=f"`{subject}`: {message}",
        names=(subject.split()[-1],),
        why_harmless="Commands that worked are still accepted.",
    )
    hint = "Restore it, or tell users in the release notes."
    return OPTION.found(subject, message, {NEW: True, _STILL_ACCEPTED: True}, hint=hint), broken


def _is_no_longer_read(old: OptionValues, new: OptionValues, pair: WheelPair) -> bool:
    """Return whether an edited module read what argparse stores, and now no module does."""
    was, now = pair.old_api.sources, pair.new_api.sources
    if not (old.attribute and new.attribute):
        return False
    edited = (each.name for each in pair.old.modules_unlike_those_of(pair.new))
    before = (was.text(was.code[name].path) for name in edited if name in was.code)
    if not any(map(_reading(old.attribute).search, before)):
        return False
    texts = (now.text(each.path) for each in now.code.values())
    return not any(
        _reading(new.attribute).search(text) or _READS_ANY_ATTRIBUTE.search(text) for text in texts
    )


def _reading(attribute: str) -> re.Pattern[str]:
    name = re.escape(attribute)
    return re.compile(rf"""\.{name}\b|(?<!dest=)["']{name}["']""")


def _help_has(command: str, word: str) -> str:
    output = f"subprocess.getoutput({f'{command} --help'!r})"
    return f"import re, subprocess; assert {word!r} in re.findall(r'[\\w-]+', {output})"
