//! The items of an expression, one after another.

use std::io::Write;
use std::sync::Arc;

use super::buffer::Buffer;
use super::deliver::{Delivery, Terms, WriteReport};
use super::json::Json;
use crate::dom::Node;
use crate::error::Result;
use crate::import::{Observer, Progress};
use crate::xpath::XPath;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::ItemRef;

/// How a [`Printer`] writes a node. Other items are as XPath's `string()` gives them, or JSON values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// As [`Node::write_xml`].
    #[default]
    Xml,
    /// As [`Node::write_text`].
    Text,
    /// As [`Node::write_raw`].
    Raw,
    /// The start and end of its [span](Node::span), with a tab between. With several inputs, the
    /// input's name comes first.
    Span,
    /// JSON with one shape for each path in the whole store: a string if it never has attributes
    /// or child elements, else an object with `@name` and `#text`; an array if it ever repeats.
    /// A number that is not finite is `null`.
    Json,
    /// Readable text, with HTML's paragraphs, lists and quotations laid out.
    #[cfg(feature = "html")]
    Plain {
        /// The columns to wrap it to.
        width: usize,
    },
}

/// Writes the value of an expression, on every core and in bounded memory.
///
/// ```
/// use pdom::{Document, Format, Printer, XPath};
/// let doc = Document::parse("<r><a n='1'/><a n='2'>two</a></r>")?;
/// let mut out = Vec::new();
/// let report = Printer::new(Format::Json).print(&XPath::new("a")?, doc.root(), &mut out)?;
/// assert_eq!(report.items, 2);
/// assert_eq!(out, b"{\"@n\":\"1\"}\n{\"@n\":\"2\",\"#text\":\"two\"}\n");
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Printer {
    format: Format,
    terminator: u8,
    json: Json,
    terms: Terms,
}

impl Printer {
    /// A printer that ends each item with a newline.
    pub fn new(format: Format) -> Self {
        Self { format, terminator: b'\n', json: Json::default(), terms: Terms::default() }
    }

    /// Ends each item with this byte.
    pub fn terminator(self, terminator: u8) -> Self {
        Self { terminator, ..self }
    }

    /// Stops the work after this many items.
    pub fn limit(mut self, items: u64) -> Self {
        self.terms.limit = Some(items);
        self
    }

    /// In JSON, puts child elements with this name in an array even if they never repeat.
    pub fn array(mut self, name: impl Into<String>) -> Self {
        self.json.arrays.push(name.into());
        self
    }

    /// Calls `observer` as the printed nodes advance through the document.
    pub fn progress(mut self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.terms.observer = Some(Observer(Arc::new(observer)));
        self
    }

    /// Writes each item as it is found. `out` needs no buffer, and is flushed now and then.
    ///
    /// The report has the expression's [notes](XPath::notes) if there was no item but 0, an empty
    /// string or false; otherwise only that on values that could not be compared.
    pub fn print(
        &self,
        expression: &XPath,
        context: Node<'_>,
        mut out: impl Write + Send,
    ) -> Result<WriteReport> {
        let program = expression.program_at(context)?;
        let render = |evaluator: &Evaluator<'_>, item: ItemRef<'_>, out: &mut Buffer<'_>| {
            self.render(evaluator, item, out)?;
            Ok(out.write_all(&[self.terminator])?)
        };
        let delivery = Delivery { terms: &self.terms, header: b"", render: &render };
        let tally = delivery.evaluate(&program, context, &mut out)?;
        let notes = match tally.has_substance {
            true => Vec::from_iter(program.comparison_note()),
            false => expression.notes(context)?,
        };
        Ok(WriteReport { items: tally.items, is_complete: context.document().is_complete(), notes })
    }

    fn render(
        &self,
        evaluator: &Evaluator<'_>,
        item: ItemRef<'_>,
        out: &mut Buffer<'_>,
    ) -> Result<()> {
        let tree = evaluator.tree;
        match (self.format, item) {
            (Format::Json, _) => self.json.write(evaluator, item, out),
            (Format::Xml, ItemRef::Node(node)) => tree.write_xml(node, out),
            (Format::Raw, ItemRef::Node(node)) => tree.write_raw(node, out),
            (Format::Span, ItemRef::Node(node)) => {
                let (span, inputs) = (tree.span(node)?, &tree.catalog.inputs);
                let input = inputs.get(node.page.frame.input as usize);
                if let Some(input) = input.filter(|_| inputs.len() > 1) {
                    write!(out, "{}\t", input.name)?;
                }
                Ok(write!(out, "{}\t{}", span.start, span.end)?)
            }
            #[cfg(feature = "html")]
            (Format::Plain { width }, ItemRef::Node(node)) => {
                super::plain::write(evaluator, node, width, out)
            }
            _ => evaluator.pieces(item, |piece| out.write_all(piece.as_bytes())),
        }
    }
}
