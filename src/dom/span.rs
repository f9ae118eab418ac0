//! Between nodes and the bytes of the input.

use std::io::Write;
use std::ops::Range;

use super::test::Test;
use super::tree::Tree;
use super::walk::nth;
use crate::error::{Result, halted};
use crate::format::id::{NodeId, slot};
use crate::format::node::NodeRef;
use crate::format::page::Page;
use crate::format::shape::{Lead, Markup, Shape};
use crate::store::directory::Counted;

fn shape_at(page: &Page, at: u32) -> &Shape {
    &page.code(&page.tokens[at as usize]).shape
}

impl Tree {
    pub fn span(&self, node: NodeRef<'_>) -> Result<Range<u64>> {
        self.reach(node).map(|(span, _)| span)
    }

    /// A node's span, and the pages where that starts and ends.
    fn reach(&self, node: NodeRef<'_>) -> Result<(Range<u64>, [u32; 2])> {
        if node.slot == slot::DOCUMENT {
            return Ok((0..self.catalog.source_bytes(), [0, self.pages - 1]));
        }
        let (page, shape) = (node.page, shape_at(node.page, node.at));
        let holes = page.shapes.holes_of(shape);
        let (start, end) = match (node.slot, node.attribute_hole()) {
            (_, Some(hole)) => {
                (holes[hole as usize].name.start, holes[hole as usize].at + "_\"".len() as u32)
            }
            (slot::LEAD, _) => (shape.text.start, shape.markup_at),
            (slot::MARKUP, _) => (shape.markup_at, shape.text.end),
            (slot::INNER, _) => (holes[holes.len() - 1].at, holes[holes.len() - 1].at + 1),
            _ => (shape.markup_at, shape.markup_at),
        };
        let layout = self.layout(page)?;
        let (start, mut end, mut last) =
            (layout.start(page, node.at, start)?, layout.end(page, node.at, end)?, page.number);
        if node.markup() == Some(Markup::Start) {
            let (number, at) = self.end_token(node)?;
            let page = self.page(number)?;
            (end, last) =
                (self.layout(&page)?.end(&page, at, shape_at(&page, at).text.end)?, number);
        } else if node.slot == slot::LEAD && shape.markup == Markup::Nothing {
            halted(self.text_run(node, &mut |page, at| {
                let shape = shape_at(page, at);
                last = if shape.markup_at == shape.text.start { last } else { page.number };
                Ok(())
            }))?;
            let (page, at) = (self.page(last)?, if last == page.number { node.at } else { 0 });
            end = self.layout(&page)?.end(&page, at, shape_at(&page, at).markup_at)?;
        }
        let (start, first) = self.earlier_start(node)?.unwrap_or((start, page.number));
        Ok((start..end.max(start), [first, last]))
    }

    /// The offset and page of a text node's start, if that is in empty CDATA sections before its page.
    fn earlier_start(&self, node: NodeRef<'_>) -> Result<Option<(u64, u32)>> {
        let mut found = None;
        let earlier = if (node.at, node.slot) == (0, slot::LEAD) { node.page.number } else { 0 };
        for number in (0..earlier).rev() {
            let page = self.page(number)?;
            let Some(at) = (page.tokens.len() as u32).checked_sub(1) else { continue };
            let shape = shape_at(&page, at);
            if shape.markup == Markup::Nothing {
                found = Some((self.layout(&page)?.start(&page, at, shape.text.start)?, number));
            }
            if shape.markup != Markup::Nothing || at > 0 {
                break;
            }
        }
        Ok(found)
    }

    /// Writes the bytes of the input that a node's span covers.
    pub fn write_raw(&self, node: NodeRef<'_>, out: &mut dyn Write) -> Result<()> {
        if node.slot == slot::DOCUMENT {
            return self.write_pages(0..self.pages, out, &|page| page.source());
        }
        let (span, [first, last]) = self.reach(node)?;
        let write_share = |page: &Page, out: &mut dyn Write| -> Result<()> {
            let source = &self.layout(page)?.source;
            let local = |offset: u64| {
                offset.saturating_sub(page.frame.source_start).min(source.len() as u64) as usize
            };
            Ok(out.write_all(&source[local(span.start)..local(span.end)])?)
        };
        write_share(&*self.page(first)?, out)?;
        if last > first {
            self.write_pages(first + 1..last, out, &|page| page.source())?;
            write_share(&*self.page(last)?, out)?;
        }
        Ok(())
    }

    /// The innermost node over a byte of the inputs laid end to end.
    pub fn node_at(&self, offset: u64) -> Result<Option<NodeId>> {
        let Some(stored) = self.stored().filter(|_| offset < self.catalog.source_bytes()) else {
            return Ok(None);
        };
        let (number, page_start) = stored.directory.page_at(offset)?;
        let page = self.page(number)?;
        let offset = offset.saturating_sub(page_start).saturating_add(page.frame.source_start);
        let (layout, mut tokens) = (self.layout(&page)?, 0..page.tokens.len() as u32);
        while !tokens.is_empty() {
            let middle = tokens.start + tokens.len() as u32 / 2;
            let starts_in_time =
                layout.start(&page, middle, shape_at(&page, middle).text.start)? <= offset;
            tokens = if starts_in_time { middle + 1..tokens.end } else { tokens.start..middle };
        }
        let Some(at) = tokens.start.checked_sub(1) else { return Ok(Some(page.frame.outer[0])) };

        let id = |slot| NodeId::new(number, at, slot);
        let mut candidates: Vec<_> = page
            .find(id(slot::MARKUP))
            .iter()
            .flat_map(|node| node.attributes())
            .map(NodeRef::id)
            .collect();
        candidates.extend(
            [slot::INNER, slot::MARKUP, slot::LEAD]
                .map(id)
                .into_iter()
                .filter(|&id| page.find(id).is_some()),
        );
        if at == 0 && page.frame.continues_text && page.frame.depth > 0 {
            let (text, before) = (Test::TEXT, NodeId::DOCUMENT..id(0));
            if let Counted::Found(start) =
                nth(0, |visit| self.nodes_in_backward(before, &text, visit))?
            {
                candidates.push(start);
            }
        }
        let shape = shape_at(&page, at);
        if (shape.lead, shape.markup) == (Lead::None, Markup::Nothing) {
            // Empty CDATA sections may be the start of a text node on a later page.
            let (text, after) = (Test::TEXT, id(0)..NodeId::END);
            candidates.extend(nth(0, |visit| self.nodes_in(&page, after, &text, visit))?.found());
        }
        for candidate in candidates {
            if self.with_node(candidate, |node| self.span(node))?.contains(&offset) {
                return Ok(Some(candidate));
            }
        }
        // What is left of a token is its parent's end tag, or bytes outside the root.
        let token = &page.tokens[at as usize];
        let parent = page.follow(token.parent);
        let is_inside = self.with_node(parent, |node| self.span(node))?.contains(&offset);
        Ok(Some(if is_inside { parent } else { NodeId::DOCUMENT }))
    }
}
