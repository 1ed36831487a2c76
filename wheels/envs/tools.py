"""Running uv and pip with one set of index settings, and telling whose fault a failure is."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from tftool import process
from tftool.cache import Cache
from tftool.errors import MachineError
from tftool.progress import Progress, silent
from tftool.text import last_lines
from tftool.wheels.envs.index import Index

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


@dataclass(frozen=True)
class Tools:
    """What every step that fetches, builds or installs needs."""

    cache: Cache
    index: Index
    progress: Progress = silent

    def uv(
        self,
        *arguments: str | Path,
        env: dict[str, str] | None = None,
        timeout: float = INSTALL_TIMEOUT,
    ) -> process.Finished:
        offline = ["--no-index"] * self.index.no_index
        command = [find_uv_bin(), *arguments, *offline]
        return _run(command, self._uv_variables() | (env or {}), timeout)

    def pip(self, *command: str | Path) -> process.Finished:
        index = self.index
        variables = {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_CACHE_DIR": str(self.cache.folder("pip")),
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_NO_INPUT": "1",
            "PIP_ROOT_USER_ACTION": "ignore",
            "PIP_INDEX_URL": index.url,
            "PIP_EXTRA_INDEX_URL": " ".join(index.extra_urls),
            "PIP_FIND_LINKS": " ".join(index.find_links),
            "PIP_NO_INDEX": "1" * index.no_index,
            "PIP_TRUSTED_HOST": " ".join(index.trusted_hosts),
            "PIP_CERT": index.certificates,
            "REQUESTS_CA_BUNDLE": index.certificates,  # it would override PIP_CERT
            "PIP_CLIENT_CERT": index.client_certificate,
            "PIP_PROXY": index.proxy,
            "PIP_KEYRING_PROVIDER": index.keyring,
        }
        return _run(command, variables, INSTALL_TIMEOUT)

    def _uv_variables(self) -> dict[str, str | None]:
        # Variables and not flags, because any user can list a command's arguments.
        index = self.index
        return {
            "UV_NO_CONFIG": "1",
            "UV_CACHE_DIR": str(self.cache.folder("uv")),
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_NO_WRAP": "1",
            "NO_COLOR": "1",
            "TMPDIR": str(self.cache.folder("uv/tmp")),  # uv leaves lock files there
            "UV_DEFAULT_INDEX": index.url,
            "UV_INDEX": " ".join(index.extra_urls),
            "UV_FIND_LINKS": ",".join(index.find_links),
            "UV_INDEX_STRATEGY": index.strategy,
            "UV_INSECURE_HOST": " ".join(index.trusted_hosts),
            "UV_SYSTEM_CERTS": "1" * index.system_certificates,
            "UV_KEYRING_PROVIDER": index.keyring,
            "SSL_CERT_FILE": index.certificates,
            "SSL_CLIENT_CERT": index.client_certificate,
            "ALL_PROXY": index.proxy,
        }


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


def unreachable(cause: str) -> MachineError:
    return MachineError(
        f"The package index cannot be reached.\n{cause}",
        "Check the network and the index's URL, login and certificates, "
        "or work offline with --no-index --find-links DIR.",
    )
