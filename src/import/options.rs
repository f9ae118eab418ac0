//! How XML is read.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::Encoding;

use crate::budget::Budget;
use crate::error::{Error, ErrorKind, Result};
use crate::store::engine::Engine;

const DEFAULT_PAGE_BYTES: usize = 256 << 10;

/// How far a long job has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Bytes done. For an import, these are bytes of the inputs as they are stored.
    pub done: u64,
    /// Bytes in all, if that is known.
    pub total: Option<u64>,
}

#[derive(Clone)]
pub(crate) struct Observer(pub Arc<dyn Fn(Progress) + Send + Sync>);

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// Settings for reading XML, into a store or otherwise.
///
/// ```
/// use pdom::{ImportOptions, Input};
/// # let folder = tempfile::tempdir()?;
/// # let store = folder.path().join("notes.pdom");
/// let xml = Input::reader("notes", "<notes><note/></notes>".as_bytes());
/// let report = ImportOptions::new().strict(true).memory(32 << 20).import([xml], &store)?;
/// assert_eq!(report.nodes, 2);
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ImportOptions {
    pub(super) strict: bool,
    pub(super) recover: bool,
    pub(super) html: bool,
    encoding: Option<String>,
    pub(super) dtd: Option<PathBuf>,
    pub(super) member: Option<String>,
    pub(super) index: bool,
    pub(super) engine: Engine,
    pub(super) overwrite: bool,
    pub(super) page_bytes: usize,
    pub(super) observer: Option<Observer>,
    threads: Option<usize>,
    memory: Option<usize>,
}

impl Default for ImportOptions {
    fn default() -> Self {
        Self {
            strict: false,
            recover: false,
            html: false,
            encoding: None,
            dtd: None,
            member: None,
            index: true,
            engine: Engine::default(),
            overwrite: false,
            page_bytes: DEFAULT_PAGE_BYTES,
            observer: None,
            threads: None,
            memory: None,
        }
    }
}

impl ImportOptions {
    /// The defaults: every core, 64 MB on two of them, and a value index.
    pub fn new() -> Self {
        Self::default()
    }

    /// Refuses whatever XML 1.0 and Namespaces 1.0 do.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Saves what can be saved of a broken input, and marks the store incomplete.
    pub fn recover(self, recover: bool) -> Self {
        Self { recover, ..self }
    }

    /// Reads HTML as a browser does. This needs the `html` feature.
    pub fn html(self, html: bool) -> Self {
        Self { html, ..self }
    }

    /// Reads the inputs in this encoding, whatever they declare.
    pub fn encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// Reads this file as the external DTD.
    pub fn dtd(self, path: impl Into<PathBuf>) -> Self {
        Self { dtd: Some(path.into()), ..self }
    }

    /// Reads this member of a zip or 7z archive.
    pub fn member(self, name: impl Into<String>) -> Self {
        Self { member: Some(name.into()), ..self }
    }

    /// Whether to build the value index. Answers are the same without it; look-ups are slower.
    pub fn index(self, index: bool) -> Self {
        Self { index, ..self }
    }

    /// The key-value store to write.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Replaces an existing store. An input is never replaced.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Uses at most this many threads.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Uses at most this many bytes of memory, a decompressor's window and HTML aside.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// About how much XML goes in a page, from 16 bytes to the default of 256 KiB. Smaller pages
    /// make random access quicker and the store larger.
    pub fn page_bytes(self, bytes: usize) -> Self {
        Self { page_bytes: bytes.clamp(16, DEFAULT_PAGE_BYTES), ..self }
    }

    /// Calls `observer` after each page.
    pub fn progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Observer(Arc::new(observer))), ..self }
    }

    pub(crate) fn budget(&self) -> Result<Budget> {
        Budget::new(self.memory, self.threads)
    }

    pub(super) fn resolve_encoding(&self) -> Result<Option<&'static Encoding>> {
        let resolve = |label: &String| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::new(
                    ErrorKind::Usage,
                    format!("--encoding: `{label}` is not a known encoding"),
                )
            })
        };
        self.encoding.as_ref().map(resolve).transpose()
    }
}
