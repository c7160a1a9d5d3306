//! Recognises one section of a programme, a few seconds or a few minutes long, with one engine or two.
//!
//! The first engine hears everything. [`select`] picks the parts that are worth a second opinion and packs them into
//! full windows, the second engine hears those, and [`merge`] settles each disagreement. A file is given in sections of
//! minutes, so that Whisper's windows fill up. A live stream can be given a window at a time.

mod merge;
mod select;
mod threads;
mod unvoiced;

use std::sync::Arc;

use ort::session::RunOptions;

pub use self::select::SecondOpinion;
use self::threads::{Pass, Threads};
use super::hear::{RecognitionContext, Retries};
use super::model::{self, LoadedModel, ModelChoice};
use super::speakers::SpeakerModels;
use super::voice::Frame;
use super::window::{Packer, Window};
use super::word::Recognised;
use super::{events, languages, masked, questions};
use crate::error::{Error, Result};
use crate::inference::{Arithmetic, Runtime};
use crate::models::Cache;
use crate::progress::Progress;
use crate::settings::Config;
use crate::timeline::{Event, Time};

/// What was heard in a section.
pub struct Section {
    /// The last few may lie beyond `until`. They have no speaker yet, but each phrase has its voice.
    pub words: Vec<Recognised>,
    pub events: Vec<Event>,
    /// Where the next section starts.
    pub until: Time,
}

pub struct Cascade {
    models: Vec<LoadedModel>,
    speakers: SpeakerModels,
    threads: Threads,
    /// Terminating this makes the work in progress fail within milliseconds.
    pub stop: Arc<RunOptions>,
}

impl Cascade {
    pub fn load(
        choice: &ModelChoice,
        runtime: &Runtime,
        config: &Config,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<Self> {
        let (arithmetic, stop) = (Arithmetic::choose(config.kernels)?, Arc::new(RunOptions::new()?));
        let threads = Threads::start(config.threads, arithmetic)?;
        let load = |folder: &std::path::PathBuf| LoadedModel::load(folder, arithmetic, runtime, threads.count(), &stop);
        let (models, speakers) = threads.pool.join(
            || model::convert(&choice.sources, arithmetic, cache, progress)?.iter().map(load).collect::<Result<_>>(),
            || SpeakerModels::load(threads.count(), runtime, cache, progress),
        );
        Ok(Self { models: models?, speakers: speakers?, threads, stop })
    }

    pub fn threads(&self) -> usize {
        self.threads.count()
    }

    /// The models that know `language`, in the order in which they hear it. There is at least one.
    fn models_for(&self, language: &str) -> Result<Vec<&LoadedModel>> {
        let models: Vec<&LoadedModel> = self.models.iter().filter(|model| model.knows(language)).collect();
        if models.is_empty() {
            return Err(Error::unsupported(format_args!("language: this asr_model does not know `{language}`")));
        }
        Ok(models)
    }

    /// Marks as voice the speech that loud music masks from the voice detector, in up to 10 seconds of frames.
    pub fn find_masked_speech(&self, frames: &mut [Frame]) -> Result<()> {
        masked::mark(frames, |frames| self.speakers.speech(frames, &self.stop))
    }

    pub fn has_second_engine(&self, language: &str) -> bool {
        self.models_for(language).is_ok_and(|models| models.len() > 1)
    }

    /// Cuts the voice detector's frames into the windows that [`Self::hear`] takes for this language.
    pub fn windows<I: Iterator<Item = Frame>>(
        &self,
        frames: I,
        language: &str,
    ) -> Result<impl Iterator<Item = Window> + use<I>> {
        let first = &self.models_for(language)?[0].capabilities;
        let takes_all = first.hears_rejected_sound;
        Ok(Packer::new(first.windows.clone()).windows(frames.filter(move |frame| takes_all || !frame.is_rejected)))
    }

    /// The language spoken at the start of `frames`. With `is_quick`, the first engine's answer is taken if it has one.
    pub fn language(&self, frames: &[Frame], is_quick: bool) -> Result<Option<&'static str>> {
        /// An engine that goes by the words is given this many windows in which to find enough of them.
        const TRIES: usize = 3;
        for model in &self.models[if is_quick { 0 } else { self.models.len() - 1 }..] {
            for window in Packer::new(model.capabilities.windows.clone()).windows(frames.iter().cloned()).take(TRIES) {
                if let Some(language) = self.threads.language(model, &window.frames)? {
                    return Ok(Some(language));
                }
            }
        }
        Ok(None)
    }

    /// Recognises consecutive windows, or gives `None` if there are none. `second_opinion` is `None` where there is no
    /// time for one. `report` is told how far the first engine has got.
    pub fn hear(
        &self,
        windows: impl Iterator<Item = Window> + Send,
        context: &RecognitionContext,
        second_opinion: Option<SecondOpinion>,
        report: &(dyn Fn(Time) + Sync),
    ) -> Result<Option<Section>> {
        let models = self.models_for(context.language)?;
        let second = models.get(1).zip(second_opinion);
        let Some(Pass { mut words, frames, until }) =
            self.threads.pass(models[0], windows, context, Retries::OnDoubt, report)?
        else {
            return Ok(None);
        };
        if !models[0].capabilities.takes_language {
            languages::tag_sentences(&mut words, context.language);
        }
        if models[0].capabilities.hears_rejected_sound {
            unvoiced::mark(&mut words, &frames);
        }
        let first_words = words.clone();
        if let Some((model, second_opinion)) = second {
            let (speech, size) = (unvoiced::with_words_as_voice(&frames, &words), &model.capabilities.windows);
            for selection in select::select(&words, &speech, context.language, size, second_opinion) {
                let retries = if selection.is_foreign { Retries::OnDoubt } else { Retries::OnOtherLanguage };
                let other = self.threads.pass(model, selection.windows.into_iter(), context, retries, &|_| ())?;
                merge::merge(
                    &mut words,
                    &other.map_or(Vec::new(), |pass| pass.words),
                    &selection.excerpts,
                    context.language,
                );
            }
        }
        unvoiced::drop_unconfirmed(&mut words);
        questions::punctuate(&mut words, context.language);
        let mut events = unvoiced::flag_discarded(&first_words, &words);
        events.extend(events::find(&words, &frames, context.language));
        let speech = unvoiced::with_words_as_voice(&frames, &words);
        events.extend(
            self.threads.pool.install(|| self.speakers.describe(&mut words, &speech, context.language, &self.stop))?,
        );
        events.sort_by_key(|event| event.start);
        Ok(Some(Section { words, events, until }))
    }
}
