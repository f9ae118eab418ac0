//! Which member of an archive to read.

use crate::error::{Error, ErrorKind, Result};

const XML_ENDINGS: &[&str] =
    &["xml", ".atom", ".gml", ".gpx", ".kml", ".osm", ".owl", ".rdf", ".rss", ".tmx", ".xhtml"];
const HTML_ENDINGS: &[&str] = &[".htm", ".html", ".xhtml"];
const COMPRESSED_ENDINGS: &[&str] = &[".bz2", ".gz", ".lzma", ".xz", ".zst"];

/// How many names a message lists.
const LISTED: usize = 20;

/// The member that the user has in mind.
pub(super) enum Wanted {
    /// By its path in the archive, or by the last part of it.
    Named(String),
    Xml,
    Html,
}

impl Wanted {
    pub fn fits(&self, path: &str) -> bool {
        let endings = match self {
            Self::Named(name) => return path == name || file_name(path) == name,
            Self::Xml => XML_ENDINGS,
            Self::Html => HTML_ENDINGS,
        };
        let name = path.to_ascii_lowercase();
        let name =
            COMPRESSED_ENDINGS.iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
        is_content(path) && endings.iter().any(|end| name.ends_with(end))
    }

    /// The index of the one member that fits, given the index and path of each.
    pub fn choose<'a>(&self, members: impl Iterator<Item = (usize, &'a str)>) -> Result<usize> {
        let files: Vec<_> = members.filter(|(_, path)| is_content(path)).collect();
        let mut fitting: Vec<_> =
            files.iter().copied().filter(|(_, path)| self.fits(path)).collect();
        if let Self::Named(name) = self
            && fitting.iter().any(|(_, path)| path == name)
        {
            fitting.retain(|(_, path)| path == name);
        }
        let (problem, candidates) = match (self, &fitting[..], &files[..]) {
            (_, [(index, _)], _) | (Self::Xml | Self::Html, [], [(index, _)]) => return Ok(*index),
            (_, _, []) => return Err(Error::new(ErrorKind::Xml, "the archive is empty")),
            (Self::Named(name), [], _) => (format!("has no member {name:?}, only"), &files),
            (_, [], _) => ("has several members".to_owned(), &files),
            _ => ("has several members that could be meant".to_owned(), &fitting),
        };
        let message = format!("the archive {problem}: {}", list(candidates));
        Err(Error::new(ErrorKind::Usage, message).with_remedy("choose one with --member NAME"))
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Neither a folder nor the metadata that macOS adds.
fn is_content(path: &str) -> bool {
    let name = file_name(path);
    !(name.is_empty() || name.starts_with("._") || path.split('/').any(|part| part == "__MACOSX"))
}

fn list(members: &[(usize, &str)]) -> String {
    let mut shown: Vec<_> =
        members.iter().take(LISTED).map(|(_, path)| format!("{path:?}")).collect();
    if members.len() > LISTED {
        shown.push(format!("and {} more", members.len() - LISTED));
    }
    shown.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(wanted: Wanted, paths: &[&str]) -> Result<usize, String> {
        wanted.choose(paths.iter().copied().enumerate()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_only_likely_member_is_chosen() {
        let paths = ["d/", "__MACOSX/d/._A.XML", "d/a.dtd", "d/A.XML", "index.html"];
        assert_eq!(choose(Wanted::Xml, &paths), Ok(3));
        assert_eq!(choose(Wanted::Html, &paths), Ok(4));
        assert_eq!(choose(Wanted::Xml, &["README", "map.osm.bz2"]), Ok(1));
        assert_eq!(choose(Wanted::Xml, &["d/", "d/dump"]), Ok(1));
    }

    #[test]
    fn a_whole_path_beats_a_file_name() {
        let named = || Wanted::Named("a.xml".into());
        assert_eq!(choose(named(), &["b.xml", "d/a.xml"]), Ok(1));
        assert_eq!(choose(named(), &["d/a.xml", "a.xml"]), Ok(1));
        assert!(choose(named(), &["d/a.xml", "e/a.xml"]).is_err());
        assert!(choose(named(), &["b.xml"]).unwrap_err().contains(r#""a.xml", only: "b.xml""#));
    }

    #[test]
    fn several_are_listed() {
        let message = choose(Wanted::Xml, &["Posts.xml", "readme.txt", "\x1b.xml"]).unwrap_err();
        assert!(message.contains(r#": "Posts.xml", "\u{1b}.xml""#) && message.contains("--member"));
        assert!(choose(Wanted::Xml, &["a.xml"; 25]).unwrap_err().contains("and 5 more"));
    }
}
