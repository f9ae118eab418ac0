//! Cutting a piece of XML into tokens, each a code and the spans of its values.

use std::borrow::Cow;

use foldhash::HashMap;

use super::lexical::{LeadText, lead_at};
use super::local_paths::{Anchor, LocalPaths};
use super::markup::{MarkupReader, check_match};
use super::matcher::Matcher;
use crate::format::escape::is_space;
use crate::format::id::MAX_TOKENS;
use crate::format::paths::Traits;
use crate::format::shape::{Markup, Shape, Shapes, Span};
use crate::xml::Fault;

/// A shape in one place in the tree. The places are [`LocalPaths`].
#[derive(Clone, Copy)]
pub(super) struct LocalCode {
    pub shape: u32,
    pub markup: Markup,
    /// The element open before a token with this code, and after it.
    pub context: u32,
    pub after: u32,
    /// The element that the token starts; else its context.
    pub path: u32,
    pub count: u32,
    /// The first token with this code.
    pub first: u32,
}

#[derive(Clone, Copy)]
pub(super) struct LocalToken {
    pub code: u32,
    /// Its offset in the text.
    pub start: u32,
    /// The position of its first value among the page's.
    pub values: u32,
}

/// What can be known of a page's structure without the pages before it.
pub(super) struct Structure {
    pub shapes: Shapes,
    pub codes: Vec<LocalCode>,
    pub tokens: Vec<LocalToken>,
    pub paths: LocalPaths,
    /// The tokens that end outer elements.
    pub closers: Vec<u32>,
    /// The element open after the last token.
    pub context: u32,
}

impl Structure {
    #[inline]
    pub fn shape(&self, code: &LocalCode) -> &Shape {
        &self.shapes.list[code.shape as usize]
    }

    #[inline]
    pub fn code_at(&self, token: u32) -> &LocalCode {
        &self.codes[self.tokens[token as usize].code as usize]
    }
}

/// The tokens before the first fault, their values, and that fault.
pub(super) fn tokenize(text: &str, has_controls: bool) -> (Structure, Vec<Span>, Option<Fault>) {
    let mask = |c: char| if c < ' ' && !is_space(c as u8) { '\x7f' } else { c };
    let mut tokenizer = Tokenizer {
        text,
        masked: if has_controls { text.chars().map(mask).collect() } else { text.into() },
        found: Structure {
            shapes: Shapes::default(),
            codes: Vec::new(),
            tokens: Vec::with_capacity(text.len().min(1 << 20) / 24),
            paths: LocalPaths::new(),
            closers: Vec::new(),
            context: 0,
        },
        values: Vec::with_capacity(text.len().min(1 << 20) / 16),
        matcher: Matcher::new(),
        shape_numbers: HashMap::default(),
        code_numbers: HashMap::default(),
        shape_text: String::new(),
    };
    let fault = tokenizer.run().err();
    (tokenizer.found, tokenizer.values, fault)
}

struct Tokenizer<'t> {
    text: &'t str,
    masked: Cow<'t, str>,
    found: Structure,
    values: Vec<Span>,
    matcher: Matcher,
    shape_numbers: HashMap<Box<str>, u32>,
    /// By context and shape.
    code_numbers: HashMap<(u32, u32), u32>,
    shape_text: String,
}

impl Tokenizer<'_> {
    fn run(&mut self) -> Result<(), Fault> {
        let mut start = 0;
        while start < self.text.len() {
            let (context, values) = (self.found.context, self.values.len() as u32);
            let lead = lead_at(self.text, start);
            let bucket = Matcher::bucket(self.text, context, lead);
            let known = self.matcher.recognise(
                self.text,
                &self.found.shapes,
                (bucket, context, lead),
                &mut self.values,
            );
            let (code, end) = known.map_or_else(|| self.learn(bucket, lead), Ok)?;
            self.found.tokens.push(LocalToken { code, start: start as u32, values });
            self.enter(code);
            start = end;
        }
        match self.found.tokens.get(MAX_TOKENS as usize) {
            Some(excess) => {
                Err(Fault::new(excess.start as usize, "a page has too many tags").limit())
            }
            None => Ok(()),
        }
    }

    #[inline]
    fn enter(&mut self, code: u32) {
        let found = &mut self.found;
        let code = &mut found.codes[code as usize];
        code.count += 1;
        found.context = code.after;
        if code.markup.is_element() {
            let parent_opened = found.paths[code.context].opened;
            let path = &mut found.paths[code.path];
            if path.opened > parent_opened {
                path.traits.add(Traits::REPEATS);
            }
            path.opened = found.tokens.len() as u32;
        }
    }

    #[inline(never)]
    fn learn(&mut self, bucket: usize, lead: LeadText) -> Result<(u32, usize), Fault> {
        self.shape_text.clear();
        let (shape, values) = (&mut self.shape_text, &mut self.values);
        let end = MarkupReader {
            text: self.text,
            masked: &self.masked,
            shape,
            values,
            copied: lead.start,
        }
        .read(lead)?;
        let shape = match self.shape_numbers.get(self.shape_text.as_str()) {
            Some(&shape) => shape,
            None => self.add_shape(lead.end)?,
        };
        let code = match self.code_numbers.get(&(self.found.context, shape)) {
            Some(&code) => code,
            None => self.add_code(shape, lead.end)?,
        };
        self.matcher.remember(bucket, code);
        Ok((code, end))
    }

    fn add_shape(&mut self, offset: usize) -> Result<u32, Fault> {
        let shapes = &mut self.found.shapes;
        let number =
            shapes.push(&self.shape_text).map_err(|_| Fault::new(offset, "a tag is malformed"))?;
        self.matcher.add_shape(shapes, &shapes.list[number as usize]);
        self.shape_numbers.insert(self.shape_text.as_str().into(), number);
        Ok(number)
    }

    fn add_code(&mut self, number: u32, offset: usize) -> Result<u32, Fault> {
        let Structure { shapes, codes, tokens, paths, closers, context } = &mut self.found;
        let (shape, context, first) =
            (&shapes.list[number as usize], *context, tokens.len() as u32);
        let (mut path, mut after) = (context, context);
        if shape.markup.is_element() {
            path = paths.below(
                Anchor::Element { parent: context },
                shapes,
                shape.name,
                shape.name_key,
            );
            after = if shape.markup == Markup::Start { path } else { context };
        } else if shape.markup == Markup::End {
            // The context fixes the name, so one check serves every token with this code.
            match paths[context].anchor {
                Anchor::Outer(_) => closers.push(first),
                _ => check_match(shapes.str(paths[context].name), shapes.str(shape.name), offset)?,
            }
            after = paths.above(context);
        }
        codes.push(LocalCode {
            shape: number,
            markup: shape.markup,
            context,
            after,
            path,
            count: 0,
            first,
        });
        self.matcher.add_code(context, number, shape);
        self.code_numbers.insert((context, number), codes.len() as u32 - 1);
        Ok(codes.len() as u32 - 1)
    }
}
