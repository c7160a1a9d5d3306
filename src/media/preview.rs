//! Makes the preview that reviewers watch: a small MP4 of a programme that any browser plays, with the same time zero
//! as the subtitles. It also gives the peaks of the sound, from which the waveform is drawn.
//!
//! One ffmpeg decodes the sound just as it does for recognition, so that the two share a clock through gaps and changes
//! of format. That sound is piped to a second ffmpeg, which encodes it with the picture.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use super::child::{self, KEEP_FILTERS, Output, Tool};
use super::ffmpeg::{Plan, SoundFormat};
use super::probe::{self, Probe, Video};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::timeline::{AudioChoice, Duration};

pub const PEAKS_PER_SECOND: usize = 50;
const SAMPLE_RATE: usize = 32_000;
/// The samples that make one peak of the waveform, counting both channels.
const SAMPLES_PER_PEAK: usize = 2 * SAMPLE_RATE / PEAKS_PER_SECOND;
const HEIGHT: u32 = 360;
/// A key frame every second or two keeps seeking quick.
const PICTURE: &str = "-c:v libx264 -preset veryfast -crf 28 -maxrate 800k -bufsize 1600k -g 50 -bf 0";
const SOUND: &str = "-map 1:a -c:a aac -aac_coder fast -b:a 80k";
const CONTAINER: &str =
    "-threads 1 -map_metadata -1 -map_chapters -1 -max_muxing_queue_size 9999 -movflags +faststart -f mp4";

/// Writes an MP4 with the sound that was recognised, on one core, and gives its peaks. `report` gets the time reached.
pub fn make(
    programme: &Path,
    audio: &AudioChoice,
    output: &Path,
    report: impl Fn(Duration),
    progress: &Progress,
) -> Result<Vec<u8>> {
    let probe = probe::run(programme, progress)?;
    if audio.tracks.is_empty() || audio.tracks.iter().any(|&track| track >= probe.tracks.len()) {
        return Err(Error::invalid("ffmpeg does not find the sound that was recognised"));
    }
    let sound = Plan::new(programme, &probe, &audio.tracks, stereo(&probe, audio), progress)?;

    let picture = probe.tracks[audio.tracks[0]].video.map(picture_options).unwrap_or_default();
    let arguments = format!("-f f32le -ar {SAMPLE_RATE} -ac 2 -i pipe:0 {picture} {SOUND} {CONTAINER}");
    let url = format!("file:{}", output.display());
    let after: Vec<&str> = arguments.split_whitespace().chain([url.as_str()]).collect();
    // `-progress` makes ffmpeg write regularly, so that it is not taken for stalled.
    let before = "-nostdin -y -v error -progress pipe:1 -threads 1 -filter_threads 1".split(' ').chain(KEEP_FILTERS);
    let before: Vec<&str> = before.chain(sound.input_options.iter().map(String::as_str)).collect();
    let (encoder, mut pipe) = Tool::start_fed("ffmpeg", &before, programme, &after)?;

    let abandoned = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let encoded = scope.spawn(|| wait_for(encoder, &abandoned, progress));
        let (mut peaks, mut pending, mut is_refused) = (Vec::new(), Vec::new(), false);
        let mut feed = |samples: &[f32]| {
            pipe.write_all(bytemuck::cast_slice(samples)).inspect_err(|_| is_refused = true)?;
            pending.extend(samples);
            let (whole, rest) = pending.as_chunks::<SAMPLES_PER_PEAK>();
            peaks.extend(whole.iter().map(|samples| peak(samples)));
            pending = rest.to_vec();
            report(super::duration_of(peaks.len(), PEAKS_PER_SECOND));
            Ok(())
        };
        let decoded = sound.decode(&mut feed, progress);
        // If the encoder stopped taking sound, its own error is the one to report.
        abandoned.store(decoded.is_err() && !is_refused, Ordering::Relaxed);
        drop(pipe);
        encoded.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(decoded).map(|_| peaks)
    })
}

fn wait_for(mut encoder: Tool, abandoned: &AtomicBool, progress: &Progress) -> Result<()> {
    let mut complaint = String::new();
    while let Some(output) = encoder.next(progress)? {
        if abandoned.load(Ordering::Relaxed) {
            return Ok(());
        }
        if let Output::Log(line) = output {
            complaint = child::message(&line).into();
        }
    }
    if !encoder.succeeded()? && !abandoned.load(Ordering::Relaxed) {
        return Err(Error::unavailable(format_args!("ffmpeg could not make the preview: {complaint}")));
    }
    Ok(())
}

/// The waveform's value for some samples: the square root of their peak, which keeps quiet speech visible.
fn peak(samples: &[f32]) -> u8 {
    (samples.iter().fold(0.0, |peak: f32, sample| peak.max(sample.abs())).sqrt() * 255.0) as u8
}

fn stereo(probe: &Probe, audio: &AudioChoice) -> SoundFormat {
    // The voice may move between the centre and the front pair, and a broadcast may switch to 5.1 at any moment.
    const WHOLE_MIX: &str = "aresample=rematrix_maxval=1,aformat=channel_layouts=stereo";
    let first = &probe.tracks[audio.tracks[0]];
    let filter = match &audio.channels[..] {
        [2] if first.has_centre => WHOLE_MIX.into(),
        [0, 1] if first.channels == 2 && probe.is_transmission => WHOLE_MIX.into(),
        [left, right] => format!("pan=stereo|c0=c{left}|c1=c{right}"),
        channels => {
            let sum = channels.iter().map(|channel| format!("c{channel}")).collect::<Vec<_>>().join("+");
            format!("pan=stereo|c0<{sum}|c1<{sum}")
        }
    };
    SoundFormat { rate: SAMPLE_RATE, channels: 2, filter }
}

fn picture_options(Video { stream, lateness, frame_rate, .. }: Video) -> String {
    let (rate, late) = (frame_rate.unwrap_or_default(), lateness.seconds());
    let (frames, seconds) = rate.fraction();
    let seconds = seconds * rate.nominal().div_ceil(30);
    // Scaling to half the height or less also blends the two fields of an interlaced picture.
    format!(
        "-map 0:{stream} -vf setpts=PTS-({late})/TB,fps={frames}/{seconds}:start_time=0,\
         scale=w='2*ceil(min({HEIGHT},ih)*dar/2)':h='2*ceil(min({HEIGHT},ih)/2)':flags=bilinear,setsar=1,format=yuv420p {PICTURE}"
    )
}
