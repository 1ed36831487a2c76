"""The checks that can stop a file from being opened as a wheel. The audit finishes each of them."""

from tftool.checks import define
from tftool.policy import PUBLISHED, WARN

UNDECLARED_EXTRA = "a requirement is for an extra that `Provides-Extra` lacks"

ARCHIVE = define(
    "audit.archive",
    """The zip archive is whole, and every reader sees the same content in it.

    A truncated or corrupt file fails in the middle of a user's install. PyPI refuses headers that
    disagree, any compression other than stored and deflate, and bytes before, between or after the
    archive's records.

    Some archives are refused unread: one with over 500,000 members, one that unpacks to over
    64 GiB, and one that unpacks to over 1 GiB and 200 times its own size.

    Fix: Build the wheel again, and change it only with tools that know wheels, such as `wheel
    pack`.
    """,
)
FILENAME = define(
    "audit.filename",
    """The file name is valid, and agrees with the metadata and the `.dist-info` folder.

    Installers choose a wheel by its name and then refuse one whose content says otherwise. So does
    PyPI.

    Fix: Do not rename a wheel. Build it with the right name and version, and retag with `wheel
    tags`.
    """,
)
METADATA = define(
    "audit.metadata",
    """METADATA follows the core metadata specification, and its requirements can be met.

    pip skips a release with an invalid version or requirement, although uv may accept it, and PyPI
    refuses the upload. A wheel that requires another version of itself can never be installed.

    Fix: Correct the field in pyproject.toml or setup.py, and build with a current backend.
    """,
    {PUBLISHED: WARN, UNDECLARED_EXTRA: WARN},
)
