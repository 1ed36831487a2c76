import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.errors import UsageError
from tftool.text import printable
from tftool.units import format_size, parse_age, parse_size


def test_control_characters_are_spelled_out():
    assert (
        printable("\x1b[31mred\x1b[0m\x1b]0;title\a\r\n\udcff") == "red\\x1b]0;title\\x07\n\\udcff"
    )


@pytest.mark.parametrize(
    ("text", "size"),
    [("300MiB", 300 * 2**20), (" 1.5 gb ", 1_500_000_000), ("2G", 2**31), ("0", 0)],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@given(st.integers(0, 2**45))
def test_a_formatted_size_reads_back(size):
    assert parse_size(format_size(size)) == pytest.approx(size, rel=0.05)


def test_ages():
    assert [parse_age(text) for text in ("90m", "2", "1W")] == [5400, 172800, 604800]
    with pytest.raises(UsageError, match="not an age"):
        parse_age("-1d")
