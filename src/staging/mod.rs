//! Output that appears under its name whole, or not at all.

mod workspace;

use std::fs::{self, File};
use std::io;
use std::iter;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, ErrorKind, Result};
use workspace::Workspace;
pub use workspace::remove_unfinished;

/// Symbolic links followed in a row, as on Linux.
const MOST_LINKS: usize = 40;

/// A file or folder being written under a temporary name beside its destination.
///
/// Dropping it removes it, and what a killed process left goes when the same destination is next
/// staged. A destination that is a symbolic link is followed.
///
/// ```
/// use std::io::Write;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("rows.csv");
///
/// let staged = pdom::Staged::file(&path, false)?;
/// staged.as_file().write_all(b"id,title\n")?;
/// assert!(!path.exists());
/// staged.commit()?;
/// assert!(path.exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Staged {
    content: Content,
    workspace: Workspace,
    target: Target,
}

#[derive(Debug)]
enum Content {
    File(File),
    Folder,
}

/// A destination as the user named it, and what may be replaced there.
#[derive(Debug)]
struct Target {
    name: PathBuf,
    overwrite: bool,
    /// For a folder, the names of the entries that may go.
    replaceable: Option<fn(&str) -> bool>,
}

impl Staged {
    /// Starts an empty file, open for reading and writing.
    ///
    /// Without `overwrite`, an existing destination is an error of kind
    /// [`Exists`](ErrorKind::Exists), both now and at the commit.
    pub fn file(destination: impl AsRef<Path>, overwrite: bool) -> Result<Self> {
        Self::start(Target { name: destination.as_ref().to_owned(), overwrite, replaceable: None })
    }

    /// Starts an empty folder, to be filled through [`path`](Self::path).
    ///
    /// It may always take the place of an empty folder. With `overwrite` it also replaces a file,
    /// or a folder in which the name of every entry is `replaceable`.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let parts = folder.path().join("parts");
    /// let staged = pdom::Staged::folder(&parts, true, |name| name.starts_with("part-"))?;
    /// std::fs::write(staged.path().join("part-00000.xml"), "<r/>")?;
    /// staged.commit()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn folder(
        destination: impl AsRef<Path>,
        overwrite: bool,
        replaceable: fn(&str) -> bool,
    ) -> Result<Self> {
        let name = destination.as_ref().to_owned();
        Self::start(Target { name, overwrite, replaceable: Some(replaceable) })
    }

    /// Whether `destination` is a device, a pipe or an open descriptor such as `/dev/stdout`.
    /// These cannot be staged: open them for appending and write straight to them.
    ///
    /// ```
    /// assert!(!pdom::Staged::is_stream("rows.csv"));
    /// ```
    pub fn is_stream(destination: impl AsRef<Path>) -> bool {
        let path = destination.as_ref();
        let is_descriptor = |path: PathBuf| {
            path.starts_with("/dev/fd")
                || path.starts_with("/proc") && path.parent().is_some_and(|it| it.ends_with("fd"))
        };
        fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
            || links(path).any(is_descriptor)
    }

    fn start(target: Target) -> Result<Self> {
        let begin = || {
            if Self::is_stream(&target.name) {
                return Err(Error::new(ErrorKind::Usage, "a device or pipe cannot be replaced"));
            }
            let workspace = Workspace::beside(resolve(&target.name)?)?;
            let replaced = target.check(&workspace.destination)?;
            let content = match target.replaceable {
                Some(_) => fs::create_dir(&workspace.new).map(|()| Content::Folder)?,
                None => Content::File(File::create_new(&workspace.new)?),
            };
            // Before anything is written, since the old one may have been private.
            if let Some(old) = replaced.filter(|old| old.is_dir() == target.replaceable.is_some()) {
                fs::set_permissions(&workspace.new, old.permissions())?;
            }
            Ok((workspace, content))
        };
        let (workspace, content) = begin().map_err(|error| error.about(target.name.display()))?;
        Ok(Self { content, workspace, target })
    }

    /// Where it is until the commit.
    pub fn path(&self) -> &Path {
        &self.workspace.new
    }

    /// The open file.
    ///
    /// # Panics
    ///
    /// If this is a [`folder`](Self::folder).
    pub fn as_file(&self) -> &File {
        match &self.content {
            Content::File(file) => file,
            Content::Folder => panic!("a staged folder is not a file"),
        }
    }

    /// Writes it through to the disk and moves it into place.
    pub fn commit(self) -> Result<()> {
        self.move_into_place().map_err(|error| error.about(self.target.name.display()))
    }

    fn move_into_place(&self) -> Result<()> {
        let Workspace { new, destination, .. } = &self.workspace;
        match &self.content {
            Content::File(file) => file.sync_all()?,
            Content::Folder => sync_tree(new)?,
        }
        let occupied = self.target.check(destination)?.is_some();
        let moved = match (&self.content, self.target.overwrite) {
            (Content::File(_), true) => fs::rename(new, destination),
            (Content::File(_), false) => {
                TempPath::try_from_path(new)?.persist_noclobber(destination).map_err(|it| it.error)
            }
            (Content::Folder, true) if occupied => self.workspace.swap(),
            (Content::Folder, _) => {
                // Neither of these succeeds over a file, or over a folder that holds anything.
                drop(fs::remove_dir(destination));
                fs::rename(new, destination)
            }
        };
        if let Err(error) = moved {
            // Another process may have come first.
            self.target.check(destination)?;
            return Err(error.into());
        }
        destination.parent().into_iter().for_each(sync_folder);
        Ok(())
    }
}

impl Target {
    /// What is at `destination` now, or an error if that may not be replaced.
    fn check(&self, destination: &Path) -> Result<Option<fs::Metadata>> {
        let found = match fs::metadata(destination) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            found => found?,
        };
        let refusal =
            |message: &str, remedy| Error::new(ErrorKind::Exists, message).with_remedy(remedy);
        let mut holds_data = !found.is_dir();
        if found.is_dir() {
            let Some(replaceable) = self.replaceable else {
                return Err(refusal("this is a folder", "name a file"));
            };
            if std::env::current_dir().is_ok_and(|current| current == destination) {
                return Err(refusal("the current folder cannot be replaced", "name a new folder"));
            }
            for entry in fs::read_dir(destination)? {
                let name = entry?.file_name();
                if !name.to_str().is_some_and(replaceable) {
                    let message = format!("the folder holds other files, such as {name:?}");
                    return Err(refusal(
                        &message,
                        "name a new folder; --force would not remove them",
                    ));
                }
                holds_data = true;
            }
        }
        if holds_data && !self.overwrite {
            return Err(refusal("already exists", "replace it with --force"));
        }
        Ok(Some(found))
    }
}

/// `path`, then where each symbolic link leads in turn.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    iter::successors(Some(path.components().collect()), follow).take(MOST_LINKS + 1)
}

/// The absolute path that `path` leads to, whether or not anything is there.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    match fs::canonicalize(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let end = std::path::absolute(links(path).last().unwrap_or_default())?;
            let (parent, name) = end.parent().zip(end.file_name()).ok_or(error)?;
            Ok(fs::canonicalize(parent)?.join(name))
        }
        resolved => resolved,
    }
}

fn sync_tree(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            sync_tree(&entry.path())?;
        } else {
            File::options().write(true).open(entry.path())?.sync_all()?;
        }
    }
    sync_folder(folder);
    Ok(())
}

/// Not every system lets a folder be opened or synced.
fn sync_folder(folder: &Path) {
    drop(File::open(folder).and_then(|folder| folder.sync_all()));
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn file(path: &Path, overwrite: bool, text: &str) -> Result<Staged> {
        let staged = Staged::file(path, overwrite)?;
        staged.as_file().write_all(text.as_bytes())?;
        Ok(staged)
    }

    fn folder(path: &Path, overwrite: bool, part: &str) -> Result<Staged> {
        let staged = Staged::folder(path, overwrite, |name| name.starts_with("part"))?;
        fs::write(staged.path().join(part), "")?;
        Ok(staged)
    }

    fn names(folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[test]
    fn a_file_is_replaced_only_when_asked_and_committed() {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("out");
        let (first, rival) = (file(&path, false, "1").unwrap(), file(&path, false, "2").unwrap());
        first.commit().unwrap();
        for error in [rival.commit().unwrap_err(), file(&path, false, "3").unwrap_err()] {
            assert!(error.kind() == ErrorKind::Exists && error.to_string().contains("--force"));
        }
        drop(file(&path, true, "4").unwrap());
        assert_eq!(fs::read_to_string(&path).unwrap(), "1");
        file(&path, true, "5").unwrap().commit().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "5");
        assert_eq!(names(parent.path()), ["out"]);
    }

    #[test]
    fn of_racing_writers_exactly_one_wins() {
        let parent = tempfile::tempdir().unwrap();
        for (name, stage) in [("file", file as fn(&Path, bool, &str) -> _), ("folder", folder)] {
            let path = parent.path().join(name);
            let outcomes = std::thread::scope(|scope| {
                let run = || stage(&path, false, "part")?.commit();
                [(); 8].map(|()| scope.spawn(run)).map(|thread| thread.join().unwrap())
            });
            let losses: Vec<_> =
                outcomes.into_iter().filter_map(|it| Some(it.err()?.kind())).collect();
            assert_eq!(losses, [ErrorKind::Exists; 7]);
        }
        assert_eq!(names(parent.path()), ["file", "folder"]);
    }

    #[test]
    fn a_folder_never_takes_other_files_with_it() {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("out");
        fs::create_dir(&path).unwrap();
        folder(&path, false, "part1").unwrap().commit().unwrap();
        assert_eq!(folder(&path, false, "part2").unwrap_err().kind(), ErrorKind::Exists);
        folder(&path, true, "part3").unwrap().commit().unwrap();
        let late = folder(&path, true, "part4").unwrap();
        fs::write(path.join("thesis"), "").unwrap();
        assert!(late.commit().unwrap_err().to_string().contains("thesis"));
        assert!(folder(&path, true, "part5").is_err() && file(&path, true, "").is_err());
        assert_eq!(names(&path), ["part3", "thesis"]);
        assert_eq!(names(parent.path()), ["out"]);
    }

    #[test]
    fn a_missing_folder_is_reported_under_the_users_name() {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("absent").join("out");
        let error = file(&path, false, "").unwrap_err();
        assert_eq!(error.io_kind(), Some(io::ErrorKind::NotFound));
        assert!(error.to_string().starts_with(&format!("{}: ", path.display())));
    }

    #[cfg(unix)]
    #[test]
    fn links_are_followed_and_permissions_kept() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let parent = tempfile::tempdir().unwrap();
        let [link, real, plain] = ["link", "real", "plain"].map(|name| parent.path().join(name));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        symlink("real", &link).unwrap();
        fs::write(&plain, "").unwrap();
        file(&link, false, "1").unwrap().commit().unwrap();
        assert_eq!(mode(&real), mode(&plain));
        fs::set_permissions(&real, fs::Permissions::from_mode(0o440)).unwrap();
        file(&link, true, "2").unwrap().commit().unwrap();
        assert!(link.is_symlink() && fs::read(&real).unwrap() == b"2" && mode(&real) == 0o440);
    }

    #[cfg(unix)]
    #[test]
    fn a_stream_is_never_replaced() {
        use std::os::fd::AsRawFd;
        let parent = tempfile::tempdir().unwrap();
        let socket = parent.path().join("socket");
        let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        let redirected = File::create(parent.path().join("log")).unwrap();
        for path in [socket, format!("/dev/fd/{}", redirected.as_raw_fd()).into()] {
            assert!(Staged::is_stream(&path));
            assert_eq!(Staged::file(&path, true).unwrap_err().kind(), ErrorKind::Usage);
        }
    }
}
