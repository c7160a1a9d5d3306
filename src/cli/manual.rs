//! `cartouche manual`: writes the man pages and shell completions.

use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::error::{Context, Result};

/// For each shell, the folder under `share` and the file name where it looks for completions.
const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "bash-completion/completions", "cartouche"),
    (Shell::Zsh, "zsh/site-functions", "_cartouche"),
    (Shell::Fish, "fish/vendor_completions.d", "cartouche.fish"),
];

/// Write the man pages, and completions for bash, zsh and fish
#[derive(clap::Args)]
pub struct Args {
    /// Where to write them, such as ~/.local/share or /usr/local/share
    #[arg(value_name = "FOLDER")]
    share: PathBuf,
}

pub fn run(Args { share }: Args) -> Result<()> {
    let make = |name: &str| {
        let folder = share.join(name);
        fs::create_dir_all(&folder).context(folder.display()).map(|()| folder)
    };
    let pages = make("man/man1")?;
    clap_mangen::generate_to(super::Cli::command(), &pages).context(pages.display())?;
    for (shell, folder, name) in COMPLETIONS {
        let (path, mut script) = (make(folder)?.join(name), Vec::new());
        clap_complete::generate(shell, &mut super::Cli::command(), "cartouche", &mut script);
        fs::write(&path, script).context(path.display())?;
    }
    Ok(())
}
