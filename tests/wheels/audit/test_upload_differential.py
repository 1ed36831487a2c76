"""The rules for uploads, held to the libraries that PyPI uses."""

import email.utils
from pathlib import Path

import email_validator
import pytest
import rfc3986.validators
from hypothesis import example, given, settings
from hypothesis import strategies as st
from packaging import tags
from packaging.utils import canonicalize_name, parse_wheel_filename

from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.upload import (
    checked_address,
    email_problem,
    is_accepted_platform,
    is_valid_url,
    refused_file_names,
)

many_examples = settings(max_examples=400)


def joined(*parts):
    return st.tuples(*parts).map("".join)


def text_of(*pieces, most=5):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


HOSTS = joined(
    text_of("a", "B", "7", "xn--", "b-c", "a.", "9.", "-", ".", "_", "é", " ", "x" * 40),
    st.sampled_from(["a.org", "a.de", "b.com", ".io", ".test", ".1", "", "[::1]", "1.2.3.999"]),
)
URLS = joined(
    st.sampled_from(["https://", "https://", "http://", "HTTP://", "ftp://", "http:", "//", ""]),
    HOSTS,
    st.sampled_from(["", "/", "/", ":80/", ":99999", ":x"]),
    text_of(*"a/.~+=?&#@:-_%[] é", "..", "//", "%20"),
)
ADDRESSES = joined(
    text_of("a", "Z", "1", "a.b", *'+-_.é" ', "x" * 30), st.sampled_from(["@", "@", "@", ""]), HOSTS
)


@many_examples
@given(URLS)
@example("https://example.org//a/../..?b#c#d")
def test_urls(url):
    validator = rfc3986.validators.Validator().allow_schemes("http", "https")
    validator.require_presence_of("scheme")
    validator.check_validity_of("scheme", "host", "port", "path", "query")
    try:
        validator.validate(rfc3986.uri_reference(url).normalize())
    except rfc3986.exceptions.ValidationError:
        assert not is_valid_url(url)
    else:
        assert is_valid_url(url)


@many_examples
@given(ADDRESSES)
@example("a@ab--c.org")
def test_addresses(address):
    try:
        email_validator.validate_email(address, check_deliverability=False)
    except email_validator.EmailNotValidError:
        assert email_problem(address)
    else:
        assert not email_problem(address)


@pytest.mark.skipif(
    not hasattr(email.utils, "supports_strict_parsing"), reason="PyPI's Python is stricter."
)
@many_examples
@given(text_of("Ann", "a@b.org", "<a@b.org>", *' ,;:()[]<>"\\@', most=7))
def test_the_address_in_a_field(field):
    assert checked_address(field) == email.utils.parseaddr(field)[1]


@given(joined(st.just("a"), text_of("a", "B", "1", "_a", ".b", "._c")))
def test_file_names(name):
    file = f"{name}-1.0-py3-none-any.whl"
    project, version, _, wheel_tags = parse_wheel_filename(file)
    wheel = Wheel(
        path=Path(file),
        name=project,
        version=version,
        tags=wheel_tags,
        members=(),
        dist_info=f"{name}-1.0.dist-info",
        metadata_text=b"",
    )
    is_normalised = name == canonicalize_name(name).replace("-", "_")
    assert is_normalised == (not list(refused_file_names(wheel)))


@given(
    st.sampled_from([10, 11, 12, 13, 14, 15, 26]),
    st.integers(4, 16) | st.just(0),
    st.sampled_from(["x86_64", "universal2", "intel", "amd64", "aarch64"]),
)
def test_a_macos_tag_is_accepted_if_an_installer_would_choose_it(major, minor, machine):
    if (major, minor) == (10, 0):  # which never ran on these processors
        minor = 9
    tag = f"macosx_{major}_{minor}_{machine}"
    assert is_accepted_platform(tag) == (tag in set(tags.mac_platforms((26, 0), "x86_64")))


def test_the_tags_of_phones_are_accepted():
    offered = [
        *tags.ios_platforms((17, 2), "arm64-iphoneos"),
        *tags.ios_platforms((17, 2), "x86_64-iphonesimulator"),
        *tags.android_platforms(30, "arm64-v8a"),
    ]
    assert offered
    assert all(map(is_accepted_platform, offered))


@pytest.mark.parametrize(
    ("accepted", "refused"),
    [
        ("win32", "win_32"),
        ("win_arm64", "win_x86_64"),
        ("linux_armv7l", "linux_aarch64"),
        ("manylinux1_i686", "manylinux1_aarch64"),
        ("manylinux2014_s390x", "manylinux2014_riscv64"),
        ("manylinux_2_39_riscv64", "manylinux_2_36_loongarch64"),
        ("manylinux_2_17_ppc64", "musllinux_1_2_ppc64"),
        ("macosx_26_0_arm64", "macosx_16_0_arm64"),
        ("android_24_x86", "android_24_aarch64"),
        ("ios_13_0_arm64_iphoneos", "ios_13_0_arm64"),
        ("pyemscripten_2026_0_wasm32", "pyodide_2025_0_wasm32"),
    ],
)
def test_neighbouring_tags(accepted, refused):
    assert is_accepted_platform(accepted)
    assert not is_accepted_platform(refused)
