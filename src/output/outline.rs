//! What a store holds, from its catalog alone.

use crate::dom::Document;
use crate::format::paths::{PathId, PathTable, Traits};

/// The structure and sizes of a document. See [`Document::outline`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outline {
    /// The distinct paths, depth first: an element, its attributes, then the elements in it.
    pub paths: Vec<PathSummary>,
    /// Whether the document has more paths than a store keeps track of.
    pub is_truncated: bool,
    /// The number of elements.
    pub elements: u64,
    /// Elements, attributes, text nodes, comments and instructions.
    pub nodes: u64,
    /// What was imported, in order.
    pub inputs: Vec<InputSummary>,
    /// Each prefix with each URI that it is bound to. The empty prefix is the default namespace.
    pub namespaces: Vec<(String, String)>,
    /// The size of the value index, if there is one.
    pub index_bytes: Option<u64>,
}

/// The elements, or attributes, that one path of names leads to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PathSummary {
    /// The last step: a name as it is written, after an `@` for an attribute.
    pub step: String,
    /// The number of steps, which is 1 for a root.
    pub depth: usize,
    /// The number of nodes.
    pub count: u64,
    /// Whether some parent has more than one of them.
    pub repeats: bool,
    /// Their size as UTF-8, with all that is on the paths below.
    pub bytes: u64,
    /// The start of the first value that is not blank.
    pub sample: Option<String>,
    /// Whether some paths just below this one are not listed.
    pub is_truncated: bool,
}

/// One input of an import.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InputSummary {
    /// Its name at the time.
    pub name: String,
    /// Its encoding's name in the WHATWG Encoding Standard.
    pub encoding: String,
    /// Its size, uncompressed.
    pub bytes: u64,
}

impl Document {
    /// The tree of paths and the document's sizes, in a time that does not grow with it.
    ///
    /// ```
    /// let outline = pdom::Document::parse("<a><b id='7'/><b/></a>")?.outline();
    /// let paths: Vec<_> = outline.paths.iter().map(|path| (&path.step[..], path.count)).collect();
    /// assert_eq!(paths, [("a", 1), ("b", 2), ("@id", 1)]);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn outline(&self) -> Outline {
        let catalog = &self.tree.catalog;
        let inputs = catalog.inputs.iter().map(|input| InputSummary {
            name: input.name.clone(),
            encoding: input.encoding.clone(),
            bytes: input.bytes,
        });
        let namespaces = catalog.bindings.known.iter().filter(|(_, uri)| !uri.is_empty());
        Outline {
            paths: depth_first(&catalog.paths),
            is_truncated: catalog.paths.iter().any(|(_, path)| path.traits.has(Traits::TRUNCATED)),
            elements: catalog.elements,
            nodes: catalog.nodes,
            inputs: inputs.collect(),
            namespaces: namespaces.cloned().collect(),
            index_bytes: catalog.index.as_ref().map(|index| index.bytes),
        }
    }
}

fn depth_first(table: &PathTable) -> Vec<PathSummary> {
    let mut paths: Vec<_> = table.iter().skip(1).collect();
    paths.sort_by_key(|(_, path)| (path.parent, !path.is_attribute));
    let children = |parent: PathId, depth: usize| {
        let start = paths.partition_point(|(_, path)| path.parent < parent);
        let end = paths.partition_point(|(_, path)| path.parent <= parent);
        paths[start..end].iter().rev().map(move |&(id, path)| (id, path, depth))
    };
    let (bytes, mut summaries) = (table.subtree_bytes(), Vec::with_capacity(paths.len()));
    let mut waiting: Vec<_> = children(PathId::DOCUMENT, 1).collect();
    while let Some((id, path, depth)) = waiting.pop() {
        summaries.push(PathSummary {
            step: if path.is_attribute { format!("@{}", path.name) } else { path.name.clone() },
            depth,
            count: path.count,
            repeats: path.traits.has(Traits::REPEATS),
            bytes: bytes[usize::from(id.0)],
            sample: Some(path.sample.clone()).filter(|sample| !sample.is_empty()),
            is_truncated: path.traits.has(Traits::TRUNCATED),
        });
        waiting.extend(children(id, depth + 1));
    }
    summaries
}
