//! Nodes into serde types, against quick-xml wherever that has an answer.

use std::collections::BTreeMap;
use std::fmt::Debug;

use fastrand::Rng;
use pdom::{Document, ErrorKind, ImportOptions, XPath};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::generate::{self, input, pick};

fn read<T: DeserializeOwned>(xml: &str) -> pdom::Result<T> {
    Document::parse(xml).unwrap().root().deserialize()
}

#[track_caller]
fn agrees<T: DeserializeOwned + PartialEq + Debug>(xml: &str) {
    assert_eq!(read::<T>(xml).unwrap(), quick_xml::de::from_str::<T>(xml).unwrap(), "{xml}");
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Colour {
    Red,
    Green,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Id(u64);

#[derive(Debug, Deserialize, PartialEq)]
struct Size {
    #[serde(rename = "@unit")]
    unit: Option<char>,
    #[serde(rename = "$text")]
    amount: f64,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Item {
    #[serde(rename = "@id")]
    id: Id,
    #[serde(rename = "@marks", default)]
    marks: Vec<i8>,
    #[serde(alias = "label")]
    name: String,
    colour: Option<Colour>,
    #[serde(default)]
    sold: bool,
    #[serde(default)]
    size: Vec<Size>,
    #[serde(default)]
    item: Vec<Item>,
}

fn item(random: &mut Rng, depth: u32) -> String {
    let mut children = vec![
        pick(random, &["<name>a &amp; <![CDATA[<b>]]></name>", "<label> é </label>", "<name/>"])
            .to_owned(),
        pick(random, &["", "<colour>red</colour>", "<colour>green</colour>"]).into(),
        pick(random, &["", "<sold>true</sold>", "<sold>0</sold>"]).into(),
        pick(random, &["", "\n  ", "<!--c-->", "<other><name>no</name></other><other/>"]).into(),
    ];
    for _ in 0..random.u32(..3) {
        children.push(pick(random, &["<size>1.5</size>", "<size unit='m'>-2e3</size>"]).into());
        children.extend((depth > 0).then(|| item(random, depth - 1)));
    }
    random.shuffle(&mut children);
    let marks = pick(random, &["", " marks='1 -2'", " x='y' marks=''"]);
    format!("<item id='{}'{marks}>{}</item>", random.u64(..), children.concat())
}

#[test]
fn stored_and_streamed_records_agree_with_quick_xml() {
    for seed in 0..10 {
        let mut random = Rng::with_seed(seed);
        let items: Vec<_> = (0..8).map(|_| item(&mut random, 3)).collect();
        let wanted: Vec<Item> =
            items.iter().map(|it| quick_xml::de::from_str(it).unwrap()).collect();
        let (xml, options) =
            (format!("<r>{}</r>", items.concat()), generate::tiny_pages(&mut random));
        let doc = options.open([input(&*xml)]).unwrap();
        assert_eq!(doc.root().deserialize::<Vec<Item>>().unwrap(), wanted, "seed {seed}");
        let mut records = options.records([input(xml)], &XPath::new("/r/item").unwrap()).unwrap();
        let streamed =
            std::iter::from_fn(|| Some(records.next_record().unwrap()?.deserialize().unwrap()));
        assert_eq!(streamed.collect::<Vec<Item>>(), wanted, "seed {seed}");
    }
}

#[test]
fn choices_tuples_maps_and_flattening_agree_with_quick_xml() {
    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(rename_all = "lowercase")]
    enum Inline {
        Br,
        B(String),
        A {
            #[serde(rename = "@href")]
            href: String,
        },
        #[serde(rename = "$text")]
        Text(String),
    }
    #[derive(Debug, Deserialize, PartialEq)]
    struct Paragraph {
        at: (u8, u8),
        #[serde(rename = "$value")]
        content: Vec<Inline>,
    }
    agrees::<Paragraph>(
        "<p><at>1</at><at>2</at>one <!--c-->two<br/>\n<b>x</b><a href='h'/>end</p>",
    );
    agrees::<Inline>("<a href='h'/>");
    agrees::<BTreeMap<String, u8>>("<m a='1'><b>2</b>\n<c>3</c></m>");

    #[derive(Debug, Deserialize, PartialEq)]
    struct Flat {
        n: Option<u8>,
        #[serde(flatten)]
        rest: BTreeMap<String, String>,
    }
    agrees::<Flat>("<f a='x' b='y'><n>1</n></f>");
    agrees::<Flat>("<f><n xmlns:i='http://www.w3.org/2001/XMLSchema-instance' i:nil='true'/></f>");
}

#[test]
fn whitespace_is_passed_over_except_in_strings() {
    let found: (u8, bool, char, Colour, String) =
        read("<r><a> 1\n</a><a> true </a><a> x </a><a> red </a><a> H<s>2</s>O </a></r>").unwrap();
    assert_eq!(found, (1, true, 'x', Colour::Red, " H2O ".into()));
}

#[test]
fn a_missing_repeated_child_is_an_empty_vec() {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Tags {
        #[serde(alias = "label")]
        tag: Vec<u8>,
        #[serde(rename = "$text")]
        text: String,
        #[serde(default = "seven")]
        n: u8,
    }
    fn seven() -> u8 {
        7
    }
    let all: Vec<Tags> =
        read("<r><t/><t><label>1</label></t><t>x<tag>2</tag></t><t/></r>").unwrap();
    let found: Vec<_> = all.iter().map(|it| (&it.tag[..], &*it.text, it.n)).collect();
    assert_eq!(found, [(&[][..], "", 7), (&[1], "", 7), (&[2], "x", 7), (&[], "", 7)]);
}

#[test]
fn a_type_that_takes_anything_loses_nothing() {
    let found: serde_json::Value = read("<r a='1'><b>2</b><c d='3'>4</c><b/></r>").unwrap();
    assert_eq!(found, json!({"@a": "1", "b": ["2", ""], "c": {"@d": "3", "$text": "4"}}));
}

#[test]
fn what_the_type_does_not_name_is_not_read() {
    let long = "x".repeat(3 << 20);
    let xml = format!("<item id='1'>{long}<other>{long}</other><name>n</name></item>");
    let doc = ImportOptions::new().memory(16 << 20).open([input(xml)]).unwrap();
    assert_eq!(doc.root().deserialize::<Item>().unwrap().name, "n");
    assert_eq!(doc.root().deserialize::<serde_json::Value>().unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn an_error_gives_the_path_and_the_span() {
    #[track_caller]
    fn refusal<T: DeserializeOwned + Debug>(xml: &str) -> String {
        let error = read::<T>(xml).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Deserialize);
        error.to_string()
    }
    assert_eq!(
        refusal::<Vec<Item>>("<r><item id='1'><name/></item><item id='x'/></r>"),
        "/r[1]/item[2]/@id (bytes 36..42): invalid value: string \"x\", expected u64"
    );
    assert_eq!(refusal::<Item>("<i id='1'/>"), "/i[1] (bytes 0..11): missing field `name`");
    let twice = refusal::<Item>("<i id='1'><name/><name/></i>");
    assert!(twice.starts_with("/i[1]/name[2] (bytes 17..24): duplicate field"), "{twice}");
    assert!(refusal::<(u8, u8)>("<a>1 2 3</a>").contains("invalid length 3"));

    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Closed {}
    assert!(refusal::<Closed>("<a><b/></a>").contains("unknown field `b`"));
}

#[test]
fn recursion_is_bounded() {
    let deep = format!("{}{}", "<item id='1'><name/>".repeat(5000), "</item>".repeat(5000));
    assert_eq!(read::<Item>(&deep).unwrap_err().kind(), ErrorKind::Limit);

    #[derive(Debug, Deserialize, PartialEq)]
    struct Endless(Vec<Endless>);
    assert_eq!(read::<Endless>("<a>word</a>").unwrap_err().kind(), ErrorKind::Limit);
}
