"""What the wheel installs, judged by its paths."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from tftool.checks import Finding
from tftool.policy import LEFT_OUT, WARN
from tftool.text import plural, some
from tftool.wheels.archive.wheel import installed_path
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.audit.secrets import SAMPLE, judge_secrets

_METAPACKAGE = "its summary calls it a metapackage, or a requirement has the package of its name"
_RARER = "the name is a rarer leftover, such as `build` or `setup.py`"
_STANDARD = "the name is that of a standard module"
_MAY_BE_MEANT = "all of it is for the wheel's only Python, or lies among test data"
_LEFTOVER = "it is no secret, but a leftover such as `*.orig`, `.DS_Store` or `.git/`"

_NEVER_TOP_LEVEL = re.compile(r"(tests?|testing|docs?|examples?|samples?)(\.py)?", re.IGNORECASE)
_SELDOM_TOP_LEVEL = re.compile(r"benchmarks?|build|scripts|src|\.?venv|conftest\.py|setup\.py")
_SAYS_METAPACKAGE = re.compile(r"(?i)(meta.?|(dummy|transitional|placeholder|alias) )package")

_DELETE_IT = "Delete it or exclude it from the build, and build again from a clean tree."

_TEST_DATA = re.compile(r"(?i)(^|/)_*(tests?|testing|test[_-]?\w*data|fixtures|examples?|docs?)/")
_TOOL_FOLDER = re.compile(
    r"/(\.(git|hg|svn|idea|tox|nox|venv|(mypy|pytest|ruff)_cache|ipynb_checkpoints)|__MACOSX)/"
)
_LEFT_BY = {
    **dict.fromkeys([".orig", ".rej"], "a merge or a patch"),
    **dict.fromkeys(["~", ".bak", ".swp", ".swo"], "an editor"),
    **dict.fromkeys(["/.DS_Store", "/Thumbs.db", "/desktop.ini"], "a file manager"),
    **dict.fromkeys(["/.coverage", "/nohup.out"], "a run on the build machine"),
    **dict.fromkeys(["/.bash_history", "/.zsh_history", "/.python_history"], "a shell"),
}
_LEFTOVER_ENDINGS = tuple(_LEFT_BY)
# Cargo writes this into every crate that it packs, and checks it in a vendored one.
# uv's build backend does the like.
_DELIBERATE = ("/Cargo.toml.orig", "/pyproject.toml.orig")


@rule("audit.empty", {_METAPACKAGE: WARN})
def empty(scan: Scan) -> Iterator[Finding]:
    """The wheel has something to import or run.

    A build that finds no package still makes a wheel, which installs without a complaint. Stubs,
    native programs and files for `.data` count as content.

    Fix: Tell the build backend where the package is. If it is a metapackage, say so in its summary.
    """
    wheel = scan.wheel
    has_data = any(
        not (m.filename.endswith("/") or installed_path(m.filename)) for m in wheel.members
    )
    other_code = (".pyi", ".pyc", ".pth", ".start")
    has_other_code = any(path.endswith(other_code) for path in wheel.installed_paths)
    if not (wheel.modules or scan.natives or has_data or has_other_code):
        files = [path for path in wheel.installed_paths if not path.startswith(wheel.dist_info)]
        holds = f"only {some(files)}" if files else "nothing but metadata"
        message = f"{wheel.name} has no importable code: it holds {holds}."
        yield Finding(wheel.name, message, facts={_METAPACKAGE: _is_metapackage(scan)})


def _is_metapackage(scan: Scan) -> bool:
    wheel = scan.wheel
    if wheel.requirements and _SAYS_METAPACKAGE.search(wheel.metadata.get("summary", "")):
        return True
    names = dict.fromkeys([wheel.name.replace("-", "_"), wheel.name.rpartition("-")[2]])
    return any(scan.required_wheels.have_module(wheel, name) for name in names)


@rule("audit.top-level", {_RARER: WARN, _STANDARD: WARN})
def top_level(scan: Scan) -> Iterator[Finding]:
    """The wheel installs no top-level `tests`, `docs` or `examples`.

    Such a name lands in site-packages, where it merges with that of every other careless wheel and
    shadows the user's own.

    Fix: Limit package discovery to your package, or move to a `src` layout.
    """
    for name in sorted({path.partition("/")[0] for path in scan.wheel.installed_paths}):
        never = _NEVER_TOP_LEVEL.fullmatch(name)
        if name.removesuffix(".py") in sys.stdlib_module_names and not never:
            message = "The standard library's module of this name hides it."
            yield Finding(name, message, facts={_STANDARD: True})
        is_its_own = name.removesuffix(".py").lower() == scan.wheel.name.partition("-")[0]
        if (never or _SELDOM_TOP_LEVEL.fullmatch(name)) and not is_its_own:
            message = f"It installs {name} at the top of site-packages."
            yield Finding(name, message, facts={_RARER: not never})


@rule("audit.bytecode", {_MAY_BE_MEANT: WARN})
def bytecode(scan: Scan) -> Iterator[Finding]:
    """The wheel holds no bytecode left over from a build tree.

    Installers compile their own. Leftovers show that the tree was dirty, and can bring back code
    that has been deleted.

    Fix: Build from a clean checkout, and exclude `__pycache__` and `*.py[co]` in MANIFEST.in.
    """
    pythons = {
        t.interpreter.replace("cp", "cpython-") for t in scan.wheel.tags if t.abi[:2] == "cp"
    }
    groups = defaultdict(list)
    for path in scan.wheel.installed_paths:
        if path.endswith((".pyc", ".pyo")):
            groups[path.partition("/")[0]].append(path)
    for top, paths in sorted(groups.items()):
        foreign = [
            path
            for path in paths
            if not (pythons and ("__pycache__" not in path or pythons & set(path.split("."))))
            and not scan.is_left_out(path)
        ]
        message = f"It ships {plural(len(paths), 'bytecode file')}: {some(foreign or paths, 2)}."
        yield Finding(
            top, message, facts={_MAY_BE_MEANT: not foreign}, detail="\n".join(paths[:40])
        )


@rule("audit.stray-files", {SAMPLE: WARN, _LEFTOVER: WARN})
def stray_files(scan: Scan) -> Iterator[Finding]:
    """The release holds no secrets, and no leftovers of editors, merges or other tools.

    A published file cannot be taken back. A token whose format shows what it is fails in any text
    file. A private key or a file of logins, such as `.env` or `.pypirc`, fails if git does not
    track its contents. The report never shows a file's content.

    Fix: Leave the file out of the build. If a secret was ever published, revoke it.
    """
    yield from judge_secrets(scan.secrets, scan.checkout, is_published=scan.is_published)
    members = sorted(member.filename for member in scan.wheel.members)
    yield from find_leftovers(members, scan.is_left_out)


@rule("audit.shadowing", {LEFT_OUT: WARN})
def shadowing(scan: Scan) -> Iterator[Finding]:
    """No folder holds both a module `name.py` and a package `name/`.

    Python imports the package and never the module. One of the two is nearly always left over from
    an earlier build, and if that is the package, users run old code.

    Fix: Delete the stale one, and `build/` before building.
    """
    for module in scan.wheel.modules.values():
        folder = module.path.rpartition("/")[0]
        if module.is_package and f"{folder}.py" in scan.wheel.installed_paths:
            message = f"The package {folder}/ hides the module {folder}.py."
            yield Finding(module.name, message, facts={LEFT_OUT: scan.is_left_out(module.path)})


def find_leftovers(
    paths: Iterable[str], is_left_out: Callable[[str], bool] = lambda _: False
) -> Iterator[Finding]:
    """Yield a finding for each leftover, and a single one for a folder such as `.git`."""
    found = ((path, _as_leftover(f"/{path}")) for path in paths)
    messages = dict(each for path, each in found if each and not is_left_out(path))
    for subject, message in messages.items():
        if not _TEST_DATA.search(subject):
            yield Finding(subject, message, facts={_LEFTOVER: True}, hint=_DELETE_IT)


def _as_leftover(rooted: str) -> tuple[str, str] | None:
    """Return a subject and a message, if a file's path shows it to be a leftover."""
    name = rooted.rpartition("/")[2]
    # The plain searches spare nearly every file the slower pattern.
    if ("/." in rooted or "__MACOSX" in rooted) and (match := _TOOL_FOLDER.search(rooted)):
        message = f"The folder {match[1]} belongs to a tool on the build machine."
        return rooted[1 : match.end()], message
    if name.startswith(".#") or (name.startswith("#") and name.endswith("#")):
        origin = "an editor"
    elif name.startswith("._"):
        origin = "macOS"
    elif rooted.endswith(_LEFTOVER_ENDINGS) and not rooted.endswith(_DELIBERATE):
        origin = next(origin for end, origin in _LEFT_BY.items() if rooted.endswith(end))
    else:
        return None
    return rooted[1:], f"It was left by {origin}."
