//! What is refused, and where the message says it is.

use super::*;
use crate::limits::MARKUP_BYTES;

#[test]
fn both_dialects_refuse_what_would_lose_data() {
    let cases: [(&[u8], &str); 16] = [
        (b"", "empty"),
        (b"<r>AT&T</r>", "--recover"),
        (b"<r a='&#;'/>", "starts no reference"),
        (b"<r>&ouml;</r>", "--dtd"),
        (b"<r>a]]>b</r>", "]]>"),
        (b"<r>\0</r>", "U+0000"),
        (b"<r>&#0;</r>", "U+0000"),
        (b"<r>&#xD800;</r>", "U+D800"),
        (b"<r>&#99999999999;</r>", "no character"),
        (b"<r><!--\xEF\xBF\xBE--></r>", "U+FFFE"),
        (b"<r>caf\xE9</r>", "--encoding"),
        (b"<r>caf\xC3", "ends inside a character"),
        (b"<r><![CDATA[a", "ends inside a CDATA section"),
        (b"<?xml version='2'?><r/>", "version"),
        (b"<?xml version='1.0' encoding='utf-16'?><r/>", "--encoding"),
        (b"\xFF\xFE\0\0<\0\0\0", "UTF-32"),
    ];
    for (bytes, words) in cases {
        for options in [strict(), pages_of(16)] {
            assert_refused(read(bytes, options), words);
        }
    }
}

#[test]
fn control_characters_are_kept_and_counted_unless_strict() {
    let outcome = read("<r a='&#xE;'>\x0B</r>", XmlOptions::default()).unwrap();
    assert_eq!(outcome.notes.sentences(), ["kept 2 control characters that XML forbids"]);
    assert!(outcome.pieces[0].has_controls && !outcome.notes.is_repaired());
    let through_entity = "<!DOCTYPE r [<!ENTITY e '&#1;'>]><r>&e;</r>";
    assert!(read(through_entity, XmlOptions::default()).unwrap().pieces[0].has_controls);
    for xml in ["<r a='&#xE;'/>", "<r>\x0B</r>", through_entity] {
        assert_refused(read(xml, strict()), "--strict");
    }
}

#[test]
fn strict_refuses_a_misplaced_prolog() {
    for xml in ["\n<?xml version='1.0'?><r/>", "<r/><!DOCTYPE r>", "<!DOCTYPE r><!DOCTYPE r><r/>"] {
        assert_eq!(text(xml).trim(), "<r/>");
        assert_refused(read(xml, strict()), "--strict");
    }
}

#[test]
fn a_fault_is_placed_in_the_source_whatever_the_cuts() {
    let before = "<!DOCTYPE r [<!ENTITY e 'a\nb'>]>\n<r>\n<a>&e;é</a><a>&e;</a><a>é</a><b k='é";
    for label in ["UTF-8", "UTF-16BE", "ISO-8859-1", "gb18030"] {
        for page in PAGE_SIZES {
            let bytes = declared(label, &format!("{before}&x; more'/></r>"));
            let error = read(bytes, pages_of(page)).err().unwrap();
            let at = error.location().unwrap();
            let offset = declared(label, before).len() as u64;
            assert_eq!((at.line, at.column, at.offset), (4, 37, offset), "{label}, {page}");
            assert!(at.excerpt.contains("<b k='é&x; more'/>"), "{}", at.excerpt);
        }
    }
}

#[test]
fn markup_has_a_limit() {
    for (start, end) in [("<!--", "-->"), ("<a b='", "'/>")] {
        let filler = "x".repeat(MARKUP_BYTES - start.len() - end.len());
        let read =
            |extra| read(format!("<r>{start}{filler}{extra}{end}</r>"), XmlOptions::default());
        assert!(read("").is_ok());
        assert_refused(read("x"), "in.xml:1:4 (byte 3): a");
    }
}
