//! Where pieces end, and how documents and encodings follow each other.

use std::io::Write;

use super::*;
use crate::xml::Mark;

fn texts(xml: &str, page_bytes: usize) -> Vec<String> {
    read(xml, pages_of(page_bytes)).unwrap().pieces.into_iter().map(|piece| piece.text).collect()
}

#[test]
fn plain_utf8_is_its_own_text() {
    let outcome = read("<r a=']]>'>é &amp; &#10;<!-- & --></r>", strict()).unwrap();
    let [piece] = &outcome.pieces[..] else { panic!("one piece") };
    assert!(piece.origin.is_identity() && piece.literal && !piece.has_controls);
    for hidden in ["<r>&#65;</r>", "<r>&#233;</r>", "<r><![CDATA[a]]></r>"] {
        assert!(!read(hidden, strict()).unwrap().pieces[0].literal, "{hidden}");
    }
}

#[test]
fn records_stay_whole_with_their_indentation() {
    let xml = format!("<r>{}\n</r>", "\n  <t>some text</t>".repeat(50));
    let pieces = texts(&xml, 64);
    assert!(pieces.len() > 10);
    assert!(pieces[1..].iter().all(|text| text.starts_with("\n  <t>") && text.len() <= 64));
}

#[test]
fn text_and_cdata_stream_but_other_markup_stays_whole() {
    let long = "a]]b\r\n".repeat(200);
    for xml in [format!("<r>{long}</r>"), format!("<r><![CDATA[{long}]]></r>")] {
        assert!(texts(&xml, 32).iter().all(|text| text.len() <= 64 + 12));
    }
    for markup in [format!("<!--{long}-->"), format!("<?p {long}?>"), format!("<a b='{long}'/>")] {
        assert!(texts(&format!("<r>{markup}{long}</r>"), 32).contains(&markup));
    }
    let reference = format!("&#{}65;", "0".repeat(200));
    assert!(texts(&format!("<r>a{reference}b</r>"), 16).iter().any(|t| t.contains(&reference)));
}

#[test]
fn a_chunk_that_expands_yields_several_pieces() {
    let doctype = format!("<!DOCTYPE r [<!ENTITY e '{}'>]>", "x".repeat(100));
    for record in ["<t>&e;</t>", "&e;"] {
        let pieces = texts(&format!("{doctype}<r>{}</r>", record.repeat(500)), 1000);
        assert!(pieces.iter().all(|text| text.len() <= 4000));
        assert!(
            pieces.iter().all(|text| text.matches("<t>").count() == text.matches("</t>").count())
        );
    }
}

#[test]
fn cuts_do_not_depend_on_how_bytes_arrive() {
    struct Trickle(io::Cursor<Vec<u8>>);
    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (&mut self.0).take(3).read(buffer)
        }
    }
    let bytes = declared("Shift_JIS", &"<t>表示<!--表示表示表示--></t>".repeat(40));
    let lengths =
        |outcome: Outcome| outcome.pieces.iter().map(|p| p.source_len).collect::<Vec<_>>();
    let trickled = gather(chunks(Trickle(io::Cursor::new(bytes.clone())), None, pages_of(20)));
    assert_eq!(lengths(trickled.unwrap()), lengths(read(bytes, pages_of(20)).unwrap()));
}

#[test]
fn a_stalled_input_gives_up_its_complete_elements() {
    for recover in [false, true] {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(b"<r><o><n>first</n></o><o>").unwrap();
        let options = XmlOptions { eager: true, recover, ..XmlOptions::default() };
        let mut texts = chunks(reader, None, options)
            .map(|chunk| chunk.unwrap().pieces().map(|piece| piece.text).collect::<String>());
        assert_eq!(texts.find(|text| !text.is_empty()).unwrap(), "<r><o><n>first</n></o>");
        assert_eq!(texts.next().unwrap(), "");
        writer.write_all(b"</o></r>").unwrap();
        drop(writer);
        assert_eq!(texts.collect::<String>(), "<o></o></r>");
    }
}

#[test]
fn each_document_has_its_own_encoding_and_dtd() {
    let documents = [
        declared("ISO-8859-1", "<!DOCTYPE a [<!ENTITY e 'ü'>]><a>&e;</a>\n"),
        encoded("\u{FEFF}<?xml version='1.0'?><!DOCTYPE a [<!ENTITY e 'é'>]><a>&e;</a>", "UTF-8"),
        declared("Shift_JIS", "<a>表</a>"),
        encoded("<?xml version='1.0'?><a>😀</a>", "UTF-8"),
    ];
    assert_eq!(text(documents.concat()), "<a>ü</a>\n<a>é</a><a>表</a><a>😀</a>");
    let forgotten = [&documents[0][..], &declared("ISO-8859-1", "<a>&e;</a>")].concat();
    assert_refused(read(forgotten, XmlOptions::default()), "&e; is not declared");
    assert_refused(read(documents.concat(), strict()), "very start");
}

#[test]
fn small_documents_share_a_piece() {
    let xml = "<?xml version='1.0'?><!DOCTYPE s [<!ATTLIST s k ID #IMPLIED>]><s/>".repeat(2);
    let [piece] = &read(xml, XmlOptions::default()).unwrap().pieces[..] else {
        panic!("one piece")
    };
    let (declaration, doctype) = (Mark::Declaration, Mark::Doctype);
    assert_eq!(piece.marks, [(0, declaration), (0, doctype), (4, declaration), (4, doctype)]);
    assert_eq!(piece.id_attributes, [("s".to_owned(), "k".to_owned())]);
}

#[test]
fn the_encoding_is_the_marks_then_the_users_then_the_declared() {
    let latin = XmlOptions { encoding: Some(encoding_rs::WINDOWS_1252), ..XmlOptions::default() };
    let mislabelled = "<?xml version='1.0' encoding='KOI8-R'?><a>é</a>";
    for label in ["UTF-8", "UTF-16LE", "UTF-16BE"] {
        let marked = encoded(&format!("\u{FEFF}{mislabelled}"), label);
        assert_eq!(text(&marked), "<a>é</a>");
        assert_eq!(read(&marked, latin.clone()).unwrap().text, "<a>é</a>");
        assert_refused(read(&marked, strict()), "KOI8-R");
        assert_eq!(text(encoded("\u{FEFF}<a>é</a>", label)), "<a>é</a>");
    }
    assert_eq!(read(encoded(mislabelled, "latin1"), latin).unwrap().text, "<a>é</a>");
    let late =
        read([b"\r\n\n", &declared("latin1", "<a>é</a>")[..]].concat(), pages_of(100)).unwrap();
    assert_eq!(late.pieces[0].starts_input.as_ref().unwrap().encoding.name(), "windows-1252");
    assert_eq!(late.notes.sentences().len(), 1);
}

#[test]
fn bytes_that_do_not_round_trip_are_restored() {
    // Shift_JIS has two codes for the first character; Big5 decodes the second to two.
    for (label, bytes, decoded) in
        [("Shift_JIS", b"\x87\x90", "≒"), ("Big5", b"\x88\x62", "Ê\u{304}")]
    {
        let xml = [declared(label, "<a>"), bytes.repeat(50), b"</a>".to_vec()].concat();
        assert_eq!(text(xml), format!("<a>{}</a>", decoded.repeat(50)));
    }
}
