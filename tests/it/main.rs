//! tests
mod axes;
mod dom;
mod generate;
mod narrowing;
mod stream;
mod xpath;
