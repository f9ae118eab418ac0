//! XPath's functions on strings. Positions count characters, from 1.

use std::borrow::Cow;
use std::cmp::Ordering;

use memchr::memmem;

use crate::number::{self, is_space};

/// The characters from position `start`, `length` of them or all, with both numbers rounded.
pub(crate) fn substring(text: &str, start: f64, length: Option<f64>) -> &str {
    let start = number::round(start);
    let end = length.map_or(f64::INFINITY, |length| start + number::round(length));
    if start.is_nan() || end.is_nan() {
        return "";
    }
    let start = start.max(1.0);
    // The casts saturate, which is right for negative and infinite counts.
    let rest = &text[offset_of(text, (start - 1.0) as usize)..];
    &rest[..offset_of(rest, (end - start) as usize)]
}

/// How many bytes the first `characters` characters take.
fn offset_of(text: &str, characters: usize) -> usize {
    match text.as_bytes().get(..characters) {
        None => text.len(),
        Some(head) if head.is_ascii() => characters,
        Some(_) => text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at),
    }
}

/// What precedes the first `marker`; empty if there is none.
pub(crate) fn substring_before<'a>(text: &'a str, marker: &str) -> &'a str {
    memmem::find(text.as_bytes(), marker.as_bytes()).map_or("", |at| &text[..at])
}

/// What follows the first `marker`; empty if there is none.
pub(crate) fn substring_after<'a>(text: &'a str, marker: &str) -> &'a str {
    memmem::find(text.as_bytes(), marker.as_bytes()).map_or("", |at| &text[at + marker.len()..])
}

/// Trims whitespace, and turns each run of it into one space.
pub(crate) fn normalize_space(text: &str) -> Cow<'_, str> {
    let text = text.trim_matches(is_space);
    let bytes = text.as_bytes();
    if memchr::memchr3(b'\n', b'\t', b'\r', bytes).is_none() && !text.contains("  ") {
        return text.into();
    }
    let mut normal = String::with_capacity(text.len());
    for word in text.split(is_space).filter(|word| !word.is_empty()) {
        normal.push_str(word);
        normal.push(' ');
    }
    normal.pop();
    normal.into()
}

/// Replaces each character of `from` by the one at its position in `to`, or by nothing.
pub(crate) fn translate<'a>(text: &'a str, from: &str, to: &str) -> Cow<'a, str> {
    if from.is_ascii() && to.is_ascii() {
        let mut table: [_; 128] = std::array::from_fn(|byte| Some(byte as u8));
        // Backwards, since the first of a repeated character counts.
        for (at, byte) in from.bytes().enumerate().rev() {
            table[usize::from(byte)] = to.as_bytes().get(at).copied();
        }
        map_characters(text, |c| table.get(c as usize).map_or(Some(c), |to| to.map(char::from)))
    } else {
        let position = |c| from.chars().position(|listed| listed == c);
        map_characters(text, |c| position(c).map_or(Some(c), |at| to.chars().nth(at)))
    }
}

fn map_characters(text: &str, map: impl Fn(char) -> Option<char>) -> Cow<'_, str> {
    let Some(first_change) = text.find(|c| map(c) != Some(c)) else { return text.into() };
    let mut mapped = String::with_capacity(text.len());
    mapped.push_str(&text[..first_change]);
    mapped.extend(text[first_change..].chars().filter_map(map));
    mapped.into()
}

/// Percent-encodes all but the characters that have no meaning in a URI.
pub(crate) fn encode_for_uri(text: &str) -> Cow<'_, str> {
    percent_encode(text, |byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte))
}

/// Percent-encodes only the characters that a URI cannot hold.
pub(crate) fn iri_to_uri(text: &str) -> Cow<'_, str> {
    percent_encode(text, |byte| byte.is_ascii_graphic() && !br#"<>"{}|\^`"#.contains(&byte))
}

fn percent_encode(text: &str, is_kept: impl Fn(u8) -> bool) -> Cow<'_, str> {
    if text.bytes().all(&is_kept) {
        return text.into();
    }
    let hex = |digit: u8| char::from(b"0123456789ABCDEF"[usize::from(digit)]);
    let mut encoded = String::with_capacity(text.len() * 2);
    for byte in text.bytes() {
        if is_kept(byte) {
            encoded.push(byte.into());
        } else {
            encoded.extend(['%', hex(byte >> 4), hex(byte & 15)]);
        }
    }
    encoded.into()
}

/// Whether the `xml:lang` value `declared` is the language `asked` or a variety of it.
pub(crate) fn lang_matches(declared: &str, asked: &str) -> bool {
    declared.split_at_checked(asked.len()).is_some_and(|(language, variety)| {
        language.eq_ignore_ascii_case(asked) && (variety.is_empty() || variety.starts_with('-'))
    })
}

/// How the default dialect orders two strings: as numbers if both are, and by code point if
/// neither is or one is a year and the other a date. Any other pair has no order.
pub(crate) fn order(a: &str, b: &str) -> Option<Ordering> {
    match (number::parse(a), number::parse(b)) {
        (Some(a), Some(b)) => a.partial_cmp(&b),
        (None, None) => Some(a.cmp(b)),
        _ => (is_year(a) && is_iso_date(b) || is_iso_date(a) && is_year(b)).then(|| a.cmp(b)),
    }
}

/// Whether `text` is four digits.
pub(crate) fn is_year(text: &str) -> bool {
    after_shape(text, "0000") == Some("")
}

/// Whether `text` is an ISO 8601 month or date, alone or with a time or a zone.
pub(crate) fn is_iso_date(text: &str) -> bool {
    let Some(rest) = after_shape(text, "0000-00") else { return false };
    let rest = after_shape(rest, "-00").unwrap_or(rest);
    let times = ["T00", " 00:00", "+00:00", "-00:00"];
    matches!(rest, "" | "Z") || times.iter().any(|time| after_shape(rest, time).is_some())
}

/// The rest of a `text` that starts like `shape`, in which `0` stands for any digit.
fn after_shape<'a>(text: &'a str, shape: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(shape.len())?;
    let outline = head.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    outline.eq(shape.bytes()).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substring_follows_the_definition() {
        let (infinity, nan) = (f64::INFINITY, f64::NAN);
        let numbers = [-infinity, -42.0, -0.5, 0.0, 1.0, 1.5, 2.6, 5.0, 7.0, 1e30, infinity, nan];
        for (text, start) in ["12345", "aé😀b水c", ""].iter().flat_map(|t| numbers.map(|n| (t, n)))
        {
            for length in numbers.map(Some).into_iter().chain([None]) {
                let first = number::round(start);
                let is_inside =
                    |at| at >= first && length.is_none_or(|n| at < first + number::round(n));
                let inside = text.chars().zip(1..).filter(|(_, at)| is_inside(f64::from(*at)));
                let expected: String = inside.map(|(c, _)| c).collect();
                assert_eq!(substring(text, start, length), expected, "{text} {start} {length:?}");
            }
        }
    }

    #[test]
    fn cuts_at_the_first_marker() {
        let cut = |marker| (substring_before("é/b/c", marker), substring_after("é/b/c", marker));
        assert_eq!(["/", "", "x"].map(cut), [("é", "b/c"), ("", "é/b/c"), ("", "")]);
    }

    #[test]
    fn normalizes_only_xml_whitespace() {
        assert_eq!(normalize_space("\n a\tb  c\u{a0}\u{c}d\r"), "a b c\u{a0}\u{c}d");
        assert_eq!(normalize_space(" \n"), "");
        assert!(matches!(normalize_space(" a b\n"), Cow::Borrowed("a b")));
    }

    #[test]
    fn translates_and_deletes() {
        assert_eq!(translate("é--aaa--", "aba-", "ABC"), "éAAA");
        assert_eq!(translate("größe", "ößöe", "o😀x"), "gro😀");
        assert!(matches!(translate("bar", "xyz", "XYZ"), Cow::Borrowed("bar")));
    }

    #[test]
    fn percent_encodes() {
        assert_eq!(encode_for_uri("a b/é~100%"), "a%20b%2F%C3%A9~100%25");
        assert_eq!(iri_to_uri("a b/é?x=%20#<"), "a%20b/%C3%A9?x=%20#%3C");
    }

    #[test]
    fn a_language_includes_its_varieties() {
        let matches = ["en", "EN-us", "eng", "e", "eé"].map(|tag| lang_matches(tag, "en"));
        assert_eq!(matches, [true, true, false, false, false]);
    }

    #[test]
    fn orders_numbers_words_and_dates() {
        let dates = ["2020-06", "2020-06-01", "2020-06-01T10:00:00Z", "2020-06-01 10:00"];
        let with_year = dates.into_iter().flat_map(|date| [("2020", date), (date, "2021")]);
        for (a, b) in with_year.chain([("9", "10"), ("Z", "a"), ("2020-05-31", "2020-06")]) {
            assert_eq!(order(a, b), Some(Ordering::Less), "{a} {b}");
        }
        assert_eq!(order("1e1", " 10.0"), Some(Ordering::Equal));
        for (a, b) in [("1", "a"), ("", "1"), ("20", "2020-06"), ("2020", "2020-2021")] {
            assert_eq!(order(a, b), None, "{a} {b}");
        }
    }
}
