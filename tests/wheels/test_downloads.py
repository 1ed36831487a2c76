"""Downloads beside the real uv: on the same mock index, both take the same file or both fail."""

import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version
from uv import find_uv_bin

from support.index import JSON, SIGN_IN, closed_port, serve_index
from support.sdists import make_sdist
from support.wheels import make_wheel, write_files
from tftool.config import Config
from tftool.errors import MachineError, NoSuchReleaseError, UsageError
from tftool.progress import silent
from tftool.wheels.acquire.download import (
    download,
    download_sdist,
)
from tftool.wheels.acquire.published import refused_uploads
from tftool.wheels.envs.context import open_context
from tftool.wheels.envs.installers import run_uv
from tftool.wheels.envs.interpreters import find_interpreter

pytestmark = pytest.mark.slow

FOLDERS = {"own": ["1.0"], "public": ["0.5", "1.0", "2.0"], "links": ["1.0"], "empty": []}


class Machine:
    """A home folder with index settings, and mock indexes whose wheels say where they are from."""

    def __init__(self, folder, monkeypatch, servers):
        self.folder, self._monkeypatch, self._servers = folder, monkeypatch, servers
        for name, versions in FOLDERS.items():
            (folder / name).mkdir()
            for version in versions:
                self.add(name, version)

    def add(self, folder, version, tag="py3-none-any"):
        origin = f"{folder} {version}" if tag == "py3-none-any" else f"{folder} {version} {tag}"
        return make_wheel(self.folder / folder, {"origin": origin}, version=version, tag=tag)

    def serve(self, folder, **options):
        url, self.requested = self._servers.enter_context(
            serve_index(self.folder / folder, **options)
        )
        return url

    def set(self, uv_toml="", **variables):
        write_files(self.folder, {"uv.toml": uv_toml})
        for name, value in variables.items():
            self._monkeypatch.setenv(name, value)

    @contextmanager
    def context(self, **options):
        with open_context(Config(), silent, **options) as context:
            yield context

    def downloads(self, requirement="demo"):
        with self.context() as context:
            interpreter = find_interpreter()
            path = download(Requirement(requirement), interpreter, context)
        with zipfile.ZipFile(path) as archive:
            return archive.read("origin").decode()

    def uv_installs(self, requirement="demo", *, through_tftool=False):
        target = Path(tempfile.mkdtemp(dir=self.folder))
        command = ["pip", "install", f"--python={sys.executable}", f"--target={target}"]
        if through_tftool:
            with self.context() as context:
                run_uv([*command, requirement], context)
        else:
            subprocess.run([find_uv_bin(), *command, "-n", requirement], capture_output=True)
        return (target / "origin").read_text() if (target / "origin").exists() else None

    def all_take(self, requirement="demo"):
        """The file on which tftool's download, tftool's install and plain uv agree."""
        taken = self.downloads(requirement)
        assert self.uv_installs(requirement) == taken
        assert self.uv_installs(requirement, through_tftool=True) == taken
        return taken

    def all_fail(self, error=MachineError, requirement="demo"):
        assert self.uv_installs(requirement) is None
        with pytest.raises(error):
            self.downloads(requirement)
        if error is MachineError:
            with pytest.raises(MachineError):
                self.uv_installs(requirement, through_tftool=True)


@pytest.fixture
def machine(no_index_settings, tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("XDG_"):
            monkeypatch.delenv(name)
    for name in ("UV_NO_CONFIG", "NETRC"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "XDG_CONFIG_DIRS", "TFTOOL_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with ExitStack() as servers:
        machine = Machine(tmp_path, monkeypatch, servers)
        machine.set(UV_DEFAULT_INDEX=machine.serve("public"))
        yield machine


def address(url):
    return url.split("/")[2]


@pytest.mark.parametrize(
    ("strategy", "requirement", "taken"),
    [
        ("first-index", "demo", "own 1.0"),
        ("unsafe-first-match", "demo", "own 1.0"),
        ("unsafe-first-match", "demo<1", "public 0.5"),
        ("unsafe-best-match", "demo", "public 2.0"),
        ("unsafe-best-match", "demo==1.0", "own 1.0"),
    ],
)
def test_the_index_strategy(machine, strategy, requirement, taken):
    machine.set(f"index-strategy = '{strategy}'", UV_INDEX=machine.serve("own"))
    assert machine.all_take(requirement) == taken


@pytest.mark.parametrize("first", ["older", "no files", "other platform", "flat"])
def test_a_name_on_the_first_index_is_never_fetched_from_the_second(machine, first):
    requested = machine.requested
    if first == "flat":
        machine.set("[[index]]\nurl = 'own'\nformat = 'flat'")
    elif first == "no files":
        machine.set(UV_INDEX=machine.serve("own", page=("text/html", b"<h1>Links for demo</h1>")))
    else:
        machine.add(
            "own", "3.0", tag="py3-none-win32" if first == "other platform" else "py3-none-any"
        )
        machine.set(UV_INDEX=machine.serve("own"))
    machine.all_fail(NoSuchReleaseError, "demo<1")
    assert requested == []


def test_a_name_that_the_first_index_lacks_comes_from_the_second(machine):
    machine.set(UV_INDEX=machine.serve("empty"))
    assert machine.all_take() == "public 2.0"


@pytest.mark.parametrize("status", [401, 403, 410, 500])
def test_an_error_stops_the_search_unless_it_is_to_be_ignored(machine, status):
    table = f"[[index]]\nurl = '{machine.serve('own', status=status)}'\n"
    machine.set(table)
    machine.all_fail()
    machine.set(f"{table}ignore-error-codes = [{status}]")
    assert machine.all_take() == "public 2.0"


def test_the_best_file_of_those_that_may_be_installed(machine):
    for version in ("3.0", "4.0", "5.0rc1"):
        machine.add("public", version)
    machine.add("public", "2.0", tag=f"py3{sys.version_info.minor}-none-any")
    attributes = {
        "demo-3.0-py3-none-any.whl": "data-yanked=''",
        "demo-4.0-py3-none-any.whl": "data-requires-python='&gt;=4'",
    }
    machine.set(UV_DEFAULT_INDEX=machine.serve("public", attributes=attributes))
    assert machine.all_take() == f"public 2.0 py3{sys.version_info.minor}-none-any"
    assert machine.all_take("demo==3.0") == "public 3.0"
    assert machine.all_take("demo>4") == "public 5.0rc1"


def test_a_page_in_json(machine):
    name = "demo-1.0-py3-none-any.whl"
    page = f'{{"files": [{{"filename": "{name}", "url": "../../files/{name}", "hashes": {{}}}}]}}'
    machine.set(UV_DEFAULT_INDEX=machine.serve("own", page=(JSON, page.encode())))
    assert machine.all_take() == "own 1.0"


def test_find_links_count_from_their_own_file_and_join_the_index(machine, monkeypatch):
    machine.set("find-links = ['links']")
    monkeypatch.chdir("empty")
    assert machine.all_take("demo==1.0") == "links 1.0"
    assert machine.all_take() == "public 2.0"


@pytest.mark.parametrize(
    "options",
    [
        {"trouble": "sign-in"},
        {"page": ("text/html", SIGN_IN)},
        {"page": ("text/html", b"<h1>Back soon</h1>")},
        {"page": ("text/html", b"<script src='/app.js'></script>")},
        {"page": ("text/plain", b"")},
        {"page": (None, b"")},
        {"page": ("application/json", b'{"files": []}')},
        {"page": (JSON, b'{"files": [')},
        {"page": (JSON, b'{"error": "no"}')},
    ],
    ids=str,
)
def test_an_index_that_was_not_read_is_the_machines_fault(machine, options):
    machine.set(UV_INDEX=machine.serve("own", **options))
    machine.all_fail()
    with machine.context() as context, pytest.raises(MachineError):
        list(refused_uploads([machine.add("links", "1.0")], context, delivers=True))


@pytest.mark.parametrize("page", [("text/html", b"<html></html>"), (JSON, b'{"files": []}')])
def test_an_empty_list_has_no_release(machine, page):
    machine.set(UV_DEFAULT_INDEX=machine.serve("own", page=page))
    machine.all_fail(NoSuchReleaseError)


@pytest.mark.parametrize("trouble", ["cut", "bad file", "file gone"])
@pytest.mark.parametrize("hashes", [True, False])
def test_a_download_that_goes_wrong_is_the_machines_fault(machine, trouble, hashes):
    machine.set(UV_DEFAULT_INDEX=machine.serve("own", trouble=trouble, hashes=hashes))
    machine.all_fail()


@pytest.mark.parametrize("trouble", ["busy once", "cut once"])
def test_passing_trouble_is_retried(machine, trouble):
    for client in (machine.downloads, machine.uv_installs):
        machine.set(UV_DEFAULT_INDEX=machine.serve("own", trouble=trouble), UV_HTTP_RETRIES="2")
        assert client() == "own 1.0"


@pytest.mark.parametrize("place", ["url", "user alone", ".netrc", "NETRC", "uv auth login"])
def test_logins(machine, place):
    password = "" if place == "user alone" else "p@ss"
    url = machine.serve("own", login=f"me:{password}")
    machine.set(UV_DEFAULT_INDEX=url)
    machine.all_fail()
    if place == "uv auth login":
        login = ["auth", "login", url, "--username=me", f"--password={password}"]
        subprocess.run([find_uv_bin(), *login], check=True, capture_output=True)
    elif "netrc" in place.lower():
        write_files(machine.folder, {place: f"machine 127.0.0.1 login me password {password}"})
        os.chmod(place, 0o644)
        machine.set(**{"NETRC": place} if place == "NETRC" else {})
    else:
        machine.set(UV_DEFAULT_INDEX=url.replace("//", "//me:p%40ss@" if password else "//me@"))
    assert machine.all_take() == "own 1.0"


def test_a_login_is_not_sent_to_another_server(machine):
    files = address(machine.serve("own", login="me:secret"))
    page = f"<a href='http://{files}/files/demo-1.0-py3-none-any.whl'>demo</a>".encode()
    url = machine.serve("own", login="me:secret", page=("text/html", page))
    machine.set(UV_DEFAULT_INDEX=url.replace("//", "//me:secret@"))
    machine.all_fail()


@pytest.mark.parametrize(
    ("uv_toml", "variables", "is_proxied"),
    [
        ("", {"HTTP_PROXY": "{http}"}, True),
        ("", {"http_proxy": "http://{http}"}, True),
        ("", {"HTTP_PROXY": "{http}", "http_proxy": "{dead}", "ALL_PROXY": "{dead}"}, True),
        ("", {"ALL_PROXY": "socks5://{socks}"}, True),
        ("", {"ALL_PROXY": "socks5h://{socks}"}, True),
        ("", {"ALL_PROXY": "socks5://{dead}", "NO_PROXY": "other, 127.0.0.1"}, False),
        ("", {"HTTP_PROXY": "{dead}", "NO_PROXY": "127.0.0.0/8"}, False),
        ("", {"HTTPS_PROXY": "http://[bad"}, False),
        ("http-proxy = '{http}'", {"HTTP_PROXY": "{dead}", "NO_PROXY": "127.0.0.1"}, True),
        ("http-proxy = '{dead}'\nno-proxy = ['127.0.0.1']", {"HTTP_PROXY": "{http}"}, False),
        ("https-proxy = '{dead}'", {}, False),
    ],
    ids=str,
)
def test_proxies(machine, uv_toml, variables, is_proxied):
    with closed_port() as dead:
        http, socks = machine.serve("own"), machine.serve("own", socks=True)
        addresses = {"http": address(http), "socks": address(socks), "dead": dead}
        variables = {name: value.format(**addresses) for name, value in variables.items()}
        machine.set(uv_toml.format(**addresses), **variables)
        assert machine.all_take() == ("own 1.0" if is_proxied else "public 2.0")


def test_plain_http_is_read_under_any_host_name(machine):
    # The mock proxy answers for this reserved name, so it is never looked up.
    machine.set(UV_DEFAULT_INDEX="http://index.invalid/simple")
    machine.set(HTTP_PROXY=address(machine.serve("own")))
    assert machine.all_take() == "own 1.0"


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_that_does_not_answer_is_the_machines_fault(machine, scheme):
    with closed_port() as dead:
        machine.set(ALL_PROXY=f"{scheme}://{dead}")
        machine.all_fail()


@pytest.mark.parametrize("proxy", ["http://[bad", "ftp://127.0.0.1", "http://"])
def test_a_malformed_proxy_is_the_users_mistake(machine, proxy):
    machine.set(HTTP_PROXY=proxy)
    with pytest.raises(UsageError, match="proxy setting"):
        machine.downloads()


@pytest.mark.parametrize("hashes", [True, False])
def test_the_sdist_of_a_release(machine, hashes):
    sdist = machine.folder / "public/demo-1.0.tar.gz"
    with tarfile.open(sdist, "w:gz") as archive:
        archive.add("uv.toml")
    machine.set(UV_DEFAULT_INDEX=machine.serve("public", hashes=hashes))
    with machine.context() as context:
        for _ in range(2):
            assert download_sdist("Demo", Version("1"), context).read_bytes() == sdist.read_bytes()
        assert download_sdist("demo", Version("2.0"), context) is None
    assert machine.requested.count(f"/files/{sdist.name}") == (1 if hashes else 2)
    machine.set(UV_INDEX=machine.serve("own"))
    with machine.context() as context:
        assert download_sdist("demo", Version("1.0"), context) is None


def test_the_sdist_comes_from_a_later_index_that_has_the_same_wheel(machine):
    sdist = make_sdist(machine.folder / "public")
    indexes = {"UV_INDEX": machine.serve("own"), "UV_DEFAULT_INDEX": machine.serve("public")}
    machine.set(UV_INDEX_STRATEGY="unsafe-best-match", **indexes)
    with machine.context() as context:
        assert download_sdist("demo", Version("1.0"), context) is None
    [wheel] = (machine.folder / "own").iterdir()
    (machine.folder / "public" / wheel.name).write_bytes(wheel.read_bytes())
    with machine.context() as context:
        assert download_sdist("demo", Version("1.0"), context).read_bytes() == sdist.read_bytes()
