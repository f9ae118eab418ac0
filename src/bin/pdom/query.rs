//! `pdom query`

use std::io::Write;

use clap::{Args, ValueEnum};
use pdom::{Printer, Result};

use crate::destination::Destination;
use crate::options::{Bindings, with};
use crate::source::SourceArgs;
use crate::{Outcome, terminal};

const EXAMPLES: &str = "\
Examples:
  pdom query '/mediawiki/page[3]/title'
  pdom query -t '//page[title=$t]/revision/text' --var t='Ada Lovelace'
  pdom query 'count(//page[ns=0])' dump.xml.bz2
  pdom query --format json --limit 10 /dblp/article";

const DEFAULT_WIDTH: usize = 80;

/// Print the value of an XPath expression
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Query {
    /// An XPath expression
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,

    /// How a node is printed
    #[arg(long, value_enum, value_name = "F", default_value_t = Format::Xml)]
    format: Format,

    /// Short for --format text
    #[arg(short, long, conflicts_with = "format")]
    text: bool,

    /// End each item with NUL in place of a newline
    #[arg(short = '0', long)]
    null: bool,

    /// Stop after N items
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// In JSON, make elements with this name an array even if they never repeat
    #[arg(long, value_name = "NAME")]
    array: Vec<String>,

    /// Say what would run, and with which index, without running it
    #[arg(long)]
    explain: bool,

    #[command(flatten)]
    bindings: Bindings,

    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// XML that stands alone; for an attribute or text, its value
    Xml,
    /// The string value
    Text,
    /// The bytes as they stood in the input
    Raw,
    /// The byte offsets of the start and the end in the uncompressed input
    Span,
    /// A JSON value, with one shape for each path
    Json,
    /// Wrapped text, with HTML's paragraphs, lists and quotations laid out
    Plain,
}

impl Query {
    pub fn run(self) -> Result<Outcome> {
        let expression = self.bindings.parse(&self.expression, &self.source.reading)?;
        let source = self.source.find()?;
        let document = source.open_with_index(!source.is_store && expression.joins()?)?;
        let (context, mut out) = (document.document_node(), Destination::stdout()?);
        if self.explain {
            out.write_all(expression.explain(context)?.as_bytes())?;
            return out.finish().map(|()| Outcome::Done);
        }
        let meter = out.meter("querying", &self.source.general);
        let report =
            self.printer().progress(meter.observer()).print(&expression, context, &mut out)?;
        out.finish()?;
        self.source.general.notes(report.notes);
        Ok(Outcome::limited(report.items, self.limit))
    }

    fn printer(&self) -> Printer {
        let printer = Printer::new(match if self.text { Format::Text } else { self.format } {
            Format::Xml => pdom::Format::Xml,
            Format::Text => pdom::Format::Text,
            Format::Raw => pdom::Format::Raw,
            Format::Span => pdom::Format::Span,
            Format::Json => pdom::Format::Json,
            Format::Plain => {
                pdom::Format::Plain { width: terminal::width().unwrap_or(DEFAULT_WIDTH) }
            }
        });
        let printer = printer.terminator(if self.null { b'\0' } else { b'\n' });
        self.array.iter().fold(with(printer, self.limit, Printer::limit), Printer::array)
    }
}
