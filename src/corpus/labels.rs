//! Works out the training labels of each spoken word: whether the subtitler kept it, and the break after it. They come
//! from the links, each of which matches a spoken word with a subtitle word.

use std::ops::Range;

use super::Break;
use super::dialogue::break_after;
use super::segments::Segment;
use super::shown::Shown;

/// A field is `None` where the subtitles do not tell, as for a word that was reworded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Label {
    pub kept: Option<bool>,
    pub after: Option<Break>,
}

/// A label for each of the segment's said words.
pub fn of(segment: &Segment, shown: &[Shown]) -> Vec<Label> {
    let mut labels = vec![Label::default(); segment.said.len()];
    let (mut said_from, mut shown_from) = (0, segment.shown.start);
    let linked = segment.links.iter().map(|link| (link.said - segment.said.start, link.shown));
    for (said, word) in linked.chain([(labels.len(), segment.shown.end)]) {
        if word < shown_from {
            // Two said words make one shown word, as `je n'ai` makes `j'ai`.
            labels[said_from - 1].after = Some(Break::None);
        }
        if said >= said_from {
            between(&mut labels, said_from..said, shown_from..word.max(shown_from), shown);
        }
        if let Some(label) = labels.get_mut(said) {
            *label = Label { kept: Some(true), after: Some(break_after(shown, word)) };
        }
        (said_from, shown_from) = (said + 1, word + 1);
    }
    labels
}

/// Labels the spoken words that lie between two links. `others` are the subtitle words between the same links.
fn between(labels: &mut [Label], said: Range<usize>, others: Range<usize>, shown: &[Shown]) {
    let are_unbroken = |mut words: Range<usize>| words.all(|word| break_after(shown, word) == Break::None);
    if others.is_empty() {
        labels[said].fill(Label { kept: Some(false), after: None });
    } else if !said.is_empty() {
        let inner = are_unbroken(others.start..others.end - 1).then_some(Break::None);
        labels[said.clone()].fill(Label { kept: None, after: inner });
        labels[said.end - 1].after = Some(break_after(shown, others.end - 1));
    } else if said.start > 0 && !are_unbroken(others.start - 1..others.end) {
        // The subtitler added words here. A break among them cannot be placed in the speech, so the label is unknown.
        labels[said.start - 1].after = None;
    }
}
