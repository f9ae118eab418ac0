//! The options that several subcommands take.

use std::fmt::Display;
use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use pdom::{ImportOptions, OpenOptions, Result, XPath};

use crate::progress::Meter;
use crate::{messages, size};

#[derive(Args)]
#[command(next_help_heading = "General")]
pub struct General {
    /// Use at most N threads [default: every core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,

    /// Peak memory, such as 16M or 1G [default: 64M on two cores, a little more for each further]
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    memory: Option<u64>,

    /// Show no progress and no notes
    #[arg(short, long)]
    pub quiet: bool,
}

impl General {
    fn memory(&self) -> Option<usize> {
        self.memory.map(|bytes| bytes.try_into().unwrap_or(usize::MAX))
    }

    pub fn open_options(&self) -> OpenOptions {
        let mut options = OpenOptions::new();
        options = with(options, self.threads.map(NonZero::get), OpenOptions::threads);
        with(options, self.memory(), OpenOptions::memory)
    }

    /// Prints notes, unless under `--quiet`.
    pub fn notes(&self, notes: impl IntoIterator<Item: Display>) {
        if !self.quiet {
            notes.into_iter().for_each(|note| messages::say(format!("note: {note}")));
        }
    }

    /// Says what a command has done, unless under `--quiet`.
    pub fn conclude(&self, message: impl Display) {
        if !self.quiet {
            messages::say(message);
        }
    }

    /// A meter for a job that prints nothing while it runs.
    pub fn meter(&self, label: &'static str) -> Meter {
        Meter::new(label, !self.quiet)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading XML")]
pub struct Reading {
    /// Follow XML 1.0, Namespaces 1.0 and XPath 1.0 to the letter
    #[arg(long)]
    pub strict: bool,

    /// Read the input in this encoding, whatever it declares
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,

    /// Read this file as the external DTD
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub dtd: Option<PathBuf>,

    /// Read this member of a zip or 7z archive
    #[arg(long, value_name = "NAME")]
    member: Option<String>,

    /// Save what can be saved of a broken input, and mark the result incomplete
    #[arg(long)]
    recover: bool,

    /// Read HTML as a browser does
    #[arg(long)]
    html: bool,
}

impl Reading {
    pub fn import_options(&self, general: &General) -> ImportOptions {
        let mut options =
            ImportOptions::new().strict(self.strict).recover(self.recover).html(self.html);
        options = with(options, self.encoding.as_ref(), ImportOptions::encoding);
        options = with(options, self.dtd.as_ref(), ImportOptions::dtd);
        options = with(options, self.member.as_ref(), ImportOptions::member);
        options = with(options, general.threads.map(NonZero::get), ImportOptions::threads);
        with(options, general.memory(), ImportOptions::memory)
    }

    /// An option that was given and has no meaning for a store.
    pub fn only_for_xml(&self) -> Option<&'static str> {
        let options = [
            ("--encoding", self.encoding.is_some()),
            ("--dtd", self.dtd.is_some()),
            ("--member", self.member.is_some()),
            ("--recover", self.recover),
            ("--html", self.html),
        ];
        options.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Expressions")]
pub struct Bindings {
    /// Bind a prefix to a namespace
    #[arg(long = "ns", value_name = "PREFIX=URI", value_parser = pair)]
    namespaces: Vec<(String, String)>,

    /// Bind $NAME to a string, which is never read as XPath
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = pair)]
    variables: Vec<(String, String)>,
}

impl Bindings {
    /// Parses an expression, with `--strict`, `--ns` and `--var` applied.
    pub fn parse(&self, text: &str, reading: &Reading) -> Result<XPath> {
        let mut xpath = if reading.strict { XPath::strict(text) } else { XPath::new(text) }?;
        for (prefix, uri) in &self.namespaces {
            xpath = xpath.namespace(prefix, uri);
        }
        for (name, value) in &self.variables {
            xpath = xpath.variable(name, value);
        }
        Ok(xpath)
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.into(), value.into()))
}

/// Calls a builder's method if there is a value for it.
pub fn with<B, T>(builder: B, value: Option<T>, set: fn(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}
