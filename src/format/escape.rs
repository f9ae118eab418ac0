//! From a value as written to the characters it stands for.
//!
//! Stored values are normalised XML: every reference is a predefined or a character reference.

use std::borrow::Cow;

use memchr::{memchr, memchr3, memmem};

pub(crate) const CDATA_OPEN: &str = "<![CDATA[";
pub(crate) const CDATA_CLOSE: &str = "]]>";

/// The rules that apply to a written value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// References, CDATA sections and line ends.
    Text,
    /// References, and any whitespace as a space.
    Attribute,
    /// Line ends only: a comment, an instruction or the inside of a CDATA section.
    Verbatim,
}

impl Syntax {
    /// The first byte that does not stand for itself.
    #[inline]
    pub fn find_special(self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Text => memchr3(b'&', b'<', b'\r', bytes),
            Self::Verbatim => memchr(b'\r', bytes),
            Self::Attribute => super::column::find_any(bytes, [b'&', b'\r', b'\n', b'\t']),
        }
    }

    /// The characters of `written`, borrowed if it has no escape.
    #[inline]
    pub fn unescape(self, written: &str) -> Cow<'_, str> {
        if self.find_special(written.as_bytes()).is_none() {
            return written.into();
        }
        let mut value = String::with_capacity(written.len());
        self.unescape_into(written, &mut value, usize::MAX);
        value.into()
    }

    /// Appends the characters of `written`, and may stop once `out` is longer than `enough`.
    pub fn unescape_into(self, mut written: &str, out: &mut String, enough: usize) {
        while out.len() <= enough && !written.is_empty() {
            let reach = written.ceil_char_boundary((enough - out.len()).saturating_add(1));
            let Some(at) = self.find_special(&written.as_bytes()[..reach]) else {
                return out.push_str(&written[..reach]);
            };
            out.push_str(&written[..at]);
            written = self.unescape_one(&written[at..], out);
        }
    }

    /// Appends what the escape at the start of `written` stands for, and gives the rest.
    #[inline]
    fn unescape_one<'a>(self, written: &'a str, out: &mut String) -> &'a str {
        let line_end = if self == Self::Attribute { ' ' } else { '\n' };
        let (character, len) = match written.as_bytes() {
            [b'&', b'l', b't', b';', ..] => ('<', 4),
            [b'&', b'g', b't', b';', ..] => ('>', 4),
            [b'&', b'a', b'm', b'p', b';', ..] => ('&', 5),
            [b'&', b'q', b'u', b'o', b't', b';', ..] => ('"', 6),
            [b'&', b'a', b'p', b'o', b's', b';', ..] => ('\'', 6),
            [b'&', ..] => character_reference(written).unwrap_or(('&', 1)),
            [b'<', ..] => match split_cdata(written) {
                Some((inside, rest)) => {
                    Self::Verbatim.unescape_into(inside, out, usize::MAX);
                    return rest;
                }
                None => ('<', 1),
            },
            [b'\r', b'\n', ..] => (line_end, 2),
            _ => (line_end, 1),
        };
        out.push(character);
        &written[len..]
    }
}

fn character_reference(written: &str) -> Option<(char, usize)> {
    let end = written.bytes().position(|byte| byte == b';')?;
    let number = written[..end].strip_prefix("&#")?;
    let (digits, radix) = number.strip_prefix('x').map_or((number, 10), |hex| (hex, 16));
    Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, end + 1))
}

/// The inside of the CDATA section that `text` starts with, and what follows it.
pub(crate) fn split_cdata(text: &str) -> Option<(&str, &str)> {
    let body = text.strip_prefix(CDATA_OPEN)?;
    let end = memmem::find(body.as_bytes(), CDATA_CLOSE.as_bytes())?;
    Some((&body[..end], &body[end + CDATA_CLOSE.len()..]))
}

/// `text` without the empty CDATA sections at its start, which stand for no character.
pub(crate) fn trim_void(text: &str) -> &str {
    text.trim_start_matches("<![CDATA[]]>")
}

#[inline]
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r')
}

/// Appends `value` as it must be written between double quotes.
pub(crate) fn escape_attribute(value: &str, out: &mut String) {
    for character in value.chars() {
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '"' => out.push_str("&quot;"),
            control if control < ' ' => out.push_str(&format!("&#{};", control as u32)),
            other => out.push(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_has_its_rules() {
        let written = "a&lt;&#233;&#x1F600;\r\n\t\r&#10;";
        assert_eq!(Syntax::Text.unescape(written), "a<é😀\n\t\n\n");
        assert_eq!(Syntax::Attribute.unescape(written), "a<é😀   \n");
        assert_eq!(Syntax::Verbatim.unescape(written), "a&lt;&#233;&#x1F600;\n\t\n&#10;");
        assert_eq!(Syntax::Text.unescape("<![CDATA[&amp;<\r\n]]]>&amp;"), "&amp;<\n]&");
    }

    #[test]
    fn a_prefix_is_a_prefix_of_the_whole() {
        let written = "éé&amp;\r\nabc<![CDATA[xyz]]>é";
        for enough in 0..20 {
            let (mut prefix, whole) = (String::new(), Syntax::Text.unescape(written));
            Syntax::Text.unescape_into(written, &mut prefix, enough);
            assert!(whole.starts_with(&prefix) && (prefix.len() > enough || prefix == whole));
        }
    }
}
