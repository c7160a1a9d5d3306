#!/usr/bin/env bash
# Makes the Debian package of a built binary, in FOLDER. debian/rules does the rest, from the files gathered here.
set -euo pipefail
umask 022

binary=$(realpath "${1:?usage: build-deb.sh BINARY FOLDER}")
mkdir -p "${2:?usage: build-deb.sh BINARY FOLDER}"
output=$(realpath "$2")
cd "$(dirname "$0")/.."
work=$(mktemp -d "$output/build.XXXXXX")
trap 'rm -rf "$work"' EXIT
tree=$work/cartouche
maintainer="${DEBFULLNAME:-Cartouche maintainers} <${DEBEMAIL:-maintainers@cartouche.example}>"

mkdir "$tree"
cp -r packaging/debian README.md CHANGELOG.md openapi.yaml docs config "$tree"
cp "$binary" "$tree/cartouche"
cp packaging/cartouche.toml "$tree"
cat LICENSE-MIT >>"$tree/debian/copyright"
install -D -m 644 onnx/README.md "$tree/onnx/README.md"
"$binary" manual "$tree/share"
env -u ORT_DYLIB_PATH CARTOUCHE_CACHE_DIR="$tree/cache" "$binary" models fetch --runtime-only >/dev/null
rm "$tree"/cache/wheels/*.lock
bash packaging/crate-licences.sh >"$tree/crate-licences"

sed -i "s|^Maintainer:.*|Maintainer: ${maintainer//&/\\&}|" "$tree/debian/control"
cat >"$tree/debian/changelog" <<END
cartouche ($("$binary" --version | cut -d ' ' -f 2)) unstable; urgency=medium

  * CHANGELOG.md lists the changes.

 -- $maintainer  $(date --rfc-email --date="@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END

(cd "$tree" && dpkg-buildpackage --build=binary --no-sign --no-pre-clean >&2)
rm -f "$output"/cartouche_*.deb
mv "$work"/cartouche_*.deb "$output"
ls "$output"/cartouche_*.deb
