//! Seeded documents of four shapes, each with the questions that people ask of such data.

mod attributes;
mod elements;
mod mixed;
mod source;
mod text;

use std::io::{self, Write};

use source::Source;

/// A kind of document.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// What it is called on the command line and in reports.
    pub name: &'static str,
    root: &'static str,
    namespace: Option<&'static str>,
    /// Writes the record with this number, from 1.
    record: fn(&mut Source, &mut dyn Write, u64) -> io::Result<()>,
    /// The questions for a document with this many records.
    questions: fn(&Source, u64) -> Questions,
}

/// Text-heavy, element-heavy, attribute-heavy and deeply mixed.
pub const SHAPES: [Shape; 4] = [text::SHAPE, elements::SHAPE, attributes::SHAPE, mixed::SHAPE];

/// What to ask of a document. Queries mean the same in XPath 1.0 and in XQuery.
#[derive(Debug)]
pub struct Questions {
    /// Queries that concern a few records.
    pub points: Vec<String>,
    /// Queries that concern them all.
    pub scans: Vec<String>,
    /// The path from the root to the records.
    pub records: String,
    /// Paths from a record to its values.
    pub fields: Vec<String>,
}

impl Shape {
    /// Writes a document of just over `bytes` bytes, the same for the same seed.
    pub fn generate(&self, bytes: u64, seed: u64, mut out: impl Write) -> io::Result<Questions> {
        let mut source = Source::new(seed);
        let xmlns = self.namespace.map(|uri| format!(r#" xmlns="{uri}""#)).unwrap_or_default();
        writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{}{xmlns}>", self.root)?;
        let (mut records, mut written, mut record) = (0, 0, Vec::new());
        while written <= bytes {
            records += 1;
            record.clear();
            (self.record)(&mut source, &mut record, records)?;
            out.write_all(&record)?;
            written += record.len() as u64;
        }
        writeln!(out, "</{}>", self.root)?;
        out.flush()?;
        Ok((self.questions)(&source, records))
    }
}
