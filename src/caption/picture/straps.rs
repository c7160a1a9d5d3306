//! Raises the cues that would hide text in the picture, such as a strap: the banner that gives a name or a headline.

use crate::check::cover::{self, PictureText};
use crate::timeline::{Area, Cue, Duration, Flag, Place, Position, Sightings};

/// A cue rises at most this many rows, where two lines reach the middle of the picture.
const HIGHEST_ROW: u8 = 8;
/// A cue at the top comes down at most this many rows to pass under a banner.
const LOWEST_TOP_ROW: u8 = 4;
/// Cues between two raised ones stay raised if they would return to the bottom for less than this.
const SHORTEST_RETURN: Duration = Duration::from_millis(2500);
/// The same limit for cues that would come down only part of the way, or that would sit just under the text.
const SHORTEST_DIP: Duration = Duration::from_millis(8000);

/// Moves each cue clear of the text that was seen in the picture, and flags those that it moves.
pub fn move_clear_of_text(cues: &mut [Cue], sightings: &Sightings) {
    let text = PictureText::new(Some(sightings)).during(&*cues);
    let needed: Vec<Option<Place>> = cues.iter().zip(&text).map(|(cue, text)| nearest_clear(cue, text)).collect();
    let chosen: Vec<Option<Place>> = (0..cues.len())
        .map(|index| {
            let steady = steady(index, cues, &needed, &text[index])
                .filter(|&place| cover::clears(&cues[index], place, &text[index]));
            steady.or(needed[index])
        })
        .collect();
    for (cue, place) in cues.iter_mut().zip(chosen) {
        if let Some(place) = place.filter(|_| is_free_to_move(cue)) {
            cue.set_place(Place { align: cue.align, ..place });
            cue.flags.push(Flag::Moved);
        }
    }
}

/// A cue that came placed from a subtitle file stays where its author put it.
fn is_free_to_move(cue: &Cue) -> bool {
    (cue.position, cue.row) == (Position::Bottom, 0)
}

/// Where a cue must go. `None` if it hides nothing, or would hide text everywhere, as over a page of results.
fn nearest_clear(cue: &Cue, text: &[Area]) -> Option<Place> {
    let raised = (1..=HIGHEST_ROW).map(|row| Place { row, ..cue.place() });
    let top = (0..=LOWEST_TOP_ROW).map(|row| Place { position: Position::Top, row, ..cue.place() });
    let must_move = is_free_to_move(cue) && cover::hides(cue, text);
    raised.chain(top).find(|&place| must_move && cover::clears(cue, place, text))
}

/// The place that keeps a cue from dipping between higher ones just before and just after it.
fn steady(index: usize, cues: &[Cue], needed: &[Option<Place>], text: &[Area]) -> Option<Place> {
    let height = |place: Place| (place.position == Position::Top, place.row);
    // A cue of one line may fit under a strap that its neighbours of two lines must rise over.
    let is_under_text = !cover::clears(&cues[index], Place { row: 2, ..Place::default() }, text);
    let longest = if needed[index].is_some() || is_under_text { SHORTEST_DIP } else { SHORTEST_RETURN };
    let before = (0..index).rev().take_while(|&before| cues[index].start - cues[before].end < longest);
    let pairs = before.flat_map(|before| {
        let after = (index + 1..cues.len()).take_while(move |&after| cues[after].start - cues[before].end < longest);
        after.filter_map(move |after| needed[before].zip(needed[after]))
    });
    let lower = pairs.map(|(a, b)| std::cmp::min_by_key(a, b, |&place| height(place)));
    lower.chain(needed[index]).max_by_key(|&place| height(place))
}
