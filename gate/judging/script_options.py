"""What a script takes in one release, as `smoke/guest/options.py` has found it."""

import msgspec


class CommandArgument(msgspec.Struct):
    """An option, or a positional argument."""

    name: str
    """The name under which the code gets its value."""
    spellings: list[str]
    """A positional argument has none."""
    counts: tuple[int, int]
    """The least and the most values that it takes."""
    is_required: bool
    type: str
    """Such as "text", "integer" or "float"."""
    choices: list[str]
    default: str | None
    meaning: str | None
    """The value that a flag stands for."""
    adds_up: bool | None
    """Whether the values of several uses are all kept, if that is known."""
    is_exact: bool
    """If not, a word is converted before it is looked up among the choices."""
    is_ignored: bool
    """Whether the function of its command is seen not to read it."""
    ignores_case: bool = False
    has_a_default: bool = False
    """Whether argparse stores one, be it `None`, if the argument is not given."""
    is_an_attribute: bool = False
    """Whether argparse stores it."""
    checks_before_help: bool = False
    """Whether a wrong value is refused even if `--help` follows, as argparse does."""
    lists_choices: bool = False
    variables: list[str] = []

    @property
    def label(self) -> str:
        long = [each for each in self.spellings if each.startswith("--")]
        return next(iter(long or self.spellings), self.name.upper())


class ScriptCommand(msgspec.Struct):
    """A script itself, or one of its subcommands."""

    arguments: list[CommandArgument]
    presets: list[str] = []
    """The names that get a value from argparse's `set_defaults`, or from choosing a subcommand."""
    reads: list[str] = []
    """The attributes of the parsed arguments that its function reads."""
    exclusive: list[list[str]] = []
    """The groups of options of which only one may be given."""
    wrong_call: str = ""
    """Why click cannot call its function."""
    is_alias: bool = False

    @property
    def positionals(self) -> list[CommandArgument]:
        return [each for each in self.arguments if not each.spellings]

    def may_have_both(self, first: CommandArgument, second: CommandArgument) -> bool:
        """Return whether two of its options may be given together."""
        both = set(first.spellings), set(second.spellings)
        return not any(all(each.intersection(group) for each in both) for group in self.exclusive)

    def counterpart(self, argument: CommandArgument) -> CommandArgument | None:
        """Return its own form of an argument that the command has in another release."""
        if not argument.spellings:
            return next((each for each in self.positionals if each.name == argument.name), None)
        same = (e for e in self.arguments if not set(e.spellings).isdisjoint(argument.spellings))
        return max(same, key=lambda each: argument.label in each.spellings, default=None)


class ScriptOptions(msgspec.Struct):
    """A whole script."""

    words: dict[str, bool]
    """Each subcommand and option, such as `sub --option`, and whether the help shows it."""
    commands: dict[str, ScriptCommand]
    """By the words that follow the script's name."""
    is_exact: bool
    """Whether the parser gave them, and not the text of the help."""
    reads: list[str] = []
    """The attributes of the parsed arguments that the script's own function reads."""

    def has_subcommands(self, words: str) -> bool:
        """Return whether a command has others below it."""
        return any(each and each.rpartition(" ")[0] == words for each in self.commands)

    def stored_for(self, words: str) -> set[str]:
        """Return the names that have a value once a command has been parsed."""
        above = (c for w, c in self.commands.items() if f"{words} ".startswith(f"{w} ".lstrip()))
        return {name for c in above for name in (*c.presets, *(e.name for e in c.arguments))}
