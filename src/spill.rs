//! Temporary files: private to the user, and nameless, so that none outlives the process.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{env, io};

use tempfile::SpooledTempFile;

/// `/tmp` is often memory, so `/var/tmp` is preferred unless the user has chosen.
fn folder() -> PathBuf {
    let on_disk = Path::new("/var/tmp");
    let usable = |folder: &Path| tempfile::tempfile_in(folder).is_ok();
    if env::var_os("TMPDIR").is_none() && usable(on_disk) {
        on_disk.into()
    } else {
        env::temp_dir()
    }
}

pub(crate) fn file() -> io::Result<File> {
    tempfile::tempfile_in(folder())
}

/// A file that stays in memory until it passes `bytes`.
pub(crate) fn spooled(bytes: usize) -> SpooledTempFile {
    tempfile::spooled_tempfile_in(bytes, folder())
}
