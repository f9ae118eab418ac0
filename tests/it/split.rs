//! `pdom split` and `pdom export --only`

use std::cell::RefCell;
use std::io::{self, Write};

use fastrand::Rng;
use pdom::{Cut, Document, Parts, XPath};
use roxmltree::Node;

use crate::generate::{document, input, pick, tiny_pages};
use crate::support::Sandbox;

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>";

/// Adds to the last of a list of parts.
struct Latest<'a>(&'a RefCell<Vec<Vec<u8>>>);

impl Write for Latest<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().last_mut().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn split(doc: &Document, records: &str, keep: &[&str], cut: Cut) -> Vec<String> {
    let xpath = |text| XPath::new(text).unwrap();
    let parts = Parts::new(doc.document_node(), &xpath(records));
    let parts = keep.iter().fold(parts, |parts, keep| parts.keep(&xpath(keep)));
    let written = RefCell::new(Vec::new());
    let create = |number| {
        assert_eq!(number, written.borrow().len() as u64);
        written.borrow_mut().push(Vec::new());
        Ok(Latest(&written))
    };
    parts.split(cut, create, |_| {}).unwrap();
    written.take().into_iter().map(|part| String::from_utf8(part).unwrap()).collect()
}

/// The parts of `xml` at one record each, without their declarations and line ends.
fn one_each(xml: &str, records: &str, keep: &[&str]) -> Vec<String> {
    let parts = split(&Document::parse(xml).unwrap(), records, keep, Cut::Records(1));
    parts.iter().for_each(|part| drop(roxmltree::Document::parse(part).unwrap()));
    parts.iter().map(|part| part.strip_prefix(DECLARATION).unwrap().replace('\n', "")).collect()
}

/// Each outermost element called `name`: its ancestors' names and attributes, and its XML.
fn outermost(xml: &str, name: &str) -> Vec<String> {
    let doc = roxmltree::Document::parse(xml).unwrap();
    let is_named = |node: &Node<'_, '_>| node.is_element() && node.tag_name().name() == name;
    let records = doc.descendants().filter(is_named);
    let describe = |record: Node<'_, '_>| {
        let above = record.ancestors().skip(1).map(|it| (it.tag_name(), it.attributes().collect()));
        format!("{:?}{}", above.collect::<Vec<(_, Vec<_>)>>(), &xml[record.range()])
    };
    records.filter(|it| it.ancestors().filter(is_named).count() == 1).map(describe).collect()
}

#[test]
fn parts_hold_every_record_once() {
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let size = random.usize(1..40);
        let mut xml = document(random, size);
        for tag in ["<head k='1'>h</head>", "<tail><t/></tail>"] {
            let places: Vec<_> = xml.match_indices(" seq=").map(|(at, _)| at).collect();
            xml.insert_str(xml[..pick(random, &places)].rfind('<').unwrap(), tag);
        }
        let doc = tiny_pages(random).open([input(xml.clone())]).unwrap();
        let (name, expression) = pick(
            random,
            &[("a", "//a"), ("b", "(//b[@id], //b)"), ("x", "//p:x"), ("r", "//*"), ("n", "//n")],
        );
        let keep: &[_] = if random.bool() { &["//t", "//head"] } else { &[] };
        let cuts = [Cut::Parts(random.u64(1..9)), Cut::Records(random.u64(1..9)), Cut::Bytes(900)];
        let cut = pick(random, &cuts);

        let (parts, expected) = (split(&doc, expression, keep, cut), outermost(&xml, name));
        let records: Vec<_> = parts.iter().map(|part| outermost(part, name)).collect();
        assert_eq!(records.concat(), expected, "seed {seed}");
        for (number, (part, records)) in parts.iter().zip(&records).enumerate() {
            for kept in ["head", "t"].into_iter().take(keep.len()) {
                assert_eq!(outermost(part, kept), outermost(&xml, kept), "seed {seed}");
            }
            let is_as_asked = match cut {
                Cut::Parts(count) => parts.len() == expected.len().min(count as usize),
                Cut::Records(most) if number + 1 == parts.len() => records.len() <= most as usize,
                Cut::Records(count) => records.len() == count as usize,
                Cut::Bytes(most) => part.len() <= most as usize || records.len() == 1,
            };
            assert!(is_as_asked && !records.is_empty(), "seed {seed}");
        }
    }
}

#[test]
fn parts_are_balanced_by_bytes_and_filled_to_their_size() {
    let record = |bytes: usize| format!("<a>{}</a>", "x".repeat(bytes - "<a></a>".len()));
    let xml = format!("<r>{}{}</r>", record(1000).repeat(2), record(10).repeat(100));
    let doc = Document::parse(&xml).unwrap();
    let counts = |cut| {
        let parts = split(&doc, "//a", &[], cut);
        parts.iter().map(|part| part.matches("<a>").count()).collect::<Vec<_>>()
    };
    assert_eq!(counts(Cut::Parts(3)), [1, 1, 100]);
    let forty = DECLARATION.len() + "\n<r>\n</r>\n".len() + 40 * 11;
    assert_eq!(counts(Cut::Bytes(forty as u64)), [1, 1, 40, 40, 20]);
}

#[test]
fn kept_nodes_stand_in_their_place_once() {
    let xml = "<!--c--><r><a n='1'><m/>x</a><g><h/><a n='2'/></g><z/></r>";
    assert_eq!(
        one_each(xml, "//a", &["//z | //h | //m", "/comment() | //h"]),
        [
            "<!--c--><r><a n='1'><m/>x</a><g><h/></g><z/></r>",
            "<!--c--><r><a n='1'><m/></a><g><h/><a n='2'/></g><z/></r>",
        ]
    );
    assert_eq!(one_each("<r><a/></r>", "//a", &["//a"]), ["<r><a/></r>"]);
    assert_eq!(one_each("<r><g><a/>x</g></r>", "//a", &["//g"]), ["<r><g><a/>x</g></r>"]);
}

#[test]
fn records_with_no_common_root_are_wrapped() {
    let xml = "<r><a/></r><s><a/><b/></s>";
    let wrapped = ["<records><r><a/></r></records>", "<records><s><a/></s></records>"];
    assert_eq!(one_each(xml, "//a", &[]), wrapped);
    assert_eq!(one_each(xml, "/s/*", &[]), ["<s><a/></s>", "<s><b/></s>"]);
    assert_eq!(one_each(xml, "/r", &[]), ["<r><a/></r>"]);
    assert_eq!(one_each(xml, "/r", &["//b"]), ["<records><r><a/></r><s><b/></s></records>"]);
}

#[test]
fn a_part_needs_no_dtd_and_declares_every_prefix() {
    let xml = "<!DOCTYPE r [<!ENTITY e '<a>é</a>'><!ATTLIST r v CDATA '1'>]><r>&e;</r>";
    assert_eq!(one_each(xml, "//a", &[]), ["<r v=\"1\"><a>é</a></r>"]);
    for records in ["/r", "/r/*"] {
        let expected = ["<r xmlns:u=\"urn:undeclared:u\"><u:a/></r>"];
        assert_eq!(one_each("<r><u:a/></r>", records, &[]), expected);
    }
}

#[test]
fn the_folder_is_replaced_whole_and_only_if_it_holds_parts() {
    let sandbox = Sandbox::with(&[("a.xml", "<r><a/><a/><a/></r>")]);
    let split = |more: &[&str]| sandbox.run(&[&["split", "//a", "-o", "out"], more].concat());
    assert_eq!(
        split(&["a.xml", "--records", "1"]).stderr,
        "pdom: wrote out: 3 records in 3 parts\n"
    );
    split(&["a.xml", "--parts", "2"]).assert_refused("--force");
    assert_eq!(split(&["a.xml", "--parts", "2", "--force"]).status, 0);
    assert_eq!(sandbox.list("out"), ["part-00000.xml", "part-00001.xml"]);
    split(&["out/part-00000.xml", "--size", "1k", "--force"]).assert_refused("never overwritten");
    sandbox.write("out/part-notes.xml", "mine");
    split(&["a.xml", "--size", "1k", "--force"]).assert_refused("part-notes.xml");
    split(&["a.xml"]).assert_refused("--parts");
    split(&["a.xml", "--parts", "0"]).assert_refused("--parts");
    assert_eq!(sandbox.list("."), ["a.xml", "out"]);
}

#[test]
fn no_records_or_wrong_ones_leave_no_output() {
    let sandbox = Sandbox::with(&[("a.xml", "<r><item id='1'/></r>")]);
    for command in [&["split", "--parts=2", "-o=out"][..], &["export", "-o=out", "--only"]] {
        let run = |records, source| sandbox.run(&[command, &[records, source]].concat());
        let none = run("/r/itme", "a.xml");
        assert!(none.status == 1 && none.stderr.contains("`item`"), "{none:?}");
        run("//@id", "a.xml").assert_refused("records must be elements");
        run("count(/r)", "a.xml").assert_refused("nodes are needed");
        run("/r[", "absent.xml").assert_refused("^");
        assert_eq!(sandbox.list("."), ["a.xml"]);
    }
    let only = ["export", "a.xml", "--only", "//item[@id=$id]", "--var", "id=1"];
    assert_eq!(sandbox.output(&only), format!("{DECLARATION}\n<r>\n<item id='1'/>\n</r>\n"));
}
