#!/usr/bin/env bash
# One step of run.sh that starts from the source, as an ordinary user who has Rust and little else.
# shellcheck source=scripts/proof/common.sh
. /proof/common.sh
export PATH=$HOME/.cargo/bin:/opt/rust/bin:$PATH

[ -d cartouche ] || git init --quiet --initial-branch=main cartouche
cd cartouche
git fetch --quiet /proof/cartouche.bundle
git reset --quiet --hard FETCH_HEAD
# Every step starts with no model.
rm -rf ~/.cache/cartouche

case $1 in
  demo)
    make demo >~/demo.ttml
    greets ~/demo.ttml
    ;;
  test) make test ;;
  install)
    # The build folder is shared, so that the dependencies are compiled once. Cargo would also take one clone's
    # build of Cartouche for the other's.
    checkout=$PWD
    forget() { (cd "$checkout" && cargo clean --release --package cartouche --package cartouche-kernels); }
    bash examples/sample-programme.sh ~/journal.mp4
    forget
    cd ~
    CARGO_TARGET_DIR=$checkout/target cargo install --force --locked --git "file://$checkout"
    forget
    mv cartouche out-of-reach
    trap 'mv out-of-reach cartouche' EXIT
    cartouche subtitle journal.mp4 --asr-model tiny -o journal.srt
    greets journal.srt
    ;;
  deb)
    make deb
    bash examples/sample-programme.sh target/sample.mp4
    ;;
esac
