//! `pdom export`

use std::io::{self, Write};

use clap::Args;
use pdom::Result;

use crate::Outcome;
use crate::destination::OutputArgs;
use crate::progress::Meter;
use crate::source::SourceArgs;

const EXAMPLES: &str = "\
Examples:
  pdom export dump.pdom -o dump.xml";

/// Write the XML again, byte for byte, or a document of chosen records
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    source: SourceArgs,
}

impl Export {
    pub fn run(self) -> Result<Outcome> {
        let source = self.source.find()?;
        let mut out = self.output.create(&source)?;
        let document = source.open()?;
        let meter = out.meter("exporting", &self.source.general);
        document.export(Metered {
            out: &mut out,
            meter,
            done: 0,
            total: document.source_bytes(),
        })?;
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
