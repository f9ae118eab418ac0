//! Nodes as serde's data model.
//!
//! An element's [`members`] are sorted into a [`group`] for each field by their names alone. A
//! [`value`] is read only when the type asks for it.

macro_rules! tuples_as_sequences {
    () => {
        fn deserialize_tuple<V: Visitor<'de>>(
            self,
            _: usize,
            visitor: V,
        ) -> Result<V::Value, Fault> {
            self.deserialize_seq(visitor)
        }

        fn deserialize_tuple_struct<V: Visitor<'de>>(
            self,
            _: &'static str,
            _: usize,
            visitor: V,
        ) -> Result<V::Value, Fault> {
            self.deserialize_seq(visitor)
        }
    };
}

mod absence;
mod fault;
mod group;
mod members;
mod value;

use std::cell::{Cell, RefCell};

use serde::de::DeserializeOwned;

use self::absence::Absences;
use self::fault::Fault;
use self::value::{Choice, Value};
use super::node::Node;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

const TEXT: &str = "$text";
const VALUE: &str = "$value";

/// What the deserializers of one call share.
#[derive(Default)]
struct Job {
    absences: RefCell<Absences>,
    depth: Cell<usize>,
}

impl Job {
    /// Runs `read` one level further into the type.
    fn nest<T>(&self, read: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        let depth = self.depth.get();
        if depth == limits::VALUE_DEPTH {
            let message = format!("a deserialized value may be nested at most {depth} deep");
            return Err(Error::new(ErrorKind::Limit, message).into());
        }
        self.depth.set(depth + 1);
        let outcome = read();
        self.depth.set(depth);
        outcome
    }
}

impl Node<'_> {
    /// Fills a type from this node, reading only the values that the type names.
    ///
    /// | Field | Gets |
    /// |---|---|
    /// | `name` | The child element written so; a sequence gets them all, or none |
    /// | `@name` | The attribute; a sequence gets its words |
    /// | `$text` | The element's own text; a sequence gets its words |
    /// | `$value` | The text and the children that no other field names; an enum chooses by element name, or is `$text` |
    ///
    /// A string is the exact string value. Numbers, booleans and unit variants may have whitespace
    /// around them. An `Option` is `None` if the node is absent or `xsi:nil`. Inside
    /// `#[serde(flatten)]` and untagged enums serde keeps values before it knows their types, so
    /// there every leaf is a string and only a child that does repeat is a sequence.
    ///
    /// An error of kind [`Deserialize`](ErrorKind::Deserialize) gives the path and span of the
    /// node that does not fit.
    ///
    /// ```
    /// #[derive(serde::Deserialize)]
    /// struct Page {
    ///     #[serde(rename = "@id")]
    ///     id: u32,
    ///     title: String,
    ///     tag: Vec<String>,
    /// }
    /// let doc = pdom::Document::parse("<page id='7'><title>Ada</title><text/></page>")?;
    /// let page: Page = doc.root().deserialize()?;
    /// assert_eq!((page.id, &*page.title, page.tag.len()), (7, "Ada", 0));
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn deserialize<T: DeserializeOwned>(self) -> Result<T> {
        let job = Job::default();
        loop {
            let known = job.absences.borrow().len();
            match T::deserialize(Value::new(&job, self, Choice::Either)) {
                Err(_) if job.absences.borrow().len() > known => {}
                outcome => return outcome.map_err(|fault| fault.explain(self)),
            }
        }
    }
}
