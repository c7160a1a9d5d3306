#!/usr/bin/env bash
# Installs the last commit in each way that a user can, in clean Debian roots, and subtitles a programme with it.
# Run it as root, with debootstrap and systemd-nspawn. CONTRIBUTING.md describes the steps and the variables.
set -euo pipefail
cd "$(dirname "$0")/../.."

[ $# -gt 0 ] || set -- demo test deb install package service
work=${PROOF_DIR:-}
if [ -z "$work" ]; then
  work=$(mktemp -d /var/tmp/cartouche-proof.XXXXXX)
  # Every mount is in a container's own namespace, so none is under this folder.
  trap 'rm -rf --one-file-system "$work"' EXIT
fi
mkdir -p "$work/shared"

# inside ROOT [OPTION...] COMMAND...
inside() {
  local name passed=()
  for name in http_proxy https_proxy no_proxy HF_ENDPOINT PIP_INDEX_URL CARGO_BUILD_JOBS; do
    [ -z "${!name:-}" ] || passed+=("--setenv=$name=${!name}")
  done
  systemd-nspawn --quiet --register=no --keep-unit --console=pipe --directory="$work/$1" \
    --bind-ro="$work/shared:/proof" ${passed[@]+"${passed[@]}"} "${@:2}" </dev/null
}

# A minimal Debian with one user, who has sudo. It trusts the authorities that were added to this machine.
make_root() {
  [ -d "$work/base" ] || {
    debootstrap --variant=minbase --include=make,sudo,git "${PROOF_SUITE:-bookworm}" "$work/draft" ${PROOF_MIRROR:+"$PROOF_MIRROR"}
    mv "$work/draft" "$work/base"
  }
  cp -a "$work/base" "$work/$1"
  [ -z "${PROOF_APT_CONF:-}" ] || cp "$PROOF_APT_CONF" "$work/$1/etc/apt/apt.conf.d/90proof"
  [ ! -d /usr/local/share/ca-certificates ] || cp -r /usr/local/share/ca-certificates "$work/$1/usr/local/share/"
  echo 'user ALL=(ALL) NOPASSWD:SETENV: ALL' >"$work/$1/etc/sudoers.d/user"
  echo proof >"$work/$1/etc/hostname"
  echo '127.0.0.1 localhost proof' >"$work/$1/etc/hosts"
  inside "$1" --as-pid2 useradd --create-home user
}

as_user() { inside "$1" --as-pid2 --hostname=proof --user=user --chdir=/home/user "${@:2}"; }

for step; do
  echo "== $step, at $(git rev-parse --short HEAD)"
  git bundle create --quiet "$work/shared/cartouche.bundle" HEAD
  install -m 644 scripts/proof/{common,source,package,service}.sh "$work/shared"
  case $step in
    demo | test | install | deb)
      [ -d "$work/source" ] || make_root source
      as_user source --bind-ro="$(rustc --print sysroot):/opt/rust" bash /proof/source.sh "$step"
      [ "$step" != deb ] || cp "$work"/source/home/user/cartouche/{target/deb/*.deb,target/sample.mp4} "$work/shared"
      ;;
    package)
      rm -rf --one-file-system "$work/package"
      make_root package
      as_user package bash /proof/package.sh
      ;;
    service)
      status=0
      inside package --boot --private-network -- 'systemd.run="/bin/bash /proof/service.sh"' \
        systemd.run_success_action=exit systemd.run_failure_action=exit || status=$?
      cat "$work/package/var/log/proof"
      [ $status = 0 ]
      ;;
    *) echo "error: there is no step named $step" >&2; exit 2 ;;
  esac
done
echo "== passed: $*"
