//! The files that a DTD may be read from.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;

use crate::error::ErrorKind;
use crate::limits::MARKUP_BYTES;
use crate::xml::Fault;
use crate::xml::declaration::{Declaration, sniff};
use crate::xml::markup::{Kind, Section, starts_with_declaration};
use crate::xml::scanner::Scanner;
use crate::xml::survey::{Survey, Traits};

const EXTENSIONS: [&str; 3] = ["dtd", "ent", "mod"];

pub(super) fn why_unread(part: &str) -> String {
    format!(
        "{} was not read: only .dtd, .ent and .mod files in or below the input's folder are",
        part.escape_debug()
    )
}

/// Where names of files lead from, and the folder that they may not leave.
#[derive(Clone, PartialEq)]
pub(super) struct Place {
    root: PathBuf,
    /// The folder that relative names start from.
    folder: PathBuf,
}

impl Place {
    pub(super) fn new(folder: &Path) -> Option<Self> {
        let root = folder.join(".").canonicalize().ok()?;
        Some(Self { folder: root.clone(), root })
    }

    /// The file that a system identifier names, and its place, if it is there and may be read.
    pub(super) fn resolve(&self, system: &str) -> Option<(PathBuf, Self)> {
        // Checked before it is touched as well, since even that can reach a network share.
        let path = Some(self.folder.join(system)).filter(|path| path.starts_with(&self.root))?;
        let path = path.canonicalize().ok().filter(|path| path.starts_with(&self.root))?;
        let extension = path.extension()?;
        let is_dtd = EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        let place = Self { root: self.root.clone(), folder: path.parent()?.to_owned() };
        (is_dtd && path.is_file()).then_some((path, place))
    }
}

/// The bytes of a file, or enough of them to pass the limit.
pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MARKUP_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Like [`read`], for a file that a document names.
pub(super) fn load(path: &Path) -> Result<Vec<u8>, Fault> {
    let unreadable = |error| Fault::new(0, format_args!("{}: {error}", path.display()));
    read(path).map_err(|error| Fault { kind: ErrorKind::Io, ..unreadable(error) })
}

/// The text of a DTD file after its declaration, with line breaks normalised.
pub(super) fn decode(bytes: &[u8], strict: bool, traits: &mut Traits) -> Result<String, Fault> {
    if bytes.len() > MARKUP_BYTES {
        let cause = format!("the file is longer than the limit of {MARKUP_BYTES} bytes");
        return Err(Fault::new(0, cause).limit());
    }
    let sniffed = sniff(bytes)?;
    let (draft, _) = sniffed.unwrap_or(UTF_8).decode_with_bom_removal(bytes);
    let (mut scanner, mut encoding) = (Scanner::new(&draft, 0), sniffed);
    if starts_with_declaration(draft.as_bytes()) {
        let declaration = Declaration::parse(&mut scanner, true)?;
        if strict || sniffed.is_none() {
            let declared = declaration.encoding(sniffed);
            encoding = declared.map_err(|fault| Fault { remedy: None, ..fault })?;
        }
    }
    let encoding = encoding.unwrap_or(UTF_8);
    let (text, is_invalid) = encoding.decode_with_bom_removal(bytes);
    if is_invalid {
        return Err(Fault::new(0, format_args!("the file is not valid {}", encoding.name())));
    }
    let text = normalise_line_breaks(text.get(scanner.at..).unwrap_or_default());
    let whole = Section { kind: Kind::Doctype, start: 0, end: text.len(), closed: true };
    let mut survey = Survey { traits: *traits, ..Survey::default() };
    survey.run(&text, &[whole], strict)?;
    *traits = survey.traits;
    Ok(text)
}

pub(super) fn normalise_line_breaks(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
