//! Finding and opening what a command reads.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use clap::{Args, ValueHint};
use pdom::{Document, ImportOptions, Input, Result};

use crate::messages::{self, refusal};
use crate::options::{General, Reading};
use crate::{originals, progress};

pub const STORE_EXTENSION: &str = "pdom";

#[derive(Args)]
pub struct SourceArgs {
    /// A store, XML in any form that `import` takes, or - for standard input
    /// [default: $PDOM_STORE, else the only *.pdom here]
    #[arg(value_name = "SOURCE", value_hint = ValueHint::FilePath, help_heading = None)]
    source: Option<PathBuf>,

    #[command(flatten)]
    pub reading: Reading,

    #[command(flatten)]
    pub general: General,
}

/// A store or some XML, found but not yet read.
pub struct Source<'a> {
    pub path: PathBuf,
    pub is_store: bool,
    args: &'a SourceArgs,
}

impl SourceArgs {
    pub fn find(&self) -> Result<Source<'_>> {
        let path = self.source.clone().map_or_else(default_store, Ok)?;
        // By its name too, so that a store whose first bytes are damaged is not taken for XML.
        let is_store =
            !originals::is_dash(&path) && (is_named_as_store(&path) || Document::is_store(&path));
        if let Some(option) = self.reading.only_for_xml().filter(|_| is_store) {
            return Err(refusal(format!(
                "{option} is for reading XML, and {} is a store\nhelp: give it to `pdom import`",
                path.display()
            )));
        }
        Ok(Source { path, is_store, args: self })
    }
}

impl Source<'_> {
    /// What messages call it.
    pub fn name(&self) -> String {
        input(&self.path).name().into()
    }

    /// Opens the store, or reads the XML into a temporary one that has no value index.
    pub fn open(&self) -> Result<Document> {
        self.open_with_index(false)
    }

    /// The same, with a choice of whether a temporary store gets a value index.
    pub fn open_with_index(&self, index: bool) -> Result<Document> {
        let general = &self.args.general;
        let Some((input, options)) = self.xml() else { return open_store(&self.path, general) };
        let options = options.index(index).progress(general.meter("reading").observer());
        let document = options.open([input])?;
        progress::clear();
        self.report(document.notes(), document.is_complete());
        Ok(document)
    }

    /// The unopened input and how to read it; `None` for a store. Follow with [`Self::report`].
    pub fn xml(&self) -> Option<(Input, ImportOptions)> {
        let SourceArgs { reading, general, .. } = self.args;
        (!self.is_store).then(|| (input(&self.path), reading.import_options(general)))
    }

    /// Tells what reading the XML passed over or repaired.
    pub fn report(&self, notes: &[String], is_complete: bool) {
        self.args.general.notes(notes);
        if !is_complete {
            messages::warn_incomplete(self.name());
        }
    }

    /// Refuses an `output` that would replace this source or its DTD.
    pub fn protect_from(&self, output: &Path) -> Result<()> {
        let inputs = [self.path.as_path()].into_iter().chain(self.args.reading.dtd.as_deref());
        originals::protect(inputs, output)
    }
}

pub fn input(path: &Path) -> Input {
    match originals::is_dash(path) {
        true => Input::reader("standard input", io::stdin()),
        false => Input::file(path),
    }
}

pub fn open_store(path: &Path, general: &General) -> Result<Document> {
    let document = general.open_options().open(path)?;
    if !document.is_complete() {
        messages::warn_incomplete(path.display());
    }
    Ok(document)
}

fn is_named_as_store(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == STORE_EXTENSION)
}

/// The store to use when the command names none.
pub fn default_store() -> Result<PathBuf> {
    if let Some(path) = env::var_os("PDOM_STORE").filter(|path| !path.is_empty()) {
        return Ok(path.into());
    }
    let names = fs::read_dir(".")?.flatten().map(|entry| PathBuf::from(entry.file_name()));
    // As in a shell, `*` passes over hidden files, such as the `._` twins that macOS leaves.
    let is_hidden = |name: &Path| name.as_os_str().as_encoded_bytes().starts_with(b".");
    let mut stores: Vec<_> =
        names.filter(|name| is_named_as_store(name) && !is_hidden(name)).collect();
    stores.sort();
    match &stores[..] {
        [only] => Ok(only.clone()),
        [] => Err(refusal(
            "no source was named, and there is no *.pdom in this folder\n\
             help: add a store or an XML file to the command (- for standard input), \
             or run `pdom import FILE`",
        )),
        [first, second, more @ ..] => Err(refusal(format!(
            "no source was named, and there are several stores in this folder: {}, {}{}\n\
             help: add one to the command, or set PDOM_STORE",
            first.display(),
            second.display(),
            if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) },
        ))),
    }
}
