//! What one would write with quick-xml. It runs in a process of its own, as the other peers do.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::Result;

/// The first argument that makes this program the driver.
pub const FLAG: &str = "--as-quick-xml";

/// Takes `FILE` to read every event, or `FILE RECORDS FIELD...` to write CSV.
pub fn main(arguments: &[String]) -> Result<()> {
    match arguments {
        [] => Err("no file given".into()),
        [file] => read(file.as_ref(), |_| Ok(true)),
        [file, records, fields @ ..] => {
            let mut table = Table::new(records, fields)?;
            read(file.as_ref(), |event| table.accept(event).map(|()| true))?;
            Ok(table.out.flush()?)
        }
    }
}

/// Shows `visit` each event, until it returns false.
pub fn read(file: &Path, mut visit: impl FnMut(Event<'_>) -> Result<bool>) -> Result<()> {
    let mut reader = Reader::from_reader(BufReader::with_capacity(1 << 16, File::open(file)?));
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer)?;
        if matches!(event, Event::Eof) || !visit(event)? {
            return Ok(());
        }
    }
}

/// A path from the root, matched against the open elements as they come and go.
struct Trail {
    steps: Vec<String>,
    matched: usize,
}

impl Trail {
    fn new(path: &str) -> Self {
        let steps = path.split('/').filter(|step| !step.is_empty());
        Self { steps: steps.map(Into::into).collect(), matched: 0 }
    }

    /// Whether the element that opens below `depth` others is one that the path selects.
    fn enter(&mut self, depth: usize, name: &str) -> bool {
        let fits = |step: &String| step == name || step == "*";
        let advances = self.matched == depth && self.steps.get(depth).is_some_and(fits);
        self.matched += usize::from(advances);
        advances && self.is_inside()
    }

    /// Whether the element that closes below `depth` others is one that the path selects.
    fn leave(&mut self, depth: usize) -> bool {
        let was_inside = self.is_inside();
        self.matched = self.matched.min(depth);
        was_inside && !self.is_inside()
    }

    fn is_inside(&self) -> bool {
        self.matched == self.steps.len()
    }
}

struct Column {
    trail: Trail,
    attribute: Option<String>,
    /// Each match so far, after a `|`.
    cell: String,
}

struct Table {
    out: csv::Writer<io::StdoutLock<'static>>,
    records: Trail,
    columns: Vec<Column>,
    depth: usize,
}

impl Table {
    fn new(records: &str, fields: &[String]) -> Result<Self> {
        let column = |field: &String| {
            let mut parts = field.split('@');
            let trail = Trail::new(&format!("{records}/{}", parts.next().unwrap_or_default()));
            Column { trail, attribute: parts.next().map(Into::into), cell: String::new() }
        };
        let mut out =
            csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(io::stdout().lock());
        out.write_record(fields)?;
        let columns = fields.iter().map(column).collect();
        Ok(Self { out, records: Trail::new(records), columns, depth: 0 })
    }

    fn accept(&mut self, event: Event<'_>) -> Result<()> {
        match event {
            Event::Start(tag) => self.open(&tag)?,
            Event::Empty(tag) => self.open(&tag).and_then(|()| self.close())?,
            Event::End(_) => self.close()?,
            _ => {
                let is_reading = |c: &&mut Column| c.attribute.is_none() && c.trail.is_inside();
                for column in self.columns.iter_mut().filter(is_reading) {
                    append_text(&event, &mut column.cell)?;
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, tag: &BytesStart<'_>) -> Result<()> {
        let name = tag.name().into_inner();
        self.records.enter(self.depth, name);
        for column in &mut self.columns {
            if !column.trail.enter(self.depth, name) {
                continue;
            }
            let Some(attribute) = &column.attribute else {
                column.cell.push('|');
                continue;
            };
            if let Some(found) = tag.try_get_attribute(attribute)? {
                column.cell.push('|');
                column.cell += &found.normalized_value(XmlVersion::Implicit1_0)?;
            }
        }
        self.depth += 1;
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        self.depth -= 1;
        for column in &mut self.columns {
            column.trail.leave(self.depth);
        }
        if self.records.leave(self.depth) {
            let cells = self.columns.iter().map(|column| column.cell.get(1..).unwrap_or_default());
            self.out.write_record(cells)?;
            self.columns.iter_mut().for_each(|column| column.cell.clear());
        }
        Ok(())
    }
}

fn append_text(event: &Event<'_>, cell: &mut String) -> Result<()> {
    match event {
        Event::Text(text) => *cell += &text.xml10_content(),
        Event::CData(text) => *cell += &text.xml10_content(),
        Event::GeneralRef(reference) => match reference.resolve_char_ref()? {
            Some(character) => cell.push(character),
            None => *cell += resolve_xml_entity(reference).ok_or("an entity from a DTD")?,
        },
        _ => {}
    }
    Ok(())
}
