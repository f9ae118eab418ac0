//! `pdom info`

mod facts;
mod json;
mod text;
mod tree;

use std::io::Write;

use clap::Args;
use pdom::{Document, Outline, Result};

use crate::destination::Destination;
use crate::messages::cannot_write;
use crate::source::SourceArgs;
use crate::{Outcome, size};

const EXAMPLES: &str = "\
Examples:
  pdom info dump.pdom
  pdom info sample.xml.gz --depth 2
  pdom info --json | jq -r '.paths[] | select(.repeats) | .path'";

const DRAWN_DEPTH: usize = 12;
const DRAWN_PATHS: usize = 150;

/// JSON spells each path out, which takes the square of the depth.
const JSON_DEPTH: usize = 100;

/// Draw the tree of paths with counts, sizes and samples
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Info {
    /// Show N levels [default: 12, or 100 as JSON]
    #[arg(short, long, value_name = "N")]
    depth: Option<usize>,

    /// Show every path, level, input and namespace; a drawing otherwise has the 150 largest paths
    #[arg(short, long)]
    all: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: SourceArgs,
}

/// All that there is to tell.
struct Subject {
    name: String,
    document: Document,
    outline: Outline,
    /// `None` for XML.
    store_bytes: Option<u64>,
}

impl Info {
    pub fn run(self) -> Result<Outcome> {
        let source = self.source.find()?;
        source.protect_from("-".as_ref())?;
        let document = source.open()?;
        let subject = Subject {
            name: source.name(),
            outline: document.outline(),
            document,
            store_bytes: source.is_store.then(|| size::on_disk(&source.path)),
        };
        let unless_all = |most| if self.all { usize::MAX } else { most };
        let depth =
            self.depth.unwrap_or(unless_all(if self.json { JSON_DEPTH } else { DRAWN_DEPTH }));
        if self.json {
            let mut out = Destination::stdout()?;
            json::write(&subject, depth, &mut out)?;
            return out.finish().map(|()| Outcome::Done);
        }
        let drawing = [
            facts::heading(&subject),
            tree::draw(&subject.outline.paths, depth, unless_all(DRAWN_PATHS)),
            facts::list(&subject, self.all),
        ];
        // Not a `Destination`, which would escape the colours. The text is escaped already.
        let written = anstream::stdout().write_all(drawing.join("\n").as_bytes());
        written.map_err(|error| cannot_write("standard output", error))?;
        Ok(Outcome::Done)
    }
}
