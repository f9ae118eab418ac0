//! The elements that are open between pages, and the checks that need them.

use super::local_paths::Anchor;
use super::markup::{check_match, truncation};
use super::namespaces::Namespaces;
use super::tokenize::{LocalCode, Structure};
use crate::format::escape::is_space;
use crate::format::id::{NodeId, slot};
use crate::format::paths::PathId;
use crate::format::shape::{Lead, Markup};
use crate::limits;
use crate::xml::{Fault, Mark, Note, Notes, Piece};

pub(super) struct Open {
    pub id: NodeId,
    pub path: PathId,
    name: Box<str>,
}

#[derive(Default)]
pub(super) struct Nesting {
    /// Outermost first.
    pub open: Vec<Open>,
    pub namespaces: Namespaces,
    name_bytes: usize,
    /// In the current input.
    roots: u64,
}

/// A page under check.
struct Checked<'a> {
    page: &'a Structure,
    text: &'a str,
    depths: &'a [u32],
}

impl Checked<'_> {
    fn markup_offset(&self, token: u32) -> usize {
        let start = self.page.tokens[token as usize].start as usize;
        super::lexical::lead_at(self.text, start).end
    }

    fn top_level(&self) -> impl Iterator<Item = &LocalCode> {
        self.page.codes.iter().filter(|code| self.depths[code.context as usize] == 0)
    }

    /// How many elements are open at an offset of the text. Inside a tag, its own counts.
    fn depth_at(&self, offset: u32) -> u32 {
        let Some(token) =
            self.page.tokens.partition_point(|token| token.start < offset).checked_sub(1)
        else {
            return self.depths[0];
        };
        let code = self.page.code_at(token as u32);
        let end =
            self.page.tokens.get(token + 1).map_or(self.text.len(), |next| next.start as usize);
        match offset as usize {
            offset if offset >= end => self.depths[code.after as usize],
            offset if offset <= self.markup_offset(token as u32) => {
                self.depths[code.context as usize]
            }
            _ => self.depths[code.context as usize] + 1,
        }
    }

    fn stray_text(&self) -> Option<Fault> {
        let is_stray = |code: &&LocalCode| {
            let shape = self.page.shape(code);
            shape.lead != Lead::Blank && shape.markup_at > shape.text.start
        };
        let start =
            self.page.tokens[self.top_level().find(is_stray)?.first as usize].start as usize;
        let offset = start + self.text[start..].bytes().take_while(|&byte| is_space(byte)).count();
        Some(
            Fault::new(offset, "text stands outside the root element")
                .remedy("check that this is XML"),
        )
    }

    fn misplaced(&self, &(offset, mark): &(u32, Mark)) -> Option<Fault> {
        let fault = match (mark, self.depth_at(offset)) {
            (Mark::Reference, 0) => Fault::new(0, "a reference stands outside the root element"),
            (Mark::Declaration, 1..) => {
                truncation(0, "with elements open, and another document starts")
            }
            (Mark::Doctype, 1..) => Fault::new(0, "a DOCTYPE stands inside an element"),
            _ => return None,
        };
        Some(Fault { offset: offset as usize, ..fault })
    }

    fn too_deep(&self) -> Option<Fault> {
        let code = self
            .page
            .codes
            .iter()
            .find(|code| self.depths[code.path as usize] as usize > limits::DEPTH)?;
        let cause = format!("elements nest more than {} deep, the limit", limits::DEPTH);
        Some(Fault::new(self.markup_offset(code.first), cause).limit())
    }
}

impl Nesting {
    /// The open element that has `level` others open inside it.
    pub fn outer(&self, level: u32) -> Option<&Open> {
        self.open.iter().rev().nth(level as usize)
    }

    /// The depth of each local path, where the document's is 0.
    pub fn depths(&self, page: &Structure) -> Vec<u32> {
        let mut depths = Vec::with_capacity(page.paths.list.len());
        for path in &page.paths.list {
            depths.push(match path.anchor {
                Anchor::Outer(level) => (self.open.len() as u32).saturating_sub(level),
                Anchor::Element { parent } | Anchor::Attribute { parent } => {
                    depths[parent as usize] + 1
                }
            });
        }
        depths
    }

    /// Everything that is wrong with a page, given those before it.
    pub fn faults(
        &mut self,
        piece: &Piece,
        page: &Structure,
        depths: &[u32],
        notes: &mut Notes,
    ) -> Vec<Fault> {
        let checked = Checked { page, text: &piece.text, depths };
        let namespace_fault = self.namespaces.check_page(page, depths, notes).err();
        let faults = [
            namespace_fault.map(|(token, cause)| Fault::new(checked.markup_offset(token), cause)),
            self.wrong_end_tag(&checked),
            self.count_roots(&checked, notes),
            checked.stray_text(),
            checked.too_deep(),
            piece.marks.iter().find_map(|mark| checked.misplaced(mark)),
        ];
        faults.into_iter().flatten().collect()
    }

    fn wrong_end_tag(&self, checked: &Checked<'_>) -> Option<Fault> {
        checked.page.closers.iter().zip(0..).find_map(|(&token, level)| {
            let name =
                checked.page.shapes.str(checked.page.shape(checked.page.code_at(token)).name);
            let offset = checked.markup_offset(token);
            match self.outer(level) {
                Some(open) => check_match(&open.name, name, offset).err(),
                None => Some(Fault::new(
                    offset,
                    format!("</{name}> ends an element that never started"),
                )),
            }
        })
    }

    fn count_roots(&mut self, checked: &Checked<'_>, notes: &mut Notes) -> Option<Fault> {
        let (page, before) = (checked.page, self.roots);
        for code in checked.top_level().filter(|code| code.markup.is_element()) {
            self.roots += u64::from(code.count);
            if !page.shapes.declarations_of(page.shape(code)).any(|(prefix, _)| prefix.is_empty()) {
                self.namespaces.bindings.insert("", "");
            }
        }
        if self.roots == before || self.roots == 1 {
            return None;
        } else if !self.namespaces.strict {
            notes.add(Note::SeveralRoots, self.roots - if before == 1 { 0 } else { before });
            return None;
        }
        let is_root = |code: &LocalCode| {
            code.markup.is_element() && checked.depths[code.context as usize] == 0
        };
        let second = (0..page.tokens.len() as u32)
            .filter(|&at| is_root(page.code_at(at)))
            .nth(usize::from(before == 0))?;
        Some(
            Fault::new(checked.markup_offset(second), "there is a second root element")
                .remedy("drop --strict to keep them all"),
        )
    }

    /// Closes and opens what a sound page does. `paths` has each local path's global one.
    pub fn advance(&mut self, number: u32, page: &Structure, paths: &[PathId]) {
        let kept = self.open.len() - page.closers.len();
        self.name_bytes -= self.open.drain(kept..).map(|open| open.name.len()).sum::<usize>();
        let mut local = page.context;
        while let Anchor::Element { parent } = page.paths[local].anchor {
            let path = &page.paths[local];
            debug_assert_eq!(page.code_at(path.opened - 1).markup, Markup::Start);
            let id = NodeId::new(number, path.opened - 1, slot::MARKUP);
            self.open.push(Open {
                id,
                path: paths[local as usize],
                name: page.shapes.str(path.name).into(),
            });
            self.name_bytes += path.name.len() as usize;
            local = parent;
        }
        self.open[kept..].reverse();
    }

    /// What is wrong with the state that a page leaves.
    pub fn check_end(&mut self, piece: &Piece) -> Result<(), Fault> {
        let end = piece.text.len();
        if self.name_bytes + self.namespaces.bytes > limits::MARKUP_BYTES {
            let cause = format!(
                "the names and namespaces of the open elements pass {} bytes, the limit",
                limits::MARKUP_BYTES
            );
            return Err(Fault::new(end, cause).limit());
        } else if !piece.ends_input {
            return Ok(());
        }
        match (self.open.last(), std::mem::take(&mut self.roots)) {
            (Some(open), _) => Err(truncation(end, &format!("inside <{}>", open.name))),
            (None, 0) => Err(Fault::new(end, "the input has no root element")),
            (None, _) => Ok(()),
        }
    }
}
