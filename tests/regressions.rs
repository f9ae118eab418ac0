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
