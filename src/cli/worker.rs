//! `cartouche worker`: runs jobs without the HTTP API. This file also holds the start and shutdown of a service
//! process, which `serve` shares.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::error::Result;
use crate::jobs::Service;
use crate::settings::{Config, JobOptions};
use crate::store::{PrivateDatabase, Store};
use crate::worker::Workers;

/// Run jobs, send deliveries and poll feeds, for an API that runs elsewhere
#[derive(clap::Args)]
pub struct Args {
    /// Jobs to run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    workers: u16,

    #[command(flatten)]
    service: ServiceArgs,
}

pub fn run(args: Args, config: Config) -> Result<()> {
    run_service(args.service.apply(config), Database::Attach, async |service, stop| {
        let workers = Workers::start(&service, args.workers, &stop).await?;
        tracing::info!(workers = args.workers, "working");
        workers.run().await
    })
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct ServiceArgs {
    /// Holds the private database and stored programmes [default: cartouche, in the user's data folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,

    #[command(flatten)]
    defaults: JobOptions,
}

impl ServiceArgs {
    pub fn apply(self, config: Config) -> Config {
        Config { data_dir: self.data_dir.or(config.data_dir), defaults: self.defaults.or(&config.defaults), ..config }
    }
}

/// Where no `DATABASE_URL` is set, the service uses a private database: a PostgreSQL server of its own, in the data
/// folder. This says whether this process starts that server (`Own`) or waits for another process to (`Attach`).
pub enum Database {
    Own,
    Attach,
}

/// Opens the service and runs `work`, whose token is cancelled by SIGINT or SIGTERM.
pub fn run_service(
    config: Config,
    database: Database,
    work: impl AsyncFnOnce(Arc<Service>, CancellationToken) -> Result<()>,
) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        let stop = stop_on_signal()?;
        let serve =
            async |store: Store| work(Arc::new(Service::open(config.clone(), store).await?), stop.clone()).await;
        if let Some(url) = &config.database_url {
            return serve(Store::connect_to(url.expose()).await?).await;
        }
        let data_dir = config.data_dir()?;
        let mut private = match database {
            Database::Own => PrivateDatabase::start(&data_dir, config.postgres_bin.as_deref()).await?,
            Database::Attach => match stop.run_until_cancelled(PrivateDatabase::attach(&data_dir)).await {
                Some(attached) => attached?,
                None => return Ok(()),
            },
        };
        let options = private.options();
        let outcome = tokio::select! {
            outcome = async { serve(Store::connect(options).await?).await } => outcome,
            () = private.supervise() => Ok(()),
        };
        private.stop().await;
        outcome
    });
    // A DNS lookup or a model that will not stop must not keep the process alive.
    runtime.shutdown_timeout(Duration::from_secs(1));
    outcome
}

pub fn stop_on_signal() -> Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signal, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            signal.recv().await;
            tracing::info!("stopping");
            stop.cancel();
        });
    }
    Ok(stop)
}
