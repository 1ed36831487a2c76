"""`diagram libs`: a wheel's native code and what it links to."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from itertools import filterfalse

from tftool.config import Config
from tftool.diagrams.graph import Appearance, Edge, Graph, Node, reachable
from tftool.diagrams.inputs import DiagramRequest
from tftool.diagrams.sources.folding import MOST_BOXES, choose_arrows
from tftool.files import temporary_folder
from tftool.text import some
from tftool.units import format_size
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.hosts import Host, hosts
from tftool.wheels.audit.loaders import loader_for
from tftool.wheels.audit.scan import Scan, scan_wheel

_MODULE, _BUNDLED = (
    Appearance("teal", meaning="extension module"),
    Appearance("blue", meaning="bundled"),
)
_SYSTEM, _MISSING = (
    Appearance("grey", meaning="from the system"),
    Appearance("red", "dashed", "missing"),
)
_MOST_SINGLES, _MOST_NAMED = 12, 5
_RUNTIME = "C and C++ runtime"
_IN_RUNTIME = re.compile(
    r"ld-|ld64|lib(c|m|dl|rt|util|pthread|gcc_s|stdc\+\+|c\+\+|System)[.-]"
    r"|api-ms-win|kernel32|vcruntime|msvc[pr]|ucrtbase",
    re.IGNORECASE,
)


def graphs(request: DiagramRequest) -> list[Graph]:
    """Draw the native code in the target's wheel."""
    return [library_graph(request.wheel())]


def library_graph(wheel: Wheel) -> Graph:
    """Draw a wheel's binaries, and the libraries that each of them needs."""
    with temporary_folder() as folder:
        scan = scan_wheel(wheel, Config(), folder)
        links, outside = _links(scan)
    sizes = {member.filename: member.file_size for member in wheel.members}
    natives = {native.path: native for native in scan.natives if native.path in links}
    nodes: list[Node] = []
    box_of: dict[str, str] = {}
    for paths in _alike(links, {path for path, native in natives.items() if native.module}):
        size = format_size(sum(sizes[natives[path].member] for path in paths))
        look = _MODULE if natives[paths[0]].module else _BUNDLED
        folder_name = posixpath.commonpath([posixpath.dirname(path) for path in paths])
        label = _stable(posixpath.basename(paths[0]))
        if paths[1:]:
            label = f"{len(paths)} {'extension modules' if look is _MODULE else 'binaries'}"
        detail = (
            f"{size} in {'/'.join(folder_name.split('/')[:3])}"
            if folder_name and paths[1:]
            else size
        )
        if 1 < len(paths) <= _MOST_NAMED:
            label = ", ".join(_stable(posixpath.basename(p)).partition(".")[0] for p in paths)
            detail = size
        nodes.append(Node(_stable(paths[0]), label, detail, look, tooltip="\n".join(paths[:20])))
        box_of |= dict.fromkeys(paths, nodes[-1].id)
    runtime = sorted(
        name for name, look in outside.items() if look is _SYSTEM and _IN_RUNTIME.match(name)
    )
    box_of |= {name: _RUNTIME if name in runtime else name for name in outside}
    nodes += [
        Node(name, name, look=look) for name, look in sorted(outside.items()) if name not in runtime
    ]
    if runtime:
        stems = list(dict.fromkeys(re.split(r"\.|-(?:win|linux)", name)[0] for name in runtime))
        nodes.append(Node(_RUNTIME, _RUNTIME, some(stems, 8), _SYSTEM, tooltip="\n".join(runtime)))
    pairs = {(box_of[path], box_of[other]) for path, needs in links.items() for other in needs}
    missing = {name for name, look in outside.items() if look is _MISSING}
    # All native code needs the runtime, so an arrow to it is the first to go.
    weights = {link: 1 if link[1] == _RUNTIME else 2 for link in pairs if link[0] != link[1]}
    arrows = choose_arrows(weights, [link for link in weights if link[1] in missing], len(nodes))
    edges = [
        Edge(*link, look=Appearance("red" if link[1] in missing else "grey"))
        for link in arrows.shown
    ]
    notes = arrows.notes()
    if not nodes:
        notes.append("The wheel has no native code.")
    return Graph(
        "libs",
        f"Native libraries of {wheel.name}",
        nodes=nodes,
        edges=edges,
        notes=notes,
        details_may_drift=True,
    )


def _stable(name: str) -> str:
    """Drop the hash and the ABI tag from a name, since they change from build to build."""
    return re.sub(r"-[0-9a-f]{8}(?=[.-])|\.(cpython|cp3|abi3)[\w-]*(?=\.(so|pyd)$)", "", name)


def _links(scan: Scan) -> tuple[dict[str, set[str]], dict[str, Appearance]]:
    """Return what each binary needs, and how to draw each library that is outside the wheel."""
    links: dict[str, set[str]] = {}
    outside: dict[str, Appearance] = {}
    for host in hosts(scan) or _hosts_of_binaries(scan):
        loader = loader_for(scan, host)
        for path, found in loader.links.items():
            links.setdefault(path, set()).update(found - {path})
        for look, libraries in ((_SYSTEM, loader.from_system), (_MISSING, loader.unmet)):
            for needed, users in libraries.items():
                name = posixpath.basename(needed)
                name = name.lower() if host.format == "PE" else name
                outside[name] = _MISSING if outside.get(name) is _MISSING else look
                for user in users:
                    links[user].add(name)
    return links, outside


def _hosts_of_binaries(scan: Scan) -> list[Host]:
    """A wheel for any platform may carry binaries for several."""
    kinds = {(each.format, each.architecture) for n in scan.natives for each in n.binaries}
    return [Host("any", *kind) for kind in sorted(kinds)]


def _alike(links: dict[str, set[str]], modules: set[str]) -> list[list[str]]:
    """Group the binaries that share a box. Looser tests are tried until the page has room.

    No test joins two binaries that have a third between them, which would look like a cycle.
    """
    users: dict[str, set[str]] = defaultdict(set)
    for path, needs in links.items():
        for other in needs:
            users[other].add(path)

    def needs_of(path: str) -> object:
        return frozenset(filterfalse(_IN_RUNTIME.match, links[path]))

    def roots_of(path: str) -> object:
        """The binaries that nothing links to, and that bring this one in."""
        above = reachable(users[path], users.__getitem__)
        return frozenset(each for each in above if not users[each])

    # Each row has a test for the binaries that something links to, and one for the rest.
    tests: list[tuple[Callable[[str], object], Callable[[str], object]]] = [
        (str, str),
        (str, needs_of),
        (lambda path: frozenset(users[path]), needs_of),
        (roots_of, needs_of),
        (lambda path: frozenset(users[path]), bool),
        (roots_of, bool),
        (bool, bool),
    ]
    for of_used, of_unused in tests:
        groups: dict[object, list[str]] = defaultdict(list)
        for path in sorted(links):
            likeness = of_used(path) if users[path] else of_unused(path)
            groups[path in modules, bool(users[path]), likeness].append(path)
        if len(groups) <= (_MOST_SINGLES if of_unused is str else MOST_BOXES - 3):
            break
    return list(groups.values())
