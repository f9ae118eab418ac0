//! Inputs that fuzzing found, each with its right answer.

use std::io::Cursor;

use pdom::{Document, ImportOptions, Input};

/// The document at page sizes that cut it in every place, and whole.
fn at_every_page_size(options: ImportOptions, xml: &[u8]) -> impl Iterator<Item = Document> {
    (16..xml.len() + 17).map(move |page_bytes| {
        let input = Input::reader("input", Cursor::new(xml.to_vec()));
        options.clone().threads(1).page_bytes(page_bytes).open([input]).unwrap()
    })
}

#[test]
fn a_text_node_spans_the_empty_cdata_sections_at_its_ends() {
    let empty = "<![CDATA[]]>".repeat(4);
    let text = format!("{empty}some text that is longer than a page{empty}");
    let xml = format!("<r>{text}</r>");
    for doc in at_every_page_size(ImportOptions::new(), xml.as_bytes()) {
        let (node, mut raw) = (doc.root().first_child().unwrap().unwrap(), Vec::new());
        let span = 3..3 + text.len() as u64;
        assert_eq!(node.span().unwrap(), span);
        node.write_raw(&mut raw).unwrap();
        assert_eq!(raw, text.as_bytes());
        span.for_each(|offset| assert_eq!(doc.node_at(offset).unwrap(), Some(node)));
    }
}

#[test]
fn a_repair_keeps_the_shifts_of_iso_2022_jp() {
    let cases: [(&[u8], &[u8], &str); 5] = [
        // Half a character before a shift.
        (b"\x1B$BF|K\x1B$BF|\x1B(B", b"\x1B$BF|\x1B(B?\x1B$BF|\x1B(B", "日?日"),
        // An escape that is no shift.
        (b"\x1B$x a & b", b"?$x a &amp; b", "?$x a & b"),
        (b"\x1B$BF|\x1BF|\x1B(B", b"\x1B$BF|\x1B(B?\x1B$BF|\x1B(B", "日?日"),
        // A bad byte straight after a shift, and one among katakana.
        (b"a\x1B$B\xFFF|\x1B(B", b"a?\x1B$BF|\x1B(B", "a?日"),
        (b"\x1B(I1\xFF1\x1B(B", b"\x1B(I1\x1B(B?\x1B(I1\x1B(B", "ｱ?ｱ"),
    ];
    let frame = |content: &[u8]| [b"<r>", content, b"</r>"].concat();
    let options = ImportOptions::new().encoding("iso-2022-jp").recover(true);
    for (broken, repaired, text) in cases {
        for doc in at_every_page_size(options.clone(), &frame(broken)) {
            let mut exported = Vec::new();
            doc.export(&mut exported).unwrap();
            assert_eq!(exported, frame(repaired));
            assert_eq!(doc.root().text().unwrap(), text);
            assert_eq!(doc.root().span().unwrap(), 0..exported.len() as u64);
        }
    }
}

#[test]
fn a_long_run_of_invalid_bytes_loses_nothing_around_it() {
    let xml = [&b"<r>before"[..], &[0xFF; 70], b"after</r>"].concat();
    for doc in at_every_page_size(ImportOptions::new().encoding("euc-jp").recover(true), &xml) {
        let text = doc.root().text().unwrap();
        assert_eq!(
            text.split('?').filter(|part| !part.is_empty()).collect::<Vec<_>>(),
            ["before", "after"]
        );
    }
}

#[test]
fn a_cdata_section_is_written_as_it_stood_wherever_pages_cut_it() {
    let xml =
        "<r><![CDATA[a section that is longer than a page]]]]><![CDATA[> and its sequel]]></r>";
    for doc in at_every_page_size(ImportOptions::new(), xml.as_bytes()) {
        let mut written = Vec::new();
        doc.root().write_xml(&mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), xml);
    }
}
