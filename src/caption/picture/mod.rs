//! Colours and places the subtitles to suit the picture, from what the Transcript says was seen in it.

mod off_screen;
mod straps;

use self::off_screen::ColouredPassage;
use super::tokens::{self, Token};
use crate::settings::JobSettings;
use crate::timeline::{Colour, Cue, Flag, Sightings, Transcript};

fn sightings<'a>(transcript: &'a Transcript, settings: &JobSettings) -> Option<&'a Sightings> {
    transcript.picture.as_ref().filter(|_| settings.options.picture != Some(false))
}

fn passages(tokens: &[Token], transcript: &Transcript, settings: &JobSettings) -> Vec<ColouredPassage> {
    let sightings = sightings(transcript, settings).filter(|_| settings.profile.colours);
    sightings.map_or(Vec::new(), |sightings| off_screen::passages(tokens, sightings, settings))
}

/// Colours the voices that are off screen. This comes before planning, since a change of colour opens a line.
pub fn colour(tokens: &mut [Token], transcript: &Transcript, settings: &JobSettings) {
    for passage in passages(tokens, transcript, settings) {
        for token in tokens[passage.tokens].iter_mut().filter(|token| token.style.colour == Colour::White) {
            token.style.colour = passage.colour;
        }
    }
}

/// Moves finished cues, which are in order, off the text in the picture, and flags the first cue of each passage whose
/// colour is doubtful.
pub fn finish(cues: &mut [Cue], transcript: &Transcript, settings: &JobSettings) {
    let Some(sightings) = sightings(transcript, settings) else { return };
    straps::move_clear_of_text(cues, sightings);
    let said = tokens::of_transcript(transcript);
    let doubtful = passages(&said, transcript, settings).into_iter().filter(|passage| passage.is_doubtful);
    let mut openings = doubtful.map(|passage| said[passage.tokens.start].source.start).peekable();
    for cue in cues {
        let is_reached = |opening: &usize| cue.words.is_some_and(|[_, last]| *opening <= last);
        if std::iter::from_fn(|| openings.next_if(is_reached)).count() > 0 {
            cue.flags.push(Flag::MaybeOffScreen);
        }
    }
}
