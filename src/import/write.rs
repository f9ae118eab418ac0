//! Writing pages to a store.

use std::fs;
use std::path::Path;

use super::options::ImportOptions;
use super::pipeline;
use crate::error::{Error, ErrorKind, Result};
use crate::format::branch::Child;
use crate::format::catalog::Catalog;
use crate::format::codec::Effort;
use crate::index::writer::IndexWriter;
use crate::source::{self, Input};
use crate::store::background::Background;
use crate::store::directory_writer::DirectoryWriter;
use crate::store::engine::{self, Finished, Reader, Writer};
use crate::store::log::LogWriter;

/// What an import did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImportReport {
    /// Elements, attributes, text nodes, comments and instructions.
    pub nodes: u64,
    /// The size of the inputs, uncompressed.
    pub source_bytes: u64,
    /// False if an input was repaired, so that data may be missing.
    pub is_complete: bool,
    /// What was passed over or repaired, a sentence each.
    pub notes: Vec<String>,
}

/// Imports an XML file, compressed or not, into a new store. [`ImportOptions`] has the settings.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let (xml, store) = (folder.path().join("dump.xml"), folder.path().join("dump.pdom"));
/// # std::fs::write(&xml, "<mediawiki/>")?;
/// pdom::import(&xml, &store)?;
/// assert_eq!(pdom::Document::open(&store)?.root().name()?, "mediawiki");
/// # Ok::<(), pdom::Error>(())
/// ```
pub fn import(input: impl AsRef<Path>, store: impl AsRef<Path>) -> Result<ImportReport> {
    ImportOptions::new().import([Input::file(input.as_ref())], store)
}

impl ImportOptions {
    /// Imports the inputs into one store, whose document node has each input's root as a child.
    ///
    /// The store appears whole or not at all.
    pub fn import(
        &self,
        inputs: impl IntoIterator<Item: Into<Input>>,
        store: impl AsRef<Path>,
    ) -> Result<ImportReport> {
        let (inputs, store): (Vec<Input>, _) =
            (inputs.into_iter().map(Into::into).collect(), store.as_ref());
        source::total_bytes(&inputs)?;
        if let Ok(target) = fs::canonicalize(store) {
            let mut read = inputs.iter().filter_map(Input::path).chain(self.dtd.as_deref());
            if read.any(|path| fs::canonicalize(path).is_ok_and(|path| path == target)) {
                return Err(Error::new(
                    ErrorKind::Usage,
                    "this is an input, and is never overwritten",
                )
                .about(store.display()));
            }
        }
        let engine = engine::create(self.engine, store, self.overwrite)?;
        let (catalog, _) = self.write(inputs, engine, Effort::Normal, &store.display())?;
        Ok(ImportReport {
            nodes: catalog.nodes,
            source_bytes: catalog.source_bytes(),
            is_complete: !catalog.repaired,
            notes: catalog.notes,
        })
    }

    /// Imports into a store that has no name, and lasts as long as its reader.
    pub(crate) fn import_temporary(&self, inputs: Vec<Input>) -> Result<Box<dyn Reader>> {
        let memory = self.budget()?.buffer();
        let is_small =
            source::total_bytes(&inputs)?.is_some_and(|total| total < memory as u64 / 16);
        let effort = if is_small { Effort::None } else { Effort::Quick };
        match self.write(inputs, engine::temporary(memory), effort, &"a temporary store")? {
            (_, Finished::Temporary(reader)) => Ok(reader),
            (_, Finished::Saved) => Err(Error::new(ErrorKind::Io, "a temporary store was lost")),
        }
    }

    pub(crate) fn write(
        &self,
        inputs: Vec<Input>,
        engine: Box<dyn Writer>,
        effort: Effort,
        name: &dyn std::fmt::Display,
    ) -> Result<(Catalog, Finished)> {
        let engine =
            if self.budget()?.threads > 2 { Box::new(Background::new(engine)?) } else { engine };
        let (mut log, mut directory) = (LogWriter::new(engine, effort), DirectoryWriter::default());
        let mut index = self.index.then_some(IndexWriter::new(self.budget()?));
        let failed = |error: Error| error.about(format!("cannot write {name}"));
        let mut catalog = pipeline::run(inputs, self, effort, false, |page, _| {
            let Some(page) = page else { return Ok(()) };
            let extent = log.append(&page.front).map_err(failed)?;
            log.append(&page.rest).map_err(failed)?;
            let child =
                Child { extent, source_start: page.source_start, least_depth: page.least_depth };
            directory.add_page(child, page.summary, &mut log).map_err(failed)?;
            Ok(index
                .as_mut()
                .map_or(Ok(()), |index| index.add_page(page.number, &page.keys))
                .map_err(failed)?)
        })?;
        catalog.directory = directory.finish(catalog.pages, &mut log).map_err(failed)?;
        catalog.index =
            index.map(|index| index.finish(catalog.pages, &mut log)).transpose().map_err(failed)?;
        let finished = log.finish(&catalog).map_err(failed)?;
        Ok((catalog, finished))
    }
}
