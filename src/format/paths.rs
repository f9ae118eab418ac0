//! The table of distinct element and attribute paths, with what is known of each.

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

use super::shape::name_key;
use crate::error::{Error, Result};

/// The table stops growing here. Nodes on further paths are [`PathId::UNKNOWN`].
const MAX_PATHS: usize = 16_384;
const MAX_NAME_BYTES: usize = 1 << 20;

/// A position in the [`PathTable`]. A path's parent comes before it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct PathId(pub u16);

impl PathId {
    pub const DOCUMENT: Self = Self(0);
    pub const UNKNOWN: Self = Self(u16::MAX);
}

/// What is true of at least one node on a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Traits(u8);

impl Traits {
    /// It has a sibling of the same name.
    pub const REPEATS: Self = Self(1);
    pub const HAS_ATTRIBUTES: Self = Self(1 << 1);
    pub const HAS_ELEMENTS: Self = Self(1 << 2);
    /// It holds only text, or has text other than whitespace among its children.
    pub const HAS_TEXT: Self = Self(1 << 3);
    /// Its content is more than one stored value.
    pub const COMPOUND: Self = Self(1 << 4);
    /// Its string value is missing from the index and the bounds.
    pub const INEXACT: Self = Self(1 << 5);
    /// Its value is less than one on an earlier page.
    pub const UNSORTED: Self = Self(1 << 6);
    /// It has a child or attribute whose path did not fit in the table.
    pub const TRUNCATED: Self = Self(1 << 7);

    #[inline]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PathInfo {
    pub parent: PathId,
    /// As written.
    pub name: String,
    pub is_attribute: bool,
    pub traits: Traits,
    pub count: u64,
    /// Of tags and text, not counting the paths below.
    pub bytes: u64,
    /// The start of the first value that is not blank.
    pub sample: String,
}

pub(crate) struct PathTable {
    paths: Vec<PathInfo>,
    by_step: HashMap<(PathId, bool, u64), PathId>,
    name_bytes: usize,
}

impl Default for PathTable {
    fn default() -> Self {
        let document = PathInfo { count: 1, ..PathInfo::default() };
        Self { paths: vec![document], by_step: HashMap::new(), name_bytes: 0 }
    }
}

impl PathTable {
    pub fn get(&self, id: PathId) -> Option<&PathInfo> {
        self.paths.get(usize::from(id.0))
    }

    pub fn get_mut(&mut self, id: PathId) -> Option<&mut PathInfo> {
        self.paths.get_mut(usize::from(id.0))
    }

    /// Every path, parents first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (PathId, &PathInfo)> + ExactSizeIterator {
        self.paths.iter().enumerate().map(|(index, path)| (PathId(index as u16), path))
    }

    /// Whether any node on the path has one of `traits`. An unknown path may have them all.
    pub fn may(&self, id: PathId, traits: Traits) -> bool {
        self.get(id).is_none_or(|path| path.traits.has(traits))
    }

    /// The path one step below `parent`, if it is in the table.
    pub fn child(&self, parent: PathId, name: &str, is_attribute: bool) -> Option<PathId> {
        let id = *self.by_step.get(&(parent, is_attribute, name_key(name)))?;
        (self.get(id)?.name == name).then_some(id)
    }

    /// The paths that elements with this name may be on, in order.
    pub fn named(&self, name: &str) -> Vec<PathId> {
        let known = self
            .iter()
            .filter(|(_, path)| !path.is_attribute && path.name == name)
            .map(|(id, _)| id);
        let is_truncated = self.paths.iter().any(|path| path.traits.has(Traits::TRUNCATED));
        known.chain(is_truncated.then_some(PathId::UNKNOWN)).collect()
    }

    /// The path one step below `parent`, added if it is new and there is room.
    pub fn intern(&mut self, parent: PathId, name: &str, is_attribute: bool) -> PathId {
        if let Some(id) = self.child(parent, name, is_attribute) {
            return id;
        }
        let fits = self.paths.len() < MAX_PATHS && self.name_bytes + name.len() <= MAX_NAME_BYTES;
        let added = fits.then(|| {
            self.push(PathInfo { parent, name: name.into(), is_attribute, ..PathInfo::default() })
        });
        added.flatten().unwrap_or_else(|| {
            self.get_mut(parent)
                .into_iter()
                .for_each(|parent| parent.traits.add(Traits::TRUNCATED));
            PathId::UNKNOWN
        })
    }

    /// Refuses a path with no parent, and a name whose key is taken.
    fn push(&mut self, path: PathInfo) -> Option<PathId> {
        let (id, step) = (
            PathId(self.paths.len() as u16),
            (path.parent, path.is_attribute, name_key(&path.name)),
        );
        if path.parent >= id || self.by_step.contains_key(&step) {
            return None;
        }
        self.by_step.insert(step, id);
        self.name_bytes += path.name.len();
        self.paths.push(path);
        Some(id)
    }

    /// For each path, its bytes and those of the paths below it.
    pub fn subtree_bytes(&self) -> Vec<u64> {
        let mut bytes: Vec<u64> = self.paths.iter().map(|path| path.bytes).collect();
        for (id, path) in self.iter().skip(1).rev() {
            let parent = usize::from(path.parent.0);
            bytes[parent] = bytes[parent].saturating_add(bytes[usize::from(id.0)]);
        }
        bytes
    }

    /// The path as XPath would write it.
    pub fn display(&self, id: PathId) -> String {
        let chain = std::iter::successors(Some(id), |&id| Some(self.get(id)?.parent));
        let chain: Vec<_> =
            chain.take_while(|&id| id != PathId::DOCUMENT).filter_map(|id| self.get(id)).collect();
        let step = |path: &&PathInfo| {
            format!("/{}{}", if path.is_attribute { "@" } else { "" }, path.name)
        };
        if chain.is_empty() { "/".into() } else { chain.iter().rev().map(step).collect() }
    }

    fn from_list(list: Vec<PathInfo>) -> Result<Self> {
        let broken = || Error::damaged("the path table contradicts itself");
        let by_step = HashMap::with_capacity(list.len());
        let mut list = (list.len() <= MAX_PATHS).then(|| list.into_iter()).ok_or_else(broken)?;
        let mut table =
            Self { paths: vec![list.next().ok_or_else(broken)?], by_step, name_bytes: 0 };
        list.try_for_each(|path| table.push(path).map(drop)).ok_or_else(broken)?;
        Ok(table)
    }
}

impl Serialize for PathTable {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.paths.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PathTable {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_list(Vec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
