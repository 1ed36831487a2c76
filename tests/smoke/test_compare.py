"""Whether a failure is new, old or flaky."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.policy import FLAKY, NEW, NO_REFERENCE, OLD, UNKNOWN
from tftool.smoke.probes.causes import Cause
from tftool.smoke.probes.compare import history_of
from tftool.smoke.probes.observation import Failure, Observation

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
    ],
)
def test_only_the_same_cause_makes_a_failure_old(reference, again, history):
    assert history_of("demo.a", FAILURE, reference, again) == history


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("assert -1 == 3", "assert 4 == 3"),
        ("assert 0.5 == 1.5", "assert 0.7 == 1.5"),
        ("No module named 'a'", "No module named 'b'"),
        ("No such file: 'demo/a.json'", "No such file: 'demo/b.json'"),
        ("[Errno 2] Failed", "[Errno 13] Failed"),
    ],
)
def test_what_tells_two_faults_apart_is_kept(one, other):
    assert Cause.of(one) != Cause.of(other)


@given(st.lists(st.integers(1024, 65535), min_size=2, max_size=2))
def test_paths_addresses_versions_and_lines_are_incidental(numbers):
    texts = (
        f"OSError: <X at {hex(n)}> in /tmp/t{hex(n)}/f of demo 1.{n % 9}.0, line {n % 99}, port {n}"
        for n in numbers
    )
    assert len(set(map(Cause.of, texts))) == 1
