import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.results import Status
from tftool.smoke.bats.transcript import Transcript

one_line = st.text(st.characters(codec="utf-8", exclude_characters="\n"), min_size=1, max_size=30)
ENDINGS = {
    Status.PASS: "ok {} {} in 5ms",
    Status.FAIL: "not ok {} {} in 5ms",
    Status.SKIP: "ok {} {} in 5ms # skip why",
}


@given(
    st.lists(
        st.tuples(one_line, st.sampled_from(list(ENDINGS)), st.binary(max_size=40)), max_size=6
    ),
    st.integers(1, 50),
)
def test_verdicts_survive_any_noise_on_fd_3_and_any_chunking(tests, chunk_size):
    stream = f"1..{len(tests)}\nsuite a.bats\n".encode()
    for number, (title, status, noise) in enumerate(tests, 1):
        stream += f"begin {number} {title}\n".encode() + noise
        stream += ENDINGS[status].format(number, title).encode() + b"\n"
    transcript = Transcript(["a.bats"])
    for start in range(0, len(stream), chunk_size):
        transcript.feed(stream[start : start + chunk_size])
    seen = [(case.title, case.status) for case in transcript.tests.values()]
    assert seen == [(title, status) for title, status, _ in tests]


@pytest.mark.parametrize(
    ("title", "ending", "status"),
    [("a", " # skip b # c in 3ms", Status.SKIP), ("a in 3ms # skip", "", Status.PASS)],
)
def test_a_title_or_a_reason_may_look_like_a_result(title, ending, status):
    transcript = Transcript(["a.bats"])
    transcript.feed(f"1..1\nbegin 1 {title}\nok 1 {title} in 5ms{ending}\n".encode())
    assert transcript.tests[1].status is status
