#!/usr/bin/env bash
# Installs the programs that are missing, with apt or Homebrew: those for the demo and the tests or, given `deb`,
# those that make the Debian package.
set -euo pipefail

fail() { echo "error: $*" >&2; exit 1; }
apt=() brew=()
# need APT_PACKAGE HOMEBREW_FORMULA TEST...
need() {
  "${@:3}" >/dev/null 2>&1 || { apt+=("$1"); brew+=("$2"); }
}
has_postgres() {
  command -v initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' || compgen -G '/usr/pgsql-*/bin/initdb' ||
    compgen -G '/opt/homebrew/opt/postgresql*/bin/initdb' || compgen -G '/usr/local/opt/postgresql*/bin/initdb'
}

command -v cargo >/dev/null || fail "cargo is not on the PATH: install Rust 1.95 or later, with rustup"
need build-essential gcc command -v cc
need python3-pip python python3 -m pip --version
if [ "${1:-}" = deb ]; then
  command -v dpkg >/dev/null || fail "the package is made on Debian or Ubuntu"
  need debhelper - command -v dh
else
  need ffmpeg ffmpeg command -v ffprobe
  need espeak-ng espeak-ng command -v espeak-ng
  need curl curl command -v curl
  need postgresql postgresql@17 has_postgres
fi
[ ${#apt[@]} -gt 0 ] || exit 0

if command -v apt-get >/dev/null; then
  apt+=(ca-certificates)
  as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
  echo "Installing ${apt[*]}" >&2
  as_root true || fail "that needs root. Ask for: apt-get install ${apt[*]}"
  # One broken source fails the update, though the others have what is needed.
  as_root apt-get update --quiet >&2 || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends "${apt[@]}" >&2
elif command -v brew >/dev/null; then
  brew install "${brew[@]}" >&2
else
  fail "install your system's equivalents of: ${apt[*]}"
fi
