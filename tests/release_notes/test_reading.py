import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support.wheels import write_files
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.changelog.titles import read_title
from tftool.release_notes.markup.convert import escape

RELEASES = """\
# Release 2.0.0

## Breaking Changes

*   Second break.

# Release 1.0.1

* Breaking changes:
  * Third break.
* Other
  * **Breaking:** Tagged.
  * Harmless.

# Release 1.5.0

## Python 3.12 support

## Bug Fixes

*   `tf.keras`:

    *   Layers:
        *   Unrelated.
        *   Renamed `bins`
            to `bin_boundaries`, thanks to [@someone].

```
# Release 9.0.0
```

# Release 1.0.0

## Removed

* Before the range.

[@someone]: https://example.com
"""
RST = """\
=========
Changelog
=========

.. _v2:

demo 2.0 (2020-01-02)
=====================

Fixes
-----

- `#1 <https://example.com/1>`_: ``a`` and :class:`~demo.B`::

      run()

1.0
===
"""


@pytest.mark.parametrize(
    ("heading", "version", "date"),
    [
        ("[1.2.3] - 2020-12-1", "1.2.3", "2020-12-01"),
        ("jaxlib 0.1.58 (January 12ish 2021)", "0.1.58", "2021-01-12"),
        ("jax (0.2.0) (Sept 23 2020)", "0.2.0", "2020-09-23"),
        ("Release 2.15.0.post1", "2.15.0.post1", None),
        ("2020-01-02: v1.0.0-rc.1", "1.0.0-rc.1", "2020-01-02"),
        ("1.0 (24.12.2020)", "1.0", "2020-12-24"),
        ("2024.01.15", "2024.01.15", None),
        ("Version 5", "5", None),
        ("[1.0](https://example.com/compare/0.9...1.0) (01/02/2020)", "1.0", None),
        ("[UNRELEASED]", None, None),
    ],
)
def test_titles(heading, version, date):
    title = read_title(heading)
    assert (title.version, title.date and str(title.date)) == (version, date)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_list(tftool, newline):
    text = "\ufeff# Log\n\n## Unreleased\n\n## [1.0] - 2020-01-02\n\n## Fixed\n\n- a\n\n# 0.9\n"
    write_files(tftool.folder, {"docs/History.md": text.replace("\n", newline).encode()})
    assert json.loads(tftool("notes", "list", "--format", "json").stdout)["releases"] == [
        {"version": None, "date": None, "title": "Unreleased"},
        {"version": "1.0", "date": "2020-01-02", "title": "1.0 - 2020-01-02"},
        {"version": "0.9", "date": None, "title": "0.9"},
    ]
    assert tftool("notes", "show", "v1.0.0").stdout == "## Fixed\n\n- a\n"


def test_an_entry_comes_under_its_parents_with_its_links(tftool):
    write_files(tftool.folder, {"RELEASE.md": RELEASES})
    assert tftool("notes", "show", "1.5.0", "--grep", "BINS to").stdout == (
        "## Bug Fixes\n\n*   `tf.keras`:\n\n    *   Layers:\n        *   Renamed `bins`\n"
        "            to `bin_boundaries`, thanks to [@someone].\n\n[@someone]: https://example.com\n"
    )


def test_an_upgrade_guide_is_in_version_order(tftool):
    write_files(tftool.folder, {"RELEASE.md": RELEASES})
    assert tftool(
        "notes", "show", "--since", "1.0", "--until", "9", "--section", "Breaking"
    ).stdout == (
        "# Release 1.0.1\n\n* Breaking changes:\n  * Third break.\n* Other\n  * "
        "**Breaking:** Tagged.\n\n"
        "# Release 2.0.0\n\n## Breaking Changes\n\n*   Second break.\n"
    )


def test_restructuredtext_is_shown_as_markdown(tftool):
    write_files(tftool.folder, {"NEWS.rst": RST})
    assert tftool("notes", "show").stdout == (
        "## Fixes\n\n- [#1](https://example.com/1): `a` and `demo.B`:\n\n  ```\n  run()\n  ```\n"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["1.5.1"], "1.5.0"),
        (["--since", "2", "--until", "1"], "Swap"),
        (["--since", "x"], "not a version"),
        (["--file", "no.md"], "does not exist"),
    ],
)
def test_bad_queries(tftool, arguments, cause):
    write_files(tftool.folder, {"RELEASE.md": RELEASES})
    run = tftool("notes", "show", *arguments)
    assert (run.code, cause in run.stderr) == (2, True)


BLOCKS = [
    "# a",
    "## b ##",
    "c\n===",
    "d\n---",
    "words",
    "- e\n  # f",
    "```\n# g\n```",
    "~~~~\n~~~\n# h\n~~~~",
    "<!--\n# i\n-->",
    "- ```\n  # j\n  ```",
    "***",
    "    # k",
]


@given(st.lists(st.sampled_from(BLOCKS)).map("\n\n".join))
def test_headings_are_those_of_commonmark(text):
    tokens = MarkdownIt().parse(text)
    expected = [t.map[0] for t in tokens if t.type == "heading_open" and t.level == 0]
    assert [heading.start for heading in Changelog(text, "md").headings] == expected


@given(st.text("ab _*[]()<>&#;!\\|-.1", min_size=1).map(str.strip))
def test_escaped_text_stays_text(text):
    tokens = MarkdownIt().parse(escape(text))
    children = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    assert "".join(child.content for child in children if child.type == "text") == text


def test_an_entry_may_be_tagged_as_incompatible(tftool):
    entries = ["*Backwards-incompatible*: A.", "B. **Breaking:** C.", "D is incompatible: fixed."]
    (tftool.folder / "CHANGELOG.md").write_text("\n- ".join(["## 1.0\n", *entries]))
    shown = tftool("notes", "show", "1.0", "--section", "breaking").stdout
    assert [entry in shown for entry in entries] == [True, True, False]
