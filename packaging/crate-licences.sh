#!/usr/bin/env bash
# Prints each crate that is linked into the binary, where its source is, and its own licence files.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."

cargo tree --locked --package cartouche --edges normal,no-proc-macro --prefix none --format '{p} {r} {l}' |
  sed '/^cartouche/d; s/ (\*)$//' | sort -u | while read -r name version rest; do
  printf '\n======== %s %s %s\n' "$name" "$version" "$rest"
  sources=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}"/)
  find "${sources[0]:?the source of $name is not in the cargo home}" -type f \
    \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'copyright*' -o -iname 'notice*' \) ! -name '*.rs' |
    sort | while read -r file; do
    printf '\n-------- %s\n\n' "${file#"${sources[0]}"}"
    cat "$file"
  done
done
