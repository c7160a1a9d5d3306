//! A Transcript to Subtitles: the caption model scores, and the planner decides.

mod breaks;
mod clock;
mod condense;
mod cues;
mod from_subtitles;
mod interludes;
mod layout;
mod model;
mod planner;
pub mod rewrite;
mod segment;
mod shots;
mod times;
pub(crate) mod tokens;
mod typeset;
mod voices;

pub use from_subtitles::transcript_of;
pub use rewrite::BackTranslator;
pub use typeset::typeset;

use std::borrow::Cow;
use std::path::Path;

use self::clock::Clock;
use self::layout::Layout;
use self::model::{Model, Reading};
use self::planner::{Cut, Planned};
use self::rewrite::Rewriter;
use self::shots::Shots;
use self::tokens::Token;
use crate::check::Rules;
use crate::error::{Context, Result};
use crate::inference::Runtime;
use crate::models::Cache;
use crate::progress::{Progress, Stage};
use crate::settings::{JobSettings, RULES_MODEL};
use crate::text::language::Language;
use crate::timeline::{FrameRate, Subtitles, Transcript};

pub struct Captioner {
    /// `None` is the thesis's baseline, which breaks by rules, drops nothing and borrows no time.
    model: Option<Model>,
    /// With one, `model` is the one that ships: it reads for the guards, and takes the sentences that fail them.
    rewriter: Option<Rewriter>,
}

impl Captioner {
    /// `name` is `rules`, the folder of a caption model or a rewriter, or `None` for the model that ships in the binary.
    pub fn load(name: Option<&str>, cache: &Cache, progress: &Progress) -> Result<Self> {
        if name == Some(RULES_MODEL) {
            return Ok(Self { model: None, rewriter: None });
        }
        let folder = name.map(Path::new);
        let rewriter = folder.map_or(Ok(None), |folder| {
            Rewriter::load(folder, cache, progress).context(format_args!("caption_model: {}", folder.display()))
        })?;
        let model = Model::load(folder.filter(|_| rewriter.is_none()), || Runtime::load(cache, progress))?;
        Ok(Self { model: Some(model), rewriter })
    }

    /// Names the model and its weights, for a job's record.
    pub fn version(&self) -> String {
        let model = self.model.as_ref().map_or(RULES_MODEL, |model| &model.version);
        self.rewriter.as_ref().map_or(model.into(), |rewriter| format!("{}+{model}", rewriter.version()))
    }

    pub fn caption(
        &mut self,
        transcript: &Transcript,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Subtitles> {
        progress.report(Stage::Captioning, 0.0);
        let rules = Rules::new(settings, settings.options.frame_rate.or(transcript.frame_rate).unwrap_or_default());
        let job = Job { transcript, settings, rules: &rules, progress };
        let mut tokens = tokens::of_transcript(transcript);
        voices::warn_of_unused(&tokens, settings);
        voices::colour(&mut tokens, settings);
        let readings = self.score(&mut tokens, &transcript.language, settings, progress)?;
        if self.model.is_some() {
            let mut admitted = Vec::new();
            tokens = condense::condense(tokens, &readings, &job, |draft| {
                admitted = self.rewriter.as_mut().map_or(Ok(Vec::new()), |rewriter| rewriter.revise(draft, &job))?;
                Ok(())
            })?;
            rewrite::score_breaks(&mut tokens, &admitted);
        }
        let tokens = tokens::fit(voices::name(tokens, &transcript.language, settings), &rules, |_| true);
        let clock = if self.model.is_some() { job.clock(&tokens) } else { job.clock(&tokens).without_reading_time() };
        let shots = Shots::new(if settings.options.shots == Some(false) { &[] } else { &transcript.shots }, &rules);
        let mut plan = job.plan(&tokens, &clock, &[])?;
        clock.share_spare_time(&mut plan);
        let speech = cues::write(&plan, clock.place(&plan, &shots), &tokens, &rules, transcript);
        let mut cues = interludes::add(speech, transcript, &clock, &shots, &rules);
        for (cue, number) in cues.iter_mut().zip(1..) {
            cue.id = format!("c{number}");
        }
        progress.report(Stage::Captioning, 1.0);
        Ok(Subtitles {
            frame_rate: Some(rules.rate),
            start_timecode: settings.options.start_timecode.or(transcript.start_timecode),
            ..Subtitles::new(&transcript.language, cues)
        })
    }

    /// The words of `sentence`, unchanged, with `<eol>` between lines and `<eob>` after each cue.
    pub fn segment(&mut self, sentence: &str, language: &str, settings: &JobSettings) -> Result<String> {
        let (mut tokens, texts) = segment::tokens(sentence, Language::of(language));
        self.score(&mut tokens, language, settings, &Progress::silent())?;
        segment::tag(tokens, texts, &Rules::new(settings, FrameRate::default()), settings.genre.cue_length)
    }

    fn score(
        &mut self,
        tokens: &mut [Token],
        language: &str,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Vec<Reading>> {
        let Some(model) = &mut self.model else {
            breaks::score_by_thesis_rules(tokens, &settings.profile);
            return Ok(Vec::new());
        };
        breaks::score_by_lists(tokens, Language::of(language));
        let mut settings = Cow::Borrowed(settings);
        if self.rewriter.is_some() && settings.genre.tag.is_some() {
            // The tag is the rewriter's. The model that ships takes it only if it knows it, as it would a name.
            let genre = &mut settings.to_mut().genre;
            genre.name = genre.tag.take();
        }
        model.read(tokens, language, &settings, progress)
    }
}

/// What stays the same each time that a Transcript is planned.
struct Job<'a> {
    transcript: &'a Transcript,
    settings: &'a JobSettings,
    rules: &'a Rules,
    progress: &'a Progress,
}

impl Job<'_> {
    fn clock(&self, tokens: &[Token]) -> Clock<'_> {
        Clock::new(tokens, self.rules, self.transcript.duration)
    }

    fn plan(&self, tokens: &[Token], clock: &Clock, cuts: &[Cut]) -> Result<Vec<Planned>> {
        planner::plan(
            &Layout::new(tokens, self.rules, self.settings.genre.cue_length),
            Some(clock),
            cuts,
            self.progress,
        )
    }
}
