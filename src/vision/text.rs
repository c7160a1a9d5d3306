//! Tracks lines of on-screen text from one sample (a small frame, two a second) to the next, to find where and for how
//! long each shows, so that cues can be moved clear of it. Only text that stays still, or that crawls as a ticker does,
//! is kept.

use super::lines;
use super::shapes::Bounds;
use crate::media::{PictureSample, SAMPLE_INTERVAL};
use crate::timeline::{Area, Sighting, Time};

/// The step in brightness, over two pixels, that makes the edge of a letter.
const EDGE_STEP: i16 = 40;
/// A line counts as unchanged while more than this share of its edge pixels are still in place.
const STILL: f32 = 0.8;

#[derive(Default)]
pub struct TextFinder {
    showing: Vec<FollowedLine>,
    found: Vec<Sighting>,
}

struct FollowedLine {
    line: Bounds,
    /// The line together with the background band that it is written on.
    block: Bounds,
    /// In each sample, the line together with those next to it.
    groups: Vec<Bounds>,
    /// The column, row and sign of each edge in the line.
    edges: Vec<(usize, usize, i16)>,
    first: Time,
    last: Time,
    /// How many samples showed the line.
    samples: usize,
    /// In how many of those samples `lines::find` detected it as text.
    readings: usize,
}

impl TextFinder {
    pub fn push(&mut self, sample: &PictureSample) {
        let lines = lines::find(sample);
        for track in &mut self.showing {
            let is_still = track.is_still(sample);
            // Only a ticker is this wide, sample after sample, with its letters on the move.
            let crawls = |line: Bounds| 3 * line.width().min(track.line.width()) > 2 * sample.width;
            let is_read = lines.iter().any(|&line| lines::is_same_line(line, track.line) && (is_still || crawls(line)));
            if is_still || is_read {
                (track.last, track.samples) = (sample.time, track.samples + 1);
                track.readings += usize::from(is_read);
            }
        }
        self.close(|track| track.last < sample.time, sample);
        for line in lines {
            // A line that has grown gets a track of its own, since the new part may not last as long as the old.
            let holds = |track: &FollowedLine| {
                lines::is_same_line(line, track.line)
                    && line.shared_columns(track.line) + 2 * line.height() >= line.width()
            };
            if !self.showing.iter().any(holds) {
                self.showing.push(FollowedLine::new(line, sample));
            }
        }
        let showing: Vec<Bounds> = self.showing.iter().map(|track| track.line).collect();
        for track in &mut self.showing {
            let near = showing.iter().filter(|&&other| are_neighbours(track.line, other));
            track.groups.push(near.fold(track.line, |group, &other| group.with(other)));
        }
    }

    /// `last` is the last sample that was pushed.
    pub fn finish(mut self, last: &PictureSample) -> Vec<Sighting> {
        self.close(|_| true, last);
        self.found.sort_by_key(|text| text.start);
        self.found
    }

    fn close(&mut self, has_gone: impl Fn(&FollowedLine) -> bool, sample: &PictureSample) {
        let gone = self.showing.extract_if(.., |track| has_gone(track));
        // A still picture that passed for text only now and then is not text.
        for FollowedLine { block, mut groups, first, last, .. } in
            gone.filter(|track| track.readings >= 2.max(track.samples / 3))
        {
            let (width, height) = (sample.width as f32, sample.height as f32);
            // A line takes the width of its group, so that a short name above a longer title is as wide as the whole
            // caption. The width is the one an eighth of the way up from the narrowest, so that a logo is not widened
            // by text that is beside it for only part of the time.
            groups.sort_by_key(|group| group.width());
            let group = groups[groups.len() / 8];
            let area = Area {
                left: group.left as f32 / width,
                top: block.top as f32 / height,
                right: group.right as f32 / width,
                bottom: block.bottom as f32 / height,
            };
            let start = (first - SAMPLE_INTERVAL / 2).max(Time::ZERO);
            self.found.push(Sighting { start, end: last + SAMPLE_INTERVAL / 2, area });
        }
    }
}

impl FollowedLine {
    fn new(line: Bounds, sample: &PictureSample) -> Self {
        let columns = line.left.max(1)..line.right.min(sample.width - 1);
        let pixels = (line.top..line.bottom).flat_map(|y| columns.clone().map(move |x| (x, y, step(sample, x, y))));
        let edges = pixels.filter(|(.., step)| step.abs() >= EDGE_STEP).map(|(x, y, step)| (x, y, step.signum()));
        let (block, time) = (lines::with_band(sample, line), sample.time);
        Self {
            line,
            block,
            groups: Vec::new(),
            edges: edges.collect(),
            first: time,
            last: time,
            samples: 1,
            readings: 1,
        }
    }

    fn is_still(&self, sample: &PictureSample) -> bool {
        let kept = self.edges.iter().filter(|&&(x, y, sign)| step(sample, x, y) * sign >= EDGE_STEP / 2);
        kept.count() as f32 > STILL * self.edges.len() as f32
    }
}

fn step(sample: &PictureSample, x: usize, y: usize) -> i16 {
    i16::from(sample.row(y)[x + 1]) - i16::from(sample.row(y)[x - 1])
}

/// Whether two lines stand one over the other, or side by side as the parts of a score do.
fn are_neighbours(a: Bounds, b: Bounds) -> bool {
    let (both, height) = (a.with(b), a.height().max(b.height()));
    let is_stacked = a.shared_columns(b) > 0 && both.height() <= a.height() + b.height() + height;
    let is_beside = a.shared_rows(b) > 0 && both.width() <= a.width() + b.width() + 5 * height;
    is_stacked || is_beside
}
