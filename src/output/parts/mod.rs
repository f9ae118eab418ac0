//! Chosen records as documents of their own.
//!
//! [`pieces`] finds and renders the records on every core. On the caller's thread, [`cut`] says
//! where a part ends and [`part`] puts the ancestors and kept nodes around them.

mod cut;
mod nest;
mod part;
mod pieces;

use std::io::{self, Write};

pub use self::cut::Cut;
use self::cut::Cutter;
use self::part::{Part, Surroundings};
use self::pieces::{Role, each_piece};
use crate::dom::Node;
use crate::dom::tree::Tree;
use crate::error::Result;
use crate::format::id::NodeId;
use crate::import::Progress;
use crate::xpath::XPath;

/// Writes chosen elements as one well-formed document, or as several.
///
/// A part has an XML declaration, and the start tags of the records' ancestors around them, within
/// `<records>` if they have no common root. Records come in document order, and of nested ones the
/// outermost counts. A prefix that the input left undeclared is bound to `urn:undeclared:PREFIX`.
///
/// ```
/// use pdom::{Parts, XPath};
/// let doc = pdom::Document::parse("<wiki><site/><page id='1'/><page id='2'/></wiki>")?;
/// let parts = Parts::new(doc.root(), &XPath::new("page[2]")?).keep(&XPath::new("site")?);
/// let mut xml = Vec::new();
/// assert_eq!(parts.write(&mut xml, |_| {})?, 1);
/// assert!(xml.ends_with(b"<wiki>\n<site/>\n<page id='2'/>\n</wiki>\n"));
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Parts<'d> {
    context: Node<'d>,
    records: XPath,
    keep: Vec<XPath>,
}

impl<'d> Parts<'d> {
    /// The records are the elements that `records` selects from `context`.
    pub fn new(context: Node<'d>, records: &XPath) -> Self {
        Self { context, records: records.clone(), keep: Vec::new() }
    }

    /// Repeats the elements, comments and instructions that `nodes` selects in every part, each in
    /// its place under its own ancestors.
    pub fn keep(mut self, nodes: &XPath) -> Self {
        self.keep.push(nodes.clone());
        self
    }

    /// Writes one document and gives the number of records. With none, nothing is written.
    pub fn write(&self, out: impl Write, progress: impl FnMut(Progress)) -> Result<u64> {
        let mut out = Some(out);
        let only = |_| out.take().ok_or_else(|| io::Error::other("there is only one part"));
        self.split(Cut::Records(u64::MAX), only, progress)
    }

    /// Writes each part to what `create` gives for its number, from 0, and gives the number of
    /// records. The writers should be buffered. No part is without a record.
    ///
    /// ```
    /// use std::{fs::File, io::BufWriter};
    /// # let folder = tempfile::tempdir()?;
    /// # let folder = folder.path();
    /// let doc = pdom::Document::parse("<wiki><page/><page/><page/></wiki>")?;
    /// let create = |n| File::create(folder.join(format!("{n}.xml"))).map(BufWriter::new);
    /// let parts = pdom::Parts::new(doc.root(), &pdom::XPath::new("page")?);
    /// parts.split(pdom::Cut::Records(2), create, |_| {})?;
    /// assert_eq!(folder.read_dir()?.count(), 2);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn split<W: Write>(
        &self,
        cut: Cut,
        mut create: impl FnMut(u64) -> io::Result<W>,
        progress: impl FnMut(Progress),
    ) -> Result<u64> {
        let tree = self.context.tree();
        let surroundings = Surroundings::new(self)?;
        let passes = if cut.needs_totals() { 2 } else { 1 };
        let mut gauge = Gauge { tree, progress, passes, pass: 0, page: None };
        let mut cutter = Cutter::new(cut);
        if cut.needs_totals() {
            each_piece(self.context, &self.records, Role::Record, |record| {
                gauge.reaches(record.id);
                cutter.expect(record.bytes(tree)?);
                Ok(())
            })?;
            gauge.pass += 1;
        }

        let (mut part, mut parts, mut records) = (None::<Part<'_, W>>, 0, 0);
        each_piece(self.context, &self.records, Role::Record, |record| {
            if cutter.starts_part(tree, record, part.as_ref())? {
                part.take().map(Part::finish).transpose()?;
            }
            let part = match &mut part {
                Some(part) => part,
                None => {
                    parts += 1;
                    part.insert(Part::start(&surroundings, create(parts - 1)?)?)
                }
            };
            part.add(record)?;
            records += 1;
            // What a slow search has found should not wait in a buffer.
            if gauge.reaches(record.id) {
                part.flush()?;
            }
            Ok(())
        })?;
        part.map(Part::finish).transpose()?;
        Ok(records)
    }
}

/// Reports progress by the page that the latest record starts in.
struct Gauge<'a, F> {
    tree: &'a Tree,
    progress: F,
    passes: u32,
    pass: u32,
    page: Option<u32>,
}

impl<F: FnMut(Progress)> Gauge<'_, F> {
    /// Whether `record` is the first of its page.
    fn reaches(&mut self, record: NodeId) -> bool {
        let is_first = self.page.replace(record.page()) != Some(record.page());
        if is_first {
            let share = f64::from(record.page()) / f64::from(self.tree.pages);
            let share = (f64::from(self.pass) + share) / f64::from(self.passes);
            let total = self.tree.catalog.source_bytes();
            (self.progress)(Progress { done: (total as f64 * share) as u64, total: Some(total) });
        }
        is_first
    }
}
