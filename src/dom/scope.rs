//! The namespaces in scope at an element.

use std::borrow::Cow;

use foldhash::HashSet;

use super::tree::Tree;
use crate::error::{Flow, Halt, Result, halted};
use crate::format::catalog::XML_NAMESPACE;
use crate::format::id::slot;
use crate::format::node::{NodeKind, NodeRef};
use crate::format::shape::split_name;

#[derive(Default)]
pub(crate) struct Binding {
    /// Empty for the default namespace.
    pub prefix: String,
    pub uri: String,
}

impl Tree {
    /// Shows `visit` the declarations on `element` and above it, nearest first.
    fn declarations(
        &self,
        element: NodeRef<'_>,
        mut visit: impl FnMut(&str, Cow<'_, str>) -> Flow,
    ) -> Result<()> {
        let bindings = &self.catalog.bindings;
        if !bindings.truncated && bindings.known.iter().all(|(_, uri)| uri.is_empty()) {
            return Ok(());
        }
        let mut declared_on = |node: NodeRef<'_>| {
            let mut declarations =
                node.shape().into_iter().flat_map(|shape| node.page.shapes.declarations_of(shape));
            declarations.try_for_each(|(prefix, uri)| visit(prefix, uri))
        };
        halted(declared_on(element).and_then(|()| self.ancestors(element, &mut declared_on)))
            .map(drop)
    }

    /// The bindings in scope at an element, nearest first, without that of `xml`.
    pub fn scope(&self, element: NodeRef<'_>) -> Result<Vec<Binding>> {
        let (mut scope, mut seen) = (Vec::new(), HashSet::default());
        self.declarations(element, |prefix, uri| {
            if seen.insert(prefix.to_owned()) && prefix != "xml" && !uri.is_empty() {
                scope.push(Binding { prefix: prefix.into(), uri: uri.into() });
            }
            Ok(())
        })?;
        Ok(scope)
    }

    /// What the namespace nodes of an element stand for, in the order of their slots.
    pub fn namespace_nodes(
        &self,
        element: NodeRef<'_>,
    ) -> Result<impl Iterator<Item = Binding> + use<>> {
        let xml = Binding { prefix: "xml".into(), uri: XML_NAMESPACE.into() };
        Ok([xml]
            .into_iter()
            .chain(self.scope(element)?)
            .take((slot::ATTRIBUTES - slot::NAMESPACES) as usize))
    }

    pub(super) fn namespace_node(&self, node: NodeRef<'_>) -> Result<Option<Binding>> {
        let mut bindings = self.namespace_nodes(NodeRef { slot: slot::MARKUP, ..node })?;
        Ok(bindings.nth((node.slot - slot::NAMESPACES) as usize))
    }

    /// The name as written, or a namespace node's prefix.
    pub fn name<'p>(&self, node: NodeRef<'p>) -> Result<Cow<'p, str>> {
        Ok(if node.kind() == NodeKind::Namespace {
            self.namespace_node(node)?.unwrap_or_default().prefix.into()
        } else {
            node.name().into()
        })
    }

    /// Empty for no namespace.
    pub fn namespace_uri(&self, node: NodeRef<'_>) -> Result<String> {
        let mut found = String::new();
        match (node.kind(), split_name(node.name()).0) {
            (NodeKind::Element | NodeKind::Attribute, "xml") => found = XML_NAMESPACE.into(),
            (NodeKind::Attribute, "") => {}
            (NodeKind::Element | NodeKind::Attribute, wanted) => {
                self.declarations(node, |prefix, uri| {
                    if prefix != wanted {
                        return Ok(());
                    }
                    found = uri.into();
                    Err(Halt::Enough)
                })?
            }
            _ => {}
        }
        Ok(found)
    }
}
