//! Expanding entities and applying attribute declarations.

mod attributes;

use std::borrow::Cow;

use super::dtd::{Dtd, Entity};
use super::markup::{self, Context, Kind, Section, Shape, gaps, tags};
use super::rewrite::{Rewrite, Site, Sites};
use super::survey::{Survey, Traits};
use super::{Fault, Note, Notes};
use crate::format::escape::is_space;
use crate::limits::{ENTITY_BYTES, ENTITY_DEPTH, EXPANSION_RATIO};

/// Bytes of replacement text read that count as one byte made, so that entities which expand to
/// nothing are limited too.
const READS_PER_BYTE: usize = 8;

/// Rewrites sites under one DTD.
pub(super) struct Expander<'a> {
    pub(super) dtd: &'a Dtd,
    strict: bool,
    /// The entities being expanded, outermost first.
    active: Vec<&'a str>,
    /// Bytes of replacement text read in all, and before the outermost reference.
    read: usize,
    read_before: usize,
    /// The [`effort`](Self::effort) that may be spent.
    allowance: usize,
    /// Where the last reference expanded, if to something that may stand outside an element.
    pub(super) mark: Option<usize>,
    pub(super) traits: Traits,
    pub(super) notes: Notes,
}

impl<'a> Expander<'a> {
    pub(super) fn new(dtd: &'a Dtd, strict: bool, allowance: usize) -> Self {
        let (active, read, read_before, mark, traits, notes) = Default::default();
        Self { dtd, strict, active, read, read_before, allowance, mark, traits, notes }
    }

    /// The work done so far, in the same measure as bytes made.
    pub(super) fn effort(&self) -> usize {
        self.read.div_ceil(READS_PER_BYTE)
    }

    /// Rewrites a site and returns its end. After a fault, `out` has not passed the site's start.
    pub(super) fn rewrite(&mut self, site: Site, out: &mut Rewrite) -> Result<usize, Fault> {
        match site {
            Site::Prolog(section) => {
                out.replace(section.start..section.end, "");
                Ok(section.end)
            }
            Site::Tag(tag) => {
                for (range, replacement) in self.tag_edits(out.source, tag)? {
                    out.replace(range, &replacement);
                }
                Ok(tag.end)
            }
            Site::Suspect(at) if out.source[at..].starts_with(']') => {
                Err(Fault::new(at, "]]> is not allowed in text").remedy("write it as ]]&gt;"))
            }
            Site::Suspect(at) => {
                let length = out.source[at..].bytes().take_while(|&byte| byte != b';').count();
                let (name, end) = (&out.source[at + 1..at + length], at + length + 1);
                let text = self.entity(name, at, true, Self::content)?;
                out.seal(at);
                let start = out.replace(at..end, &text);
                let is_text = text.bytes().next().is_some_and(|b| b != b'<' && !is_space(b));
                self.mark = (!is_text).then_some(start);
                Ok(end)
            }
        }
    }

    /// What the reference to `name` at `at` stands for, once `expand` has adapted it.
    fn entity(
        &mut self,
        name: &str,
        at: usize,
        in_content: bool,
        expand: fn(&mut Self, &str) -> Result<String, Fault>,
    ) -> Result<Cow<'a, str>, Fault> {
        let refused = |why: &str| Fault::new(at, format_args!("the entity &{name}; {why}"));
        let too_large =
            || refused(&format!("expands to more than the limit of {ENTITY_BYTES} bytes")).limit();
        if self.active.is_empty() {
            self.read_before = self.read;
        }
        let (name, text, is_plain) = match self.dtd.entity(name) {
            Some((name, Entity::Internal { text, is_plain })) => (name, &**text, *is_plain),
            Some((_, Entity::External)) => return Err(refused("is external, and is never read")),
            Some((_, Entity::Unparsed)) => {
                return Err(refused("is not XML, and cannot be used so"));
            }
            None if self.dtd.excuses_unknown_entities => {
                self.notes.add(Note::UndeclaredEntity, 1);
                return Ok(format!("&amp;{name};").into());
            }
            None => return Err(refused("is not declared").remedy(self.dtd.remedy_for_unknown())),
        };
        self.read += text.len() + name.len();
        if text.len().max((self.read - self.read_before) / READS_PER_BYTE) > ENTITY_BYTES {
            return Err(too_large());
        } else if self.effort() > self.allowance {
            return Err(too_much_expansion(at));
        } else if is_plain && (in_content || !text.contains(['"', '\'', '\t', '\n'])) {
            return Ok(text.into());
        } else if self.active.contains(&name) {
            return Err(refused("refers to itself"));
        } else if self.active.len() == ENTITY_DEPTH {
            return Err(refused(&format!("is nested past the limit of {ENTITY_DEPTH}")).limit());
        }
        self.active.push(name);
        let expanded = expand(self, text);
        self.active.pop();
        match expanded {
            Ok(text) if text.len() > ENTITY_BYTES => Err(too_large()),
            Ok(text) => Ok(text.into()),
            Err(fault) if !self.active.is_empty() => Err(fault.moved_to(at)),
            Err(fault) => {
                // A repair changes the document, never its DTD.
                let remedy = fault.remedy.clone().filter(|remedy| !remedy.contains("--recover"));
                Err(Fault { remedy, ..fault }.within(format_args!("&{name};")).moved_to(at))
            }
        }
    }

    /// Replacement text as content. It stops once it is too large.
    fn content(&mut self, text: &str) -> Result<String, Fault> {
        let text = keep_carriage_returns(text);
        let sections = markup::sections(text.as_bytes(), Context::Content);
        if !is_balanced(text.as_bytes(), &sections) {
            return Err(Fault::new(0, "markup must start and end within the same entity"));
        }
        let mut survey = Survey::default();
        survey.run(&text, &sections, self.strict)?;
        self.traits.include(survey.traits);
        let (mut sites, mut out) = (Sites::default(), Rewrite::new(&text, 0));
        while out.text.len() <= ENTITY_BYTES
            && let Some(site) = sites.find(text.as_bytes(), &sections, &survey.suspects, self.dtd)
        {
            sites.at = self.rewrite(site, &mut out)?;
        }
        out.seal(text.len());
        out.copy_to(text.len());
        Ok(out.text)
    }
}

pub(super) fn too_much_expansion(at: usize) -> Fault {
    let cause = format!(
        "entities and attribute defaults make the text here more than {EXPANSION_RATIO} times \
         larger, which is the limit"
    );
    Fault::new(at, cause).limit()
}

/// Whether all markup in `text` is whole, and it closes just the elements that it opens.
fn is_balanced(text: &[u8], sections: &[Section]) -> bool {
    let mut tags = gaps(sections, text.len()).flat_map(|gap| tags(text, gap));
    let depth = tags.try_fold(0_usize, |depth, tag| match tag.shape {
        Shape::Start => Some(depth + 1),
        Shape::End => depth.checked_sub(1),
        Shape::Empty => Some(depth),
        Shape::Unfinished => None,
    });
    depth == Some(0) && sections.iter().all(|section| section.closed && !section.kind.is_prolog())
}

/// Writes the carriage returns in replacement text so that they are not taken for line breaks.
fn keep_carriage_returns(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return text.into();
    }
    let sections = markup::sections(text.as_bytes(), Context::Content);
    let (mut out, mut copied) = (String::new(), 0);
    let mut copy_to = |end: usize, carriage_return: &str| {
        out.push_str(&text[copied..end].replace('\r', carriage_return));
        copied = end;
    };
    for (index, gap) in gaps(&sections, text.len()).enumerate() {
        for tag in tags(text.as_bytes(), gap.clone()) {
            copy_to(tag.start, "&#13;");
            copy_to(tag.end, " ");
        }
        copy_to(gap.end, "&#13;");
        if let Some(section) = sections.get(index) {
            copy_to(
                section.end,
                if section.kind == Kind::Cdata { "]]>&#13;<![CDATA[" } else { "\r" },
            );
        }
    }
    out.into()
}
