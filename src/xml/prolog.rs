//! What the declarations and DOCTYPEs of one input say about the text after them.

use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::declaration::{Declaration, sniff};
use super::dtd::{Dtd, Dtds};
use super::markup::{BOM, MISREAD_BOM};
use super::scanner::Scanner;
use super::{Fault, Note, Notes};
use crate::format::origin::is_utf16;

pub(super) struct Prolog {
    strict: bool,
    folder: Option<PathBuf>,
    /// The encoding that the user named.
    forced: Option<&'static Encoding>,
    /// The encoding that the input's first bytes show.
    sniffed: Option<&'static Encoding>,
    seen_tag: bool,
    seen_doctype: bool,
    standalone: bool,
    /// The DTD in force.
    pub(super) dtd: Arc<Dtd>,
}

impl Prolog {
    pub(super) fn new(
        strict: bool,
        folder: Option<PathBuf>,
        forced: Option<&'static Encoding>,
        dtd: Arc<Dtd>,
    ) -> Self {
        let (sniffed, seen_tag, seen_doctype, standalone) = Default::default();
        Self { strict, folder, forced, sniffed, seen_tag, seen_doctype, standalone, dtd }
    }

    /// The encoding in which to read an input that begins with `start`.
    pub(super) fn first_encoding(&mut self, start: &[u8]) -> Result<&'static Encoding, Fault> {
        self.sniffed = sniff(start)?;
        Ok(self.sniffed.or(self.forced).unwrap_or(UTF_8))
    }

    /// Takes note of tags and text.
    pub(super) fn content(&mut self, text: &[u8]) {
        self.seen_tag = self.seen_tag || text.contains(&b'<');
    }

    /// Reads an XML declaration, and returns its document's encoding. If that is not `current`,
    /// the declaration has had no effect, and is to be read again once it is.
    pub(super) fn declaration(
        &mut self,
        text: &str,
        starts_input: bool,
        current: &'static Encoding,
        dtds: &Dtds,
        notes: &mut Notes,
    ) -> Result<&'static Encoding, Fault> {
        if self.strict && !starts_input {
            return Err(misplaced("an XML declaration must be at the very start of the input"));
        }
        if current == WINDOWS_1252 && text.starts_with(MISREAD_BOM) {
            return Ok(UTF_8);
        }
        let mut scanner = Scanner::new(text, 0);
        let is_marked = scanner.eat(BOM) || is_utf16(current);
        let sniffed = is_marked.then_some(current).or(self.sniffed.filter(|_| !self.seen_tag));
        let declaration = Declaration::parse(&mut scanner, false)?;
        let encoding = match (sniffed, self.forced) {
            (Some(sniffed), None) if !self.strict => sniffed,
            (_, None) => declaration.encoding(sniffed)?.unwrap_or(UTF_8),
            (_, Some(forced)) => sniffed.unwrap_or(forced),
        };
        if encoding == current {
            notes.add(Note::LateDeclaration, u64::from(!starts_input && !self.seen_tag));
            (self.standalone, self.dtd) = (declaration.standalone, dtds.without_doctype());
        }
        Ok(encoding)
    }

    pub(super) fn doctype(
        &mut self,
        text: &str,
        dtds: &mut Dtds,
        notes: &mut Notes,
    ) -> Result<(), Fault> {
        if self.strict && (self.seen_tag || self.seen_doctype) {
            return Err(misplaced("there may be only one DOCTYPE, before the root element"));
        }
        self.seen_doctype = true;
        self.dtd = dtds.for_doctype(text, self.folder.as_deref(), self.standalone)?;
        notes.add(Note::MalformedDeclaration, self.dtd.malformed);
        notes.add(Note::ControlCharacter, self.dtd.traits.controls);
        Ok(())
    }
}

fn misplaced(cause: &str) -> Fault {
    Fault::new(0, cause)
        .remedy("without --strict, it starts a document wherever no element is open")
}
