"""Whatever a wheel or a test says stays text in every format."""

import json
from html.parser import HTMLParser
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tftool.cli.formats import RENDERERS, sanitize, text
from tftool.results import Artifact, Report, Result, Status

TRICKS = [
    *("[bold]", "[/]", "<script>", "</pre>", "]]>", "&amp;", "```", "`", "|", "\\", "*", "_", "~~"),
    *("# ", "[a](b)", "![", "\n", "\r", "\0", "\x1b[2J", "\udc80", "::error::", "    ", ":smile:"),
]
hostile = st.lists(st.sampled_from(TRICKS) | st.text(max_size=3), max_size=8).map(
    lambda parts: f"a{''.join(parts)}z"
)


def report_of(words):
    results = [
        Result(
            "smoke.test",
            words,
            status,
            words,
            hint=words,
            detail=words,
            artifact=words,
            python="3.11",
            command=words,
            reason=words,
            witness=words,
            file=words,
        )
        for status in (Status.FAIL, Status.PASS)
    ]
    return sanitize(Report((Artifact(words, "demo", "1", 1, "0" * 64),), tuple(results)))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@given(hostile)
def test_json_and_junit_read_back(words):
    report = report_of(words)
    first = report.results[0]
    assert json.loads(RENDERERS["json"](report))["results"][0]["detail"] == first.detail
    case = ElementTree.fromstring(RENDERERS["junit"](report).encode()).find(".//testcase")
    assert case.get("name") == first.subject
    assert first.detail in case.find("failure").text


@given(hostile)
def test_markdown_and_html_gain_no_markup(words):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for to_html in (lambda r: markdown.render(RENDERERS["markdown"](r)), RENDERERS["html"]):
        page = Page(to_html(report := report_of(words)))
        assert page.tags == Page(to_html(report_of("plain"))).tags
        assert report.results[0].subject in page.text


@given(hostile)
def test_the_terminal_gets_no_command(words):
    report = report_of(words)
    shown = text.render(report, verbose=True).plain
    assert report.results[0].subject in shown
    assert not {"\x1b", "\r", "\0"} & set(shown)
    assert not any(line.lstrip().startswith("::") for line in shown.split("\n"))


def test_junit_counts_follow_the_verdict():
    results = tuple(Result("smoke.test", status, status) for status in Status)
    for strict, failures in [(False, "1"), (True, "2")]:
        root = ElementTree.fromstring(RENDERERS["junit"](Report((), results, strict)).encode())
        assert (root.get("tests"), root.get("failures"), root.get("skipped")) == (
            "5",
            failures,
            "2",
        )


def test_the_summary_stays_short_unless_verbose():
    report = Report((), tuple(Result("audit.record", f"f{n}", Status.FAIL) for n in range(500)))
    assert "f18, f19 and 480 more" in text.render(report).plain
    assert "f499" in text.render(report, verbose=True).plain


def test_reports_group_like_findings_and_keep_the_gaps():
    removed = [
        Result("diff.removed", f"demo.f{n}", Status.FAIL, "Removed.", hint="Restore.", is_new=True)
        for n in range(16)
    ]
    lacking = [
        Result("audit.libraries", f"m{n}.pyd", Status.WARN, "It needs a.dll.", hint="Bundle it.")
        for n in range(155)
    ]
    skips = [
        Result("notes.stage", "notes", Status.SKIP, "There is no changelog."),
        Result("audit.left-out", "modules", Status.SKIP, "Tests were not checked."),
    ]
    report = Report((), (*removed, *lacking, *skips))
    terminal = text.render(report).plain
    assert len(terminal.splitlines()) < 20
    assert "FAIL diff.removed 16 findings (new)" in terminal
    for shown in (terminal, RENDERERS["markdown"](report), Page(RENDERERS["html"](report)).text):
        assert (shown.count("Restore."), shown.count("Bundle it.")) == (1, 1)
        assert ("There is no changelog." in shown, "Tests were not checked." in shown) == (
            True,
            True,
        )


def test_failures_with_their_own_output_stay_apart():
    results = tuple(
        Result("smoke.test", f"t{n}", Status.FAIL, "It failed.", detail=f"line\noutput {n}")
        for n in range(12)
    )
    shown = text.render(Report((), results)).plain
    assert ("output 9" in shown, "2 more (see --verbose): t10, t11" in shown) == (True, True)


def test_warnings_that_each_have_their_own_cause_share_a_group():
    results = tuple(
        Result("tests.previous", f"t{n}", Status.WARN, f"{n} != 0", hint="Say so.", group=f"{n}")
        for n in range(8)
    )
    shown = text.render(Report((), results)).plain
    assert (shown.count("Say so."), "t4: 4 != 0" in shown, "Same cause" in shown) == (
        1,
        True,
        False,
    )
