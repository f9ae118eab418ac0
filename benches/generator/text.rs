//! Text-heavy, like a wiki's dump: a few short fields around a long body, in a default namespace.

use std::io::{self, Write};

use super::source::{Source, code};
use super::{Questions, Shape};

pub const SHAPE: Shape = Shape {
    name: "text",
    root: "library",
    namespace: Some("urn:example:library"),
    record,
    questions,
};

fn record(source: &mut Source, out: &mut dyn Write, number: u64) -> io::Result<()> {
    writeln!(out, "  <entry>\n    <title>{}</title>", source.phrase(5))?;
    writeln!(out, "    <id>{number}</id>\n    <code>{}</code>", code(number))?;
    writeln!(out, "    <shelf>{}</shelf>", source.skewed(8))?;
    let is_alias = source.chance(0.3);
    if is_alias {
        writeln!(out, r#"    <alias of="{}"/>"#, code(source.random.u64(1..=number)))?;
    }
    writeln!(out, "    <version>\n      <saved>{}</saved>", source.timestamp())?;
    writeln!(out, "      <editor>\n        <name>{}</name>\n      </editor>", source.person())?;
    if source.chance(0.6) {
        writeln!(out, "      <remark>{}</remark>", source.phrase(12))?;
    }
    let paragraphs = if is_alias { 0 } else { 1 + source.skewed(60) };
    let body: Vec<_> = (0..paragraphs).map(|_| source.phrase(160)).collect();
    let body = body.join("\n\n");
    writeln!(out, r#"      <body bytes="{}">{body}</body>"#, body.len())?;
    writeln!(out, "    </version>\n  </entry>")
}

fn questions(source: &Source, records: u64) -> Questions {
    let (late, rare, common) = (records - records / 4, source.word(30_000), source.word(200));
    Questions {
        points: vec![
            "string(/library/entry[3]/title)".into(),
            format!("string(/library/entry[{late}]/title)"),
            format!("string(/library/entry[code='{}']/id)", code(late)),
            "count(//entry)".into(),
        ],
        scans: vec![
            "count(/library/entry[shelf=0][not(alias)])".into(),
            format!("count(//entry[contains(version/body,'{rare}')])"),
            "count(/library/entry[version[remark][body/@bytes>5000]])".into(),
            format!("count(//entry[contains(title,'{common}') or starts-with(code,'KAB')])"),
            "count(//saved[substring(.,6,2)='02']/ancestor::entry)".into(),
            "count(//alias | //remark)".into(),
        ],
        records: "/library/entry".into(),
        fields: ["id", "title", "version/saved"].map(Into::into).into(),
    }
}
