//! Finds Postgres's programs, which most systems keep off the PATH.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, Result};

/// The oldest Postgres that works: the first with `gen_random_uuid` built in.
const OLDEST_MAJOR: u32 = 13;

/// Where Postgres is installed on Debian, on Red Hat, and by Homebrew on Arm and on Intel: a parent folder, and the
/// prefix of the installations' names in it.
const INSTALLATIONS: [(&str, &str); 4] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
];

/// Finds the folder of Postgres's programs for `cluster`: that of the major version that made it, or the newest if it
/// does not exist yet.
pub fn find(configured: Option<&Path>, cluster: &Path) -> Result<PathBuf> {
    let candidates = configured.map_or_else(usual_folders, |folder| vec![folder.to_owned()]);
    let mut installed: Vec<(u32, PathBuf)> =
        candidates.into_iter().filter_map(|folder| Some((major(&folder)?, folder))).collect();
    installed.retain(|(major, _)| *major >= OLDEST_MAJOR);
    installed.sort();
    let Some((newest, newest_folder)) = installed.last() else {
        return Err(Error::unsupported(format_args!(
            "no Postgres {OLDEST_MAJOR} or later was found: install it (apt install postgresql, or brew install \
             postgresql@17), name its folder in postgres_bin, or set DATABASE_URL to a server"
        )));
    };
    let Ok(made_by) = std::fs::read_to_string(cluster.join("PG_VERSION")) else { return Ok(newest_folder.clone()) };
    let made_by = made_by.trim();
    let matching = installed.iter().find(|(major, _)| major.to_string() == made_by);
    matching.map(|(_, folder)| folder.clone()).ok_or_else(|| {
        Error::unsupported(format_args!(
            "the database in {} is of Postgres major version {made_by}, and the Postgres found is version {newest}: \
             install version {made_by} and name its folder in postgres_bin, or convert the database with pg_upgrade \
             (docs/operating.md, \"Upgrading\")",
            cluster.display()
        ))
    })
}

fn usual_folders() -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    for (parent, prefix) in INSTALLATIONS {
        let entries = std::fs::read_dir(parent).into_iter().flatten().flatten();
        let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        folders.extend(named.map(|entry| entry.path().join("bin")));
    }
    folders
}

/// The major version of the Postgres in a folder, parsed from `postgres (PostgreSQL) 15.18 (Debian …)`.
fn major(folder: &Path) -> Option<u32> {
    let output = Command::new(folder.join("postgres")).arg("--version").output().ok()?;
    let version = String::from_utf8_lossy(&output.stdout).split_whitespace().nth(2)?.to_owned();
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
