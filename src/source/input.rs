//! What the user names as a source of XML.

use std::fmt;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// A file or a stream that holds XML, plain or compressed.
///
/// gzip, bzip2, xz, lzma, zstd, zip and 7z are known by their content, whatever the name.
///
/// ```
/// let file = pdom::Input::file("dump.xml.bz2");
/// let pipe = pdom::Input::reader("standard input", std::io::stdin());
/// assert!(file.path().is_some() && pipe.path().is_none());
/// ```
pub struct Input {
    pub(super) name: String,
    pub(super) origin: Origin,
}

pub(super) enum Origin {
    File(PathBuf),
    Reader(Box<dyn Read + Send>),
}

impl Input {
    /// The file at `path`, which is not opened until it is needed.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.display().to_string(), origin: Origin::File(path) }
    }

    /// Whatever `reader` gives, called `name` in messages and in the store.
    pub fn reader(name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        Self { name: name.into(), origin: Origin::Reader(Box::new(reader)) }
    }

    /// What messages call this input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's path; `None` for a reader.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path) => Some(path),
            Origin::Reader(_) => None,
        }
    }

    /// The size as stored, which only a regular file has.
    pub(super) fn size(&self) -> Result<Option<u64>> {
        let Some(path) = self.path() else { return Ok(None) };
        let failed = |error| Error::from(error).about(&self.name);
        let metadata = fs::metadata(path).map_err(failed)?;
        if metadata.is_dir() {
            let error = io::Error::new(io::ErrorKind::IsADirectory, "this is a folder");
            return Err(failed(error).with_remedy("name the files in it"));
        }
        Ok(metadata.is_file().then_some(metadata.len()))
    }
}

/// The size of all inputs as stored, if it is known. Fails if one is missing or a folder.
pub(crate) fn total_bytes(inputs: &[Input]) -> Result<Option<u64>> {
    let sizes = inputs.iter().map(Input::size).collect::<Result<Vec<_>>>()?;
    Ok(sizes.into_iter().sum())
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Input").field(&self.name).finish()
    }
}

impl From<PathBuf> for Input {
    fn from(path: PathBuf) -> Self {
        Self::file(path)
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for Input {
    fn from(path: &P) -> Self {
        Self::file(path.as_ref())
    }
}
