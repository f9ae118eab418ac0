//! Records as rows, from a store and as XML streams past.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use fastrand::Rng;
use pdom::{Document, ErrorKind, Extract, ImportOptions, Input, RowFormat, WriteReport, XPath};

use crate::generate::{self, input, pick};
use crate::query::Pipe;

const FORMATS: [RowFormat; 3] = [RowFormat::JsonLines, RowFormat::Csv, RowFormat::Tsv];

fn xpath(text: &str) -> XPath {
    XPath::new(text).unwrap()
}

/// Each column is named by its expression.
fn table(records: &str, format: RowFormat, columns: &[&str]) -> Extract {
    let extract = Extract::new(xpath(records), format);
    columns.iter().fold(extract, |extract, column| extract.column(column, xpath(column)))
}

/// The rows and the report, which are the same from the XML as from its store.
#[track_caller]
fn both_ways(extract: &Extract, options: &ImportOptions, xml: &str) -> (String, WriteReport) {
    let (mut stored, mut streamed) = (Vec::new(), Vec::new());
    let doc = options.open([input(xml)]).unwrap();
    let report = extract.write(doc.document_node(), &mut stored).unwrap();
    let other = extract.write_from_xml([input(xml)], options, &mut streamed).unwrap();
    let (stored, streamed) = (String::from_utf8(stored), String::from_utf8(streamed));
    assert_eq!((&streamed, other.items), (&stored, report.items), "{extract:?}");
    (stored.unwrap(), other)
}

#[track_caller]
fn rows(extract: Extract, xml: &str) -> String {
    both_ways(&extract, &ImportOptions::new(), xml).0
}

#[test]
fn xml_gives_the_bytes_that_its_store_does() {
    let records = ["/r/*", "//a", "//*", "//*[@k]/b[v or @id]", "/r", "//p:x[../@id]", "/r/*[2]"];
    let columns = [
        ".",
        "@id",
        "a",
        ".//v",
        "count(*)",
        "name(..)",
        "../@k",
        "ancestor::*/@seq",
        "v > 7",
        "1 + 1",
        "*[@k = current()/@k]",
        "text()",
        "sum(n)",
        "count(../*)",
    ];
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let xml = generate::document(&mut random, 30);
        let mut extract =
            Extract::new(xpath(pick(&mut random, &records)), pick(&mut random, &FORMATS));
        for name in ["one", "two", "three"].into_iter().take(random.usize(..8)) {
            let add = [Extract::column, Extract::list_column][usize::from(random.u8(..4) == 0)];
            extract = add(extract, name, xpath(pick(&mut random, &columns)));
        }
        if random.u8(..4) == 0 {
            extract = extract.limit(random.u64(..20));
        }
        let (tiny, _) = both_ways(&extract, &generate::tiny_pages(&mut random), &xml);
        assert_eq!(tiny, rows(extract, &xml), "seed {seed}");
    }
}

#[test]
fn csv_reads_back_as_the_values_at_any_length() {
    let mut random = Rng::with_seed(1);
    let pieces = ["a", ",", "\"", "\n", "\r", "\t", "\\", ".", "é", " ", "="];
    let mut value = |length| (0..length).map(|_| pick(&mut random, &pieces)).collect::<String>();
    let values: Vec<_> =
        (0..300).map(|n| value(if n == 150 { 1_200_000 } else { n % 4 })).collect();
    let xml: String =
        values.iter().map(|it| format!("<v>{}</v>", it.replace('\r', "&#13;"))).collect();
    let csv = rows(table("/r/v", RowFormat::Csv, &["."]).verbatim(true), &format!("<r>{xml}</r>"));
    let read = csv::Reader::from_reader(csv.as_bytes()).into_records();
    assert!(read.map(|row| row.unwrap()[0].to_owned()).eq(values));
}

#[test]
fn formulas_are_guarded_and_counted_but_numbers_are_not() {
    let cells = ["=1", "+x", "-", "@a", "\tb", "&#13;", "-1+2", "-1.5", "+2e3", "+-1", "a=b"];
    let xml: String = cells.iter().map(|cell| format!("<v>{cell}</v>")).collect();
    let xml = format!("<r>{xml}<v>={}</v></r>", "1".repeat(70_000));
    let extract = Extract::new(xpath("//v"), RowFormat::Csv).column("@v", xpath(".")).crlf(false);
    let (csv, report) = both_ways(&extract, &ImportOptions::new(), &xml);
    let start = "@v\n'=1\n'+x\n'-\n'@a\n'\tb\n\"'\r\"\n'-1+2\n-1.5\n+2e3\n'+-1\na=b\n\"'=111";
    assert_eq!(&csv[..start.len()], start);
    assert!(report.notes[0].contains(" 9 cells"), "{report:?}");
    let (_, report) = both_ways(&extract.limit(2), &ImportOptions::new(), &xml);
    assert!(report.notes[0].contains(" 2 cells"), "{report:?}");
}

#[test]
fn values_are_typed_joined_and_escaped() {
    let xml = "<r><o><v>a\t\\</v><v u='m'>\"</v></o></r>";
    let extract = |format| {
        let columns = ["v", "w", "count(v)", "(1,2)", "1=1", "number(w)"];
        table("//o", format, &columns).list_column("l", xpath("(v[2], 1)")).join("\"")
    };
    let json = r#"{"v":"a\t\\\"\"","w":null,"count(v)":2,"(1,2)":"1\"2","1=1":true,"number(w)":null,"l":["\"",1]}"#;
    assert_eq!(rows(extract(RowFormat::JsonLines), xml), format!("{json}\n"));
    let tsv = rows(extract(RowFormat::Tsv).json_column("j", xpath("v[2]")), xml);
    let cells = [
        r#"a\t\\"""#,
        "",
        "2",
        "1\"2",
        "true",
        "NaN",
        r#"["\\"",1]"#,
        r##"[{"@u":"m","#text":"\\""}]"##,
    ];
    assert_eq!(tsv.lines().nth(1).unwrap(), cells.join("\t"));
    assert_eq!(rows(table("//o", RowFormat::Csv, &["w"]), xml), "w\r\n\"\"\r\n");
}

#[test]
fn with_no_columns_a_table_has_every_attribute_and_leaf() {
    let xml =
        "<r><a id='1'><t>H<s>2</s>O</t><m><n r='x'/><n r='y'/></m></a><b><t>b</t><e/></b></r>";
    let all = |records| rows(table(records, RowFormat::Tsv, &[]), xml);
    assert_eq!(all("/r/*"), "@id\tt\tt/s\tm/n/@r\te\n1\tH2O\t2\tx|y\t\n\tb\t\t\t\n");
    assert_eq!(all("//s"), "s\n2\n");
    assert_eq!(all("//@r"), "@r\nx\ny\n");
    assert_eq!(all("//s/text()"), ".\n2\n");
    assert_eq!(all("//n/ancestor::*[1]"), "n/@r\nx|y\n");
    assert_eq!(all("/absent"), "");
}

#[test]
fn mistakes_fail_before_any_output() {
    let doc = Document::parse("<r><o/></r>").unwrap();
    for (records, columns, kind) in [
        ("//o", &["a", "a"][..], ErrorKind::Usage),
        ("//o", &["$absent"], ErrorKind::XPath),
        ("//x:o", &["a"], ErrorKind::XPath),
        ("count(//o)", &["a"], ErrorKind::XPath),
    ] {
        let (extract, mut out) = (table(records, RowFormat::Csv, columns), Vec::new());
        let streamed =
            extract.write_from_xml([input("<r><o/></r>")], &ImportOptions::new(), &mut out);
        assert_eq!(streamed.unwrap_err().kind(), kind);
        assert_eq!(extract.write(doc.root(), &mut out).unwrap_err().kind(), kind);
        assert_eq!(out, b"");
    }
}

/// XML that ends only once its first rows have been written.
struct Stalled(Receiver<Vec<u8>>, Vec<u8>);

impl Read for Stalled {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        while self.1 != b"n\n1\n2\n" {
            self.1.extend(self.0.recv_timeout(Duration::from_secs(60)).map_err(io::Error::other)?);
        }
        Ok(0)
    }
}

#[test]
fn rows_appear_while_the_input_stalls() {
    let (sender, written) = channel();
    let start = format!("<r><o><n>1</n></o>{}<o><n>2</n></o>", "<p/>".repeat(100));
    let xml = io::Cursor::new(start).chain(Stalled(written, Vec::new())).chain(&b"</r>"[..]);
    let (inputs, options) = ([Input::reader("slow", xml)], ImportOptions::new().page_bytes(64));
    let report =
        table("/r/o", RowFormat::Tsv, &["n"]).write_from_xml(inputs, &options, Pipe(sender));
    assert_eq!(report.unwrap().items, 2);
}

#[cfg(feature = "cli")]
#[test]
fn the_command_keeps_its_columns_in_order_and_leaves_no_partial_file() {
    let xml = "<r><o id='1'><title>A</title></o><o id='2' of='1'/></r>";
    let sandbox = crate::support::Sandbox::with(&[("d.xml", xml), ("cut.xml", &xml[..40])]);
    let columns =
        ["-l", "title", "-c", "@id", "-j", "j=title", "-c", "of=../o[@id=current()/@of]/title"];
    sandbox.output(&[&["extract", "/r/o", "d.xml", "-o", "o.TSV"], &columns[..]].concat());
    assert_eq!(sandbox.read("o.TSV"), "title\t@id\tj\tof\n[\"A\"]\t1\t[\"A\"]\t\n[]\t2\t[]\tA\n");

    let misspelt = sandbox.feed(&["extract", "/r/o", "-", "-c", "titel"], xml);
    assert_eq!(misspelt.stderr, "pdom: note: no `titel` under /r/o; did you mean `title`?\n");
    assert_eq!(sandbox.run(&["extract", "/r/p", "d.xml", "-c", "title"]).status, 1);
    sandbox.refuses(&["extract", "/r/o", "d.xml", "-c", "x:title"], "no prefix `x`");
    sandbox.refuses(&["extract", "/r/o", "cut.xml", "-c", "title", "-o", "cut.csv"], "cut.xml:1:");
    assert_eq!(sandbox.list("."), ["cut.xml", "d.xml", "o.TSV"]);
}
