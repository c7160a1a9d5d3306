//! The service's operations on jobs, as methods of `Service`, with their validation and access checks. The API, the
//! dashboard and feeds (which poll a broadcaster's list of programmes) all call these, and so follow the same rules.

mod access;
mod actions;
mod corrections;
mod document;
mod feedback;
mod fields;
mod live;
mod pairs;
mod preview;
mod problem;
mod reading;
mod replan;
mod request;
mod review;
mod submit;
mod supplied;
mod viewing;

use std::sync::Arc;

pub use access::*;
pub use document::*;
pub use feedback::*;
pub use fields::*;
pub use live::Names;
pub use pairs::*;
pub use preview::*;
pub use problem::*;
pub use reading::*;
pub use replan::*;
pub use request::*;
pub use review::*;
pub use submit::*;

use crate::caption::Captioner;
use crate::error::Result;
use crate::outbound::Outbound;
use crate::settings::{Config, JobOptions, JobSettings};
use crate::store::{Files, Store};

/// What the API and the workers of one process share.
pub struct Service {
    pub config: Config,
    pub store: Store,
    pub files: Files,
    pub outbound: Outbound,
    /// The caption model, for breaking and timing corrected passages again. It is loaded on first use.
    captioner: Arc<tokio::sync::Mutex<Option<Captioner>>>,
}

impl Service {
    pub async fn open(config: Config, store: Store) -> Result<Self> {
        // Invalid defaults are refused at start-up. Otherwise every job would fail with an error that is not its own.
        JobSettings::resolve(JobOptions::default(), &config)?;
        let outbound = Outbound::new(&config)?;
        let files = Files::open(&config, store.clone()).await?;
        let service = Self { config, store, files, outbound, captioner: Arc::default() };
        // These two steps backfill rows that an earlier release wrote, in ways that a migration in SQL cannot.
        service.store.save_missing_settings(&service.config).await?;
        for job in service.store.jobs_sending_outdated_subtitles().await? {
            if let Err(problem) = service.send_again(job).await {
                tracing::warn!(job_id = %job, error = %problem, "the approved revision was not queued");
            }
        }
        Ok(service)
    }
}
