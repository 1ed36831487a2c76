"""What a script's arguments take, and whether its code gets them. Each case is a subcommand."""

import pytest

from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

ARGPARSE = {
    "required": ('"--a"', '"--a", required=True', "fail"),
    "flag": ('"--a", action="store_true"', '"--a", type=bool, default=False', "fail"),
    "many": ('"a", nargs="+"', '"a"', "fail"),
    "needed": ('"a", nargs="?"', '"a"', "fail"),
    "whole": ('"--a", type=float', '"--a", type=int', "fail"),
    "twice": ('"--a", action="append"', '"--a"', "fail"),
    "inverted": ('"--a", action="store_true"', '"--a", action="store_false"', "fail"),
    "url": ('"--a", default="https://a.test/"', '"--a", default="https://b.test/"', "fail"),
    "alias": ('"--a"', '"--all", "--a"', "fail"),  # which renames the attribute
    "narrowed": ('"--a"', '"--a", choices=["x"]', "warn"),
    "computed": ('"--a", default=7 * 11', '"--a", default=7 * 13', "warn"),
    "unset": (
        '"--a", action="store_false"',
        '"--a", action=argparse.BooleanOptionalAction',
        "warn",
    ),
    "swapped": ('"a"); p.add_argument("b"', '"b"); p.add_argument("a"', "fail"),
    "meaning": (*(f'"--a", action="store_const", const="{each}"' for each in "xy"), "warn"),
    "overwritten": ('"--a"', '"--a"); p.add_argument("--top"', "fail"),
    "another-top": ('"--a"', '"--a"); p.add_argument("--top", dest="mine"', None),
    "also-below": ('"--a"', '"--a"); p.add_argument("--top", default=argparse.SUPPRESS', None),
    "exclusive": (
        '"--a"); p.add_argument("--b"',
        '"--c"); g = p.add_mutually_exclusive_group(); g.add_argument("--a"); g.add_argument("--b"',
        "warn",
    ),
    "counted": ('"--a", action="store_true"', '"--a", action="count", default=0', None),
    "any-case": ('"--a", default="x"', '"--a", default="X", type=str.upper', None),
    "other-case": ('"--a", default="x"', '"--a", default="X"', "fail"),
    "nested": ('"a", choices=["x"]', '"--a"); p.add_subparsers().add_parser("x"', None),
    "kept-alias": ('"--a"', '"--all", "--a", dest="a"', None),
    "wider": ('"a", type=int', '"a", type=float, nargs="*"', None),
    "same": ('"--a", type=int, default="3"', '"--a", type=int, default=3', None),
    "path": ('"--a", default=__file__', '"--a", default=__file__', None),
    "agent": ('"--a", default="demo/1.0"', '"--a", default="demo/1.1"', None),
}
CLICK = {
    "required": ('option("--a", default="x")', 'option("--a", required=True)', "fail"),
    "needed": ('argument("a", required=False)', 'argument("a")', "fail"),
    "twice": ('option("--a", multiple=True)', 'option("--a")', "fail"),
    "variable": ('option("--a", envvar="DEMO_A")', 'option("--a")', "fail"),
    "capitals": (
        'option("--a", type=click.Choice(["x"], case_sensitive=False))',
        'option("--a", type=click.Choice(["x"]))',
        "fail",
    ),
    "alias": ('option("--a")', 'option("--all", "--a")', "fail"),
    "kept-alias": ('option("--a")', 'option("--all", "--a", "a")', None),
    "own-type": (
        *['option("--a", type=type("T", (click.ParamType,), {"name": None})())'] * 2,
        None,
    ),
    "asks": ('option("--a")', 'option("--a", required=True, prompt=True)', None),
    "given": ('option("--a", default="x")', 'option("--a", default="x", required=True)', None),
}


def with_argparse(cases):
    lines = ["import argparse", "def run(args): print(args.a)", "def main():"]
    lines += [" top = argparse.ArgumentParser(); commands = top.add_subparsers()"]
    lines += [" top.add_argument('--top')"]
    for name, arguments in cases.items():
        lines += [f" p = commands.add_parser({name!r}); p.add_argument({arguments})"]
        lines += [" p.set_defaults(func=run)"]
    return "\n".join([*lines, " args = top.parse_args()", " args.func(args)"])


def with_click(cases):
    command = "@main.command({!r})\n@click.{}\n@click.pass_context\ndef run(context, a): print(a)\n"
    return "import click\nmain = click.Group()\n" + "".join(
        command.format(*e) for e in cases.items()
    )


@pytest.fixture
def compare(tftool, tmp_path):
    def compare(old, new, requires=()):
        wheels = [
            make_wheel(
                tmp_path / version,
                {"demo/__init__.py": "", "demo/_cli.py": code},
                version=version,
                metadata=[f"Requires-Dist: {each}" for each in requires],
                entry_points="[console_scripts]\ndemo = demo._cli:main",
            )
            for version, code in (("1.0", old), ("1.1", new))
        ]
        run = tftool(
            "gate", wheels[1], "--previous", wheels[0], "--only", "diff", "--format", "json"
        )
        return {s: status for status in ("warn", "fail") for _, s in run.having(status)}

    return compare


@pytest.mark.parametrize(
    ("cases", "write", "requires"), [(ARGPARSE, with_argparse, []), (CLICK, with_click, ["click"])]
)
def test_each_kind_of_change(compare, cases, write, requires):
    old, new = (write({name: case[n] for name, case in cases.items()}) for n in (0, 1))
    found = {subject.split()[1]: status for subject, status in compare(old, new, requires).items()}
    assert found == {name: status for name, (*_, status) in cases.items() if status}


def test_the_enum_and_the_types_of_typer(compare):
    code = """
        import enum, typer
        main, Kind = typer.Typer(), enum.Enum("Kind", {{"old": "old", "all": {!r}}})
        @main.command()
        def purge(kind: Kind = Kind.{}, days: {} = 1): print(kind, days)
    """
    found = compare(code.format("all", "old", "float"), code.format("any", "all", "int"), ["typer"])
    assert found == dict.fromkeys(["demo --kind all", "demo --kind", "demo --days"], "fail")


SHARED = """
    import argparse, sys
    def upload(args): print(args.dry_run)
    def delete(args): print({uses})
    def main():
        sys.stdout.fileno()
        top = argparse.ArgumentParser()
        commands = top.add_subparsers()
        for name, function in {functions}.items():
            parser = commands.add_parser(name, aliases=[name[:2]])
            parser.add_argument({option}, action="store_true")
            if function: parser.set_defaults(func=function)
        args = top.parse_args()
        {before}
        args.func(args)
"""
SOUND = {"uses": "args.dry_run", "option": "'-n', '--dry-run'", "before": ""}
SOUND["functions"] = "dict(upload=upload, delete=delete)"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"uses": ""}, {"demo delete --dry-run": "warn"}),
        ({"uses": "args"}, {}),
        ({"functions": "dict(upload=upload, delete=None)"}, {"demo delete": "fail"}),
        ({"option": "'-n', '--dry-run', dest='n'", "before": "args.dry_run = args.n"}, {}),
    ],
)
def test_what_the_function_of_a_subcommand_reads(compare, change, expected):
    found = compare(SHARED.format(**SOUND), SHARED.format(**SOUND | change))
    assert found == expected


def test_an_entry_excuses_each_spelling_but_only_for_its_subcommand(compare, tmp_path):
    write_files(tmp_path, {"CHANGELOG.md": "## 1.1\n\n- Removed `--dry-run` from `demo upload`.\n"})
    new = SHARED.format(**SOUND | {"option": "'--check', dest='dry_run'"})
    assert set(compare(SHARED.format(**SOUND), new)) == {"demo delete -n", "demo delete --dry-run"}
