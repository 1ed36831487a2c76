"""Whether a failure is new, old or flaky."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.wheels import make_wheel
from tftool.policy import FLAKY, NEW, NO_REFERENCE, OLD, UNKNOWN
from tftool.smoke.probes.causes import Cause
from tftool.smoke.probes.compare import history_of
from tftool.smoke.probes.observation import Failure, Observation, place_in
from tftool.wheels.archive.wheel import open_wheel

WORKS = Observation(frozenset({"demo.a"}))
FAILURE = Failure("KeyError: 'x'", place="demo/a.py")


def failing(message, place="demo/a.py", part="demo.a"):
    return Observation(failures={part: Failure(message, place=place)})


@pytest.mark.parametrize(
    ("reference", "again", "history"),
    [
        (None, None, NO_REFERENCE),
        (None, WORKS, FLAKY),
        (WORKS, None, NEW),
        (WORKS, Observation(), NEW),
        (failing("KeyError: 'x'"), None, OLD),
        (failing("KeyError: 'x'", part="demo"), None, OLD),
        (Observation(), None, UNKNOWN),
        (failing("KeyError: 'x'", part="demo.b"), None, UNKNOWN),
        (failing("KeyError: 'y'"), failing("KeyError: 'x'"), UNKNOWN),
        (failing("KeyError: 'x'", place="demo/b.py"), None, UNKNOWN),
        # Its text is another in each run, which leaves the type and the place.
        (failing("KeyError: 'y'"), failing("KeyError: 'z'"), OLD),
        (failing("ImportError: 'y'"), failing("KeyError: 'z'"), UNKNOWN),
        (failing("KeyError: 'y'", place="demo/b.py"), failing("KeyError: 'z'"), UNKNOWN),
        (failing("KeyError: 'y'"), failing("OSError: 'z'"), UNKNOWN),
        # An earlier test's import hook may stand in the first run's traceback alone.
        (failing("KeyError: 'x'", place=""), failing("KeyError: 'x'", place=""), OLD),
        (failing("KeyError: 'y'", place=""), failing("KeyError: 'x'", place=""), UNKNOWN),
    ],
)
def test_only_the_same_cause_makes_a_failure_old(reference, again, history):
    assert history_of("demo.a", FAILURE, reference, again) == history


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("assert 1999 == 2000", "assert 987654 == 2000"),
        ("assert '/etc/a' == 1", "assert '/etc/b' == 1"),
        ("assert -1 == 3", "assert 4 == 3"),
        ("assert 0.5 == 1.5", "assert 0.7 == 1.5"),
        ("No module named 'a'", "No module named 'b'"),
        ("No such file: 'demo/a.json'", "No such file: 'demo/b.json'"),
        ("[Errno 2] Failed", "[Errno 13] Failed"),
    ],
)
def test_what_tells_two_faults_apart_is_kept(one, other):
    assert Cause.of(one) != Cause.of(other)


def test_a_version_in_an_assertion_is_incidental():
    assert Cause.of("assert 'demo/1.0' == 'x'") == Cause.of("assert 'demo/1.1' == 'x'")


@pytest.mark.parametrize(
    ("traceback", "place"),
    [
        ('  File "demo/a.py", line 3, in load\n  File "other/b.py", line 1, in go', "load"),
        ("src/demo/a.py:3: in load\n    raise KeyError", "load"),
        ('  File "demo/a.py", line 3, in <module>', "demo/a.py"),
        ('  File "demo/a.py", line 3\n    def', "demo/a.py"),
        ("tests/test_a.py:3: in test_it", ""),
    ],
)
def test_the_place_is_the_wheels_last_function(tmp_path, traceback, place):
    assert place_in(open_wheel(make_wheel(tmp_path, {"demo/a.py": ""})), traceback) == place


@given(st.lists(st.integers(1024, 65535), min_size=2, max_size=2))
def test_paths_addresses_versions_and_lines_are_incidental(numbers):
    texts = (
        f"OSError: <X at {hex(n)}> in /tmp/t{hex(n)}/f of demo 1.{n % 9}.0, line {n % 99}, port {n}"
        for n in numbers
    )
    assert len(set(map(Cause.of, texts))) == 1
