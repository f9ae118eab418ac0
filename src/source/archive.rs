//! One member out of a zip or 7z archive.
//!
//! Both libraries only lend a member's reader, so it is read on a thread of its own.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};

use sevenz_rust2::{BlockDecoder, Password};
use zip::ZipArchive;
use zip::result::ZipError;

use super::Bytes;
use super::fault::{blame, corrupt, cut_short, unsupported};
use super::member::Wanted;
use super::relay::{Background, Joined, PIECE_BYTES};
use super::sniff::Format;
use super::stored::Stored;
use crate::error::Result;

type Source = BufReader<Stored<File>>;

/// Copies an archive that cannot be read out of order to an anonymous file.
pub(super) fn spool(mut bytes: Bytes) -> Result<Stored<File>> {
    let mut file = crate::spill::file()?;
    io::copy(&mut BufReader::with_capacity(PIECE_BYTES, &mut bytes), &mut file)?;
    Ok(Stored::new(file, None, Default::default()))
}

pub(super) fn zip(file: Stored<File>, wanted: Wanted) -> Result<Bytes> {
    let mut source = rewound(file)?;
    let directory = match ZipArchive::new(&mut source) {
        Ok(archive) => archive.metadata(),
        Err(ZipError::InvalidArchive(_)) => return zip_without_directory(source, wanted),
        Err(error) => return Err(zip_fault(error).into()),
    };
    let names = (0..directory.len()).map(|index| Ok(directory.entry(index)?.name()?.into_owned()));
    let names = names.collect::<Result<Vec<_>, _>>().map_err(zip_fault)?;
    let index = wanted.choose(names.iter().map(String::as_str).enumerate())?;
    extract(Format::Zip, move |deliver| {
        let mut archive = ZipArchive::new(source).map_err(zip_fault)?;
        deliver(&mut archive.by_index(index).map_err(zip_fault)?)
    })
}

/// A zip's directory is at its end, but the members of an unfinished one can be found from the front.
fn zip_without_directory(source: Source, wanted: Wanted) -> Result<Bytes> {
    let mut source = rewound(source.into_inner())?;
    extract(Format::Zip, move |deliver| {
        while let Ok(Some(mut member)) = zip::read::read_zipfile_from_stream(&mut source) {
            if member.name().is_ok_and(|name| wanted.fits(&name)) {
                deliver(&mut member)?;
                break;
            }
        }
        Err(cut_short(Format::Zip))
    })
}

pub(super) fn seven_z(file: Stored<File>, wanted: Wanted) -> Result<Bytes> {
    let mut source = rewound(file)?;
    if !reaches_directory(&mut source).map_err(|error| blame(Format::SevenZ, error))? {
        return Err(cut_short(Format::SevenZ).into());
    }
    let password = Password::empty();
    let archive = sevenz_rust2::Archive::read(&mut source, &password).map_err(seven_z_fault)?;
    let files = archive.files.iter().enumerate().filter(|(_, entry)| !entry.is_directory);
    let index = wanted.choose(files.map(|(index, entry)| (index, entry.name())))?;
    let Some(&Some(block)) = archive.stream_map.file_block_index.get(index) else {
        return Ok(Box::new(io::empty()));
    };
    extract(Format::SevenZ, move |deliver| {
        let mut outcome = Err(corrupt(Format::SevenZ, "a member is missing from its block"));
        // More threads would each hold a window and their output.
        let decoder = BlockDecoder::new(1, block, &archive, &password, &mut source);
        let walk = decoder.for_each_entries(&mut |entry, member| {
            let found = std::ptr::eq(entry, &archive.files[index]);
            if found {
                outcome = deliver(member);
            }
            Ok(!found)
        });
        walk.map_err(seven_z_fault).and(outcome)
    })
}

/// Whether a 7z is as long as its header says. Nothing can be decoded without its end.
fn reaches_directory(source: &mut Source) -> io::Result<bool> {
    let (mut offset, mut length) = ([0; 8], [0; 8]);
    source.seek(SeekFrom::Start(12))?;
    source.read_exact(&mut offset)?;
    source.read_exact(&mut length)?;
    let after_header = source.seek(SeekFrom::End(0))?.saturating_sub(32);
    source.rewind()?;
    Ok(u64::from_le_bytes(offset).saturating_add(u64::from_le_bytes(length)) <= after_header)
}

fn rewound(mut file: Stored<File>) -> io::Result<Source> {
    file.rewind()?;
    Ok(BufReader::new(file))
}

/// The bytes of the reader that `find` delivers.
fn extract(
    format: Format,
    find: impl FnOnce(&mut dyn FnMut(&mut dyn Read) -> io::Result<()>) -> io::Result<()>
    + Send
    + 'static,
) -> Result<Bytes> {
    let pieces = Background::spawn(2, move |emit| {
        let mut buffer = vec![0; PIECE_BYTES];
        let outcome = find(&mut |member| {
            loop {
                let length = member.read(&mut buffer).map_err(|error| blame(format, error))?;
                if length == 0 || emit(Ok(Cursor::new(buffer[..length].to_vec()))).is_err() {
                    return Ok(());
                }
            }
        });
        outcome.or_else(|error| emit(Err(error)))
    })?;
    Ok(Box::new(Joined::new(pieces)))
}

fn zip_fault(error: ZipError) -> io::Error {
    match error {
        ZipError::Io(error) => blame(Format::Zip, error),
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
            unsupported(Format::Zip, "a password")
        }
        other => corrupt(Format::Zip, other),
    }
}

fn seven_z_fault(error: sevenz_rust2::Error) -> io::Error {
    use sevenz_rust2::Error::{Io, Other, PasswordRequired, UnsupportedCompressionMethod};
    match error {
        Io(error, _) => blame(Format::SevenZ, error),
        PasswordRequired => unsupported(Format::SevenZ, "a password"),
        UnsupportedCompressionMethod(method) => unsupported(Format::SevenZ, method),
        Other(cause) => corrupt(Format::SevenZ, cause),
        other => corrupt(Format::SevenZ, other),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::sync::atomic::Ordering;

    use super::*;
    use crate::source::testing::{document, gzip, read, unpack};
    use crate::source::{Input, SourceOptions, open_all};

    type Members<'a> = &'a [(&'a str, &'a [u8])];
    const ARCHIVERS: [fn(Members) -> Vec<u8>; 2] = [zipped, solid_7z];

    fn zipped(members: Members) -> Vec<u8> {
        let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in members {
            writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            writer.write_all(content).unwrap();
        }
        writer.finish().unwrap().into_inner()
    }

    fn solid_7z(members: Members) -> Vec<u8> {
        let mut writer = sevenz_rust2::ArchiveWriter::new(Cursor::new(Vec::new())).unwrap();
        let entries = members.iter().map(|(name, _)| sevenz_rust2::ArchiveEntry::new_file(name));
        let contents = members.iter().map(|(_, content)| (*content).into());
        writer.push_archive_entries(entries.collect(), contents.collect()).unwrap();
        writer.finish().unwrap().into_inner()
    }

    #[test]
    fn a_member_is_read_from_a_pipe_and_may_be_compressed() {
        let xml = document(1, 400_000);
        for archive in ARCHIVERS {
            assert!(unpack(archive(&[("a.txt", b"a"), ("b.xml", &xml)])).unwrap() == xml);
            let packed =
                archive(&[("a.xml", b"<a/>"), ("b.xml.gz", &gzip(&xml)), ("c.xml", b"<c/>")]);
            let options = SourceOptions { member: Some("b.xml.gz".into()), ..Default::default() };
            let (bytes, end) = read(packed, options);
            assert!(bytes == xml && end.is_ok());
        }
    }

    #[test]
    fn a_file_counts_for_its_size() {
        for archive in ARCHIVERS {
            let packed = archive(&[("a.xml", b"<a/>"), ("b.txt", &document(2, 100_000))]);
            let mut file = tempfile::NamedTempFile::new().unwrap();
            file.write_all(&packed).unwrap();
            let options = SourceOptions::default();
            let opened = open_all(vec![Input::file(file.path())], options.clone()).next();
            assert_eq!(io::read_to_string(opened.unwrap().unwrap().bytes).unwrap(), "<a/>");
            assert_eq!(options.consumed.load(Ordering::Relaxed), packed.len() as u64);
        }
    }

    #[test]
    fn an_unfinished_zip_gives_what_it_has() {
        let xml = document(3, 400_000);
        let packed = zipped(&[("a.txt", b"a"), ("b.xml", &xml)]);
        let (bytes, end) = read(packed[..packed.len() / 2].to_vec(), SourceOptions::default());
        assert_eq!(end.unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
        assert!(bytes.len() > 150_000 && xml.starts_with(&bytes));
    }

    #[test]
    fn an_unfinished_7z_is_called_so() {
        let packed = solid_7z(&[("a.xml", &document(3, 50_000))]);
        let error = unpack(packed[..packed.len() / 2].to_vec()).unwrap_err();
        assert_eq!(error.to_string(), "test: the 7z data is cut short");
    }

    #[test]
    fn an_unknown_method_is_not_called_corrupt() {
        let mut packed = zipped(&[("a.xml", b"<a/>")]);
        let directory = memchr::memmem::find(&packed, b"PK\x01\x02").unwrap();
        (packed[8], packed[directory + 10]) = (12, 12);
        assert!(unpack(packed).unwrap_err().to_string().ends_with("unpack it first"));
    }

    #[test]
    fn damage_anywhere_is_an_error_or_harmless() {
        let xml = document(4, 600);
        for archive in ARCHIVERS {
            let packed = archive(&[("a.xml", &xml)]);
            for at in 6..packed.len() {
                let mut damaged = packed.clone();
                damaged[at] ^= 1 << (at % 8);
                assert!(unpack(damaged).ok().is_none_or(|bytes| bytes == xml), "byte {at}");
            }
        }
    }
}
