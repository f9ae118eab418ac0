//! The paths of one page, relative to the elements that were open when it began.

use foldhash::HashMap;

use crate::format::paths::Traits;
use crate::format::shape::{Shapes, Span};
use crate::format::value::Bounds;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    /// The element open at the page's start that has this many open inside it.
    Outer(u32),
    Element {
        parent: u32,
    },
    Attribute {
        parent: u32,
    },
}

pub(super) struct LocalPath {
    pub anchor: Anchor,
    /// In the page's shapes. A worker does not know an outer element's.
    pub name: Span,
    pub name_key: u64,
    /// One more than the token of its latest element; 0 before the first.
    pub opened: u32,
    pub traits: Traits,
    pub count: u32,
    pub bytes: u32,
    pub bounds: Bounds,
    /// In the page's text: the first value that is not blank.
    pub sample: Span,
}

/// Parents come before their children.
pub(super) struct LocalPaths {
    pub list: Vec<LocalPath>,
    by_step: HashMap<(u32, u64), u32>,
}

impl LocalPaths {
    /// Path 0 is the innermost outer element.
    pub fn new() -> Self {
        let mut paths = Self { list: Vec::new(), by_step: HashMap::default() };
        paths.push(Anchor::Outer(0), Span::default(), 0);
        paths
    }

    fn push(&mut self, anchor: Anchor, name: Span, name_key: u64) -> u32 {
        let (traits, bounds, sample) = Default::default();
        self.list.push(LocalPath {
            anchor,
            name,
            name_key,
            opened: 0,
            traits,
            count: 0,
            bytes: 0,
            bounds,
            sample,
        });
        self.list.len() as u32 - 1
    }

    /// The path that is open once an element on `path` ends. Call it once for an outer path.
    pub fn above(&mut self, path: u32) -> u32 {
        match self[path].anchor {
            Anchor::Outer(level) => self.push(Anchor::Outer(level + 1), Span::default(), 0),
            Anchor::Element { parent } | Anchor::Attribute { parent } => parent,
        }
    }

    /// The path with this anchor and name, added if it is new.
    pub fn below(&mut self, anchor: Anchor, shapes: &Shapes, name: Span, name_key: u64) -> u32 {
        let (Anchor::Outer(parent) | Anchor::Element { parent } | Anchor::Attribute { parent }) =
            anchor;
        let mut step = (parent, name_key);
        while let Some(&found) = self.by_step.get(&step) {
            if self[found].anchor == anchor && shapes.str(self[found].name) == shapes.str(name) {
                return found;
            }
            step.1 = step.1.wrapping_add(1);
        }
        let added = self.push(anchor, name, name_key);
        self.by_step.insert(step, added);
        added
    }

    /// The path above `path`, unless that is itself outer.
    pub fn parent(&self, path: u32) -> Option<&LocalPath> {
        match self[path].anchor {
            Anchor::Outer(_) => None,
            Anchor::Element { parent } | Anchor::Attribute { parent } => Some(&self[parent]),
        }
    }

    /// Frees what only building needs.
    pub fn freeze(&mut self) {
        self.by_step = HashMap::default();
        self.list.shrink_to_fit();
    }
}

impl std::ops::Index<u32> for LocalPaths {
    type Output = LocalPath;

    #[inline]
    fn index(&self, path: u32) -> &LocalPath {
        &self.list[path as usize]
    }
}

impl std::ops::IndexMut<u32> for LocalPaths {
    #[inline]
    fn index_mut(&mut self, path: u32) -> &mut LocalPath {
        &mut self.list[path as usize]
    }
}
