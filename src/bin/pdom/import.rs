//! `pdom import`

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Args, ValueEnum, ValueHint};
use pdom::Result;

use crate::messages::{self, refusal};
use crate::options::{General, Reading};
use crate::originals::{self, is_dash};
use crate::source::{self, STORE_EXTENSION};
use crate::{Outcome, interrupt, size};

const EXAMPLES: &str = "\
Examples:
  pdom import data/dump.xml.bz2                  Write dump.pdom in this folder
  pdom import baseline/*.xml.gz -o pubmed.pdom   Make one store of many files
  pdom import site.7z --member Posts.xml -o posts.pdom";

const COMPRESSORS: [&str; 7] = ["gz", "bz2", "xz", "lzma", "zst", "zstd", "gzip"];
const ARCHIVES: [&str; 2] = ["zip", "7z"];

/// Read XML into a store, which then answers queries at once
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Import {
    /// XML, plain or in gzip, bzip2, xz, zstd, zip or 7z; - for standard input
    #[arg(value_name = "INPUT", required = true, value_hint = ValueHint::FilePath)]
    inputs: Vec<PathBuf>,

    /// The store to write [default: the input's name with .pdom, in this folder]
    #[arg(short, long, value_name = "STORE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,

    /// Replace the store if it exists
    #[arg(short, long)]
    force: bool,

    /// Leave out the value index: a smaller store, and slower look-ups
    #[arg(long)]
    no_index: bool,

    /// The key-value store that holds the pages
    #[arg(long, value_enum, default_value_t = Engine::Redb)]
    engine: Engine,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    general: General,
}

#[derive(Clone, Copy, ValueEnum)]
enum Engine {
    Redb,
    Sled,
}

impl Engine {
    fn resolve(self) -> Result<pdom::Engine> {
        match self {
            Self::Redb => Ok(pdom::Engine::Redb),
            #[cfg(feature = "sled")]
            Self::Sled => Ok(pdom::Engine::Sled),
            #[cfg(not(feature = "sled"))]
            Self::Sled => Err(refusal("--engine sled needs a pdom built with `--features sled`")),
        }
    }
}

impl Import {
    pub fn run(self) -> Result<Outcome> {
        let (start, store) = (Instant::now(), self.store()?);
        let inputs = self.inputs.iter().map(PathBuf::as_path);
        if inputs.clone().filter(|input| is_dash(input)).count() > 1 {
            return Err(refusal("standard input can be read only once"));
        }
        originals::protect(inputs.clone().chain(self.reading.dtd.as_deref()), &store)?;
        let options = self.reading.import_options(&self.general);
        let options = options.engine(self.engine.resolve()?).index(!self.no_index);
        let meter = self.general.meter("importing");
        let options = options.overwrite(self.force).progress(meter.observer());

        interrupt::watch()?;
        let report = options.import(inputs.map(source::input), &store)?;

        self.general.notes(&report.notes);
        if !report.is_complete {
            messages::warn_incomplete(store.display());
        }
        self.general.conclude(format!(
            "wrote {}: {}, {}, {:.2} s",
            store.display(),
            size::bytes(size::on_disk(&store)),
            size::count(report.nodes, "node"),
            start.elapsed().as_secs_f64(),
        ));
        Ok(Outcome::Done)
    }

    fn store(&self) -> Result<PathBuf> {
        let problem = match (&self.output, &self.inputs[..]) {
            (Some(store), _) if is_dash(store) => "a store cannot go to standard output",
            (Some(store), _) => return Ok(store.clone()),
            (None, [input]) if is_dash(input) => "standard input has no name to give the store",
            (None, [input]) => return Ok(store_name(input)),
            (None, _) => "several inputs make one store, which needs a name",
        };
        Err(refusal(format!("{problem}\nhelp: name it with `-o NAME.{STORE_EXTENSION}`")))
    }
}

/// The input's name, with the store's extension in place of those that tell its format.
fn store_name(input: &Path) -> PathBuf {
    fn strip(name: &Path, is_format: impl Fn(&str) -> bool) -> Option<&Path> {
        let extension = name.extension()?.to_str()?.to_ascii_lowercase();
        name.file_stem().filter(|_| is_format(&extension)).map(Path::new)
    }
    // Not the `01` of `dump.2024.01`, nor the `xml-p1p99` that tells a dump's parts apart.
    let is_word = |extension: &str| {
        extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric)
    };
    let mut name = Path::new(input.file_name().unwrap_or_default());
    while let Some(stem) = strip(name, |extension| COMPRESSORS.contains(&extension)) {
        name = stem;
    }
    name = match strip(name, |extension| ARCHIVES.contains(&extension)) {
        // An archive is often named after a site, as `example.com.7z` is.
        Some(stem) => strip(stem, |extension| ["xml", "osm"].contains(&extension)).unwrap_or(stem),
        None => strip(name, is_word).unwrap_or(name),
    };
    name.with_added_extension(STORE_EXTENSION)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_is_named_after_its_input() {
        for (input, store) in [
            ("data/dump.xml.bz2", "dump.pdom"),
            ("bayreuth.osm.gz", "bayreuth.pdom"),
            ("DUMP.XML.GZ", "DUMP.pdom"),
            ("dump", "dump.pdom"),
            ("dump.gz", "dump.pdom"),
            ("v1.2.xml", "v1.2.pdom"),
            ("dump.2024.01", "dump.2024.01.pdom"),
            ("pages1.xml-p1p99.bz2", "pages1.xml-p1p99.pdom"),
            ("beer.example.com.7z", "beer.example.com.pdom"),
            ("export.xml.zip", "export.pdom"),
        ] {
            assert_eq!(store_name(input.as_ref()), Path::new(store));
        }
    }
}
