//! The document as a tree.
//!
//! [`Document`] and [`Node`] are the public face of [`tree::Tree`], whose walks hand each node to
//! a visitor together with its page, so that a step takes no lock and counts no reference.

mod count;
mod deserialize;
mod document;
mod iter;
mod node;
mod runs;
pub(crate) mod scope;
mod serialize;
mod span;
pub(crate) mod test;
mod text;
pub(crate) mod tree;
pub(crate) mod walk;
mod walks;

pub use document::{Document, OpenOptions};
pub(crate) use iter::Source;
pub use iter::{Iter, Nodes};
pub use node::Node;
pub use runs::ParallelNodes;
