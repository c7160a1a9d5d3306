//! Decides when the open words of a live stream (those recognised but not yet in a cue) should go out as a cue, and has
//! the captioner condense them and break them into lines.
//!
//! Each possible break is scored in log-odds, whose unit is the nat. A cue goes out as soon as a break reaches a
//! threshold, which falls the longer the cue's first word has waited.

use std::ops::Range;

use crate::caption::{Captioner, DraftBreak};
use crate::error::Result;
use crate::progress::Progress;
use crate::settings::{JobSettings, Length, Strategy};
use crate::text::language::{Bond, Language};
use crate::text::words;
use crate::timeline::{Cue, Duration, Event, Time, Transcript, Word};

/// A word is "firm", or unlikely to be revised by the recogniser, once this much sound has followed it.
const FIRM_AFTER: Duration = Duration::from_millis(700);
/// A word is also firm once a pause this long has followed it.
const FIRM_AFTER_PAUSE: Duration = Duration::from_millis(400);
/// This replaces `FIRM_AFTER` for the last word recognised, since the recogniser may have made up an ending for a
/// sentence that is still being spoken.
const LAST_FIRM_AFTER: Duration = Duration::from_millis(3000);
/// The threshold for a break is zero when the first word has waited this many seconds.
const EVEN_AT_SECONDS: f32 = 3.9;
/// The threshold falls by this much for each second of waiting.
const NATS_A_SECOND: f32 = 4.0;
/// A cue that must queue for the screen loses nothing by waiting up to this much longer for a better break.
const BACKLOG_GRACE: Duration = Duration::from_millis(700);
/// Once the first word has waited this long, the best break is taken however poor it is.
const LONGEST_WAIT: Duration = Duration::from_millis(6000);
/// The log-odds that a break gains for each second of pause between two words.
const PAUSE_NATS: f32 = 3.0;
/// The same for a pause after the last word. It weighs more, because the pause is then the only evidence.
const LAST_PAUSE_NATS: f32 = 8.0;
/// A longer pause scores no more than one of this length.
const LONGEST_PAUSE_SECONDS: f32 = 2.0;
/// The log-odds that a break loses after a word that cannot end a sentence, such as an article, while the next word has
/// yet to come.
const LEANING_NATS: f32 = 16.0;
/// The penalty for a short cue: its shortfall from `SHORT_SHARE`, in lines, is multiplied by this.
const SHORT_NATS: f32 = 18.0;
/// A cue is short if it fills less than this share of one line.
const SHORT_SHARE: f32 = 0.6;
/// When the breaks that reach the threshold are ranked, each gains this much per line of text before it, up to two.
const LENGTH_NATS: f32 = 3.0;
/// The captioner is given at most this many of the words that have already gone out, as context.
const CONTEXT_WORDS: usize = 30;
/// Condensing grows harder with the backlog (how long earlier cues will still occupy the screen), up to this backlog.
const FULL_BACKLOG: Duration = Duration::from_millis(1500);
/// At full backlog, condensing aims at this share of the job's reading speed.
const HARDEST_SPEED: f64 = 0.55;
/// At full backlog, condensing may drop this share of the words, or the genre's own share if that is greater.
const HARDEST_CUT: f32 = 0.35;
/// A live cue may start or end only this far from its speech, since the cues around it are already out or not yet
/// known.
const BORROWED: Length = Length::Frames(4);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// A cue may wait for a better break.
    Usual,
    /// The best break among the firm words is taken.
    Overdue,
    /// No more sound will follow, so every word goes out.
    Last,
}

/// The cues for the first open words.
pub struct Ready {
    /// A cue's indices count from the first of these.
    pub words: Vec<Word>,
    pub cues: Vec<Cue>,
}

pub struct CueDecider<'a> {
    captioner: &'a mut Captioner,
    settings: &'a JobSettings,
    language: &'static str,
    progress: Progress,
    /// The last words that are out.
    context: Vec<Word>,
}

impl<'a> CueDecider<'a> {
    pub fn new(captioner: &'a mut Captioner, settings: &'a JobSettings, language: &'static str) -> Self {
        Self { captioner, settings, language, progress: Progress::silent(), context: Vec::new() }
    }

    /// The cues that are ready, if any. The sound so far ends with `silence`, and the screen is taken for `backlog`.
    pub fn ready(
        &mut self,
        mut open: Vec<Word>,
        silence: Range<Time>,
        backlog: Duration,
        urgency: Urgency,
    ) -> Result<Option<Ready>> {
        let Some(last) = open.last_mut() else { return Ok(None) };
        // Voice after the last word is speech that the recogniser has yet to make out, and no pause.
        let (edge, last_pause) = (silence.end, silence.end - last.end.max(silence.start));
        // A recogniser ends its last word with a full stop, whether or not the speaker has finished.
        let leans = leans(&last.text, Language::of(self.language));
        if leans || (urgency != Urgency::Last && last_pause < FIRM_AFTER_PAUSE) {
            last.text.truncate(last.text.trim_end_matches(['.', '…']).len().max(last.text.ceil_char_boundary(1)));
        }
        let (mut first, mut settings) = (self.context.len(), self.settings_for(backlog));
        let transcript = Transcript::new(self.language, [&self.context[..], &open[..]].concat());
        let mut alone = Transcript::new(self.language, open.clone());
        // With no speaker of their own, these words get no dash.
        let speaking = self.context.last().and_then(|word| word.speaker.clone());
        alone.words.iter_mut().take_while(|word| word.speaker == speaking).for_each(|word| word.speaker = None);
        if let Some(speakers) = &mut settings.options.speakers {
            speakers.0.retain(|id, _| open.iter().any(|word| word.speaker.as_ref() == Some(id)));
        }
        // The words that are out cannot be edited. If an edit would take some in, the open words are read alone.
        let mut draft = match self.captioner.draft(&transcript, &settings, &self.progress)?.starting_at(first) {
            Some(draft) => draft,
            None => {
                first = 0;
                self.captioner.draft(&alone, &settings, &self.progress)?
            }
        };

        let breaks: Vec<DraftBreak> =
            draft.breaks().iter().map(|&place| DraftBreak { word: place.word - first, ..place }).collect();
        let urgency = if edge - open[0].start >= LONGEST_WAIT { urgency.max(Urgency::Overdue) } else { urgency };
        let choice =
            BreakChoice { words: &open, edge, last_pause, backlog, leans, line_width: settings.profile.line_width };
        let Some(end) = choice.best(&breaks, urgency) else {
            // Nothing shows of words that are all hesitation.
            let is_void = breaks.is_empty() && urgency > Urgency::Usual;
            return Ok(is_void.then_some(Ready { words: open, cues: Vec::new() }));
        };
        draft.end_at(DraftBreak { word: end.word + first, ..end });
        let mut cues = draft.subtitles(None)?.cues;
        cues.iter_mut().for_each(|cue| renumber(cue, |word| word.saturating_sub(first)));
        open.truncate(end.word);
        Ok(Some(Ready { words: open, cues }))
    }

    /// Records that these words have gone out, and keeps the latest sentence of them as context for the next cue.
    pub fn advance(&mut self, words: &[Word]) {
        self.context.extend_from_slice(words);
        let earlier = &self.context[..self.context.len().saturating_sub(1)];
        let sentence = earlier.iter().rposition(|word| Language::of(self.language).ends_sentence(&word.text));
        self.context.drain(..sentence.map_or(0, |end| end + 1).max(self.context.len().saturating_sub(CONTEXT_WORDS)));
    }

    /// The profile's cue for music, if it has one.
    pub fn music(&mut self, music: Event) -> Result<Option<Cue>> {
        let transcript = Transcript { events: vec![music], ..Transcript::new(self.language, Vec::new()) };
        let mut settings = self.settings_for(Duration::ZERO);
        settings.options.speakers = None;
        Ok(self.captioner.caption(&transcript, &settings, &self.progress)?.cues.pop())
    }

    fn settings_for(&self, backlog: Duration) -> JobSettings {
        let (mut settings, pressure) =
            (self.settings.clone(), (backlog.seconds() / FULL_BACKLOG.seconds()).clamp(0.0, 1.0));
        settings.options.reading_speed = Some(settings.reading_speed() * (1.0 - pressure * (1.0 - HARDEST_SPEED)));
        settings.options.strategy = Some(Strategy::Direct);
        settings.genre.depth_of_cut = settings.genre.depth_of_cut.max(pressure as f32 * HARDEST_CUT);
        (settings.profile.sync_bound, settings.profile.long_silence) = (BORROWED, Length::Frames(0));
        settings
    }
}

/// Gives new indices to the Transcript words that a cue names.
pub fn renumber(cue: &mut Cue, index: impl Fn(usize) -> usize) {
    let edited = cue.edits.iter_mut().chain(&mut cue.offers).flat_map(|edit| &mut edit.words);
    cue.words.iter_mut().flatten().chain(&mut cue.dropped).chain(edited).for_each(|word| *word = index(*word));
}

/// Whether the word is a determiner, a preposition or a conjunction, and so cannot end a sentence.
fn leans(word: &str, language: &Language) -> bool {
    matches!(language.bond(words::parts(word).1, ""), Some(Bond::Determiner | Bond::Preposition | Bond::Conjunction))
}

struct BreakChoice<'a> {
    words: &'a [Word],
    /// The end of the sound received so far.
    edge: Time,
    last_pause: Duration,
    backlog: Duration,
    /// Whether the last word cannot end a sentence, so that more must be coming.
    leans: bool,
    line_width: usize,
}

impl BreakChoice<'_> {
    fn best(&self, breaks: &[DraftBreak], urgency: Urgency) -> Option<DraftBreak> {
        let waited = self.edge - self.words[0].start - (self.backlog / 2).clamp(Duration::ZERO, BACKLOG_GRACE);
        let needed = match urgency {
            Urgency::Last => return breaks.last().copied(),
            Urgency::Overdue => f32::MIN,
            Urgency::Usual => NATS_A_SECOND * (EVEN_AT_SECONDS - waited.seconds() as f32),
        };
        let scored = breaks.iter().filter_map(|&place| Some((place, self.worth(place)?)));
        let good = scored.filter(|&(_, worth)| worth >= needed);
        let rank = |&(place, worth): &(DraftBreak, f32)| worth + LENGTH_NATS * self.lines(place).min(2.0);
        good.max_by(|a, b| rank(a).total_cmp(&rank(b))).map(|(place, _)| place)
    }

    /// The score of a break, or `None` if the words before it may still change.
    fn worth(&self, place: DraftBreak) -> Option<f32> {
        let (end, next) = (self.words[place.word - 1].end, self.words.get(place.word));
        let pause = next.map_or(self.last_pause, |next| next.start - end);
        let seconds = (pause.seconds() as f32).clamp(0.0, LONGEST_PAUSE_SECONDS);
        let odds = match next {
            Some(_) => place.odds + PAUSE_NATS * seconds,
            None => LAST_PAUSE_NATS * seconds - f32::from(self.leans) * LEANING_NATS,
        };
        let is_firm =
            pause >= FIRM_AFTER_PAUSE || self.edge - end >= if next.is_some() { FIRM_AFTER } else { LAST_FIRM_AFTER };
        is_firm.then_some(odds - SHORT_NATS * (SHORT_SHARE - self.lines(place)).max(0.0))
    }

    fn lines(&self, place: DraftBreak) -> f32 {
        place.characters as f32 / self.line_width as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::Cache;
    use crate::settings::{Config, JobOptions};

    /// The cues of `text`, said by one speaker with a word every 0.3 s, and heard after each word. `_` is a pause.
    fn followed(text: &str, backlog: f64) -> Vec<String> {
        let config = Config::load(None).unwrap();
        let settings = JobSettings::resolve(JobOptions::default(), &config).unwrap();
        let mut captioner = Captioner::load(None, &Cache::open(&config).unwrap(), &Progress::silent()).unwrap();
        let (mut decider, mut open, mut shown) =
            (CueDecider::new(&mut captioner, &settings, "fr"), Vec::new(), Vec::new());
        for (text, index) in text.split(' ').chain([""]).zip(0..) {
            let [start, edge] = [index, index + 1].map(|index| Time::from_millis(300 * index));
            if text.len() > usize::from(text == "_") {
                open.push(Word { speaker: Some("S1".into()), ..Word::new(text, start, edge) });
            }
            let urgency = if text.is_empty() { Urgency::Last } else { Urgency::Usual };
            while let Some(ready) = decider.ready(open.clone(), Time::ZERO..edge, backlog.into(), urgency).unwrap() {
                assert!(edge - open[0].start <= LONGEST_WAIT + Duration::from_millis(300));
                decider.advance(&ready.words);
                open.drain(..ready.words.len());
                shown.extend(
                    ready.cues.iter().map(|cue| cue.lines.iter().map(|line| line.text()).collect::<Vec<_>>().join(" ")),
                );
            }
        }
        assert!(open.is_empty());
        shown
    }

    #[test]
    fn cues_end_at_units_of_sense_and_only_the_first_has_the_speakers_dash() {
        let text = "Le train de nuit est parti à l'heure. Les voyageurs qui attendaient sur le quai depuis midi, \
                    eux, devront prendre celui de demain.";
        let cues = followed(text, 0.0);
        assert!(cues[0].starts_with("-Le train") && cues[0].ends_with("heure."), "{cues:?}");
        let is_sound =
            |cue: &String| !cue.starts_with('-') && !leans(cue.rsplit(' ').next().unwrap(), Language::of("fr"));
        assert!(cues.len() > 2 && cues[1..].iter().all(is_sound), "{cues:?}");
    }

    #[test]
    fn a_pause_after_an_article_ends_no_cue() {
        assert_eq!(followed("Nous avons reçu hier le _ _ _ ministre.", 0.0), ["-Nous avons reçu hier le ministre."]);
    }

    #[test]
    fn a_full_stop_is_not_believed_while_the_voice_goes_on() {
        let words = [Word::new("de la navigation.", Time::ZERO, 2.0.into())];
        let best = |last_pause: f64| {
            let (edge, last_pause) = (3.6.into(), last_pause.into());
            let choice =
                BreakChoice { words: &words, edge, last_pause, backlog: Duration::ZERO, leans: false, line_width: 36 };
            choice.best(&[DraftBreak { word: 1, characters: 30, odds: 15.0 }], Urgency::Usual)
        };
        assert!(best(1.6).is_some() && best(0.0).is_none());
    }

    #[test]
    fn a_backlog_condenses_harder_and_spares_the_negation() {
        let text = "Alors moi, je ne suis pas d'accord avec vous. Et donc en fait il y a quand même, vous savez, \
                    un très gros problème, si vous voulez, dans ce pays.";
        let [easy, hard] = [0.0, 3.0].map(|backlog| followed(text, backlog).join(" "));
        assert!(hard.len() < easy.len() && hard.contains("ne suis pas"), "{easy}\n{hard}");
    }
}
