//! `pdom split`

use std::fs::File;
use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use pdom::{Cut, Result, Staged};

use crate::destination::Destination;
use crate::messages::{cannot_write, refusal};
use crate::options::Bindings;
use crate::selection::Selection;
use crate::source::SourceArgs;
use crate::{Outcome, interrupt, originals, size};

const EXAMPLES: &str = "\
Examples:
  pdom split /mediawiki/page -o parts --parts 16 --keep /mediawiki/siteinfo
  pdom split '/dblp/*' dblp.xml.gz -o parts --size 100M";

/// Cut a document into well-formed parts, between its records
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Split {
    /// An XPath expression for the elements to share out; of nested ones the outermost counts
    #[arg(value_name = "RECORDS")]
    expression: String,

    /// The folder to make, for part-00000.xml and so on
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: PathBuf,

    #[command(flatten)]
    cut: CutArgs,

    /// Repeat the nodes that this selects, such as a header, in every part
    #[arg(long, value_name = "EXPR")]
    keep: Vec<String>,

    /// Replace the folder if it holds nothing but parts
    #[arg(short, long)]
    force: bool,

    #[command(flatten)]
    bindings: Bindings,

    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct CutArgs {
    /// Make N parts of about the same size
    #[arg(long, value_name = "N")]
    parts: Option<NonZero<u64>>,

    /// Put N records in each part
    #[arg(long, value_name = "N")]
    records: Option<NonZero<u64>>,

    /// Keep each part within a size such as 100M, unless one record is larger
    #[arg(long, value_name = "BYTES", value_parser = size::parse)]
    size: Option<u64>,
}

impl CutArgs {
    fn resolve(&self) -> Cut {
        match (self.parts, self.records) {
            (Some(parts), _) => Cut::Parts(parts.get()),
            (_, Some(records)) => Cut::Records(records.get()),
            _ => Cut::Bytes(self.size.unwrap_or(u64::MAX)),
        }
    }
}

fn part_name(number: u64) -> String {
    format!("part-{number:05}.xml")
}

fn is_part_name(name: &str) -> bool {
    let number = name.strip_prefix("part-").and_then(|name| name.strip_suffix(".xml"));
    number.and_then(|number| number.parse().ok()).is_some_and(|number| part_name(number) == name)
}

impl Split {
    pub fn run(self) -> Result<Outcome> {
        let selection =
            Selection::parse(&self.expression, &self.keep, &self.bindings, &self.source)?;
        if originals::is_dash(&self.output) {
            return Err(refusal("parts cannot go to standard output\nhelp: name a folder"));
        }
        let (source, general) = (self.source.find()?, &self.source.general);
        source.protect_from(&self.output)?;
        interrupt::watch()?;
        let folder = Staged::folder(&self.output, self.force, is_part_name)?;
        let document = source.open()?;

        let mut parts = 0;
        let create = |number| {
            let name = self.output.join(part_name(number)).display().to_string();
            let file = File::create_new(folder.path().join(part_name(number)));
            parts += 1;
            Ok(Destination::new(file.map_err(|error| cannot_write(&name, error))?, name))
        };
        let progress = general.meter("splitting").observer();
        let records = selection.parts(&document).split(self.cut.resolve(), create, progress)?;
        selection.print_notes(&document, general)?;
        if records > 0 {
            folder.commit()?;
            let (records, parts) = (size::count(records, "record"), size::count(parts, "part"));
            general.conclude(format!("wrote {}: {records} in {parts}", self.output.display()));
        }
        Ok(Outcome::selected(records))
    }
}
