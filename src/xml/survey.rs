//! One fast pass that checks every character and reference, and finds what needs more work.

use wide::u8x16;

use super::Fault;
use super::markup::{Kind, Section};
use super::scanner::{Reference, Scanner};
use crate::format::escape::CDATA_CLOSE;

/// What some XML holds that its readers have to allow for.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    /// Control characters, raw or as references.
    pub(super) controls: u64,
    pub(super) has_raw_controls: bool,
    /// A search of the undecoded text could miss a word.
    pub(super) hides_words: bool,
}

impl Traits {
    /// Takes on the qualities of `other`, but not its count.
    pub(super) fn include(&mut self, other: Self) {
        self.has_raw_controls |= other.has_raw_controls;
        self.hides_words |= other.hides_words;
    }

    /// Checks a character that stands in the text itself, at `at`.
    pub(super) fn raw(&mut self, code: u32, at: usize, strict: bool) -> Result<char, Fault> {
        self.has_raw_controls |= is_control(code);
        self.check(code, at, strict)
    }

    /// Checks a character that a reference at `at` stands for.
    pub(super) fn referenced(&mut self, code: u32, at: usize, strict: bool) -> Result<(), Fault> {
        let character = self.check(code, at, strict)?;
        self.hides_words |= !character.is_ascii() || character.is_ascii_alphanumeric();
        Ok(())
    }

    fn check(&mut self, code: u32, at: usize, strict: bool) -> Result<char, Fault> {
        let forbidden = || Fault::new(at, format_args!("U+{code:04X} is not allowed in XML"));
        match char::from_u32(code) {
            None if code > char::MAX.into() => Err(Fault::new(at, "no character has this number")),
            None | Some('\0' | '\u{FFFE}' | '\u{FFFF}') => Err(forbidden()),
            Some(_) if strict && is_control(code) => {
                Err(forbidden().remedy("without --strict, control characters are kept"))
            }
            Some(character) => {
                self.controls += u64::from(is_control(code));
                Ok(character)
            }
        }
    }
}

fn is_control(code: u32) -> bool {
    code < 0x20 && !matches!(code, 0x9 | 0xA | 0xD)
}

#[derive(Default)]
pub(super) struct Survey {
    pub(super) traits: Traits,
    /// The offsets of entity references and of `]]>`, whose meaning depends on where they are.
    pub(super) suspects: Vec<usize>,
}

impl Survey {
    /// Surveys `text` up to its first fault. Within `sections`, only characters are checked.
    pub(super) fn run(
        &mut self,
        text: &str,
        sections: &[Section],
        strict: bool,
    ) -> Result<(), Fault> {
        self.traits.hides_words |= sections.iter().any(|section| section.kind == Kind::Cdata);
        let mut sections = sections.iter().peekable();
        each_unusual(text.as_bytes(), |at| {
            while sections.next_if(|section| section.end <= at).is_some() {}
            match text.as_bytes()[at] {
                b'&' | b']' if sections.peek().is_some_and(|section| section.start <= at) => {}
                b'&' => match Scanner::new(text, at).reference().map_err(recoverable)? {
                    Reference::Predefined => {}
                    Reference::Character(code) => self.traits.referenced(code, at, strict)?,
                    Reference::Entity(_) => self.suspects.push(at),
                },
                b']' if text[at..].starts_with(CDATA_CLOSE) => self.suspects.push(at),
                _ => {
                    self.traits.raw(text[at..].chars().next().map_or(0, u32::from), at, strict)?;
                }
            }
            Ok(())
        })
    }
}

fn recoverable(bare_ampersand: Fault) -> Fault {
    bare_ampersand.remedy("write it as &amp;, or take it as text with --recover")
}

const BLOCK: usize = 64;
/// A block, and enough after it to see a whole reference that starts in it.
const PADDED_BLOCK: usize = BLOCK + 8;

/// For each byte that may follow `&`, the commonest reference that starts so, as a mask and a
/// pattern for eight bytes. Looking one up costs no mispredicted branch.
static COMMON_REFERENCES: [(u64, u64); 256] = {
    let references: [&[u8]; 5] = [b"&lt;", b"&gt;", b"&amp;", b"&quot;", b"&#xA;"];
    let mut table = [(0, 1); 256];
    let mut index = 0;
    while index < references.len() {
        let (reference, mut pattern) = (references[index], [0; 8]);
        pattern.split_at_mut(reference.len()).0.copy_from_slice(reference);
        let mask = (1 << (8 * reference.len())) - 1;
        table[reference[1] as usize] = (mask, u64::from_le_bytes(pattern));
        index += 1;
    }
    table
};

/// Visits, in order, every uncommon reference, `]]>`, control character and noncharacter, and a
/// few characters that only look like one.
fn each_unusual(
    text: &[u8],
    mut visit: impl FnMut(usize) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut padded = [b' '; PADDED_BLOCK];
    for start in (0..text.len()).step_by(BLOCK) {
        let rest = &text[start..];
        let block = rest.first_chunk().unwrap_or_else(|| {
            padded.fill(b' ');
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let mut candidates = candidates(block);
        while candidates != 0 {
            let at = candidates.trailing_zeros() as usize;
            candidates &= candidates - 1;
            let word = u64::from_le_bytes(bytes_at(block, at));
            let (mask, pattern) = COMMON_REFERENCES[usize::from(block[at + 1])];
            if word & mask != pattern {
                visit(start + at)?;
            }
        }
    }
    Ok(())
}

/// One bit for each byte of a block that is `&`, a control, or the start of `].>` or U+FFC0..U+FFFF.
#[inline]
fn candidates(block: &[u8; PADDED_BLOCK]) -> u64 {
    let mut bits = 0;
    for at in (0..BLOCK).step_by(16) {
        let [first, second, third] =
            [0, 1, 2].map(|ahead| u8x16::from_array(bytes_at(block, at + ahead)));
        let is = |bytes: u8x16, byte: u8| bytes.simd_eq(u8x16::splat(byte));
        let is_low = first.min(u8x16::splat(0x1F)).simd_eq(first);
        let found = is(first, b'&')
            | is_low & !(is(first, b'\n') | is(first, b'\r') | is(first, b'\t'))
            | is(first, b']') & is(third, b'>')
            | is(first, 0xEF) & is(second, 0xBF);
        bits |= u64::from(found.to_bitmask()) << at;
    }
    bits
}

#[inline]
fn bytes_at<const N: usize>(block: &[u8; PADDED_BLOCK], at: usize) -> [u8; N] {
    let mut bytes = [0; N];
    bytes.copy_from_slice(&block[at..at + N]);
    bytes
}
