//! The columns of a table that names none: every attribute and leaf below the records.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::{Column, Content};
use crate::dom::Node;
use crate::dom::tree::Tree;
use crate::error::{Error, ErrorKind, Result, halted};
use crate::format::node::NodeKind;
use crate::format::paths::{PathId, PathInfo, PathTable, Traits};
use crate::xpath::XPath;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::ItemRef;
use crate::xpath::plan::automaton::PathSet;
use crate::xpath::plan::term::Program;

/// The most that the columns' names may add up to.
const NAME_BYTES: usize = 1 << 20;

/// `paths` are those that the path table shows for the records.
pub(super) fn columns(
    records: &Program,
    context: Node<'_>,
    paths: &PathSet,
) -> Result<Vec<Column>> {
    let (paths, mut own_name) = match paths.is_exact() {
        true => (paths.clone(), None),
        false => visit_records(records, context)?,
    };
    let mut names = Vec::new();
    for (is_record, name) in leaves(context.tree(), &paths)? {
        match is_record {
            true => {
                own_name =
                    Some(own_name.filter(|other| *other != name).map_or(name, |_| ".".into()))
            }
            false => names.push(name),
        }
    }
    let column = |name: &str, expression: &str| {
        let expression = XPath::new(expression)?;
        Ok(Column { name: name.into(), expression, content: Content::Value })
    };
    // A record's own value goes by its name, where that can mean nothing else.
    let own = own_name.map(|own| column(if names.contains(&own) { "." } else { &own }, "."));
    names.iter().map(|name| column(name, name)).chain(own).collect()
}

/// The records' paths, and a name for the value of any that are not elements.
fn visit_records(records: &Program, context: Node<'_>) -> Result<(PathSet, Option<String>)> {
    let (tree, mut paths, mut has_others) = (context.tree(), BTreeSet::new(), false);
    halted(tree.with_node(context.id(), |node| {
        Evaluator::new(tree).evaluate(records, node, &mut |item: ItemRef<'_>| {
            match item.node()? {
                record if matches!(record.kind(), NodeKind::Element | NodeKind::Document) => {
                    paths.insert(record.path());
                }
                _ => has_others = true,
            }
            Ok(())
        })
    }))?;
    Ok((paths.into_iter().collect(), has_others.then(|| ".".into())))
}

/// The way from a record to each leaf, in the order of the tree. For a leaf that is itself a
/// record, true and its name.
fn leaves(tree: &Tree, records: &PathSet) -> Result<Vec<(bool, String)>> {
    let table = &tree.catalog.paths;
    let (mut leaves, mut seen, mut room) = (Vec::new(), HashSet::default(), NAME_BYTES);
    let mut is_inside = vec![false; table.iter().len()];
    if !records.is_exact() {
        return Err(too_many());
    }
    for (id, path) in in_tree_order(table) {
        let is_below = |path: &PathInfo, is_inside: &[bool]| is_inside[usize::from(path.parent.0)];
        let is_in_record = records.contains(id) || is_below(path, &is_inside);
        is_inside[usize::from(id.0)] = is_in_record;
        if is_in_record && path.traits.has(Traits::TRUNCATED) {
            return Err(too_many());
        } else if id == PathId::DOCUMENT || !is_in_record || !has_value(path) {
            continue;
        }
        let (mut way, mut top) = (step(path), path);
        if records.contains(id) {
            leaves.push((true, way.clone()));
        }
        while is_below(top, &is_inside) {
            room = room.checked_sub(way.len()).ok_or_else(too_many)?;
            if records.contains(top.parent) && seen.insert(way.clone()) {
                leaves.push((false, way.clone()));
            }
            match table.get(top.parent).filter(|_| top.parent != PathId::DOCUMENT) {
                Some(parent) => (way, top) = (format!("{}/{way}", parent.name), parent),
                None => break,
            }
        }
    }
    Ok(leaves)
}

/// Each path, then its attributes, then the paths below it as they first appear.
fn in_tree_order(table: &PathTable) -> impl Iterator<Item = (PathId, &PathInfo)> {
    let mut below = vec![Vec::new(); table.iter().len()];
    table.iter().skip(1).for_each(|it| below[usize::from(it.1.parent.0)].push(it));
    let mut waiting = Vec::from_iter(table.iter().next());
    std::iter::from_fn(move || {
        let (id, path) = waiting.pop()?;
        let below = &mut below[usize::from(id.0)];
        below.sort_by_key(|(_, path)| !path.is_attribute);
        waiting.extend(below.drain(..).rev());
        Some((id, path))
    })
}

fn step(path: &PathInfo) -> String {
    format!("{}{}", if path.is_attribute { "@" } else { "" }, path.name)
}

/// An element that never holds anything but attributes and elements has none.
fn has_value(path: &PathInfo) -> bool {
    let has = |traits| path.traits.has(traits);
    has(Traits::HAS_TEXT) || !(has(Traits::HAS_ATTRIBUTES) || has(Traits::HAS_ELEMENTS))
}

fn too_many() -> Error {
    Error::new(
        ErrorKind::Limit,
        "the records have too many distinct paths to make a column of each",
    )
    .with_remedy("name the columns with -c, or write JSON Lines")
}
