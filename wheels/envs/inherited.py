"""Which of the user's environment variables reach the code that tftool runs.

The job that runs the gate often holds a token for the upload. So other people's code gets only the
variables that are listed here, and those that `pass-env` names.
"""

import os
import re
from collections.abc import Collection, Mapping

from tftool.credentials import is_secret_name, tokens_in
from tftool.masking import hide_variables
from tftool.system.layout import BUILD_VARIABLES, SYSTEM_VARIABLES

_FOR_TESTS = re.compile(
    r"PATH|LANG|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)|TZ|CC|CXX"
    rf"|{SYSTEM_VARIABLES}"
    r"|BATS_LIB_PATH|(CUDA|NVIDIA|HIP|ROCR)_VISIBLE_DEVICES|CUDA_(HOME|PATH)"
    r"|OPENBLAS_(CORETYPE|L2_SIZE)|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE"
)
_ALSO_FOR_BUILDS = re.compile(
    rf"{BUILD_VARIABLES}|TERM|NETRC|PYENV_(ROOT|VERSION)"
    r"|GIT_SSL_CA(INFO|PATH)|SOURCE_DATE_EPOCH|MACOSX_DEPLOYMENT_TARGET|_PYTHON_HOST_PLATFORM"
    r"|CPP|FC|AR|LD|LDSHARED|(C|CPP|CXX|F|LD|ARCH|MAKE|RUST)FLAGS|MAX_JOBS"
    r"|(C|LIBRARY_|C_INCLUDE_|CPLUS_INCLUDE_|PKG_CONFIG_)PATH|CMAKE_(PREFIX_PATH|GENERATOR)"
    r"|CMAKE_(TOOLCHAIN_FILE|BUILD_PARALLEL_LEVEL)|(CARGO|RUSTUP|JAVA)_HOME|RUSTUP_TOOLCHAIN"
)
# An installer's own settings, such as overrides, change what is installed, and could hide a fault.
_NEVER_FOR_BUILDS = re.compile(
    r"(UV|PIP)_.*|PYTHON(PATH|HOME)|VIRTUAL_ENV|CONDA_PREFIX|FORCE_COLOR"
    r"|(?i:(HTTPS?|ALL|NO)_PROXY)"
)
_FOR_THE_UPLOAD = re.compile(
    r"TWINE_.*|FLIT_(USERNAME|PASSWORD)|HATCH_INDEX_.*|PDM_PUBLISH_.*|POETRY_PYPI_TOKEN_.*"
    r"|MATURIN_(PYPI_TOKEN|PASSWORD)|ACTIONS_ID_TOKEN_REQUEST_.*|\w*PYPI_\w*(TOKEN|PASSWORD)"
)


def for_tests(variables: Mapping[str, str], passed: Collection[str] = ()) -> dict[str, str]:
    """Return those of the variables that any test may see."""
    return {k: v for k, v in variables.items() if _FOR_TESTS.fullmatch(k) or k in passed}


def for_foreign_builds(passed: Collection[str]) -> dict[str, str]:
    """Return the variables for an installer, which may build anyone's sdist."""
    listed = {name for name in os.environ if _ALSO_FOR_BUILDS.fullmatch(name)}
    allowed = for_tests(os.environ, listed.union(passed))
    return {k: v for k, v in allowed.items() if not _NEVER_FOR_BUILDS.fullmatch(k)}


def for_own_build() -> dict[str, str]:
    """Return the variables for the user's own build: nearly all, but none for the upload."""
    return {
        name: value
        for name, value in os.environ.items()
        if not (_NEVER_FOR_BUILDS.fullmatch(name) or _FOR_THE_UPLOAD.fullmatch(name))
        and not any(token[0].startswith("pypi-") for _, token in tokens_in(value))
    }


def hide_own_secrets() -> None:
    """Mask the secrets among the user's variables, before code runs that could print them."""
    hide_variables({k: v for k, v in os.environ.items() if is_secret_name(k)})
