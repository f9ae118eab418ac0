//! Random documents: small, but with everything that a page or an index could get wrong.

use std::io::Cursor;

use fastrand::Rng;
use pdom::{ImportOptions, Input};

/// Any of these can hold any other, so names recur at many depths.
pub const NAMES: [&str; 6] = ["a", "b", "c", "n", "v", "p:x"];
pub const ATTRIBUTES: [&str; 3] = ["id", "k", "p:k"];

/// Values as they are written, several of which stand for the same string or number.
const VALUES: [&str; 24] = [
    "12",
    "012",
    "12.0",
    " 12 ",
    "1.2e1",
    "&#49;2",
    "7",
    "-3",
    "0",
    "-0",
    "2020",
    "2019-12-31",
    "2020-06-01",
    "2021-01-01T10:00:00Z",
    "x",
    "&#120;",
    "xy",
    "x y",
    "x\r\ny",
    "a &amp; b",
    "é😀",
    "H2O",
    "]",
    "&gt;&gt;",
];

/// The same as an expression would write them.
pub const LITERALS: [&str; 18] = [
    "12",
    "'12'",
    "'012'",
    "7",
    "-3",
    "0",
    "'2020'",
    "2020",
    "'2020-01-01'",
    "'2020-06-01'",
    "'x'",
    "'xy'",
    "'x y'",
    "'a & b'",
    "'é😀'",
    "'H2O'",
    "''",
    "'40'",
];

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// A document of `records` subtrees, whose `seq` attributes ascend.
pub fn document(random: &mut Rng, records: usize) -> String {
    let mut xml = String::from(pick(
        random,
        &["", "<?xml version='1.0'?>\n", "\u{feff}<!--first-->\n<?go now?>"],
    ));
    xml += pick(random, &["<r xmlns:p='urn:p'>", "<r xmlns=\"urn:d\" xmlns:p=\"urn:p\" >"]);
    for record in 0..records {
        xml += pick(random, &["\n", "\n  ", "\n", ""]);
        element(random, &format!(" seq='{}'", record * 2), 4, &mut xml);
    }
    xml + pick(random, &["</r>", "\n</r\n>\n", "</r><!--last-->"])
}

fn element(random: &mut Rng, extra: &str, depth: u32, xml: &mut String) {
    let name = pick(random, &NAMES);
    *xml += &format!("<{name}{extra}");
    for attribute in ATTRIBUTES {
        if random.u8(..3) == 0 {
            let (quote, equals) =
                (pick(random, &["\"", "\"", "'"]), pick(random, &["=", "=", "=", " = "]));
            *xml += &format!(" {attribute}{equals}{quote}{}{quote}", value(random));
        }
    }
    if random.u8(..25) == 0 {
        *xml +=
            pick(random, &[" xmlns=''", " xmlns='urn:e'", " xmlns:p='urn:q'", " xmlns:q='urn:p'"]);
    }
    if random.u8(..6) == 0 {
        return xml.push_str(pick(random, &["/>", " />"]));
    }
    xml.push('>');
    for _ in 0..if depth == 0 || random.bool() { 0 } else { random.u8(..5) } {
        match random.u8(..12) {
            0 => {
                *xml += pick(random, &["<!-- <a>decoy</a> -->", "<!---->", "<?pi <b> ?>", "<?pi?>"])
            }
            1..4 => text(random, xml),
            4 | 5 => *xml += "\n  ",
            _ => element(random, "", depth - 1, xml),
        }
    }
    if random.u8(..4) > 0 {
        text(random, xml);
    }
    *xml += &format!("</{name}>");
}

fn value(random: &mut Rng) -> String {
    match random.u8(..60) {
        0 => format!("{}12", " ".repeat(random.usize(190..260))),
        1 => format!("{} x", "long ".repeat(random.usize(38..60))),
        _ => pick(random, &VALUES).into(),
    }
}

fn text(random: &mut Rng, xml: &mut String) {
    match random.u8(..12) {
        0 => {
            *xml += pick(
                random,
                &[
                    "<![CDATA[12]]>",
                    "1<![CDATA[2]]>",
                    "<![CDATA[<a>&amp;</a> and more of it]]>",
                    "x<![CDATA[]]>",
                ],
            )
        }
        1 => *xml += "H<c>2</c>O",
        _ => *xml += &value(random),
    }
}

pub fn input(xml: impl Into<Vec<u8>>) -> Input {
    Input::reader("generated", Cursor::new(xml.into()))
}

/// Settings that cut a small document into many pages.
pub fn tiny_pages(random: &mut Rng) -> ImportOptions {
    ImportOptions::new()
        .page_bytes(pick(random, &[16, 24, 50, 130, 400]))
        .threads(pick(random, &[1, 2, 5]))
}
