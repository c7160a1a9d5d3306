//! Runs ffprobe to read what a file's headers say: its audio tracks, its picture's start and frame rate, and its
//! timecode.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use super::child::{self, Output, Tool};
use super::header;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::timeline::{Duration, FrameRate, Time, Timecode};

/// The limit on ffprobe's output, which is far more than the headers of any real file give.
const MAX_REPORT_BYTES: usize = 4 << 20;
const MAX_CHANNELS: usize = 64;

#[derive(Default)]
pub struct Probe {
    pub tracks: Vec<Track>,
    pub duration: Option<Duration>,
    /// Whether the file is a broadcast stream, made to be joined or cut anywhere, as a transport stream is. Its headers
    /// then promise no length.
    pub is_transmission: bool,
    /// Whether symphonia reads the file, so that it needs no ffmpeg.
    pub is_plain: bool,
    timecode: Option<Timecode>,
    /// A broadcast WAV's start, from midnight.
    time_reference: Option<Time>,
}

#[derive(Default)]
pub struct Track {
    pub channels: usize,
    /// Whether the third channel is a centre, as in 5.1.
    pub has_centre: bool,
    pub language: Option<String>,
    pub is_default: bool,
    pub is_description: bool,
    pub is_commentary: bool,
    /// The first sample's time, on the file's own clock.
    pub start: Time,
    /// The track's duration, only where the headers state it exactly.
    pub duration: Option<Duration>,
    /// The picture that goes with the track. In a multiplex of several services, it is that of the track's own service.
    pub video: Option<Video>,
}

#[derive(Clone, Copy)]
pub struct Video {
    /// The picture's index among all the file's streams.
    pub stream: usize,
    /// The first picture's time on the file's own clock.
    pub start: Time,
    /// The first picture's time on ffmpeg's clock, when this is the only stream that it reads.
    pub lateness: Duration,
    pub height: usize,
    pub frame_rate: Option<FrameRate>,
}

impl Probe {
    pub fn of_plain_audio(track: Track, duration: Option<Duration>) -> Self {
        Self { tracks: vec![track], duration, is_plain: true, ..Self::default() }
    }

    pub fn start_timecode(&self, rate: FrameRate) -> Option<Timecode> {
        self.timecode.or_else(|| Some(Timecode::of_frame(rate.nearest_frame(self.time_reference?), rate, false)))
    }
}

/// ffprobe's JSON, in which most numbers are strings.
#[derive(Deserialize)]
struct FfprobeOutput {
    #[serde(default)]
    streams: Vec<FfprobeSection>,
    /// The services of a transport stream.
    #[serde(default)]
    programs: Vec<FfprobeProgram>,
    format: FfprobeSection,
}

#[derive(Deserialize)]
struct FfprobeProgram {
    #[serde(default)]
    streams: Vec<FfprobeSection>,
}

impl FfprobeProgram {
    fn has(&self, stream: &FfprobeSection) -> bool {
        self.streams.iter().any(|own| own.index == stream.index)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FfprobeSection {
    index: usize,
    format_name: String,
    codec_type: String,
    height: usize,
    channels: usize,
    channel_layout: String,
    sample_rate: String,
    r_frame_rate: String,
    avg_frame_rate: String,
    start_time: String,
    duration: String,
    disposition: HashMap<String, u8>,
    tags: HashMap<String, String>,
}

impl FfprobeSection {
    fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    fn is(&self, disposition: &str) -> bool {
        self.disposition.get(disposition) == Some(&1)
    }

    fn start(&self) -> Time {
        self.start_time.parse().map_or(Time::ZERO, Time::from_seconds)
    }

    fn duration(&self) -> Option<Duration> {
        self.duration.parse().ok().map(Duration::from_seconds)
    }

    /// `r_frame_rate` counts fields where the picture is interlaced; the average is off where frames are missing.
    fn frame_rate(&self) -> Option<FrameRate> {
        let [base, average] = [&self.r_frame_rate, &self.avg_frame_rate].map(|rate| rate.parse::<FrameRate>().ok());
        match (base, average) {
            (Some(base), Some(average)) if base.nominal() != 2 * average.nominal() => Some(base),
            _ => average.or(base),
        }
    }

    fn track(&self, has_exact_length: bool, video: Option<Video>) -> Track {
        let language = self.tag("language").map(str::to_lowercase);
        let names = ["title", "handler_name", "track_name"].iter().filter_map(|name| self.tag(name));
        let mut names = names.flat_map(|name| name.split(|c: char| !c.is_alphanumeric())).map(str::to_lowercase);
        let layout = self.channel_layout.as_str();
        Track {
            channels: self.channels,
            has_centre: ["3.0", "3.1", "4.0", "4.1"].contains(&layout)
                || ["5.", "6.1", "7.1"].iter().any(|family| layout.starts_with(family))
                || self.channels == 6,
            // French broadcasters tag audio description `qad`, and British ones `nar`.
            is_description: self.is("visual_impaired")
                || self.is("descriptions")
                || matches!(language.as_deref(), Some("qad" | "nar"))
                || names.any(|word| word == "ad" || word.starts_with("descri") || word.starts_with("audiod")),
            is_commentary: self.is("comment"),
            is_default: self.is("default"),
            language,
            start: self.start(),
            duration: self.duration().filter(|_| has_exact_length),
            video,
        }
    }
}

pub fn run(path: &Path, progress: &Progress) -> Result<Probe> {
    read(path, true, progress)
}

/// The same for the first bytes of a stream, which are not held to the size that their header states.
pub fn run_on_head(path: &Path, progress: &Progress) -> Result<Probe> {
    read(path, false, progress)
}

fn read(path: &Path, is_whole: bool, progress: &Progress) -> Result<Probe> {
    let mut tool = Tool::start(
        "ffprobe",
        &["-v", "error", "-of", "json", "-show_format", "-show_streams", "-show_programs"],
        path,
        &[],
    )?;
    let (mut json, mut complaint) = (Vec::new(), None);
    while let Some(output) = tool.next(progress)? {
        match output {
            Output::Data(_) if json.len() > MAX_REPORT_BYTES => {
                return Err(Error::over_limit("the file has over 4 MB of tags"));
            }
            Output::Data(data) => json.extend(data),
            Output::Log(line) => drop(complaint.get_or_insert(line)),
        }
    }
    let report = tool
        .succeeded()?
        .then(|| serde_json::from_str::<FfprobeOutput>(&String::from_utf8_lossy(&json)).ok())
        .flatten();
    let Some(FfprobeOutput { streams, programs, format }) = report else {
        let cause = match complaint.as_deref().map_or("no cause given", child::message) {
            "moov atom not found" => "it has no MP4 index, so it is truncated or not an MP4",
            cause if cause.contains("not on whitelist") => "its format is not one of those accepted",
            cause => cause,
        };
        return Err(Error::invalid(format_args!("the file is not audio or video that can be read: {cause}")));
    };

    let container = format.format_name.split(',').next().unwrap_or_default();
    if is_whole {
        header::check_size(path, container)?;
    }
    let is_transmission = ["mpegts", "mpeg", "mp3", "aac", "loas", "ac3", "eac3"].contains(&container);
    let has_exact_length = ["mov", "mxf", "flac", "aiff"].contains(&container);
    let audio: Vec<&FfprobeSection> = streams.iter().filter(|stream| stream.codec_type == "audio").collect();
    if audio.iter().any(|track| track.channels > MAX_CHANNELS) {
        return Err(Error::over_limit(format_args!("an audio track has more than {MAX_CHANNELS} channels")));
    }
    let video_of = |track: &FfprobeSection| {
        let service = programs.iter().find(|service| service.has(track));
        let mut pictures = streams.iter().filter(|stream| stream.codec_type == "video" && !stream.is("attached_pic"));
        let picture = pictures.find(|picture| service.is_none_or(|service| service.has(picture)))?;
        // ffmpeg's clock starts with the earliest stream or, in a transmission, with the earliest that it reads.
        let lateness = if is_transmission { Duration::ZERO } else { picture.start() - format.start() };
        Some(Video {
            stream: picture.index,
            start: picture.start(),
            lateness,
            height: picture.height,
            frame_rate: picture.frame_rate(),
        })
    };
    let time_reference = || {
        let [samples, rate] = [format.tag("time_reference")?, &audio.first()?.sample_rate].map(str::parse::<f64>);
        Some(Time::from_seconds(samples.ok()? / rate.ok()?)).filter(|time| (1.0..86_400.0).contains(&time.seconds()))
    };
    let mut probe = Probe {
        tracks: audio.iter().map(|track| track.track(has_exact_length, video_of(track))).collect(),
        duration: format.duration(),
        is_transmission,
        is_plain: false,
        timecode: [&format].into_iter().chain(&streams).find_map(|section| section.tag("timecode")?.parse().ok()),
        time_reference: time_reference(),
    };
    if let (Some(promised), [track]) = (header::promised_wav_length(path, probe.duration)?, &mut probe.tracks[..]) {
        track.duration = Some(promised);
    }
    if container == "mpegts" || container == "mpeg" {
        // The length is guessed from the first and last timestamps, which a splice makes meaningless.
        probe.duration = None;
    }
    Ok(probe)
}
