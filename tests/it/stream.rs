//! Records read once, against the same expression on a store.

use fastrand::Rng;
use pdom::{Document, ErrorKind, ImportOptions, Node, XPath};

use crate::generate::{self, input};

fn describe(record: Node<'_>) -> (String, String, std::ops::Range<u64>, Option<String>) {
    let mut xml = Vec::new();
    record.write_xml(&mut xml).unwrap();
    let parent_id = record.parent().unwrap().unwrap().attribute("id").unwrap();
    (String::from_utf8(xml).unwrap(), record.text().unwrap(), record.span().unwrap(), parent_id)
}

#[test]
fn streaming_gives_the_records_that_a_store_does() {
    for seed in 0..12 {
        let mut random = Rng::with_seed(seed);
        let xml = generate::document(&mut random, 40);
        let doc = Document::parse(&xml).unwrap();
        for expression in
            ["/r", "/r/*", "//a", "//*[@k]/b[v or @id]", "/r/*[@seq > 20]//p:x[../@id]", "//*"]
        {
            let wanted: Vec<_> = doc
                .root()
                .select(expression)
                .unwrap()
                .map(|record| describe(record.unwrap()))
                .collect();
            let mut records = generate::tiny_pages(&mut random)
                .records([input(&*xml)], &XPath::new(expression).unwrap())
                .unwrap();
            let found: Vec<_> =
                std::iter::from_fn(|| records.next_record().unwrap().map(describe)).collect();
            assert_eq!(found, wanted, "seed {seed}: {expression}");
        }
    }
}

#[test]
fn what_needs_more_than_a_record_is_refused() {
    for expression in ["/r/a[2]", "/r[b]/a", "/r/a[../b]", "/r/a[. = /r/b]", "/r/a/@id", "//a/.."] {
        let refusal =
            ImportOptions::new().records([input("<r/>")], &XPath::new(expression).unwrap());
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::XPath, "{expression}");
    }
}

#[test]
fn a_record_cannot_see_its_siblings() {
    let mut records = ImportOptions::new()
        .records([input("<r><a/><a/></r>")], &XPath::new("/r/a").unwrap())
        .unwrap();
    let record = records.next_record().unwrap().unwrap();
    let parent = record.parent().unwrap().unwrap();
    let errors = [
        record.select("../a").err(),
        record.next_sibling().err(),
        parent.text().err(),
        parent.children("a").count().err(),
    ];
    assert_eq!(errors.map(|error| error.map(|error| error.kind())), [Some(ErrorKind::Usage); 4]);
    assert_eq!(XPath::new("name(..)").unwrap().string(record).unwrap(), "r");
}

#[test]
fn the_records_before_a_fault_come_first() {
    let xml = format!("<r>{}<a></b></r>", "<a>some text</a>".repeat(50));
    let mut records = ImportOptions::new()
        .page_bytes(16)
        .records([input(xml)], &XPath::new("/r/a").unwrap())
        .unwrap();
    assert!((0..50).all(|_| records.next_record().unwrap().is_some()));
    assert_eq!(records.next_record().unwrap_err().kind(), ErrorKind::Xml);
}

#[test]
fn so_do_those_in_the_page_where_the_input_stops() {
    for xml in ["<r><a/><a/><a>3", "<r><a/><a/><a b='", "<r><a/><a/><a>&</a></r>"] {
        let mut records =
            ImportOptions::new().records([input(xml)], &XPath::new("//a").unwrap()).unwrap();
        assert!((0..2).all(|_| records.next_record().unwrap().is_some()), "{xml}");
        assert_eq!(records.next_record().unwrap_err().kind(), ErrorKind::Xml);
    }
}

#[test]
fn records_and_ancestors_may_be_larger_than_memory() {
    let level = format!("<d>{}", "<i>some text of a record</i>".repeat(20_000));
    let xml = format!("{}<d k=''/>{}", level.repeat(12), "</d>".repeat(12));
    for (expression, count, longest) in
        [("//i", 240_000, 21), ("//d[@k]", 1, 0), ("/d", 1, 240_000 * 21)]
    {
        let options = ImportOptions::new().memory(16 << 20);
        let mut records =
            options.records([input(&*xml)], &XPath::new(expression).unwrap()).unwrap();
        let length = XPath::new("string-length()").unwrap();
        let lengths = Vec::from_iter(std::iter::from_fn(|| {
            records.next_record().unwrap().map(|record| length.number(record).unwrap() as usize)
        }));
        assert_eq!((lengths.len(), lengths.iter().max()), (count, Some(&longest)), "{expression}");
    }
}
