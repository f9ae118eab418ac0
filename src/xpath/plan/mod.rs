//! From a parsed expression to a typed program for one document.

pub(crate) mod automaton;
mod calls;
mod compile;
mod fusion;
mod names;
pub(crate) mod probe;
pub(crate) mod reach;
pub(crate) mod route;
pub(crate) mod step;
pub(crate) mod term;
pub(crate) mod trace;
pub(crate) mod value;

pub(crate) use compile::{Bindings, compile};
