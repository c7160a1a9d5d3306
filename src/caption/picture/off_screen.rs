//! Colours the speech of people who are not in the picture: yellow, or cyan for a commentary.
//!
//! A face may be a listener's, so speech over one stays white. Colour never changes inside a sentence, and changes
//! inside a turn only where the picture leaves its speaker for long.

use std::collections::HashMap;
use std::ops::Range;

use crate::caption::tokens::{self, Token};
use crate::settings::{JobSettings, OffScreen};
use crate::timeline::{Colour, Duration, Sighting, Sightings, Time};

/// A sentence is off screen if faces show for no more than this share of it, and for no longer than `OVERRUN`.
/// Sound often runs a little over a cut.
const OVERRUN_SHARE: f64 = 0.25;
const OVERRUN: Duration = Duration::from_millis(1000);
/// A speaker who is seen for most of a turn stays white through a cutaway shorter than this.
const LONGEST_CUTAWAY: Duration = Duration::from_millis(6000);
/// A voice that comes back after this long starts a new turn.
const TURN_PAUSE: Duration = Duration::from_millis(3000);
/// A face is "framed", and taken for a speaker's, if it is at least this high, as a share of the picture, and stays for
/// at least `SPEAKER_STAY`.
const SPEAKER_HEIGHT: f32 = 0.1;
const SPEAKER_STAY: Duration = Duration::from_millis(2500);
/// A voice counts as a commentary only if it speaks for at least this long in all.
const SHORTEST_COMMENTARY: Duration = Duration::from_millis(8000);
/// The largest share of a commentary's time in which any face may show.
const COMMENTARY_FACES: f64 = 0.5;
/// The largest share of a commentary's time in which a framed face may show.
const COMMENTARY_FRAMED: f64 = 0.15;
/// Where at least `CAST` voices talk for `CAST_TALK` in all, and faces show for a share of that time under
/// `CAST_FACES`, the detector cannot see the speakers: they are drawn, masked or puppets.
const CAST: usize = 3;
const CAST_TALK: Duration = Duration::from_millis(120_000);
const CAST_FACES: f64 = 0.05;

/// One voice's sentence, and what the picture shows meanwhile.
struct WatchedSentence {
    tokens: Range<usize>,
    time: Range<Time>,
    voice: Option<String>,
    opens_turn: bool,
    /// How long any face shows, and how long a face shows that is framed as a speaker's.
    faces: Duration,
    framed: Duration,
}

impl WatchedSentence {
    fn length(&self) -> Duration {
        self.time.end - self.time.start
    }

    fn is_unseen(&self) -> bool {
        self.faces <= OVERRUN && self.faces.seconds() <= OVERRUN_SHARE * self.length().seconds()
    }

    fn may_show_speaker(&self) -> bool {
        self.framed > OVERRUN || self.framed * 2 > self.length()
    }
}

/// Sentences of one turn that take one colour.
pub struct ColouredPassage {
    pub tokens: Range<usize>,
    pub colour: Colour,
    /// Whether the passage stays white although its speaker is probably off screen.
    pub is_doubtful: bool,
}

/// The passages of the speakers to whom the job gives no colour.
pub fn passages(tokens: &[Token], sightings: &Sightings, settings: &JobSettings) -> Vec<ColouredPassage> {
    let sentences = sentences(tokens, sightings);
    let mut voices: HashMap<Option<&str>, Vec<&WatchedSentence>> = HashMap::new();
    sentences.iter().for_each(|sentence| voices.entry(sentence.voice.as_deref()).or_default().push(sentence));
    let (talk, faces) = totals(&sentences);
    let is_unseen_cast = voices.len() >= CAST && talk >= CAST_TALK && faces < CAST_FACES;
    let has_commentary = match settings.genre.off_screen {
        OffScreen::White => return Vec::new(),
        OffScreen::Yellow if is_unseen_cast => return Vec::new(),
        mode => mode == OffScreen::Commentary,
    };
    voices.retain(|voice, own| {
        let (talk, faces) = totals(own.iter().copied());
        let framed: f64 = own.iter().map(|sentence| sentence.framed.seconds()).sum();
        let is_never_seen = faces <= COMMENTARY_FACES && framed <= COMMENTARY_FRAMED * talk.seconds();
        has_commentary && voice.is_some() && talk >= SHORTEST_COMMENTARY && is_never_seen
    });

    let mut passages = Vec::new();
    for turn in sentences.chunk_by(|_, next| !next.opens_turn) {
        let voice = turn[0].voice.as_deref();
        let given = voice.and_then(|voice| settings.options.speakers.as_ref()?.0.get(voice)?.colour);
        if given.is_some() {
            continue;
        }
        let (is_commentary, is_mostly_unseen) = (voices.contains_key(&voice), totals(turn).1 < 0.5);
        let is_off =
            |sentence: &WatchedSentence| sentence.is_unseen() || (is_commentary && !sentence.may_show_speaker());
        for passage in turn.chunk_by(|a, b| is_off(a) == is_off(b)) {
            let (first, last) = (&passage[0], &passage[passage.len() - 1]);
            let is_long = last.time.end - first.time.start >= LONGEST_CUTAWAY;
            let colour = match is_off(first) {
                true if is_commentary => Colour::Cyan,
                true if is_mostly_unseen || is_long => Colour::Yellow,
                _ => Colour::White,
            };
            // White is flagged as doubtful only for a voice-over that passes over faces. Elsewhere it is more likely to
            // be right.
            let passes_over =
                is_commentary || (is_mostly_unseen && !passage.iter().any(WatchedSentence::may_show_speaker));
            let is_doubtful = colour == Colour::White && passes_over;
            passages.push(ColouredPassage { tokens: first.tokens.start..last.tokens.end, colour, is_doubtful });
        }
    }
    passages
}

/// How long the sentences last, and the share of that time in which faces show.
fn totals<'a>(sentences: impl IntoIterator<Item = &'a WatchedSentence>) -> (Duration, f64) {
    let add = |(talk, faces), sentence: &WatchedSentence| (talk + sentence.length(), faces + sentence.faces);
    let (talk, faces): (Duration, Duration) = sentences.into_iter().fold(Default::default(), add);
    (talk, faces.seconds() / talk.seconds().max(f64::EPSILON))
}

/// The sentences that are spoken while the picture is known.
fn sentences(tokens: &[Token], sightings: &Sightings) -> Vec<WatchedSentence> {
    let faces = Presence::new(sightings.faces.iter());
    let mut framed = Presence::new(sightings.faces.iter().filter(|face| face.area.height() >= SPEAKER_HEIGHT));
    framed.0.retain(|stretch| stretch.end - stretch.start >= SPEAKER_STAY);
    let turns = tokens::turns(tokens);
    let sentence = |own: Range<usize>| {
        let (first, last) = (&tokens[own.start], &tokens[own.end - 1]);
        let time = first.start..last.end.max(first.start);
        let opens_turn = turns[own.start] || own.start == 0 || first.start - tokens[own.start - 1].end >= TURN_PAUSE;
        let (faces, framed, voice) = (faces.during(&time), framed.during(&time), first.speaker.clone());
        let is_known = first.is_speech() && time.end <= sightings.until + OVERRUN && time.start < time.end;
        is_known.then_some(WatchedSentence { tokens: own, time, voice, opens_turn, faces, framed })
    };
    let mut sentences: Vec<WatchedSentence> = tokens::sentences(tokens).into_iter().filter_map(sentence).collect();
    // A sentence that was left out may have opened a turn.
    for index in 1..sentences.len() {
        sentences[index].opens_turn |= sentences[index].tokens.start != sentences[index - 1].tokens.end;
    }
    sentences
}

/// The stretches in which any of some faces shows, in order and apart.
struct Presence(Vec<Range<Time>>);

impl Presence {
    fn new<'a>(faces: impl Iterator<Item = &'a Sighting>) -> Self {
        Self(crate::check::merged(faces.map(|face| face.start..face.end)))
    }

    fn during(&self, time: &Range<Time>) -> Duration {
        let later = &self.0[self.0.partition_point(|stretch| stretch.end <= time.start)..];
        let met = later.iter().take_while(|stretch| stretch.start < time.end);
        met.fold(Duration::ZERO, |sum, stretch| sum + (stretch.end.min(time.end) - stretch.start.max(time.start)))
    }
}
