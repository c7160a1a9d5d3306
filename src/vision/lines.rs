//! Finds the lines of on-screen text in one frame, by the geometry of its shapes and with no model, so that cues can be
//! kept clear of them.
//!
//! Text that is laid over a picture is a horizontal row of thin, sharp shapes of one brightness, which stand on a
//! baseline and are not all alike. That rules out railings and windows, whose shapes are all alike, and leaves and
//! crowds, which have no baseline.

use std::ops::RangeInclusive;

use super::shapes::{self, Bounds, Shape};
use crate::media::PictureSample;

/// The brightness thresholds at which the frame is split into light and dark. One of them lies between any text and its
/// background, if those differ enough to be read.
const LEVELS: [u8; 7] = [60, 90, 115, 140, 165, 190, 215];
/// The heights that a letter may have, in pixels of a frame 360 high.
const LETTER_HEIGHTS: RangeInclusive<usize> = 5..=40;
/// Small letters run together, so a shape may be this many times as wide as it is high.
const WIDEST_SHAPE: usize = 8;
/// The widest space between words, in heights of a letter.
const WIDEST_SPACE: f32 = 1.7;
/// The least share of a line's shapes, by width, that must end on the baseline. The others may have descenders.
const ON_BASELINE: f32 = 0.6;
/// A row of pixels crosses a bar or a blob once, and most letters twice. This is the least mean for a line.
const CROSSINGS: f32 = 1.17;
/// The least mean step in brightness across a letter's edge, over four pixels.
const CONTRAST: f32 = 60.0;
/// Of the pixels in and around a line that are on the letters' side of the threshold, the least share that must belong
/// to the letters. A busy background fails this.
const CLEAN: f32 = 0.8;
/// A line need not pass the `CLEAN` test if it has this many shapes on its baseline, and `SURE_CONTRAST`.
const SURE_SHAPES: usize = 7;
/// The higher contrast that such a line must have, measured as for `CONTRAST`.
const SURE_CONTRAST: f32 = 110.0;
/// The least step in brightness at the top or bottom edge of the band behind a line, as in a lower third.
const BAND_STEP: u8 = 10;
/// The least share of the line's width over which that step must show.
const BAND_SHARE: f32 = 0.7;

pub fn find(sample: &PictureSample) -> Vec<Bounds> {
    let mut lines: Vec<Bounds> = Vec::new();
    for level in LEVELS {
        let mut letters = shapes::find(sample, level);
        // The picture's edge would give any shapes that it cuts a baseline.
        letters.retain(|shape| may_be_letter(shape) && shape.bounds.bottom < sample.height);
        letters.sort_by_key(|letter| letter.bounds.left);
        for row in rows(letters).iter().filter(|row| is_text(row, sample, level)) {
            let mut line = bounds(row);
            // The same line shows at several levels, and sometimes in pieces.
            for same in lines.extract_if(.., move |other| is_same_line(*other, line)) {
                line = line.with(same);
            }
            lines.push(line);
        }
    }
    lines
}

pub fn is_same_line(a: Bounds, b: Bounds) -> bool {
    a.shared_columns(b) > 0 && 2 * a.shared_rows(b) > a.height().max(b.height())
}

fn may_be_letter(shape: &Shape) -> bool {
    let (width, height) = (shape.bounds.width(), shape.bounds.height());
    let has_thin_strokes = 4 * shape.pixels <= 3 * height * shape.runs;
    LETTER_HEIGHTS.contains(&height) && width <= WIDEST_SHAPE * height && has_thin_strokes
}

/// Chains the letters, which are in order from the left, into rows of like height.
fn rows(letters: Vec<Shape>) -> Vec<Vec<Shape>> {
    let mut rows: Vec<Vec<Shape>> = Vec::new();
    for letter in letters {
        let follows = |row: &&mut Vec<Shape>| {
            let (last, next) = (row[row.len() - 1].bounds, letter.bounds);
            let (shorter, taller) = (last.height().min(next.height()), last.height().max(next.height()));
            row[0].is_light == letter.is_light
                && next.left as f32 <= last.right as f32 + WIDEST_SPACE * taller as f32
                && next.right > last.right
                && taller <= 2 * shorter
                && 10 * last.shared_rows(next) >= 7 * shorter
        };
        match rows.iter_mut().find(follows) {
            Some(row) => row.push(letter),
            None => rows.push(vec![letter]),
        }
    }
    rows
}

fn bounds(row: &[Shape]) -> Bounds {
    row.iter().fold(row[0].bounds, |all, letter| all.with(letter.bounds))
}

fn is_text(row: &[Shape], sample: &PictureSample, level: u8) -> bool {
    let line = bounds(row);
    if row.len() < 3.max(line.height() / 5) || line.width() < 2 * line.height() {
        return false;
    }
    let total = |measure: &dyn Fn(&Shape) -> usize| row.iter().map(measure).sum::<usize>() as f32;
    let (widths, heights) = (total(&|letter| letter.bounds.width()), total(&|letter| letter.bounds.height()));
    let stands_on = |baseline: usize, letter: &Shape| (baseline..=baseline + 1).contains(&letter.bounds.bottom);
    let width_on = |baseline| total(&|letter| usize::from(stands_on(baseline, letter)) * letter.bounds.width());
    let baseline = (line.top..=line.bottom).max_by_key(|&baseline| width_on(baseline) as usize).unwrap_or(line.bottom);
    let standing = row.iter().filter(|letter| stands_on(baseline, letter)).count();
    let is_like_next = |pair: &&[Shape]| {
        let [a, b] = [pair[0], pair[1]];
        a.bounds.width().abs_diff(b.bounds.width()) <= 1
            && 8 * a.runs.abs_diff(b.runs) <= a.runs
            && 8 * a.pixels.abs_diff(b.pixels) <= a.pixels
    };
    let is_pattern = 3 * row.windows(2).filter(is_like_next).count() > 2 * (row.len() - 1);
    if standing < 3
        || width_on(baseline) < ON_BASELINE * widths
        || total(&|letter| letter.runs) < CROSSINGS * heights
        || 2.5 * widths < line.width() as f32
        || is_pattern
    {
        return false;
    }
    let contrast = contrast(sample, line, level);
    let margin = line.height() / 4 + 1;
    let around = (line.top.saturating_sub(margin)..(line.bottom + margin).min(sample.height))
        .flat_map(|y| &sample.row(y)[line.left..line.right])
        .filter(|&&pixel| (pixel > level) == row[0].is_light);
    let is_clean = total(&|letter| letter.pixels) >= CLEAN * around.count() as f32;
    (is_clean && contrast >= CONTRAST) || (standing >= SURE_SHAPES && contrast >= SURE_CONTRAST)
}

/// The mean step in brightness where a row of the line crosses `level`.
fn contrast(sample: &PictureSample, line: Bounds, level: u8) -> f32 {
    let spans = (line.top..line.bottom).flat_map(|y| sample.row(y)[line.left..line.right].array_windows::<4>());
    let edges = spans.filter(|span| (span[1] > level) != (span[2] > level));
    let step = |span: &[u8; 4]| span.iter().max().unwrap_or(&0) - span.iter().min().unwrap_or(&0);
    let (sum, count) = edges.fold((0.0, 0.0_f32), |(sum, count), span| (sum + f32::from(step(span)), count + 1.0));
    sum / count.max(1.0)
}

/// A line, grown up and down to the edges of the band that it is written on, or by a small margin if it has none.
pub fn with_band(sample: &PictureSample, line: Bounds) -> Bounds {
    let is_edge = |y: &usize| {
        let (above, below) = (sample.row(y - 1), sample.row(y + 1));
        let steps = (line.left..line.right).filter(|&x| above[x].abs_diff(below[x]) >= BAND_STEP);
        steps.count() as f32 >= BAND_SHARE * line.width() as f32
    };
    let (reach, margin) = (line.height() + 8, line.height() / 4 + 1);
    let top = (line.top.saturating_sub(reach).max(1)..line.top.saturating_sub(2)).rfind(is_edge);
    let bottom = (line.bottom + 2..(line.bottom + reach).min(sample.height - 1)).find(is_edge);
    Bounds {
        top: top.map_or(line.top.saturating_sub(margin), |top| top - 1),
        bottom: bottom.map_or((line.bottom + margin).min(sample.height), |bottom| bottom + 1),
        ..line
    }
}
