//! Entities in attribute values, default values, and values that are lists of tokens.

use std::borrow::Cow;
use std::ops::Range;

use super::Expander;
use crate::format::escape::is_space;
use crate::limits::{ENTITY_BYTES, MARKUP_BYTES};
use crate::xml::Fault;
use crate::xml::dtd::Rules;
use crate::xml::markup::{Shape, Tag, tag_name};
use crate::xml::scanner::{Reference, Scanner};

/// A range of the source, and its replacement.
type Edit<'a> = (Range<usize>, Cow<'a, str>);

impl<'a> Expander<'a> {
    /// The changes that a tag needs. A malformed one may get none: the tokenizer refuses it.
    pub(super) fn tag_edits(&mut self, source: &str, tag: Tag) -> Result<Vec<Edit<'a>>, Fault> {
        let rules = self.dtd.attribute_rules(source.as_bytes(), tag.start);
        let (mut edits, mut written, mut size) = (Vec::new(), Vec::new(), 0);
        let mut end = tag_name(source.as_bytes(), tag.start).end;
        while let Some((name, value)) = next_attribute(&source[..tag.end], end) {
            end = value.end + 1;
            let rule = rules.and_then(|rules| rules.declared.get(name));
            written.extend(rule.and_then(|rule| rule.default));
            let (text, is_tokens) = (&source[value.clone()], rule.is_some_and(|r| r.is_tokens));
            if text.bytes().any(|byte| byte == b'&' || is_tokens && is_space(byte)) {
                let expanded = self.value(text, false).map_err(|fault| fault.after(value.start))?;
                let normal = if is_tokens { collapse(&expanded) } else { expanded };
                size += normal.len();
                edits.extend((normal != text).then_some((value, normal.into())));
            }
            if size > MARKUP_BYTES {
                let cause = format!("this tag expands past the limit of {MARKUP_BYTES} bytes");
                return Err(Fault::new(tag.start, cause).limit());
            }
        }
        if let Some(Rules { defaults, .. }) = rules.filter(|_| tag.shape != Shape::Unfinished) {
            written.sort_unstable();
            let absent = (0..defaults.len()).filter(|index| written.binary_search(index).is_err());
            edits.extend(absent.map(|index| (end..end, defaults[index].as_str().into())));
        }
        Ok(edits)
    }

    /// A default value as it would be written in a tag.
    pub(in crate::xml) fn default_value(
        &mut self,
        text: &str,
        is_tokens: bool,
    ) -> Result<String, Fault> {
        let value = self.value(text, true)?;
        Ok(if is_tokens { collapse(&value) } else { value })
    }

    /// An attribute value with its entities expanded. One that comes `from_dtd` is also made fit
    /// to stand between any quotes. It stops once it is too large.
    fn value(&mut self, text: &str, from_dtd: bool) -> Result<String, Fault> {
        let limit = if self.active.is_empty() { MARKUP_BYTES } else { ENTITY_BYTES };
        let is_special = |c| c == '&' || from_dtd && "<\"'\t\n\r".contains(c);
        let (mut scanner, mut out) = (Scanner::new(text, 0), String::new());
        while out.len() <= limit {
            out.push_str(scanner.take_while(|c| !is_special(c)));
            let at = scanner.at;
            let escaped = match scanner.rest().bytes().next() {
                None => break,
                Some(b'<') => return Err(Fault::new(at, "< is not allowed in an attribute value")),
                Some(b'"') => "&quot;",
                Some(b'\'') => "&apos;",
                Some(b'&') => {
                    let reference = scanner.reference()?;
                    self.push_reference(reference, &text[at..scanner.at], at, &mut out)?;
                    continue;
                }
                Some(_) => " ",
            };
            out.push_str(escaped);
            scanner.at += 1;
        }
        Ok(out)
    }

    fn push_reference(
        &mut self,
        reference: Reference,
        written: &str,
        at: usize,
        value: &mut String,
    ) -> Result<(), Fault> {
        match reference {
            Reference::Predefined => value.push_str(written),
            Reference::Character(code) => {
                self.traits.referenced(code, at, self.strict)?;
                value.push_str(written);
            }
            Reference::Entity(name) => {
                // It must not join a line feed that follows.
                if value.ends_with('\r') {
                    value.replace_range(value.len() - 1.., " ");
                }
                value.push_str(&self.entity(name, at, false, |this, text| this.value(text, true))?);
            }
        }
        Ok(())
    }
}

/// The name and the range of the value of the first attribute from `from` on.
fn next_attribute(tag: &str, from: usize) -> Option<(&str, Range<usize>)> {
    let rest = &tag.as_bytes()[from..];
    let quote = rest.iter().position(|byte| matches!(byte, b'"' | b'\''))?;
    let length = memchr::memchr(rest[quote], &rest[quote + 1..])?;
    let name = tag[from..from + quote].trim_ascii().trim_end_matches('=').trim_ascii_end();
    Some((name, from + quote + 1..from + quote + 1 + length))
}

/// A value with single spaces between its tokens and none around them.
fn collapse(value: &str) -> String {
    let (mut scanner, mut spaced) = (Scanner::new(value, 0), String::new());
    loop {
        spaced.push_str(scanner.take_while(|c| c != '&'));
        let at = scanner.at;
        if at == value.len() {
            let tokens = spaced.split([' ', '\t', '\n', '\r']).filter(|token| !token.is_empty());
            return tokens.collect::<Vec<_>>().join(" ");
        }
        let is_space = scanner.reference().is_ok_and(|found| found == Reference::Character(0x20));
        spaced.push_str(if is_space { " " } else { &value[at..scanner.at] });
    }
}
