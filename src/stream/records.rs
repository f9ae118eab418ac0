//! The public face of streaming.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Batches, Selector};
use crate::dom::{Document, Node};
use crate::error::{Error, Result, halted};
use crate::format::id::NodeId;
use crate::format::node::NodeRef;
use crate::import::ImportOptions;
use crate::source::Input;
use crate::xpath::XPath;
use crate::xpath::eval::Evaluator;

/// The records of XML that is read once, with no store. See [`ImportOptions::records`].
pub struct Records {
    expression: XPath,
    selector: Arc<Selector>,
    batches: Batches,
    current: Option<(Document, std::vec::IntoIter<Range<NodeId>>)>,
}

impl ImportOptions {
    /// Reads the inputs once, and gives each element that `records` selects as soon as it ends.
    ///
    /// Only the records in hand and their ancestors' names and attributes are in memory, so that
    /// is all that `records`, or a record's methods, can look at. Records may nest.
    ///
    /// ```
    /// let xml = pdom::Input::reader("feed", "<feed><item n='1'/><item n='2'/></feed>".as_bytes());
    /// let mut items = pdom::ImportOptions::new().records([xml], &pdom::XPath::new("/feed/item")?)?;
    /// while let Some(item) = items.next_record()? {
    ///     assert!(item.attribute("n")?.is_some());
    /// }
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn records(
        &self,
        inputs: impl IntoIterator<Item: Into<Input>>,
        records: &XPath,
    ) -> Result<Records> {
        let selector = Arc::new(Selector::new(records)?.ok_or_else(|| {
            let message = "only a downward path to elements, with no positions, can be streamed";
            Error::xpath(records.as_str(), 0..records.as_str().len(), message)
                .with_remedy("import or open the XML, and select from that")
        })?);
        let batches = Batches::new(
            inputs.into_iter().map(Into::into).collect(),
            self,
            Arc::clone(&selector),
        )?;
        Ok(Records { expression: records.clone(), selector, batches, current: None })
    }
}

impl Records {
    /// The next record in document order, which lasts until this is called again.
    pub fn next_record(&mut self) -> Result<Option<Node<'_>>> {
        while self.current.as_ref().is_none_or(|(_, ids)| ids.len() == 0) {
            self.current = None;
            let Some(batch) = self.batches.next().transpose()? else {
                // Only now is it known whether the document has the expression's prefixes.
                return self
                    .batches
                    .catalog
                    .iter()
                    .try_for_each(|catalog| self.expression.compile(catalog).map(drop))
                    .map(|()| None);
            };
            if let Some(batch) = batch {
                let mut ids = Vec::new();
                halted(self.selector.records(
                    &batch,
                    &Evaluator::new(&batch.document.tree),
                    &mut |record: NodeRef<'_>| {
                        ids.push(record.id()..batch.document.tree.end_of(record)?);
                        Ok(())
                    },
                ))?;
                self.current = Some((batch.document, ids.into_iter()));
            }
        }
        let Some((document, ids)) = &mut self.current else { return Ok(None) };
        document.record = ids.next();
        Ok(document.record.as_ref().map(|record| Node::new(document, record.start)))
    }

    /// What was passed over or repaired, a sentence each. It is known once the last record is given.
    pub fn notes(&self) -> &[String] {
        self.batches.catalog.as_ref().map_or(&[], |catalog| &catalog.notes)
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records").field("expression", &self.expression).finish_non_exhaustive()
    }
}
