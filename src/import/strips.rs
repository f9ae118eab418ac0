//! A page's values, regrouped from document order into one strip for each hole of each code.

use super::local_paths::Anchor;
use super::tokenize::Structure;
use crate::format::escape::Syntax;
use crate::format::shape::{Lead, Markup, Span};

/// Whose values a strip holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Attribute,
    /// The whole content of an element.
    Leaf,
    /// Text among other children.
    Lead,
    /// A comment or an instruction.
    Aside,
}

impl Role {
    pub fn syntax(self) -> Syntax {
        match self {
            Self::Attribute => Syntax::Attribute,
            Self::Leaf | Self::Lead => Syntax::Text,
            Self::Aside => Syntax::Verbatim,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Strip {
    pub role: Role,
    /// The attribute's or the element's path, or that of the element around the text.
    pub path: u32,
    pub code: u32,
    hole: u32,
    /// Of its values, without their terminators.
    pub bytes: u32,
}

pub(super) struct Strips<'a> {
    pub text: &'a str,
    /// In document order.
    pub values: &'a [Span],
    /// In order of code, then hole.
    pub list: Vec<Strip>,
    /// The tokens in order of code, each as the position of its first value.
    by_code: Vec<u32>,
    /// Where each code's tokens start in `by_code`, and the last code's end.
    code_starts: Vec<u32>,
}

impl<'a> Strips<'a> {
    /// Adds the attributes' paths to `structure`.
    pub fn new(text: &'a str, values: &'a [Span], structure: &mut Structure) -> Self {
        // Filled with each code's start one place on; dealing the tokens out then leaves the starts in place.
        let mut code_starts = vec![0, 0];
        code_starts.extend(structure.codes.iter().scan(0, |sum, code| {
            *sum += code.count;
            Some(*sum)
        }));
        let mut by_code = vec![0; structure.tokens.len()];
        for token in &structure.tokens {
            let next = &mut code_starts[token.code as usize + 1];
            by_code[*next as usize] = token.values;
            *next += 1;
        }
        let mut strips = Self { text, values, list: Vec::new(), by_code, code_starts };
        let Structure { shapes, codes, paths, .. } = structure;
        for (code, number) in codes.iter().zip(0..) {
            let shape = &shapes.list[code.shape as usize];
            for (hole, index) in shapes.holes_of(shape).iter().zip(0..) {
                let (role, path) = if shape.attribute_holes().contains(&index) {
                    let anchor = Anchor::Attribute { parent: code.path };
                    (Role::Attribute, paths.below(anchor, shapes, hole.name, hole.name_key))
                } else if index == 0 && shape.lead == Lead::Hole {
                    (Role::Lead, code.context)
                } else {
                    (if shape.markup == Markup::Leaf { Role::Leaf } else { Role::Aside }, code.path)
                };
                let strip = Strip { role, path, code: number, hole: index, bytes: 0 };
                strips
                    .list
                    .push(Strip { bytes: strips.spans(&strip).map(Span::len).sum(), ..strip });
            }
        }
        strips
    }

    #[inline]
    pub fn spans(&self, strip: &Strip) -> impl ExactSizeIterator<Item = Span> + use<'_> {
        let (code, hole) = (strip.code as usize, strip.hole);
        let tokens =
            &self.by_code[self.code_starts[code] as usize..self.code_starts[code + 1] as usize];
        tokens.iter().map(move |first| self.values[(first + hole) as usize])
    }
}
