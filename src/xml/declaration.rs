//! The XML declaration, and the bytes that give away an encoding before it.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::Fault;
use super::scanner::Scanner;
use crate::format::origin::is_utf16;

/// How many bytes [`sniff`] looks at.
pub(super) const SNIFF_BYTES: usize = 4;

/// The encoding that a byte order mark shows, or the first characters of a declaration.
pub(super) fn sniff(start: &[u8]) -> Result<Option<&'static Encoding>, Fault> {
    let unsupported = |name| {
        let fault = Fault::new(0, format_args!("the encoding {name} is not supported"));
        Err(fault.remedy("convert the file to UTF-8, with iconv for example"))
    };
    match start {
        [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, b'<', ..] => unsupported("UTF-32BE"),
        [0xFF, 0xFE, 0, 0, ..] | [b'<', 0, 0, 0, ..] => unsupported("UTF-32LE"),
        [0x4C, 0x6F, 0xA7, 0x94, ..] => unsupported("EBCDIC"),
        [b'<', 0, b'?', 0, ..] => Ok(Some(UTF_16LE)),
        [0, b'<', 0, b'?', ..] => Ok(Some(UTF_16BE)),
        _ => Ok(Encoding::for_bom(start).map(|(encoding, _)| encoding)),
    }
}

/// What an XML declaration, or the text declaration of a DTD file, says.
pub(super) struct Declaration<'a> {
    /// The encoding's label, and its offset.
    label: Option<(&'a str, usize)>,
    pub(super) standalone: bool,
}

impl<'a> Declaration<'a> {
    pub(super) fn parse(scanner: &mut Scanner<'a>, in_dtd_file: bool) -> Result<Self, Fault> {
        scanner.expect("<?xml")?;
        let is_version = |value: &str| {
            let minor = value.strip_prefix("1.").unwrap_or_default();
            !minor.is_empty() && minor.bytes().all(|byte| byte.is_ascii_digit())
        };
        if field(scanner, "version", is_version)?.is_none() && !in_dtd_file {
            return Err(scanner.expected("`version` in the XML declaration"));
        }
        let label = field(scanner, "encoding", |value| {
            value.starts_with(|c: char| c.is_ascii_alphabetic())
                && value.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        })?;
        let standalone = match in_dtd_file {
            true if label.is_none() => return Err(scanner.expected("`encoding`")),
            true => None,
            false => field(scanner, "standalone", |value| matches!(value, "yes" | "no"))?,
        };
        scanner.skip_space();
        if !scanner.eat("?>") {
            return Err(scanner.expected("`?>` to end the XML declaration"));
        }
        Ok(Self { label, standalone: matches!(standalone, Some(("yes", _))) })
    }

    /// The encoding declared, which must agree with the one that [`sniff`] found, if it did.
    pub(super) fn encoding(
        &self,
        sniffed: Option<&'static Encoding>,
    ) -> Result<Option<&'static Encoding>, Fault> {
        let Some((label, at)) = self.label else { return Ok(sniffed) };
        let problem = match (Encoding::for_label_no_replacement(label.as_bytes()), sniffed) {
            (None, _) => "is not known",
            (Some(declared), None) if !is_utf16(declared) => return Ok(Some(declared)),
            (Some(declared), Some(real)) if declared == real => return Ok(sniffed),
            (Some(declared), Some(real)) if is_utf16(declared) && is_utf16(real) => {
                return Ok(sniffed);
            }
            _ => "is not the one that this declaration is written in",
        };
        let fault = Fault::new(at, format_args!("the encoding {label} {problem}"));
        Err(fault.remedy("name the real one with --encoding, such as --encoding utf-8"))
    }
}

/// The value and offset of the field `name`, if it is next.
fn field<'a>(
    scanner: &mut Scanner<'a>,
    name: &str,
    is_valid: impl Fn(&str) -> bool,
) -> Result<Option<(&'a str, usize)>, Fault> {
    let mut ahead = *scanner;
    if !(ahead.skip_space() && ahead.eat(name)) {
        return Ok(None);
    }
    *scanner = ahead;
    scanner.skip_space();
    scanner.expect("=")?;
    scanner.skip_space();
    let (value, at) = scanner.literal()?;
    match is_valid(value) {
        true => Ok(Some((value, at))),
        false => Err(Fault::new(at, format_args!("the XML declaration's {name} is malformed"))),
    }
}
