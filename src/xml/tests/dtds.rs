//! Entities, attribute declarations and DTD files.

use std::fs;

use super::*;
use crate::error::ErrorKind;
use crate::xml::Mark;

fn with_subset(subset: &str, body: &str) -> String {
    format!("<!DOCTYPE r [{subset}]>{body}")
}

#[test]
fn expansions_are_escaped_for_where_they_land() {
    for (subset, body, expected) in [
        ("<!ENTITY e 'a<b/>&f;'><!ENTITY f '&#38;#60;'>", "<r>&e;</r>", "<r>a<b/>&#60;</r>"),
        ("<!ENTITY e \"'&#34;&#13;&#10;\">", "<r a='&e;&#9;'/>", "<r a='&apos;&quot;  &#9;'/>"),
        ("<!ENTITY e 'a&#13;\r\nb'>", "<r>&e;</r>", "<r>a&#13;\nb</r>"),
        ("<!ENTITY e '<b&#13;k=\"&#13;\"/>'>", "<r>&e;</r>", "<r><b k=\" \"/></r>"),
        ("<!ENTITY e ']]'>", "<r>&e;></r>", "<r>]&#93;></r>"),
        ("<!ENTITY e ''>", "<r a='\r&e;\n'>]]&e;>\r&e;\n</r>", "<r a=' \n'>]&#93;>\n\n</r>"),
        ("<!ENTITY e '1'><!ENTITY e '2'>", "<r>&e;<!--&e;--></r>", "<r>1<!--&e;--></r>"),
        ("<!ENTITY % p '<!ENTITY e \"x\">'>%p;", "<r>&e;</r>", "<r>x</r>"),
    ] {
        assert_eq!(text(with_subset(subset, body)), expected);
    }
}

#[test]
fn attribute_declarations_apply_to_every_tag() {
    let subset = "<!ENTITY v 'a\"b'><!ENTITY e '<g/>'>\
        <!ATTLIST g xmlns CDATA #FIXED 'u' k CDATA '&v;>' t NMTOKENS #IMPLIED k CDATA 'late'>";
    let body = "<r><g k = '1' t=' a \n&#32;b&#10; '></g>&e;<gg/></r>";
    let expected =
        r#"<r><g k = '1' t='a b&#10;' xmlns="u"></g><g xmlns="u" k="a&quot;b>"/><gg/></r>"#;
    assert_eq!(text(with_subset(subset, body)), expected);
}

#[test]
fn references_that_could_hide_outside_the_root_are_marked() {
    let xml = with_subset("<!ENTITY m '<b/>'><!ENTITY n ''><!ENTITY t 't'>", "<r>&t;&m;&n;</r>");
    let marks = &read(xml, strict()).unwrap().pieces[0].marks;
    assert_eq!(*marks, [(0, Mark::Doctype), (4, Mark::Reference), (8, Mark::Reference)]);
}

#[test]
fn misused_entities_and_malformed_dtds_are_refused() {
    for (subset, body, words) in [
        ("<!ENTITY e '&f;'><!ENTITY f '&e;'>", "<r>&e;</r>", "refers to itself"),
        ("<!ENTITY e '<b>'>", "<r>&e;</b></r>", "within the same entity"),
        ("<!ENTITY e '</r><r>'>", "<r>&e;</r>", "within the same entity"),
        ("<!ENTITY e '&#38;'>", "<r>&e;amp;</r>", "starts no reference"),
        ("<!ENTITY e '&#60;'>", "<r a='&e;'/>", "< is not allowed"),
        ("<!ENTITY e SYSTEM 'secret.txt'>", "<r>&e;</r>", "external"),
        ("<!ENTITY e SYSTEM 'a.png' NDATA png>", "<r>&e;</r>", "not XML"),
        ("<!ATTLIST r a CDATA '&e;'><!ENTITY e ''>", "<r/>", "not declared"),
        ("<!ENTITY % p ''><!ENTITY e '%p;'>", "<r/>", "% is not allowed"),
        ("<!ENTITY % p '&#37;p;'>%p;", "<r/>", "refers to itself"),
        ("<!ENTITY e>", "<r/>", "expected whitespace"),
        ("<!-- a -- b -->", "<r/>", "-- is not allowed"),
        ("<junk>", "<r/>", "expected a declaration"),
    ] {
        assert_refused(read(with_subset(subset, body), XmlOptions::default()), words);
    }
}

#[test]
fn a_malformed_element_or_attribute_list_is_passed_over() {
    let subset = "<!ATTLIST r a CDATA #IMPLIED\n<!ELEMENT b (c|d,e)>\n>\n  k CDATA '>'\n\
        <!ATTLIST r z CDATA '1'>";
    let outcome = read(with_subset(subset, "<r/>"), XmlOptions::default()).unwrap();
    assert_eq!(outcome.text, r#"<r z="1"/>"#);
    assert_eq!(outcome.notes.sentences(), ["passed over 2 malformed DTD declarations"]);
    assert_refused(read(with_subset(subset, "<r/>"), strict()), "in.xml:2:1");
    assert_eq!(text(with_subset("<!ELEMENT r ANY>\n>", "<r/>")), "<r/>");
}

#[test]
fn runaway_expansion_is_refused() {
    let tower = |kind: &str, sign: &str, base: &str, levels: usize, width: usize| {
        let level =
            |n| format!("<!ENTITY {kind} e{} '{}'>", n + 1, format!("{sign}e{n};").repeat(width));
        format!("<!ENTITY {kind} e0 '{base}'>{}", (0..levels).map(level).collect::<String>())
    };
    let large = "x".repeat(100_000);
    for xml in [
        with_subset(&tower("", "&", "ha", 12, 10), "<r>&e12;</r>"),
        with_subset(&tower("", "&", "", 12, 10), "<r a='&e12;'/>"),
        with_subset(&tower("", "&", "", 5, 10), &format!("<r a='{}'/>", "&e5;".repeat(1000))),
        with_subset(&tower("", "&", "x", 5000, 1), "<r>&e5000;</r>"),
        with_subset(&(tower("%", "&#37;", "", 12, 10) + "%e12;"), "<r/>"),
        with_subset(&format!("<!ENTITY e '{large}'>"), &"<r>&e;</r>".repeat(1000)),
        with_subset(&format!("<!ATTLIST r a CDATA '{large}'>"), &"<r/>".repeat(1000)),
    ] {
        let refusal = read(xml, XmlOptions::default()).err();
        assert_eq!(refusal.map(|error| error.kind()), Some(ErrorKind::Limit));
    }
}

fn folder_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

#[test]
fn an_external_dtd_has_modules_and_conditional_sections() {
    let main =
        b"<!ENTITY % draft 'IGNORE'><!ENTITY % letters SYSTEM 'sets/letters.ent'>%letters;\r\n\
        <!ENTITY % common 'lang CDATA \"en\"'><!ATTLIST r %common;>\
        <![%draft;[<![INCLUDE[ ]]><!ENTITY state 'draft'>]]><![INCLUDE[<!ENTITY state '%last;'>]]>";
    let letters = b"<?xml encoding='ISO-8859-1'?><!ENTITY uuml '\xFC'><!ENTITY % last 'final'>";
    let folder = folder_with(&[("main.dtd", main), ("sets/letters.ent", letters)]);
    let document =
        |subset| format!("<!DOCTYPE r SYSTEM 'main.dtd' [{subset}]><r>&uuml;&state;</r>");
    let xml = ["", "<!ENTITY % draft 'INCLUDE'>", "<!ENTITY uuml 'ue'>"].map(document).concat();
    let outcome = read_in(Some(folder.path()), xml, XmlOptions::default()).unwrap();
    let expected = ["üfinal", "üdraft", "uefinal"].map(|text| format!("<r lang=\"en\">{text}</r>"));
    assert_eq!(outcome.text, expected.concat());

    let given = XmlOptions { dtd: Some(folder.path().join("main.dtd")), ..XmlOptions::default() };
    for doctype in ["", "<!DOCTYPE r SYSTEM 'other.dtd'>"] {
        let xml = format!("{doctype}<r>&uuml;&state;</r>");
        assert_eq!(read(xml, given.clone()).unwrap().text, expected[0]);
    }
}

#[test]
fn only_dtd_files_in_the_inputs_folder_are_read() {
    let declaration = b"<!ENTITY e 'private'>";
    let folder = folder_with(&[("outside.dtd", declaration), ("in/notes.txt", declaration)]);
    let (outside, inside) = (folder.path().join("outside.dtd"), folder.path().join("in"));
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, inside.join("link.dtd")).unwrap();
    for id in ["../outside.dtd", outside.to_str().unwrap(), "notes.txt", "link.dtd", "absent.dtd"] {
        let module = format!("[<!ENTITY % m SYSTEM '{id}'>%m;]");
        for doctype in [format!("SYSTEM '{id}'"), module] {
            let read =
                |body| read_in(Some(&inside), format!("<!DOCTYPE r {doctype}>{body}"), strict());
            assert_eq!(read("<r/>").unwrap().text, "<r/>");
            assert_refused(read("<r>&e;</r>"), "was not read");
        }
    }
}
