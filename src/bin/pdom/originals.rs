//! Keeps a command from writing over what it reads, under whatever name.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use pdom::Result;
use same_file::Handle;

use crate::messages::refusal;

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The regular file at `path`, or those in the folder there.
pub fn files_at(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.chain([path.to_owned()]).filter(|path| path.is_file())
}

/// Only regular files are opened, since opening a pipe may wait for ever.
fn handles(
    path: &Path,
    standard: fn() -> std::io::Result<Handle>,
) -> Box<dyn Iterator<Item = Handle>> {
    if is_dash(path) {
        let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|it| it.is_file());
        return Box::new(standard().into_iter().filter(is_file));
    }
    Box::new(files_at(path).flat_map(Handle::from_path))
}

/// Refuses an `output` that is, or holds, one of the `inputs`.
pub fn protect<'a>(inputs: impl Iterator<Item = &'a Path> + Clone, output: &Path) -> Result<()> {
    // Which of these a document reads is known only once it has been read.
    let is_dtd = |extension: &OsStr| {
        ["dtd", "ent", "mod"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    if output.extension().is_some_and(is_dtd) && output.exists() {
        let name = output.display();
        return Err(refusal(format!(
            "{name}: a DTD may be an input, and is never overwritten\nhelp: write somewhere else"
        )));
    }
    for written in handles(output, Handle::stdout) {
        let is_written = |input: &&Path| handles(input, Handle::stdin).any(|read| read == written);
        if let Some(input) = inputs.clone().find(is_written) {
            let name = if is_dash(input) { output } else { input }.display();
            return Err(refusal(format!(
                "{name}: this is an input, and is never overwritten\nhelp: write somewhere else"
            )));
        }
    }
    Ok(())
}
