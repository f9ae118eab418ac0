//! The language: functions, conversions, the two dialects and the errors.

use pdom::{Document, ErrorKind, OpenOptions, XPath};

use crate::generate::input;

const ORDERS: &str = r#"<!DOCTYPE shop [<!ATTLIST order ref ID #IMPLIED>]>
<shop xmlns="urn:shop" xmlns:t="urn:tax" xml:lang="en-GB">
  <order ref="o1" no="007" on="2019-11-30"><who>Zoë</who><t:rate>20</t:rate><sum>5</sum></order>
  <order ref="o2" no="7.0" on="2020-03-01"><who xml:lang="fr">R &amp; D</who><sum>10</sum><sum>-3</sum></order>
  <order ref="o3" no="8" on="2021-07-15"><who>CO<sub>2</sub> Ltd</who><sum> 7 </sum></order>
</shop>"#;

fn values(expression: &XPath) -> pdom::Result<String> {
    let doc = Document::parse(ORDERS)?;
    let items = expression.evaluate(doc.document_node())?.map(|item| item?.text());
    Ok(items.collect::<pdom::Result<Vec<_>>>()?.join("|"))
}

fn check(parse: fn(&str) -> pdom::Result<XPath>, cases: &[(&str, &str)]) {
    for (expression, wanted) in cases {
        let parsed = parse(expression).unwrap().namespace("s", "urn:shop").variable("n", "2");
        assert_eq!(values(&parsed).unwrap(), *wanted, "{expression}");
    }
}

#[test]
fn the_core_functions_and_conversions() {
    let cases = [
        ("id('o3 o1 absent')/@no", "007|8"),
        ("count(//*[lang('en')])", "12"),
        ("//s:who[lang('FR')]", "R & D"),
        (
            "concat(name(//s:order/*[2]), ' ', local-name(//s:order/*[2]), ' ', namespace-uri(//s:order/*[2]))",
            "t:rate rate urn:tax",
        ),
        ("count(/*/namespace::*)", "3"),
        ("name(/*/namespace::*[. = 'urn:tax'])", "t"),
        ("sum(//s:sum)", "19"),
        ("substring('12345', 1.5, 2.6)", "234"),
        ("substring(/, 4, 3)", "Zoë"),
        ("concat(substring-before('a=b', '='), substring-after('a=b', '='))", "ab"),
        ("translate(normalize-space('  a  b '), 'ab', 'A')", "A "),
        ("string-length(//s:who)", "3"),
        ("contains(/, 'CO2 L') and starts-with(//s:who, 'Zo')", "true"),
        ("concat(round(-2.5), floor(-0.5), ceiling(0.2), 7 mod -3)", "-2-111"),
        ("concat(1 div 0, 0 div 0, -0)", "InfinityNaN0"),
        ("0.1 + 0.2", "0.30000000000000004"),
        ("//s:sum = 7 and //s:sum != 7 and not(//s:absent != 7)", "true"),
        ("//s:absent = false() and //s:who > false()", "true"),
        ("//s:order[@no = //s:sum]/@ref", ""),
        ("//s:order[number(@no) = //s:sum]/@ref", "o1|o2"),
        ("(//s:sum | //s:who)[3]", "R & D"),
        ("//@no/following::s:sum[1]", "5|10| 7 "),
    ];
    check(XPath::strict, &cases);
    check(XPath::new, &cases);
}

#[test]
fn the_default_dialect() {
    check(
        XPath::new,
        &[
            ("/shop/order[1]/t:rate", "20"),
            ("count(//rate)", "0"),
            ("//order[@no = 7]/@ref", "o1|o2"),
            ("//order[@on >= '2020' and @on < '2021-01-01']/@ref", "o2"),
            ("//order[number($n)]/@ref", "o2"),
            ("for $r in ('o3', 'o1', 'o3') return //order[@ref = $r]/@no", "8|007|8"),
            ("for $i in (3, 1) return /shop/order[$i]/@ref", "o3|o1"),
            ("//order/count(sum)", "1|2|1"),
            ("//order/concat(position(), '/', last())", "1/3|2/3|3/3"),
            ("if (//sub) then 'mixed' else 1", "mixed"),
            (
                "(min(//sum), max(//sum), avg(//sum), max(//@on), min(//absent), abs(-2))",
                "-3|10|4.75|2021-07-15|2",
            ),
            ("string-join(distinct-values(tokenize('b a b')), '+')", "b+a"),
            ("//who[matches(., '^co\\d', 'i')]/upper-case(.)", "CO2 LTD"),
            ("//order/replace(@on, concat('-', '.*'), '')", "2019|2020|2021"),
            ("(exists(//sub), empty(//sub), ends-with('ab', 'b'), 1e-2)", "true|false|true|0.01"),
            ("(encode-for-uri('a/ë'), iri-to-uri('a/ë'))", "a%2F%C3%AB|a/%C3%AB"),
            ("count(//order[@ref = current()//@ref])", "3"),
        ],
    );
}

#[test]
fn strict_is_to_the_letter() {
    check(
        XPath::strict,
        &[
            ("count(/shop)", "0"),
            ("count(//s:order[@on > '2020'])", "0"),
            ("number('1e2')", "NaN"),
            ("count(//s:order[$n])", "3"),
        ],
    );
}

#[test]
fn errors_point_at_their_cause() {
    for (expression, cause, column) in [
        ("//order[$m]", "$m has no value", 9),
        ("//order[$n]", "number($n)", 9),
        ("//u:order", "no prefix `u`", 3),
        ("1 | //order", "needs nodes", 1),
        ("matches(., '(')", "", 12),
        ("cuont(//order)", "count", 1),
    ] {
        let error = XPath::new(expression)
            .and_then(|parsed| values(&parsed.variable("n", "2")))
            .unwrap_err();
        assert_eq!(
            (error.kind(), error.location().unwrap().column),
            (ErrorKind::XPath, column),
            "{error}"
        );
        assert!(error.to_string().contains(cause) && error.to_string().contains('^'), "{error}");
    }
}

#[test]
fn notes_explain_an_empty_answer() {
    let doc = pdom::ImportOptions::new().page_bytes(40).open([input(ORDERS)]).unwrap();
    assert!(
        XPath::strict("/shop").unwrap().notes(doc.root()).unwrap()[0].contains("--ns d=urn:shop")
    );
    for (expression, note) in [
        ("/shop/order/whom", "no `whom` under /shop/order; did you mean `who`?"),
        ("/shop/order[on > 1]", "no `on` under /shop/order; did you mean `@on`?"),
        ("/shop/sum", "no `sum` under /shop; there is one at /shop/order/sum"),
        ("//whom | //sums", "did you mean `sum`?"),
        ("//order[who > '5']", "could not be compared"),
        ("//order[@on > 2020]", "put the year in quotes"),
    ] {
        let parsed = XPath::new(expression).unwrap();
        assert!(!parsed.boolean(doc.root()).unwrap());
        assert!(
            parsed.notes(doc.root()).unwrap().concat().contains(note),
            "{:?}",
            parsed.notes(doc.root())
        );
    }
}

#[test]
fn sets_larger_than_memory_spill() {
    let (folder, count) = (tempfile::tempdir().unwrap(), 150_000);
    let rows: String = (0..count).map(|n| format!("<a><b>{}</b></a>", n % 100_000)).collect();
    pdom::ImportOptions::new()
        .import([input(format!("<r>{rows}</r>"))], folder.path().join("s"))
        .unwrap();
    let doc = OpenOptions::new().memory(16 << 20).open(folder.path().join("s")).unwrap();
    let number = |expression| XPath::new(expression).unwrap().number(doc.root()).unwrap();
    assert_eq!(number("count(//b | //a | //b/..)"), 2.0 * count as f64);
    assert_eq!(number("(//b | //a)[200002]"), 0.0);
    assert_eq!(number("count(distinct-values(//b))"), 100_000.0);
    assert_eq!(number("distinct-values(//b)[99999]"), 99_998.0);
    let error =
        XPath::new("string-join(//b, '..........')").unwrap().string(doc.root()).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("--memory"), "{error}");
}
