//! What pdom refuses, so that memory stays bounded on any input.
//!
//! Passing one of these gives an error of kind [`Limit`](crate::ErrorKind::Limit) that names it.

/// Elements open at once.
pub const DEPTH: usize = 50_000;

/// Bytes in one tag, comment, processing instruction or DTD. Text and CDATA have no limit.
pub const MARKUP_BYTES: usize = 8 << 20;

/// Bytes in one name.
pub const NAME_BYTES: usize = 50_000;

/// Attributes on one element.
pub const ATTRIBUTES: usize = 100_000;

/// Bytes that one entity reference expands to.
pub const ENTITY_BYTES: usize = 1 << 20;

/// Entities within entities.
pub const ENTITY_DEPTH: usize = 100;

/// How many times larger entities and attribute defaults may make any stretch of the input.
pub const EXPANSION_RATIO: usize = 100;

/// Bytes in one XPath expression.
pub const EXPRESSION_BYTES: usize = 1 << 20;

/// Levels of nesting in one XPath expression.
pub const EXPRESSION_DEPTH: usize = 200;

/// Structs, maps, sequences, options and enums within one another in a deserialized value.
pub const VALUE_DEPTH: usize = 256;

/// Bytes in one HTML page.
pub const HTML_BYTES: usize = 64 << 20;
