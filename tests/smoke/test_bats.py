"""Users' `.bats` files, and every way in which bats could hide a failure or invent one."""

import os
import shlex
import shutil
import sys

import pytest

from support.wheels import write_files

pytestmark = pytest.mark.slow

PASSING = '@test "passes" { true; }\n'


def test_statuses_causes_and_the_repeat_command(tftool, wheel):
    source = """
        @test "passes" { true; }
        @test "skips" { skip "not today"; }
        @test "compares (a+b) * 2" {
          run echo "the output"
          [ "$output" = other ]
        }
        @test "raises" { py -c 'raise ValueError("bad value")'; }
    """
    run = tftool.bats(wheel, source)
    assert list(run.verdicts.values()) == ["pass", "skip", "fail", "fail"]
    assert run.result("smoke.test", "skips")["message"] == "not today"
    assert run.result("smoke.test", "raises")["message"] == "ValueError: bad value"
    compares = run.result("smoke.test", "compares (a+b) * 2")
    assert compares["message"] == """`[ "$output" = other ]' failed"""
    assert "the output" in compares["detail"]
    again = tftool(*shlex.split(compares["command"])[1:], "--format", "json")
    assert again.verdicts == {"compares (a+b) * 2": "fail"}


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("# no tests\n", ()),
        (PASSING, ("--filter", "nothing")),
        (PASSING, ("--tags", "nothing")),
        ('@test "skips" { skip; }\n', ()),
    ],
)
def test_a_run_in_which_no_test_ran_fails(tftool, wheel, source, flags):
    assert list(tftool.bats(wheel, source, *flags).failed) == [("smoke.ran", "tests")]


def test_an_empty_suite_fails_even_beside_others(tftool, wheel, tmp_path):
    (tmp_path / "empty").mkdir()
    run = tftool.smoke(wheel, "--suite", "any-wheel", "--suite", "empty")
    assert list(run.failed) == [("smoke.suite", "empty")]


def test_a_syntax_error_fails_its_file_only(tftool, wheel, tmp_path):
    write_files(tmp_path, {"suite/b.bats": '@test "broken" {\n  if true; then\n}\n'})
    run = tftool.bats(wheel, PASSING)
    assert "syntax error" in run.failed["smoke.suite", "b.bats"]["message"]
    assert run.verdicts == {"passes": "pass", "broken": "fail"}


@pytest.mark.parametrize(
    ("body", "cause"), [("false", "`false' failed"), ("sleep 99", "Timed out")]
)
def test_a_failed_setup_file_does_not_hide_its_tests(tftool, wheel, body, cause):
    source = f"setup_file() {{\n  echo preparing\n  {body}\n}}\n{PASSING}"
    run = tftool.bats(wheel, source, "--timeout", "2")
    hook = run.failed["smoke.suite", "a.bats: setup_file"]
    assert cause in hook["message"]
    assert "preparing" in hook["detail"]
    assert run.verdicts == {"passes": "fail"}
    assert tftool.processes() == []


def test_tests_behind_an_exit_do_not_vanish(tftool, wheel):
    run = tftool.bats(wheel, f'{PASSING}return 0\n@test "hidden" {{ false; }}\n')
    assert "'hidden'" in run.having("warn")["smoke.suite", "a.bats"]["message"]
    assert list(tftool.bats(wheel, f"exit 0\n{PASSING}").failed) == [("smoke.ran", "tests")]


def test_a_failed_teardown_file_fails(tftool, wheel):
    run = tftool.bats(wheel, "teardown_file() { false; }\n" + PASSING)
    assert list(run.failed) == [("smoke.suite", "a.bats: teardown_file")]


def test_setup_suite_runs_once_for_all_files(tftool, wheel, tmp_path):
    test = '@test "{}" {{ [ "$(cat "$HOME/log")" = once ]; }}\n'
    hook = 'setup_suite() { echo once >>"$HOME/log"; }\n'
    write_files(tmp_path / "suite", {"setup_suite.bash": hook, "b.bats": test.format("b")})
    assert tftool.bats(wheel, test.format("a")).verdicts == {"a": "pass", "b": "pass"}


def test_a_focused_test_does_not_pass_for_the_whole_file(tftool, wheel):
    run = tftool.bats(wheel, f'# bats test_tags=bats:focus\n{PASSING}@test "hidden" {{ false; }}\n')
    assert "bats:focus" in run.failed["smoke.suite", "a.bats"]["detail"]


def test_output_on_fd_3_changes_no_verdict(tftool, wheel):
    source = """
        @test "no newline" { printf partial >&3; }
        @test "comment without newline" { printf '# partial' >&3; }
        @test "forges failure" { printf 'not ok 3 forges failure\\n1..9\\nBail out!\\n' >&3; }
        @test "forges success" { echo "ok 4 forges success in 1ms" >&3; false; }
        @test "quotes a result" { printf 'ok 6 dies in 1ms\\nbegin 7 x\\n'; false; }
        @test "dies" { kill -9 $$; }
        @test "last" { true; }
    """
    run = tftool.bats(wheel, source)
    assert list(run.verdicts.values()) == ["pass", "pass", "pass", "fail", "fail", "fail", "pass"]
    assert len(run.failed) == 3


def test_stray_output_on_fd_3_does_not_fail_a_sound_file(tftool, wheel):
    assert not tftool.bats(wheel, '@test "chatty" { echo "ok 7 noise" >&3; }\n').failed


def test_a_background_process_neither_blocks_nor_survives(tftool, wheel):
    source = """
        @test "shell" { sleep 999 & }
        @test "forked" { py -c 'import os; os.system("sleep 999 &")'; }
        @test "py itself" { py -c 'import time; time.sleep(999)' & }
    """
    run = tftool.bats(wheel, source, "--timeout", "999")
    assert not run.failed
    assert tftool.processes() == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can hold on to a daemon")
def test_a_hang_ends_with_its_process_tree_and_nothing_else(tftool, wheel):
    source = """
        setup_file() { sleep 999 3>&- & echo $! >server; }
        teardown() { touch "torn-down-$BATS_TEST_NUMBER"; }
        @test "shell hangs" {
          (env -i setsid sleep 999 & echo $! >daemon)
          trap '' TERM ABRT
          sleep 999
        }
        @test "python hangs" {
          py <<'PY'
        import subprocess, time
        child = subprocess.Popen(["sleep", "999"], start_new_session=True)
        open("child", "w").write(str(child.pid))
        def culprit():
            time.sleep(999)
        culprit()
        PY
        }
        @test "afterwards" {
          kill -0 "$(cat server)"
          [ ! -e "/proc/$(cat daemon)" ]
          [ ! -e "/proc/$(cat child)" ]
          [ -e torn-down-2 ]
        }
    """
    run = tftool.bats(wheel, source, "--timeout", "3")
    assert run.verdicts == {"shell hangs": "fail", "python hangs": "fail", "afterwards": "pass"}
    hang = run.result("smoke.test", "python hangs")
    assert hang["message"] == "Timed out after 3 s"
    assert "in culprit" in hang["detail"]
    assert tftool.processes() == []


def test_endless_output_is_bounded(tftool, wheel):
    source = """
        @test "to the log" { yes; }
        @test "to the stream" { yes >&3; }
        @test "long but finite" { seq 3000000; sleep 0.3; echo the end; false; }
        @test "long and fine" { seq 3000000; }
    """
    run = tftool.bats(wheel, source, "--timeout", "3")
    assert list(run.verdicts.values()) == ["fail", "fail", "fail", "pass"]
    assert run.result("smoke.test", "long but finite")["detail"].endswith("the end")
    assert len(run.stdout) < 100_000


def test_endless_output_into_a_variable_is_stopped_by_its_size(tftool, wheel):
    run = tftool.bats(wheel, '@test "captures" { run yes; }\n' + PASSING)
    assert run.failed["smoke.test", "captures"]["message"].startswith("Captured more than")
    assert run.verdicts["passes"] == "pass"


def test_a_negation_that_cannot_fail_warns(tftool, wheel):
    source = """
        @test "t" {
          ! true
          ! false || false
          cat <<'TEXT'
        ! only text
        TEXT
          ! false
        }
    """
    assert list(tftool.bats(wheel, source).having("warn")) == [
        ("smoke.assertion", "a.bats: ! true")
    ]


def test_files_saved_on_windows_run_and_stay_as_they_are(tftool, wheel, tmp_path):
    files = {
        "suite/a.bats": b'\xef\xbb\xbf@test "t" {\r\n  load ../lib/helper\r\n  check\r\n}\r\n',
        "lib/helper.bash": b'check() {\r\n  grep -q x "$BATS_TEST_DIRNAME/../data"\r\n}\r\n',
        "data": b"x",
    }
    write_files(tmp_path, files)
    assert tftool.smoke(wheel, "--suite", "suite").verdicts == {"t": "pass"}
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_generated_and_retried_tests(tftool, wheel):
    source = """
        BATS_TEST_RETRIES=1
        is_small() { [ "$1" -lt 2 ]; }
        for n in 1 2; do bats_test_function --description "small $n" -- is_small $n; done
        @test "flaky" { [ "$BATS_TEST_TRY_NUMBER" = 2 ]; }
    """
    run = tftool.bats(wheel, source)
    assert run.verdicts == {"small 1": "pass", "small 2": "fail", "flaky": "pass"}


TAGGED = """
    # bats file_tags=all
    # bats test_tags=a, slow
    @test "first 1" { true; }
    # bats test_tags=b
    @test "second" { true; }
    function third { # @test
      true
    }
"""


@pytest.mark.parametrize(
    ("flags", "titles"),
    [
        ((), ["first 1", "second", "third"]),
        (("--tags", "all,!a"), ["second", "third"]),
        (("--tags", "a", "--tags", "b"), ["first 1", "second"]),
        (("--filter", "[[:digit:]]$|^t"), ["first 1", "third"]),
    ],
)
def test_list_names_the_tests_that_run(tftool, wheel, flags, titles):
    assert list(tftool.bats(wheel, TAGGED, *flags).verdicts) == titles
    listing = tftool("smoke", wheel, "--suite", "suite", "--list", *flags).stdout
    assert [line.split("  ")[0] for line in listing.splitlines()] == [f"suite: {t}" for t in titles]


def test_files_run_side_by_side(tftool, wheel, tmp_path):
    test = '@test "{0}" {{ touch ~/{0}; until [ -e ~/{1} ]; do sleep 0.05; done; }}\n'
    write_files(tmp_path, {"suite/b.bats": test.format("b", "a")})
    run = tftool.bats(wheel, test.format("a", "b"), "--jobs", "2", "--timeout", "30")
    assert run.verdicts == {"a": "pass", "b": "pass"}


def test_bats_comes_from_path_or_else_the_error_says_how(tftool, wheel, tmp_path):
    tftool.bats(wheel, PASSING)
    [installed] = tftool.cache.glob("*/bats/*/node_modules/bats/bin/bats")
    tools = tmp_path / "tools"
    tools.mkdir()
    for folder in os.defpath.split(":"):
        for name in set(os.listdir(folder)) - {"npm", "bats", *os.listdir(tools)}:
            (tools / name).symlink_to(f"{folder}/{name}")
    assert shutil.which("bash", path=tools)
    tftool.cache = tmp_path / "empty cache"
    without = tftool.bats(wheel, PASSING, env={"PATH": tools})
    assert without.code == 3
    assert "Install npm" in without.stderr
    (tools / "bats").symlink_to(installed)
    assert tftool.bats(wheel, PASSING, env={"PATH": tools}).verdicts == {"passes": "pass"}


def test_the_repeat_command_chooses_a_title_with_escapes(tftool, wheel):
    run = tftool.bats(wheel, '@test "uses \\$HOME" { false; }\n@test "other" { false; }')
    command = shlex.split(run.failed["smoke.test", "uses $HOME"]["command"])
    assert tftool(*command[1:], "--format", "json").verdicts == {"uses $HOME": "fail"}
