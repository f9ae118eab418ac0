//! From a DOCTYPE to its DTD, reading nothing twice in a row.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{self, Place};
use super::parser::{Parser, Source};
use super::{Dtd, grammar};
use crate::error::{Error, Result};
use crate::xml::scanner::Scanner;
use crate::xml::{Fault, XmlOptions};

/// How many DOCTYPEs are remembered: one file may mix a few kinds of document.
const REMEMBERED: usize = 4;

/// An external subset.
#[derive(Clone)]
struct External {
    path: PathBuf,
    bytes: Arc<[u8]>,
    place: Option<Place>,
}

/// All that the DTD of a DOCTYPE depends on.
struct Remembered {
    doctype: String,
    folder: Option<PathBuf>,
    standalone: bool,
    dtd: Arc<Dtd>,
}

/// The source of every DTD in one import.
pub(in crate::xml) struct Dtds {
    strict: bool,
    /// The external subset that the user named.
    given: Option<External>,
    without_doctype: Arc<Dtd>,
    remembered: Vec<Remembered>,
    /// The last external subset, and what it declares if that does not depend on the document.
    last_external: Option<(External, Option<Parser>)>,
    declarations_parsed: usize,
}

impl Dtds {
    pub(in crate::xml) fn new(options: &XmlOptions) -> Result<Self> {
        let mut dtds = Self {
            strict: options.strict,
            given: None,
            without_doctype: Arc::default(),
            remembered: Vec::new(),
            last_external: None,
            declarations_parsed: 0,
        };
        if let Some(path) = &options.dtd {
            let bytes = files::read(path).map_err(|e| Error::from(e).about(path.display()))?;
            let place = path.parent().and_then(Place::new);
            let given = External { path: path.clone(), bytes: bytes.into(), place };
            let mut parser = Parser::new(options.strict, false);
            let added = dtds.add_external(&mut parser, given.clone());
            added.map_err(|fault| Error::new(fault.kind, fault.cause))?;
            (dtds.given, dtds.without_doctype) = (Some(given), Arc::new(parser.dtd));
        }
        Ok(dtds)
    }

    pub(in crate::xml) fn without_doctype(&self) -> Arc<Dtd> {
        self.without_doctype.clone()
    }

    /// A running total, as a measure of the memory that DTDs have taken.
    pub(in crate::xml) fn declarations_parsed(&self) -> usize {
        self.declarations_parsed
    }

    /// The DTD of a document in `folder`.
    pub(in crate::xml) fn for_doctype(
        &mut self,
        doctype: &str,
        folder: Option<&Path>,
        standalone: bool,
    ) -> Result<Arc<Dtd>, Fault> {
        let key = (doctype, folder, standalone);
        let is_same =
            |old: &&Remembered| (&*old.doctype, old.folder.as_deref(), old.standalone) == key;
        if let Some(old) = self.remembered.iter().find(is_same) {
            return Ok(old.dtd.clone());
        }
        let dtd = Arc::new(self.parse(doctype, folder, standalone)?);
        let (doctype, folder) = (doctype.to_owned(), folder.map(Path::to_owned));
        self.remembered.truncate(REMEMBERED - 1);
        self.remembered.insert(0, Remembered { doctype, folder, standalone, dtd: dtd.clone() });
        Ok(dtd)
    }

    fn parse(&mut self, text: &str, folder: Option<&Path>, standalone: bool) -> Result<Dtd, Fault> {
        let mut parser = Parser::new(self.strict, standalone);
        let source = Source { is_external: false, place: folder.and_then(Place::new) };
        let mut scanner = Scanner::new(text, "<!DOCTYPE".len());
        scanner.space()?;
        grammar::qualified_name(&mut scanner)?;
        let has_id = scanner.skip_space() && scanner.at_name();
        let id_start = if has_id { scanner.at } else { 0 };
        let system = has_id.then(|| grammar::external_id(&mut scanner, false)).transpose()?;
        scanner.skip_space();
        if scanner.eat("[") {
            parser.subset(&mut scanner, &source)?;
            scanner.expect("]")?;
            scanner.skip_space();
        }
        scanner.expect(">")?;
        if !scanner.rest().is_empty() {
            return Err(
                scanner.expected("no unmatched quote or bracket in the DOCTYPE before this")
            );
        }
        let external = self.find_external(system, source.place);
        match external.map_err(|fault| fault.moved_to(id_start))? {
            Some(file) => self.add_external(&mut parser, file).map_err(|f| f.moved_to(id_start))?,
            None => parser.dtd.unread = parser.dtd.unread.take().or(system.map(str::to_owned)),
        }
        let is_whole = system.is_none() && self.given.is_none() && parser.dtd.unread.is_none();
        parser.dtd.excuses_unknown_entities =
            self.strict && !standalone && is_whole && parser.has_references;
        // Raw control characters in the DOCTYPE are counted with the rest of the document.
        parser.dtd.traits.has_raw_controls |= text.contains(|c| c < ' ' && !"\t\n\r".contains(c));
        self.declarations_parsed += parser.declarations();
        Ok(parser.dtd)
    }

    fn find_external(
        &self,
        id: Option<&str>,
        from: Option<Place>,
    ) -> Result<Option<External>, Fault> {
        if self.given.is_some() {
            return Ok(self.given.clone());
        }
        let Some((path, place)) = id.zip(from).and_then(|(id, from)| from.resolve(id)) else {
            return Ok(None);
        };
        let bytes = match &self.last_external {
            Some((last, _)) if last.path == path => last.bytes.clone(),
            _ => files::load(&path)?.into(),
        };
        Ok(Some(External { path, bytes, place: Some(place) }))
    }

    fn add_external(&mut self, parser: &mut Parser, file: External) -> Result<(), Fault> {
        let read =
            |parser: &mut Parser| parser.external(&file.path, &file.bytes, file.place.clone());
        if parser.affects_later_text() {
            return read(parser);
        }
        self.last_external
            .take_if(|(last, _)| (&last.path, &last.place) != (&file.path, &file.place));
        let (_, alone) = self.last_external.get_or_insert_with(|| {
            let mut alone = Parser::new(self.strict, false);
            let is_independent = read(&mut alone).is_ok() && !alone.defaults_use_entities;
            (file.clone(), is_independent.then_some(alone))
        });
        match alone {
            Some(alone) => parser.append(alone),
            None => read(parser)?,
        }
        Ok(())
    }
}
