//! Runs a live job's two steps. First it subtitles the stream as it arrives, and stores the recognised words a passage
//! at a time. Once the stream ends, it joins the passages into a Transcript, which is captioned like any other.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::{mpsc, oneshot};

use super::attempt::Attempt;
use super::lease::{LeasedJob, Outcome};
use crate::error::{Context, Error, Result};
use crate::jobs::{Problem, stored};
use crate::live::{self, Controls, Passage, State};
use crate::media::stream::{self, Clock};
use crate::outbound::{Source, parse_url};
use crate::settings::JobSettings;
use crate::store::persist;
use crate::timeline::Transcript;

/// How often the worker looks for a stop and for new names.
const CONTROLS_POLL: Duration = Duration::from_millis(500);

impl Attempt<'_> {
    /// Follows the stream from where the last worker left it. The job then goes back to the queue, to be captioned.
    pub(super) async fn follow(&self, settings: JobSettings) -> Result<Outcome, Problem> {
        let LeasedJob { service, claim, progress, .. } = self.job;
        let (store, lease) = (&service.store, claim.lease);
        let saved = persist(|| store.live_state(lease.job)).await?;
        let state: State = saved.as_ref().map(|saved| stored(&saved.body)).transpose()?.unwrap_or_default();
        let clock = state.opening.clone().zip(saved.as_ref()).map(|(opening, saved)| Clock {
            opening,
            reached: state.heard,
            when: SystemTime::now() - Duration::from_secs_f64(saved.age.max(0.0)),
        });
        let source = Source {
            url: parse_url(claim.media_url.as_deref().unwrap_or_default())?,
            language: live::live_language(&settings)?,
            patience: service.config.live.outage_seconds.0,
            is_resumed: clock.is_some(),
            last_segment: state.source_segment.clone(),
        };

        let (controls, mut known_bytes) =
            (Arc::new(Controls::default()), settings.options.vocabulary.as_ref().map_or(0, String::len));
        let ((to_store, mut updates), (to_fetcher, is_ready)) = (mpsc::unbounded_channel(), oneshot::channel());
        let (config, own_controls, progress) = (service.config.clone(), controls.clone(), progress.clone());
        let heard = self.engine.run(move |pipeline| {
            let sound = || {
                let (pieces, sound) = stream::decode(&settings, clock);
                to_fetcher.send(pieces).ok();
                sound
            };
            let mut out = |update| to_store.send(update).map_err(|_| crate::store::Lease::lost());
            live::follow(pipeline, (&settings, &config), state, sound, (&own_controls, &progress), &mut out)
        });
        // Three futures run beside the pipeline's thread: `fetch` feeds it the stream, `steer` passes on a client's
        // stop and new names, and `keep` stores its updates. `keep` ends when the pipeline does.
        let fetch = async {
            if let Ok(pieces) = is_ready.await {
                service.outbound.follow(source, pieces).await;
            }
        };
        let steer = async {
            loop {
                tokio::time::sleep(CONTROLS_POLL).await;
                let Ok((is_stopped, vocabulary)) = store.live_controls(lease.job, known_bytes).await else { continue };
                if let Some(vocabulary) = vocabulary {
                    known_bytes = vocabulary.len();
                    controls.set_vocabulary(vocabulary);
                }
                if is_stopped {
                    return controls.stop();
                }
            }
        };
        let keep = async {
            let mut number = saved.map_or(0, |saved| saved.updates);
            while let Some(update) = updates.recv().await {
                number += 1;
                persist(|| store.save_live_update(lease, number, &update)).await?;
            }
            Ok::<_, Error>(())
        };
        let beside = async {
            tokio::join!(fetch, steer);
            std::future::pending().await
        };
        tokio::select! {
            kept = keep => kept?,
            () = beside => {}
        }
        heard.await.context("media_url")?;
        persist(|| store.end_live(lease)).await?;
        Ok(Outcome::HandBack)
    }

    /// Stores the Transcript of a stream that has ended.
    pub(super) async fn join_passages(&self, settings: &JobSettings) -> Result<Transcript> {
        let (store, lease) = (&self.job.service.store, self.job.claim.lease);
        let saved = persist(|| store.live_state(lease.job)).await?;
        let passages = persist(|| store.live_passages(lease.job)).await?;
        let language = live::live_language(settings)?;
        let joined = self.engine.run(move |_| {
            let state: State = saved.map(|saved| stored(&saved.body)).transpose()?.unwrap_or_default();
            let mut whole = Passage::default();
            for passage in passages {
                whole.append(stored(&passage)?);
            }
            let (version, transcript) = (state.asr_model.clone(), state.transcript(whole, language)?);
            Ok((serde_json::to_string(&transcript).map_err(Error::internal)?, transcript, version))
        });
        let (json, transcript, version) = joined.await?;
        let duration = transcript.duration.map(|duration| duration.seconds());
        persist(|| store.save_transcript(lease, &json, duration, version.as_deref())).await?;
        persist(|| store.forget_live_passages(lease.job)).await?;
        Ok(transcript)
    }
}
