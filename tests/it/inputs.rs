//! Files as people really have them, from bytes to answers.

use std::fs;
use std::io::Write;
use std::path::Path;

use pdom::{Document, Error, ErrorKind, ImportOptions, XPath};

use crate::generate::input;

const TWO: &str = "<list><item>one</item><item>two</item></list>";

fn values(doc: &Document, expression: &str) -> Vec<String> {
    let items = XPath::new(expression).unwrap().evaluate(doc.document_node()).unwrap();
    items.map(|item| item.unwrap().text().unwrap()).collect()
}

fn exported(doc: &Document) -> Vec<u8> {
    let mut bytes = Vec::new();
    doc.export(&mut bytes).unwrap();
    bytes
}

fn refusal(options: ImportOptions, bytes: impl Into<Vec<u8>>) -> Error {
    options.open([input(bytes)]).unwrap_err()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(bytes).collect()
}

#[test]
fn containers_are_known_by_their_content() {
    let (head, tail) = TWO.as_bytes().split_at(13);
    for packed in [
        [gzip(head), gzip(tail)].concat(),
        [bzip2(head), bzip2(tail)].concat(),
        liblzma::encode_all(TWO.as_bytes(), 1).unwrap(),
        zstd::encode_all(TWO.as_bytes(), 1).unwrap(),
        zip(&[("readme.txt", "no XML"), ("folder/list.xml", TWO)]),
    ] {
        let doc = ImportOptions::new().open([input(packed)]).unwrap();
        assert_eq!(
            (values(&doc, "//item"), exported(&doc)),
            (vec!["one".into(), "two".into()], TWO.into())
        );
    }
}

#[test]
fn an_archive_of_several_members_needs_one_named() {
    let archive = zip(&[("Posts.xml", "<posts/>"), ("Users.xml", "<users/>")]);
    let message = refusal(ImportOptions::new(), archive.clone()).to_string();
    assert!(
        ["Posts.xml", "Users.xml", "--member"].iter().all(|word| message.contains(word)),
        "{message}"
    );
    let doc = ImportOptions::new().member("Users.xml").open([input(archive)]).unwrap();
    assert_eq!(doc.root().name().unwrap(), "users");
}

#[test]
fn spans_and_export_are_in_the_encoding_of_the_input() {
    let xml = |label, word| {
        format!("<?xml version='1.0' encoding='{label}'?>\r\n<r><w>{word}</w><w>end</w></r>")
    };
    let legacy = |label, word| {
        encoding_rs::Encoding::for_label(str::as_bytes(label))
            .unwrap()
            .encode(&xml(label, word))
            .0
            .into_owned()
    };
    for (bytes, word, last) in [
        (legacy("ISO-8859-1", "Größe"), "Größe", b"<w>end</w>".to_vec()),
        (legacy("Shift_JIS", "ソ表"), "ソ表", b"<w>end</w>".to_vec()),
        (legacy("ISO-2022-JP", "日本語"), "日本語", b"<w>end</w>".to_vec()),
        (
            utf16(&xml("UTF-16", "ü🦀"), u16::to_le_bytes),
            "ü🦀",
            utf16("<w>end</w>", u16::to_le_bytes)[2..].to_vec(),
        ),
        (
            utf16(&xml("UTF-16", "ü🦀"), u16::to_be_bytes),
            "ü🦀",
            utf16("<w>end</w>", u16::to_be_bytes)[2..].to_vec(),
        ),
    ] {
        let doc = ImportOptions::new().open([input(bytes.clone())]).unwrap();
        let span = doc.root().last_child().unwrap().unwrap().span().unwrap();
        assert_eq!(values(&doc, "//w"), [word, "end"]);
        assert_eq!(bytes[span.start as usize..span.end as usize], last);
        assert_eq!(exported(&doc), bytes);
    }
}

#[test]
fn what_is_dirty_but_loses_nothing_is_accepted_unless_strict() {
    for (xml, expression, wanted) in [
        ("<r a='x&#x1B;y'>\u{8}</r>", "(/r/@a, /r)", &["x\u{1b}y", "\u{8}"][..]),
        ("<!DOCTYPE r [<!ATTLIST r a CDATA\n<!ELEMENT s EMPTY>\n>]><r a='1'/>", "/r/@a", &["1"]),
        ("<row n='1'/>\n<row n='2'/>", "/row/@n", &["1", "2"]),
        (
            "<?xml version='1.0'?><!DOCTYPE d><d>1</d><?xml version='1.0'?><!DOCTYPE d><d>2</d>",
            "/d",
            &["1", "2"],
        ),
        ("<r><u:v>1</u:v></r>", "//u:v", &["1"]),
        ("\n\n<?xml version='1.0'?><r>1</r>", "/r", &["1"]),
    ] {
        let doc = Document::parse(xml).unwrap();
        assert_eq!(
            (values(&doc, expression), doc.notes().len()),
            (Vec::from_iter(wanted.iter().map(|s| s.to_string())), 1)
        );
        assert_eq!(exported(&doc), xml.as_bytes());
        assert_eq!(refusal(ImportOptions::new().strict(true), xml).kind(), ErrorKind::Xml, "{xml}");
    }
}

#[test]
fn entities_and_defaults_apply_and_have_spans() {
    let xml = "<!DOCTYPE d [<!ENTITY pos 'a <b>verb</b>'><!ATTLIST p lang CDATA 'en'>]><d><p>&pos;!</p></d>";
    let doc = Document::parse(xml).unwrap();
    assert_eq!(values(&doc, "//p | //b | //@lang"), ["a verb!", "en", "verb"]);
    let source = |path| {
        let span = doc.root().select(path).unwrap().next().unwrap().unwrap().span().unwrap();
        &xml[span.start as usize..span.end as usize]
    };
    assert_eq!([source("p/b"), source("p/@lang"), source("p")], ["&pos;", "", "<p>&pos;!</p>"]);
}

#[test]
fn only_a_dtd_in_or_below_the_folder_is_read() {
    let top = tempfile::tempdir().unwrap();
    let folder = top.path().join("dump");
    fs::create_dir(&folder).unwrap();
    for file in [folder.join("beside.dtd"), folder.join("notes.txt"), top.path().join("above.dtd")]
    {
        fs::write(file, "<!ENTITY e 'secret'>").unwrap();
    }
    let read = |doctype: &str| {
        fs::write(folder.join("doc.xml"), format!("<!DOCTYPE r {doctype}><r>&e;</r>")).unwrap();
        ImportOptions::new().open([folder.join("doc.xml")]).and_then(|doc| doc.root().text())
    };
    assert_eq!(read("SYSTEM 'beside.dtd'").unwrap(), "secret");
    for doctype in [
        "SYSTEM '../above.dtd'",
        "SYSTEM 'notes.txt'",
        "SYSTEM 'absent.dtd'",
        "[<!ENTITY e SYSTEM 'notes.txt'>]",
    ] {
        assert!(!read(doctype).unwrap_err().to_string().contains("secret"), "{doctype}");
    }
}

#[test]
fn what_would_lose_data_is_refused_with_its_place_cause_and_remedy() {
    for (xml, line, column, words) in [
        (&b"<r>\n<a>1</a>\n<a>2"[..], 3, 5, &["inside <a>", "--recover"][..]),
        (b"<r>\n<a b='1", 2, 8, &["middle of markup", "--recover"]),
        (b"<r>\n  <a></b></r>", 2, 6, &["</b>", "<a>"]),
        (b"<r>R&D</r>", 1, 5, &["&"]),
        (b"<r>&eacute;</r>", 1, 4, &["eacute", "--dtd"]),
        (b"<r>caf\xe9</r>", 1, 7, &["--encoding"]),
        (b"<r a='1' a='2'/>", 1, 10, &["twice"]),
        (b"<r a=1/>", 1, 6, &["quotes"]),
        (b"<r/></r>", 1, 5, &["never started"]),
        (b"<r/>\nmore", 2, 1, &["outside the root"]),
        (b"<!-- only -->", 1, 14, &["no root"]),
    ] {
        for page_bytes in [16, 4096] {
            let error = refusal(ImportOptions::new().page_bytes(page_bytes), xml);
            let place = error.location().unwrap();
            assert_eq!(
                (error.kind(), place.line, place.column),
                (ErrorKind::Xml, line, column),
                "{error}"
            );
            assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
        }
    }
    assert!(refusal(ImportOptions::new(), "").to_string().contains("empty"));
}

#[test]
fn recovery_keeps_the_complete_elements_and_says_so() {
    let rows: String = (0..3000).map(|n| format!("<row>{n} R&D</row>")).collect();
    let packed = gzip(format!("<rows>{rows}</rows>").as_bytes());
    let cut = &packed[..packed.len() / 2];
    assert_eq!(refusal(ImportOptions::new(), cut).kind(), ErrorKind::Xml);
    let doc = ImportOptions::new().recover(true).open([input(cut)]).unwrap();
    let rows = values(&doc, "/rows/row");
    assert!(
        rows.len() > 1000 && rows.iter().enumerate().all(|(n, row)| *row == format!("{n} R&D"))
    );
    assert!(!doc.is_complete() && doc.notes().concat().contains("truncated"), "{:?}", doc.notes());
}

#[test]
fn several_inputs_are_one_document() {
    let inputs = [
        pdom::Input::reader("first", std::io::Cursor::new(gzip(TWO.as_bytes()))),
        input(utf16("<list><item>é</item></list>", u16::to_le_bytes)),
    ];
    let doc = ImportOptions::new().strict(true).open(inputs).unwrap();
    assert_eq!(values(&doc, "/list/item"), ["one", "two", "é"]);
    let second = doc.root().last_child().unwrap().unwrap();
    assert_eq!((second.input_name().unwrap(), second.span().unwrap()), ("generated", 2..56));
    assert_eq!(doc.node_at(TWO.len() as u64 + 2).unwrap(), Some(second));
    doc.verify(|_| ()).unwrap();
}

#[test]
#[cfg(feature = "html")]
fn html_is_read_as_a_browser_does() {
    let page = "<TITLE>T</TITLE><P>caf&eacute; <A HREF=/menu>menu</A><P>open<table><tr><td>9";
    let doc = ImportOptions::new().html(true).open([input(page)]).unwrap();
    assert_eq!(
        values(&doc, "/html/body/p[1] | //p/a/@href | //tbody//td"),
        ["café menu", "/menu", "9"]
    );
}

#[test]
fn the_samples_give_the_same_answers_however_they_are_saved() {
    let samples = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("data")).unwrap();
    let samples: Vec<_> = samples
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "xml"))
        .collect();
    assert!(!samples.is_empty());
    for sample in samples {
        let whole = fs::read_to_string(&sample).unwrap().replace("\r\n", "\n");
        let xml = whole
            .split_once("?>")
            .filter(|_| whole.starts_with("<?xml "))
            .map_or(&*whole, |(_, rest)| rest);
        let declared = |label| format!("<?xml version='1.0' encoding='{label}'?>{xml}");
        let answers = |bytes: Vec<u8>| {
            values(
                &ImportOptions::new().open([input(bytes)]).unwrap(),
                "(//*/name(), //@*, //text())",
            )
        };
        for saved in [
            format!("\u{feff}{xml}").into_bytes(),
            xml.replace('\n', "\r\n").into_bytes(),
            xml.replace('\n', "\r").into_bytes(),
            utf16(&declared("UTF-16"), u16::to_le_bytes),
            utf16(xml, u16::to_be_bytes),
            encoding_rs::WINDOWS_1252.encode(&declared("windows-1252")).0.into_owned(),
            encoding_rs::GB18030.encode(&declared("GB18030")).0.into_owned(),
        ] {
            assert_eq!(answers(saved), answers(xml.into()), "{}", sample.display());
        }
    }
}
