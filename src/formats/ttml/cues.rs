//! Turns TTML content into cues: one for each state that a paragraph goes through in a region. Paragraphs that show
//! together stay separate cues, so that `check` can see the overlap.

use std::ops::Range;

use super::content::{Child, Content, NEVER, TtmlDocument};
use super::style::StyleProperties;
use crate::error::{Error, Result};
use crate::formats::CueCollector;
use crate::formats::lines::{LineBuilder, Look};
use crate::timeline::{Cue, Duration, Time};

/// Text with no end time stays on screen this long after the document's last change, as in ttconv.
const LAST_STAY: Duration = Duration::from_millis(10_000);
/// A limit on the work done, since timed spans can make the output grow with the square of the input. Laying out one
/// byte of text is one step.
const MAX_STEPS: usize = 200_000_000;
/// The steps that visiting one element counts for.
const STEPS_AN_ELEMENT: usize = 16;

struct Finder<'a> {
    document: &'a TtmlDocument<'a>,
    found: CueCollector,
    last_change: Time,
    steps: usize,
}

/// The document's cues. `origin` is the start of the programme in the document's times, and is subtracted from them.
pub fn find(document: &TtmlDocument, origin: Duration) -> Result<CueCollector> {
    let mut finder = Finder { document, found: CueCollector::default(), last_change: Time::ZERO, steps: 0 };
    if let Some(body) = &document.body {
        finder.descend(&mut vec![body])?;
    }
    let mut found = finder.found;
    for cue in &mut found.cues {
        cue.end = if cue.end == NEVER { finder.last_change + LAST_STAY } else { cue.end } - origin;
        cue.start = cue.start - origin;
    }
    found.drop_title_card()?;
    Ok(found)
}

impl<'a> Finder<'a> {
    /// `path` runs from the body to the element to look in.
    fn descend(&mut self, path: &mut Vec<&'a Content<'a>>) -> Result<()> {
        let element = path[path.len() - 1];
        if element.name == "p" {
            let mut regions: Vec<usize> = path.iter().find_map(|element| element.region).into_iter().collect();
            if regions.is_empty() {
                visit(element, &mut |element| regions.extend(element.region));
                regions.sort_unstable();
                regions.dedup();
            }
            if regions.is_empty() {
                return self.paragraph(path, None);
            }
            return regions.into_iter().try_for_each(|region| self.paragraph(path, Some(region)));
        }
        for child in &element.children {
            if let Child::Element(child) = child {
                path.push(child);
                self.descend(path)?;
                path.pop();
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, path: &[&Content], region: Option<usize>) -> Result<()> {
        let (&paragraph, parents) = path.split_last().expect("a path ends at its paragraph");
        let frame = region.map(|region| &self.document.regions[region]);
        let around = || frame.into_iter().chain(parents.iter().copied());
        let region_style = frame.map(|frame| frame.style.over(self.document.initial)).unwrap_or_default();
        let own_style = around().chain([paragraph]).fold(self.document.initial, |style, inner| inner.style.over(style));

        let Range { start, end } = paragraph.active;
        let mut times = vec![start, end];
        // A paragraph that ends before it begins is never shown. It is kept as a fault to report.
        if !paragraph.is_reversed {
            let mut note = |element: &Content| {
                let ranges = element.changes.iter().map(|change| &change.0).chain([&element.active]);
                times.extend(ranges.flat_map(|range| [range.start, range.end]));
            };
            around().for_each(&mut note);
            visit(paragraph, &mut note);
            self.spend(times.len() * STEPS_AN_ELEMENT)?;
            times.retain(|time| (start..=end).contains(time));
            times.sort_unstable();
            times.dedup();
        }
        self.last_change = times.iter().copied().filter(|&time| time < NEVER).fold(self.last_change, Time::max);
        let first = self.found.cues.len();
        for &[start, end] in times.array_windows() {
            let mut layout = ParagraphLayout {
                at: Some(start).filter(|_| !paragraph.is_reversed),
                region,
                builder: LineBuilder::default(),
                steps: 0,
            };
            let inherited = around().try_fold(self.document.initial, |style, element| layout.enter(element, style));
            if let Some(inherited) = inherited {
                let is_inside = region.is_none() || parents.iter().any(|parent| parent.region.is_some());
                layout.lay_out(paragraph, inherited, is_inside);
            }
            self.spend(layout.steps)?;
            let lines = layout.builder.finish();
            match self.found.cues[first..].last_mut() {
                Some(last) if last.end == start && last.lines == lines => last.end = end,
                _ => {
                    let mut cue = Cue { start, end, lines, ..Cue::default() };
                    cue.set_place(region_style.place(own_style, &cue));
                    self.found.push(cue)?;
                }
            }
        }
        Ok(())
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS {
            return Err(Error::over_limit("too many timed spans: the cues would pass the limit of 200 MB of text"));
        }
        Ok(())
    }
}

fn visit(element: &Content, action: &mut impl FnMut(&Content)) {
    action(element);
    for child in &element.children {
        if let Child::Element(child) = child {
            visit(child, action);
        }
    }
}

/// A paragraph's text in one region at one time.
struct ParagraphLayout {
    /// The instant to lay out. `None` shows all the text, whatever its times.
    at: Option<Time>,
    region: Option<usize>,
    builder: LineBuilder,
    steps: usize,
}

impl ParagraphLayout {
    /// The style that applies inside an element, or `None` if the element is not shown.
    fn enter(&mut self, element: &Content, inherited: StyleProperties) -> Option<StyleProperties> {
        self.steps += STEPS_AN_ELEMENT * (1 + element.changes.len());
        let is_active = self.at.is_none_or(|at| element.active.contains(&at));
        let changes = element.changes.iter().filter(|change| self.at.is_some_and(|at| change.0.contains(&at)));
        let style = changes.fold(element.style, |style, change| change.1.over(style));
        let is_here = element.region.is_none() || element.region == self.region;
        (is_active && is_here && style.displayed != Some(false)).then(|| style.over(inherited))
    }

    /// Adds an element's text. `is_inside` says that an ancestor names the region: without one, the text is not shown.
    fn lay_out(&mut self, element: &Content, inherited: StyleProperties, is_inside: bool) {
        let Some(style) = self.enter(element, inherited) else { return };
        let is_inside = is_inside || element.region.is_some();
        let look = Look { colour: style.colour.unwrap_or_default(), italic: style.italic.unwrap_or_default() };
        for child in &element.children {
            self.steps += STEPS_AN_ELEMENT;
            match child {
                Child::Element(child) => self.lay_out(child, style, is_inside),
                Child::Text(text) if is_inside => {
                    self.steps += text.len();
                    self.builder.push(if style.visible == Some(false) { " " } else { text }, look);
                }
                Child::Break if is_inside => self.builder.new_line(),
                _ => {}
            }
        }
    }
}
