//! Records as rows.

mod cell;
mod leaves;
mod row;

use std::io::Write;
use std::sync::Arc;

use foldhash::HashSet;

use self::row::Rows;
use super::deliver::{Delivery, Tally, Terms, WriteReport};
use super::json::Json;
use crate::dom::Node;
use crate::error::{Error, ErrorKind, Result};
use crate::format::catalog::Catalog;
use crate::format::paths::PathId;
use crate::import::{ImportOptions, Observer, Progress};
use crate::source::Input;
use crate::stream::{Batches, Selector};
use crate::xpath::plan::automaton::PathSet;
use crate::xpath::plan::term::Program;
use crate::xpath::plan::trace::Tracer;
use crate::xpath::{XPath, hints};

/// How an [`Extract`] writes its rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RowFormat {
    /// A JSON object on each line.
    #[default]
    JsonLines,
    /// RFC 4180, with a header. A cell that a spreadsheet would run gets a leading `'`.
    Csv,
    /// Tab-separated, with a header, and escaped as PostgreSQL's `COPY` reads it.
    Tsv,
}

/// Writes a row for each record, on every core and in bounded memory.
///
/// A column's expression has the record as its context, and as `current()`. With no columns, a
/// table has every attribute and leaf below the records, and JSON Lines each record's
/// [JSON form](super::Format::Json).
///
/// ```
/// use pdom::{Document, Extract, RowFormat, XPath};
/// let doc = Document::parse("<r><a n='1'><b>x</b><b>y</b></a><a n='2'/></r>")?;
/// let table = Extract::new(XPath::new("a")?, RowFormat::Tsv)
///     .column("n", XPath::new("@n")?)
///     .column("b", XPath::new("b")?);
/// let mut out = Vec::new();
/// assert_eq!(table.write(doc.root(), &mut out)?.items, 2);
/// assert_eq!(out, b"n\tb\n1\tx|y\n2\t\n");
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Extract {
    records: XPath,
    format: RowFormat,
    columns: Vec<Column>,
    join: String,
    verbatim: bool,
    crlf: bool,
    json: Json,
    terms: Terms,
}

#[derive(Clone, Debug)]
struct Column {
    name: String,
    expression: XPath,
    content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Content {
    Value,
    List,
    Nodes,
}

impl Extract {
    /// A row for each node that `records` selects.
    pub fn new(records: XPath, format: RowFormat) -> Self {
        let (columns, json, terms) = Default::default();
        Self {
            records,
            format,
            columns,
            join: "|".into(),
            verbatim: false,
            crlf: true,
            json,
            terms,
        }
    }

    fn with(mut self, name: &str, expression: XPath, content: Content) -> Self {
        self.columns.push(Column { name: name.into(), expression, content });
        self
    }

    /// Adds a column of one value: `null` or empty for no item, and several [joined](Self::join).
    pub fn column(self, name: &str, expression: XPath) -> Self {
        self.with(name, expression, Content::Value)
    }

    /// Adds a column that is a JSON array of values.
    pub fn list_column(self, name: &str, expression: XPath) -> Self {
        self.with(name, expression, Content::List)
    }

    /// Adds a column that is a JSON array of nodes in their [JSON form](super::Format::Json).
    pub fn json_column(self, name: &str, expression: XPath) -> Self {
        self.with(name, expression, Content::Nodes)
    }

    /// Puts this between several values in one cell, in place of `|`.
    pub fn join(self, separator: impl Into<String>) -> Self {
        Self { join: separator.into(), ..self }
    }

    /// Leaves CSV cells as they are, even those that a spreadsheet would run as formulas.
    pub fn verbatim(self, verbatim: bool) -> Self {
        Self { verbatim, ..self }
    }

    /// Whether a CSV row ends with CR LF, as it does by default, or with LF.
    pub fn crlf(self, crlf: bool) -> Self {
        Self { crlf, ..self }
    }

    /// As [`Printer::array`](super::Printer::array).
    pub fn array(mut self, name: impl Into<String>) -> Self {
        self.json.arrays.push(name.into());
        self
    }

    /// Stops the work after this many rows.
    pub fn limit(mut self, rows: u64) -> Self {
        self.terms.limit = Some(rows);
        self
    }

    /// Calls `observer` as the rows advance through a store. For the reading of XML, there is
    /// [`ImportOptions::progress`].
    pub fn progress(mut self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.terms.observer = Some(Observer(Arc::new(observer)));
        self
    }

    /// Writes the rows of the records that are selected from `context`. `out` needs no buffer.
    pub fn write(&self, context: Node<'_>, mut out: impl Write + Send) -> Result<WriteReport> {
        let catalog = &*context.tree().catalog;
        let (records, mut rows) = self.compile(catalog)?;
        let start = PathSet::from_iter([context.with(|node| Ok(node.path()))?]);
        if self.columns.is_empty() && self.format != RowFormat::JsonLines {
            let paths = trace(&records, catalog, &start);
            rows = Rows::new(self, &leaves::columns(&records, context, &paths)?, catalog)?;
        }
        let tally = self.deliver(&rows, |it| it.evaluate(&records, context, &mut out))?;
        let mut report = report(&tally, &records, &rows);
        report.notes.extend(missing_names(&tally, (&records, &rows), catalog, &start));
        Ok(WriteReport { is_complete: !catalog.repaired, ..report })
    }

    /// Writes what [`write`](Self::write) would from the document node of these inputs' store.
    ///
    /// If there are columns, none is JSON, and no expression looks beyond a record and its
    /// ancestors' attributes, rows appear as records arrive. Otherwise there is a temporary store.
    /// The report's notes start with those of reading the XML.
    ///
    /// ```
    /// use pdom::{Extract, ImportOptions, Input, RowFormat, XPath};
    /// let xml = Input::reader("feed", "<feed><item n='1'/></feed>".as_bytes());
    /// let rows = Extract::new(XPath::new("//item")?, RowFormat::JsonLines);
    /// let mut out = Vec::new();
    /// rows.column("n", XPath::new("@n + 1")?).write_from_xml([xml], &ImportOptions::new(), &mut out)?;
    /// assert_eq!(out, b"{\"n\":2}\n");
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn write_from_xml(
        &self,
        inputs: impl IntoIterator<Item: Into<Input>>,
        options: &ImportOptions,
        mut out: impl Write + Send,
    ) -> Result<WriteReport> {
        let inputs: Vec<Input> = inputs.into_iter().map(Into::into).collect();
        let (records, rows) = self.compile(&Catalog::pending())?;
        let Some(selector) = Selector::new(&self.records)?.filter(|_| rows.stay_in_record()) else {
            let joins = programs(&records, &rows).any(|program| program.term.joins());
            let document = options.clone().index(joins).open(inputs)?;
            let mut report = self.write(document.document_node(), out)?;
            report.notes.splice(..0, document.notes().iter().cloned());
            return Ok(report);
        };
        let (selector, threads) = (Arc::new(selector), options.budget()?.threads);
        let mut batches = Batches::new(inputs, options, Arc::clone(&selector))?;
        // Only at the end is it known which prefixes and names the document has.
        let mut settled = None;
        let settle = |batches: &Batches| {
            settled = batches.catalog.as_ref().map(|it| self.compile(it)).transpose()?;
            Ok(())
        };
        let tally = self.deliver(&rows, |delivery| {
            delivery.stream((&selector, &mut batches), threads, settle, &mut out)
        })?;
        let mut report = report(&tally, &selector.program, &rows);
        if let Some(((records, rows), catalog)) = settled.zip(batches.catalog) {
            let start = PathSet::from_iter([PathId::DOCUMENT]);
            report.notes.extend(missing_names(&tally, (&records, &rows), &catalog, &start));
            report.notes.splice(..0, catalog.notes);
            report.is_complete = !catalog.repaired;
        }
        Ok(report)
    }

    fn compile(&self, catalog: &Catalog) -> Result<(Program, Rows<'_>)> {
        let mut names = HashSet::default();
        if let Some(Column { name, .. }) = self.columns.iter().find(|it| !names.insert(&it.name)) {
            return Err(Error::new(ErrorKind::Usage, format!("two columns are named `{name}`"))
                .with_remedy("give one another name, as in NAME=EXPR"));
        }
        let records = self.records.compile(catalog)?;
        records.require_nodes()?;
        Ok((records, Rows::new(self, &self.columns, catalog)?))
    }

    fn deliver(
        &self,
        rows: &Rows<'_>,
        run: impl FnOnce(Delivery<'_>) -> Result<Tally>,
    ) -> Result<Tally> {
        run(Delivery {
            terms: &self.terms,
            header: &rows.header,
            render: &|evaluator, record, out| rows.write(evaluator, record, out),
        })
    }
}

fn programs<'a>(records: &'a Program, rows: &'a Rows<'_>) -> impl Iterator<Item = &'a Program> {
    rows.fields.iter().map(|field| &field.program).chain([records])
}

/// The paths that the records may be on.
fn trace(records: &Program, catalog: &Catalog, start: &PathSet) -> PathSet {
    Tracer { table: &catalog.paths, current: start, visit: &mut |_| () }.term(
        &records.term,
        start,
        0,
    )
}

/// A report with the notes on what happened while these programs ran.
fn report(tally: &Tally, records: &Program, rows: &Rows<'_>) -> WriteReport {
    let mut notes = Vec::from_iter(programs(records, rows).find_map(Program::comparison_note));
    let guarded = tally.guarded + u64::from(rows.guarded_in_header);
    if guarded > 0 {
        let cells = if guarded == 1 { "cell" } else { "cells" };
        notes.push(format!(
            "put a ' before {guarded} {cells} that a spreadsheet would run as a formula; \
             --verbatim leaves cells as they are"
        ));
    }
    WriteReport { items: tally.items, is_complete: true, notes }
}

/// Notes on the names in the columns that the document lacks, and in `records` if it found none.
fn missing_names(
    tally: &Tally,
    (records, rows): (&Program, &Rows<'_>),
    catalog: &Catalog,
    start: &PathSet,
) -> Vec<String> {
    let (table, paths) = (&catalog.paths, trace(records, catalog, start));
    let mut notes =
        if tally.items == 0 { hints::missing_names(records, table, start) } else { Vec::new() };
    for field in rows.named_fields() {
        for note in hints::missing_names(&field.program, table, &paths) {
            notes.extend((!notes.contains(&note)).then_some(note));
        }
    }
    notes
}
