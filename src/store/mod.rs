//! The service's persistent state: `Store` for Postgres, and `Files` for programmes and previews. All SQL is in this
//! module. Every deadline is measured on the database's clock, so the machines' own clocks need not agree.

mod answers;
mod binaries;
mod counters;
mod deliveries;
mod endings;
mod feeds;
mod files;
mod jobs;
mod keys;
mod listing;
mod live;
mod orphans;
mod outbox;
mod pairs;
mod previews;
mod private;
mod queue;
mod results;
mod retention;
mod reviews;
mod revisions;
mod sending;
mod settings;
mod states;
mod supplied;
mod upload;

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use sqlx::{ConnectOptions, Executor, PgPool};
use tokio::sync::watch;

pub use counters::*;
pub use deliveries::*;
pub use endings::*;
pub use files::*;
pub use jobs::*;
pub use keys::*;
pub use listing::*;
pub use live::*;
pub use outbox::Redelivery;
pub use pairs::{NewPairs, Pairing};
pub use previews::*;
pub use private::PrivateDatabase;
pub use queue::*;
pub use reviews::*;
pub use revisions::*;
pub use sending::*;
pub use settings::*;
pub use states::*;
pub use supplied::SuppliedSubtitles;
pub use upload::*;

use crate::error::{Error, ErrorKind, Result};

const MAX_CONNECTIONS: u32 = 12;
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
/// How long the first connection is retried, in case the server is still starting.
const CONNECT_PATIENCE: Duration = Duration::from_secs(15);
const RECONNECT_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
}

impl Store {
    /// Connects to the server at a `postgres://` URL.
    pub async fn connect_to(url: &str) -> Result<Self> {
        // The parser's own message may quote the password.
        let options = url.parse().ok().filter(|_| url.starts_with("postgres")).ok_or_else(|| {
            Error::invalid("DATABASE_URL is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE")
        })?;
        Self::connect(options).await
    }

    /// Connects, and brings the schema up to date.
    pub async fn connect(options: PgConnectOptions) -> Result<Self> {
        // PgBouncer refuses this startup parameter, and Postgres has printed floats exactly since version 12.
        let options = options.extra_float_digits(None);
        let server = format!("{}:{}", options.get_host(), options.get_port());
        // One plain connection is tried first, since the pool would hide the cause of a failure behind a timeout. It is
        // repeated, since the server may be starting along with us.
        let mut cause = Error::unavailable("no answer");
        let reach = async {
            while let Err(error) = options.connect().await.map_err(Error::from) {
                cause = error;
                if !cause.retry_can_help() {
                    return false;
                }
                tokio::time::sleep(RECONNECT_PAUSE).await;
            }
            true
        };
        if tokio::time::timeout(CONNECT_PATIENCE, reach).await != Ok(true) {
            return Err(Error::unavailable(format_args!("cannot connect to Postgres at {server}: {cause}")));
        }
        let pool = PgPoolOptions::new()
            .max_connections(MAX_CONNECTIONS)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .after_connect(|connection, _| {
                // The timeout stops a frozen process from keeping its row locks from the worker that takes over. JIT is
                // off because compiling takes longer than any of our queries.
                let settings = "SET idle_in_transaction_session_timeout = '10s'; SET jit = off; \
                                SET client_min_messages = warning";
                Box::pin(async move { connection.execute(settings).await.map(drop) })
            })
            .connect_lazy_with(options.application_name("cartouche").disable_statement_logging());
        sqlx::migrate!()
            .run(&pool)
            .await
            .map_err(|error| Error::unavailable(format_args!("migrating the database: {error}")))?;
        Ok(Self { pool })
    }

    pub async fn ping(&self) -> Result<()> {
        self.pool.execute("SELECT 1").await?;
        Ok(())
    }

    /// Signals `wake` whenever there may be new work. Never returns.
    pub async fn listen(&self, wake: watch::Sender<()>) {
        let until_disconnected = async || -> Result<()> {
            let mut listener = PgListener::connect_with(&self.pool).await?;
            listener.listen("cartouche").await?;
            loop {
                // Workers are also woken on connecting and reconnecting, since notifications in between are lost.
                wake.send_replace(());
                listener.try_recv().await?;
            }
        };
        loop {
            if let Err(error) = until_disconnected().await {
                tracing::debug!(%error, "not listening for new work");
            }
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed};
        // These classes of error (Postgres's manual, appendix A) may pass: connection, transaction state (read-only
        // after a failover), rollback, resources, operator intervention and system.
        let passing = |code: &str| ["08", "25", "40", "53", "57", "58"].iter().any(|class| code.starts_with(class));
        match &error {
            Database(refusal) if refusal.code().is_some_and(|code| passing(&code)) => {
                Self::unavailable(format_args!("the database is unavailable: {}", refusal.message()))
            }
            // A value that Postgres cannot hold, such as a date before its calendar.
            Database(refusal) if refusal.code().is_some_and(|code| code.starts_with("22")) => {
                Self::invalid(refusal.message())
            }
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed | WorkerCrashed => {
                Self::unavailable(format_args!("the database is unavailable: {error}"))
            }
            _ => Self::internal(format_args!("database: {error}")),
        }
    }
}

/// Repeats a write that is safe to repeat for as long as the database is unavailable. The caller bounds the wait.
pub async fn persist<T, F: Future<Output = Result<T>>>(mut write: impl FnMut() -> F) -> Result<T> {
    loop {
        match write().await {
            Err(error) if error.kind() == ErrorKind::Unavailable => tracing::debug!(%error, "a write will be repeated"),
            outcome => return outcome,
        }
        tokio::time::sleep(RECONNECT_PAUSE).await;
    }
}
