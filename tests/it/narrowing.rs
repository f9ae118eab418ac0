//! Indexes, summaries and threads never change an answer.
//!
//! On a document of one page the evaluator only follows links, so that gives the plain answer.

use fastrand::Rng;
use pdom::{Document, ImportOptions, Item, XPath};

use crate::generate::{self, ATTRIBUTES, LITERALS, NAMES, input, pick};

fn field(random: &mut Rng) -> String {
    let (name, other, attribute) =
        (pick(random, &NAMES), pick(random, &NAMES), pick(random, &ATTRIBUTES));
    match random.u8(..12) {
        0..3 => name.into(),
        3..5 => format!("@{attribute}"),
        5 => "@seq".into(),
        6 => pick(random, &[".", "text()", "*", "@*", "node()"]).into(),
        7 => format!("{name}/{other}"),
        8 => format!(".//{name}"),
        9 => format!("{name}/@{attribute}"),
        10 => format!("{name}/text()"),
        _ => format!("{name}[{}]", condition(random)),
    }
}

fn condition(random: &mut Rng) -> String {
    let (subject, literal) = (field(random), pick(random, &LITERALS));
    let order = pick(random, &["<", "<=", ">", ">=", "!="]);
    match random.u8(..18) {
        0..5 => format!("{subject} = {literal}"),
        5 | 6 => format!("{subject} {order} {literal}"),
        7 => format!("{literal} {order} {subject}"),
        8 => format!("{subject} >= {literal} and {subject} < {}", pick(random, &LITERALS)),
        9 => format!("{}({subject}, {literal})", pick(random, &["contains", "starts-with"])),
        10 => {
            format!("{} {} {}", condition(random), pick(random, &["or", "and"]), condition(random))
        }
        11 => format!("not({})", condition(random)),
        12 => format!(
            "{subject} = {}",
            pick(random, &["/r/*[2]/@id", "//v/@k", "(12, 'x')", "true()", "//absent"])
        ),
        13 => format!("{subject} = $x"),
        14 => format!("@seq {} {}", pick(random, &["=", ">", "<="]), random.u8(..90)),
        15 => pick(random, &["1", "2", "last()", "position() > 3"]).into(),
        _ => subject,
    }
}

fn expression(random: &mut Rng) -> String {
    let (name, other) = (pick(random, &NAMES), pick(random, &NAMES));
    let starts = [
        format!("/r/{name}"),
        format!("//{name}"),
        "/r/*".into(),
        "//*".into(),
        format!("//{name}/{other}"),
        format!("/r/*//{name}"),
    ];
    let mut path = starts[random.usize(..starts.len())].clone();
    for _ in 0..pick(random, &[0, 1, 1, 1, 2]) {
        path += &format!("[{}]", condition(random));
    }
    match random.u8(..6) {
        0 => path += &format!("/{}", field(random)),
        1 => path += &format!("/{other}[{}]", condition(random)),
        _ => {}
    }
    match random.u8(..10) {
        0 => format!("count({path})"),
        1 => format!("sum({path}[. > -9])"),
        2 => format!("for $x in (/r/*/@k | /r/*/@id)[position() < 9] return {path}"),
        3 => format!("distinct-values({path})"),
        4 => format!("{path}/count(*)"),
        _ => path,
    }
}

fn answer(expression: &XPath, doc: &Document) -> Vec<String> {
    let describe = |item: pdom::Result<Item<'_>>| match item.unwrap() {
        Item::Node(node) => format!("{:?} at {}", node.kind().unwrap(), node.span().unwrap().start),
        value => format!("{value:?}"),
    };
    expression.evaluate(doc.root()).unwrap().map(describe).collect()
}

fn compare(random: &mut Rng, xml: &str, rounds: usize) {
    let plain = Document::parse(xml).unwrap();
    let narrowed = [true, false]
        .map(|index| generate::tiny_pages(random).index(index).open([input(xml)]).unwrap());
    let mut answered = 0;
    for _ in 0..rounds {
        let text = expression(random);
        let parsed = XPath::strict(&text)
            .ok()
            .filter(|_| random.u8(..4) == 0)
            .map(|strict| strict.namespace("p", "urn:p"));
        let parsed = parsed
            .unwrap_or_else(|| XPath::new(&text).unwrap())
            .variable("x", pick(random, &["12", "x", "2020"]));
        let wanted = answer(&parsed, &plain);
        answered += usize::from(!wanted.is_empty());
        for doc in &narrowed {
            assert_eq!(
                answer(&parsed, doc),
                wanted,
                "{text}\n{}",
                parsed.explain(doc.root()).unwrap()
            );
        }
    }
    assert!(answered > rounds / 5, "only {answered} expressions selected anything");
}

#[test]
fn narrowing_never_changes_an_answer() {
    for seed in 0..20 {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let xml = generate::document(&mut random, 45);
        compare(&mut random, &xml, 200);
    }
}

#[test]
fn nor_does_it_when_the_path_table_overflows() {
    for (seed, names) in [(1, 1100), (2, 16_400)] {
        let mut random = Rng::with_seed(seed);
        let crowd: String = (0..names).map(|number| format!("<e{number}/>")).collect();
        let xml = generate::document(&mut random, 45);
        let middle = xml.find(" seq='20'").and_then(|at| xml[..at].rfind('<')).unwrap();
        compare(
            &mut random,
            &format!("{}<crowd>{crowd}</crowd>{}", &xml[..middle], &xml[middle..]),
            60,
        );
    }
}

#[test]
fn explain_names_the_means() {
    let rows: String = (0..400)
        .map(|n| {
            format!(
                "<row id='{n}' key='k{}'><day>2020-01-{:02}</day></row>",
                n * 7 % 400,
                n / 15 + 1
            )
        })
        .collect();
    let doc = ImportOptions::new().page_bytes(256).open([input(format!("<t>{rows}</t>"))]).unwrap();
    for (expression, means) in [
        ("/t/row[@key = 'k7']", "value index"),
        ("/t/row[@id = 7]", "binary search"),
        ("/t/row[day >= '2020-01-03' and day < '2020-01-05']", "binary search"),
        ("/t/row[@key > 'k8']", "bounds allow"),
        ("/t/row[300]", "jump"),
        ("count(//day)", "count by the path counts"),
        ("for $k in ('k1', 'k2') return /t/row[@key = $k]", "each time, look up"),
    ] {
        let plan = XPath::new(expression).unwrap().explain(doc.root()).unwrap();
        assert!(plan.contains(means), "{expression}: {plan}");
    }
}
