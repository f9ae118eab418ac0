//! From an expression's text to its tree, in either dialect.

mod ast;
mod cursor;
mod function;
mod lexer;
mod parser;
mod path;
#[cfg(test)]
mod tests;

pub(crate) use ast::{Axis, Comparison, Expr, ExprKind, NodeTest, Operator, Start, Step};
pub(crate) use function::Function;
pub(crate) use parser::parse;
