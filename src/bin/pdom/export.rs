//! `pdom export`

use std::io::{self, Write};

use clap::Args;
use pdom::Result;

use crate::Outcome;
use crate::destination::OutputArgs;
use crate::options::Bindings;
use crate::progress::Meter;
use crate::selection::Selection;
use crate::source::SourceArgs;

const EXAMPLES: &str = "\
Examples:
  pdom export dump.pdom -o dump.xml
  pdom export --only '/mediawiki/page[ns=0]' --keep /mediawiki/siteinfo -o articles.xml";

/// Write the XML again, byte for byte, or a document of chosen records
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    /// Write only the elements that this selects, with their ancestors around them
    #[arg(long, value_name = "RECORDS")]
    only: Option<String>,

    /// With --only, also write the nodes that this selects, such as a header
    #[arg(long, value_name = "EXPR", requires = "only")]
    keep: Vec<String>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    bindings: Bindings,

    #[command(flatten)]
    source: SourceArgs,
}

impl Export {
    pub fn run(self) -> Result<Outcome> {
        let parse = |only| Selection::parse(only, &self.keep, &self.bindings, &self.source);
        let selection = self.only.as_deref().map(parse).transpose()?;
        let source = self.source.find()?;
        let mut out = self.output.create(&source)?;
        let document = source.open()?;
        let meter = out.meter("exporting", &self.source.general);
        if let Some(selection) = selection {
            let records = selection.parts(&document).write(&mut out, meter.observer())?;
            out.flush()?;
            selection.print_notes(&document, &self.source.general)?;
            if records == 0 {
                return Ok(Outcome::NothingSelected);
            }
        } else {
            let total = document.source_bytes();
            document.export(Metered { out: &mut out, meter, done: 0, total })?;
        }
        out.finish().map(|()| Outcome::Done)
    }
}

/// Shows how much of a known total has been written.
struct Metered<W> {
    out: W,
    meter: Meter,
    done: u64,
    total: u64,
}

impl<W: Write> Write for Metered<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.done += written as u64;
        self.meter.show(self.done, Some(self.total));
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
