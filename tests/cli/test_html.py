"""The HTML report, in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from support.wheels import make_wheel, write_files

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
NASTY = "<img src=x onerror=\"document.title='ran'\">"

# The report allows no script of its own, so a page around it does the looking.
PROBE = """<iframe src="reports/report.html" width="380" onload="
const page = this.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
const shown = () => all('.result').filter(e => e.offsetParent).map(e => e.classList[1]);
const seen = {
  title: page.title, before: shown(), sections: all('section > h2').map(e => e.textContent),
  pictures: all('img').map(e => e.naturalWidth > 0), text: page.body.textContent,
  overflows: page.documentElement.scrollWidth > 380,
  paper: getComputedStyle(page.body).backgroundColor };
page.querySelector('#show-pass').click();
document.querySelector('pre').textContent = JSON.stringify({ ...seen, after: shown() });
"></iframe><pre></pre>"""


def look(folder, *flags):
    (folder / "probe.html").write_text(PROBE)
    quiet = [
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [
        CHROMIUM,
        "--headless",
        *quiet,
        *as_root,
        "--allow-file-access-from-files",
        f"--user-data-dir={folder}/profile",
        *flags,
    ]
    dom = subprocess.run(
        [*command, "--dump-dom", (folder / "probe.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    return json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", dom, re.DOTALL)[1]))


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_it_shows_everything_filters_and_follows_the_theme(tftool, tmp_path):
    old, new = (
        make_wheel(tmp_path),
        make_wheel(tmp_path, {"demo/__init__.py": f"raise OSError({NASTY!r})"}, version="2"),
    )
    config = "[[diagram]]\nsource = 'pipeline'\noutput = 'a.drawio'"
    write_files(
        tmp_path, {"tftool.toml": config, "CHANGELOG.md": f"## 2.0\n\n- {NASTY} ![a](b.png)\n"}
    )
    tftool("diagram", "build")
    tftool.gate(new, "--previous", old, "--report-dir", "reports")
    light, dark = look(tmp_path), look(tmp_path, "--blink-settings=preferredColorScheme=0")
    assert light["title"].startswith("tftool: FAIL")
    assert light["sections"][:8] == [
        "Findings",
        "Matrix",
        "Stages",
        "Timeline",
        "What takes the space",
        "Changes for users",
        "Release notes",
        "Diagrams",
    ]
    assert (light["pictures"], NASTY in light["text"], light["overflows"]) == ([True], True, False)
    assert (set(light["before"]), set(light["after"])) == (
        {"fail", "skip", "pass"},
        {"fail", "skip"},
    )
    assert (light["paper"], dark["paper"]) == ("rgb(255, 255, 255)", "rgb(20, 24, 29)")
