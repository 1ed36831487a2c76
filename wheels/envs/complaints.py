"""What a failed installer is complaining of, and whose fault that is."""

import re
from collections.abc import Callable, Iterable

from packaging.requirements import Requirement

from tftool.errors import MachineError
from tftool.text import last_lines, shorten
from tftool.wheels.envs.index.connect import connect_to_index
from tftool.wheels.envs.index.proxies import find_proxies
from tftool.wheels.envs.index.settings import Index, unreachable
from tftool.wheels.envs.interpreters import Interpreter

_UV_WARNING = re.compile(r"(?m)^warning: .*\n?(?:[ \t]+(?:cause|Caused by): .*\n?)*")
_NO_ROOM = re.compile(r"No space left on device|Disk quota exceeded")
_UNREACHABLE = re.compile(
    # uv
    r"error sending request|Request failed after|Failed to fetch: |network timeout"
    r"|HTTP status (server error|client error \((401|403|407|429))"
    r"|lack of valid authentication credentials|returned a 403 Forbidden|Missing credentials for"
    r"|[Nn]etwork (connectivity is|was) disabled|Failed to read `--find-links`"
    r"|(Unsupported|Missing) `Content-Type`|Received some unexpected (JSON|HTML)"
    r"|error decoding response body|error reading a body from|Hash mismatch for `\S+=="
    r"|(Failed to download `\S+==\S+`)\s+cause: Failed to extract archive"
    # pip
    r"|Retrying \(Retry\(total=0|Could not fetch URL|Max retries exceeded|Read timed out"
    r"|incomplete-download|Connection broken: |because of HTTP error|DO NOT MATCH THE HASHES"
    r"|ERROR: (5\d\d Server|(401|403|407|429) Client) Error|error: (connection|proxy|ssl)[\w-]*\n"
    r"|not a trusted or secure host|dependencies for SOCKS support"
    r"|OSError: (Failed to parse: |Please check proxy URL)|pip/_internal/index/collector\.py"
)
_REMOTE_FILE = re.compile(r"Error while accessing remote requirements file: `?([^\s`]+)")
_NAME = r"([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)"
_LACKING = re.compile(
    rf"{_NAME} was not found in the (?:package registry|provided package locations)"
    rf"|(?:no versions? of|following versions of|No matching distribution found for) {_NAME}"
    rf"|\bonly {_NAME}[<>=!~\[{{]"
    rf"|no matching distributions available for your environment:\s+{_NAME}",
    re.ASCII,
)
_NO_VERSIONS = re.compile(rf"the requirement {_NAME}.*\(from versions: none\)", re.ASCII)
_NO_ARCHIVE = re.compile(
    rf"The structure of `{_NAME}` \(v(\S+)\) was invalid:\s+Failed to read from zip"
    rf"|Wheel '{_NAME}' located at .*/[^/-]+-([^/-]+)-[^/]+ is invalid",
    re.ASCII,
)
_LISTED_REASONS = re.compile(r"(?P<start>Because .*:)\n(?P<lines>(?:[ \t]+\S.*(?:\n|$))+)")
# The most telling pattern is first. `reversed` makes the search start from the last line.
_COMPLAINTS: tuple[tuple[str, Callable[[list[str]], Iterable[str]]], ...] = (
    (r"(Because .*)", iter),
    (r"^error: (Failed to build .*)", iter),
    (r"(?:cause|Caused by): (.*)", reversed),
    (r"(?i)^\W*error: (.*)", iter),
    (r"(\S.*)", reversed),
)


def raise_if_machine_failed(output: str, index: Index) -> None:
    """Raise `MachineError` if the disk, the network or the index made an installer fail."""
    output = _UV_WARNING.sub("", output)
    if _NO_ROOM.search(output):
        raise MachineError(
            f"The disk is full.\n{last_lines(output, 5)}",
            "Free some space (`tftool cache prune`), or move the cache with TFTOOL_CACHE_DIR.",
        )
    if _UNREACHABLE.search(output):
        find_proxies(index).check()
        raise unreachable(last_lines(output, 8))
    if remote := _REMOTE_FILE.search(output):
        # uv does not say why. A missing file is the user's mistake, and is left to the caller.
        with connect_to_index(index) as client:
            client.raise_if_unreadable(remote[1])
    if index.is_local:
        return
    # Both installers take an index that they could not read for one that lacks the package.
    for project in dict.fromkeys("".join(groups) for groups in _LACKING.findall(output)):
        raise_if_index_refuses(project, index)
    if damaged := _NO_ARCHIVE.search(output):
        project, version = filter(None, damaged.groups())
        with connect_to_index(index) as client:
            files = [file for file in client.all_files(project) if file.version == version]
        if files and not any(file.local_path for file in files):
            raise unreachable(f"What was downloaded for {project} {version} is not a wheel.")


def raise_if_pip_missed_files(output: str, interpreter: Interpreter, index: Index) -> None:
    """Raise `MachineError` if pip saw no release of a project, although the index has one."""
    if not index.is_local and (missed := _NO_VERSIONS.search(output)):
        with connect_to_index(index) as client:
            file = client.best(Requirement(missed[1]), interpreter)
        if file and not file.local_path:
            raise unreachable(f"pip did not see {file.name}.\n{last_lines(output, 8)}")


def raise_if_index_refuses(project: str, index: Index) -> None:
    """Ask the index for a project, and raise `MachineError` if the answer cannot be read."""
    with connect_to_index(index) as client:
        client.all_files(project)


def installer_complaint(output: str) -> str:
    """Return the line of uv's or pip's output that best explains a failure."""
    output = _UV_WARNING.sub("", output)
    output = re.sub(r"\{[^{}\n]*\}", "", output)  # uv repeats a requirement's markers in braces
    # uv may list its reasons on the lines after "Because all of:".
    output = _LISTED_REASONS.sub(_on_one_line, output)
    lines = output.strip().split("\n")
    for pattern, order in _COMPLAINTS:
        for line in order(lines):
            if found := re.search(pattern, line):
                return shorten(found[1].strip())
    return "the installer gave no reason."


def _on_one_line(reasons: re.Match[str]) -> str:
    """Join a reason that runs over several lines. The conclusions after it add nothing."""
    text = " ".join(f"{reasons['start']} {reasons['lines']}".split())
    return text.partition(" we can conclude")[0].rstrip(",") + "\n"
