//! Inputs to uncompressed bytes.

mod ahead;
mod archive;
mod bzip2;
mod compressed;
mod fault;
#[cfg(feature = "html")]
mod html;
mod input;
mod member;
mod relay;
mod sniff;
mod stored;
#[cfg(test)]
mod testing;

use std::fs::File;
use std::io::Read;
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use encoding_rs::Encoding;

use crate::error::{Error, ErrorKind, Result};
use ahead::{Ahead, Plan};
pub use input::Input;
use input::Origin;
pub(crate) use input::total_bytes;
use member::Wanted;
use sniff::{Format, sniff};
use stored::Stored;

type Bytes = Box<dyn Read + Send>;

/// Containers within one another. Some limit is needed, since an archive can contain itself.
const MOST_LAYERS: usize = 4;

/// How inputs are opened.
#[derive(Clone, Default)]
pub(crate) struct SourceOptions {
    /// The member to read from an archive.
    pub member: Option<String>,
    /// Whether inputs are HTML, to be turned into XML.
    pub html: bool,
    /// The encoding of HTML that has no byte order mark.
    pub encoding: Option<&'static Encoding>,
    pub threads: usize,
    /// Bytes that decompression may hold in buffers, its windows aside.
    pub memory: usize,
    /// Bytes of the inputs, as they are stored, that have been read so far.
    pub consumed: Arc<AtomicU64>,
}

/// An input, ready to be read.
pub(crate) struct Opened {
    pub name: String,
    /// Where a DTD may be looked for.
    pub folder: Option<PathBuf>,
    /// A read gives what is at hand, without waiting for more. After all that could be decoded, it
    /// fails with `UnexpectedEof` if a container is cut short, or `InvalidData` if it is corrupt.
    pub bytes: Bytes,
    /// Whether the bytes are UTF-8, whatever encoding the user named.
    pub utf8: bool,
    /// Whether a read may stall, as on a pipe.
    pub live: bool,
}

/// Opens the inputs in order, decoding some ahead of their turn if there are threads to spare.
pub(crate) fn open_all(
    inputs: Vec<Input>,
    options: SourceOptions,
) -> impl Iterator<Item = Result<Opened>> + Send + 'static {
    let plan = Plan::within(&options).filter(|_| inputs.len() > 1 && !options.html);
    let opened: Box<dyn Iterator<Item = _> + Send> = match plan {
        Some(plan) => match Ahead::start(inputs, options, plan) {
            Ok(ahead) => Box::new(ahead),
            Err(error) => Box::new(iter::once(Err(error.into()))),
        },
        None => Box::new(inputs.into_iter().map(move |input| open(input, &options))),
    };
    opened
}

fn open(input: Input, options: &SourceOptions) -> Result<Opened> {
    let size = input.size()?;
    let folder = size.and(input.path()).and_then(Path::parent).map(|parent| {
        if parent.as_os_str().is_empty() { Path::new(".") } else { parent }.to_owned()
    });
    let Input { name, origin } = input;
    let mut bytes = unpack(origin, size, options);
    if options.html {
        bytes = bytes.and_then(|page| html_to_xml(page, options.encoding));
    }
    let bytes = bytes.map_err(|error| error.about(&name))?;
    Ok(Opened { name, folder, bytes, utf8: options.html, live: size.is_none() && !options.html })
}

/// Takes off one container after another.
fn unpack(origin: Origin, size: Option<u64>, options: &SourceOptions) -> Result<Bytes> {
    let consumed = options.consumed.clone();
    let (mut bytes, mut seekable): (Bytes, _) = match origin {
        Origin::Reader(reader) => (Box::new(Stored::new(reader, None, consumed)), None),
        Origin::File(path) => {
            let file = Stored::new(File::open(path)?, size, consumed);
            let again = size.map(|_| file.try_clone()).transpose()?;
            (Box::new(file), again)
        }
    };
    let mut member = options.member.clone();
    for _ in 0..=MOST_LAYERS {
        let (format, whole) = sniff(bytes);
        let seekable = seekable.take();
        bytes = match format {
            Format::Plain if member.is_none() => return Ok(whole),
            Format::Gzip => compressed::gzip(whole),
            Format::Bzip2 => bzip2::decode(whole, options.threads, options.memory)?,
            Format::Xz => compressed::xz(whole)?,
            Format::Lzma => compressed::lzma(whole)?,
            Format::Zstd => compressed::zstd(whole)?,
            Format::Zip | Format::SevenZ => {
                let file = seekable.map_or_else(|| archive::spool(whole), Ok)?;
                let unnamed = if options.html { Wanted::Html } else { Wanted::Xml };
                let extract = if format == Format::Zip { archive::zip } else { archive::seven_z };
                extract(file, member.take().map_or(unnamed, Wanted::Named))?
            }
            Format::Plain => {
                let message = "--member was given, but this is not a zip or 7z archive";
                return Err(Error::new(ErrorKind::Usage, message));
            }
            Format::Tar => {
                let error = Error::new(ErrorKind::Xml, "this is a tar archive, not XML");
                return Err(error.with_remedy("unpack it, or pipe its XML in with `tar -xOf`"));
            }
            Format::Store => {
                let error = Error::new(ErrorKind::Xml, "this is a pdom store, not XML");
                return Err(error.with_remedy("query it as it is; `pdom export` gives its XML"));
            }
        };
    }
    Err(Error::new(ErrorKind::Limit, format!("packed more than {MOST_LAYERS} times over")))
}

#[cfg(feature = "html")]
use html::to_xml as html_to_xml;

#[cfg(not(feature = "html"))]
fn html_to_xml(_: Bytes, _: Option<&'static Encoding>) -> Result<Bytes> {
    Err(Error::new(ErrorKind::Usage, "reading HTML needs pdom's cargo feature `html`"))
}

#[cfg(test)]
mod tests {
    use std::io::{self, Write};

    use super::testing::{COMPRESSORS, gzip, read, tar_header, unpack};
    use super::*;

    #[test]
    fn bytes_arrive_while_a_pipe_is_open() {
        let compressed = COMPRESSORS.map(|(_, compress)| compress(b"<r>"));
        for content in compressed.into_iter().chain([b"<r>".to_vec()]) {
            for threads in [1, 3] {
                let (reader, mut writer) = io::pipe().unwrap();
                writer.write_all(&content).unwrap();
                let options = SourceOptions { threads, memory: usize::MAX, ..Default::default() };
                let mut all = open_all(vec![Input::reader("pipe", reader)], options);
                let mut opened = all.next().unwrap().unwrap();
                let mut buffer = [0; 100];
                let length = opened.bytes.read(&mut buffer).unwrap();
                assert_eq!((&buffer[..length], opened.live), (&b"<r>"[..], true));
            }
        }
    }

    #[test]
    fn what_is_not_xml_is_named() {
        let message = |bytes| unpack(bytes).unwrap_err().to_string();
        assert!(message(gzip(&tar_header("a.xml"))).starts_with("test: this is a tar archive"));
        assert!(
            message(crate::format::signature().to_vec()).starts_with("test: this is a pdom store")
        );
    }

    #[test]
    fn layers_are_limited() {
        let packed = |layers| (0..layers).fold(b"<r/>".to_vec(), |bytes, _| gzip(&bytes));
        assert_eq!(unpack(packed(MOST_LAYERS)).unwrap(), b"<r/>");
        assert!(unpack(packed(MOST_LAYERS + 1)).unwrap_err().to_string().contains("4 times"));
    }

    #[test]
    fn a_member_needs_an_archive() {
        let options = SourceOptions { member: Some("a.xml".into()), ..Default::default() };
        let error = Error::from(read(gzip(b"<r/>"), options).1.unwrap_err());
        assert_eq!(error.kind(), ErrorKind::Usage);
    }

    #[test]
    fn sizes_add_up_and_bad_paths_are_named() {
        let folder = tempfile::tempdir().unwrap();
        let (present, absent) = (folder.path().join("a.xml"), folder.path().join("b.xml"));
        std::fs::write(&present, "<r/>").unwrap();
        let pipe = || Input::reader("pipe", io::empty());
        assert_eq!(total_bytes(&[(&present).into(), (&present).into()]).unwrap(), Some(8));
        assert_eq!(total_bytes(&[(&present).into(), pipe()]).unwrap(), None);
        for bad in [&absent, folder.path()] {
            let message = total_bytes(&[pipe(), bad.into()]).unwrap_err().to_string();
            assert!(message.starts_with(&format!("{}: ", bad.display())));
        }
    }
}
