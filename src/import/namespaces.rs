//! Checking prefixes against the declarations in scope.

use foldhash::{HashMap, HashSet};

use super::tokenize::Structure;
use crate::format::catalog::{Pairs, XML_NAMESPACE};
use crate::format::shape::{Shape, Shapes, split_name};
use crate::xml::{Note, Notes};

const XMLNS_NAMESPACE: &str = "http://www.w3.org/2000/xmlns/";

#[derive(Default)]
pub(super) struct Namespaces {
    pub strict: bool,
    /// Every binding seen, for the catalog.
    pub bindings: Pairs,
    /// The declarations in scope, outermost first, each with the depth of its element.
    declared: Vec<(Box<str>, u32)>,
    /// For each prefix, its URIs in scope, innermost last.
    uris: HashMap<Box<str>, Vec<Box<str>>>,
    /// Of the prefixes and URIs in scope.
    pub bytes: usize,
}

/// The prefixed names of a start tag, the element's first.
fn prefixed<'s>(shapes: &'s Shapes, shape: &Shape) -> impl Iterator<Item = (&'s str, &'s str)> {
    let element = shape.markup.is_element().then_some(shape.name);
    let names = element.into_iter().chain(shapes.attributes_of(shape).iter().map(|hole| hole.name));
    names
        .map(|name| split_name(shapes.str(name)))
        .filter(|(prefix, _)| !matches!(*prefix, "" | "xml"))
}

impl Namespaces {
    /// `depths` has the depth of each local path. An error has the token and the cause.
    pub fn check_page(
        &mut self,
        page: &Structure,
        depths: &[u32],
        notes: &mut Notes,
    ) -> Result<(), (u32, String)> {
        let shapes = &page.shapes;
        let matters =
            |shape: &Shape| shape.declares_namespaces() || prefixed(shapes, shape).next().is_some();
        let matters: Vec<bool> = shapes.list.iter().map(matters).collect();
        if !matters.contains(&true) {
            self.leave(depths.iter().copied().min().unwrap_or(0));
            return Ok(());
        }
        // A shape that passed need not be checked again until the scope changes.
        let (mut passed_in, mut scope) = (vec![0; shapes.list.len()], 1_u32);
        for (token, at) in page.tokens.iter().zip(0..) {
            let code = &page.codes[token.code as usize];
            let (number, depth) = (code.shape as usize, depths[code.context as usize]);
            scope += u32::from(self.leave(depth));
            if matters[number] && passed_in[number] != scope {
                let (shape, is_new) = (&shapes.list[number], passed_in[number] == 0);
                let fail = |cause| (at, cause);
                for (prefix, uri) in shapes.declarations_of(shape) {
                    self.declare(prefix, &uri, depth + 1, is_new).map_err(fail)?;
                }
                let is_bound = self.resolve(shapes, shape, notes).map_err(fail)?;
                passed_in[number] = if is_bound { scope } else { u32::MAX };
                scope += u32::from(shape.declares_namespaces());
            }
        }
        self.leave(depths[page.context as usize]);
        Ok(())
    }

    /// Drops the declarations of elements deeper than `depth`, and tells whether there were any.
    #[inline]
    fn leave(&mut self, depth: u32) -> bool {
        let before = self.declared.len();
        while let Some((prefix, _)) = self.declared.pop_if(|(_, declared_at)| *declared_at > depth)
        {
            let uris = self.uris.get_mut(&prefix);
            let (uri, left) = uris.map_or((None, 0), |uris| (uris.pop(), uris.len()));
            self.bytes -= prefix.len() + uri.map_or(0, |uri| uri.len());
            if left == 0 {
                self.uris.remove(&prefix);
            }
        }
        self.declared.len() < before
    }

    fn declare(&mut self, prefix: &str, uri: &str, depth: u32, is_new: bool) -> Result<(), String> {
        if prefix == "xmlns"
            || uri == XMLNS_NAMESPACE
            || (prefix == "xml") != (uri == XML_NAMESPACE)
        {
            return Err("the prefixes xml and xmlns and their namespaces are reserved".into());
        } else if !prefix.is_empty() && uri.is_empty() {
            return Err(format!("the prefix {prefix} cannot be bound to an empty namespace"));
        } else if is_new {
            self.bindings.insert(prefix, uri);
        }
        if !prefix.is_empty() {
            self.bytes += prefix.len() + uri.len();
            self.declared.push((prefix.into(), depth));
            self.uris.entry(prefix.into()).or_default().push(uri.into());
        }
        Ok(())
    }

    /// Whether every prefix of a tag is bound.
    fn resolve(
        &mut self,
        shapes: &Shapes,
        shape: &Shape,
        notes: &mut Notes,
    ) -> Result<bool, String> {
        let element_is_prefixed = !matches!(split_name(shapes.str(shape.name)).0, "" | "xml");
        let (mut attributes, mut all_bound) = (HashSet::default(), true);
        for (index, (prefix, local)) in prefixed(shapes, shape).enumerate() {
            match self.uris.get(prefix).and_then(|uris| uris.last()) {
                Some(_) if index == 0 && element_is_prefixed => {}
                Some(uri) if attributes.insert((uri, local)) => {}
                Some(uri) => {
                    return Err(format!("two attributes are named {local} in the namespace {uri}"));
                }
                None if self.strict || prefix == "xmlns" => {
                    return Err(format!("the prefix {prefix} is not declared"));
                }
                None => {
                    self.bindings.insert(prefix, "");
                    notes.add(Note::UndeclaredPrefix, 1);
                    all_bound = false;
                }
            }
        }
        Ok(all_bound)
    }
}
