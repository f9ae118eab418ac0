//! One record as a row.

use std::cell::RefCell;
use std::io::Write;

use super::cell::{Cell, Dialect};
use super::{Column, Content, Extract, RowFormat};
use crate::error::{Result, halted};
use crate::format::catalog::Catalog;
use crate::format::node::NodeRef;
use crate::output::buffer::Buffer;
use crate::output::json;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::ItemRef;
use crate::xpath::plan::term::Program;

thread_local! {
    /// Room for a cell, so that a row allocates nothing.
    static HELD: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// A column, compiled.
pub(super) struct Field {
    pub program: Program,
    content: Content,
    /// What comes before its value in a row.
    lead: Vec<u8>,
}

/// How to write the rows of one document.
pub(super) struct Rows<'a> {
    extract: &'a Extract,
    pub fields: Vec<Field>,
    /// `None` for JSON Lines.
    dialect: Option<Dialect>,
    ending: &'static [u8],
    pub header: Vec<u8>,
    pub guarded_in_header: u32,
}

/// Whether a column's name is like `@id`, which calls nothing in a spreadsheet.
fn is_attribute_name(name: &str) -> bool {
    name.strip_prefix('@')
        .is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c)))
}

impl<'a> Rows<'a> {
    pub fn new(extract: &'a Extract, columns: &[Column], catalog: &Catalog) -> Result<Self> {
        let csv = Dialect::Csv { guards: !extract.verbatim, is_lone: columns.len() == 1 };
        let (dialect, separator, ending) = match extract.format {
            RowFormat::JsonLines => (None, ",", if columns.is_empty() { "\n" } else { "}\n" }),
            RowFormat::Csv => (Some(csv), ",", if extract.crlf { "\r\n" } else { "\n" }),
            RowFormat::Tsv => (Some(Dialect::Tsv), "\t", "\n"),
        };
        let (mut fields, mut header, mut rest) = (Vec::new(), Vec::new(), Vec::new());
        let mut names = Buffer::new(&mut rest, Some(&mut header));
        for Column { name, expression, content } in columns {
            let mut lead = Vec::from(if fields.is_empty() { "" } else { separator });
            if let Some(dialect) = dialect {
                names.write_all(&lead)?;
                let held = &mut Vec::new();
                let dialect = if is_attribute_name(name) { dialect.unguarded() } else { dialect };
                let mut cell = Cell::new(dialect, held, &mut names);
                cell.write_all(name.as_bytes()).and_then(|()| cell.finish())?;
            } else {
                lead.write_all(if fields.is_empty() { b"{\"" } else { b"\"" })?;
                json::escape(name, &mut lead)?;
                lead.write_all(b"\":")?;
            }
            let mut program =
                expression.compile(catalog).map_err(|it| it.about(format!("column `{name}`")))?;
            program.term = program.term.hoisted();
            fields.push(Field { program, content: *content, lead });
        }
        let ending = ending.as_bytes();
        names.drain()?.write_all(if dialect.is_some() && !fields.is_empty() {
            ending
        } else {
            b""
        })?;
        let guarded_in_header = names.guarded;
        Ok(Self { extract, fields, dialect, ending, header, guarded_in_header })
    }

    /// Those that the user wrote.
    pub fn named_fields(&self) -> &[Field] {
        &self.fields[..self.extract.columns.len()]
    }

    /// Whether a record and its ancestors' start tags are all that a row needs.
    pub fn stay_in_record(&self) -> bool {
        // The JSON form has the shapes of the whole document.
        let stays =
            |field: &Field| field.content != Content::Nodes && field.program.term.stays_in_record();
        !self.fields.is_empty() && self.fields.iter().all(stays)
    }

    pub fn write(
        &self,
        evaluator: &Evaluator<'_>,
        item: ItemRef<'_>,
        out: &mut Buffer<'_>,
    ) -> Result<()> {
        let row = Row { extract: self.extract, evaluator, record: item.node()? };
        match self.dialect {
            None if self.fields.is_empty() => self.extract.json.write(evaluator, item, out)?,
            None => self.fields.iter().try_for_each(|field| {
                out.write_all(&field.lead)?;
                match field.content {
                    Content::Value => row.typed(field, out),
                    Content::List | Content::Nodes => row.array(field, out),
                }
            })?,
            Some(dialect) => {
                // Taken, not borrowed: a long cell calls the user's writer.
                let mut held = HELD.take();
                for field in &self.fields {
                    out.write_all(&field.lead)?;
                    let mut cell = Cell::new(dialect, &mut held, out);
                    match field.content {
                        Content::Value => row.joined(field, &mut cell)?,
                        Content::List | Content::Nodes => row.array(field, &mut cell)?,
                    }
                    cell.finish()?;
                }
                HELD.set(held);
            }
        }
        Ok(out.write_all(self.ending)?)
    }
}

struct Row<'a> {
    extract: &'a Extract,
    evaluator: &'a Evaluator<'a>,
    record: NodeRef<'a>,
}

impl Row<'_> {
    /// Shows `visit` each of a field's items and whether it is the first. Tells if there was any.
    #[inline]
    fn each(
        &self,
        field: &Field,
        mut visit: impl FnMut(ItemRef<'_>, bool) -> Result<()>,
    ) -> Result<bool> {
        let mut is_first = true;
        halted(self.evaluator.evaluate(&field.program, self.record, &mut |item: ItemRef<'_>| {
            Ok(visit(item, std::mem::take(&mut is_first))?)
        }))?;
        Ok(!is_first)
    }

    fn joined(&self, field: &Field, cell: &mut Cell<'_, '_>) -> Result<()> {
        let mut write = |piece: &str| cell.write_all(piece.as_bytes());
        let visit = |item: ItemRef<'_>, is_first: bool| {
            if !is_first {
                write(&self.extract.join)?;
            }
            self.evaluator.pieces(item, &mut write)
        };
        self.each(field, visit).map(drop)
    }

    /// One JSON value: `null`, a lone number or boolean, or a string.
    fn typed(&self, field: &Field, out: &mut Buffer<'_>) -> Result<()> {
        let write = |item: ItemRef<'_>, out: &mut Buffer<'_>| {
            self.evaluator.pieces(item, |piece| json::escape(piece, out))
        };
        // A first number or boolean waits to see whether it is alone.
        let mut lone = None;
        let has_any = self.each(field, |item, is_first| {
            match (item, is_first) {
                (ItemRef::Number(number), true) => lone = Some(ItemRef::Number(number)),
                (ItemRef::Boolean(boolean), true) => lone = Some(ItemRef::Boolean(boolean)),
                (_, true) => out.write_all(b"\"")?,
                (_, false) => {
                    if let Some(first) = lone.take() {
                        out.write_all(b"\"")?;
                        write(first, out)?;
                    }
                    json::escape(&self.extract.join, out)?;
                }
            }
            if lone.is_none() { write(item, out) } else { Ok(()) }
        })?;
        match lone {
            Some(item) => json::write_value(self.evaluator, item, out),
            None => Ok(out.write_all(if has_any { b"\"" } else { b"null" })?),
        }
    }

    fn array(&self, field: &Field, out: &mut impl Write) -> Result<()> {
        let has_any = self.each(field, |item, is_first| {
            out.write_all(if is_first { b"[" } else { b"," })?;
            match field.content {
                Content::Nodes => self.extract.json.write(self.evaluator, item, out),
                Content::List | Content::Value => json::write_value(self.evaluator, item, out),
            }
        })?;
        Ok(out.write_all(if has_any { b"]" } else { b"[]" })?)
    }
}
