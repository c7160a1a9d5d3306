//! A thread that owns a pipeline and its loaded models, so that inference never holds up a heartbeat.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread::JoinHandle;

use tokio::sync::oneshot;
use tracing::Span;

use crate::error::{Error, Result};
use crate::pipeline::Pipeline;
use crate::settings::Config;

/// Work for the pipeline. It returns true if it panicked.
type PipelineTask = Box<dyn FnOnce(&mut Pipeline) -> bool + Send>;

pub struct Engine {
    tasks: mpsc::Sender<PipelineTask>,
    thread: JoinHandle<()>,
}

impl Engine {
    pub fn start(config: &Config) -> Result<Self> {
        let (tasks, queue) = mpsc::channel::<PipelineTask>();
        let (mut pipeline, config) = (Pipeline::new(config)?, config.clone());
        let thread = std::thread::Builder::new().name("pipeline".into()).spawn(move || {
            for task in queue {
                // A panic may leave a model half way through a step, so the pipeline is then replaced.
                if task(&mut pipeline)
                    && let Ok(fresh) = Pipeline::new(&config)
                {
                    pipeline = fresh;
                }
            }
        })?;
        Ok(Self { tasks, thread })
    }

    /// Queues `work` at once, in the caller's tracing span. Dropping the future does not stop the work: cancel its
    /// `Progress`.
    pub fn run<T, W>(&self, work: W) -> impl Future<Output = Result<T>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&mut Pipeline) -> Result<T> + Send + 'static,
    {
        let (answer, answered) = oneshot::channel();
        let span = Span::current();
        let task = move |pipeline: &mut Pipeline| {
            let outcome = catch_unwind(AssertUnwindSafe(|| span.in_scope(|| work(pipeline))));
            outcome.map(|result| answer.send(result)).is_err()
        };
        self.tasks.send(Box::new(task)).ok();
        async {
            answered
                .await
                .unwrap_or_else(|_| Err(Error::internal("the pipeline panicked: the worker's log has the cause")))
        }
    }

    /// Waits for the thread to end, since ONNX Runtime must not be running when the process exits.
    pub async fn stop(self) {
        let Self { tasks, thread } = self;
        drop(tasks);
        tokio::task::spawn_blocking(|| thread.join()).await.ok();
    }
}
