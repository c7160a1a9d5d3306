//! Writes EBU-TT-D (Tech 3380), IMSC 1.1 text, and the dialect that France TV publishes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use quick_xml::escape::partial_escape;

use super::xml::{EPISODE, PUBLISHER, TITLES};
use crate::formats::colour;
use crate::formats::lines::one_line;
use crate::settings::TtmlDialect;
use crate::timeline::{Align, Colour, Cue, FrameRate, Metadata, Place, Position, Span, Subtitles, Time};

const NAMESPACES: &str = r#"xmlns="http://www.w3.org/ns/ttml" xmlns:ttp="http://www.w3.org/ns/ttml#parameter" xmlns:tts="http://www.w3.org/ns/ttml#styling" xmlns:ttm="http://www.w3.org/ns/ttml#metadata""#;

/// The colour of the translucent black band behind the text, which the subtitling charter of the CSA (the French
/// broadcasting regulator) asks for.
const BAND: &str = "#000000C2";

const EBU_TT_D: [&str; 2] = ["urn:ebu:tt:distribution:2018-04", "http://www.w3.org/ns/ttml/profile/imsc1/text"];
const IMSC: &str = "http://www.w3.org/ns/ttml/profile/imsc1.1/text";

pub fn write(cues: &[Cue], subtitles: &Subtitles, dialect: TtmlDialect) -> String {
    let mut out = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let language = language_tag(&subtitles.language);
    let metadata = |standards| metadata(&subtitles.metadata, standards);
    match dialect {
        TtmlDialect::EbuTtD => media_timed(&mut out, cues, &language, "", &metadata(&EBU_TT_D)),
        TtmlDialect::Imsc => {
            let parameters = imsc_parameters(subtitles.frame_rate.unwrap_or_default());
            media_timed(&mut out, cues, &language, &parameters, &metadata(&[]))
        }
        TtmlDialect::Francetv => france_tv(&mut out, cues, &language, &metadata(&[])),
    }
    .expect("a String takes any text");
    out + "</tt>\n"
}

fn imsc_parameters(rate: FrameRate) -> String {
    let ((numerator, denominator), whole) = (rate.fraction(), rate.nominal());
    // The true rate is the whole one times this fraction (TTML2, 7.2.6).
    let (above, below) =
        if numerator % whole == 0 { (numerator / whole, denominator) } else { (numerator, denominator * whole) };
    format!(r#" ttp:contentProfiles="{IMSC}" ttp:frameRate="{whole}" ttp:frameRateMultiplier="{above} {below}""#)
}

/// The `metadata` element, in the order that EBU-TT's schema requires (Tech 3390). Empty if there is nothing to say.
fn metadata(Metadata { title, episode, publisher }: &Metadata, standards: &[&str]) -> String {
    let element = |indent: usize, name: &str, text: Option<&str>| {
        let text = text.and_then(one_line)?;
        Some(format!("{:indent$}<{name}>{}</{name}>\n", "", partial_escape(&text)))
    };
    let standards = standards.iter().map(|&standard| ("conformsToStandard", Some(standard)));
    let about =
        [(TITLES[0], title), (EPISODE, episode), (PUBLISHER, publisher)].map(|(name, text)| (name, text.as_deref()));
    let fields: String =
        standards.chain(about).filter_map(|(name, text)| element(8, &format!("ebuttm:{name}"), text)).collect();
    if fields.is_empty() {
        return fields;
    }
    let title = element(6, "ttm:title", title.as_deref()).unwrap_or_default();
    format!(
        "    <metadata>\n{title}      <ebuttm:documentMetadata xmlns:ebuttm=\"urn:ebu:tt:metadata\">\n{fields}      </ebuttm:documentMetadata>\n    </metadata>\n"
    )
}

/// Writes EBU-TT-D or IMSC, which differ only in the root's `parameters` and in their `metadata`.
fn media_timed(out: &mut String, cues: &[Cue], language: &str, parameters: &str, metadata: &str) -> std::fmt::Result {
    writeln!(
        out,
        r#"<tt {NAMESPACES} xmlns:ebutts="urn:ebu:tt:style" ttp:timeBase="media"{parameters} ttp:cellResolution="50 30" xml:lang="{language}">
  <head>
{metadata}    <styling>
      <style xml:id="cue" tts:fontFamily="proportionalSansSerif" tts:fontSize="160%" tts:lineHeight="125%" tts:textAlign="center" ebutts:linePadding="0.5c"/>
      <style xml:id="italic" tts:fontStyle="italic"/>"#
    )?;
    let spans = cues.iter().flat_map(|cue| &cue.lines).flat_map(|line| &line.spans);
    for colour in spans.map(|span| span.colour as usize).collect::<BTreeSet<_>>().into_iter().map(|at| colour::ALL[at])
    {
        let (name, hex) = (colour::name(colour), colour::hex(colour));
        let band = if colour == Colour::Black { colour::hex(Colour::White) } else { BAND };
        writeln!(out, r#"      <style xml:id="{name}" tts:color="{hex}" tts:backgroundColor="{band}"/>"#)?;
    }
    for align in cues.iter().map(|cue| cue.align).filter(|&align| align != Align::Centre).collect::<BTreeSet<_>>() {
        writeln!(out, r#"      <style xml:id="{0}" tts:textAlign="{0}"/>"#, text_align(align))?;
    }
    out.push_str(
        r#"    </styling>
    <layout>
      <region xml:id="top" tts:origin="10% 10%" tts:extent="80% 40%" tts:displayAlign="before" tts:overflow="visible"/>
      <region xml:id="bottom" tts:origin="10% 50%" tts:extent="80% 40%" tts:displayAlign="after" tts:overflow="visible"/>
"#,
    );
    write_moved_regions(out, cues, r#"tts:overflow="visible""#, |place| place.row > 0)?;
    out.push_str("    </layout>\n  </head>\n");
    // The schema allows a document without a body, but not one with an empty body.
    if cues.is_empty() {
        return Ok(());
    }
    out.push_str("  <body>\n    <div style=\"cue\">\n");
    for (cue, number) in cues.iter().zip(1..) {
        let region = region_name(cue.place());
        write!(out, r#"      <p xml:id="c{number}" begin="{}" end="{}" region="{region}""#, cue.start, cue.end)?;
        if cue.align != Align::Centre {
            write!(out, r#" style="{}""#, text_align(cue.align))?;
        }
        out.push('>');
        write_lines(out, cue, "<br/>", |span| {
            ["style=\"", colour::name(span.colour), if span.italic { " italic\"" } else { "\"" }]
        });
        out.push_str("</p>\n");
    }
    out.write_str("    </div>\n  </body>\n")
}

/// Writes France TV's dialect. Its own files leave the frame rate out, and other readers then assume 30, so this states
/// it.
fn france_tv(out: &mut String, cues: &[Cue], language: &str, metadata: &str) -> std::fmt::Result {
    writeln!(
        out,
        r#"<tt {NAMESPACES} ttp:frameRate="25" tts:extent="1024px 576px" xml:lang="{language}">
  <head>
{metadata}    <styling>
      <style xml:id="captionStyle" tts:fontFamily="proportionalSansSerif" tts:fontSize="30px" tts:backgroundColor="transparent" tts:textAlign="center" tts:displayAlign="center" tts:extent="100% 20%" tts:origin="0% 75%" tts:textOutline="black 1px 0px"/>
    </styling>
    <layout>
      <region style="captionStyle" xml:id="region1" tts:origin="0% 5%"/>
      <region style="captionStyle" xml:id="region2"/>"#
    )?;
    // France TV's two regions have neither rows nor side margins.
    let is_moved = |place: Place| place.row > 0 || place.align != Align::Centre;
    write_moved_regions(out, cues, r#"style="captionStyle""#, is_moved)?;
    out.push_str("    </layout>\n  </head>\n  <body>\n");
    let frames = |time: Time| {
        let frame = FrameRate::default().nearest_frame(time);
        format!("{:02}:{:02}:{:02}:{:02}", frame / 90_000, frame / 1500 % 60, frame / 25 % 60, frame % 25)
    };
    let mut numbers = 1..;
    for run in cues.chunk_by(|a, b| a.place() == b.place()) {
        let place = run[0].place();
        if is_moved(place) {
            writeln!(out, r#"    <div region="{}" tts:textAlign="{}">"#, region_name(place), text_align(place.align))?;
        } else {
            writeln!(out, r#"    <div region="region{}">"#, if place.position == Position::Top { 1 } else { 2 })?;
        }
        for (cue, number) in run.iter().zip(&mut numbers) {
            let (begin, end) = (frames(cue.start), frames(cue.end));
            write!(
                out,
                "      <p xml:id=\"caption{number}\" ttm:role=\"caption\" begin=\"{begin}\" end=\"{end}\">\n        "
            )?;
            write_lines(out, cue, "\n        <br/>\n        ", |span| {
                let rest = if span.italic { r#"" tts:fontStyle="italic""# } else { "\"" };
                [r#"tts:textAlign="center" tts:color=""#, colour::name(span.colour), rest]
            });
            out.push_str("\n      </p>\n");
        }
        out.push_str("    </div>\n");
    }
    out.write_str("  </body>\n")
}

fn region_name(place: Place) -> String {
    let edge = if place.position == Position::Top { "top" } else { "bottom" };
    if place.row == 0 { edge.into() } else { format!("{edge}{}", place.row) }
}

fn text_align(align: Align) -> &'static str {
    match align {
        Align::Left => "left",
        Align::Centre => "center",
        Align::Right => "right",
    }
}

/// Writes a region for each row that is used by a cue whose place passes `is_moved`. Regions that show together must
/// not overlap (Tech 3380), so each stops at the middle of the picture, unless that would leave room for under three
/// lines.
fn write_moved_regions(
    out: &mut String,
    cues: &[Cue],
    attributes: &str,
    is_moved: fn(Place) -> bool,
) -> std::fmt::Result {
    let places = cues.iter().map(Cue::place).filter(|&place| is_moved(place));
    for (name, place) in places.map(|place| (region_name(place), place)).collect::<BTreeMap<_, _>>() {
        let gap = (1000.0 * place.gap()).round() / 10.0;
        let height = (50.0 - gap).max(20.0).min(100.0 - gap);
        let (top, align) =
            if place.position == Position::Top { (gap, "before") } else { ((100.0 - gap - height).abs(), "after") };
        writeln!(
            out,
            r#"      <region xml:id="{name}" tts:origin="10% {top:.1}%" tts:extent="80% {height:.1}%" tts:displayAlign="{align}" {attributes}/>"#
        )?;
    }
    Ok(())
}

fn write_lines(out: &mut String, cue: &Cue, line_break: &str, attributes: impl Fn(&Span) -> [&'static str; 3]) {
    for (index, line) in cue.lines.iter().enumerate() {
        out.push_str(if index > 0 { line_break } else { "" });
        for span in &line.spans {
            out.push_str("<span ");
            out.extend(attributes(span));
            out.extend([">", &partial_escape(&span.text), "</span>"]);
        }
    }
}

/// The language as `xml:lang` must spell it, or an empty string if it is not a valid tag.
fn language_tag(language: &str) -> String {
    let tag = language.replace('_', "-");
    let is_part = |(index, part): (usize, &str)| {
        (1..=8).contains(&part.len())
            && part.chars().all(|c| c.is_ascii_alphabetic() || (index > 0 && c.is_ascii_digit()))
    };
    if tag.split('-').enumerate().all(is_part) { tag } else { String::new() }
}
