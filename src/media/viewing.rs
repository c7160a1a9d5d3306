//! Makes a viewing copy: the preview (a small MP4 of the programme) with the subtitles burnt into its picture, so that
//! they can be watched in any player.

use std::io::Write;
use std::path::Path;

use super::child::{self, Output, Tool};
use super::{preview, probe};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::timeline::AudioChoice;

/// The MP4 is fragmented, so that it can be sent while it is made.
const ENCODING: &str = "-map [picture] -map 0:a:0 -c:v libx264 -preset veryfast -crf 23 -g 50 -bf 0 -c:a copy -threads 2 \
                        -movflags frag_keyframe+empty_moov+default_base_moof -f mp4 pipe:1";

/// A callback that takes the MP4, a piece at a time.
pub type ByteSink<'a> = &'a mut dyn FnMut(Vec<u8>) -> Result<()>;

/// Makes a viewing copy of a programme. `ass` is the subtitles. With no `audio`, the first track is heard.
pub fn make(
    programme: &Path,
    audio: Option<&AudioChoice>,
    ass: &str,
    sink: ByteSink,
    progress: &Progress,
) -> Result<()> {
    let probe = probe::run(programme, progress)?;
    let first = probe.tracks.first().ok_or_else(|| Error::invalid("the file has no audio track"))?;
    let channels = if first.has_centre { vec![2] } else { (0..first.channels.min(2)).collect() };
    let first = AudioChoice { tracks: vec![0], channels, reason: String::new() };
    let small = tempfile::Builder::new().suffix(".mp4").tempfile()?;
    preview::make(programme, audio.unwrap_or(&first), small.path(), |_| {}, progress)?;
    burn(small.path(), ass, sink, progress)
}

/// Makes a viewing copy of a preview. One that has only sound gets a grey picture.
pub fn burn(preview: &Path, ass: &str, sink: ByteSink, progress: &Progress) -> Result<()> {
    let mut subtitles = tempfile::Builder::new().suffix(".ass").tempfile()?;
    subtitles.write_all(ass.as_bytes())?;
    let probe = probe::run(preview, progress)?;
    let picture = match probe.tracks.first().and_then(|track| track.video) {
        Some(_) => "[0:V:0]".into(),
        None => format!("color=0x404040:640x360:25:d={},", probe.duration.unwrap_or_default().seconds()),
    };
    // A filter's option is unescaped twice: as part of the graph, and then as a value.
    let escape = |text: String, special: &str| -> String {
        text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
    };
    let path = escape(escape(subtitles.path().display().to_string(), r"\':"), r"\'[],;");
    let filters = format!("{picture}ass=filename={path}[picture]");
    let after: Vec<&str> = ["-filter_complex", &filters].into_iter().chain(ENCODING.split_whitespace()).collect();
    let mut tool = Tool::start("ffmpeg", &["-nostdin", "-v", "warning"], preview, &after)?;
    let mut complaint = String::new();
    while let Some(output) = tool.next(progress)? {
        match output {
            Output::Data(bytes) => sink(bytes)?,
            // With no font at all, ffmpeg would draw nothing and succeed.
            Output::Log(line)
                if line.contains("No usable fontconfig") || line.contains("Failed to load fonctconfig") =>
            {
                return Err(Error::unavailable("a viewing copy needs a font: install fonts-dejavu-core"));
            }
            Output::Log(line) => complaint = child::message(&line).into(),
        }
    }
    if !tool.succeeded()? {
        return Err(Error::unavailable(format_args!("ffmpeg could not make the viewing copy: {complaint}")));
    }
    Ok(())
}
