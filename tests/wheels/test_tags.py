import pytest

from tftool.wheels.archive.tags import Platform, parse_platform


@pytest.mark.parametrize(
    ("tag", "parts"),
    [
        ("any", ("any", (), "")),
        ("linux_x86_64", ("linux", (), "x86_64")),
        ("manylinux2014_aarch64", ("manylinux", (2, 17), "aarch64")),
        ("musllinux_1_2_x86_64", ("musllinux", (1, 2), "x86_64")),
        ("macosx_10_9_universal2", ("macosx", (10, 9), "universal2")),
        ("android_21_arm64_v8a", ("android", (21,), "arm64_v8a")),
        ("win32", ("win", (), "32")),
        ("win_amd64", ("win", (), "amd64")),
        ("what3ver", ("what3ver", (), "")),
    ],
)
def test_parts(tag, parts):
    assert parse_platform(tag) == Platform(*parts)


@pytest.mark.parametrize(
    ("wider", "narrower"),
    [
        ("any", "win32"),
        ("manylinux1_x86_64", "manylinux_2_28_x86_64"),
        ("macosx_10_9_universal2", "macosx_11_0_arm64"),
    ],
)
def test_covering_goes_one_way(wider, narrower):
    assert parse_platform(wider).covers(parse_platform(narrower))
    assert not parse_platform(narrower).covers(parse_platform(wider))
