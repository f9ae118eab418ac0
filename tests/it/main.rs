//! Tests of the library and the command as users meet them, one module for each topic.

mod axes;
#[cfg(feature = "cli")]
mod cli;
mod damage;
mod deserialize;
mod dom;
mod extract;
mod format;
mod generate;
#[cfg(feature = "cli")]
mod guide;
#[cfg(feature = "cli")]
mod info;
mod inputs;
mod limits;
mod narrowing;
mod query;
mod regressions;
#[cfg(feature = "cli")]
mod split;
mod stream;
#[cfg(feature = "cli")]
mod support;
mod xpath;
