#!/usr/bin/env bash
# The `package` step of run.sh: the .deb, as an ordinary user, in a root that has neither Rust nor Python.
# shellcheck source=scripts/proof/common.sh
. /proof/common.sh
install() { sudo DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends "$@"; }

sudo apt-get update --quiet
install /proof/cartouche_*.deb
! command -v python3 || fail "the package brought Python"
cartouche subtitle /proof/sample.mp4 --asr-model tiny -o journal.srt
greets journal.srt
cartouche check journal.srt

# A folder for a site with no internet, made as docs/installing.md says. The `service` step uses it.
CARTOUCHE_CACHE_DIR=models cartouche models fetch tiny
sudo cp -r models /opt/cartouche-models
rm -r models

# What is missing gets one line. A copy of the binary is out of reach of the package's runtime library.
cp /usr/bin/cartouche .
says 'install python3-pip' env CARTOUCHE_CACHE_DIR=empty ./cartouche subtitle /proof/sample.mp4
says 'install ffmpeg' env PATH= ./cartouche subtitle /proof/sample.mp4
says 'apt install postgresql' cartouche serve

install postgresql systemd curl man-db bash-completion
man --where cartouche cartouche-subtitle
bash -c '. /usr/share/bash-completion/completions/cartouche && complete -p cartouche'
systemd-analyze verify cartouche.service
