"""What the step from one version to the next promises to users."""

from typing import Literal

from packaging.version import Version

VersionPolicy = Literal["semver", "calver"]

FIRST_YEAR = 1990
"""A version that starts with this number or a higher one starts with a year."""


def is_patch_release(old: Version, new: Version) -> bool:
    """Return whether the first two numbers have stayed the same since a final release."""
    is_same_series = (old.epoch, old.major, old.minor) == (new.epoch, new.major, new.minor)
    return is_same_series and not old.is_prerelease


def is_major_release(old: Version, new: Version, policy: VersionPolicy | None) -> bool:
    """Return whether the version tells users to expect breaks.

    Before 1.0 the second number does that. A new year in a calendar version does not.
    """
    if policy == "calver" or (policy is None and old.major >= FIRST_YEAR):
        return False
    if old.is_prerelease and old.base_version == new.base_version:
        return not any(new.release[2 if new.major == 0 else 1 :])
    return new.major > old.major or (new.major == old.major == 0 and new.minor > old.minor)
