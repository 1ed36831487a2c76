"""Generated changelogs and fragments, judged by markdown-it and docutils instead of our reader."""

import datetime
import re
from dataclasses import dataclass

from docutils import nodes
from docutils.core import publish_doctree
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from packaging.version import Version

from support.wheels import write_files
from tftool.config import NotesConfig
from tftool.errors import UsageError
from tftool.release_notes.build import NotesRequest, compile_notes
from tftool.release_notes.project import load_project

# Each is a suffix, the file's text, and what a reader must see. URL stands for a unique address.
TEXTS = [
    ("md", "Add `-v`.", "Add -v."),
    ("md", "Add `-V`.", "Add -V."),
    ("md", "Old entry.", "Old entry."),
    ("md", "old entry", "old entry"),
    ("md", "Old", "Old"),
    ("md", "Fix these:\n\n- one\n- two", "Fix these: one two"),
    ("md", "Run:\n\n```sh\n## 9.9\n```", "Run: ## 9.9"),
    ("md", "See [the guide](URL).", "See the guide."),
    ("md", "See [the\nguide][g].\n\n[G]: URL", "See the guide."),
    ("md", "See [docs].\n\n[docs]: URL", "See docs."),
    ("rst", "See `the guide`_.\n\n.. _the guide: URL", "See the guide."),
    ("rst", "See docs_.\n\n.. _docs:\n   URL", "See docs."),
    ("rst", "See `this`__.\n\n__ URL", "See this."),
    ("rst", "Call ``f()``::\n\n    f(x_)", "Call f(): f(x_)"),
]
TYPES = ["feature", "bugfix", "removal", "breaking"]
COMPONENTS = ["", "reader", "writer", "docs", "reader/fixes"]
BODIES = [
    "",
    "No significant changes.\n",
    "Some words.\n",
    "- Old entry.\n",
    "- Fix these:\n\n  - three\n",
    "- reader\n\n  - Old entry.\n",
    "- Old entry.\n\nClosing words.\n",
    "{Added}\n- Old entry.\n",
    "{Fixed}\n* reader\n\n  * Old entry.\n\n{Documentation}\n* Add ``-v``.\n",
]
TITLES = ["Unreleased", "2.0.0 (2026-01-02)", "1.1.0 (2025-01-02)", "1.0.0 (2024-01-02)"]
TOWNCRIER = "[tool.towncrier]\ndirectory = 'changelog.d'\nfilename = '{}'\nunderlines = '-~'\n"


@dataclass(frozen=True)
class Item:
    """A list item as a reader sees it."""

    text: str
    urls: list[str]
    above: list[str]
    """The headings and the first paragraphs of the items that it is under."""


def markdown_items(text):
    def words(node):
        if node.children:
            separator = "" if node.type in ("inline", "link", "strong") else " "
            return separator.join(map(words, node.children))
        return " " if node.type == "softbreak" else getattr(node.token, "content", "")

    def items(node, above):
        if node.type == "list_item" and node.children:
            urls = [each.attrs["href"] for each in node.walk() if each.type == "link"]
            yield Item(" ".join(words(node).split()), urls, above)
            above = [*above, words(node.children[0])]
        for child in node.children:
            yield from items(child, above)

    headings = {}
    for node in SyntaxTreeNode(MarkdownIt().parse(text)).children:
        if node.type == "heading":
            headings = {tag: title for tag, title in headings.items() if tag < node.tag}
            headings[node.tag] = words(node)
        yield from items(node, list(headings.values()))


def rst_items(text):
    quiet = {"report_level": 5, "halt_level": 5, "doctitle_xform": False}
    tree = publish_doctree(text, settings_overrides=quiet)
    for message in list(tree.findall(nodes.system_message)):
        message.parent.remove(message)
    for node in tree.findall(nodes.list_item):
        above, parent = [], node
        while parent := parent.parent:
            if isinstance(parent, nodes.section | nodes.list_item):
                above.append(parent[0].astext())
        urls = [each.get("refuri") for each in node.findall(nodes.reference)]
        yield Item(" ".join(node.astext().split()), urls, above)


@st.composite
def changelogs(draw, syntax):
    def heading(title, level):
        if syntax == "md":
            return f"{'#' * (level + 2)} {title}\n"
        return f"{title}\n{'=-'[level] * len(title)}\n"

    gap = draw(st.sampled_from(["\n", ""])) if syntax == "md" else "\n"
    parts = []
    for title in TITLES:
        if draw(st.booleans()):
            body = re.sub(r"{(\w+)}", lambda m: heading(m[1], 1), draw(st.sampled_from(BODIES)))
            parts += [heading(title, 0), body]
    footer = "\n[docs]: https://example.com/old\n" if syntax == "md" and draw(st.booleans()) else ""
    text = gap.join(filter(None, parts)) + footer
    if draw(st.booleans()):
        text = text.rstrip("\n")
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


fragment_lists = st.lists(
    st.tuples(st.sampled_from(TEXTS), st.sampled_from(TYPES), st.sampled_from(COMPONENTS)),
    min_size=1,
    max_size=5,
)


def build(folder):
    project = load_project(folder, NotesConfig(git=False))
    request = NotesRequest(Version("2.0.0"), date=datetime.date(2026, 3, 4))
    compile_notes(project, request).save()


def write_project(folder, name, changelog, fragments):
    files = {name: changelog.encode()}
    for number, ((suffix, text, _), type, component) in enumerate(fragments):
        path = f"changelog.d/{component}/+{number}.{type}.{suffix}"
        files[path] = text.replace("URL", f"https://example.com/{number}")
    write_files(folder, files)


def assert_nothing_is_lost(folder, name, before, fragments):
    after = (folder / name).read_bytes().decode()
    remaining = iter(after.splitlines())
    for line in before.splitlines():
        assert not line or "No significant" in line or line in remaining

    read = markdown_items if name.endswith(".md") else rst_items
    items = [item for item in read(after) if any("2.0.0" in title for title in item.above)]
    for number, ((_, text, seen), _, component) in enumerate(fragments):
        assert any(
            item.text.removeprefix("Breaking: ").rstrip(".") == seen.rstrip(".")
            and set(filter(None, component.split("/"))) <= set(item.above)
            and ("URL" not in text or f"https://example.com/{number}" in item.urls)
            for item in items
        ), after
    assert not list(folder.glob("changelog.d/**/+*"))


@settings(max_examples=150)
@given(st.data(), st.sampled_from(["md", "rst"]), fragment_lists, st.booleans())
def test_an_ordinary_project_is_built_and_loses_nothing(
    tmp_path_factory, data, syntax, fragments, uses_towncrier
):
    folder, name = tmp_path_factory.mktemp("project"), f"CHANGELOG.{syntax}"
    before = data.draw(changelogs(syntax))
    if uses_towncrier:
        write_files(folder, {"towncrier.toml": TOWNCRIER.format(name)})
        # towncrier copies fragments as they are. It has no type for breaks and no components.
        fragments = [
            (text, type, "")
            for text, type, _ in fragments
            if text[0] == syntax and type != "breaking"
        ]
    write_project(folder, name, before, fragments)
    build(folder)
    assert_nothing_is_lost(folder, name, before, fragments)


@given(st.data(), fragment_lists, st.sampled_from(["```\n", "~~~\n", "<!--\n", "# 3.0\n", "\0"]))
def test_a_damaged_changelog_loses_nothing_or_is_left_alone(
    tmp_path_factory, data, fragments, damage
):
    folder = tmp_path_factory.mktemp("project")
    lines = data.draw(changelogs("md")).splitlines(keepends=True)
    lines.insert(data.draw(st.integers(0, max(0, len(lines) - 1))), damage)
    write_project(folder, "CHANGELOG.md", "".join(lines), fragments)
    files = {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}
    try:
        build(folder)
    except UsageError:
        assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == files
    else:
        assert_nothing_is_lost(folder, "CHANGELOG.md", "".join(lines), fragments)
