//! A damaged store gives the right answer or an error, and `verify` notices.

use std::fs;

use fastrand::Rng;
use pdom::{Document, ErrorKind, ImportOptions, XPath};

use crate::generate::{self, input};

fn answers(doc: &Document) -> pdom::Result<(Vec<u8>, String)> {
    let mut exported = Vec::new();
    doc.export(&mut exported)?;
    Ok((exported, XPath::new("concat(count(//*[@id = 12]), /r/*[200])")?.string(doc.root())?))
}

#[test]
fn a_flipped_bit_or_a_cut_is_never_a_wrong_answer() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Rng::with_seed(1));
    let store = folder.path().join("store");
    ImportOptions::new()
        .page_bytes(2000)
        .import([input(generate::document(&mut random, 300))], &store)
        .unwrap();
    let (sound, right) =
        (fs::read(&store).unwrap(), answers(&Document::open(&store).unwrap()).unwrap());
    for trial in 0..400 {
        let (mut bytes, at) =
            (sound.clone(), if trial < 48 { trial } else { random.usize(..sound.len()) });
        if trial % 10 == 9 {
            bytes.truncate(at);
        } else {
            bytes[at] ^= 1 << random.u8(..8);
        }
        fs::write(&store, bytes).unwrap();
        match Document::open(&store).and_then(|doc| answers(&doc)) {
            Ok(found) => assert!(found == right, "a wrong answer after damage at byte {at}"),
            Err(error) => assert!(
                matches!(
                    error.kind(),
                    ErrorKind::Damaged | ErrorKind::NotAStore | ErrorKind::Version
                ),
                "{error:?}"
            ),
        }
        assert!(
            Document::open(&store).and_then(|doc| doc.verify(|_| ())).is_err(),
            "verify passed damage at byte {at}"
        );
    }
}

#[test]
fn what_is_not_a_store_of_this_version_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("store");
    ImportOptions::new().import([input("<r/>")], &store).unwrap();
    let mut newer = fs::read(&store).unwrap();
    newer[8] += 1;
    for (bytes, kind) in [
        (newer, ErrorKind::Version),
        (b"<r/>".to_vec(), ErrorKind::NotAStore),
        (Vec::new(), ErrorKind::NotAStore),
    ] {
        fs::write(&store, bytes).unwrap();
        assert_eq!(Document::open(&store).unwrap_err().kind(), kind);
    }
    assert_eq!(Document::open(folder.path()).unwrap_err().kind(), ErrorKind::NotAStore);
}

#[test]
fn a_failed_import_leaves_the_old_store_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (store, replace) = (folder.path().join("store"), ImportOptions::new().overwrite(true));
    assert!(replace.import([input("<cut>")], &store).is_err());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    replace.import([input("<old/>")], &store).unwrap();
    assert_eq!(
        ImportOptions::new().import([input("<new/>")], &store).unwrap_err().kind(),
        ErrorKind::Exists
    );
    assert!(replace.import([input("<cut>")], &store).is_err());
    assert_eq!(Document::open(&store).unwrap().root().name().unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn readers_carry_on_while_rival_imports_replace_the_store() {
    let folder = tempfile::tempdir().unwrap();
    let (store, replace) =
        (folder.path().join("store"), ImportOptions::new().overwrite(true).page_bytes(500));
    let versions = [1, 2, 3].map(|seed| generate::document(&mut Rng::with_seed(seed), 400));
    replace.import([input(&*versions[0])], &store).unwrap();
    let old = Document::open(&store).unwrap();
    std::thread::scope(|scope| {
        for version in &versions[1..] {
            scope.spawn(|| replace.import([input(version.as_str())], &store).unwrap());
        }
    });
    assert_eq!(answers(&old).unwrap().0, versions[0].as_bytes());
    let new = answers(&Document::open(&store).unwrap()).unwrap().0;
    assert!(versions[1..].iter().any(|version| version.as_bytes() == new));
}
