//! `pdom extract`

use std::path::Path;

use clap::{ArgMatches, Args, Command, FromArgMatches, ValueEnum};
use pdom::{Result, RowFormat, XPath};

use crate::Outcome;
use crate::destination::OutputArgs;
use crate::options::{Bindings, with};
use crate::source::SourceArgs;

const EXAMPLES: &str = "\
Examples:
  pdom extract /mediawiki/page -c title -c text=revision/text -o pages.jsonl
  pdom extract '/dblp/*' -c key=@key -l author -c 'n=count(author)' -o papers.csv
  pdom extract '/posts/row[@ParentId]' -c 'question=../row[@Id=current()/@ParentId]/@Title'
  bzcat dump.xml.bz2 | pdom extract /mediawiki/page - -c title";

/// Write a row of JSON Lines, CSV or TSV for each record
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Extract {
    /// An XPath expression that selects the records
    #[arg(value_name = "RECORDS")]
    records: String,

    #[command(flatten)]
    columns: Columns,

    /// How rows are written [default: as the output's extension says, else jsonl]
    #[arg(long, value_enum)]
    format: Option<Format>,

    #[command(flatten)]
    output: OutputArgs,

    /// Stop after N rows
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// What goes between several values in one -c column [default: |]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    join: Option<String>,

    /// In the json form, make elements with this name an array even if they never repeat
    #[arg(long, value_name = "NAME")]
    array: Vec<String>,

    /// Put no ' before CSV cells that a spreadsheet would run as formulas
    #[arg(long)]
    verbatim: bool,

    #[command(flatten)]
    bindings: Bindings,

    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Jsonl,
    Csv,
    Tsv,
}

#[derive(Args)]
struct ColumnArgs {
    /// A column of one value; a bare EXPR is its own name [default: all that the records hold]
    #[arg(short, long, value_name = "NAME=EXPR")]
    column: Vec<String>,

    /// A column that is a JSON array of values
    #[arg(short, long, value_name = "NAME=EXPR")]
    list: Vec<String>,

    /// A column that is a JSON array of nodes in their json form
    #[arg(short, long, value_name = "NAME=EXPR")]
    json: Vec<String>,
}

type AddColumn = fn(pdom::Extract, &str, XPath) -> pdom::Extract;

/// The [`ColumnArgs`] of every kind, in the order they were typed.
struct Columns(Vec<(AddColumn, String)>);

impl FromArgMatches for Columns {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let ColumnArgs { column, list, json } = ColumnArgs::from_arg_matches(matches)?;
        let kinds: [(_, AddColumn, _); 3] = [
            ("column", pdom::Extract::column, column),
            ("list", pdom::Extract::list_column, list),
            ("json", pdom::Extract::json_column, json),
        ];
        let mut columns = Vec::new();
        for (id, add, texts) in kinds {
            let places = matches.indices_of(id).into_iter().flatten();
            columns.extend(places.zip(texts).map(|(place, text)| (place, (add, text))));
        }
        columns.sort_by_key(|(place, _)| *place);
        Ok(Self(columns.into_iter().map(|(_, column)| column).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|columns| *self = columns)
    }
}

impl Args for Columns {
    fn augment_args(command: Command) -> Command {
        ColumnArgs::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        ColumnArgs::augment_args_for_update(command)
    }
}

impl Extract {
    pub fn run(self) -> Result<Outcome> {
        let (extract, source) = (self.extract()?, self.source.find()?);
        let (general, mut out) = (&self.source.general, self.output.create(&source)?);
        let meter = out.meter("extracting", general);
        let extract = extract.crlf(!out.is_terminal).progress(meter.observer());
        let report = match source.xml() {
            Some((input, options)) => {
                let options = options.progress(out.meter("reading", general).observer());
                extract.write_from_xml([input], &options, &mut out)?
            }
            None => extract.write(source.open()?.document_node(), &mut out)?,
        };
        out.finish()?;
        // A store has said that it is incomplete when it was opened.
        source.report(&report.notes, report.is_complete || source.is_store);
        Ok(Outcome::limited(report.items, self.limit))
    }

    fn extract(&self) -> Result<pdom::Extract> {
        let parse = |text| self.bindings.parse(text, &self.source.reading);
        let mut extract = pdom::Extract::new(parse(&self.records)?, self.format());
        for (add, text) in &self.columns.0 {
            let (name, expression) = split_column(text);
            extract = add(extract, name, parse(expression)?);
        }
        extract = with(extract, self.limit, pdom::Extract::limit);
        extract = with(extract, self.join.as_ref(), pdom::Extract::join);
        Ok(self.array.iter().fold(extract, pdom::Extract::array).verbatim(self.verbatim))
    }

    fn format(&self) -> RowFormat {
        let extension = self.output.output.as_deref().and_then(Path::extension);
        let implied = extension.and_then(|it| Format::from_str(it.to_str()?, true).ok());
        match self.format.or(implied) {
            None | Some(Format::Jsonl) => RowFormat::JsonLines,
            Some(Format::Csv) => RowFormat::Csv,
            Some(Format::Tsv) => RowFormat::Tsv,
        }
    }
}

/// A column's name and expression. An `=` after anything but a plain name is XPath's.
fn split_column(text: &str) -> (&str, &str) {
    let is_plain = |name: &str| {
        name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            && !name.contains(|c: char| c.is_ascii_punctuation() && !"_-.:".contains(c))
            && !name.contains("::")
    };
    let named = text.split_once('=').filter(|(name, _)| is_plain(name));
    named.map_or((text, text), |(name, expression)| (name.trim_end(), expression))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_name_names_a_column() {
        assert_eq!(split_column("n=count(a[b=1])"), ("n", "count(a[b=1])"));
        assert_eq!(split_column("Größe in cm = @h"), ("Größe in cm", " @h"));
        for bare in ["title", "@id", "a[b=1]", "@id=1", "a/b=1", "a!=1", "a>=1", ".=1", "self::a=1"]
        {
            assert_eq!(split_column(bare), (bare, bare));
        }
    }
}
