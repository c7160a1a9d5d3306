//! Writes Advanced SubStation Alpha (ASS), the format from which ffmpeg burns subtitles into the picture of a viewing
//! copy (a small MP4 of the programme).

use std::fmt::Write;

use super::{colour, lines};
use crate::error::Result;
use crate::timeline::{Align, Colour, Position, Subtitles, Time};

/// The script's header. Its one style is centred text on a translucent black band, inside the picture's safe area, as
/// the subtitling charter of the CSA (the French broadcasting regulator) asks.
const HEAD: &str = "[Script Info]
ScriptType: v4.00+
PlayResX: 640
PlayResY: 360

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, BorderStyle, Outline, Shadow, Alignment, MarginL, MarginR
Style: Default,sans-serif,22,&H00FFFFFF,&H3D000000,3,2,0,2,64,64

[Events]
Format: Start, End, Style, MarginV, Text
";

/// The script's `PlayResY`.
const HEIGHT: f32 = 360.0;

/// The number in an `\an` code: that of the key which stands in the same place on a numeric keypad.
pub fn keypad_number(position: Position, align: Align) -> u8 {
    align as u8 + if position == Position::Top { 7 } else { 1 }
}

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
        let (margin, key) = ((cue.place().gap() * HEIGHT).round(), keypad_number(cue.position, cue.align));
        let _ = write!(out, r"Dialogue: {},{},Default,{margin},{{\an{key}}}", clock(cue.start), clock(cue.end));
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
