//! Records from XML as it arrives, with no store.
//!
//! Pages stay in memory while a record or an ancestor's start tag is in them. Each time a page
//! completes some records, those pages become a small document for the usual evaluator.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use crate::budget::Budget;
use crate::dom::tree::Tree;
use crate::dom::walk::Visit;
use crate::dom::{Document, Node};
use crate::error::{Error, ErrorKind, Flow, Halt, Result, halted};
use crate::format::Extent;
use crate::format::catalog::Catalog;
use crate::format::codec::Effort;
use crate::format::id::NodeId;
use crate::format::node::NodeRef;
use crate::format::page::Page;
use crate::import::stitch::{Stitched, Stitcher};
use crate::import::{ImportOptions, pipeline};
use crate::parallel::STACK_BYTES;
use crate::source::Input;
use crate::xpath::XPath;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::{ItemRef, Scope};
use crate::xpath::plan::step::{Move, Step};
use crate::xpath::plan::term::Program;
use crate::xpath::scan::lineage::Lineage;

/// An expression that recognises records as they stream past.
pub(crate) struct Selector {
    /// Stands in for the real one, which is known only at the end: it rules nothing out.
    pub catalog: Arc<Catalog>,
    pub program: Program,
}

impl Selector {
    /// `None` if the expression needs more than a record and its ancestors' start tags.
    pub fn new(records: &XPath) -> Result<Option<Self>> {
        let catalog = Catalog::pending();
        let program = records.compile(&catalog)?;
        program.require_nodes()?;
        Ok(program
            .term
            .streaming_steps()
            .is_some()
            .then(|| Self { catalog: Arc::new(catalog), program }))
    }

    /// Runs `walk` with a test of whether an element is a record, if its own predicates hold.
    fn recognise(
        &self,
        evaluator: &Evaluator<'_>,
        walk: impl FnOnce(&Step, &Scope<'_>, &mut dyn FnMut(NodeRef<'_>) -> Result<bool>) -> Flow,
    ) -> Flow {
        let steps = self.program.term.streaming_steps().unwrap_or_default();
        let Some((last, above)) = steps.split_last() else { return Ok(()) };
        let moves: Vec<Move> = steps.iter().map(|step| step.to.clone()).collect();
        evaluator.tree.with_node(NodeId::DOCUMENT, |document| {
            let scope = Scope::new(&self.program, document);
            let guard = |index: usize, node: NodeRef<'_>| {
                above.get(index).map_or(Ok(true), |step| {
                    evaluator.passes(&step.predicates, ItemRef::Node(node), &scope)
                })
            };
            let mut lineage = Lineage::new(&moves, document).guarded(&guard);
            walk(last, &scope, &mut |node| {
                Ok(last.to.test.admits(node) && lineage.accepts(evaluator.tree, node)?)
            })
        })
    }

    /// Shows `visit` each record of a batch. The evaluator is of the batch's document.
    pub fn records(
        &self,
        batch: &Batch,
        evaluator: &Evaluator<'_>,
        visit: &mut impl Visit,
    ) -> Flow {
        let first = evaluator.tree.page(0)?;
        self.recognise(evaluator, |last, scope, is_record| {
            evaluator.tree.nodes_in(
                &first,
                batch.range.clone(),
                &last.to.test,
                &mut |node: NodeRef<'_>| {
                    let is_selected = is_record(node)?
                        && evaluator.passes(&last.predicates, ItemRef::Node(node), scope)?;
                    if is_selected { visit(node) } else { Ok(()) }
                },
            )
        })
    }
}

/// A stretch of the document in which every record that starts is whole.
pub(crate) struct Batch {
    pub document: Document,
    range: Range<NodeId>,
}

/// The pages in hand.
struct Window {
    selector: Arc<Selector>,
    budget: Budget,
    pages: BTreeMap<u32, Arc<Page>>,
    /// Records before this have been sent.
    sent: NodeId,
}

impl Window {
    /// The batch that a page completes, if any.
    fn add(&mut self, page: Stitched, stitcher: &Stitcher) -> Result<Option<Batch>> {
        let (number, front) = (page.number, Extent { offset: 0, len: page.front.len() as u32 });
        self.pages.insert(
            number,
            Arc::new(Page::read(number, front, Arc::new([page.front, page.rest].concat()))?),
        );
        // A page is here twice: as its blocks, and decoded.
        if self.pages.values().map(|page| 2 * page.weight).sum::<usize>()
            > self.budget.cache() + self.budget.value()
        {
            return Err(self
                .budget
                .exceeded("a record")
                .with_remedy("raise it with --memory, or import the XML first"));
        }
        let tree =
            Tree::window(Arc::clone(&self.selector.catalog), self.budget, self.pages.clone());
        let mut end = NodeId::page_start(number + 1);
        halted(self.selector.recognise(&Evaluator::new(&tree), |_, _, is_record| {
            for open in stitcher.open_elements().filter(|&open| open >= self.sent) {
                if tree.with_node(open, &mut *is_record)? {
                    end = open;
                    return Err(Halt::Enough);
                }
            }
            Ok(())
        }))?;
        let range = std::mem::replace(&mut self.sent, end)..end;
        let ancestors: Vec<u32> = stitcher.open_elements().map(NodeId::page).collect();
        self.pages.retain(|&page, _| {
            page == 0 || page >= end.page() || ancestors.binary_search(&page).is_ok()
        });
        Ok((!range.is_empty()).then(|| Batch { document: Document::new(tree), range }))
    }
}

/// The batches of some inputs, read on other threads. While an input stalls there is a `None` now
/// and then, so that a consumer can stop.
pub(crate) struct Batches {
    batches: Receiver<Option<Batch>>,
    thread: Option<JoinHandle<Result<Catalog>>>,
    /// Once the inputs have been read to their end.
    pub catalog: Option<Catalog>,
}

impl Batches {
    pub fn new(
        inputs: Vec<Input>,
        options: &ImportOptions,
        selector: Arc<Selector>,
    ) -> Result<Self> {
        let mut window = Window {
            selector,
            budget: options.budget()?,
            pages: BTreeMap::new(),
            sent: NodeId::DOCUMENT,
        };
        let (options, (sender, batches)): (_, (SyncSender<_>, _)) =
            (options.clone(), sync_channel(0));
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            pipeline::run(inputs, &options, Effort::None, true, |page, stitcher| {
                let batch = page.map(|page| window.add(page, stitcher)).transpose()?.flatten();
                sender.send(batch).map_err(|_| Halt::Enough)
            })
        })?;
        Ok(Self { batches, thread: Some(thread), catalog: None })
    }
}

impl Iterator for Batches {
    type Item = Result<Option<Batch>>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Ok(batch) = self.batches.recv() {
            return Some(Ok(batch));
        }
        match self.thread.take()?.join() {
            Ok(outcome) => outcome.map(|catalog| self.catalog = Some(catalog)).err().map(Err),
            Err(_) => Some(Err(Error::new(ErrorKind::Io, "reading the input ended unexpectedly"))),
        }
    }
}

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
