//! `cartouche corpus`, through the binary.

#[path = "../common/mod.rs"]
mod common;

mod adding;
mod aligning;
mod made_up;
mod measuring;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// An archive and a data folder, removed with the test.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `name` is a path in the archive.
    fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path("archive").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// The arguments are split at spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = common::cartouche();
        command.current_dir(&self.0).env("CARTOUCHE_DATA_DIR", "data").args(arguments.split(' '));
        command
    }

    fn run(&self, arguments: &str) -> String {
        common::run(&mut self.command(arguments))
    }

    fn add(&self) -> String {
        self.run("corpus add archive")
    }

    fn pairs(&self) -> Vec<Value> {
        common::records(&self.run("corpus export"))
    }

    fn stats(&self) -> Value {
        serde_json::from_str(&self.run("corpus stats --json")).unwrap()
    }
}

fn words(pair: &Value) -> &[Value] {
    pair["words"].as_array().unwrap()
}
