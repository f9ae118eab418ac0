//! `format-1.pdom` uses every feature of format 1, and must open in every release. It never changes.

use std::path::Path;

use pdom::{Document, XPath};

/// What it was imported from, in pages of 4,096 bytes and with `recover`.
fn inputs() -> Vec<(&'static str, Vec<u8>)> {
    let rows: String = (0..700)
        .map(|n| {
            format!(
                "\n<row id='r{n}' n='{n}'><k>{}</k><day>2020-01-{:02}</day></row>",
                n * 7 % 700,
                n / 25 + 1
            )
        })
        .collect();
    let first = format!(
        "\u{feff}<?xml version='1.0'?>\r\n\
         <!DOCTYPE t [<!ENTITY e 'a <b>bold</b> one'><!ATTLIST row id ID #IMPLIED kind CDATA 'plain'>]>\
         <!--top--><t xmlns='urn:t' xmlns:p='urn:p'>{rows}<p:mixed>&e; H<sub>2</sub>O&#xE;\u{b}<?pi data?></p:mixed>\
         <empty></empty><long><![CDATA[{}]]></long></t>",
        "<&> ".repeat(4000),
    );
    let names: String = (0..16_400).map(|n| format!("<e{n}/>")).collect();
    vec![
        ("first", first.into_bytes()),
        ("utf-16", "\u{feff}<w>wide 🦀</w>".encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("latin-1", b"<?xml version='1.0' encoding='ISO-8859-1'?><w>caf\xe9</w>".to_vec()),
        ("shift-jis", b"<?xml version='1.0' encoding='Shift_JIS'?><w>\x95\x5c</w>".to_vec()),
        ("names", format!("<names>{names}</names>").into_bytes()),
        ("cut", b"<cut><whole/><half".to_vec()),
    ]
}

#[test]
fn the_first_format_opens_whole() {
    let store = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/format-1.pdom");
    let doc = Document::open(store).unwrap();
    doc.verify(|_| ()).unwrap();
    assert!(!doc.is_complete());

    let mut exported = Vec::new();
    doc.export(&mut exported).unwrap();
    let sound =
        inputs().into_iter().filter(|(name, _)| *name != "cut").flat_map(|(_, bytes)| bytes);
    assert!(exported.into_iter().eq(sound.chain(*b"<cut><whole/></cut>")));

    for (expression, wanted) in [
        ("count(//*)", "18512"),
        ("/t/row[600]/@id", "r599"),
        ("/t/row[k = 21]/@n", "3"),
        ("count(/t/row[day >= '2020-01-27'])", "50"),
        ("id('r42')/@kind", "plain"),
        ("//p:mixed", "a bold one H2O\u{e}\u{b}"),
        ("concat(namespace-uri(/t), /comment(), //processing-instruction('pi'))", "urn:ttopdata"),
        ("concat(string-length(//long), count(//long/node()), count(//empty/node()))", "1600010"),
        ("string-join(/w, '|')", "wide 🦀|café|表"),
        ("name(//e16399/preceding-sibling::*[1]) = name(/names/*[16399])", "true"),
    ] {
        assert_eq!(
            XPath::new(expression).unwrap().string(doc.root()).unwrap(),
            wanted,
            "{expression}"
        );
    }
    let wide = doc.root().child("w").unwrap().unwrap();
    assert_eq!((wide.input_name().unwrap(), wide.span().unwrap()), ("utf-16", 2..30));
}
