#!/usr/bin/env bash
# Installs the programs that building, the demo and the tests need and that are missing, with apt or Homebrew.
set -euo pipefail

apt=() brew=()
# need APT_PACKAGE HOMEBREW_FORMULA TEST...
need() {
  "${@:3}" >/dev/null 2>&1 || { apt+=("$1"); brew+=("$2"); }
}
has_postgres() {
  command -v initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' || compgen -G '/usr/pgsql-*/bin/initdb' ||
    compgen -G '/opt/homebrew/opt/postgresql*/bin/initdb' || compgen -G '/usr/local/opt/postgresql*/bin/initdb'
}

need build-essential gcc command -v cc
need ffmpeg ffmpeg command -v ffprobe
need espeak-ng espeak-ng command -v espeak-ng
need curl curl command -v curl
need python3-pip python python3 -m pip --version
need postgresql postgresql@17 has_postgres
[ ${#apt[@]} -gt 0 ] || exit 0

if command -v apt-get >/dev/null; then
  as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
  echo "Installing ${apt[*]}" >&2
  as_root apt-get update --quiet >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends ca-certificates "${apt[@]}" >&2
elif command -v brew >/dev/null; then
  brew install "${brew[@]}" >&2
else
  echo "error: install your system's equivalents of: ${apt[*]}" >&2
  exit 1
fi
