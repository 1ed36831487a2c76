#!/usr/bin/env bats
# What `tftool smoke .` checks of tftool's own wheel.

bats_require_minimum_version 1.5.0

@test "The command reports the wheel's version" {
  run -0 tftool --version
  [ "$output" = "tftool $TFTOOL_VERSION" ]
}

@test "Only tftool is at the top of site-packages" {
  py <<'PY'
import os, zipfile

tops = {name.split("/")[0] for name in zipfile.ZipFile(os.environ["TFTOOL_WHEEL"]).namelist()}
assert tops == {"tftool", f"tftool-{os.environ['TFTOOL_VERSION']}.dist-info"}, tops
PY
}

@test "The installed tool finds its built-in suites" {
  run -0 tftool smoke "$TFTOOL_WHEEL" --suite tensorflow --list
  grep -q "TensorFlow is importable" <<<"$output"
}

@test "A missing target is a usage error" {
  run -2 tftool smoke missing.whl
  [ "$output" = "error: missing.whl does not exist." ]
}
