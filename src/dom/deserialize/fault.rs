//! Why a node does not fit a type, and where it is.

use std::fmt::{self, Display};

use crate::dom::Node;
use crate::dom::test::Test;
use crate::dom::tree::Tree;
use crate::dom::walk::nth;
use crate::error::{Error, ErrorKind, Result};
use crate::format::id::NodeId;
use crate::format::node::{NodeKind, NodeRef};

/// A longer path is shown by its end.
const SHOWN_STEPS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) enum Cause {
    Missing(&'static str),
    Duplicate(&'static str),
    Other,
}

/// An error whose place is still only an id, since many are never shown.
#[derive(Debug)]
pub(super) struct Fault {
    error: Error,
    pub cause: Cause,
    /// The innermost node that was being read.
    pub place: Option<NodeId>,
}

impl Fault {
    pub fn at(self, node: Node<'_>) -> Self {
        Self { place: self.place.or(Some(node.id())), ..self }
    }

    /// The error, with the path and span of its node. `top` is the node that was deserialized.
    pub fn explain(self, top: Node<'_>) -> Error {
        if !matches!(self.error.kind(), ErrorKind::Deserialize | ErrorKind::Limit) {
            return self.error;
        }
        let node = self.place.map_or(top, |id| top.at(id));
        match path(node).and_then(|path| Ok((path, node.span()?))) {
            Ok((path, span)) => self.error.about(format!("{path} (bytes {span:?})")),
            Err(error) => error,
        }
    }
}

fn path(node: Node<'_>) -> Result<String> {
    let (mut steps, mut next) = (Vec::new(), Some(node));
    while let Some(node) = next.filter(|node| node.id() != NodeId::DOCUMENT) {
        if steps.len() == SHOWN_STEPS {
            steps.push(String::new());
            break;
        }
        steps.push(node.with(|found| Ok(step(node.tree(), found)))?);
        next = node.parent()?;
    }
    steps.reverse();
    Ok(format!("/{}", steps.join("/")))
}

fn step(tree: &Tree, node: NodeRef<'_>) -> String {
    let name = node.name();
    match node.kind() {
        NodeKind::Element => match position(tree, node) {
            Ok(position) => format!("{name}[{position}]"),
            // The siblings before a streamed record are gone.
            Err(_) => name.into(),
        },
        NodeKind::Attribute => format!("@{name}"),
        NodeKind::Text => "text()".into(),
        _ => "node()".into(),
    }
}

/// Among the siblings of its name, from 1.
fn position(tree: &Tree, element: NodeRef<'_>) -> Result<u64> {
    let (test, parent) = (Test::elements(element.name()), element.parent().unwrap_or_default());
    let count_from = |from| {
        let counted = tree.with_node(parent, |it| tree.nth_child(it, &test, from, u64::MAX))?;
        Ok::<_, Error>(counted.and_then(|counted| counted.short()))
    };
    let before = match count_from(parent.next())?.zip(count_from(element.id())?) {
        Some((all, rest)) => Some(all.saturating_sub(rest)),
        None => nth(u64::MAX, |visit| tree.preceding_siblings(element, &test, visit))?.short(),
    };
    Ok(before.unwrap_or_default() + 1)
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, cause: Cause::Other, place: None }
    }
}

impl serde::de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Error::new(ErrorKind::Deserialize, message).into()
    }

    fn missing_field(field: &'static str) -> Self {
        Self {
            cause: Cause::Missing(field),
            ..Self::custom(format_args!("missing field `{field}`"))
        }
    }

    fn duplicate_field(field: &'static str) -> Self {
        let fault = Self::custom(format_args!("duplicate field `{field}`"));
        Self { cause: Cause::Duplicate(field), ..fault }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for Fault {}
