//! Lets long-running work report how far it has got, and lets its owner cancel it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    /// Fetching a model or the runtime, on first use.
    Downloading,
    /// Turning a checkpoint into ONNX graphs, on first use.
    Converting,
    Recognising,
    Captioning,
    /// Following a live stream, which has no fraction.
    Live,
}

/// A handle shared by running work and its owner. The work reports progress and checks for cancellation, and the owner
/// listens and may cancel.
#[derive(Clone)]
pub struct Progress {
    listener: Arc<dyn Fn(Stage, f32) + Send + Sync>,
    cancelled: Arc<AtomicBool>,
}

impl Progress {
    /// `listener` gets the stage and the fraction of it that is done. Any thread may call it, and often.
    pub fn new(listener: impl Fn(Stage, f32) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), cancelled: Arc::default() }
    }

    pub fn silent() -> Self {
        Self::new(|_, _| {})
    }

    pub fn report(&self, stage: Stage, fraction: f32) {
        (self.listener)(stage, fraction.clamp(0.0, 1.0));
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Fails once the job is cancelled. Long work calls this at least every second.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "the job was cancelled"));
        }
        Ok(())
    }
}
