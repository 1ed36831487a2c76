"""Options and suites: what has to agree, so that adding one takes no further edits."""

import shlex
from dataclasses import fields

import pytest
from msgspec import structs
from typer.testing import CliRunner

from support.wheels import make_wheel, write_files
from tftool.cli.app import app
from tftool.cli.options import IndexFlags
from tftool.cli.smoke_flags import SmokeFlags
from tftool.config import Config, IndexConfig, SmokeConfig
from tftool.smoke import built_in, run
from tftool.smoke.plan import make_plan
from tftool.smoke.repeat import repeat_command
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.targets import parse_target


@pytest.mark.parametrize(("flags", "table"), [(SmokeFlags, SmokeConfig), (IndexFlags, IndexConfig)])
def test_every_flag_has_a_key_and_every_key_a_flag(flags, table):
    assert {each.name for each in fields(flags)} == {each.name for each in structs.fields(table)}


def test_the_repeat_command_gives_the_same_settings_again(wheel, monkeypatch):
    smoke = SmokeConfig(
        python=("3.12",),
        with_=("a>=1", "b"),
        extras=("c",),
        constraints=("d e.txt",),
        resolution="lowest-direct",
        installer="pip",
        env={"F": "g 'h'"},
        suites=("tensorflow", "i"),
        tags=("!slow",),
        filter="^j$",
        timeout=1.5,
        preload=("k",),
        audit=False,
        fork=False,
        network=True,
        require_gpu=True,
        build_sdist=False,
    )
    config = Config(smoke=smoke, index=IndexConfig("https://l.invalid", ("m",), no_index=True))
    given = []
    monkeypatch.chdir(wheel.parent)
    command = repeat_command(parse_target(str(wheel)), config, python="3.12")
    monkeypatch.setattr(run, "smoke", lambda target, config, progress: given.append(config))
    assert "'h'" not in command
    CliRunner().invoke(app, shlex.split(command.replace("$F", "g 'h'"))[1:])
    assert given == [config]


def test_a_folder_is_all_that_a_suite_needs(tmp_path, monkeypatch, request):
    settings = "wheels = ['demo(-cpu)?']\nfiles = ['demo/core.py']\npreload = ['demo.core']"
    suite = {"demo/suite.toml": settings, "demo/a.bats": '@test "It works" {\n  true\n}\n'}
    monkeypatch.setattr(built_in, "OWN_SUITES", write_files(tmp_path / "suites", suite))
    built_in.built_in_suites.cache_clear()
    request.addfinalizer(built_in.built_in_suites.cache_clear)

    def plan(name, files=None):
        path = make_wheel(tmp_path, files, name=name)
        made = make_plan(open_wheel(path), SmokeConfig(), parse_target(str(path)))
        return [
            t.title for job in made.jobs if job.suite == "demo" for t in job.tests
        ], made.preload

    assert plan("demo-cpu") == plan("fork", {"demo/core.py": ""}) == (["It works"], ("demo.core",))
    assert plan("demo-io") == ([], ())
