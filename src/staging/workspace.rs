//! The hidden folder beside a destination in which its replacement is made.
//!
//! The lock that marks it as live is on a file of its own, so that it is never in the way of
//! those who open the finished file.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

const SUFFIX: &str = ".unfinished";
const LOCK: &str = "lock";
/// What is being written.
const NEW: &str = "new";
/// What it replaces, where one rename cannot do that.
const OLD: &str = "old";
const DISCARDED: &str = "discarded";

/// The folder and destination of each workspace in this process.
static LIVE: Mutex<Vec<(PathBuf, PathBuf)>> = Mutex::new(Vec::new());

fn live() -> MutexGuard<'static, Vec<(PathBuf, PathBuf)>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes all that this process has staged and not committed. Call it before exiting on Ctrl-C.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let staged = pdom::Staged::file(folder.path().join("rows.csv"), false)?;
/// pdom::remove_unfinished();
/// assert!(!staged.path().exists() && staged.commit().is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn remove_unfinished() {
    for (folder, destination) in live().iter() {
        clear(folder, destination);
    }
}

#[derive(Debug)]
pub(super) struct Workspace {
    folder: PathBuf,
    /// Where to write.
    pub new: PathBuf,
    pub destination: PathBuf,
    _lock: File,
}

impl Workspace {
    /// Makes one for `destination`, an absolute path, after clearing away those of killed runs.
    pub fn beside(destination: PathBuf) -> io::Result<Self> {
        let (Some(parent), Some(name)) = (destination.parent(), destination.file_name()) else {
            return Err(io::ErrorKind::InvalidFilename.into());
        };
        // The whole name might leave no room for the rest.
        let hash = xxh3_64(name.as_encoded_bytes()) as u32;
        let prefix = format!(".{:.40}.{hash:08x}.", name.to_string_lossy());
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name.to_str().is_some_and(|name| name.starts_with(&prefix) && name.ends_with(SUFFIX))
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
            {
                clear_if_abandoned(&entry.path(), &destination);
            }
        }
        let mut live = live();
        loop {
            let mut builder = tempfile::Builder::new();
            builder.prefix(&prefix).suffix(SUFFIX).disable_cleanup(true);
            let folder = builder.make_in(parent, |path| fs::create_dir(path))?.path().to_owned();
            let claimed = claim(&folder).inspect_err(|_| clear(&folder, &destination))?;
            if let Some(lock) = claimed {
                live.push((folder.clone(), destination.clone()));
                return Ok(Self { new: folder.join(NEW), folder, destination, _lock: lock });
            }
        }
    }

    /// Puts the new entry in the place of one that a rename cannot replace.
    pub fn swap(&self) -> io::Result<()> {
        let _uninterrupted = live();
        fs::rename(&self.destination, self.folder.join(OLD))?;
        fs::rename(&self.new, &self.destination)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let mut live = live();
        live.retain(|(folder, _)| *folder != self.folder);
        clear(&self.folder, &self.destination);
    }
}

/// Locks a folder that was just made. `None` if another run took it for abandoned meanwhile.
fn claim(folder: &Path) -> io::Result<Option<File>> {
    let path = folder.join(LOCK);
    let lock = match File::create_new(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        lock => lock?,
    };
    // Where the file system has no locks, nothing is ever taken for abandoned.
    let lost = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
    Ok((!lost && path.exists()).then_some(lock))
}

fn clear_if_abandoned(folder: &Path, destination: &Path) {
    match File::options().write(true).open(folder.join(LOCK)) {
        Ok(lock) if lock.try_lock().is_ok() => clear(folder, destination),
        Ok(_) => {}
        // The lock is the first entry to come and the last to go, so this one is empty.
        Err(_) => drop(fs::remove_dir(folder)),
    }
}

/// Removes a workspace as far as it can. What stays is tried again by the next run.
fn clear(folder: &Path, destination: &Path) {
    let [new, old, discarded] = [NEW, OLD, DISCARDED].map(|name| folder.join(name));
    // A swap that stopped half-way is undone.
    if new.exists()
        && old.exists()
        && !destination.exists()
        && fs::rename(&old, destination).is_err()
    {
        return;
    }
    // Under another name it gains no entries from threads that are still writing.
    drop(fs::rename(new, &discarded));
    let remove = |path: &Path| {
        fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).is_ok() || !path.exists()
    };
    if remove(&discarded) && remove(&old) {
        remove(folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Leaves a workspace as a killed process would.
    fn abandon(workspace: Workspace) -> PathBuf {
        workspace._lock.unlock().unwrap();
        std::mem::ManuallyDrop::new(workspace).folder.clone()
    }

    #[test]
    fn only_the_leftovers_of_killed_runs_for_the_name_are_cleared() {
        let parent = tempfile::tempdir().unwrap();
        let beside = |name: &str| Workspace::beside(parent.path().join(name.repeat(250))).unwrap();
        let (alive, killed, unlocked, other) = (beside("a"), beside("a"), beside("a"), beside("b"));
        fs::write(&killed.new, "half").unwrap();
        let [killed, unlocked, other] = [killed, unlocked, other].map(abandon);
        fs::remove_file(unlocked.join(LOCK)).unwrap();
        drop(beside("a"));
        assert!(alive.folder.exists() && other.exists());
        assert!(!killed.exists() && !unlocked.exists());
    }

    #[test]
    fn a_swap_that_was_killed_is_undone() {
        let parent = tempfile::tempdir().unwrap();
        let destination = parent.path().join("parts");
        let killed = Workspace::beside(destination.clone()).unwrap();
        fs::write(&killed.new, "new").unwrap();
        fs::write(abandon(killed).join(OLD), "old").unwrap();
        drop(Workspace::beside(destination.clone()).unwrap());
        assert_eq!(fs::read_to_string(destination).unwrap(), "old");
    }

    #[test]
    fn a_sweep_never_takes_a_claimed_workspace() {
        let parent = tempfile::tempdir().unwrap();
        let (folder, destination) = (parent.path().join("w"), parent.path().join("d"));
        for _ in 0..500 {
            fs::create_dir(&folder).unwrap();
            let claimed = std::thread::scope(|scope| {
                scope.spawn(|| clear_if_abandoned(&folder, &destination));
                claim(&folder).unwrap()
            });
            assert_eq!(claimed.is_some(), folder.join(LOCK).exists());
            clear(&folder, &destination);
        }
    }
}
