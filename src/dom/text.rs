//! String values.

use std::borrow::Cow;

use super::tree::Tree;
use crate::error::{Flow, Halt, Result, halted};
use crate::format::id::{NodeId, slot};
use crate::format::node::{NodeKind, NodeRef, Written};
use crate::format::page::{BEYOND, Page};
use crate::format::shape::Markup;

impl Tree {
    /// Shows `visit` a node's string value a piece at a time, so that it can be of any size.
    pub fn text(&self, node: NodeRef<'_>, visit: &mut dyn FnMut(Written<'_>) -> Flow) -> Flow {
        if let Some(written) = node.written()? {
            return visit(written);
        }
        match node.kind() {
            NodeKind::Namespace => visit(Written {
                text: &self.namespace_node(node)?.unwrap_or_default().uri,
                syntax: None,
            }),
            NodeKind::Text => {
                self.text_run(node, &mut |page, at| visit(page.lead(&page.tokens[at as usize])?))
            }
            _ => {
                let start = if node.slot == slot::DOCUMENT {
                    node.id()
                } else {
                    NodeId::new(node.page.number, node.at + 1, 0)
                };
                let (range, last) = (start..self.end_of(node)?, self.last_page(node)?);
                text_in(node.page, &range, visit)?;
                (node.page.number + 1..=last)
                    .try_for_each(|number| text_in(&*self.page(number)?, &range, visit))
            }
        }
    }

    /// Shows `visit` the token whose lead starts a text node, and those that it runs on in.
    pub(super) fn text_run(
        &self,
        node: NodeRef<'_>,
        visit: &mut dyn FnMut(&Page, u32) -> Flow,
    ) -> Flow {
        let runs_on = |page: &Page, at: u32| {
            page.tokens
                .get(at as usize)
                .is_none_or(|token| page.code(token).shape.markup == Markup::Nothing)
        };
        visit(node.page, node.at)?;
        let (mut number, mut is_open) = (node.page.number + 1, runs_on(node.page, node.at));
        while is_open && number < self.pages {
            let page = self.page(number)?;
            if !page.tokens.is_empty() {
                visit(&page, 0)?;
            }
            (number, is_open) = (number + 1, runs_on(&page, 0));
        }
        Ok(())
    }

    /// The whole string value, or an error if it is too long for the memory budget.
    #[inline]
    pub fn string<'p>(&self, node: NodeRef<'p>) -> Result<Cow<'p, str>> {
        if let Some(written) = node.written()? {
            return Ok(written.unescape());
        }
        let value = self.string_start(node, self.budget.value())?;
        if value.len() > self.budget.value() {
            return Err(self.budget.exceeded("the text of a node"));
        }
        Ok(value)
    }

    /// The string value, or a start of it that is longer than `enough` bytes.
    #[inline]
    pub fn string_start<'p>(&self, node: NodeRef<'p>, enough: usize) -> Result<Cow<'p, str>> {
        match node.written()? {
            Some(Written { text, syntax: None }) => Ok(text.into()),
            Some(written) if written.text.len() <= enough => Ok(written.unescape()),
            _ => self.gather_start(node, enough).map(Cow::Owned),
        }
    }

    fn gather_start(&self, node: NodeRef<'_>, enough: usize) -> Result<String> {
        let mut value = String::new();
        halted(self.text(node, &mut |piece| {
            match piece.syntax {
                Some(syntax) => syntax.unescape_into(piece.text, &mut value, enough),
                None => value.push_str(piece.text),
            }
            if value.len() > enough { Err(Halt::Enough) } else { Ok(()) }
        }))?;
        Ok(value)
    }
}

/// `range` starts and ends between tokens.
fn text_in(
    page: &Page,
    range: &std::ops::Range<NodeId>,
    visit: &mut dyn FnMut(Written<'_>) -> Flow,
) -> Flow {
    for at in page.tokens_in(range).filter(|&at| NodeId::new(page.number, at, 0) < range.end) {
        let token = &page.tokens[at as usize];
        let lead = page.lead(token)?;
        if !lead.text.is_empty() && token.parent != BEYOND | page.frame.depth {
            visit(lead)?;
        }
        if page.code(token).shape.markup == Markup::Leaf {
            visit(page.inner(token)?)?;
        }
    }
    Ok(())
}
