//! Shares a process's cores between live streams and recorded programmes ("files"). A channel is the capacity to follow
//! one live stream. A live job cannot wait, so a file's job is handed back to the queue when a live job needs its cores
//! or its worker.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::lease::LeasedJob;
use crate::error::Result;
use crate::settings::Config;

/// A live stream needs this many cores to keep its delay.
const CORES_A_CHANNEL: usize = 2;
/// How often a file's job looks for a live job that waits.
const POLL: Duration = Duration::from_millis(500);
/// Each time that a live job has waited this long for a worker, one more file's job gives way. The first wait lets an
/// idle worker take it instead.
const TURN: Duration = Duration::from_millis(700);

pub struct Channels {
    pub count: usize,
    cores: usize,
    free: Semaphore,
    on_air: AtomicUsize,
}

impl Channels {
    pub fn new(config: &Config, workers: u16) -> Result<Self> {
        let cores = if config.threads == 0 { std::thread::available_parallelism()?.get() } else { config.threads };
        let count = if config.live.channels == 0 { (cores / CORES_A_CHANNEL).max(1) } else { config.live.channels };
        let count = count.min(workers.into());
        Ok(Self { count, cores, free: Semaphore::new(count), on_air: AtomicUsize::new(0) })
    }

    /// The right to claim a live job, for as long as it is held.
    pub fn reserve(&self) -> Option<SemaphorePermit<'_>> {
        self.free.try_acquire().ok()
    }

    /// Runs a live job, whose channel has been reserved.
    pub async fn follow(&self, job: impl Future<Output = ()>) {
        self.on_air.fetch_add(1, Ordering::Relaxed);
        job.await;
        self.on_air.fetch_sub(1, Ordering::Relaxed);
    }

    /// Whether the live streams leave a core for recognising files.
    pub fn leave_a_core(&self) -> bool {
        self.on_air.load(Ordering::Relaxed) * CORES_A_CHANNEL < self.cores
    }

    /// Returns when a file's job must stop, to give its cores or its worker to a live job.
    pub async fn wait_until_preempted(&self, LeasedJob { service, claim, .. }: &LeasedJob<'_>) {
        while self.leave_a_core() {
            tokio::time::sleep(POLL).await;
            let has_channel = self.on_air.load(Ordering::Relaxed) < self.count;
            if has_channel && service.store.must_yield_to_live(claim.lease.job, TURN).await == Ok(true) {
                break;
            }
        }
        tracing::info!("giving way to a live job");
    }
}
