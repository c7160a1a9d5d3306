//! Tests on public data that the repository does not hold. `.ci/run` runs them; `make test` does not.

mod caption;
#[path = "../common/mod.rs"]
mod common;
mod formats;
mod picture;
mod speech;

use std::path::{Path, PathBuf};

/// A file or folder of the data, which is in `CARTOUCHE_TEST_DATA` or in `shared/data` beside the checkout.
fn data(path: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let path = std::env::var_os("CARTOUCHE_TEST_DATA").map_or_else(beside, PathBuf::from).join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}
