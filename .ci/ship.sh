#!/usr/bin/env bash
# The dependencies' licences, the shell scripts, the deployment files, and a Debian package of the test build.
# scripts/proof/run.sh installs the real package, and is too slow to run here.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$PWD/target/ship-tools
[ -x "$tools/bin/cargo-deny" ] ||
  micromamba create --yes --quiet --prefix "$tools" --channel conda-forge cargo-deny docker-compose kubernetes-client shellcheck
PATH=$PATH:$tools/bin

cargo deny --locked check licenses sources
shellcheck --external-sources --severity=warning .ci/ship.sh scripts/*.sh scripts/proof/*.sh packaging/*.sh packaging/debian/post*

compose() { "$tools/bin/docker-compose" --file docker/compose.yaml --env-file /dev/null config --quiet; }
POSTGRES_PASSWORD=a S3_SECRET_KEY=b CARTOUCHE_API_KEY=c compose
! POSTGRES_PASSWORD='' S3_SECRET_KEY=b CARTOUCHE_API_KEY=c compose 2>/dev/null || { echo "Compose starts with no password" >&2; exit 1; }
"$tools/bin/kubectl" kustomize docker/kubernetes >/dev/null

bash scripts/install-tools.sh deb
# Builds the binary as the other tests do, so that nothing is compiled twice.
cargo test --locked --test install --no-run
for settings in packaging/cartouche.toml docker/kubernetes/cartouche.toml; do
  target/debug/cartouche --config "$settings" models list >/dev/null
done
package=$(bash packaging/build-deb.sh target/debug/cartouche target/ci-deb)
files=$(dpkg-deb --contents "$package")
rm -r target/ci-deb
for file in libonnxruntime.so ThirdPartyNotices.txt cartouche.service man1/cartouche.1.gz completions/cartouche; do
  grep -qF "$file" <<<"$files" || { echo "the package lacks $file" >&2; exit 1; }
done
