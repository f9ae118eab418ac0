//! Cutting one input into chunks, and reading its prologs on the way.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use super::chunk::Stretch;
use super::declaration::SNIFF_BYTES;
use super::dtd::{Dtd, Dtds};
use super::feed::{Feed, Supply};
use super::markup::{Context, Kind, Section, leading_space, sections};
use super::prolog::Prolog;
use super::recover::Mender;
use super::window::Window;
use super::{Fault, Notes, XmlOptions, cut};
use crate::limits::MARKUP_BYTES;
use crate::source::Opened;

/// How many declarations the DTDs of one chunk may hold before it takes no more documents.
const DECLARATIONS_PER_CHUNK: usize = 10_000;

pub(super) enum Progress {
    Made,
    Stalled,
    Ended,
    Failed,
}

/// The front of a window, on its way to becoming a chunk.
#[derive(Default)]
struct Plan {
    length: usize,
    sections: Vec<Section>,
    dtds: Vec<Arc<Dtd>>,
    ends_input: bool,
    /// Another document starts after this, though the last one is unfinished.
    is_interrupted: bool,
    fault: Option<Fault>,
    notes: Notes,
}

impl Plan {
    fn failed(fault: Fault, length: usize) -> Self {
        Self { length, fault: Some(fault), ..Self::default() }
    }

    /// Ends the chunk at `length`, before the end of the input.
    fn shorten(&mut self, length: usize) {
        self.sections.retain(|section| section.start < length);
        if let Some(last) = self.sections.last_mut() {
            last.end = last.end.min(length);
        }
        (self.length, self.ends_input) = (length, false);
    }
}

/// The input being read.
pub(super) struct Input {
    pub(super) name: Arc<str>,
    options: Arc<XmlOptions>,
    window: Window,
    is_sniffed: bool,
    context: Context,
    prolog: Prolog,
    mender: Option<Mender>,
}

impl Input {
    pub(super) fn new(opened: Opened, options: &Arc<XmlOptions>, dtds: &Dtds) -> io::Result<Self> {
        let feed = match options.eager && opened.live {
            true => Feed::live(opened.bytes)?,
            false => Feed::Direct(opened.bytes),
        };
        let forced = if opened.utf8 { Some(UTF_8) } else { options.encoding };
        Ok(Self {
            name: opened.name.into(),
            options: options.clone(),
            window: Window::new(feed),
            is_sniffed: false,
            context: Context::Input,
            prolog: Prolog::new(options.strict, opened.folder, forced, dtds.without_doctype()),
            mender: options.recover.then(Mender::default),
        })
    }

    /// Cuts off one chunk, which joins `ready` as soon as no repair can change it.
    pub(super) fn advance(
        &mut self,
        dtds: &mut Dtds,
        ready: &mut VecDeque<Stretch>,
    ) -> io::Result<Progress> {
        let mut plan = loop {
            let Some(mut plan) = self.plan()? else { return Ok(Progress::Stalled) };
            match self.read_prologs(&mut plan, dtds) {
                Some(encoding) => self.window.switch_to(encoding),
                None => break plan,
            }
        };
        let truncation = plan.ends_input.then(|| self.truncation(&plan)).flatten();
        if plan.ends_input && plan.length == 0 && self.context == Context::Input {
            plan.fault = truncation.clone().or(Some(Fault::new(0, "the input is empty")));
        } else if self.mender.is_none() {
            plan.fault = plan.fault.or(truncation.clone());
        }
        let progress = match plan.fault {
            Some(_) => Progress::Failed,
            None if plan.ends_input => Progress::Ended,
            None => Progress::Made,
        };
        let (text, coding) = self.window.take(plan.length);
        let stretch = Stretch {
            options: self.options.clone(),
            input: self.name.clone(),
            text,
            coding,
            context: self.context,
            sections: plan.sections,
            dtds: plan.dtds,
            ends_input: plan.ends_input,
            fault: plan.fault,
            notes: plan.notes,
        };
        let in_cdata = stretch.sections.last().is_some_and(|section| !section.closed);
        self.context = if in_cdata { Context::Cdata } else { Context::Content };
        match &mut self.mender {
            Some(mender) => {
                mender.push(stretch, plan.is_interrupted || truncation.is_some(), ready)
            }
            None => ready.push_back(stretch),
        }
        Ok(progress)
    }

    /// Finds the next cut, unless the input stalls first. The views that it looks at have fixed
    /// lengths, so the cut does not depend on how the bytes arrived.
    fn plan(&mut self) -> io::Result<Option<Plan>> {
        if !self.is_sniffed {
            if self.window.fill(SNIFF_BYTES - 1)? == Supply::Stalled {
                return Ok(None);
            }
            match self.prolog.first_encoding(self.window.text()) {
                Ok(encoding) => self.window.switch_to(encoding),
                Err(fault) => return Ok(Some(Plan::failed(fault, 0))),
            }
            self.is_sniffed = true;
        }
        let page = self.options.page_bytes;
        let mut reach = page;
        loop {
            let supply = self.window.fill(reach)?;
            let view = &self.window.text()[..reach.min(self.window.text().len())];
            let sections = sections(view, self.context);
            let mut plan = Plan { length: view.len(), sections, ..Plan::default() };
            let cut = match supply {
                Supply::Ended => return Ok(Some(Plan { ends_input: true, ..plan })),
                Supply::Stalled => cut::after_last_element(view, &plan.sections),
                Supply::Enough => cut::choose(view, &plan.sections, page),
            };
            if let Some(cut) = cut {
                plan.shorten(cut);
                return Ok(Some(plan));
            } else if supply == Supply::Stalled {
                return Ok(None);
            }
            let head = leading_space(view);
            let limit = (head + MARKUP_BYTES).max(2 * page);
            if reach >= limit {
                let what = plan.sections.first().map_or("a tag", |first| first.kind.description());
                let cause = format!("{what} is longer than the limit of {MARKUP_BYTES} bytes");
                return Ok(Some(Plan::failed(Fault::new(head, cause).limit(), reach)));
            }
            reach = cut::widen(reach, page).min(limit);
        }
    }

    /// Reads the prologs in `plan`, and ends it early at one that needs a chunk of its own.
    /// Returns the encoding in which to start again, if the window is in the wrong one.
    fn read_prologs(&mut self, plan: &mut Plan, dtds: &mut Dtds) -> Option<&'static Encoding> {
        plan.dtds.push(self.prolog.dtd.clone());
        let (mut seen, first_parsed) = (0, dtds.declarations_parsed());
        for index in 0..plan.sections.len() {
            let Section { kind, start, end, closed } = plan.sections[index];
            self.pass_content(seen, start);
            seen = end;
            if !closed || !kind.is_prolog() {
                continue;
            }
            plan.is_interrupted = kind == Kind::Declaration
                && self.mender.as_ref().is_some_and(Mender::is_unfinished);
            if plan.is_interrupted
                || dtds.declarations_parsed() - first_parsed > DECLARATIONS_PER_CHUNK
            {
                plan.shorten(start);
                return None;
            }
            let (text, current) = (self.window.text(), self.window.encoding());
            let markup = String::from_utf8_lossy(&text[start..end]);
            let (is_first, notes) = (start == 0 && self.context == Context::Input, &mut plan.notes);
            let encoding = match kind {
                Kind::Declaration => {
                    self.prolog.declaration(&markup, is_first, current, dtds, notes)
                }
                Kind::Doctype => self.prolog.doctype(&markup, dtds, notes).map(|()| current),
                _ => Ok(current),
            };
            match encoding {
                Ok(encoding) if encoding == current => plan.dtds.push(self.prolog.dtd.clone()),
                Ok(encoding) if leading_space(text) == start => return Some(encoding),
                Ok(_) => {
                    plan.shorten(start);
                    return None;
                }
                Err(fault) => {
                    let offset = (start + fault.offset).min(end - 1);
                    plan.fault = Some(fault.moved_to(offset));
                    return None;
                }
            }
        }
        self.pass_content(seen, plan.length);
        None
    }

    fn pass_content(&mut self, start: usize, end: usize) {
        self.prolog.content(&self.window.text()[start..end]);
        if let Some(mender) = &mut self.mender {
            mender.follow(self.window.text(), start..end);
        }
    }

    /// What shows, without following the nesting, that the input's last chunk is cut short.
    fn truncation(&self, plan: &Plan) -> Option<Fault> {
        if let Some(breakage) = &self.window.breakage {
            return Some(Fault::truncated(plan.length, breakage));
        }
        let open = plan.sections.last().filter(|section| !section.closed)?;
        let cause = format!("the input ends inside {}", open.kind.description());
        Some(Fault::truncated(open.start, cause))
    }
}
