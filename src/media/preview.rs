//! A small copy of a programme that any browser plays, on the subtitles' clock, and the peaks of its sound.

use std::path::Path;

use super::child::{self, Output, Tool};
use super::probe::{self, Probe};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::timeline::{AudioChoice, Duration};

pub const PEAKS_PER_SECOND: usize = 50;
const PEAK_SAMPLE_RATE: usize = 8000;
/// Two channels of 16 bits.
const BYTES_PER_PEAK: usize = 4 * PEAK_SAMPLE_RATE / PEAKS_PER_SECOND;
const HEIGHT: u32 = 360;
/// A key frame every second or two keeps seeking quick.
const PICTURE: &str = "-map [picture] -c:v libx264 -preset veryfast -crf 28 -maxrate 800k -bufsize 1600k -g 50 -bf 0";
const SOUND: &str = "-map [sound] -c:a aac -aac_coder fast -b:a 80k";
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
    let picture = picture_filters(&probe, audio);
    let filters = sound_filters(&probe, audio)? + picture.as_deref().unwrap_or_default();
    let (url, rate) = (format!("file:{}", output.display()), PEAK_SAMPLE_RATE.to_string());
    let mut after = vec!["-filter_complex", &filters];
    after.extend(
        [picture.map(|_| PICTURE), Some(SOUND), Some(CONTAINER)].into_iter().flatten().flat_map(|part| part.split(' ')),
    );
    after.extend([&url, "-map", "[peaks]", "-ar", &rate, "-f", "s16le", "-"]);
    let (_, splices) = super::ffmpeg::follow_picture(programme, &probe, progress)?;
    let mut before = vec!["-nostdin", "-y", "-v", "error", "-threads", "1", "-filter_complex_threads", "1"];
    before.extend(splices.iter().map(String::as_str));
    let mut tool = Tool::start("ffmpeg", &before, programme, &after)?;

    let (mut peaks, mut pending, mut complaint) = (Vec::new(), Vec::new(), String::new());
    while let Some(output) = tool.next(progress)? {
        match output {
            Output::Data(bytes) => {
                pending.extend(bytes);
                let (whole, rest) = pending.as_chunks::<BYTES_PER_PEAK>();
                peaks.extend(whole.iter().map(|bytes| peak(bytes)));
                pending = rest.to_vec();
                report(super::duration_of(peaks.len(), PEAKS_PER_SECOND));
            }
            Output::Log(line) => complaint = child::message(&line).into(),
        }
    }
    if !tool.succeeded()? {
        return Err(Error::unavailable(format_args!("ffmpeg could not make the preview: {complaint}")));
    }
    Ok(peaks)
}

/// The square root keeps quiet speech visible.
fn peak(bytes: &[u8]) -> u8 {
    let loudest = bytes.as_chunks().0.iter().map(|sample| i16::from_le_bytes(*sample).unsigned_abs()).max();
    ((f32::from(loudest.unwrap_or(0)) / 32768.0).sqrt() * 255.0) as u8
}

fn sound_filters(probe: &Probe, audio: &AudioChoice) -> Result<String> {
    let first = audio.tracks.first().and_then(|&track| probe.tracks.get(track));
    let first = first.ok_or_else(|| Error::invalid("ffmpeg does not find the sound that was recognised"))?;
    let inputs: String = audio.tracks.iter().map(|track| format!("[0:a:{track}]")).collect();
    let merge = if audio.tracks.len() > 1 { format!("amerge={},", audio.tracks.len()) } else { String::new() };
    let mix = match &audio.channels[..] {
        // The voice may leave the centre for the front pair.
        [2] if first.has_centre => "aformat=channel_layouts=stereo".into(),
        [left, right] => format!("pan=stereo|c0=c{left}|c1=c{right}"),
        channels => {
            let sum = channels.iter().map(|channel| format!("c{channel}")).collect::<Vec<_>>().join("+");
            format!("pan=stereo|c0<{sum}|c1<{sum}")
        }
    };
    let offset = probe.picture_start.map_or(0.0, |picture| (first.start - picture).seconds());
    Ok(format!(
        "{inputs}{merge}{mix},asetpts=PTS-STARTPTS+({offset})/TB,\
         aresample=32000:async=1:min_hard_comp=0.02:first_pts=0,asplit[sound][peaks]"
    ))
}

/// ffmpeg's clock starts with the earliest stream or, in a transport stream, the earliest that is used.
fn picture_filters(probe: &Probe, audio: &AudioChoice) -> Option<String> {
    let start = probe.picture_start?;
    let counted =
        probe.tracks.iter().enumerate().filter(|(track, _)| !probe.is_transmission || audio.tracks.contains(track));
    let late = (start - counted.map(|(_, track)| track.start).fold(start, Ord::min)).seconds();
    let rate = probe.frame_rate.unwrap_or_default();
    let (frames, seconds) = rate.fraction();
    let seconds = seconds * rate.nominal().div_ceil(30);
    // Scaling to half the height or less also blends the two fields of an interlaced picture.
    Some(format!(
        ";[0:V:0]setpts=PTS-{late}/TB,fps={frames}/{seconds}:start_time=0,\
         scale=w='2*ceil(min({HEIGHT},ih)*dar/2)':h='2*ceil(min({HEIGHT},ih)/2)':flags=bilinear,setsar=1,format=yuv420p[picture]"
    ))
}
