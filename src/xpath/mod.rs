//! XPath.
//!
//! [`syntax`] parses, and [`plan`] binds the tree to one document's names and notes what an index
//! could do for it. [`eval`] is the meaning of the language, and pushes each item to a sink as it
//! is found. Over large subtrees [`scan`] finds the candidates for it, and can only narrow them.

pub(crate) mod eval;
mod explain;
mod expression;
pub(crate) mod hints;
mod patterns;
pub(crate) mod plan;
mod pull;
pub(crate) mod scan;
mod strings;
mod syntax;

pub use expression::{Item, Value, XPath};
