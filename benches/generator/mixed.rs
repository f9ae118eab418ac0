//! Deeply mixed, like a journal: sections within sections, and markup within running text.

use std::io::{self, Write};

use super::source::{Source, code};
use super::{Questions, Shape};

pub const SHAPE: Shape =
    Shape { name: "mixed", root: "journal", namespace: None, record, questions };

const DEEPEST_SECTION: u32 = 8;
const DEEPEST_INLINE: u32 = 4;

fn record(source: &mut Source, out: &mut dyn Write, number: u64) -> io::Result<()> {
    let language = source.pick(&["en", "en", "en", "de", "fr"]);
    write!(out, r#"<article id="{}" language="{language}"><front><title>"#, code(number))?;
    inline(source, out, number, DEEPEST_INLINE - 1)?;
    writeln!(out, "</title><issued>{}</issued></front>", source.timestamp())?;
    section(source, out, number, 1)?;
    writeln!(out, "</article>")
}

fn section(source: &mut Source, out: &mut dyn Write, number: u64, level: u32) -> io::Result<()> {
    writeln!(out, r#"<section level="{level}"><title>{}</title>"#, source.phrase(5))?;
    for _ in 0..source.random.u8(1..5) {
        match source.random.u8(..40) {
            0 => writeln!(out, "<!-- {} -->", source.person())?,
            1 => writeln!(out, "<listing><![CDATA[a<b && {}]]></listing>", source.person())?,
            2..16 if level < DEEPEST_SECTION => section(source, out, number, level + 1)?,
            _ => {
                write!(out, "<p>")?;
                inline(source, out, number, 0)?;
                writeln!(out, "</p>")?;
            }
        }
    }
    writeln!(out, "</section>")
}

fn inline(source: &mut Source, out: &mut dyn Write, number: u64, depth: u32) -> io::Result<()> {
    let words = 32 >> depth;
    write!(out, "{}", source.phrase(words))?;
    for _ in 0..source.skewed((DEEPEST_INLINE - depth) as usize + 1) {
        let name = source.pick(&["em", "em", "strong", "term", "link", "note"]);
        match name {
            "link" => write!(out, r#" <link to="{}">"#, code(source.random.u64(1..=number)))?,
            _ => write!(out, " <{name}>")?,
        }
        inline(source, out, number, depth + 1)?;
        write!(out, "</{name}> {}", source.phrase(words))?;
    }
    Ok(())
}

fn questions(source: &Source, records: u64) -> Questions {
    let (middle, word) = (records.div_ceil(2), source.word(4_000));
    Questions {
        points: vec![
            format!("string(/journal/article[{middle}]/front/title)"),
            format!("count(/journal/article[@id='{}']//p)", code(middle)),
            format!("count(//link[@to='{}'])", code(middle.div_ceil(8))),
            "count(//section)".into(),
        ],
        scans: vec![
            format!("count(//p[contains(.,'{word}')])"),
            "count(//section//section[p[note[link]]])".into(),
            "count(//article[@language='de' or not(.//term)])".into(),
            "count(//title[starts-with(normalize-space(.),'st')])".into(),
            "count(//listing/ancestor::section)".into(),
            "count(//em/strong | //strong/em)".into(),
        ],
        records: "/journal/article".into(),
        fields: ["@id", "front/title", "front/issued"].map(Into::into).into(),
    }
}
