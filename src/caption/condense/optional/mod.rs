//! Finds the words that a sentence can do without, and prices each cut by what it tells.

mod asides;
mod doubles;
mod guards;
mod phrases;

use std::ops::Range;

use super::Offer;
use super::draft::{Draft, span};

/// The chance of leaving a word without its head above which a cut is not made.
const ORPHANS: f32 = 0.15;

/// What is left of one sentence. A place is an index into `kept`.
struct Sentence<'a> {
    draft: &'a Draft<'a>,
    kept: &'a [usize],
}

/// The places that may go, and the cost.
type Found = (Range<usize>, f32);

pub fn offer(draft: &Draft, kept: &[usize], offers: &mut Vec<Offer>) {
    let sentence = Sentence { draft, kept };
    let mut found = sentence.openers();
    for place in 0..kept.len() {
        found.extend([sentence.double(place), sentence.aside(place), sentence.phrase(place)].into_iter().flatten());
    }
    found.sort_by(|a, b| a.1.total_cmp(&b.1));
    let quoted = draft.quoted(kept);
    let mut cuts: Vec<Found> = Vec::new();
    for (places, cost) in found {
        // Two cuts side by side, after a word that cares what follows it, could each be safe and not both.
        let clashes = |(other, _): &Found| {
            let both = other.start.min(places.start)..other.end.max(places.end);
            let touch = both.len() == other.len() + places.len();
            *other == places || (touch && sentence.follows_particle(both.start) && !sentence.closes_up(both))
        };
        if !sentence.draft.splits_idiom(kept, places.clone())
            && !quoted[places.clone()].contains(&true)
            && sentence.closes_up(places.clone())
            && !cuts.iter().any(clashes)
        {
            cuts.push((places, cost));
        }
    }
    // Whatever is cut, something must be left to say.
    if (0..kept.len()).any(|place| !cuts.iter().any(|cut| cut.0.contains(&place))) {
        offers.extend(cuts.into_iter().map(|(places, cost)| Offer { tokens: span(&kept[places]), text: None, cost }));
    }
}

impl Sentence<'_> {
    /// The bare word at a place, or nothing past the end.
    fn bare(&self, place: usize) -> &str {
        self.kept.get(place).map_or("", |&index| &self.draft.bare[index])
    }

    /// Whether a mark, or the edge of the sentence, stands before a place.
    fn is_break(&self, place: usize) -> bool {
        place == 0 || place >= self.kept.len() || !self.draft.marks_after(self.kept[place - 1]).is_empty()
    }

    /// The words that hang on `head`, each with its place.
    fn dependents(&self, head: usize) -> impl Iterator<Item = (usize, usize)> {
        self.kept.iter().copied().enumerate().filter(move |&(_, index)| self.draft.head(index) == Some(head))
    }

    /// Whether a word hangs on `head` by one of `relations`.
    fn has(&self, head: usize, relations: &[&str]) -> bool {
        self.dependents(head).any(|(_, index)| relations.contains(&self.draft.relation(index)))
    }

    /// The unbroken run of words under the one at a place.
    fn subtree(&self, place: usize) -> Range<usize> {
        let is_under = |index: &&usize| self.draft.ancestry(**index).any(|above| above == self.kept[place]);
        place - self.kept[..place].iter().rev().take_while(is_under).count()
            ..place + self.kept[place..].iter().take_while(is_under).count()
    }

    fn heads_nothing(&self, places: Range<usize>) -> bool {
        self.draft.orphans(&self.kept[places], self.kept) < ORPHANS
    }
}
