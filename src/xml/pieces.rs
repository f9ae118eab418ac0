//! The parallel stage: checking a chunk and turning it into pieces.

use std::mem;
use std::sync::Arc;

use super::chunk::Stretch;
use super::cursor::Extent;
use super::dtd::Dtd;
use super::expand::{Expander, too_much_expansion};
use super::markup::{Context, Kind, Tag};
use super::rewrite::{Rewrite, Site, Sites};
use super::survey::{Survey, Traits};
use super::{Fault, InputStart, Mark, Note, Notes, Piece, cut, recover};
use crate::format::escape::{CDATA_CLOSE, CDATA_OPEN};
use crate::format::origin::Origin;
use crate::format::utf8::into_string;
use crate::limits::{ENTITY_BYTES, EXPANSION_RATIO};

/// More than an excerpt shows after a fault.
const FOLLOWING_BYTES: usize = 256;

pub(super) struct Pieces {
    /// The chunk's text, made valid UTF-8 from its fault on.
    source: String,
    walk: Walk,
    is_done: bool,
}

/// The progress through one chunk.
struct Walk {
    stretch: Stretch,
    survey: Survey,
    sites: Sites,
    /// Where the next piece starts, and where the last one's text ends.
    start: usize,
    end: usize,
    /// The sections of a prolog passed.
    prologs: usize,
    /// The bytes that the chunk may still expand to.
    allowance: usize,
}

/// What a piece turns out to hold.
#[derive(Default)]
struct Findings {
    marks: Vec<(u32, Mark)>,
    id_attributes: Vec<(String, String)>,
    /// The DTD whose IDs were listed last.
    listed: Option<Arc<Dtd>>,
    traits: Traits,
    notes: Notes,
}

impl Findings {
    fn list_ids(&mut self, dtd: &Arc<Dtd>) {
        if !self.listed.as_ref().is_some_and(|listed| Arc::ptr_eq(listed, dtd)) {
            self.id_attributes.extend_from_slice(&dtd.ids);
            self.listed = Some(dtd.clone());
        }
    }
}

impl Pieces {
    pub(super) fn new(mut stretch: Stretch) -> Self {
        if stretch.options.recover {
            recover::repair(&mut stretch);
        }
        let source = into_string(mem::take(&mut stretch.text)).unwrap_or_else(|bytes| {
            stretch.fault = Some(invalid_bytes(&bytes, &stretch));
            String::from_utf8_lossy(&bytes).into_owned()
        });
        let mut sound = source.len();
        if let Some(fault) = &mut stretch.fault {
            fault.offset = source.floor_char_boundary(fault.offset);
            sound = fault.offset;
        }
        let mut survey = Survey::default();
        if let Err(fault) = survey.run(&source[..sound], &stretch.sections, stretch.options.strict)
        {
            // A reference that the known fault cuts short is not to blame.
            let is_cut_short = source[fault.offset..sound].starts_with('&')
                && !source[fault.offset..sound].contains([' ', '\n', '<', ';']);
            stretch.fault = stretch.fault.filter(|_| is_cut_short).or(Some(fault.clone()));
            sound = fault.offset;
        }
        stretch.notes.add(Note::ControlCharacter, survey.traits.controls);
        let end = match stretch.fault {
            Some(_) => before_markup_at(sound, source.as_bytes(), &stretch),
            None => sound,
        };
        let allowance = EXPANSION_RATIO * source.len() + ENTITY_BYTES;
        let sites = Sites::default();
        let walk = Walk { stretch, survey, sites, start: 0, end, prologs: 0, allowance };
        Self { source, walk, is_done: false }
    }
}

/// The first fault of a chunk that is not UTF-8.
fn invalid_bytes(bytes: &[u8], stretch: &Stretch) -> Fault {
    let at = bytes.utf8_chunks().next().map_or(0, |first| first.valid().len());
    let is_cut =
        stretch.ends_input && str::from_utf8(&bytes[at..]).is_err_and(|e| e.error_len().is_none());
    match stretch.fault.clone() {
        Some(fault) if fault.offset < at => fault,
        Some(fault) if is_cut => fault.moved_to(at),
        None if is_cut => Fault::truncated(at, "the input ends inside a character"),
        _ => {
            let encoding = stretch.coding.encoding.name();
            Fault::new(at, format_args!("the bytes here are not valid {encoding}")).remedy(
                "name the real encoding, as in --encoding windows-1252, \
                 or replace invalid bytes with --recover",
            )
        }
    }
}

/// The start of the markup that holds the offset `at`, or else `at`.
fn before_markup_at(at: usize, source: &[u8], stretch: &Stretch) -> usize {
    let last = stretch.sections.iter().rfind(|section| section.start <= at);
    match last {
        Some(section) if at < section.end || !section.closed => section.start,
        _ => {
            let gap = last.map_or(0, |section| section.end)..at;
            Tag::around_end(&source[..at], gap).map_or(at, |tag| tag.start)
        }
    }
}

impl Walk {
    /// Rewrites sites until the piece is large enough, and returns where to cut it; or else
    /// until the end or a fault.
    fn fill(&mut self, out: &mut Rewrite, found: &mut Findings) -> Option<usize> {
        loop {
            let dtd = self.stretch.dtd(self.prologs).clone();
            let mut expander = Expander::new(&dtd, self.stretch.options.strict, self.allowance);
            let (prologs, cut) = (self.prologs, self.fill_document(&mut expander, out, found));
            self.allowance = self.allowance.saturating_sub(expander.effort());
            found.traits.include(expander.traits);
            found.traits.include(dtd.traits);
            found.notes.merge(&expander.notes);
            if self.prologs == prologs {
                return cut;
            }
        }
    }

    /// Like [`fill`](Self::fill), but also stops after a section of a prolog.
    fn fill_document(
        &mut self,
        expander: &mut Expander,
        out: &mut Rewrite,
        found: &mut Findings,
    ) -> Option<usize> {
        let (text, page) = (&out.source.as_bytes()[..self.end], self.stretch.options.page_bytes);
        loop {
            let sections = &self.stretch.sections;
            let site = self.sites.find(text, sections, &self.survey.suspects, expander.dtd)?;
            if out.text.len() >= 2 * page {
                let cut = cut::before_last_start_tag(text, self.sites.at..site.start() + 1);
                let cut = cut.or((out.text.len() >= 3 * page).then_some(self.sites.at));
                if cut.is_some() {
                    return cut;
                }
            }
            let rewritten = match out.text.len() + expander.effort() > self.allowance {
                true => Err(too_much_expansion(site.start())),
                false => expander.rewrite(site, out),
            };
            match rewritten {
                Ok(end) => self.sites.at = end,
                Err(fault) => {
                    (self.end, self.stretch.fault) = (site.start(), Some(fault));
                    return None;
                }
            }
            match (site, expander.mark.take()) {
                (Site::Suspect(_), Some(at)) => found.marks.push((at as u32, Mark::Reference)),
                (Site::Prolog(section), _) => {
                    self.prologs += 1;
                    let at = out.text.len() as u32;
                    if section.kind == Kind::Declaration {
                        found.marks.push((at, Mark::Declaration));
                    } else if section.kind == Kind::Doctype {
                        found.marks.push((at, Mark::Doctype));
                        found.list_ids(self.stretch.dtd(self.prologs));
                    }
                    return None;
                }
                _ => {}
            }
        }
    }
}

impl Iterator for Pieces {
    type Item = Piece;

    fn next(&mut self) -> Option<Piece> {
        if self.is_done {
            return None;
        }
        let (start, walk) = (self.walk.start, &mut self.walk);
        let starts_input = start == 0 && walk.stretch.context == Context::Input;
        let mut out = Rewrite::new(&self.source, start);
        let notes = mem::take(&mut walk.stretch.notes);
        let mut found = Findings { traits: walk.survey.traits, notes, ..Findings::default() };
        if starts_input {
            found.list_ids(walk.stretch.dtd(0));
        } else if start == 0 && walk.stretch.context == Context::Cdata && walk.end > 0 {
            out.replace(0..0, CDATA_OPEN);
        }
        let cut = walk.fill(&mut out, &mut found);
        self.is_done = cut.is_none();
        let mut fault = walk.stretch.fault.take_if(|_| self.is_done);
        let mut end = cut.unwrap_or(walk.end);
        if let Some(fault) = &mut fault {
            let unusable = end..fault.offset;
            (end, fault.offset) = (unusable.end, out.replace(unusable, ""));
        } else if self.is_done && walk.stretch.sections.last().is_some_and(|last| !last.closed) {
            out.replace(end..end, CDATA_CLOSE);
        }
        let is_whole = self.is_done && start == 0 && out.patches.is_empty();
        if !is_whole {
            out.copy_to(end);
        }
        (walk.start, walk.sites.at) = (end, end);
        walk.allowance = walk.allowance.saturating_sub(out.text.len());

        let (stretch, source) = (&mut walk.stretch, &self.source[start..end]);
        let coding = match self.is_done && fault.is_none() {
            true => stretch.coding.take_all(),
            false => stretch.coding.take_front(source.as_bytes()),
        };
        let mut extent = Extent::new(stretch.input.clone(), starts_input, source);
        if fault.is_some() {
            let following = end..self.source.floor_char_boundary(end + FOLLOWING_BYTES);
            extent.following = self.source[following].to_owned();
        }
        let Rewrite { text, patches, .. } = out;
        Some(Piece {
            source_len: coding.source_len(source.as_bytes()) as u64,
            starts_input: starts_input
                .then(|| InputStart { name: stretch.input.to_string(), encoding: coding.encoding }),
            ends_input: stretch.ends_input && self.is_done && fault.is_none(),
            text: if is_whole { mem::take(&mut self.source) } else { text },
            origin: Origin::new(patches, coding),
            marks: found.marks,
            fault,
            notes: found.notes,
            id_attributes: found.id_attributes,
            has_controls: found.traits.has_raw_controls,
            literal: !found.traits.hides_words,
            extent,
        })
    }
}
