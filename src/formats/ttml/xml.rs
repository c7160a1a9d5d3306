//! Parses XML into a tree that keeps only the elements and attributes that bear on subtitles.

use std::borrow::Cow;

use encoding_rs::{Encoding, WINDOWS_1252};
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{NamespaceResolver, ResolveResult};
use quick_xml::{NsReader, XmlVersion};

use crate::error::{Error, Result};
use crate::formats::lines::one_line;
use crate::text::encoding;

const MAX_DEPTH: usize = 100;
const MAX_ELEMENTS: usize = 2_000_000;
const MAX_ATTRIBUTES: usize = 200;

/// TTML's namespaces, those of its drafts (DFXP), and XML's own.
const NAMESPACES: [&str; 3] = ["http://www.w3.org/ns/ttml", "http://www.w3.org/2006/", "http://www.w3.org/XML/1998/"];
const ELEMENTS: [&str; 14] = [
    "p", "span", "br", "div", "set", "body", "tt", "head", "styling", "style", "initial", "layout", "region",
    "metadata",
];
#[rustfmt::skip]
const ATTRIBUTES: [&str; 27] = [
    "begin", "end", "style", "region", "id", "color", "fontStyle", "dur", "timeContainer", "space", "lang",
    "display", "visibility", "origin", "extent", "position", "displayAlign", "textAlign",
    "frameRate", "frameRateMultiplier", "subFrameRate", "tickRate", "timeBase", "dropMode", "cellResolution",
    "ruby", "backgroundImage",
];
/// EBU-TT's timecode of the first picture.
pub const START_OF_PROGRAMME: &str = "documentStartOfProgramme";
/// The metadata whose text is kept: TTML's title, and EBU-TT's start, titles and publisher.
const METADATA: [&str; 5] = [START_OF_PROGRAMME, TITLES[0], TITLES[1], EPISODE, PUBLISHER];
pub const TITLES: [&str; 2] = ["documentOriginalProgrammeTitle", "title"];
pub const EPISODE: &str = "documentOriginalEpisodeTitle";
pub const PUBLISHER: &str = "documentPublisher";

#[derive(Default)]
pub struct Element<'a> {
    /// `metadata` for any element of another namespace, and empty for an unknown one in TTML's.
    pub name: &'static str,
    offset: usize,
    attributes: Vec<(&'static str, String)>,
    pub children: Vec<Node<'a>>,
}

pub enum Node<'a> {
    Element(Element<'a>),
    Text(Cow<'a, str>),
}

impl<'a> Element<'a> {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.0 == name).map(|attribute| attribute.1.trim())
    }

    pub fn elements(&self) -> impl Iterator<Item = &Element<'a>> {
        self.children.iter().filter_map(|child| if let Node::Element(element) = child { Some(element) } else { None })
    }

    pub fn named(&self, name: &'static str) -> impl Iterator<Item = &Element<'a>> {
        self.elements().filter(move |element| element.name == name)
    }

    /// The first element, this or below, that passes `test`.
    pub fn find(&self, test: &impl Fn(&Self) -> bool) -> Option<&Self> {
        if test(self) { Some(self) } else { self.elements().find_map(|element| element.find(test)) }
    }

    /// The text of the first element of that name in the document's head.
    pub fn metadata(&self, name: &str) -> Option<String> {
        let element = self.named("head").find_map(|head| head.find(&|element| element.name == name))?;
        let texts =
            element.children.iter().filter_map(|child| if let Node::Text(text) = child { Some(&**text) } else { None });
        one_line(&texts.collect::<String>())
    }

    /// Adds this element's line in `source` to an error.
    pub fn locate(&self, error: Error, source: &str) -> Error {
        at(self.offset, source, error)
    }
}

fn at(offset: usize, source: &str, error: Error) -> Error {
    Error::new(error.kind(), format_args!("line {}: {error}", encoding::line_at(source, offset)))
}

/// Decodes the file's bytes to text. A file that is not Unicode is read in the encoding that its XML declaration names,
/// or else as Windows-1252.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let declared = match quick_xml::Reader::from_reader(bytes).read_event() {
        Ok(Event::Decl(declaration)) => {
            declaration.encoding().and_then(|label| Encoding::for_label(label.ok()?.as_bytes()))
        }
        _ => None,
    };
    encoding::decode_with(
        bytes,
        declared.filter(|declared| declared.output_encoding() != encoding_rs::UTF_8).unwrap_or(WINDOWS_1252),
    )
}

/// Parses a document, and returns its root `tt` element.
pub fn parse(source: &str) -> Result<Element<'_>> {
    let mut reader = NsReader::from_str(source);
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut elements) = (vec![Element::default()], 0);
    loop {
        let offset = reader.buffer_position() as usize;
        let here = |error| at(offset, source, error);
        let node = match reader.read_event().map_err(|error| here(malformed(error)))? {
            Event::Start(start) => {
                elements += 1;
                if open.len() > MAX_DEPTH || elements > MAX_ELEMENTS {
                    let limit = format_args!("over the limit of {MAX_ELEMENTS} elements, nested {MAX_DEPTH} deep");
                    return Err(here(Error::over_limit(limit)));
                }
                open.push(element(&start, reader.resolver(), offset).map_err(here)?);
                continue;
            }
            Event::End(_) => Node::Element(open.pop().expect("the reader matches each end with a start")),
            Event::Text(text) => Node::Text(text.into_inner()),
            Event::CData(text) => Node::Text(text.into_inner()),
            Event::GeneralRef(name) => {
                let reference = &source[offset..reader.buffer_position() as usize];
                let unknown = |_| here(malformed(format_args!("unknown entity &{};", &*name)));
                Node::Text(quick_xml::escape::unescape(reference).map_err(unknown)?)
            }
            Event::DocType(declarations) if declarations.contains("<!ENTITY") => {
                return Err(here(Error::unsupported(
                    "entity declarations are not supported: write their text in place",
                )));
            }
            Event::Eof if open.len() > 1 => return Err(here(malformed("the file ends before its elements do"))),
            Event::Eof => break,
            _ => continue,
        };
        let is_in = |name| open.iter().any(|element| element.name == name);
        match (&node, open[open.len() - 1].name) {
            (Node::Element(_), _) | (_, "p" | "span") => {
                open.last_mut().expect("the document stays open").children.push(node)
            }
            (_, name) if METADATA.contains(&name) => open.last_mut().expect("it is open").children.push(node),
            (Node::Text(text), _) if !text.trim().is_empty() && is_in("body") && !is_in("metadata") => {
                return Err(here(Error::invalid("text must stand in a `p` or a `span`")));
            }
            _ => {}
        }
    }
    let mut roots = open.remove(0).children.into_iter();
    match (roots.next(), roots.next()) {
        (Some(Node::Element(root)), None) if root.name == "tt" => Ok(root),
        (_, Some(Node::Element(second))) => Err(second.locate(malformed("a second root element"), source)),
        _ => Err(Error::invalid("line 1: this is not TTML, whose root element is `tt`")),
    }
}

fn malformed(error: impl std::fmt::Display) -> Error {
    Error::invalid(format_args!("malformed XML: {error}"))
}

fn element<'a>(start: &BytesStart, resolver: &NamespaceResolver, offset: usize) -> Result<Element<'a>> {
    let is_ttml = |namespace: ResolveResult| match namespace {
        ResolveResult::Bound(namespace) => NAMESPACES.iter().any(|known| namespace.0.starts_with(known)),
        _ => true,
    };
    let images = || Error::unsupported("images are not supported: only subtitles that are text");
    let (namespace, name) = resolver.resolve_element(start.name());
    let is_aside =
        matches!(namespace, ResolveResult::Bound(namespace) if namespace.0.contains('#')) || !is_ttml(namespace);
    let name = match name.into_inner() {
        name if METADATA.contains(&name) => METADATA.into_iter().find(|&known| known == name).unwrap_or_default(),
        _ if is_aside => "metadata",
        "image" => return Err(images()),
        name => ELEMENTS.into_iter().find(|&known| known == name).unwrap_or_default(),
    };
    let mut attributes = Vec::new();
    for (attribute, count) in start.attributes().zip(1..) {
        if count > MAX_ATTRIBUTES {
            return Err(Error::over_limit(format_args!("over the limit of {MAX_ATTRIBUTES} attributes on an element")));
        }
        let attribute = attribute.map_err(malformed)?;
        let Some(known) = ATTRIBUTES.into_iter().find(|&known| known == attribute.key.local_name().into_inner()) else {
            continue;
        };
        let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(malformed)?;
        match known {
            "backgroundImage" if value != "none" => return Err(images()),
            "ruby" if value != "none" => return Err(Error::unsupported("ruby annotations are not supported")),
            _ if is_ttml(resolver.resolve_attribute(attribute.key).0) => attributes.push((known, value.into_owned())),
            _ => {}
        }
    }
    Ok(Element { name, offset, attributes, children: Vec::new() })
}
