//! Printing results: the formats, large nodes, and the `query` command.

use std::io::{self, Write};
use std::sync::mpsc::{Sender, channel};

use fastrand::Rng;
use pdom::{Document, ErrorKind, Format, ImportOptions, Input, Printer, XPath};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::generate::{self, input};

fn print(printer: &Printer, doc: &Document, expression: &str) -> String {
    let mut out = Vec::new();
    printer.print(&XPath::new(expression).unwrap(), doc.document_node(), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn printed(format: Format, xml: &str, expression: &str) -> String {
    print(&Printer::new(format), &Document::parse(xml).unwrap(), expression)
}

#[test]
fn threads_pages_and_limits_print_what_the_nodes_write() {
    for seed in 0..6 {
        let mut random = Rng::with_seed(seed);
        let xml = generate::document(&mut random, 40);
        let doc = generate::tiny_pages(&mut random).open([input(xml)]).unwrap();
        for format in [Format::Xml, Format::Text, Format::Raw, Format::Span] {
            let (limit, mut wanted) = (random.usize(..400), Vec::new());
            for node in doc.root().select("//node() | //@*").unwrap().take(limit) {
                let node = node.unwrap();
                match format {
                    Format::Xml => node.write_xml(&mut wanted),
                    Format::Text => node.write_text(&mut wanted),
                    Format::Raw => node.write_raw(&mut wanted),
                    _ => node
                        .span()
                        .map(|it| wanted.extend(format!("{}\t{}", it.start, it.end).bytes())),
                }
                .unwrap();
                wanted.push(0);
            }
            let printer = Printer::new(format).terminator(0).limit(limit as u64);
            assert_eq!(print(&printer, &doc, "//node() | //@*").as_bytes(), wanted, "seed {seed}");
        }
    }
}

#[test]
fn a_span_names_its_input_when_there_are_several() {
    let inputs = [Input::reader("one", &b"<a/>"[..]), Input::reader("two", &b" <a/>"[..])];
    let doc = ImportOptions::new().open(inputs).unwrap();
    assert_eq!(print(&Printer::new(Format::Span), &doc, "/a"), "one\t0\t4\ntwo\t1\t5\n");
}

#[test]
fn json_has_one_shape_for_each_path() {
    let xml = "<r><o><a>1</a><b/><a>2</a><t>H<s>2</s>O</t></o>\
               <o k='\"'><a> </a><t><s>x</s></t></o><o> </o></r>";
    let lines = [
        r##"{"a":["1","2"],"b":"","t":{"s":"2","#text":"H2O"}}"##,
        r##"{"@k":"\"","a":[" "],"t":{"s":"x","#text":"x"}}"##,
        r##"{"#text":" "}"##,
    ];
    assert_eq!(printed(Format::Json, xml, "/r/o"), lines.join("\n") + "\n");
    let doc = Document::parse("<!--c--><a><b>1</b></a>").unwrap();
    assert_eq!(
        print(&Printer::new(Format::Json).array("b"), &doc, "/"),
        "{\"a\":{\"b\":[\"1\"]}}\n"
    );
    let values = "(1.5, 2, 0 div 0, -1 div 0, true(), 'a\tb')";
    assert_eq!(printed(Format::Json, xml, values), "1.5\n2\nnull\nnull\ntrue\n\"a\\tb\"\n");
}

/// The JSON form, from the definition. `peers` are all the elements on the path of `node`.
fn json_form(node: roxmltree::Node<'_, '_>, peers: &[roxmltree::Node<'_, '_>]) -> Value {
    let source = node.document().input_text();
    let name_at = |at: usize| source[at..].split([' ', '/', '>', '=']).next().unwrap();
    let name = |element: &roxmltree::Node| name_at(element.range().start + 1);
    let texts = node.descendants().filter(roxmltree::Node::is_text);
    let text: String = texts.filter_map(|text| text.text()).collect();
    if peers.iter().all(|it| it.attributes().len() == 0 && it.first_element_child().is_none()) {
        return text.into();
    }
    let mut object = serde_json::Map::new();
    for attribute in node.attributes() {
        object.insert(format!("@{}", name_at(attribute.range().start)), attribute.value().into());
    }
    for key in node.children().filter(roxmltree::Node::is_element).map(|child| name(&child)) {
        let is_named = |child: &roxmltree::Node| child.is_element() && name(child) == key;
        let below: Vec<_> = peers.iter().flat_map(|it| it.children()).filter(is_named).collect();
        let mut values = node.children().filter(is_named).map(|child| json_form(child, &below));
        let repeats = peers.iter().any(|peer| peer.children().filter(is_named).count() > 1);
        object.insert(key.into(), if repeats { values.collect() } else { values.next().unwrap() });
    }
    let is_words = |it: roxmltree::Node| it.is_text() && !it.text().unwrap().trim().is_empty();
    let path_has_text = peers.iter().flat_map(|peer| peer.children()).any(is_words);
    if !text.is_empty() && (path_has_text || node.first_element_child().is_none()) {
        object.insert("#text".into(), text.into());
    }
    object.into()
}

#[test]
fn json_agrees_with_its_definition() {
    for seed in 0..30 {
        let mut random = Rng::with_seed(seed);
        let xml = generate::document(&mut random, 25);
        let doc = generate::tiny_pages(&mut random).open([input(&*xml)]).unwrap();
        let found: Value =
            serde_json::from_str(&print(&Printer::new(Format::Json), &doc, "/*")).unwrap();
        let oracle = roxmltree::Document::parse(&xml).unwrap();
        assert_eq!(
            found,
            json_form(oracle.root_element(), &[oracle.root_element()]),
            "seed {seed}"
        );
    }
}

#[test]
fn json_takes_any_depth_and_any_number_of_names() {
    let deep = format!("{}x{}", "<a>".repeat(50_000), "</a>".repeat(50_000));
    let json = printed(Format::Json, &deep, "/");
    assert_eq!((json.matches("\"a\":").count(), json.matches("\"x\"").count()), (50_000, 1));

    let children: String = (0..60_000).map(|n| format!("<n{0}>{n}</n{0}>", n % 30_000)).collect();
    let wide = ImportOptions::new().memory(16 << 20).open([input(format!("<r>{children}</r>"))]);
    let json: Value =
        serde_json::from_str(&print(&Printer::new(Format::Json), &wide.unwrap(), "/r")).unwrap();
    assert_eq!(json.as_object().unwrap().len(), 30_000);
    assert_eq!(json["n7"], json!(["7", "30007"]));
    assert_eq!(json["n29999"], json!([{"#text": "29999"}, {"#text": "59999"}]));
}

#[test]
fn a_text_larger_than_the_budget_keeps_its_place() {
    let long = "0123456789".repeat(300_000);
    let xml = format!("<r><a>1</a><a>{long}</a><a>3</a></r>");
    let doc = ImportOptions::new().memory(16 << 20).open([input(xml)]).unwrap();
    assert!(print(&Printer::new(Format::Xml), &doc, "//text()") == format!("1\n{long}\n3\n"));
    assert!(
        print(&Printer::new(Format::Json).limit(2), &doc, "//a") == format!("\"1\"\n\"{long}\"\n")
    );
}

#[cfg(feature = "html")]
#[test]
fn plain_lays_out_xhtml() {
    let plain = |xml: &str, expression| printed(Format::Plain { width: 20 }, xml, expression);
    let page = "<h:body xmlns:h='urn:h'><h:script/><h:div/>a &lt;b&gt;<h:br/>c<!--no-->\
                <h:blockquote>one two three four five</h:blockquote><h:title>t<h:sub>2</h:sub></h:title></h:body>";
    assert_eq!(plain(page, "/*"), "a <b>\nc\n\n> one two three four\n> five\n\nt2\n");
    assert!(plain("<table><tr><td>x</td><td>y</td></tr></table>", "/*").contains("x│y"));
    for tag in ["blockquote", "table", "ul", "b"] {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        assert!(
            plain(&format!("{}x{}", open.repeat(20_000), close.repeat(20_000)), "/").contains('x')
        );
    }
    let large = Document::parse(&format!("<r>{}</r>", "<p>x</p>".repeat(100_000))).unwrap();
    let printer = Printer::new(Format::Plain { width: 80 });
    let refusal = printer.print(&XPath::new(".").unwrap(), large.root(), io::sink()).unwrap_err();
    assert!(refusal.kind() == ErrorKind::Limit && refusal.to_string().contains("--memory"));
}

/// Tells of each write, and fails once nobody listens.
pub struct Pipe(pub Sender<Vec<u8>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).or(Err(io::ErrorKind::BrokenPipe.into()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn the_first_item_is_written_alone_and_a_failed_write_is_an_error() {
    let doc = Document::parse(&format!("<r>{}</r>", "<a>1</a>".repeat(1000))).unwrap();
    let (all, (sender, writes)) = (XPath::new("a").unwrap(), channel());
    let print = || Printer::new(Format::Text).print(&all, doc.root(), Pipe(sender.clone()));
    assert_eq!(print().unwrap().items, 1000);
    assert_eq!(writes.try_iter().next().unwrap().trim_ascii(), b"1");
    drop(writes);
    assert_eq!(print().unwrap_err().io_kind(), Some(io::ErrorKind::BrokenPipe));
}

#[test]
fn a_parallel_visit_sees_each_node_and_the_error_after_them() {
    let mut random = Rng::with_seed(1);
    let xml = generate::document(&mut random, 300);
    let doc = ImportOptions::new().page_bytes(2000).open([input(xml)]).unwrap();
    let select = |expression| doc.root().select(expression).unwrap();
    let wanted: Vec<_> = select("//*").map(Result::unwrap).collect();
    let mut found: Vec<_> = select("//*").into_par_iter().map(Result::unwrap).collect();
    found.sort();
    assert_eq!(found, wanted);
    assert_eq!(select("(//*, 1)").into_par_iter().filter(Result::is_err).count(), 1);
}

#[cfg(feature = "cli")]
#[test]
fn the_command_tells_by_status_and_notes_what_it_found() {
    let sandbox =
        crate::support::Sandbox::with(&[("d.xml", "<r><title>1</title><title>x</title></r>")]);
    let run = |args: &[&str]| {
        let finished = sandbox.run(&[&["query"], args, &["d.xml"]].concat());
        (finished.status, finished.stdout, finished.stderr)
    };
    let hint = "pdom: note: no `titel` under /r; did you mean `title`?\n";
    assert_eq!(run(&["/r/titel"]), (1, "".into(), hint.into()));
    assert_eq!(run(&["count(/r/titel)"]), (0, "0\n".into(), hint.into()));
    assert_eq!(run(&["-t", "-0", "/r/titel | /r/title"]), (0, "1\0x\0".into(), "".into()));
    assert_eq!(run(&["-1 + 3"]), (0, "2\n".into(), "".into()));
    assert_eq!(run(&["--limit", "1", "//title"]).1, "<title>1</title>\n");
    assert!(run(&["//title[. < '5']"]).2.contains("could not be compared"));
    assert!(run(&["--explain", "/r/titel"]).1.contains("follow the links"));
    sandbox.refuses(&["query", "$absent", "d.xml"], "absent");
}
