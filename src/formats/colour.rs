//! Maps the colours that subtitle files name to and from the eight colours of teletext.

use crate::timeline::Colour::{self, *};

/// The eight colours in the order of their teletext codes, whose three bits are red, green and blue.
pub const ALL: [Colour; 8] = [Black, Red, Green, Yellow, Blue, Magenta, Cyan, White];

/// The colour's name in CSS and TTML. Teletext's green is `lime` there, since `green` is a darker colour.
pub fn name(colour: Colour) -> &'static str {
    ["black", "red", "lime", "yellow", "blue", "magenta", "cyan", "white"][colour as usize]
}

pub fn hex(colour: Colour) -> &'static str {
    ["#000000", "#FF0000", "#00FF00", "#FFFF00", "#0000FF", "#FF00FF", "#00FFFF", "#FFFFFF"][colour as usize]
}

/// The teletext colour nearest to a name in lower case.
pub fn named(text: &str) -> Option<Colour> {
    match text {
        "maroon" => Some(Red),
        "green" => Some(Green),
        "olive" | "orange" | "gold" => Some(Yellow),
        "navy" => Some(Blue),
        "fuchsia" | "purple" => Some(Magenta),
        "aqua" | "teal" => Some(Cyan),
        "silver" | "gray" | "grey" => Some(White),
        _ => ALL.into_iter().find(|&colour| name(colour) == text),
    }
}

/// The teletext colour nearest to a name, `#rgb`, `#rrggbb`, `#rrggbbaa`, `rgb(…)` or `rgba(…)`.
pub fn parse(text: &str) -> Option<Colour> {
    let text = text.trim().to_ascii_lowercase();
    named(&text).or_else(|| {
        let [red, green, blue] = channels(&text)?;
        let brightest = red.max(green).max(blue);
        // A channel counts as on if it has at least 5/8 of the brightest one's value. Very dark colours are black.
        let lit = |channel: u8| usize::from(brightest >= 64 && u32::from(channel) * 8 >= u32::from(brightest) * 5);
        Some(ALL[lit(red) | lit(green) << 1 | lit(blue) << 2])
    })
}

fn channels(text: &str) -> Option<[u8; 3]> {
    if let Some((_, list)) = text.strip_suffix(')').and_then(|text| text.split_once('(')) {
        let mut channels = list.split(',').map(|channel| channel.trim().parse().ok());
        return Some([channels.next()??, channels.next()??, channels.next()??]);
    }
    let digits = text.trim_start_matches('#');
    let (size, scale) = if digits.len() < 6 { (1, 17) } else { (2, 1) };
    let channel = |at: usize| Some(u8::from_str_radix(digits.get(at * size..(at + 1) * size)?, 16).ok()? * scale);
    Some([channel(0)?, channel(1)?, channel(2)?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_spelling_gives_the_nearest_teletext_colour() {
        for (text, colour) in [
            ("Cyan", Cyan),
            ("green", Green),
            ("#008000", Green),
            ("#f0f", Magenta),
            ("#FFFF00c0", Yellow),
            ("rgba(255, 20, 20, 255)", Red),
            ("#e5e5e5", White),
            ("#101010", Black),
        ] {
            assert_eq!(parse(text), Some(colour), "{text}");
        }
        assert_eq!([parse("é"), parse("loud")], [None; 2]);
    }
}
