//! Walks along the tree's links, across pages.

use std::ops::Range;

use super::test::Test;
use super::tree::Tree;
use crate::error::{Flow, Halt, Result, halted};
use crate::format::branch::Branch;
use crate::format::id::{MAX_TOKENS, NodeId, slot};
use crate::format::node::{NodeKind, NodeRef};
use crate::format::page::{BEYOND, Page};
use crate::format::shape::Markup;
use crate::store::directory::Counted;

/// After this many pages with no match, asking the directory is cheaper than reading on.
const PATIENCE: u32 = 2;

/// What a walk does with each node.
pub(crate) trait Visit: FnMut(NodeRef<'_>) -> Flow {}

impl<F: FnMut(NodeRef<'_>) -> Flow + ?Sized> Visit for F {}

/// A page and a token in it, where a walk goes on; `None` when it is over.
type Resume = Result<Option<(u32, u32)>, Halt>;

impl Tree {
    /// Runs `step` in the page in hand, then wherever it says.
    #[inline]
    fn across(&self, page: &Page, at: u32, mut step: impl FnMut(&Page, u32) -> Resume) -> Flow {
        let mut next = step(page, at)?;
        while let Some((number, at)) = next.filter(|&(number, _)| number < self.pages) {
            next = step(&*self.page(number)?, at)?;
        }
        Ok(())
    }

    #[inline]
    pub fn children(
        &self,
        node: NodeRef<'_>,
        test: &Test<'_>,
        visit: &mut (impl Visit + ?Sized),
    ) -> Flow {
        match node.markup() {
            Some(Markup::Start) => self.siblings_from(node.page, node.at + 1, true, test, visit),
            Some(Markup::Leaf) if test.wants(NodeKind::Text) => {
                visit(NodeRef { slot: slot::INNER, ..node })
            }
            None if node.slot == slot::DOCUMENT => {
                self.siblings_from(node.page, 0, true, test, visit)
            }
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn following_siblings(
        &self,
        node: NodeRef<'_>,
        test: &Test<'_>,
        visit: &mut (impl Visit + ?Sized),
    ) -> Flow {
        match node.slot {
            slot::LEAD => self.siblings_from(node.page, node.at, false, test, visit),
            slot::MARKUP => match self.end_token(node)? {
                (page, end) if page == node.page.number => {
                    self.siblings_from(node.page, end + 1, true, test, visit)
                }
                (page, end) => self.siblings_from(&*self.page(page)?, end + 1, true, test, visit),
            },
            _ => Ok(()),
        }
    }

    #[inline]
    fn siblings_from(
        &self,
        page: &Page,
        at: u32,
        mut with_lead: bool,
        test: &Test<'_>,
        visit: &mut (impl Visit + ?Sized),
    ) -> Flow {
        let (wants_text, mut last_match) = (test.wants(NodeKind::Text), page.number);
        self.across(page, at, |page, mut at| {
            if page.number > last_match + PATIENCE
                && let Some(next) = self.leap(page, at, test)?
            {
                last_match = next.page();
                return Ok(Some((next.page(), next.token())));
            }
            while let Some(token) = page.tokens.get(at as usize) {
                if std::mem::replace(&mut with_lead, true) && wants_text && page.has_lead(at, token)
                {
                    visit(page.node(at, slot::LEAD))?;
                }
                let shape = &page.code(token).shape;
                if shape.markup == Markup::End {
                    return Ok(None);
                } else if test.admits_markup(page, shape) {
                    last_match = page.number;
                    visit(page.node(at, slot::MARKUP))?;
                }
                if token.end & BEYOND != 0 {
                    let (page, end) = self.end_token(page.node(at, slot::MARKUP))?;
                    return Ok(Some((page, end + 1)));
                }
                at = token.end + 1;
            }
            Ok(Some((page.number + 1, 0)))
        })
    }

    /// The next sibling from a token that `test` names, or [`NodeId::END`], if the directory can tell.
    #[inline(never)]
    fn leap(&self, page: &Page, at: u32, test: &Test<'_>) -> Result<Option<NodeId>> {
        let parent =
            page.follow(page.tokens.get(at as usize).map_or(page.last_open, |token| token.parent));
        let from = NodeId::new(page.number, at, 0);
        let found = self.with_node(parent, |parent| self.nth_child(parent, test, from, 0))?;
        Ok(found.map(|found| if let Counted::Found(id) = found { id } else { NodeId::END }))
    }

    /// Last first.
    pub fn children_backward(
        &self,
        node: NodeRef<'_>,
        test: &Test<'_>,
        visit: &mut (impl Visit + ?Sized),
    ) -> Flow {
        let (page, at) = match node.markup() {
            Some(Markup::Start) => self.end_token(node)?,
            None if node.slot == slot::DOCUMENT => (self.pages - 1, MAX_TOKENS),
            _ => return self.children(node, test, visit),
        };
        self.siblings_before(&*self.page(page)?, at, true, test, visit)
    }

    /// Nearest first.
    pub fn preceding_siblings(
        &self,
        node: NodeRef<'_>,
        test: &Test<'_>,
        visit: &mut (impl Visit + ?Sized),
    ) -> Flow {
        match node.slot {
            slot::LEAD | slot::MARKUP => {
                self.siblings_before(node.page, node.at, node.slot == slot::MARKUP, test, visit)
            }
            _ => Ok(()),
        }
    }

    fn siblings_before(
        &self,
        page: &Page,
        at: u32,
        with_lead: bool,
        test: &Test<'_>,
        visit: &mut (impl Visit + ?Sized),
    ) -> Flow {
        let wants_text = test.wants(NodeKind::Text);
        let has_lead = |page: &Page, at: u32| {
            wants_text && page.tokens.get(at as usize).is_some_and(|token| page.has_lead(at, token))
        };
        if with_lead && has_lead(page, at) {
            visit(page.node(at, slot::LEAD))?;
        }
        // Whether the walk has just come from the end tag of the token before it.
        let mut from_end = false;
        self.across(page, at, |page, at| {
            let mut before = at.min(page.tokens.len() as u32);
            while let Some(at) = before.checked_sub(1) {
                let token = &page.tokens[at as usize];
                let shape = &page.code(token).shape;
                if shape.markup == Markup::End {
                    let start = page.follow(token.parent);
                    from_end = true;
                    return Ok(
                        (start != NodeId::DOCUMENT).then_some((start.page(), start.token() + 1))
                    );
                } else if !std::mem::take(&mut from_end) && shape.markup == Markup::Start {
                    return Ok(None);
                }
                if test.admits_markup(page, shape) {
                    visit(page.node(at, slot::MARKUP))?;
                }
                if has_lead(page, at) {
                    visit(page.node(at, slot::LEAD))?;
                }
                before = at;
            }
            Ok(page.number.checked_sub(1).map(|previous| (previous, MAX_TOKENS)))
        })
    }

    /// Nearest first, up to the document.
    pub fn ancestors(&self, node: NodeRef<'_>, visit: &mut (impl Visit + ?Sized)) -> Flow {
        let mut next = node.parent();
        while let Some(id) = next {
            next = self
                .with_near(node.page, id, |ancestor| visit(ancestor).map(|()| ancestor.parent()))?;
        }
        Ok(())
    }

    /// The nodes with ids in `range`, but for attributes, namespace nodes and the document.
    pub fn nodes_in(
        &self,
        near: &Page,
        range: Range<NodeId>,
        test: &Test<'_>,
        visit: &mut (impl Visit + ?Sized),
    ) -> Flow {
        let (first, end) = (range.start.page(), self.pages.min(range.end.page().saturating_add(1)));
        let mut in_page = |number| match number == near.number {
            true => near.nodes_in(&range, test, visit),
            false => self.page(number)?.nodes_in(&range, test, visit),
        };
        let rest = end.min(first + PATIENCE)..end;
        (first..rest.start).try_for_each(&mut in_page)?;
        match self.stored().zip(test.element_name()).filter(|_| !rest.is_empty()) {
            Some((stored, name)) => {
                let paths = self.catalog.paths.named(name);
                stored
                    .directory
                    .pages(rest, |branch: &Branch| Ok(branch.children_on(&paths)))
                    .try_for_each(|page| in_page(page?))
            }
            None => rest.into_iter().try_for_each(in_page),
        }
    }

    /// As [`Self::nodes_in`], last first.
    pub fn nodes_in_backward(
        &self,
        range: Range<NodeId>,
        test: &Test<'_>,
        visit: &mut (impl Visit + ?Sized),
    ) -> Flow {
        for number in (range.start.page()..self.pages.min(range.end.page().saturating_add(1))).rev()
        {
            let page = self.page(number)?;
            for at in page.tokens_in(&range).rev() {
                let wanted = |node: &NodeRef<'_>| range.contains(&node.id()) && test.admits(*node);
                let slots = [slot::INNER, slot::MARKUP, slot::LEAD].into_iter();
                slots
                    .filter_map(|slot| page.find(NodeId::new(number, at, slot)))
                    .filter(wanted)
                    .try_for_each(&mut *visit)?;
            }
        }
        Ok(())
    }
}

impl Page {
    /// The tokens that may have a node in `range`.
    pub(crate) fn tokens_in(&self, range: &Range<NodeId>) -> Range<u32> {
        let clamp = |id: NodeId, beyond: u32| match id.page().cmp(&self.number) {
            std::cmp::Ordering::Less => 0,
            std::cmp::Ordering::Equal => (id.token() + beyond).min(self.tokens.len() as u32),
            std::cmp::Ordering::Greater => self.tokens.len() as u32,
        };
        clamp(range.start, 0)..clamp(range.end, 1)
    }

    /// This page's share of [`Tree::nodes_in`].
    #[inline]
    pub(crate) fn nodes_in(
        &self,
        range: &Range<NodeId>,
        test: &Test<'_>,
        visit: &mut (impl Visit + ?Sized),
    ) -> Flow {
        let wants_text = test.wants(NodeKind::Text);
        let mut offer =
            |node: NodeRef<'_>| if range.contains(&node.id()) { visit(node) } else { Ok(()) };
        for at in self.tokens_in(range) {
            let token = &self.tokens[at as usize];
            let shape = &self.code(token).shape;
            if wants_text && self.has_lead(at, token) {
                offer(self.node(at, slot::LEAD))?;
            }
            if test.admits_markup(self, shape) {
                offer(self.node(at, slot::MARKUP))?;
            }
            if wants_text && shape.markup == Markup::Leaf {
                offer(self.node(at, slot::INNER))?;
            }
        }
        Ok(())
    }
}

/// The node after the first `skip` of a walk.
#[inline]
pub(crate) fn nth(
    skip: u64,
    walk: impl FnOnce(&mut dyn FnMut(NodeRef<'_>) -> Flow) -> Flow,
) -> Result<Counted<NodeId>> {
    let (mut seen, mut found) = (0, NodeId::DOCUMENT);
    let stopped = halted(walk(&mut |node| {
        (seen, found) = (seen + 1, node.id());
        if seen > skip { Err(Halt::Enough) } else { Ok(()) }
    }))?;
    Ok(if stopped { Counted::Found(found) } else { Counted::Short(seen) })
}
