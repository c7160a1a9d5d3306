//! Builds a TTML document's body and regions, with each element's styles resolved and its times made absolute (TTML1,
//! 10.4).

use std::collections::HashMap;
use std::ops::Range;

use super::style::{StyleProperties, Styles};
use super::time::TimeBase;
use super::xml::{Element, Node};
use crate::error::Result;
use crate::timeline::Time;

/// The end time of an element that never ends.
pub const NEVER: Time = Time::from_micros(i64::MAX / 2);

pub struct TtmlDocument<'a> {
    pub initial: StyleProperties,
    pub regions: Vec<Content<'a>>,
    pub body: Option<Content<'a>>,
}

/// An element, such as a `region`, `div`, `p` or `span`, with its times and style resolved.
pub struct Content<'a> {
    pub name: &'static str,
    /// When the element is active, not yet clipped to when its parent is.
    pub active: Range<Time>,
    /// The element states a begin, and an end that is no later.
    pub is_reversed: bool,
    pub style: StyleProperties,
    /// The style changes made by the element's `set` children, and when each applies.
    pub changes: Vec<(Range<Time>, StyleProperties)>,
    /// An index in the document's regions.
    pub region: Option<usize>,
    pub children: Vec<Child<'a>>,
}

pub enum Child<'a> {
    Element(Content<'a>),
    Text(&'a str),
    Break,
}

struct Builder<'a> {
    clock: &'a TimeBase,
    styles: Styles<'a>,
    regions: HashMap<&'a str, usize>,
    source: &'a str,
    /// Whether a cue so far has started at or after the start of the programme.
    has_begun: bool,
}

impl<'a> TtmlDocument<'a> {
    pub fn new(root: &'a Element<'a>, clock: &'a TimeBase, source: &'a str) -> Result<Self> {
        let in_head = |section, name| {
            root.named("head").flat_map(move |head| head.named(section)).flat_map(move |section| section.named(name))
        };
        let ids = in_head("layout", "region").zip(0..).filter_map(|(region, at)| Some((region.attribute("id")?, at)));
        let mut builder =
            Builder { clock, styles: Styles::new(root), regions: ids.collect(), source, has_begun: false };
        let keeps_lines = root.attribute("space") == Some("preserve");
        let mut build = |element| builder.build(element, Time::ZERO, false, keeps_lines);
        Ok(Self {
            initial: in_head("styling", "initial")
                .try_fold(StyleProperties::default(), |all, one| build(one).map(|one| one.style.over(all)))?,
            regions: in_head("layout", "region").map(&mut build).collect::<Result<_>>()?,
            body: root.named("body").next().map(build).transpose()?,
        })
    }
}

impl<'a> Builder<'a> {
    /// `from` is what the element's times count from: its parent's begin or, in a sequence, its previous sibling's end.
    fn build(
        &mut self,
        element: &'a Element<'a>,
        from: Time,
        in_sequence: bool,
        keeps_lines: bool,
    ) -> Result<Content<'a>> {
        let (clock, source) = (self.clock, self.source);
        let here = |error| element.locate(error, source);
        let length = |name| element.attribute(name).map(|text| clock.parse(text)).transpose().map_err(here);
        let (mut offset, mut end, duration) = (length("begin")?, length("end")?, length("dur")?);
        if from == Time::ZERO && (matches!(element.name, "p" | "span") || end.is_some()) {
            offset = offset.map(|offset| clock.past_midnight(offset, self.has_begun));
            self.has_begun |= offset.is_some_and(|offset| offset >= clock.origin());
            end = end.map(|end| clock.past_midnight(end, self.has_begun));
        }
        let begin = NEVER.min(from + offset.unwrap_or_default());
        let is_sequence = element.attribute("timeContainer") == Some("seq");
        let keeps_lines = element.attribute("space").map_or(keeps_lines, |space| space == "preserve");

        let (mut children, mut changes) = (Vec::with_capacity(element.children.len()), Vec::new());
        let mut implied_end = if matches!(element.name, "region" | "set") && !in_sequence { NEVER } else { begin };
        for node in &element.children {
            match node {
                // In a sequence, bare text lasts no time.
                Node::Text(_) if is_sequence => {}
                Node::Text(text) => {
                    for (index, line) in text.split(|c| keeps_lines && c == '\n').enumerate() {
                        children.extend((index > 0).then_some(Child::Break).into_iter().chain([Child::Text(line)]));
                    }
                    implied_end = NEVER;
                }
                Node::Element(child) if child.name == "br" => {
                    children.push(Child::Break);
                    implied_end = if is_sequence { implied_end } else { NEVER };
                }
                Node::Element(child) if matches!(child.name, "div" | "p" | "span" | "set") => {
                    let child =
                        self.build(child, if is_sequence { implied_end } else { begin }, is_sequence, keeps_lines)?;
                    implied_end = implied_end.max(child.active.end);
                    match child.name {
                        "set" => changes.push((child.active, child.style)),
                        _ => children.push(Child::Element(child)),
                    }
                }
                Node::Element(_) => {}
            }
        }
        let stated_end = end.map(|end| from + end).into_iter().chain(duration.map(|duration| begin + duration)).min();
        Ok(Content {
            name: element.name,
            active: begin..NEVER.min(stated_end.unwrap_or(implied_end)),
            is_reversed: offset.is_some() && end.is_some() && end <= offset,
            style: self.styles.specified(element).map_err(here)?,
            changes,
            region: element.attribute("region").and_then(|id| self.regions.get(id).copied()),
            children,
        })
    }
}
