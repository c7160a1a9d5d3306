//! A Transcript to Subtitles: the caption model scores, and the planner decides.

mod breaks;
mod clock;
mod cues;
mod from_subtitles;
mod layout;
mod planner;
mod segment;
mod times;
mod tokens;
mod typeset;

pub use from_subtitles::transcript_of;
pub use typeset::typeset;

use self::clock::Clock;
use self::layout::Layout;
use self::tokens::Token;
use crate::check::Rules;
use crate::error::Result;
use crate::models::Cache;
use crate::progress::{Progress, Stage};
use crate::settings::{JobSettings, RULES_MODEL};
use crate::text::language::Language;
use crate::timeline::{FrameRate, Subtitles, Transcript};

pub struct Captioner {
    is_baseline: bool,
}

impl Captioner {
    /// `name` is `rules`, a model's folder, or `None` for the model that ships in the binary.
    pub fn load(name: Option<&str>, _cache: &Cache, _progress: &Progress) -> Result<Self> {
        Ok(Self { is_baseline: name == Some(RULES_MODEL) })
    }

    /// Names the model and its weights, for a job's record.
    pub fn version(&self) -> String {
        if self.is_baseline { RULES_MODEL } else { "lists" }.into()
    }

    pub fn caption(
        &mut self,
        transcript: &Transcript,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Subtitles> {
        progress.report(Stage::Captioning, 0.0);
        let rules = Rules::new(settings, settings.options.frame_rate.or(transcript.frame_rate).unwrap_or_default());
        let mut tokens = tokens::of_transcript(transcript);
        self.score(&mut tokens, &transcript.language, &rules);
        let tokens = tokens::fit(tokens, &rules, |_| true);
        let clock = Clock::new(&tokens, &rules, transcript.duration);
        let clock = if self.is_baseline { clock.without_reading_time() } else { clock };
        let plan =
            planner::plan(&Layout::new(&tokens, &rules, settings.genre.cue_length), Some(&clock), &[], progress)?;
        progress.report(Stage::Captioning, 1.0);
        Ok(Subtitles {
            frame_rate: Some(rules.rate),
            start_timecode: settings.options.start_timecode.or(transcript.start_timecode),
            ..Subtitles::new(&transcript.language, cues::write(&plan, &tokens, &clock, &rules, transcript))
        })
    }

    /// The words of `sentence`, unchanged, with `<eol>` between lines and `<eob>` after each cue.
    pub fn segment(&mut self, sentence: &str, language: &str, settings: &JobSettings) -> Result<String> {
        let rules = Rules::new(settings, FrameRate::default());
        let (mut tokens, texts) = segment::tokens(sentence, Language::of(language));
        self.score(&mut tokens, language, &rules);
        segment::tag(tokens, texts, &rules, settings.genre.cue_length)
    }

    fn score(&mut self, tokens: &mut [Token], language: &str, rules: &Rules) {
        if self.is_baseline {
            breaks::score_by_thesis_rules(tokens, rules);
        } else {
            breaks::score_by_lists(tokens, Language::of(language));
        }
    }
}
