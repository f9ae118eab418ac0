//! The small productions of XML: names, literals and references.

use xmlparser::XmlCharExt;

use super::Fault;
use super::markup::leading_space;

/// What a sound `&...;` stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reference<'a> {
    Predefined,
    /// A code point, which need not be a character that XML allows.
    Character(u32),
    Entity(&'a str),
}

/// A place in some text. Its faults have offsets in that text.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    text: &'a str,
    pub(super) at: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub(super) fn expected(&self, what: &str) -> Fault {
        Fault::new(self.at, format_args!("expected {what}"))
    }

    pub(super) fn eat(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word);
        self.at += if found { word.len() } else { 0 };
        found
    }

    pub(super) fn expect(&mut self, word: &str) -> Result<(), Fault> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// Passes any whitespace, and tells whether there was some.
    pub(super) fn skip_space(&mut self) -> bool {
        let length = leading_space(self.rest().as_bytes());
        self.at += length;
        length > 0
    }

    pub(super) fn space(&mut self) -> Result<(), Fault> {
        if self.skip_space() { Ok(()) } else { Err(self.expected("whitespace")) }
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Passes the next `terminator`, and returns what is before it.
    pub(super) fn through(&mut self, terminator: &str) -> Result<&'a str, Fault> {
        let missing = || self.expected(&format!("a closing `{terminator}` for this"));
        let (before, _) = self.rest().split_once(terminator).ok_or_else(missing)?;
        self.at += before.len() + terminator.len();
        Ok(before)
    }

    pub(super) fn at_name(&self) -> bool {
        self.rest().starts_with(|c: char| c.is_ascii_alphabetic() || c.is_xml_name_start())
    }

    pub(super) fn name_token(&mut self) -> &'a str {
        self.take_while(|c| c.is_ascii_alphanumeric() || c.is_xml_name())
    }

    pub(super) fn name(&mut self) -> Result<&'a str, Fault> {
        if self.at_name() { Ok(self.name_token()) } else { Err(self.expected("a name")) }
    }

    pub(super) fn at_literal(&self) -> bool {
        self.rest().starts_with(['"', '\''])
    }

    /// What is between quotes, and its offset.
    pub(super) fn literal(&mut self) -> Result<(&'a str, usize), Fault> {
        let quote = ["\"", "'"].into_iter().find(|quote| self.eat(quote));
        let start = self.at;
        Ok((self.through(quote.ok_or_else(|| self.expected("a quoted value"))?)?, start))
    }

    /// The reference whose `&` is next.
    pub(super) fn reference(&mut self) -> Result<Reference<'a>, Fault> {
        let start = self.at;
        self.at += 1;
        let reference = if self.eat("#") {
            let radix = if self.eat("x") { 16 } else { 10 };
            let digits = self.take_while(|c| c.is_digit(radix));
            let code = u32::from_str_radix(digits, radix).unwrap_or(u32::MAX);
            (!digits.is_empty()).then_some(Reference::Character(code))
        } else {
            self.at_name().then(|| match self.name_token() {
                "lt" | "gt" | "amp" | "quot" | "apos" => Reference::Predefined,
                name => Reference::Entity(name),
            })
        };
        let bare = || Fault::new(start, "this & starts no reference").remedy("write it as &amp;");
        reference.filter(|_| self.eat(";")).ok_or_else(bare)
    }
}
