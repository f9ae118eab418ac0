//! Generated documents, against roxmltree.

use fastrand::Rng;
use roxmltree::{Document, ParsingOptions};

use super::*;

const DOCTYPE: &str = "<!DOCTYPE r [<!-- ']> --><?p \"]>?>\n<!ENTITY word 'w&#111;rd'>\
    <!ENTITY none ''><!ENTITY quotes \"'&#34;\t\"><!ENTITY long '&word; and &word; and &word;, &word;'>\
    <!ENTITY markup '<b k=\"&word;\">&long;<![CDATA[<&none;]]></b><!--c-->'>]>";

/// Each encoding, with letters that are hard in it.
const ENCODINGS: [(&str, &str); 8] = [
    ("UTF-8", "é😀\u{FFFD}"),
    ("UTF-16LE", "é😀"),
    ("UTF-16BE", "é😀"),
    ("ISO-8859-1", "éü€"),
    ("Shift_JIS", "表ゾ‐ｱ"),
    ("ISO-2022-JP", "七次¥"),
    ("gb18030", "中😀é"),
    ("Big5", "許功蓋"),
];

fn words(rng: &mut Rng, letters: &str, more: &[&str]) -> String {
    let common = ["a", "bc ", "\n", "\r\n", "-x", "?!", "] ", letters, letters];
    let count = if rng.u8(..8) == 0 { rng.usize(..60) } else { rng.usize(..5) };
    let choices = [&common[..], more].concat();
    (0..count).map(|_| choices[rng.usize(..choices.len())]).collect()
}

fn element(rng: &mut Rng, letters: &str, depth: usize) -> String {
    let references =
        ["&lt;", "&#x1F600;", "&#10;", "&apos;", "&word;", "&none;", "&quotes;", "&long;"];
    let hidden = ["<b>", "&", "<?xml ", "<![CDATA[", "<!DOCTYPE", "'"];
    let mut out = String::from("<e");
    for name in ["x", "y"].iter().take(rng.usize(..3)) {
        out += &format!(
            " {name}='{}'",
            words(rng, letters, &[&references[..], &["]]>", "/>"]].concat())
        );
    }
    out += ">";
    for _ in 0..rng.usize(..6) {
        out += &match rng.u8(..8) {
            0 => format!("<!--{} -->", words(rng, letters, &hidden)),
            1 => format!("<?p x{}?>", words(rng, letters, &hidden)),
            2 => format!(
                "<![CDATA[{}]]>",
                words(rng, letters, &[&hidden[..], &["]]", "<!--"]].concat())
            ),
            3 => "&markup;<e/>".to_owned(),
            4 | 5 if depth < 4 => element(rng, letters, depth + 1),
            _ => words(rng, letters, &references),
        };
    }
    out + "</e>"
}

/// Each node's depth, kind, text and attributes.
fn outline(xml: &str) -> Vec<String> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let xml = xml.replace("\r\n", "\n");
    let document = Document::parse_with_options(&xml, options).unwrap();
    let describe = |node: roxmltree::Node| {
        let values: Vec<_> = node.attributes().map(|a| (a.name(), a.value())).collect();
        let text = node.pi().and_then(|pi| pi.value).or(node.text());
        format!("{} {:?} {text:?} {values:?}", node.ancestors().count(), node.node_type())
    };
    let is_empty = |node: &roxmltree::Node| node.is_text() && node.text() == Some("");
    document.root_element().descendants().filter(|node| !is_empty(node)).map(describe).collect()
}

#[test]
fn pieces_hold_the_same_tree_and_restore_the_same_bytes() {
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let (label, letters) = rng.choice(ENCODINGS).unwrap();
        let body = format!("{DOCTYPE}\n{}\n", element(rng, letters, 0));
        let options = XmlOptions { recover: rng.bool(), ..pages_of(rng.usize(16..200)) };
        let outcome = read(declared(label, &body), options).unwrap();
        assert_eq!(outcome.notes, Notes::default(), "seed {seed}");
        assert_eq!(outline(&outcome.text), outline(&body), "seed {seed}");
        for piece in &outcome.pieces {
            let mut tokens = xmlparser::Tokenizer::from_fragment(&piece.text, 0..piece.text.len());
            assert!(tokens.all(|token| token.is_ok()), "seed {seed}: {}", piece.text);
            assert!(!piece.text.ends_with('\r'), "seed {seed}");
        }
    }
}

#[test]
fn offsets_find_each_end_tag_in_the_source() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (label, letters) = rng.choice(ENCODINGS).unwrap();
        let source = declared(label, &format!("{DOCTYPE}{}", element(rng, letters, 0)));
        let mut base = 0;
        for piece in read(&source, pages_of(rng.usize(16..400))).unwrap().pieces {
            let offsets = piece.origin.offsets(&piece.text).unwrap();
            for (at, tag) in piece.text.match_indices("</e>") {
                let (start, end) = (base + offsets.start(at), base + offsets.end(at + tag.len()));
                let found = &source[start as usize..end as usize];
                let unshifted = found.strip_prefix(b"\x1B(B").unwrap_or(found);
                assert_eq!(unshifted, encoded(tag, label), "seed {seed}");
            }
            base += piece.source_len;
        }
    }
}

#[test]
fn damaged_documents_never_panic_and_recovered_ones_are_sound() {
    for seed in 0..4000 {
        let rng = &mut Rng::with_seed(seed);
        let (label, letters) = rng.choice(ENCODINGS).unwrap();
        let mut bytes = declared(label, &format!("{DOCTYPE}<r>{}</r>", element(rng, letters, 0)));
        let prolog = declared(label, &format!("{DOCTYPE}<r>")).len();
        let recovering = XmlOptions { recover: true, ..pages_of(rng.usize(16..100)) };
        let cut = read(&bytes[..rng.usize(prolog..bytes.len() - "</r>".len())], recovering.clone())
            .unwrap();
        assert!(cut.notes.is_repaired() && !outline(&cut.text).is_empty(), "seed {seed}");
        assert_eq!(outline(&read(&cut.source, strict()).unwrap().text), outline(&cut.text));
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            bytes[at] = if rng.bool() { rng.u8(..) } else { *rng.choice(b"<>&%'\"[]!?;").unwrap() };
        }
        if let Err(error) = read(&bytes, XmlOptions { recover: rng.bool(), ..recovering }) {
            assert!(error.location().is_some(), "seed {seed}: {error}");
        }
    }
}
