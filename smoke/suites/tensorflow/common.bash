# shellcheck shell=bash
# Loaded by the files of the TensorFlow suite.

# Each test works in a folder of its own, from which it can import the files in _helpers.
enter_own_folder() {
  cd "$BATS_TEST_TMPDIR" && cp "$BATS_TEST_DIRNAME"/_helpers/*.py .
}

setup() {
  enter_own_folder
}

needs_the_libraries() {
  case $TFTOOL_WHEEL in *-win_*.whl) skip "the wheels for Windows have no libtensorflow_cc" ;; esac
}

# release_is_at_least MAJOR MINOR
release_is_at_least() {
  local major minor
  IFS=. read -r major minor _ <<<"$TFTOOL_VERSION"
  [ "$major" -gt "$1" ] || { [ "$major" -eq "$1" ] && [ "${minor%%[!0-9]*}" -ge "$2" ]; }
}
