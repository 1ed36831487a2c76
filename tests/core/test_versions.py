import pytest
from packaging.version import Version

from tftool.versions import is_major_release


@pytest.mark.parametrize(
    ("old", "new", "policy", "expected"),
    [
        ("1.9", "2.0", None, True),
        ("1.9", "1.10", None, False),
        ("0.4.2", "0.5.0", None, True),
        ("0.0.12", "0.0.13", None, False),
        ("2.0rc1", "2.0", None, True),
        ("2.1rc1", "2.1", None, False),
        ("2024.12.0", "2025.1.0", None, False),
        ("24.11", "25.1", "calver", False),
    ],
)
def test_which_versions_announce_breaks(old, new, policy, expected):
    assert is_major_release(Version(old), Version(new), policy) is expected
