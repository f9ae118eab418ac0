//! XPath: from an expression's text to its value.

mod patterns;
mod strings;
mod syntax;
