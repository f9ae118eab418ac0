//! Where results go: standard output, or a file that appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use pdom::{Result, Staged};
use same_file::Handle;

use crate::messages::cannot_write;
use crate::options::General;
use crate::progress::Meter;
use crate::source::Source;
use crate::terminal::Escaped;
use crate::{interrupt, originals};

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Args)]
pub struct OutputArgs {
    /// Write to this file in place of standard output
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,

    /// Replace the file if it exists
    #[arg(short, long)]
    force: bool,
}

impl OutputArgs {
    /// Call this before reading `source`, so that a refusal comes at once.
    pub fn create(&self, source: &Source<'_>) -> Result<Destination> {
        let path = self.output.as_deref().unwrap_or("-".as_ref());
        source.protect_from(path)?;
        if originals::is_dash(path) {
            Destination::stdout()
        } else {
            Destination::file(path, self.force)
        }
    }
}

/// A buffered writer whose errors name it, and which shows a terminal no control characters.
pub struct Destination {
    out: BufWriter<Box<dyn Write + Send>>,
    name: String,
    pub is_terminal: bool,
    staged: Option<Staged>,
}

impl Destination {
    pub fn new(out: impl Write + IsTerminal + Send + 'static, name: String) -> Self {
        let is_terminal = out.is_terminal();
        let out: Box<dyn Write + Send> =
            if is_terminal { Box::new(Escaped::new(out)) } else { Box::new(out) };
        Self { out: BufWriter::with_capacity(BUFFER_BYTES, out), name, is_terminal, staged: None }
    }

    pub fn stdout() -> Result<Self> {
        let name = "standard output".to_owned();
        if io::stdout().is_terminal() {
            return Ok(Self::new(io::stdout(), name));
        }
        // As a file, since `Stdout` looks through every write for the end of a line.
        Ok(Self::new(Handle::stdout()?.as_file().try_clone()?, name))
    }

    fn file(path: &Path, force: bool) -> Result<Self> {
        let name = path.display().to_string();
        if Staged::is_stream(path) {
            let stream = File::options().append(true).open(path);
            return Ok(Self::new(stream.map_err(|error| cannot_write(&name, error))?, name));
        }
        interrupt::watch()?;
        let staged = Staged::file(path, force)?;
        let file = staged.as_file().try_clone()?;
        Ok(Self { staged: Some(staged), ..Self::new(file, name) })
    }

    /// A meter for a job that writes here. It keeps out of the way of results on a terminal.
    pub fn meter(&self, label: &'static str, general: &General) -> Meter {
        Meter::new(label, !general.quiet && !self.is_terminal)
    }

    /// Writes what is left, and gives a file its name. Without this, no file appears.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        drop(self.out);
        self.staged.map_or(Ok(()), Staged::commit)
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes).map_err(|error| cannot_write(&self.name, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().map_err(|error| cannot_write(&self.name, error))
    }
}
