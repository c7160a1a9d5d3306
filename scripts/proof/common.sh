# shellcheck shell=bash
# What the steps share, inside a root.
set -euo pipefail

fail() { echo "error: $*" >&2; exit 1; }

# Prints the subtitles of the sample programme, and fails unless they hold its greeting.
greets() {
  cat "$1"
  grep -q Bonsoir "$1" || fail "$1 does not hold the sample's words"
}

# says PATTERN COMMAND...: the command fails, with one line that matches.
says() {
  local message
  ! message=$("${@:2}" 2>&1) || fail "${*:2} succeeded"
  echo "$message"
  [[ $message == *"$1"* && $message != *$'\n'* ]] || fail "expected one line with: $1"
}
