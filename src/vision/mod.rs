//! Finds a programme's shot changes, on-screen text and faces, in one pass over its picture. Captioning uses them to
//! time cues to cuts, to move cues clear of text, and to colour voices that are off screen.
//!
//! Text and faces are found in samples: small frames, two a second. A "look" is a sample that was searched for faces.

mod faces;
mod lines;
mod shapes;
mod text;
mod tflite;

use std::sync::atomic::AtomicBool;

use self::faces::Face;
pub use self::faces::FaceDetector;
use self::text::TextFinder;
use crate::error::Result;
use crate::media::{Picture, PictureSample, SAMPLE_INTERVAL};
use crate::progress::Progress;
use crate::timeline::{Area, Duration, Sighting, Sightings, Time};

/// Faces cost the most to find, so they are looked for at each new shot, and this often within one.
const LOOK_INTERVAL: Duration = Duration::from_millis(1500);
/// A sample may start a new shot if its pixels differ in brightness from the previous sample's by this much on average,
/// out of 255.
const NEW_SHOT_STEP: f32 = 8.0;
/// That difference must also be this many times the one before it, which rules out steady movement.
const SUDDEN: f32 = 1.3;
/// Someone whose face is lost for no longer than this, within one shot, has only turned away.
const TURNED_AWAY: Duration = Duration::from_millis(6000);

/// The faces in one sample.
struct FacesSeen {
    time: Time,
    faces: Vec<Face>,
}

/// The shot changes and, given a detector, the text and the faces. Gives up once `abandoned` is set.
pub fn watch(
    picture: &Picture,
    detector: Option<&mut FaceDetector>,
    abandoned: &AtomicBool,
    progress: &Progress,
) -> Result<(Vec<Time>, Option<Sightings>)> {
    let Some(detector) = detector else { return Ok((picture.decode(None, abandoned, progress)?, None)) };
    let (mut text, mut looks) = (TextFinder::default(), Vec::<FacesSeen>::new());
    let (mut last, mut last_step) = (None::<PictureSample>, 0.0);
    let mut see = |sample: PictureSample| {
        text.push(&sample);
        let step = last.as_ref().map_or(0.0, |last| mean_step(last, &sample));
        let may_be_new_shot = step >= NEW_SHOT_STEP && step >= SUDDEN * last_step;
        if may_be_new_shot || looks.last().is_none_or(|look| sample.time >= look.time + LOOK_INTERVAL) {
            looks.push(FacesSeen { time: sample.time, faces: detector.find(&sample)? });
        }
        (last, last_step) = (Some(sample), step);
        Ok(())
    };
    let shots = picture.decode(Some(&mut see), abandoned, progress)?;
    let sightings = last.map(|last| {
        let until = last.time + SAMPLE_INTERVAL;
        let (mut text, mut faces) = (text.finish(&last), faces_over_time(&looks, &shots, until));
        text.iter_mut().chain(&mut faces).for_each(|seen| seen.area = rounded(seen.area));
        Sightings { until, text, faces }
    });
    Ok((shots, sightings))
}

fn mean_step(a: &PictureSample, b: &PictureSample) -> f32 {
    let rows = (0..a.height).step_by(4);
    let steps = rows.clone().flat_map(|y| a.row(y).iter().zip(b.row(y))).map(|(a, b)| u32::from(a.abs_diff(*b)));
    steps.sum::<u32>() as f32 / (rows.len() * a.width) as f32
}

/// Turns the faces of single looks into sightings that last. Each look stands for the time up to the cut on either side
/// of it, or else half way to the next look on that side. A face that stays in one place through several looks of a
/// shot makes one sighting. A low-confidence face must be seen twice if its shot has more than one look, since the
/// detector sometimes takes leaves or fruit for a face.
fn faces_over_time(looks: &[FacesSeen], shots: &[Time], until: Time) -> Vec<Sighting> {
    let cuts = |after: Time, up_to: Time| {
        &shots[shots.partition_point(|&cut| cut <= after)..shots.partition_point(|&cut| cut <= up_to)]
    };
    let (mut found, mut open) = (Vec::<Sighting>::new(), Vec::<usize>::new());
    let mut is_believed = Vec::new();
    for (index, look) in looks.iter().enumerate() {
        let halfway = |other: &FacesSeen| look.time + (other.time - look.time) / 2;
        let before = index.checked_sub(1).map(|before| &looks[before]);
        // A shot too short for a look of its own is taken to show the faces of both its neighbours.
        let cut = before.and_then(|before| cuts(before.time, look.time).first().copied());
        let start = cut.or(before.map(halfway)).unwrap_or(Time::ZERO);
        let end = looks
            .get(index + 1)
            .map_or(until, |next| cuts(look.time, next.time).last().copied().unwrap_or(halfway(next)));
        let is_only_look = cut.is_some() && !cuts(look.time, end).is_empty();
        open.retain(|&face| cut.is_none() && start - found[face].end <= TURNED_AWAY);
        for &Face { area, is_sure } in &look.faces {
            match open.iter().find(|&&face| found[face].area.overlaps(area)) {
                Some(&face) => (found[face].end, is_believed[face]) = (end, true),
                None => {
                    open.push(found.len());
                    is_believed.push(is_sure || is_only_look);
                    found.push(Sighting { start, end, area });
                }
            }
        }
    }
    found.into_iter().zip(is_believed).filter_map(|(face, is_believed)| is_believed.then_some(face)).collect()
}

/// To three decimals and inside the picture, which keeps a Transcript's JSON short.
fn rounded(area: Area) -> Area {
    let [left, top, right, bottom] =
        [area.left, area.top, area.right, area.bottom].map(|share| (1000.0 * share.clamp(0.0, 1.0)).round() / 1000.0);
    Area { left, top, right, bottom }
}
