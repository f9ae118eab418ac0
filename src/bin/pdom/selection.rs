//! The records and kept nodes of `split` and `export --only`.

use pdom::{Document, Parts, Result, XPath};

use crate::options::{Bindings, General};
use crate::source::SourceArgs;

pub struct Selection {
    records: XPath,
    keep: Vec<XPath>,
}

impl Selection {
    pub fn parse(
        records: &str,
        keep: &[String],
        bindings: &Bindings,
        source: &SourceArgs,
    ) -> Result<Self> {
        let parse = |text: &str| bindings.parse(text, &source.reading);
        let records = parse(records)?;
        Ok(Self { records, keep: keep.iter().map(|text| parse(text)).collect::<Result<_>>()? })
    }

    pub fn parts<'d>(&self, document: &'d Document) -> Parts<'d> {
        self.keep.iter().fold(Parts::new(document.document_node(), &self.records), Parts::keep)
    }

    /// Tells why the expressions may have selected less than was meant.
    pub fn print_notes(&self, document: &Document, general: &General) -> Result<()> {
        for xpath in [&self.records].into_iter().chain(&self.keep) {
            general.notes(xpath.notes(document.document_node())?);
        }
        Ok(())
    }
}
