"""The options and subcommands of a script, in two releases."""

import subprocess
import sys

import pytest
from uv import find_uv_bin

from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

ARGPARSE = """
    import argparse
    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--{option}")
        parser.add_argument("--quiet", help={help})
        commands = parser.add_subparsers()
        commands.add_parser("{command}").add_argument("--all")
        commands.add_parser("show").add_argument("--{option}")
        parser.parse_args()
"""
CLICK = """
    import click
    @click.group()
    @click.option("--{option}")
    def main(**_): ...
    main.command("{command}")(click.option("--all")(lambda: 0))
    main.command("show")(click.option("--{option}")(lambda: 0))
"""
TYPER = """
    import typer
    main = typer.Typer()
    @main.callback()
    def top({option}: str = ""): ...
    @main.command()
    def {command}(all: bool = False): ...
    @main.command()
    def show({option}: str = ""): ...
"""
BY_HAND = "def main(): print('usage: demo --{option}')"


def releases(folder, code, requires=(), option="ending", command="drop"):
    def release(version, **words):
        return make_wheel(
            folder / version,
            {"demo.py": code.format(**words)},
            version=version,
            metadata=[f"Requires-Dist: {each}" for each in requires],
            entry_points="[console_scripts]\ndemo = demo:main",
        )

    old = release("1.0", option="suffix", command="purge", help="None")
    return (
        release("1.1", option=option, command=command, help="argparse.SUPPRESS"),
        "--previous",
        old,
    )


@pytest.mark.parametrize(
    ("code", "requires"), [(ARGPARSE, []), (CLICK, ["click"]), (TYPER, ["typer"])]
)
def test_each_parser_is_asked(tftool, tmp_path, code, requires):
    run = tftool("gate", *releases(tmp_path, code, requires), "--only", "diff", "--format", "json")
    lost = {subject for id, subject in run.failed if id == "diff.option"}
    assert lost == {"demo --suffix", "demo purge", "demo show --suffix"}


def test_an_option_that_argparse_still_takes_by_its_start_is_not_lost(tftool, tmp_path):
    targets = releases(tmp_path, ARGPARSE, option="suffixes", command="purge")
    assert tftool.gate(*targets, "--only", "diff", "--strict").code == 0


def test_the_help_of_another_parser_only_warns(tftool, tmp_path):
    run = tftool.gate(*releases(tmp_path, BY_HAND), "--only", "diff")
    assert (run.code, list(run.having("warn"))) == (0, [("diff.option", "demo --suffix")])


def test_the_notes_may_announce_it(tftool, tmp_path):
    notes = "## 1.1\n\n- Renamed the `--suffix` option to `--ending`.\n- Fixed `purge`.\n"
    write_files(tmp_path, {"CHANGELOG.md": notes})
    run = tftool.gate(*releases(tmp_path, ARGPARSE), "--only", "diff")
    assert list(run.failed) == [("diff.option", "demo purge")]


ALIASES = """
    import click
    class Group(click.Group):
        def get_command(self, context, name): return super().get_command(context, "{command}")
    main = Group()
    main.command("{command}")(lambda: 0)
"""
LATE = """
    import argparse, sys
    def main():
        parser = argparse.ArgumentParser()
        run = parser.add_subparsers().add_parser("run")
        if "run" in sys.argv or "{command}" == "purge": run.add_argument("--fast")
        parser.parse_args()
"""


@pytest.mark.parametrize(("code", "requires"), [(ALIASES, ["click"]), (LATE, [])])
def test_what_still_works_is_not_lost(tftool, tmp_path, code, requires):
    run = tftool("gate", *releases(tmp_path, code, requires), "--only", "diff", "--format", "json")
    assert run.result("diff.option")["status"] == "pass"


VALUES = {
    "argparse": """
        import argparse
        def main():
            parser = argparse.ArgumentParser()
            parser.add_argument("-c", "--currency", choices={0}, metavar="C", default={0}[0])
            parser.add_argument("--level", choices={1}, type=str.{2})
            parser.add_argument("--free", choices={3}, default=__import__("os").getcwd())
            parser.parse_args()
    """,
    "click": """
        import click
        @click.command()
        @click.option("-c", "--currency", type=click.Choice({0}), default={0}[0])
        @click.option("--level", type=click.Choice({1}, case_sensitive=False))
        @click.option("--free", type={3} and click.Choice({3}), default=__import__("os").getcwd())
        def main(**_): ...
    """,
}


@pytest.mark.parametrize("parser", VALUES)
def test_a_lost_choice_and_another_default_fail_unless_announced(tftool, tmp_path, parser):
    old, new = (
        make_wheel(
            tmp_path / version,
            {"demo.py": VALUES[parser].format(*values)},
            version=version,
            metadata=["Requires-Dist: click"] if parser == "click" else [],
            entry_points="[console_scripts]\ndemo = demo:main",
        )
        for version, *values in (
            ("1.0", ["USD", "EUR", "GBP"], ["low", "high"], "lower", ["a"]),
            ("1.1", ["EUR", "USD", "gbp"], ["LOW"], "upper", None),
        )
    )
    run = tftool("gate", new, "--previous", old, "--only", "diff", "--format", "json")
    lost = {"demo --currency GBP", "demo --level high"}
    assert {subject for _, subject in run.failed} == {*lost, "demo --currency"}
    witness = run.result("diff.option", "demo --currency GBP")["witness"]
    assert [passes(witness, wheel) for wheel in (old, new)] == [True, False]
    write_files(tmp_path, {"CHANGELOG.md": "## 1.1\n\n- `--currency` now defaults to EUR.\n"})
    run = tftool("gate", new, "--previous", old, "--only", "diff", "--format", "json")
    assert ({subject for _, subject in run.failed}, run.having("warn")) == (lost, {})


def passes(witness, wheel):
    uv = [find_uv_bin(), "run", "--no-project", "--python", sys.executable, "--with", wheel]
    return not subprocess.run([*uv, "python", "-c", witness], check=False).returncode


READERS = {
    "argparse": """
        import argparse
        def main():
            parser = argparse.ArgumentParser()
            parser.add_argument("--net", action="store_true", dest="net")
            parser.add_argument("--never")
            parser.add_argument("--kept")
            given = parser.parse_args()
            print({0}, {1})
    """,
    "click": """
        import click
        @click.command()
        @click.option("--net", is_flag=True)
        @click.option("--never")
        @click.option("--kept")
        def main(net, never, kept): print({0}, {1})
    """,
}


@pytest.mark.parametrize(
    ("parser", "before", "after"),
    [
        ("argparse", ("given.net", "given.kept"), ("0", "getattr(given, 'kept')")),
        ("click", ("net", "kept"), ("0", "lambda: kept")),
    ],
)
def test_an_option_that_nothing_reads_any_more_warns(tftool, tmp_path, parser, before, after):
    old, new = (
        make_wheel(
            tmp_path / version,
            {"demo.py": READERS[parser].format(*uses)},
            version=version,
            metadata=["Requires-Dist: click"] if parser == "click" else [],
            entry_points="[console_scripts]\ndemo = demo:main",
        )
        for version, uses in (("1.0", before), ("1.1", after))
    )
    run = tftool("gate", new, "--previous", old, "--only", "diff", "--format", "json")
    assert (run.code, list(run.having("warn"))) == (0, [("diff.option", "demo --net")])


@pytest.mark.parametrize(("choices", "status"), [("'a',", "fail"), ("'a', 'b'", "skip")])
def test_a_large_wheel_is_run_only_if_its_source_shows_a_change(tftool, tmp_path, choices, status):
    code = """
        import argparse
        def main():
            parser = argparse.ArgumentParser(prog={!r})
            parser.add_argument("--mode", choices=[{}])
            parser.parse_args()
    """
    many = {f"demo/m{number}.py": "" for number in range(1000)} | {"demo/__init__.py": ""}
    old, new = (
        make_wheel(
            tmp_path / version,
            many | {"demo/cli.py": code.format(version, each)},
            version=version,
            entry_points="[console_scripts]\ndemo = demo.cli:main",
        )
        for version, each in (("1.0", "'a', 'b'"), ("1.1", choices))
    )
    assert (
        tftool.gate(new, "--previous", old, "--only", "diff").result("diff.option")["status"]
        == status
    )
