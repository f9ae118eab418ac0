//! `pdom completions`

use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use pdom::Result;

use crate::destination::Destination;
use crate::{Cli, Outcome};

const EXAMPLES: &str = "\
Examples:
  pdom completions bash > ~/.local/share/bash-completion/completions/pdom
  pdom completions fish > ~/.config/fish/completions/pdom.fish";

/// Print a script that completes pdom's commands in a shell
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Outcome> {
        // The generator panics if a write fails, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "pdom", &mut script);
        let mut out = Destination::stdout()?;
        out.write_all(&script)?;
        out.finish().map(|()| Outcome::Done)
    }
}
