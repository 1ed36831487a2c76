import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from tftool.release_notes.bump import bump_for
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.matching.breaks import mentions_since
from tftool.release_notes.matching.sentences import removes
from tftool.release_notes.model import Kind
from tftool.wheels.compare.change import Break, BreakKind


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("- Removed the deprecated `save`, `load()` and `dump` functions.", "excused"),
        ("- The `load` function (deprecated in 0.9) has been removed.", "excused"),
        ("- `save` and `load` in `demo.io` are no longer available.", "excused"),
        ("- Drop support for `load`; use `read` instead.", "excused"),
        ("- These were removed: `save`, `load`.", "excused"),
        ("- **Breaking:** `load` has made way for `read`.", "excused"),
        ("### Deprecated\n\n- `load`", "excused"),
        ("- Removed a stray debug print from `load`.", "mentioned"),
        ("- Removed `load`'s cache.", "mentioned"),
        ("- Removed the `load` timeout.", "mentioned"),
        ("- The `strict` argument of `load` was removed.", "mentioned"),
        ("- Deleted `load_all`. Use `load` instead.", "mentioned"),
        ("### Breaking changes\n\n- `load`:\n  - It is faster.", "mentioned"),
        ("- Got rid of `load`.", "excused"),
        ("- `load` -> `read`", "excused"),
        ("- We decided not to remove `load`.", None),
        ("- Reverted the removal of `load`.", None),
        ("- Renamed `fetch` to `load`.", "mentioned"),
        ("- Removed `fetch`. Use `load` instead.", "mentioned"),
        ("### Removed\n\n- A stray debug print in `load`.", "mentioned"),
        ("### Breaking changes\n\n- `load` now returns a list.", "mentioned"),
        ("### Deprecated\n\n- `load` is deprecated.", "mentioned"),
        ("### Deprecated\n\n- `load` will be removed in 3.0.", None),
    ],
)
def test_whether_an_entry_announces_a_removal(body, expected):
    notes = mentions_since(Changelog(f"## 2.0\n\n{body}\n", "md"), Version("1"), None, None)
    found = notes.find(Break(kind=BreakKind.REMOVED, note="", names=("demo.load",)))
    assert (found and ("excused" if found.announces else "mentioned")) == expected


@given(
    st.sampled_from(["Removed", "Drop", "Deleted", "Rename"]),
    st.lists(st.sampled_from(["a", "the", "old", "warning", "`other`", "(#12)"]), min_size=1),
    st.sampled_from(["from", "in", "of", "with", "to"]),
)
def test_a_name_after_a_preposition_is_never_what_was_removed(verb, words, link):
    assert not removes(f"{verb} {' '.join(words)} {link} `load`.", "load")
    assert removes(f"{verb} `load` {link} {' '.join(words)}.", "load")


def test_the_advice_follows_a_calendar_policy():
    previous = Version("24.3.0")
    after_a_break = bump_for([Kind.REMOVAL], previous, "calver")
    assert [after_a_break.is_met_by(Version(v)) for v in ("24.3.1", "24.7.0")] == [False, True]
    assert str(after_a_break) == "The changes call for more than a patch release."
    assert bump_for([Kind.FEATURE], previous, "calver").is_met_by(Version("24.3.1"))
