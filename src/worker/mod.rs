//! The background work: fetching, recognising and captioning jobs, sending deliveries, making previews, polling feeds
//! and removing expired files. None of these waits for another.

mod answers;
mod attempt;
mod channels;
mod chores;
mod deliveries;
mod engine;
mod feeds;
mod fetch;
mod lease;
mod live;
mod previews;
mod runner;
mod tracker;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::jobs::{Service, webhook_secret};
use crate::outbound::Signer;
use crate::store::Step;
use channels::Channels;
use runner::Runner;

/// How long a shutdown waits for jobs to be handed back, and for deliveries under way to end.
const STOP_PATIENCE: Duration = Duration::from_secs(8);

/// The background work of one process.
pub struct Workers {
    tasks: JoinSet<()>,
    stop: CancellationToken,
}

impl Workers {
    /// Starts `count` workers, each of which recognises one job at a time and, beside it, captions another.
    pub async fn start(service: &Arc<Service>, count: u16, stop: &CancellationToken) -> Result<Self> {
        let mut tasks = JoinSet::new();
        if count > 0 {
            feeds::check(service).await?;
            let signer = Signer::new(&webhook_secret(&service.config, &service.store).await?)?;
            let (wake, woken) = watch::channel(());
            let pacer = Pacer { woken, poll: service.config.worker.poll_seconds.0, stop: stop.clone() };
            let channels = Arc::new(Channels::new(&service.config, count)?);
            // A feed's first poll must find these workers, or it would refuse its live items.
            let id = uuid::Uuid::new_v4();
            service.store.announce_workers(id, count, channels.count, service.config.worker.lease_seconds.0).await?;
            for step in [Step::Recognise, Step::Caption].repeat(count.into()) {
                tasks.spawn(Runner::new(service.clone(), step, pacer.clone(), channels.clone())?.run());
            }
            tasks.spawn(fetch::run(service.clone(), pacer.clone()));
            tasks.spawn(deliveries::send(service.clone(), signer, pacer.clone()));
            tasks.spawn(previews::make(service.clone(), pacer.clone()));
            tasks.spawn(chores::announce(service.clone(), id, count, channels.count, stop.clone()));
            tasks.spawn(chores::rescue(service.clone(), pacer.clone()));
            tasks.spawn(chores::sweep(service.clone(), pacer.clone()));
            for feed in &service.config.feeds {
                tasks.spawn(feeds::poll(service.clone(), feed.clone(), stop.clone()));
            }
            let (store, stop) = (service.store.clone(), stop.clone());
            tasks.spawn(async move { stop.run_until_cancelled(store.listen(wake)).await.unwrap_or_default() });
        }
        Ok(Self { tasks, stop: stop.clone() })
    }

    /// Runs until the process is told to stop. A task that ends sooner is a fault, and stops the process so that it is
    /// restarted whole.
    pub async fn run(mut self) -> Result<()> {
        let outcome = tokio::select! {
            biased;
            () = self.stop.cancelled() => Ok(()),
            Some(ended) = self.tasks.join_next() => Err(Error::internal(format_args!("a worker's task ended: {ended:?}"))),
        };
        self.stop.cancel();
        tokio::time::timeout(STOP_PATIENCE, async { while self.tasks.join_next().await.is_some() {} }).await.ok();
        outcome
    }
}

/// Wakes a loop that looks for work: on a notification from Postgres, or else at each poll.
#[derive(Clone)]
struct Pacer {
    woken: watch::Receiver<()>,
    poll: Duration,
    stop: CancellationToken,
}

impl Pacer {
    /// Waits for a notification or the next poll. False once the process is stopping.
    async fn wait(&mut self) -> bool {
        tokio::select! {
            Ok(()) = self.woken.changed() => {}
            () = tokio::time::sleep(self.poll) => {}
            () = self.stop.cancelled() => {}
        }
        !self.stop.is_cancelled()
    }
}
