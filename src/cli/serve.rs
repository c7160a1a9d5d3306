//! `cartouche serve`: runs the HTTP API, the dashboard and the workers in one process.

use std::fs::OpenOptions;
use std::io::{IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;

use tokio::net::TcpListener;

use super::worker::{Database, ServiceArgs, run_service};
use crate::error::{Context, Result};
use crate::jobs::{Service, create_key};
use crate::settings::Config;
use crate::store::Scope;
use crate::worker::Workers;
use crate::{api, dashboard};

/// An `api_key` of fewer bytes than this draws a warning, unless the server listens only on a loopback address.
const SHORTEST_SAFE_KEY: usize = 16;

/// Run the HTTP API and the dashboard, with workers and, unless DATABASE_URL is set, a private database
#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,

    /// Jobs to run at once; 0 for the API alone
    #[arg(long, value_name = "N", env = "CARTOUCHE_WORKERS", default_value_t = 1)]
    workers: u16,

    #[command(flatten)]
    service: ServiceArgs,
}

pub fn run(args: Args, config: Config) -> Result<()> {
    let config = args.service.apply(config);
    let listen = args.listen.unwrap_or_else(|| config.listen.clone());
    run_service(config, Database::Own, async |service, stop| {
        let listener =
            TcpListener::bind(&listen).await.context(format_args!("cannot listen on {listen} (see --listen)"))?;
        let address = listener.local_addr()?;
        match &service.config.api_key {
            None => make_first_key(&service).await?,
            Some(key) if key.expose().len() < SHORTEST_SAFE_KEY && !address.ip().is_loopback() => {
                tracing::warn!("api_key is under {SHORTEST_SAFE_KEY} characters long, and could be guessed");
            }
            Some(_) => {}
        }
        let router = dashboard::router(service.clone())?;
        let workers = Workers::start(&service, args.workers, &stop).await?;
        tracing::info!(url = format!("http://{address}"), workers = args.workers, "listening");
        let idle = service.config.limits.idle_seconds.0;
        let ((), worked) = tokio::join!(api::serve(router, listener, idle, stop), workers.run());
        worked
    })
}

/// Makes an admin key if the database has no key yet. It is written to a file and to a terminal, never to a log.
async fn make_first_key(service: &Service) -> Result<()> {
    if !service.store.keys().await?.is_empty() {
        return Ok(());
    }
    let Some(key) = create_key(&service.store, "admin", &[Scope::Admin]).await? else { return Ok(()) };
    let path = service.config.data_dir()?.join("admin.key");
    let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&path);
    file.and_then(|mut file| writeln!(file, "{key}")).context(path.display())?;
    tracing::info!(file = %path.display(), "made an admin key");
    if std::io::stdout().is_terminal() {
        println!("Admin key: {key}");
    }
    Ok(())
}
