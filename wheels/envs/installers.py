"""Running uv and pip with one set of index settings, and telling whose fault a failure is."""

import os
import re
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from uv import find_uv_bin

from tftool import process
from tftool.errors import MachineError
from tftool.text import last_lines
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.index import Index, unreachable
from tftool.wheels.store.uv_cache import uv_cache_folder, uv_temporary_folder

if TYPE_CHECKING:
    from tftool.wheels.envs.index_client import IndexClient

INSTALL_TIMEOUT = 3600

# Settings that would change what gets installed, such as overrides, could hide a fault.
_DROPPED = re.compile(r"(UV|PIP)_.*|PYTHON(PATH|HOME)|VIRTUAL_ENV|CONDA_PREFIX|FORCE_COLOR")
_KEPT = re.compile(
    r"UV_(HTTP_\w+|CONCURRENT_\w+|OFFLINE|CREDENTIALS_DIR)|PIP_((DEFAULT_)?TIMEOUT|RETRIES)"
)

_UNREACHABLE = re.compile(
    r"error sending request|Request failed after|Failed to fetch: |network timeout"
    r"|HTTP status (server error|client error \((401|403|407|429))"
    r"|lack of valid authentication credentials|returned a 403 Forbidden"
    r"|[Nn]etwork (connectivity is|was) disabled|Failed to read `--find-links`"
    r"|Retrying \(Retry\(total=0|Could not fetch URL|Max retries exceeded|Read timed out"
)
_NO_ROOM = re.compile(r"No space left on device|Disk quota exceeded")


def run_uv(
    arguments: process.Command,
    context: RunContext,
    *,
    env: dict[str, str] | None = None,
    timeout: float = INSTALL_TIMEOUT,
) -> process.Finished:
    """Run uv with the run's index and cache. Raise `MachineError` if the machine stops it."""
    index = context.index
    # Variables and not flags, because any user can list a command's arguments.
    variables = {
        "UV_NO_CONFIG": "1",
        "UV_CACHE_DIR": str(uv_cache_folder(context.cache)),
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_NO_WRAP": "1",
        "NO_COLOR": "1",
        "TMPDIR": str(uv_temporary_folder(context.cache)),
        "UV_DEFAULT_INDEX": index.url,
        "UV_INDEX": " ".join(index.extra_urls),
        "UV_FIND_LINKS": ",".join(index.find_links),
        "UV_INDEX_STRATEGY": index.strategy,
        "UV_INSECURE_HOST": " ".join(index.trusted_hosts),
        "UV_SYSTEM_CERTS": "1" if index.system_certificates else None,
        "UV_KEYRING_PROVIDER": index.keyring,
        "SSL_CERT_FILE": index.certificates,
        "SSL_CLIENT_CERT": index.client_certificate,
        "ALL_PROXY": index.proxy,
    }
    offline = ["--no-index"] if index.no_index else []
    return _run([find_uv_bin(), *arguments, *offline], variables | (env or {}), timeout)


def run_pip(command: process.Command, context: RunContext) -> process.Finished:
    """Run a command that starts pip, with the run's index and cache."""
    index = context.index
    variables = {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_CACHE_DIR": str(context.cache.folder("pip")),
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_INPUT": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
        "PIP_INDEX_URL": index.url,
        "PIP_EXTRA_INDEX_URL": " ".join(index.extra_urls),
        "PIP_FIND_LINKS": " ".join(index.find_links),
        "PIP_NO_INDEX": "1" if index.no_index else None,
        "PIP_TRUSTED_HOST": " ".join(index.trusted_hosts),
        "PIP_CERT": index.certificates,
        "REQUESTS_CA_BUNDLE": index.certificates,  # it would override PIP_CERT
        "PIP_CLIENT_CERT": index.client_certificate,
        "PIP_PROXY": index.proxy,
        "PIP_KEYRING_PROVIDER": index.keyring,
    }
    return _run(command, variables, INSTALL_TIMEOUT)


def connect_to_index(index: Index) -> AbstractContextManager["IndexClient"]:
    """Open a client for the index. Its errors become `MachineError`."""
    # Its libraries take 0.15 s to import, and a run on local files never needs them.
    from tftool.wheels.envs.index_client import connect  # noqa: PLC0415

    return connect(index)


def _run(
    command: process.Command, variables: dict[str, str | None], timeout: float
) -> process.Finished:
    env = {k: v for k, v in os.environ.items() if _KEPT.fullmatch(k) or not _DROPPED.fullmatch(k)}
    env |= {name: value for name, value in variables.items() if value}
    done = process.run(command, env=env, timeout=timeout)
    if not done.ok and _NO_ROOM.search(done.output):
        raise MachineError(
            f"The disk is full.\n{last_lines(done.output, 5)}",
            "Free some space (`tftool cache prune`), or move the cache with TFTOOL_CACHE_DIR.",
        )
    if not done.ok and _UNREACHABLE.search(done.output):
        raise unreachable(last_lines(done.output, 8))
    return done
