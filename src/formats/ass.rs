//! Writes Advanced SubStation Alpha, which is what ffmpeg draws on the picture of a viewing copy.

use std::fmt::Write;

use super::{colour, lines};
use crate::error::Result;
use crate::timeline::{Colour, Position, Subtitles, Time};

/// The script's header. Its one style is centred text on a translucent black band, as the CSA's charter on subtitling
/// asks, inside the picture's safe area.
const HEAD: &str = "[Script Info]
ScriptType: v4.00+
PlayResX: 640
PlayResY: 360

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, BorderStyle, Outline, Shadow, Alignment, MarginV
Style: Default,sans-serif,22,&H00FFFFFF,&H3D000000,3,2,0,2,30

[Events]
Format: Start, End, Style, Text
";

pub fn write(subtitles: &Subtitles) -> Result<String> {
    let clock = |time: Time| {
        let hundredths = time.millis() / 10;
        format!(
            "{}:{:02}:{:02}.{:02}",
            hundredths / 360_000,
            hundredths / 6000 % 60,
            hundredths / 100 % 60,
            hundredths % 100
        )
    };
    let mut out = String::from(HEAD);
    for cue in lines::cues_to_write(subtitles)? {
        let place = if cue.position == Position::Top { r"{\an8}" } else { "" };
        let _ = write!(out, "Dialogue: {},{},Default,{place}", clock(cue.start), clock(cue.end));
        for (index, line) in cue.lines.iter().enumerate() {
            out.push_str(if index > 0 { r"\N" } else { "" });
            for span in &line.spans {
                let hex = colour::hex(if span.colour == Colour::Black { Colour::White } else { span.colour });
                // A word joiner after a backslash keeps it from starting a code.
                let text = span.text.replace('\\', "\\\u{2060}").replace('{', r"\{").replace('}', r"\}");
                let _ =
                    write!(out, r"{{\c&H{}{}{}&\i{}}}{text}", &hex[5..], &hex[3..5], &hex[1..3], u8::from(span.italic));
            }
        }
        out.push('\n');
    }
    Ok(out)
}
