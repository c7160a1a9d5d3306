//! Sound through ffmpeg, with gaps filled and the start moved so that it follows the picture's clock.

use std::path::{Path, PathBuf};

use super::child::{self, Output, Tool};
use super::downmix::{Downmix, Mix};
use super::probe::Probe;
use super::{SAMPLE_RATE, Sink, check_complete, corrupt, duration_of};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::timeline::{Duration, Event, EventKind, Time};

/// A transmission has a bad packet or two wherever it was cut or joined. More is corruption.
const MAX_TRANSMISSION_ERRORS: usize = 50;
/// A log line comes by its own pipe, so it can be this far ahead of the sound that it is about.
const LOG_LEAD: Duration = Duration::from_millis(4000);
/// ffmpeg takes a longer step in a transport stream's timestamps for a splice, and closes it up.
const SPLICE_SECONDS: f64 = 10.0;
const LONGEST_GAP_SECONDS: f64 = 1800.0;

pub struct Plan {
    path: PathBuf,
    before: Vec<String>,
    filters: String,
    mix: Mix,
    layout: String,
    channels: usize,
    /// From the first picture to the first sample.
    offset: Duration,
    promised: Option<Duration>,
    is_transmission: bool,
    /// Of a transmission, with its splices closed up.
    pub picture_duration: Option<Duration>,
}

impl Plan {
    pub fn new(path: &Path, probe: &Probe, tracks: &[usize], mix: &Mix, progress: &Progress) -> Result<Self> {
        let first = &probe.tracks[tracks[0]];
        let mut plan = Self::plain(path, probe, tracks, mix);
        plan.offset = probe.picture_start.map_or(Duration::ZERO, |picture| first.start - picture);
        plan.promised = first.duration;
        (plan.picture_duration, plan.before) = follow_picture(path, probe, progress)?;
        Ok(plan)
    }

    fn plain(path: &Path, probe: &Probe, tracks: &[usize], mix: &Mix) -> Self {
        let resample = |track| format!("[0:a:{track}]aresample={SAMPLE_RATE}:async=1:min_hard_comp=0.02");
        let filters = match tracks {
            [left, right] => {
                format!("{}[left];{}[right];[left][right]join=2:stereo:0.0-FL|1.0-FR", resample(left), resample(right))
            }
            _ => resample(&tracks[0]),
        };
        let (layout, channels) = match (mix, tracks.iter().map(|&track| probe.tracks[track].channels).sum()) {
            // Whatever the layout is, or switches to, the centre then stays third.
            (Mix::Centre, _) => ("5.1".into(), 6),
            // Any layout with this many channels: `-ac` would remix to the usual one.
            (Mix::Channels(_), channels) => (format!("{channels}C"), channels),
        };
        Self {
            path: path.into(),
            before: Vec::new(),
            filters,
            mix: mix.clone(),
            layout,
            channels,
            offset: Duration::ZERO,
            promised: None,
            is_transmission: probe.is_transmission,
            picture_duration: None,
        }
    }

    /// A stretch of one track, to hear what it holds.
    pub fn excerpt(path: &Path, probe: &Probe, track: usize, mix: &Mix, start: Duration, length: Duration) -> Self {
        let before = ["-ss".into(), start.seconds().to_string(), "-t".into(), length.seconds().to_string()].into();
        // A seek may land inside a packet.
        Self { before, is_transmission: true, ..Self::plain(path, probe, &[track], mix) }
    }

    /// Gives the places where a transmission was damaged.
    pub fn decode(&self, sink: Sink, progress: &Progress) -> Result<Vec<Event>> {
        let before = ["-nostdin", "-nostats", "-v", "repeat+level+info"]
            .into_iter()
            .chain(self.before.iter().map(String::as_str));
        let filters = format!("{},aformat=channel_layouts={}", self.filters, self.layout);
        let after = ["-filter_complex", &filters, "-f", "f32le", "-"];
        let mut tool = Tool::start("ffmpeg", &before.collect::<Vec<_>>(), &self.path, &after)?;

        let mut downmix = Downmix::new(self.mix.clone(), self.channels, SAMPLE_RATE);
        let offset_samples = (self.offset.seconds().abs() * SAMPLE_RATE as f64).round() as usize;
        let (late, mut early) =
            if self.offset > Duration::ZERO { (offset_samples, 0) } else { (0, offset_samples * self.channels) };
        for done in (0..late).step_by(SAMPLE_RATE) {
            sink(&vec![0.0; SAMPLE_RATE.min(late - done)])?;
        }

        let (mut samples, mut is_decoding, mut errors) = (0, false, Vec::new());
        let mut last_complaint = String::new();
        while let Some(output) = tool.next(progress)? {
            let position = self.offset + duration_of(samples / self.channels, SAMPLE_RATE);
            match output {
                Output::Data(bytes) => {
                    let piece: Vec<f32> = bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
                    samples += piece.len();
                    let skipped = early.min(piece.len());
                    early -= skipped;
                    downmix.push(&piece[skipped..], sink)?;
                }
                // Errors before this line come from probing every stream, the picture's too.
                Output::Log(line) if line.starts_with("[info] Stream mapping:") => is_decoding = true,
                Output::Log(line) if line.contains("[error] ") || line.contains("[fatal] ") => {
                    last_complaint = child::message(&line).into();
                    if is_decoding {
                        errors.push(Time::ZERO + position);
                        let is_lost = line.contains("could not find sync byte");
                        if !self.is_transmission || is_lost || errors.len() > MAX_TRANSMISSION_ERRORS {
                            return Err(corrupt(position, last_complaint));
                        }
                    }
                }
                Output::Log(_) => {}
            }
        }
        let decoded = duration_of(samples / self.channels, SAMPLE_RATE);
        if !tool.succeeded()? {
            return Err(match samples {
                0 => Error::invalid(format_args!("the sound cannot be decoded: {last_complaint}")),
                _ => corrupt(self.offset + decoded, last_complaint),
            });
        }
        check_complete(decoded, self.promised)?;
        downmix.finish(sink)?;

        // A recording starts and stops in the middle of a packet.
        errors.retain(|&time| time > Time::ZERO + self.offset && time + LOG_LEAD < Time::ZERO + self.offset + decoded);
        errors.dedup_by(|later, earlier| *later < *earlier + LOG_LEAD);
        Ok(errors.into_iter().map(|start| Event { kind: EventKind::Damaged, start, end: start + LOG_LEAD }).collect())
    }
}

/// For a transmission with a picture: how long the picture lasts, and the input options with which ffmpeg closes up
/// only the steps in time that the picture has too. A shorter step in the sound is a gap.
pub fn follow_picture(path: &Path, probe: &Probe, progress: &Progress) -> Result<(Option<Duration>, Vec<String>)> {
    if !probe.is_transmission || probe.picture_start.is_none() {
        return Ok((None, Vec::new()));
    }
    let arguments =
        ["-v", "quiet", "-select_streams", "V:0", "-show_entries", "packet=dts_time", "-of", "default=nw=1:nk=1"];
    let mut tool = Tool::start("ffprobe", &arguments, path, &[])?;
    let (mut text, mut previous, mut shortest, mut seconds) = (String::new(), f64::INFINITY, LONGEST_GAP_SECONDS, 0.0);
    while let Some(output) = tool.next(progress)? {
        let Output::Data(data) = output else { continue };
        text.push_str(&String::from_utf8_lossy(&data));
        let whole = text.rfind('\n').map_or(0, |end| end + 1);
        for time in text[..whole].lines().filter_map(|line| line.parse::<f64>().ok()) {
            match time - previous {
                step @ ..=SPLICE_SECONDS => seconds += step.max(0.0),
                step => shortest = shortest.min(step),
            }
            previous = time;
        }
        text.drain(..whole);
    }
    let threshold = (0.9 * shortest).max(SPLICE_SECONDS);
    Ok((Some(Duration::from_seconds(seconds)), vec!["-dts_delta_threshold".into(), threshold.to_string()]))
}
