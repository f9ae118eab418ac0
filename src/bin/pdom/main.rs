//! The `pdom` command: one module for each subcommand, and a few for what they share.

mod completions;
mod destination;
mod export;
mod extract;
mod import;
mod info;
mod interrupt;
mod messages;
mod options;
mod originals;
mod progress;
mod query;
mod selection;
mod size;
mod source;
mod split;
mod terminal;
mod verify;

use std::io::ErrorKind::BrokenPipe;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use pdom::Result;

const EXAMPLES: &str = "\
Examples:
  pdom import dump.xml.bz2                Write dump.pdom
  pdom info                               See what is in it
  pdom query '/mediawiki/page[3]/title'   Ask it something

Exit status: 0 success, 1 the expression selected nothing, 2 an error.";

/// Import huge XML once, then navigate and query it in bounded memory.
#[derive(Parser)]
#[command(bin_name = "pdom", version, propagate_version = true)]
#[command(max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Import(import::Import),
    Query(query::Query),
    Extract(extract::Extract),
    Split(split::Split),
    Export(export::Export),
    Info(info::Info),
    Verify(verify::Verify),
    Completions(completions::Completions),
}

/// How a command that met no error ended.
#[derive(Clone, Copy)]
enum Outcome {
    Done,
    NothingSelected,
}

impl Outcome {
    fn selected(count: u64) -> Self {
        if count == 0 { Self::NothingSelected } else { Self::Done }
    }

    /// With a limit of none, nothing was looked for.
    fn limited(count: u64, limit: Option<u64>) -> Self {
        if limit == Some(0) { Self::Done } else { Self::selected(count) }
    }
}

fn run() -> Result<Outcome> {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(help) if !help.use_stderr() => return Ok(help.print().map(|()| Outcome::Done)?),
        Err(mistake) => {
            let text = mistake.to_string();
            return Err(match text.trim_end().strip_prefix("error: ") {
                Some(message) => messages::refusal(message),
                None => messages::refusal(format!("a command is needed\n\n{}", text.trim_end())),
            });
        }
    };
    match command {
        Command::Import(import) => import.run(),
        Command::Query(query) => query.run(),
        Command::Extract(extract) => extract.run(),
        Command::Split(split) => split.run(),
        Command::Export(export) => export.run(),
        Command::Info(info) => info.run(),
        Command::Verify(verify) => verify.run(),
        Command::Completions(completions) => completions.run(),
    }
}

fn main() -> ExitCode {
    let outcome = run();
    progress::clear();
    ExitCode::from(match outcome {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::NothingSelected) => 1,
        Err(error) if error.io_kind() == Some(BrokenPipe) => 0,
        Err(error) => {
            messages::say(error);
            2
        }
    })
}
