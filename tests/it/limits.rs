//! Awkward shapes work, and input past a stated limit is refused by name.

use pdom::{Document, ErrorKind, ImportOptions, XPath, limits};

use crate::generate::input;

fn value(doc: &Document, expression: &str) -> String {
    XPath::new(expression).unwrap().string(doc.document_node()).unwrap()
}

fn nested(depth: usize) -> String {
    format!("{}x{}", "<a>".repeat(depth), "</a>".repeat(depth))
}

fn numbered(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect()
}

#[test]
fn awkward_shapes_import_answer_and_export() {
    for (xml, expression, wanted) in [
        (nested(limits::DEPTH), "count(//text()/ancestor::a) + count(//a//a/..)", "99999"),
        (
            format!("<r>{}</r>", "<a/>".repeat(300_000)),
            "count(/r/a[last()]/preceding-sibling::a/following-sibling::a)",
            "299999",
        ),
        (
            format!("<r>{}</r>", numbered(40_000, |n| format!("<n{n}>{n}</n{n}>"))),
            "concat(//n39123, /r/*[39124], //*[. = 39123])",
            "391233912339123",
        ),
        (
            format!("<r><![CDATA[{}]]><z/></r>", "a<b ".repeat(500_000)),
            "concat(count(/r/node()), ' ', string-length(/r))",
            "2 2000000",
        ),
        (
            format!("<r{}/>", numbered(limits::ATTRIBUTES, |n| format!(" a{n}='{n}'"))),
            "/r/@*[last()]",
            "99999",
        ),
        (
            format!(
                "<!DOCTYPE r [<!ENTITY n 'a plain noun'>]><r>{}</r>",
                "<p>&n;</p>".repeat(200_000)
            ),
            "count(//p[. = 'a plain noun'])",
            "200000",
        ),
    ] {
        let (doc, mut exported) = (Document::parse(&xml).unwrap(), Vec::new());
        assert_eq!(value(&doc, expression), wanted);
        doc.export(&mut exported).unwrap();
        assert!(exported == xml.as_bytes(), "the export differs for {expression}");
        doc.verify(|_| ()).unwrap();
    }
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let laughs =
        numbered(12, |n| format!("<!ENTITY e{} '{}'>", n + 1, format!("&e{n};").repeat(10)));
    for (xml, limit) in [
        (nested(limits::DEPTH + 1), limits::DEPTH.to_string()),
        (format!("<{}/>", "n".repeat(limits::NAME_BYTES + 1)), limits::NAME_BYTES.to_string()),
        (
            format!("<r{}/>", numbered(limits::ATTRIBUTES + 1, |n| format!(" a{n}=''"))),
            limits::ATTRIBUTES.to_string(),
        ),
        (format!("<r a='{}'/>", "v".repeat(limits::MARKUP_BYTES + 1)), "limit".into()),
        (format!("<!DOCTYPE r [<!ENTITY e0 'ha'>{laughs}]><r>&e12;</r>"), "limit".into()),
    ] {
        let error = ImportOptions::new().open([input(xml)]).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(&limit), "{error}");
    }
    let deep = format!("{}1{}", "(".repeat(5000), ")".repeat(5000));
    assert_eq!(XPath::new(&deep).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn the_deepest_expression_fits_on_an_ordinary_stack() {
    let doc = ImportOptions::new().page_bytes(16).open([input(nested(250))]).unwrap();
    let deepest = |build: fn(usize) -> String| {
        (1..).map_while(|depth| XPath::new(&build(depth)).ok()).last().unwrap()
    };
    assert!(deepest(|depth| "/a".repeat(depth)).boolean(doc.root()).unwrap());
    assert!(
        deepest(|depth| format!("a{}{}", "[a".repeat(depth), "]".repeat(depth)))
            .boolean(doc.root())
            .unwrap()
    );
    assert!(deepest(|depth| "/a[1]".repeat(depth)).boolean(doc.root()).unwrap());
}
