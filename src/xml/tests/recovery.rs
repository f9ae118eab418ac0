//! What `--recover` makes of broken inputs.

use super::*;

fn recovering(page_bytes: usize) -> XmlOptions {
    XmlOptions { recover: true, ..pages_of(page_bytes) }
}

#[track_caller]
fn assert_repaired(broken: impl AsRef<[u8]>, expected: impl AsRef<[u8]>) -> Vec<String> {
    let notes = PAGE_SIZES.map(|page| {
        let outcome = read(&broken, recovering(page)).unwrap();
        let shown = |bytes: &[u8]| bytes.escape_ascii().to_string();
        assert_eq!(shown(&outcome.source), shown(expected.as_ref()), "pages of {page}");
        assert!(outcome.notes.is_repaired());
        outcome.notes.sentences()
    });
    notes[0].clone()
}

#[test]
fn a_truncation_keeps_the_complete_elements() {
    let notes = assert_repaired("<r><s><p>A</p>\n<p>B", "<r><s><p>A</p></s></r>");
    let dropped = "dropped 5 bytes after the last complete element";
    assert_eq!(notes, ["recovered 1 truncated document", dropped, "closed 2 elements left open"]);
    let long = "long ".repeat(100);
    for end in ["<p a='x", "<p><![CDATA[", "<!--", "<p><q>", "</r"] {
        assert_repaired(format!("<r><p/>{end}{long}"), "<r><p/></r>");
    }
    assert_repaired("<r><p>B", "<r></r>");
    assert_repaired("<a/>\n<a><b>", "<a/>");
    for label in ["UTF-16LE", "Shift_JIS", "ISO-2022-JP"] {
        let cut = declared(label, "<表><p>示</p><p>示示");
        assert_repaired(&cut[..cut.len() - 4], declared(label, "<表><p>示</p></表>"));
    }
}

#[test]
fn a_new_document_ends_an_unfinished_one() {
    let next = declared("ISO-8859-1", "<r>é</r>");
    for end in ["<p>B", "<p a='"] {
        let broken = [b"<r><p>A</p>", end.as_bytes(), &next].concat();
        assert_repaired(broken, [b"<r><p>A</p></r>", &next[..]].concat());
    }
}

#[test]
fn an_element_too_long_to_hold_back_is_closed_instead() {
    let xml = format!("<r><a/><t><![CDATA[{}", "x".repeat(6 << 20));
    let outcome = read(xml, recovering(256 << 10)).unwrap();
    assert!(outcome.source.starts_with(b"<r><a/><t>") && outcome.source.ends_with(b"x]]></t></r>"));
}

#[test]
fn a_broken_container_is_a_truncation() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the gzip data is cut short"))
        }
    }
    let read =
        |xml: &'static str, options| gather(chunks(xml.as_bytes().chain(Broken), None, options));
    for xml in ["<r><p/><p>a&am", "<r><p/></r>"] {
        assert_refused(read(xml, pages_of(16)), "the gzip data is cut short");
        let outcome = read(xml, recovering(16)).unwrap();
        assert!(outcome.text == "<r><p/></r>" && outcome.notes.is_repaired());
    }
}

#[test]
fn stray_ampersands_become_text() {
    let doctype = "<!DOCTYPE r [<!ENTITY e 'x'>]>";
    for label in ["UTF-8", "UTF-16BE", "Shift_JIS"] {
        let xml = |body| declared(label, &format!("{doctype}{body}"));
        let broken = xml("<r a='&'>表&T &e;&f;<!--&--></r>");
        let notes = assert_repaired(broken, xml("<r a='&amp;'>表&amp;T &e;&amp;f;<!--&--></r>"));
        assert_eq!(notes, ["took 2 bare & characters as text", "took 1 unknown entity as text"]);
    }
}

#[test]
fn invalid_bytes_are_replaced() {
    let notes = assert_repaired(b"<r>\xE9 \xFF</r>", "<r>\u{FFFD} \u{FFFD}</r>");
    assert_eq!(notes, ["replaced 2 invalid bytes"]);
    for (label, invalid, replacement) in
        [("Shift_JIS", &b"\x81"[..], "?"), ("UTF-16LE", b"\x00\xD8", "\u{FFFD}")]
    {
        let broken = [&declared(label, "<r>表"), invalid, &encoded("</r>", label)].concat();
        assert_repaired(broken, declared(label, &format!("<r>表{replacement}</r>")));
    }
}
