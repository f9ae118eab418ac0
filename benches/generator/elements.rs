//! Element-heavy, like a bibliography: small records of several kinds, made of short leaves.

use std::io::{self, Write};

use super::source::{Source, code};
use super::{Questions, Shape};

pub const SHAPE: Shape =
    Shape { name: "elements", root: "catalog", namespace: None, record, questions };

fn record(source: &mut Source, out: &mut dyn Write, number: u64) -> io::Result<()> {
    let kind = source.pick(&["paper", "paper", "paper", "book", "thesis"]);
    writeln!(out, r#"<{kind} key="{}">"#, code(number))?;
    for _ in 0..=source.skewed(8) {
        writeln!(out, "<author>{}</author>", source.person())?;
    }
    writeln!(out, "<title>{}</title>", source.phrase(14))?;
    writeln!(out, "<year>{}</year>", 2025 - source.skewed(60))?;
    if kind == "paper" {
        let (venue, first) = (source.skewed(2_000), source.random.u16(1..900));
        let (venue, volume) = (source.word(3_000 + venue).to_owned(), source.skewed(90) + 1);
        writeln!(out, "<venue><name>{venue}</name><volume>{volume}</volume></venue>")?;
        writeln!(out, "<pages>{first}-{}</pages>", first + source.random.u16(1..30))?;
    } else {
        writeln!(out, "<price>{}.{}</price>", 5 + source.skewed(200), source.pick(&["00", "50"]))?;
    }
    for _ in 0..source.skewed(5) {
        writeln!(out, "<cites>{}</cites>", code(source.random.u64(1..=number)))?;
    }
    writeln!(out, "</{kind}>")
}

fn questions(source: &Source, records: u64) -> Questions {
    let (middle, word) = (records.div_ceil(2), source.word(900));
    Questions {
        points: vec![
            format!("string(/catalog/paper[{middle}]/title)"),
            format!("string(/catalog/*[@key='{}']/year)", code(middle)),
            format!("count(/catalog/*[author='{}'])", source.name(2_000)),
            "string(/catalog/book[last()]/@key)".into(),
        ],
        scans: vec![
            "count(/catalog/paper[year>2020][count(author)>3])".into(),
            format!("count(//title[contains(.,'{word}')])"),
            "count(/catalog/*[venue[volume>40] or price<10][not(cites)])".into(),
            "count(//pages[number(substring-after(.,'-'))>800])".into(),
            "count(//year[.<1980]/preceding-sibling::author)".into(),
            "sum(/catalog/book/price | /catalog/thesis/price)".into(),
        ],
        records: "/catalog/paper".into(),
        fields: ["@key", "title", "author"].map(Into::into).into(),
    }
}
