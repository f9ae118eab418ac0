//! Adding a page's local paths to the document's path table.

use super::local_paths::{Anchor, LocalPath};
use super::nesting::Nesting;
use super::tokenize::Structure;
use crate::format::branch::{OTHER_PATHS, Summary};
use crate::format::escape::Syntax;
use crate::format::id::{NodeId, slot};
use crate::format::paths::{PathId, PathTable, Traits};
use crate::format::value::Bounds;

const SAMPLE_BYTES: usize = 60;

#[derive(Default)]
pub(super) struct Census {
    pub table: PathTable,
    /// For each path, its latest element, which tells whether one on a later page is its sibling.
    latest: Vec<NodeId>,
    /// For each summarised path, the bounds of its values so far.
    seen: Vec<Bounds>,
}

impl Census {
    /// Gives the global path of each local one, and the page's summary.
    pub fn add_page(
        &mut self,
        number: u32,
        text: &str,
        page: &Structure,
        nesting: &Nesting,
    ) -> (Vec<PathId>, Summary) {
        let mut ids: Vec<PathId> = Vec::with_capacity(page.paths.list.len());
        for path in &page.paths.list {
            let name = page.shapes.str(path.name);
            let id = match path.anchor {
                Anchor::Outer(level) => {
                    nesting.outer(level).map_or(PathId::DOCUMENT, |open| open.path)
                }
                Anchor::Element { parent } => self.table.intern(ids[parent as usize], name, false),
                Anchor::Attribute { parent } => self.table.intern(ids[parent as usize], name, true),
            };
            ids.push(id);
            self.add_path(id, path, text);
            if let Anchor::Element { parent } = path.anchor {
                let outer_parent = match page.paths[parent].anchor {
                    Anchor::Outer(level) => {
                        Some(nesting.outer(level).map_or(NodeId::DOCUMENT, |open| open.id))
                    }
                    _ => None,
                };
                self.note_latest(
                    id,
                    NodeId::new(number, path.opened - 1, slot::MARKUP),
                    outer_parent,
                );
            }
        }
        let present = ids.iter().zip(&page.paths.list).filter(|(_, path)| path.count > 0);
        let summary = present.map(|(&id, path)| (id, path.count.into(), path.bounds)).collect();
        self.note_order(&summary);
        (ids, summary)
    }

    fn add_path(&mut self, id: PathId, local: &LocalPath, text: &str) {
        let Some(path) = self.table.get_mut(id) else { return };
        path.count += u64::from(local.count);
        path.bytes += u64::from(local.bytes);
        path.traits.add(local.traits);
        if path.sample.is_empty() && local.sample.len() > 0 {
            let (syntax, mut value) =
                (if path.is_attribute { Syntax::Attribute } else { Syntax::Text }, String::new());
            syntax.unescape_into(text[local.sample.range()].trim_ascii(), &mut value, SAMPLE_BYTES);
            path.sample = value[..value.floor_char_boundary(SAMPLE_BYTES)].into();
        }
    }

    fn note_latest(&mut self, id: PathId, element: NodeId, outer_parent: Option<NodeId>) {
        let Some(path) = self.table.get_mut(id) else { return };
        let index = usize::from(id.0);
        self.latest.resize(self.latest.len().max(index + 1), NodeId::DOCUMENT);
        if outer_parent.is_some_and(|parent| self.latest[index] > parent) {
            path.traits.add(Traits::REPEATS);
        }
        self.latest[index] = self.latest[index].max(element);
    }

    fn note_order(&mut self, summary: &Summary) {
        for (id, _, bounds) in summary.0.iter().filter(|entry| entry.0 < OTHER_PATHS) {
            let index = usize::from(id.0);
            self.seen.resize(self.seen.len().max(index + 1), Bounds::default());
            if !bounds.follows(&self.seen[index])
                && let Some(path) = self.table.get_mut(*id)
            {
                path.traits.add(Traits::UNSORTED);
            }
            self.seen[index].merge(bounds);
        }
    }
}
