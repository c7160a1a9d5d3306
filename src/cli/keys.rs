//! `cartouche keys`: makes, lists and revokes API keys, and prints the secret that signs deliveries (webhooks).

use std::path::PathBuf;

use crate::error::{Context, Error, Result};
use crate::jobs::{create_key, identifier, webhook_secret};
use crate::settings::Config;
use crate::store::{Scope, Store};

/// Make, list and revoke API keys
#[derive(clap::Args)]
pub struct Args {
    /// The service's data folder; not needed with DATABASE_URL
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,

    #[command(subcommand)]
    action: KeyAction,
}

#[derive(clap::Subcommand)]
enum KeyAction {
    /// Make a key and print it; only its hash is kept
    Create {
        /// Who or what holds the key; jobs record it [default: made from the time]
        name: Option<String>,

        /// What the key may do, comma-separated
        #[arg(
            long = "scope",
            alias = "scopes",
            value_name = "SCOPES",
            value_delimiter = ',',
            default_value = "submit,read"
        )]
        scopes: Vec<Scope>,
    },
    /// List the keys: id, date made, state, scopes and name
    List,
    /// Revoke a key, at once
    Revoke {
        /// Its name or its id
        key: String,
    },
    /// Print the secret with which receivers check the signature of a delivery
    Secret,
}

pub fn run(args: Args, mut config: Config) -> Result<()> {
    config.data_dir = args.data_dir.or(config.data_dir);
    // A key made in any other database than the service's would be refused, with no hint of why.
    if !super::database::exists(&config)? {
        let unused = format!("no service has run in {}", config.data_dir()?.display());
        if config.data_dir.is_none() {
            return Err(Error::invalid(format_args!("{unused}: give its --data-dir, --config or DATABASE_URL")));
        }
        tracing::warn!("{unused}, so a new database is made there");
    }
    super::database::with_store(&config, async |store| act(args.action, &config, store).await)
}

async fn act(action: KeyAction, config: &Config, store: &Store) -> Result<()> {
    match action {
        KeyAction::Create { name, scopes } => {
            let name = name.unwrap_or_else(|| chrono::Utc::now().format("key-%Y%m%d-%H%M%S%.3f").to_string());
            let key = create_key(store, &identifier(&name).context("the name")?, &scopes).await?;
            println!(
                "{}",
                key.ok_or_else(|| Error::invalid(format_args!("a key named {name} is in use: revoke it first")))?
            );
        }
        KeyAction::List => {
            for key in store.keys().await? {
                let scopes: Vec<String> = key.scopes.iter().map(Scope::to_string).collect();
                let state = if key.revoked_at.is_some() { "revoked" } else { "active" };
                println!(
                    "{}  {}  {state:7}  {:18}  {}",
                    key.id,
                    key.created_at.date_naive(),
                    scopes.join(","),
                    key.name
                );
            }
        }
        KeyAction::Revoke { key } => {
            if !store.revoke_key(&key).await? {
                return Err(Error::invalid("no key in use has that name or id: `cartouche keys list` shows them"));
            }
        }
        KeyAction::Secret => println!("{}", webhook_secret(config, store).await?),
    }
    Ok(())
}
