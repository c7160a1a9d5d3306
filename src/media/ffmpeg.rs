//! Decodes sound with ffmpeg. Gaps are filled and the start is moved, so that the sound follows the picture's clock.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::child::{self, Output, Tool};
use super::downmix::{Downmix, Mix};
use super::probe::{Probe, Video};
use super::{SAMPLE_RATE, Sink, check_complete, collect, corrupt, duration_of};
use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;
use crate::timeline::{Duration, Event, EventKind, Time};

/// A broadcast stream has a bad packet or two wherever it was cut or joined. More errors than this mean that the file
/// is corrupt.
const MAX_TRANSMISSION_ERRORS: usize = 50;
/// Errors come on standard error and sound on standard output, so an error can arrive this far ahead of the sound that
/// it is about.
const LOG_LEAD: Duration = Duration::from_millis(4000);
/// ffmpeg takes a step longer than this in a transport stream's timestamps for a splice, and closes it up.
const SPLICE_SECONDS: f64 = 10.0;
/// A jump in the sound's timestamps is never filled with silence if it is longer than about this.
const LONGEST_GAP_SECONDS: f64 = 1800.0;

/// The sample rate and the channels that ffmpeg is asked to give.
pub struct SoundFormat {
    pub rate: usize,
    pub channels: usize,
    /// The filter that makes those channels.
    pub filter: String,
}

impl SoundFormat {
    /// The channels that a [`Downmix`] needs for `mix`, at the recogniser's rate.
    pub fn for_mix(mix: &Mix, probe: &Probe, tracks: &[usize]) -> Self {
        let (channels, filter) = match (mix, tracks.iter().map(|&track| probe.tracks[track].channels).sum()) {
            // Forcing 5.1 keeps the centre in the third channel, whatever the layout is or switches to.
            (Mix::Centre, _) => (6, "aformat=channel_layouts=5.1".into()),
            (_, 1) => (1, "aformat=channel_layouts=mono".into()),
            (_, 2) if probe.is_transmission => (2, "aformat=channel_layouts=stereo".into()),
            // This copies the channels as they are, whatever their layout. ffmpeg 4.4's `aformat` has no way to say
            // that.
            (_, channels) => {
                let copies: String = (0..channels).map(|channel| format!("|c{channel}=c{channel}")).collect();
                (channels, format!("pan={channels}C{copies}"))
            }
        };
        Self { rate: SAMPLE_RATE, channels, filter }
    }

    /// The filter graph that gives one audio track or a pair in this format, and fills the gaps in their timestamps.
    pub fn graph(&self, tracks: &[usize]) -> String {
        let resample = |track| format!("[0:a:{track}]aresample={}:async=1:min_hard_comp=0.02", self.rate);
        let joined = match tracks {
            [left, right] => {
                format!("{}[left];{}[right];[left][right]join=2:stereo:0.0-FL|1.0-FR", resample(left), resample(right))
            }
            _ => resample(&tracks[0]),
        };
        format!("{joined},{}", self.filter)
    }
}

/// How ffmpeg is to decode the chosen tracks of one file. A "transmission" is a broadcast stream, such as a transport
/// stream, in which a few damaged packets are tolerated.
pub struct Plan {
    path: PathBuf,
    /// The options that go before the input.
    pub input_options: Vec<String>,
    filters: String,
    form: SoundFormat,
    /// The time from the first picture to the first sample.
    offset: Duration,
    /// The track's duration, where the file's headers state it exactly. Sound that stops earlier is an error.
    promised: Option<Duration>,
    is_transmission: bool,
    /// The picture's duration in a broadcast stream, with its splices closed up.
    pub picture_duration: Option<Duration>,
}

impl Plan {
    pub fn new(path: &Path, probe: &Probe, tracks: &[usize], form: SoundFormat, progress: &Progress) -> Result<Self> {
        let first = &probe.tracks[tracks[0]];
        let mut plan = Self { promised: first.duration, ..Self::untimed(path, probe, tracks, form) };
        if let Some(video) = first.video {
            plan.offset = first.start - video.start;
            if probe.is_transmission {
                let (duration, options) = follow_picture(path, video, progress)?;
                (plan.picture_duration, plan.input_options) = (Some(duration), options);
            }
        }
        Ok(plan)
    }

    fn untimed(path: &Path, probe: &Probe, tracks: &[usize], form: SoundFormat) -> Self {
        Self {
            path: path.into(),
            input_options: Vec::new(),
            filters: form.graph(tracks),
            form,
            offset: Duration::ZERO,
            promised: None,
            is_transmission: probe.is_transmission,
            picture_duration: None,
        }
    }

    /// Decodes an excerpt of one track, and returns it in each of the mixes, which must all need the same channels.
    pub fn excerpts(
        path: &Path,
        probe: &Probe,
        track: usize,
        mixes: &[Mix],
        Range { start, end }: Range<Duration>,
        progress: &Progress,
    ) -> Result<Vec<Vec<f32>>> {
        // A seek may land inside a packet, so a bad one is allowed.
        let mut plan = Self {
            is_transmission: true,
            ..Self::untimed(path, probe, &[track], SoundFormat::for_mix(&mixes[0], probe, &[track]))
        };
        plan.input_options = vec!["-t".into(), (end.seconds() - start.seconds()).to_string()];
        if start > Duration::ZERO {
            plan.input_options.extend(["-ss".into(), start.seconds().to_string()]);
        }
        let mut channels = Vec::new();
        // A corrupt file gives a short excerpt. Decoding it whole then says where the fault is.
        match plan.decode(&mut collect(&mut channels), progress) {
            Err(error) if error.kind() != ErrorKind::Invalid => return Err(error),
            _ => {}
        }
        let mixed = |mix: &Mix| {
            let (mut downmix, mut samples) = (Downmix::new(mix.clone(), plan.form.channels, SAMPLE_RATE), Vec::new());
            downmix.push(&channels, &mut collect(&mut samples))?;
            downmix.finish(&mut collect(&mut samples))?;
            Ok(samples)
        };
        mixes.iter().map(mixed).collect()
    }

    /// As [`Self::decode`], with the channels mixed down to one.
    pub fn decode_mix(&self, mix: Mix, sink: Sink, progress: &Progress) -> Result<Vec<Event>> {
        let mut downmix = Downmix::new(mix, self.form.channels, self.form.rate);
        let damage = self.decode(&mut |samples| downmix.push(samples, sink), progress)?;
        downmix.finish(sink).map(|()| damage)
    }

    /// Gives `sink` the channels interleaved, and returns the places where a transmission was damaged.
    pub fn decode(&self, sink: Sink, progress: &Progress) -> Result<Vec<Event>> {
        let SoundFormat { rate, channels, .. } = self.form;
        let before = ["-nostdin", "-nostats", "-v", "repeat+level+info"]
            .into_iter()
            .chain(self.input_options.iter().map(String::as_str));
        let after = ["-filter_complex", &self.filters, "-f", "f32le", "-"];
        let mut tool = Tool::start("ffmpeg", &before.collect::<Vec<_>>(), &self.path, &after)?;

        let offset_samples = (self.offset.seconds().abs() * rate as f64).round() as usize;
        let (late, mut early) =
            if self.offset > Duration::ZERO { (offset_samples, 0) } else { (0, offset_samples * channels) };
        for done in (0..late).step_by(rate) {
            sink(&vec![0.0; channels * rate.min(late - done)])?;
        }

        let (mut samples, mut is_decoding, mut errors) = (0, false, Vec::new());
        let mut last_complaint = String::new();
        while let Some(output) = tool.next(progress)? {
            let position = self.offset + duration_of(samples / channels, rate);
            match output {
                Output::Data(bytes) => {
                    let piece = child::samples(&bytes);
                    samples += piece.len();
                    let skipped = early.min(piece.len());
                    early -= skipped;
                    sink(&piece[skipped..])?;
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
        let decoded = duration_of(samples / channels, rate);
        if !tool.succeeded()? {
            return Err(match samples {
                0 => Error::invalid(format_args!("the sound cannot be decoded: {last_complaint}")),
                _ => corrupt(self.offset + decoded, last_complaint),
            });
        }
        check_complete(decoded, self.promised)?;

        // Errors at the very start and end are ignored, since a recording starts and stops in the middle of a packet.
        errors.retain(|&time| time > Time::ZERO + self.offset && time + LOG_LEAD < Time::ZERO + self.offset + decoded);
        errors.dedup_by(|later, earlier| *later < *earlier + LOG_LEAD);
        Ok(errors.into_iter().map(|start| Event { kind: EventKind::Damaged, start, end: start + LOG_LEAD }).collect())
    }
}

/// Reads the picture's timestamps in a broadcast stream. Returns the picture's duration, and input options with which
/// ffmpeg closes up only the jumps in time that the picture has too. A shorter jump in the sound is a gap, and is
/// filled with silence.
fn follow_picture(path: &Path, video: Video, progress: &Progress) -> Result<(Duration, Vec<String>)> {
    let stream = video.stream.to_string();
    let arguments =
        ["-v", "quiet", "-select_streams", &stream, "-show_entries", "packet=dts_time", "-of", "default=nw=1:nk=1"];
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
    Ok((Duration::from_seconds(seconds), vec!["-dts_delta_threshold".into(), threshold.to_string()]))
}
