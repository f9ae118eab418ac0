//! Finding the places in some XML that must change, and changing them.

use std::ops::Range;

use memchr::memchr_iter;

use super::dtd::Dtd;
use super::markup::{Section, Tag};
use crate::format::origin::Patches;

/// A place that needs the DTD, or a closer look.
#[derive(Clone, Copy)]
pub(super) enum Site {
    /// An entity reference or `]]>` in text.
    Suspect(usize),
    /// A tag that holds a suspect, or whose attributes have declarations to apply.
    Tag(Tag),
    Prolog(Section),
}

impl Site {
    pub(super) fn start(self) -> usize {
        match self {
            Self::Suspect(start)
            | Self::Tag(Tag { start, .. })
            | Self::Prolog(Section { start, .. }) => start,
        }
    }
}

/// A walk over the sites of one text.
#[derive(Default)]
pub(super) struct Sites {
    /// How far the walk has come. It is never inside markup.
    pub(super) at: usize,
    section: usize,
    suspect: usize,
}

impl Sites {
    /// The first site from `self.at` on, which is then moved past any section before the site.
    pub(super) fn find(
        &mut self,
        text: &[u8],
        sections: &[Section],
        suspects: &[usize],
        dtd: &Dtd,
    ) -> Option<Site> {
        loop {
            self.section +=
                sections[self.section..].iter().take_while(|s| s.start < self.at).count();
            self.suspect += suspects[self.suspect..].iter().take_while(|&&at| at < self.at).count();
            let section = sections.get(self.section).filter(|section| section.start < text.len());
            let text = &text[..section.map_or(text.len(), |section| section.start)];
            let suspect = suspects.get(self.suspect).copied().filter(|&at| at < text.len());
            let clear = self.at..suspect.unwrap_or(text.len());
            if dtd.has_attribute_rules() {
                let has_rules = |&at: &usize| {
                    dtd.may_have_rules(text, at) && dtd.attribute_rules(text, at).is_some()
                };
                let mut starts = memchr_iter(b'<', &text[clear.clone()]).map(|at| self.at + at);
                if let Some(start) = starts.find(has_rules) {
                    return Some(Site::Tag(Tag::at(text, start)));
                }
            }
            if let Some(suspect) = suspect {
                return Some(
                    Tag::around_end(text, clear).map_or(Site::Suspect(suspect), Site::Tag),
                );
            }
            match section? {
                section if section.kind.is_prolog() => return Some(Site::Prolog(*section)),
                section => (self.at, self.section) = (section.end, self.section + 1),
            }
        }
    }
}

/// A copy of some source with replacements, made from left to right.
pub(super) struct Rewrite<'a> {
    pub(super) source: &'a str,
    /// How much of the source `text` stands for.
    pub(super) copied: usize,
    pub(super) text: String,
    pub(super) patches: Patches,
}

impl<'a> Rewrite<'a> {
    pub(super) fn new(source: &'a str, start: usize) -> Self {
        Self { source, copied: start, text: String::new(), patches: Patches::default() }
    }

    pub(super) fn copy_to(&mut self, end: usize) {
        self.text.push_str(&self.source[self.copied..end]);
        self.copied = end;
    }

    /// Replaces `range` of the source, and returns where the replacement starts in the text.
    pub(super) fn replace(&mut self, range: Range<usize>, replacement: &str) -> usize {
        self.copy_to(range.start);
        let start = self.text.len();
        self.text.push_str(replacement);
        self.copied = range.end;
        self.patches.push(start..self.text.len(), &self.source[range]);
        start
    }

    /// Escapes a `]` or a carriage return just before `end`, which could otherwise join what
    /// comes next to make a `]]>` or a single line break.
    pub(super) fn seal(&mut self, end: usize) {
        match self.source.as_bytes()[self.copied..end].last() {
            Some(b']') => self.replace(end - 1..end, "&#93;"),
            Some(b'\r') => self.replace(end - 1..end, "\n"),
            _ => return,
        };
    }
}
