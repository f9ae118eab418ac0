//! Telling the user which name in an expression the document does not have.

use super::plan::Bindings;
use super::plan::automaton::PathSet;
use super::plan::step::Move;
use super::plan::term::Program;
use super::plan::trace::{Stop, Tracer};
use super::syntax::Axis;
use crate::dom::test::Names;
use crate::format::catalog::Catalog;
use crate::format::paths::{PathId, PathInfo, PathTable};
use crate::format::shape::split_name;

/// Names less alike than this are no help.
const LEAST_LIKENESS: f64 = 0.5;

/// A sentence for each step that can match nothing because of its name.
pub(crate) fn missing_names(
    program: &Program,
    table: &PathTable,
    current: &PathSet,
) -> Vec<String> {
    let mut hints = Vec::new();
    let mut visit = |stop: Stop<'_>| {
        let to = &stop.steps[0].to;
        if !stop.to.is_exact()
            || stop.from.ids.is_empty()
            || matches!(to.axis, Axis::Itself | Axis::Parent)
        {
            return;
        }
        let is_reached = |name: &&str| {
            stop.to.ids.iter().any(|&id| table.get(id).is_some_and(|path| path.name == *name))
        };
        for name in spelled_out(&to.test.names).into_iter().filter(|name| !is_reached(name)) {
            let hint = hint(table, stop.from, to, name);
            hints.extend((!hints.contains(&hint)).then_some(hint));
        }
    };
    Tracer { table, current, visit: &mut visit }.term(&program.term, current, 0);
    hints
}

fn spelled_out<'n>(names: &'n Names<'_>) -> Vec<&'n str> {
    match names {
        Names::Exactly(_, name) => vec![name],
        Names::OneOf(choices) => choices.iter().flat_map(spelled_out).collect(),
        Names::Any | Names::Local(_) | Names::Prefix(_) => Vec::new(),
    }
}

/// A sentence for each way in which the expression's namespaces miss the document's.
pub(super) fn missed_namespaces(bindings: &Bindings, catalog: &Catalog) -> Vec<String> {
    let known = || catalog.bindings.known.iter().filter(|(_, uri)| !uri.is_empty());
    let is_absent = |bound: &&String| {
        !bound.is_empty() && !catalog.bindings.truncated && known().all(|(_, uri)| uri != *bound)
    };
    let absent = bindings.namespaces.values().filter(is_absent).map(|bound| {
        let nearest = known().map(|(_, uri)| uri).min_by_key(|uri| strsim::levenshtein(uri, bound));
        let suggestion = nearest.map(|uri| format!("; it has {uri}")).unwrap_or_default();
        format!("the document has no namespace {bound}{suggestion}")
    });
    let is_unreachable = |(prefix, uri): &&(String, String)| {
        bindings.strict
            && prefix.is_empty()
            && bindings.namespaces.values().all(|bound| bound != uri)
    };
    let unreachable = known().find(is_unreachable).map(|(_, uri)| {
        format!(
            "under --strict, elements in the default namespace need a prefix, as from --ns d={uri}"
        )
    });
    absent.chain(unreachable).collect()
}

fn hint(table: &PathTable, from: &PathSet, to: &Move, name: &str) -> String {
    let is_attribute = to.axis == Axis::Attribute;
    let is_near = |path: &PathInfo| {
        !matches!(to.axis, Axis::Child | Axis::Attribute) || from.contains(path.parent)
    };
    let place = match &from.ids[..] {
        [PathId::DOCUMENT] if to.axis == Axis::Child => "at the top of the document".into(),
        [only] if *only != PathId::DOCUMENT && to.axis.stays_inside() => {
            format!("under {}", table.display(*only))
        }
        [first, ..] if from.ids.len() > 1 => format!("under {} or the like", table.display(*first)),
        _ => "in the document".into(),
    };
    let written =
        |name: &str, is_attribute| format!("{}{name}", if is_attribute { "@" } else { "" });
    let likeness = |path: &PathInfo| {
        let local = |name| split_name(name).1.to_lowercase();
        strsim::normalized_damerau_levenshtein(&local(name), &local(&path.name))
            - 0.01 * f64::from(path.is_attribute != is_attribute)
    };
    let is_other = |path: &PathInfo| path.name != name || path.is_attribute != is_attribute;
    let near = table
        .iter()
        .skip(1)
        .filter(|(_, path)| is_near(path) && is_other(path))
        .map(|(_, path)| (likeness(path), path));
    let nearest =
        near.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(likeness, _)| *likeness >= LEAST_LIKENESS);
    let elsewhere = table.iter().skip(1).find(|(_, path)| !is_other(path));
    let suggestion = match (nearest, elsewhere) {
        (Some((likeness, path)), _) if likeness > 0.9 || elsewhere.is_none() => {
            format!("; did you mean `{}`?", written(&path.name, path.is_attribute))
        }
        (_, Some((id, _))) => format!("; there is one at {}", table.display(id)),
        _ => String::new(),
    };
    format!("no `{}` {place}{suggestion}", written(name, is_attribute))
}
