//! Turns a Transcript (timed words) into Subtitles (cues). The caption model, a neural network, scores the possible
//! breaks and the edits that would shorten the text. The planner then chooses among them by dynamic programming, so
//! that the cues keep to the profile's limits.
//!
//! ```text
//! words ─► read ─► propose edits ─► verify ─► choose ─► mend ─► score breaks ─► plan ─► cues
//! ```
//!
//! To verify an edit is to check that it keeps the meaning. To mend is to make the chosen edits, and then to correct the
//! capitals, commas and elisions around them. Both are in `condense`.

mod advisers;
mod breaks;
mod choose;
mod clock;
pub mod condense;
mod cues;
mod edit_records;
mod from_subtitles;
mod gap;
mod interludes;
mod layout;
mod live_window;
mod model;
mod picture;
mod planned;
mod planner;
mod rephrase;
pub mod rewrite;
mod segment;
mod shots;
mod tight;
mod times;
pub mod tokens;
mod typeset;
mod voices;
mod weights;

pub use from_subtitles::transcript_of;
pub use live_window::DraftBreak;
pub use model::Analysis;
pub use rewrite::BackTranslator;
pub use segment::ScoredText;
pub use typeset::typeset;
pub use weights::Weights;

use std::ops::Range;
use std::path::Path;

use self::advisers::Adviser;
use self::clock::CueClock;
use self::condense::Speech;
use self::layout::Layout;
use self::model::{CaptionModel, Purpose};
use self::planned::Planned;
use self::planner::Shortening;
use self::rewrite::Rewriter;
use self::shots::Shots;
use self::tokens::Token;
use crate::check::Rules;
use crate::error::{Context, Result};
use crate::inference::Runtime;
use crate::models::Cache;
use crate::progress::{Progress, Stage};
use crate::settings::{Condense, JobSettings, RULES_MODEL};
use crate::text::language::Language;
use crate::timeline::{Subtitles, Transcript};

pub struct Captioner {
    /// The caption model. `None` is the rule-based baseline, which drops nothing and gives a cue only the time of its
    /// speech.
    model: Option<CaptionModel>,
    /// The operator's own models, which propose more edits and may change the scores of breaks.
    advisers: Vec<Box<dyn Adviser>>,
}

impl Captioner {
    /// `name` is `rules`, the folder of a caption model or a rewriter, or `None` for the model that ships in the binary.
    pub fn load(name: Option<&str>, cache: &Cache, progress: &Progress) -> Result<Self> {
        let runtime = || Runtime::load(cache, progress);
        let advised_by = |adviser| -> Result<Self> {
            let is_assistant = true;
            let model = CaptionModel::shipped(&runtime()?, is_assistant)?;
            Ok(Self { model: Some(model), advisers: vec![adviser] })
        };
        let from_folder = |folder: &Path| match Rewriter::load(folder, cache, progress)? {
            Some(rewriter) => advised_by(Box::new(rewriter) as Box<dyn Adviser>),
            None => match CaptionModel::load(folder, runtime)? {
                model if model.scores_spans() => Ok(Self { model: Some(model), advisers: Vec::new() }),
                model => advised_by(Box::new(model)),
            },
        };
        match name {
            None => Ok(Self { model: Some(CaptionModel::shipped(&runtime()?, false)?), advisers: Vec::new() }),
            Some(RULES_MODEL) => Ok(Self { model: None, advisers: Vec::new() }),
            Some(folder) => from_folder(Path::new(folder)).context(format_args!("caption_model: {folder}")),
        }
    }

    /// Names the models and their weights, for a job's record.
    pub fn version(&self) -> String {
        let own = self.model.as_ref().map_or(RULES_MODEL, |model| &model.version);
        self.advisers.iter().map(|adviser| adviser.version()).chain([own]).collect::<Vec<_>>().join("+")
    }

    pub fn caption(
        &mut self,
        transcript: &Transcript,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Subtitles> {
        let subtitles = self.draft(transcript, settings, progress)?.subtitles(None)?;
        progress.report(Stage::Captioning, 1.0);
        Ok(subtitles)
    }

    /// Condenses the Transcript, and returns the words that will show, with the scores of the breaks between them.
    pub fn draft<'a>(
        &mut self,
        transcript: &'a Transcript,
        settings: &'a JobSettings,
        progress: &'a Progress,
    ) -> Result<Draft<'a>> {
        progress.report(Stage::Captioning, 0.0);
        let rules = Rules::new(settings, settings.options.frame_rate.or(transcript.frame_rate).unwrap_or_default());
        let job = Captioning { transcript, settings, rules, weights: Weights::shipped(), progress };
        let (language, text) = (Language::of(&transcript.language), (transcript.language.as_str(), settings));
        let mut tokens = tokens::of_transcript(transcript);
        voices::warn_of_unused(&tokens, settings);
        voices::colour(&mut tokens, settings);
        picture::colour(&mut tokens, transcript, settings);
        let condenses = settings.options.condense != Some(Condense::Verbatim);
        let (purpose, sentences) =
            (if condenses { Purpose::BreaksAndEdits } else { Purpose::Breaks }, tokens::sentences(&tokens));
        let analyses = self.read(&mut tokens, &sentences, purpose, text, progress)?;
        progress.report(Stage::Captioning, 0.5);
        if let Some(model) = self.model.as_ref().filter(|_| condenses) {
            tokens = choose::condense(&Speech::new(&tokens, &analyses, language), model, &mut self.advisers, &job)?;
            let mut changed = tokens::sentences(&tokens);
            changed.retain(|sentence| tokens[sentence.clone()].iter().any(|token| token.change.is_some()));
            self.read(&mut tokens, &changed, Purpose::Breaks, text, progress)?;
        }
        self.take_advice(&mut tokens, text, progress)?;
        let tokens = tokens::fit(voices::name(tokens, &transcript.language, settings), &job.rules, |_| true);
        Ok(Draft { tokens, job, borrows_time: self.model.is_some() })
    }

    /// Scores the breaks of text that has no times, one sentence at a time.
    pub fn score_text(&mut self, sentences: &[&str], language: &str, settings: &JobSettings) -> Result<ScoredText> {
        let (mut text, progress) = (ScoredText::unscored(sentences, Language::of(language)), Progress::silent());
        let sentences = tokens::sentences(&text.tokens);
        self.read(&mut text.tokens, &sentences, Purpose::Breaks, (language, settings), &progress)?;
        self.take_advice(&mut text.tokens, (language, settings), &progress)?;
        Ok(text)
    }

    /// Scores the breaks inside some sentences, and gives the model's analysis of each token.
    fn read(
        &mut self,
        tokens: &mut [Token],
        sentences: &[Range<usize>],
        purpose: Purpose,
        (language, settings): (&str, &JobSettings),
        progress: &Progress,
    ) -> Result<Vec<Analysis>> {
        let Some(model) = &mut self.model else {
            breaks::score_by_thesis_rules(tokens, &settings.profile);
            return Ok(Vec::new());
        };
        let lists = Language::of(language);
        sentences.iter().for_each(|sentence| breaks::score_by_lists(tokens, sentence.clone(), lists));
        let analyses = model.read(tokens, sentences, purpose, (language, settings), progress)?;
        sentences.iter().for_each(|sentence| tight::mark(tokens, sentence.clone(), &analyses, lists));
        Ok(analyses)
    }

    fn take_advice(
        &mut self,
        tokens: &mut [Token],
        (language, settings): (&str, &JobSettings),
        progress: &Progress,
    ) -> Result<()> {
        self.advisers.iter_mut().try_for_each(|adviser| adviser.score_breaks(tokens, language, settings, progress))
    }
}

/// A Transcript's condensed words, ready to be planned.
pub struct Draft<'a> {
    tokens: Vec<Token>,
    job: Captioning<'a>,
    /// Whether a cue may show for longer than its speech in order to be read. The rule-based baseline's may not.
    borrows_time: bool,
}

impl Draft<'_> {
    /// Plans the cues. With `weights` of `None`, the planner's built-in weights are used.
    pub fn subtitles(&self, weights: Option<&Weights>) -> Result<Subtitles> {
        let job =
            Captioning { weights: weights.unwrap_or(self.job.weights), rules: self.job.rules.clone(), ..self.job };
        let (Captioning { transcript, settings, rules, .. }, tokens) = (&job, &self.tokens);
        let clock = if self.borrows_time { job.clock(tokens) } else { job.clock(tokens).without_reading_time() };
        let shots = Shots::new(if settings.options.shots == Some(false) { &[] } else { &transcript.shots }, rules);
        let plan = job.plan(tokens, &clock, &[])?;
        let speech = cues::write(&plan, clock.place(&plan, &shots), tokens, rules, transcript);
        let mut cues = interludes::add(speech, transcript, &clock, &shots, rules);
        picture::finish(&mut cues, transcript, settings);
        for (cue, number) in cues.iter_mut().zip(1..) {
            cue.id = format!("c{number}");
        }
        Ok(Subtitles {
            frame_rate: Some(rules.rate),
            start_timecode: settings.options.start_timecode.or(transcript.start_timecode),
            ..Subtitles::new(&transcript.language, cues)
        })
    }
}

/// What stays the same each time that a Transcript is planned.
struct Captioning<'a> {
    transcript: &'a Transcript,
    settings: &'a JobSettings,
    rules: Rules,
    weights: &'a Weights,
    progress: &'a Progress,
}

impl Captioning<'_> {
    fn clock(&self, tokens: &[Token]) -> CueClock<'_> {
        CueClock::new(tokens, &self.rules, self.weights, self.transcript.duration)
    }

    fn plan(&self, tokens: &[Token], clock: &CueClock, cuts: &[Shortening]) -> Result<Vec<Planned>> {
        let layout = Layout::new(tokens, &self.rules, self.weights, self.settings.genre.cue_length);
        planner::plan(&layout, Some(clock), cuts, self.progress)
    }
}
