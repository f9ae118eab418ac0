//! Tests that make the engine fail at every call in turn: each use must report it or be right.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::budget::Budget;
use crate::dom::tree::Tree;
use crate::format::codec::Effort;
use crate::store::engine::{self, Finished, Reader, Writer};
use crate::{
    Document, ErrorKind, Extract, Format, ImportOptions, Input, Parts, Printer, Result, RowFormat,
    XPath,
};

/// An engine whose call number `fuse` fails, once.
struct Faulty<E> {
    engine: E,
    fuse: Arc<AtomicI64>,
}

impl<E> Faulty<E> {
    fn burn(&self) -> Result<()> {
        match self.fuse.fetch_sub(1, Relaxed) {
            0 => Err(io::Error::other("injected").into()),
            _ => Ok(()),
        }
    }
}

impl Reader for Faulty<Arc<dyn Reader>> {
    fn get(&self, key: u64, read: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.burn().and_then(|()| self.engine.get(key, read))
    }
}

impl Writer for Faulty<Box<dyn Writer>> {
    fn put(&mut self, key: u64, value: &[u8]) -> Result<()> {
        self.burn().and_then(|()| self.engine.put(key, value))
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        self.burn().and_then(|()| self.engine.finish())
    }
}

fn sample(rows: usize) -> Vec<Input> {
    let row = |n| format!("<row id='{}'><n>{n}</n><t>text <b>{n}</b></t></row>\n", n * 7 % rows);
    let xml = format!("<t xmlns='urn:t'>{}</t>", (0..rows).map(row).collect::<String>());
    vec![Input::reader("sample", io::Cursor::new(xml))]
}

#[derive(Debug, serde::Deserialize)]
struct Table {
    #[serde(rename = "row")]
    _rows: Vec<std::collections::BTreeMap<String, serde::de::IgnoredAny>>,
}

type Use = (&'static str, Box<dyn Fn(&Document) -> Result<String>>);

fn written(write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<String> {
    let mut bytes = Vec::new();
    write(&mut bytes).map(|()| String::from_utf8(bytes).unwrap())
}

fn debug(value: Result<impl std::fmt::Debug>) -> Result<String> {
    value.map(|value| format!("{value:?}"))
}

fn uses() -> Vec<Use> {
    fn rows(doc: &Document) -> crate::Nodes<'_> {
        doc.root().children("row")
    }
    let mut uses: Vec<Use> = vec![
        ("next", Box::new(|doc| debug(rows(doc).collect::<Result<Vec<_>>>()))),
        ("nth", Box::new(|doc| debug(rows(doc).nth(20).transpose()))),
        ("nth by jumping", Box::new(|doc| debug(rows(doc).nth(50).transpose()))),
        ("skip", Box::new(|doc| debug(rows(doc).skip(40).collect::<Result<Vec<_>>>()))),
        (
            "skip of any iterator",
            Box::new(|doc| debug(Iterator::skip(rows(doc), 20).last().transpose())),
        ),
        (
            "step_by",
            Box::new(|doc| {
                debug(rows(doc).step_by(9).try_fold(0, |sum, row| row.map(|_| sum + 1)))
            }),
        ),
        ("count", Box::new(|doc| debug(rows(doc).count()))),
        ("last", Box::new(|doc| debug(rows(doc).last().transpose()))),
        ("descendants", Box::new(|doc| debug(doc.root().descendants("b").count()))),
        ("select", Box::new(|doc| debug(doc.root().select("row/t")?.count()))),
        ("node_at", Box::new(|doc| debug(doc.node_at(900)))),
        ("text", Box::new(|doc| doc.root().text())),
        ("xml", Box::new(|doc| written(|out| doc.root().write_xml(out)))),
        ("export", Box::new(|doc| written(|out| doc.export(out)))),
        (
            "extract",
            Box::new(|doc| {
                let table = Extract::new(XPath::new("row")?, RowFormat::Csv);
                written(|out| table.write(doc.root(), out).map(drop))
            }),
        ),
        (
            "export only",
            Box::new(|doc| {
                let records = XPath::new("row[n > 9]")?;
                written(|out| Parts::new(doc.root(), &records).write(out, |_| ()).map(drop))
            }),
        ),
        ("deserialize", Box::new(|doc| debug(doc.root().deserialize::<Table>()))),
        ("verify", Box::new(|doc| debug(doc.verify(|_| ())))),
    ];
    for expression in [
        "//row[@id = 21]/n",
        "sum(//n[. > 9])",
        "count(//t[contains(., '5')]/..)",
        "not(//row[last()]/preceding::x)",
    ] {
        uses.push((expression, Box::new(move |doc| XPath::new(expression)?.string(doc.root()))));
    }
    for format in [Format::Xml, Format::Raw, Format::Json] {
        let print = move |doc: &Document, out: &mut Vec<u8>| {
            Printer::new(format).print(&XPath::new("row | .")?, doc.root(), out)
        };
        uses.push(("print", Box::new(move |doc| written(|out| print(doc, out).map(drop)))));
    }
    uses
}

#[test]
fn no_read_error_is_swallowed() {
    let engine: Arc<dyn Reader> =
        ImportOptions::new().page_bytes(400).import_temporary(sample(60)).unwrap().into();
    for (name, attempt) in uses() {
        for threads in [1, 3] {
            let run = |calls: i64| {
                let fuse = Arc::new(AtomicI64::new(calls));
                let faulty =
                    Box::new(Faulty { engine: Arc::clone(&engine), fuse: Arc::clone(&fuse) });
                let opened = Tree::open(faulty, Budget::new(None, Some(threads)).unwrap(), Some(0));
                (opened.and_then(|tree| attempt(&Document::new(tree))), fuse.load(Relaxed) < 0)
            };
            let right = run(i64::MAX).0.unwrap();
            for calls in 0.. {
                match run(calls) {
                    // A worker may have read further ahead than the answer needed.
                    (Ok(answer), has_failed) => {
                        assert_eq!(answer, right, "{name}, failing call {calls}");
                        if !has_failed {
                            break;
                        }
                    }
                    (Err(error), _) => assert_eq!(error.kind(), ErrorKind::Io, "{name}: {error}"),
                }
            }
        }
    }
}

#[test]
fn no_write_error_is_swallowed() {
    for threads in [1, 3] {
        let write = |calls| {
            let faulty = Faulty {
                engine: engine::temporary(1 << 20),
                fuse: Arc::new(AtomicI64::new(calls)),
            };
            let (fuse, options) = (Arc::clone(&faulty.fuse), ImportOptions::new().threads(threads));
            let outcome = options.page_bytes(4000).write(
                sample(3000),
                Box::new(faulty),
                Effort::None,
                &"a store",
            );
            (outcome.err().map(|error| error.to_string()), calls - fuse.load(Relaxed))
        };
        let (error, calls) = write(i64::MAX);
        assert!(error.is_none() && calls > 5);
        for failing in 0..calls {
            assert_eq!(write(failing).0.as_deref(), Some("cannot write a store: injected"));
        }
    }
}
