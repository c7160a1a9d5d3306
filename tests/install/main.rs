//! What an installation relies on: a package's runtime files, a cache folder that travels, and the manual.

#[path = "../common/mod.rs"]
mod common;

use std::fs;
use std::path::Path;
use std::process::Command;

use common::{cartouche, refusal, run};

/// `models fetch --runtime-only` into `cache`, on a machine with no pip.
fn fetch_without_pip(binary: &Path, cache: &Path) -> Command {
    let mut command = Command::new(binary);
    command.args(["models", "fetch", "--runtime-only"]).env("CARTOUCHE_CACHE_DIR", cache);
    command.env("PATH", "").env_remove("ORT_DYLIB_PATH");
    command
}

#[test]
fn a_missing_pip_gets_one_line_that_says_what_to_install() {
    let cache = tempfile::tempdir().unwrap();
    let message = refusal(&mut fetch_without_pip(env!("CARGO_BIN_EXE_cartouche").as_ref(), cache.path()));
    assert!(message.contains("install python3-pip") && message.lines().count() == 1, "{message}");
}

#[test]
fn a_package_needs_no_pip_and_fills_a_folder_that_needs_no_package() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let path = |name: &str| folder.path().join(name);
    let fetched = run(cartouche().args(["models", "fetch", "--runtime-only"]).env_remove("ORT_DYLIB_PATH"));
    let cache = Path::new(fetched.trim().strip_prefix("cache folder: ").unwrap());
    fs::create_dir_all(path("usr/bin")).unwrap();
    fs::create_dir_all(path("usr/lib")).unwrap();
    std::os::unix::fs::symlink(cache.join("wheels"), path("usr/lib/cartouche")).unwrap();
    run(Command::new("cp").arg(env!("CARGO_BIN_EXE_cartouche")).arg(path("usr/bin")));

    run(&mut fetch_without_pip(&path("usr/bin/cartouche"), &path("filled")));
    fs::rename(path("filled"), path("moved")).unwrap();
    run(&mut fetch_without_pip(env!("CARGO_BIN_EXE_cartouche").as_ref(), &path("moved")));
    let notices =
        run(Command::new("find").arg(path("moved")).args(["-name", "LICENSE", "-o", "-name", "*Notices.txt"]));
    assert_eq!(notices.lines().count(), 5, "{notices}");
}

#[test]
fn the_manual_and_the_completions_know_the_commands_options() {
    let share = tempfile::tempdir().unwrap();
    run(cartouche().arg("manual").arg(share.path()).env("CARTOUCHE_GENRE", "of-the-build-machine"));
    let page = fs::read_to_string(share.path().join("man/man1/cartouche-subtitle.1")).unwrap();
    assert!(page.contains("CARTOUCHE_GENRE") && !page.contains("machine"), "{page}");

    let complete = r#". "$0"; COMP_WORDS=(cartouche subtitle --gen); COMP_CWORD=2
                      _cartouche cartouche --gen subtitle; echo "${COMPREPLY[*]}""#;
    let script = share.path().join("bash-completion/completions/cartouche");
    assert_eq!(run(Command::new("bash").args(["-c", complete]).arg(script)), "--genre\n");
}
