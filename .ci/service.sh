#!/usr/bin/env bash
# The service's tests that need more than `make test` has: an S3 server (seaweedfs) and nginx from conda-forge,
# Debian's PgBouncer, a small disk to fill, and schemathesis and standardwebhooks on the PATH's Python.
# Arguments go to the test program.
set -euo pipefail
cd "$(dirname "$0")/.."

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
tools=$PWD/target/servers
export PATH=$PATH:$tools/bin:/usr/sbin
[ -x "$tools/bin/weed" ] || micromamba create --yes --quiet --prefix "$tools" --channel conda-forge seaweedfs nginx
if ! command -v pgbouncer >/dev/null; then
  as_root apt-get update --quiet
  as_root apt-get install --yes --quiet --no-install-recommends pgbouncer
fi
cargo test --test outside --no-run

work=$(mktemp -d /tmp/cartouche-ci.XXXXXX)
chmod 755 "$work"
# Each server also takes its port plus 10000. All stay below the ports that the kernel hands out.
port=$((11000 + RANDOM % 900 * 10))
weed=
finish() {
  [ -z "$weed" ] || { kill -KILL "$weed" && wait "$weed"; } 2>/dev/null || true
  as_root umount --lazy "$work/disk" || true
  rm -rf "$work" /tmp/seaweedfs-*-grpc-$((port / 10 + 1000))?.sock
}
trap finish EXIT

mkdir "$work/disk" "$work/s3"
as_root mount -t tmpfs -o size=200m tmpfs "$work/disk"

export AWS_ACCESS_KEY_ID=cartouche AWS_SECRET_ACCESS_KEY=only-for-tests AWS_REGION=us-east-1
export AWS_ENDPOINT=http://127.0.0.1:$((port + 3))
(cd "$work/s3" && exec "$tools/bin/weed" server -dir=. -ip=127.0.0.1 -master.port="$port" -master.telemetry=false \
  -master.volumeSizeLimitMB=1000 -volume.port=$((port + 1)) -volume.max=100 -volume.minFreeSpace=0 \
  -filer.port=$((port + 2)) -filer.localSocket="$work/filer.sock" \
  -s3 -s3.port=$((port + 3)) -s3.port.iceberg=0 -s3.localSocket="$work/s3.sock") >"$work/weed.log" 2>&1 &
weed=$!
curl --silent --show-error --fail --noproxy '*' --retry 60 --retry-delay 1 --retry-all-errors --request PUT \
  --aws-sigv4 aws:amz:us-east-1:s3 --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" "$AWS_ENDPOINT/cartouche" \
  >"$work/curl.log" 2>&1 || { tail "$work/curl.log" "$work/weed.log"; exit 1; }

SMALL_DISK=$work/disk cargo test --test outside -- "$@"
