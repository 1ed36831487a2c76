#!/usr/bin/env bash
# Runs Windows programs on Linux, as root. `make test-windows` calls it.
#
#   wine.sh system              Install Wine and a Windows Python.
#   wine.sh project             Install this project and pytest into a venv of that Python.
#   wine.sh run PROGRAM ARG...  Run a program of that venv in the project's folder.
#
# Wine 8 of Debian 12 cannot start programs written in Rust, such as uv. So Wine comes from
# Debian 13, in a chroot.
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)
root=${WINE_ROOT:-$HOME/.cache/tftool-wine}

install_system() {
  if [ ! -x "$root/usr/lib/wine/wine64" ]; then
    apt-get update -qq
    apt-get install -y -qq debootstrap >/dev/null
    debootstrap --variant=minbase --include=wine,wine64 trixie "$root" >/dev/null
  fi
  if [ ! -e "$root/win/python.exe" ]; then
    micromamba create -q -y --platform win-64 -c conda-forge -p "$root/win" python=3.12
  fi
}

install_project() {
  local uv=$project/.venv/bin/uv
  local version
  version=$("$uv" self version --short)
  local for_windows=(--quiet --python-platform windows --python-version 3.12)
  "$uv" build --quiet --clear --out-dir "$root/wheel" "$project"
  if [ ! -e "$root/prefix/drive_c/venv" ]; then
    "$uv" pip install "${for_windows[@]}" --target "$root/uv" "uv==$version"
    in_wine Z:/uv/bin/uv.exe venv --quiet --python Z:/win/python.exe C:/venv
  fi
  in_wine Z:/uv/bin/uv.exe pip install --quiet --python C:/venv --reinstall-package tftool \
    "Z:/wheel/$(basename "$root"/wheel/*.whl)" pytest pytest-xdist hypothesis
}

# The mounts are private to the call. Python under Wine needs pipes as its standard streams.
in_wine() {
  mkdir -p "$root/project" "$root/run/user/0" "$root/etc/ssl/certs"
  cp /etc/resolv.conf /etc/hosts "$root/etc/"
  cp "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$root/etc/ssl/certs/host.crt"
  local variables=(
    PATH=/usr/bin:/bin HOME=/root LANG=C.UTF-8 XDG_RUNTIME_DIR=/run/user/0
    WINEDEBUG=-all WINEPREFIX=/prefix SSL_CERT_FILE=Z:/etc/ssl/certs/host.crt
    'WINEDLLOVERRIDES=ucrtbase=n,b;mscoree=;mshtml=;winedbg.exe=d'
  )
  # shellcheck disable=SC2016
  : | unshare --mount sh -ec '
    root=$1 project=$2; shift 2
    for each in proc dev sys; do mount --rbind "/$each" "$root/$each"; done
    mount --bind "$project" "$root/project"
    exec chroot "$root" env --ignore-environment --chdir=/project "$@"
  ' sh "$root" "$project" "${variables[@]}" \
    sh -c 'wine "$@"; status=$?; wineserver -k; exit $status' sh "$@" 2>&1 | cat
}

case ${1-} in
  system) install_system ;;
  project) install_project ;;
  run) in_wine "C:/venv/Scripts/$2.exe" "${@:3}" ;;
  *) sed -n '2,6s/^# \?//p' "$0" >&2; exit 2 ;;
esac
